//! Which thread a conversation belongs to.

use serde_json::json;

use crate::agent::{Agent, check};
use crate::brief::signup;
use crate::sandbox::Sandbox;

/// One sitting that leaves a file uncommitted.
pub fn leave(sandbox: &Sandbox, request: &str, path: &str) -> Agent {
    let (mut agent, _) = Agent::start(sandbox);
    agent.prompt(request);
    agent.write(path, request);
    agent.reply("Begun.");
    agent.end("exit");
    agent
}

#[test]
fn two_agents_in_one_folder_each_get_their_own_state_through_two_clears() {
    let sandbox = Sandbox::new();
    let mut first = signup(&sandbox);
    let (mut second, heard) = Agent::start(&sandbox);
    check(&heard.model, &["open in another agent", "!<ctx-brief>"]);
    second.prompt("Speed up the invoice export");
    second.write("src/signup.rs", "fn validate() { }\n");
    second.reply("Done.");
    first.clear();
    check(&second.clear().model, &["User: Speed up the invoice export", "!email validation"]);
    check(
        &first.clear().model,
        &[
            "User: Add email validation",
            "!invoice",
            "Another live agent (claude) is also editing: src/signup.rs",
        ],
    );
}

#[test]
fn a_reply_carries_on_after_a_clear_but_a_new_task_inherits_nothing_after_a_start() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    agent.clear();
    agent.turn("but wasn't that meant for guest accounts only?", "For everyone.");
    check(&agent.clear().model, &["User: Add email validation", "guest accounts"]);
    drop(agent);
    let (mut next, _) = Agent::start(&sandbox);
    next.turn("ok, write a Dockerfile for the staging deployment", "Written.");
    check(&next.clear().model, &["User: ok, write a Dockerfile", "!users table"]);
}

#[test]
fn a_closed_terminal_leaves_the_last_request_and_files() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    agent.prompt("Trim the address first");
    agent.write("src/trim.rs", "");
    agent.row(json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "and lower-case the domain" } }));
    let transcript = agent.transcript();
    drop(agent);
    let (mut next, heard) = Agent::start(&sandbox);
    check(&heard.model, &["User: and lower-case the domain", "src/trim.rs", "ctx resume"]);
    std::fs::remove_file(transcript).unwrap();
    check(&next.prompt("continue").model, &["I tried a regex", "Never touch the users table."]);
    check(&sandbox.ctx(&["query", "quoted names"]), &["regex"]);
}

#[test]
fn a_new_subject_starts_a_thread_without_the_old_words() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    agent.clear();
    assert_eq!(agent.turn("Write a Dockerfile for the staging deployment", "Written.").model, "");
    agent.write("Dockerfile", "");
    check(&agent.clear().model, &["User: Write a Dockerfile", "!users table", "!email"]);
    agent.turn("The Dockerfile needs a healthcheck", "Added.");
    assert_eq!(sandbox.json(&["ledger", "list"]).as_array().unwrap().len(), 2);
    drop(agent);
    check(
        &Agent::start(&sandbox).1.model,
        &["User: Write a Dockerfile", "<ctx-threads>", "): Add email validation", "!users table"],
    );
}

#[test]
fn threads_are_started_finished_and_resumed_by_hand() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    let first = sandbox.json(&["ledger", "show"])["id"].as_str().unwrap().to_owned();
    agent.prompt("Let's look at the invoices");
    agent.shell.ctx(&["ledger", "new", "Export invoices as CSV"]);
    agent.reply("Started.");
    check(&agent.clear().model, &["Goal:\n- Export invoices as CSV", "look at the invoices", "!users table"]);
    agent.shell.ctx(&["ledger", "done"]);
    assert_eq!(agent.clear().model, "");
    agent.prompt("pick the old one up");
    check(&agent.shell.ctx(&["resume", &first[..6]]), &["User: Add email validation", "!invoices"]);
    check(&agent.clear().model, &["User: Add email validation"]);
}

