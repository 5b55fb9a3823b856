//! Written lines: how they are asked for, replaced and settled.

use serde_json::json;

use crate::agent::{Agent, check};
use crate::brief::signup;
use crate::sandbox::Sandbox;

fn update(agent: &Agent, flags: &[&str]) {
    agent.shell.ctx(&[&["ledger", "update"], flags].concat());
}

/// The short id that the brief shows for the line.
fn id_of(agent: &Agent, words: &str) -> String {
    agent.shell.ctx(&["resume"]).split(&format!("- {words} [")).nth(1).unwrap()[..6].to_owned()
}

#[test]
fn the_latest_line_stands_also_when_it_comes_back() {
    // With the clock stopped, only the order of the commands tells.
    for sandbox in [Sandbox::new(), Sandbox::new().at("2027-03-01T10:00:00Z")] {
        let agent = signup(&sandbox);
        for words in ["Alpha", "Beta", "Alpha"] {
            update(&agent, &["--goal", &format!("{words} goal"), "--now", &format!("{words} step")]);
        }
        for flag in ["--next", "--done", "--next"] {
            update(&agent, &[flag, "Write the docs"]);
        }
        let standing = [
            "Goal:\n- Alpha goal [",
            "In progress:\n- Alpha step [",
            "Next:\n- Write the docs [",
            "!Beta",
            "!Done:",
        ];
        check(&sandbox.ctx(&["resume"]), &standing);
        sandbox.ctx(&["resolve", &id_of(&agent, "Write the docs")]);
        check(&sandbox.ctx(&["resume"]), &["!Write the docs"]);
        update(&agent, &["--next", "Write the docs"]);
        check(&sandbox.ctx(&["resume"]), &standing);
        let thread = sandbox.json(&["ledger", "show"])["id"].as_str().unwrap().to_owned();
        check(&sandbox.ctx(&["show", &thread, "--items"]), &["Beta goal (superseded)", "Write the docs\n"]);
    }
}

#[test]
fn only_an_explicit_act_replaces_a_decision() {
    let sandbox = Sandbox::new();
    let agent = signup(&sandbox);
    update(&agent, &["--decision", "Use Rust for the backend"]);
    update(&agent, &["--decision", "Use Postgres for the backend"]);
    let states = || sandbox.json(&["decisions", "backend"])["decisions"].to_string();
    check(&states(), &["Rust", "Postgres", "!superseded"]);
    update(
        &agent,
        &["--replace", &id_of(&agent, "Use Rust for the backend"), "--decision", "Use Go for the backend"],
    );
    check(&sandbox.ctx(&["resume"]), &["Use Go", "Use Postgres", "!Use Rust"]);
    check(&states(), &["superseded"]);
    let refused = agent.shell.try_ctx(&["ledger", "update", "--replace", "ffffff", "--decision", "Use Zig"]);
    check(&refused.stderr, &["ffffff", "nothing was written"]);
    check(&sandbox.ctx(&["resume"]), &["!Zig"]);
}

#[test]
fn a_rejected_decision_record_is_never_the_latest_decision() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "docs/adr/0002-kafka.md",
        "# Use Kafka for the job queue\n\nStatus: Rejected\n\n## Decision\n\nMove the job queue to Kafka.\n",
    );
    check(&sandbox.ctx(&["decisions", "job queue"]), &["rejected", "!Decided, the latest"]);
    let heard = Agent::start(&sandbox).0.prompt("Should I use Kafka for the job queue?");
    check(&heard.model, &["(rejected)", "!Latest decision"]);
}

#[test]
fn a_fork_does_not_reopen_what_was_resolved() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    update(&agent, &["--question", "Allow plus signs?", "--next", "Trim the address"]);
    sandbox.ctx(&["resolve", &id_of(&agent, "Allow plus signs?")]);
    agent.new_session();
    agent.session_start("fork");
    agent.turn("Try a client-side check too", "Tried.");
    assert!(agent.shell.json(&["ledger", "show"])["parent"].is_string());
    check(&agent.clear().model, &["Trim the address", "!plus signs"]);
}

#[test]
fn a_renamed_ledger_and_lines_under_a_heading_of_ones_own_are_read() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    let path = agent.shell.json(&["ledger", "update", "--next", "Trim the address"])["path"]
        .as_str()
        .unwrap()
        .to_owned();
    let mine = std::path::Path::new(&path).with_file_name("signup notes.md");
    sandbox.write(
        &mine,
        sandbox.read(&path).replace("## State", "## Environments\n- Staging has no mail server\n\n## State"),
    );
    std::fs::remove_file(&path).unwrap();
    update(&agent, &["--decision", "Lower-case the domain"]);
    check(
        &agent.clear().model,
        &["Trim the address", "\"Environments\":\n- Staging has no mail server", "Lower-case the domain"],
    );
    check(&sandbox.read(&mine), &["Lower-case the domain"]);
    assert!(!std::path::Path::new(&path).exists());
}

#[test]
fn the_agent_is_asked_to_write_after_a_commit_at_most_once_in_ten_turns() {
    let mut agent = signup(&Sandbox::new());
    let commit = |agent: &Agent| agent.ran("git commit -am 'Validate'", 0, "[main 4e1d07a] Validate").model;
    assert_eq!(agent.ran("git commit -am 'Validate'", 1, "nothing to commit").model, "");
    check(&commit(&agent), &["ctx ledger update", "--replace ID"]);
    check(&agent.uses(120_000).model, &["71%", "!ledger update"]);
    for turn in 1..=10 {
        agent.prompt("go on");
        assert_eq!(commit(&agent).is_empty(), turn < 10, "{turn}");
    }
}

#[test]
fn several_threads_are_finished_at_once_or_none() {
    let sandbox = Sandbox::new();
    let ids = ["Feed the zebra", "Paint the shed"]
        .map(|goal| sandbox.json(&["ledger", "new", goal])["id"].as_str().unwrap().to_owned());
    assert_eq!(sandbox.try_ctx(&["ledger", "done", &ids[0], "ffffff"]).code, 1);
    assert_eq!(sandbox.json(&["threads"]).as_array().unwrap().len(), 2);
    sandbox.ctx(&["ledger", "done", &ids[0], &ids[1]]);
    assert_eq!(sandbox.json(&["threads"]), json!([]));
}
