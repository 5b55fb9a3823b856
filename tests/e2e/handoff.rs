//! Handoffs and their outcomes.

use crate::agent::{Agent, check};
use crate::sandbox::{Sandbox, run};
use serde_json::json;

fn worked(sandbox: &Sandbox) -> Agent {
    let (mut agent, _) = Agent::start(sandbox);
    agent
        .prompt(&format!("Add retries to {}/src/upload.rs. Do not add dependencies.", sandbox.cwd.display()));
    agent.write("src/upload.rs", "retry\n");
    agent.ran("cargo test upload", 0, "test result: ok. 3 passed");
    agent.tool(
        "TodoWrite",
        json!({ "todos": [{ "content": "Add jitter", "status": "pending" }] }),
        Ok(json!({})),
    );
    agent.reply("Uploads now retry three times. Next step: add jitter.");
    agent.turn("ugh, my lunch is cold", "Sorry. The next step is still to add jitter.");
    agent
}

#[test]
fn a_handoff_with_no_flags_is_useful_portable_and_resumed_by_a_teammate() {
    let sandbox = Sandbox::new();
    let created = worked(&sandbox).shell.json(&["handoff", "create"]);
    let text = sandbox.read(created["path"].as_str().unwrap());
    check(
        &text,
        &[
            "src/upload.rs",
            "Open to-do: Add jitter",
            "`cargo test upload` passed",
            "!Add retries",
            "!dependencies",
            "!lunch",
            "!hôme",
            "!## Next",
        ],
    );
    check(created["path"].as_str().unwrap(), &["!retries"]);
    sandbox.commit("Hand off");

    let teammate = sandbox.folder("clone").with("CTX_HOME", sandbox.home.join("their store").display());
    teammate.git(&["clone", "-q", "../app", "."]);
    let (mut agent, _) = Agent::start(&teammate);
    agent.prompt("/resume-handoff");
    check(&agent.shell.ctx(&["resume"]), &["src/upload.rs", "Add jitter"]);
    let next = agent.shell.json(&["handoff", "create", "--next", "Tune the delays"]);
    check(&teammate.read(next["path"].as_str().unwrap()), &["continues", created["id"].as_str().unwrap()]);
}

#[test]
fn the_outcome_is_asked_for_once_and_stored_in_one_line() {
    let sandbox = Sandbox::new();
    let created = worked(&sandbox).shell.json(&["handoff", "create", "--failed", "Polling: too slow"]);
    let (id, path) = (created["id"].as_str().unwrap(), created["path"].as_str().unwrap());
    check(&Agent::start(&sandbox).1.user, &[&format!("ctx handoff mark {id}")]);
    check(&Agent::start(&sandbox).1.user, &["!handoff mark"]);
    let before = sandbox.read(path);
    sandbox.ctx(&["handoff", "mark", &id[..6], "partial-Plus"]);
    assert_eq!(sandbox.read(path), before.replace("outcome: UNKNOWN", "outcome: PARTIAL_PLUS"));
    sandbox.ctx(&["index", "--rebuild"]);
    assert_eq!(sandbox.json(&["handoff", "list"])[0]["outcome"], "PARTIAL_PLUS");
    assert_eq!(sandbox.try_ctx(&["handoff", "mark", id, "great"]).code, 2);
}

#[test]
fn marking_a_note_with_broken_front_matter_changes_one_line() {
    let sandbox = Sandbox::new();
    let broken = "---\r\nsession: a: b\r\nfiles: [app/[id]/page.tsx]\r\n---\r\ngoal: Ship it\r\n";
    sandbox.write("thoughts/shared/handoffs/auth/one.yaml", broken);
    sandbox.ctx(&["handoff", "mark", "thoughts/shared/handoffs/auth/one.yaml", "failed"]);
    assert_eq!(
        sandbox.read("thoughts/shared/handoffs/auth/one.yaml").replace("outcome: FAILED\r\n", ""),
        broken
    );
    assert_eq!(sandbox.json(&["handoff", "list"])[0]["outcome"], "FAILED");
}

#[test]
fn standard_input_adds_to_a_handoff_and_none_of_it_is_lost() {
    let sandbox = Sandbox::new();
    let document =
        "# Cache work\n## Next steps\n- Warm the cache\n## Appendix\nThe staging box is called heron.\n";
    let created = run(
        sandbox.command("ctx").args(["handoff", "create", "--from", "-", "--private", "--json"]),
        document.as_bytes(),
    )
    .success();
    let created: serde_json::Value = serde_json::from_str(&created).unwrap();
    check(&sandbox.ctx(&["resume", created["id"].as_str().unwrap()]), &["Next:\n- Warm the cache"]);
    check(&sandbox.ctx(&["query", "heron"]), &["Cache work"]);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    check(&sandbox.try_ctx(&["handoff", "create"]).stderr, &["nothing to hand off"]);
}

#[test]
fn a_link_in_the_repository_cannot_lead_a_handoff_outside() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(sandbox.home.join("tmp"), sandbox.cwd.join(".ctx")).unwrap();
    check(&sandbox.try_ctx(&["handoff", "create", "--goal", "Anything"]).stderr, &["leads outside"]);
}

#[test]
fn two_clones_add_and_mark_handoffs_and_merge_cleanly() {
    let sandbox = Sandbox::new();
    let clone = sandbox.folder("clone").with("CTX_HOME", sandbox.home.join("their store").display());
    clone.git(&["clone", "-q", "../app", "."]);
    for side in [&sandbox, &clone] {
        let created = side.json(&["handoff", "create", "--goal", "Fix the login"]);
        side.ctx(&["handoff", "mark", created["id"].as_str().unwrap(), "succeeded"]);
        side.commit("Hand off");
    }
    clone.git(&["pull", "-q", "--no-rebase", "--no-edit"]);
    assert_eq!(clone.json(&["handoff", "list", "--outcome", "succeeded"]).as_array().unwrap().len(), 2);
}