#[test]
fn a_fork_is_a_child_thread_that_shares_the_past_only() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    agent.shell.ctx(&["ledger", "update", "--decision", "Validate on the server"]);
    let (parent, history) = (
        sandbox.json(&["ledger", "show"])["id"].clone(),
        std::fs::read_to_string(agent.transcript()).unwrap(),
    );
    let parent_session = agent.session.clone();
    agent.end("resume");
    agent.new_session();
    for line in history.lines() {
        let mut row: serde_json::Value = serde_json::from_str(line).unwrap();
        (row["forkedFrom"], row["sessionId"]) =
            (json!({ "sessionId": parent_session }), json!(agent.session));
        agent.row(row);
    }
    agent.session_start("fork");
    agent.turn("Try a client-side check too", "Tried.");
    check(&agent.clear().model, &["User: Add email validation", "Validate on the server", "client-side"]);
    assert_eq!(agent.shell.json(&["ledger", "show"])["parent"], parent);
    check(&sandbox.ctx(&["resume", parent.as_str().unwrap()]), &["!client-side"]);
    assert_eq!(sandbox.files_holding("\"type\":\"request\",\"text\":\"Add email").len(), 1);
}

#[test]
fn repositories_with_one_name_share_nothing_and_a_worktree_finds_its_own() {
    let sandbox = Sandbox::new();
    drop(signup(&sandbox));
    let other = sandbox.repo("elsewhere/app");
    assert_eq!(Agent::start(&other).1.model, "");
    assert_eq!(other.json(&["query", "email validation"]), json!([]));
    check(&sandbox.folder("app/src").ctx(&["resume"]), &["email validation"]);
    sandbox.git(&["worktree", "add", "-q", "../wt"]);
    let worktree = sandbox.folder("wt");
    assert_eq!(Agent::start(&worktree).1.model, "");
    check(&worktree.ctx(&["query", "email validation"]), &["signup"]);
}

#[test]
fn thanks_leaves_the_link_an_offer() {
    let mut agent = signup(&Sandbox::new());
    agent.clear();
    agent.turn("thanks!", "You're welcome.");
    check(&agent.clear().model, &["User: Add email validation"]);
    agent.turn("Good morning", "Hello.");
    agent.turn("Now design a logo page with dark mode CSS for the marketing site", "Done.");
    check(&agent.clear().model, &["User: Now design a logo", "!users table"]);
}

#[test]
fn asking_what_is_open_starts_no_thread_and_going_back_takes_one_up() {
    let sandbox = Sandbox::new();
    drop(signup(&sandbox));
    sandbox.ctx(&["ledger", "new", "Export invoices as CSV"]);
    let (mut agent, _) = Agent::start(&sandbox);
    agent.turn("what was I working on?", "Two things.");
    check(&agent.turn("back to the email validation", "OK.").model, &["Never touch the users table."]);
    check(&agent.clear().model, &["User: Add email validation", "Never touch the users table."]);
    assert_eq!(sandbox.json(&["ledger", "list"]).as_array().unwrap().len(), 2);
}

#[test]
fn a_start_with_no_thread_names_another_branchs_and_takes_up_none() {
    let sandbox = Sandbox::new();
    drop(signup(&sandbox));
    sandbox.git(&["checkout", "-qb", "feat"]);
    let (mut agent, heard) = Agent::start(&sandbox);
    check(&heard.model, &["Unfinished on branch", "Add email validation", "!<ctx-brief>"]);
    agent.turn("Draw a mascot", "Drawn.");
    check(&agent.clear().model, &["User: Draw a mascot", "!users table"]);
}

#[test]
fn a_start_with_no_thread_names_a_teammates_handoff() {
    let (author, teammate) = (Sandbox::new(), Sandbox::new());
    let created =
        author.json(&["handoff", "create", "--goal", "Export invoices", "--next", "Embed the fonts"]);
    teammate.write(".ctx/handoffs/export.md", author.read(created["path"].as_str().unwrap()));
    let id = created["id"].as_str().unwrap();
    check(&Agent::start(&teammate).1.model, &["Open handoff", id, "Embed the fonts", "!<ctx-brief>"]);
}

#[test]
fn a_terminal_updates_the_thread_that_it_has_just_started() {
    let sandbox = Sandbox::new();
    drop(signup(&sandbox));
    let started = sandbox.json(&["ledger", "new", "Export invoices as CSV"]);
    assert_eq!(sandbox.json(&["ledger", "update", "--next", "Quote the commas"])["id"], started["id"]);
}

#[test]
fn an_instruction_that_is_repeated_does_not_make_two_tasks_one() {
    let sandbox = Sandbox::new();
    for task in ["Publish the changelog.", "Tidy the avatar upload."] {
        Agent::start(&sandbox)
            .0
            .turn(&format!("{task} Never run `git push --force` on a shared branch."), "Done.");
    }
    assert_eq!(sandbox.json(&["ledger", "list"]).as_array().unwrap().len(), 2);
}
