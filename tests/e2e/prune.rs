//! What goes by itself, and what never does.

use std::fs;

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

fn count(sandbox: &Sandbox, name: &str) -> usize {
    let entries = walkdir::WalkDir::new(&sandbox.store).into_iter().flatten();
    entries.filter(|entry| entry.path().parent().is_some_and(|folder| folder.ends_with(name))).count()
}

#[test]
fn a_deleted_worktrees_code_index_goes() {
    let sandbox = Sandbox::new();
    sandbox.git(&["worktree", "add", "-q", "../side"]);
    let side = sandbox.folder("side");
    for checkout in [&sandbox, &side] {
        checkout.write("a.py", "def parse(): pass\n");
        checkout.ctx(&["symbols", "parse"]);
    }
    assert_eq!(count(&sandbox, "code"), 2);
    fs::remove_dir_all(&side.cwd).unwrap();
    sandbox.ctx(&["catch-up"]);
    assert_eq!(count(&sandbox, "code"), 1);
}

#[test]
fn a_conversation_that_cannot_be_resumed_loses_its_state_and_nothing_else() {
    let sandbox = Sandbox::new();
    let agents = ["Speed up the invoice export", "Translate the settings page"].map(|request| {
        let (mut agent, _) = Agent::start(&sandbox);
        agent.shell.ctx(&["ledger", "new", request]);
        agent.turn(request, "Half done.");
        agent.end("other");
        agent
    });
    fs::remove_file(agents[0].transcript()).unwrap();
    sandbox.ctx(&["index"]);
    assert_eq!(count(&sandbox, "conversations"), 2);

    let later = sandbox.at(&(chrono::Utc::now() + chrono::TimeDelta::days(40)).to_rfc3339());
    let seen = || [later.ctx(&["ledger", "list"]), later.ctx(&["query", "invoice export"])];
    let before = seen();
    later.ctx(&["index"]);
    assert_eq!(
        ["conversations", "clients", "journals", "ledgers"].map(|name| count(&sandbox, name)),
        [1, 0, 2, 2]
    );
    later.ctx(&["index", "--rebuild"]);
    assert_eq!(seen(), before);
    check(
        &later.ctx(&["resume", &before[0].lines().last().unwrap()[..12]]),
        &["invoice export", "Half done."],
    );
}