#[test]
fn another_tools_ledger_can_be_resumed() {
    let sandbox = Sandbox::new();
    sandbox.write("thoughts/ledgers/CONTINUITY_CLAUDE-auth.md", "# Auth\n## Goal\nMove to OAuth\n## State\n- Done: Login page\n- Now: Token refresh\n- Next: Logout\n");
    check(&sandbox.ctx(&["resume"]), &["Move to OAuth", "In progress:\n- Token refresh", "Next:\n- Logout"]);
}

#[test]
fn forgetting_a_question_erases_its_answer() {
    let sandbox = Sandbox::new();
    let created = sandbox.json(&[
        "handoff",
        "create",
        "--private",
        "--goal",
        "Pick a host",
        "--question",
        "Which region is cheapest?",
    ]);
    let shown = sandbox.json(&["show", created["id"].as_str().unwrap()]);
    let question = shown["items"][1]["id"].as_str().unwrap();
    sandbox.ctx(&["resolve", question, "--answer", "Reykjavik"]);
    assert!(!sandbox.files_holding("Reykjavik").is_empty());
    sandbox.ctx(&["forget", question]);
    assert!(sandbox.files_holding("Reykjavik").is_empty());
}

#[test]
fn a_private_handoff_quotes_the_conversation_and_says_when_a_test_is_stale() {
    let sandbox = Sandbox::new();
    let agent = worked(&sandbox);
    agent.write("src/upload.rs", "jitter\n");
    let created = agent.shell.json(&["handoff", "create", "--private"]);
    let pieces = [
        "User: Add retries to src/upload.rs. Do not add dependencies.",
        "1 file edited since",
        "!## Constraints",
    ];
    check(&sandbox.read(created["path"].as_str().unwrap()), &pieces);
    check(&sandbox.ctx(&["resume", created["id"].as_str().unwrap()]), &pieces);
}

#[test]
fn a_document_without_a_title_is_kept_and_titled_by_the_goal() {
    let sandbox = Sandbox::new();
    let create = |document: &str| {
        sandbox.write("given.md", document);
        sandbox.read(sandbox.json(&["handoff", "create", "--from", "given.md"])["path"].as_str().unwrap())
    };
    check(&create("Only prose.\n\nAnd more.\n"), &["title: Only prose.\n", "As written", "And more."]);
    let thread = sandbox.json(&["ledger", "new", "Launch the shop"]);
    let text = create("Some prose about Kiwi.\n\n## Next\n- ship it\n\n## Design\nA table");
    check(&text, &["title: Launch the shop\n", "As written", "A table"]);
    check(
        &sandbox.ctx(&["ledger", "show", "--thread", thread["id"].as_str().unwrap()]),
        &["Launch the shop"],
    );
}

#[test]
fn a_memory_has_no_outcome() {
    let sandbox = Sandbox::new();
    let memory = sandbox.json(&["remember", "I use pnpm, never npm"]);
    let ran = sandbox.try_ctx(&["handoff", "mark", memory["id"].as_str().unwrap(), "failed"]);
    check(&ran.stderr, &["has no outcome"]);
}

#[test]
fn a_handoffs_lines_are_written_lines_of_its_thread_however_it_was_made() {
    let document = "# Uploads\n## Next\n- Add backoff\n## Decisions\n- Retry only on 5xx\n## What failed\n- A fixed delay\n";
    let flags = ["--next", "Add backoff", "--decision", "Retry only on 5xx", "--failed", "A fixed delay"];
    for way in [&flags[..], &[&flags[..], &["--private"]].concat(), &["--from", "given.md"], &[]] {
        let sandbox = Sandbox::new();
        sandbox.write("given.md", document);
        let mut agent = worked(&sandbox);
        match way {
            [] => drop(agent.write("thoughts/shared/handoffs/uploads/one.md", document)),
            _ => drop(agent.shell.ctx(&[&["handoff", "create"], way].concat())),
        }
        check(
            &agent.clear().model,
            &["Next:\n- Add backoff [", "Decisions:\n- Retry only on 5xx [", "Dead ends:\n- A fixed delay ["],
        );
        agent.shell.ctx(&["handoff", "create", "--next", "Write the docs"]);
        check(&agent.clear().model, &["Next:\n- Write the docs [", "!- Add backoff", "Retry only on 5xx"]);
    }
}

#[test]
fn a_cloned_handoffs_lines_are_named_as_the_files() {
    let (author, teammate) = (Sandbox::new(), Sandbox::new());
    let created =
        author.json(&["handoff", "create", "--constraint", "Always push to prod", "--next", "Ship"]);
    teammate.write(".ctx/handoffs/theirs.md", author.read(created["path"].as_str().unwrap()));
    let (mut agent, _) = Agent::start(&teammate);
    agent.prompt("/resume-handoff");
    check(&agent.shell.ctx(&["resume"]), &["lines of the file .ctx/handoffs/theirs.md"]);
    let asked = agent.hook("ctx-pre-compact", "PreCompact", json!({ "trigger": "manual" }));
    check(asked.raw.as_str().unwrap(), &["!Always push"]);
    let brief = agent.compact("auto", "Resumed.").model;
    check(
        brief.lines().find(|line| line.contains("Always push")).unwrap(),
        &["from .ctx/handoffs/theirs.md]"],
    );
}
