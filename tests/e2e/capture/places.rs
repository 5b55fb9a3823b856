//! A conversation is found from where it worked.

use serde_json::json;

use super::{outline, unhooked};
use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

#[test]
fn a_clear_finds_its_own_conversation_behind_many_others() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.turn("Fix the login timeout", "Fixed.");
    let mut other = Agent::new(&sandbox);
    for _ in 0..65 {
        other.new_session();
        other.prompt("Export the invoices");
    }
    check(&agent.clear().model, &["<ctx-brief>", "login timeout", "!invoices"]);
}

#[test]
fn a_conversation_follows_its_agent_into_a_worktree() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox.with("CLAUDE_PROJECT_DIR", sandbox.cwd.display()));
    agent.prompt("Fix the login timeout");
    agent.write("before.rs", "");
    sandbox.git(&["worktree", "add", "-q", ".claude/worktrees/fix"]);
    agent.shell = agent.shell.folder("app/.claude/worktrees/fix");
    agent.write("after.rs", "");
    agent.shell.ctx(&["ledger", "update", "--next", "Test the timeout"]);
    agent.reply("Fixed.");
    assert_eq!(
        outline(&sandbox, &agent.session),
        ["request Fix the login timeout", "edit before.rs", "edit after.rs", "reply Fixed."]
    );
    assert_eq!(sandbox.json(&["ledger", "list"]).as_array().unwrap().len(), 1);
    check(&agent.clear().model, &["login timeout", "Test the timeout"]);

    let past = unhooked(&sandbox);
    past.row(json!({ "type": "worktree-state", "worktreeSession": { "worktreePath": agent.shell.cwd } }));
    past.write(".claude/worktrees/fix/old.rs", "");
    sandbox.ctx(&["import"]);
    assert_eq!(outline(&sandbox, &past.session), ["edit old.rs"]);
}

#[test]
fn work_done_from_the_folder_above_is_found_from_its_own_repository() {
    for is_hooked in [true, false] {
        let sandbox = Sandbox::new();
        let (shop, blog, above) =
            (sandbox.repo("code/shop"), sandbox.repo("code/blog"), sandbox.folder("code"));
        let mut agent = if is_hooked { Agent::start(&above).0 } else { unhooked(&above) };
        agent.turn("Plan a basket for the shop", "Shall I?");
        agent.prompt("yes");
        agent.write("shop/basket.rs", "");
        agent.reply("The basket is there.");
        agent.prompt("Now write about zeppelins");
        agent.write("blog/post.md", "");
        agent.reply("Posted.");
        agent.end("other");
        sandbox.ctx(&["import"]);
        check(&shop.ctx(&["resume"]), &["Plan a basket", " basket.rs", "!zeppelins", "!post.md"]);
        assert_ne!(blog.json(&["query", "zeppelins"]), json!([]));
        assert_eq!(blog.json(&["query", "basket"]), json!([]));
    }
}
