//! Gemini CLI's older conversations, each one JSON document.

use serde_json::json;

use crate::agent::check;
use crate::sandbox::{self, Sandbox};

fn chat(sandbox: &Sandbox, folder: &str, id: &str, request: &str) -> std::path::PathBuf {
    let at = "2026-01-05T10:00:00Z";
    let edit = json!({"id": "t", "name": "write_file", "status": "success", "args": {"file_path": sandbox.cwd.join("fin.py")}});
    let document = json!({
        "sessionId": id, "projectHash": folder, "startTime": at, "lastUpdated": at,
        "messages": [
            {"id": "1", "timestamp": at, "type": "user", "content": request},
            {"id": "2", "timestamp": at, "type": "gemini", "content": "It is ported.", "toolCalls": [edit]},
        ],
    });
    sandbox.write(format!("../.gemini/tmp/{folder}/chats/session-{id}.json"), format!("{document:#}"))
}

#[test]
fn they_are_imported_once_into_their_project() {
    let sandbox = Sandbox::new();
    let sum =
        sandbox::run(sandbox.command("shasum").args(["-a", "256"]), sandbox.cwd.to_str().unwrap().as_bytes());
    chat(&sandbox, &sum.success()[..64], "hashed", "Port the zebrafish parser");
    let named = chat(&sandbox, "app", "named", "Port the goldfish parser");
    sandbox.write("../.gemini/tmp/app/.project_root", sandbox.cwd.to_str().unwrap());
    sandbox.write("../.gemini/tmp/app/logs.json", "[]");
    let report = sandbox.json(&["import"]);
    assert_eq!((&report["conversations"], &report["problems"]), (&json!(2), &json!([])));
    let found = sandbox.json(&["query", "zebrafish"]);
    let shown = sandbox.ctx(&["show", found[0]["id"].as_str().unwrap()]);
    check(&shown, &["Port the zebrafish parser", "It is ported.", "fin.py"]);

    // Resuming one writes it again as lines.
    let mut head: serde_json::Value = serde_json::from_str(&sandbox.read(&named)).unwrap();
    let messages = head.as_object_mut().unwrap().remove("messages").unwrap();
    sandbox.write(named.with_extension("jsonl"), format!("{head}\n{}\n{}\n", messages[0], messages[1]));
    assert_eq!(sandbox.json(&["import"])["events"], 0);
}

#[test]
fn one_that_cannot_be_imported_is_named_and_holds_up_no_other() {
    let sandbox = Sandbox::new();
    chat(&sandbox, "app", "good", "Port the goldfish parser");
    sandbox.write("../.gemini/tmp/app/.project_root", sandbox.cwd.to_str().unwrap());
    let lost = chat(&sandbox, "0123", "lost", "Port the zebrafish parser");
    sandbox.write("../.gemini/tmp/app/chats/session-cut.json", r#"{"sessionId": "cut", "mess"#);
    sandbox.write("../.gemini/tmp/app/chats/session-odd.json", "[1]");
    let ran = sandbox.try_ctx(&["import"]);
    check(&ran.stdout, &["Imported 1 conversation"]);
    let causes =
        ["cut.json is not valid JSON", "odd.json holds no conversation", "lost.json: it does not say where"];
    check(&ran.stderr, &causes);

    let ran = sandbox.try_ctx(&["import", "--here", lost.to_str().unwrap(), "README.md"]);
    check(&(ran.stdout + &ran.stderr), &["Imported 1 conversation", "README.md holds no conversation"]);
}
