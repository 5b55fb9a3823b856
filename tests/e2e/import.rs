//! Past transcripts become journals.

use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

/// A conversation that took place before ctx was installed.
fn past(sandbox: &Sandbox, request: &str) -> Agent {
    let mut agent = Agent::new(&sandbox.with(crate::agent::UNINSTALLED, 1));
    agent.prompt(request);
    agent.write("src/login.rs", "");
    agent.reply("The cookie expired too early.");
    agent
}

fn rollout(sandbox: &Sandbox, name: &str, meta: Value, rows: &[(&str, Value)]) {
    let rows = [("session_meta", meta)].into_iter().chain(rows.iter().cloned());
    let lines = rows.map(|(kind, payload)| {
        format!("{}\n", json!({ "timestamp": "2027-01-01T09:00:00Z", "type": kind, "payload": payload }))
    });
    sandbox.write(
        sandbox.home.join(format!(".codex/sessions/2027/01/01/rollout-{name}.jsonl")),
        lines.collect::<String>(),
    );
}

#[test]
fn each_conversation_goes_to_its_own_project_once() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("shop");
    let mut agent = past(&sandbox, "Why are users logged out?");
    past(&other, "Add a basket");
    assert_eq!(sandbox.json(&["import"])["projects"], json!(["app", "shop"]));
    check(&sandbox.ctx(&["resume"]), &["User: Why are users logged out?", "src/login.rs", "!basket"]);
    assert_eq!(sandbox.json(&["query", "basket"]), json!([]));

    std::fs::copy(agent.transcript(), agent.transcript().with_file_name("copy.jsonl")).unwrap();
    assert_eq!(sandbox.json(&["import"])["events"], 0);
    agent.turn("Extend it to a week", "Extended.");
    assert_eq!(sandbox.json(&["import"])["events"], 2);
    assert_eq!(sandbox.json(&["ledger", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn what_hooks_recorded_is_not_imported_again() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("Fix the login");
    agent.write("a.rs", "");
    agent.ran("cargo build", 0, "Finished");
    agent.reply("Fixed.");
    agent.compact("manual", "We fixed the login.");
    assert_eq!(sandbox.json(&["import"])["events"], 0);
}

#[test]
fn what_was_forgotten_does_not_come_back() {
    let sandbox = Sandbox::new();
    let agent = past(&sandbox, "Why does the zeppelin page crash?");
    sandbox.ctx(&["import"]);
    sandbox.ctx(&["ledger", "show"]);
    let id = sandbox.json(&["query", "zeppelin", "--kind", "session"])[0]["id"].as_str().unwrap().to_owned();
    sandbox.ctx(&["forget", &id]);
    sandbox.ctx(&["import"]);
    assert_eq!(sandbox.files_holding("zeppelin"), [agent.transcript()]);
}

#[test]
fn codex_rollouts_are_read_in_both_shapes_with_their_subagents() {
    let sandbox = Sandbox::new().at("2027-01-02T09:00:00Z");
    let cwd = &sandbox.cwd;
    rollout(
        &sandbox,
        "main",
        json!({ "id": "main", "cwd": cwd, "source": "cli" }),
        &[
            (
                "response_item",
                json!({ "type": "message", "role": "user", "content": [{ "text": "<environment_context>" }] }),
            ),
            ("event_msg", json!({ "type": "user_message", "message": "Speed up the mirror" })),
            ("event_msg", json!({ "type": "token_count", "info": null })),
            (
                "response_item",
                json!({ "type": "custom_tool_call", "call_id": "1", "name": "apply_patch", "input": "*** Update File: sync.go\n" }),
            ),
            (
                "response_item",
                json!({ "type": "custom_tool_call_output", "call_id": "1", "output": "Success." }),
            ),
            ("compacted", json!({ "message": "" })),
            (
                "event_msg",
                json!({ "type": "item_completed", "item": { "type": "CommandExecution", "id": "2", "command": ["sh", "-lc", "go test"], "exit_code": 1 } }),
            ),
            (
                "event_msg",
                json!({ "type": "task_complete", "last_agent_message": "Packs are now streamed." }),
            ),
        ],
    );
    let source = json!({ "subagent": { "thread_spawn": { "parent_thread_id": "main" } } });
    rollout(
        &sandbox,
        "helper",
        json!({ "id": "helper", "cwd": cwd, "source": source }),
        &[
            ("event_msg", json!({ "type": "user_message", "message": "Never mind the docs" })),
            (
                "event_msg",
                json!({ "type": "item_completed", "item": { "type": "FileChange", "id": "3", "status": "completed", "changes": { "pack.go": {} } } }),
            ),
        ],
    );
    assert_eq!(sandbox.json(&["import"])["conversations"], 1);
    check(
        &sandbox.ctx(&["resume"]),
        &["User: Speed up the mirror", "`go test` FAILED", "now streamed", "pack.go, sync.go", "!Never mind"],
    );
}

#[test]
fn another_machines_transcript_can_be_put_here_and_a_stray_file_is_named() {
    let sandbox = Sandbox::new();
    let agent = past(&sandbox, "Why are users logged out?");
    let moved = std::fs::read_to_string(agent.transcript())
        .unwrap()
        .replace(sandbox.cwd.to_str().unwrap(), "/Users/dev/app");
    let path = sandbox.write("../moved.jsonl", format!("\u{feff}{}", moved.replace('\n', "\r\n")));
    sandbox.ctx(&["import", "--here", path.to_str().unwrap()]);
    assert_eq!(sandbox.json(&["ledger", "show"])["files"], json!(["src/login.rs"]));
    check(&sandbox.try_ctx(&["import", "README.md"]).stderr, &["README.md holds no conversation"]);
    check(&sandbox.try_ctx(&["import", "absent"]).stderr, &["absent does not exist"]);
}

#[test]
fn an_imported_thread_is_shown_and_forgotten_by_its_id() {
    for commands in [&["forget"][..], &["show", "forget"]] {
        let sandbox = Sandbox::new();
        let agent = past(&sandbox, "Why does the zeppelin page crash?");
        sandbox.ctx(&["import"]);
        let threads = sandbox.json(&["ledger", "list"]);
        for command in commands {
            sandbox.ctx(&[command, threads[0]["id"].as_str().unwrap()]);
        }
        assert_eq!(sandbox.files_holding("zeppelin"), [agent.transcript()]);
    }
}
