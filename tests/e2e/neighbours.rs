//! Subagents, and two agents in one worktree.

use serde_json::json;

use crate::agent::{Agent, check};
use crate::brief::signup;
use crate::sandbox::Sandbox;

fn subagent(agent: &Agent) -> String {
    let heard = agent.hook(
        "ctx-session-start",
        "SubagentStart",
        json!({ "agent_id": "a1", "agent_type": "Explore" }),
    );
    assert!(heard.raw.is_null() || heard.raw["hookSpecificOutput"]["hookEventName"] == "SubagentStart");
    heard.model
}

#[test]
fn a_subagent_gets_memories_constraints_and_lasting_words_and_nothing_else() {
    let sandbox = Sandbox::new();
    let (mut idle, _) = Agent::start(&sandbox);
    idle.prompt("Look over the code");
    assert_eq!(subagent(&idle), "");
    sandbox.ctx(&["remember", "I use pnpm"]);
    let agent = signup(&sandbox);
    agent.shell.ctx(&[
        "ledger",
        "update",
        "--constraint",
        "No new services",
        "--decision",
        "Validate on the server",
    ]);
    let told = [
        "- I use pnpm",
        "- No new services",
        "Never touch the users table.",
        "!Add email",
        "!Validate on",
        "!regex",
    ];
    check(&subagent(&agent), &told);
    for n in 0..12 {
        agent.shell.ctx(&[
            "ledger",
            "update",
            "--constraint",
            &format!("Limit {n}: {}", "hold on ".repeat(40)),
        ]);
    }
    let crowded = subagent(&agent);
    check(&crowded, &["I use pnpm", "Limit 11", "users table"]);
    assert!(crowded.chars().count() < 2_000);
}

#[test]
fn two_agents_are_each_told_once_before_they_edit_or_commit_one_file() {
    let sandbox = Sandbox::new();
    let first = signup(&sandbox);
    let (mut second, _) = Agent::start(&sandbox);
    second.prompt("Speed up the invoice export");
    let edit = |agent: &Agent, path: &str| {
        agent.before_tool("Edit", json!({ "file_path": sandbox.cwd.join(path) })).model
    };
    let run = |command: &str| second.before_tool("Bash", json!({ "command": command })).model;
    assert_eq!(
        [edit(&second, "README.md"), edit(&first, "src/signup.rs"), run("git commit -m 'Add a flag'")],
        ["", "", ""]
    );
    check(&edit(&second, "src/signup.rs"), &["Another live agent (claude)", "src/signup.rs"]);
    second.write("src/signup.rs", "faster");
    check(&edit(&first, "src/signup.rs"), &["Another live agent"]);
    check(&run("git commit -am 'Speed up'"), &["src/signup.rs", "name your own files"]);
    assert_eq!(
        [edit(&second, "src/signup.rs"), edit(&first, "src/signup.rs"), run("git add -A")],
        ["", "", ""]
    );

    first.write("src/trim.rs", "");
    drop(first);
    assert_eq!(edit(&second, "src/trim.rs"), "");
}
