//! What goes into a journal, and what stays out.

mod formats;
mod observed;
mod off;
mod origins;
mod places;

use std::path::Path;

use serde_json::{Value, json};

use crate::agent::{Agent, UNINSTALLED};
use crate::sandbox::Sandbox;

/// The events of a session's journal, in whichever project it is.
fn events(sandbox: &Sandbox, session: &str) -> Vec<Value> {
    let name = format!("{}.jsonl", ctx_core::store::journal::id(session));
    let mut paths = walkdir::WalkDir::new(&sandbox.store).into_iter().flatten();
    let journal = paths.find(|entry| entry.file_name() == &*name).map(|entry| sandbox.read(entry.path()));
    journal.unwrap_or_default().lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One line for each event: its type, its origin or state if it has one, and its words.
fn outline(sandbox: &Sandbox, session: &str) -> Vec<String> {
    let line = |event: &Value| {
        let keys = ["type", "origin", "ok", "running", "text", "path", "command", "question", "answer"];
        let values = keys.iter().filter_map(|key| event.get(key)).chain(event["was"].get("text"));
        let words = values.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        words.collect::<Vec<_>>().join(" ").trim().to_owned()
    };
    events(sandbox, session).iter().map(line).collect()
}

/// An agent that leaves only a transcript.
fn unhooked(sandbox: &Sandbox) -> Agent {
    Agent::new(&sandbox.with(UNINSTALLED, 1))
}

/// Calls a hook of Codex or Gemini for the session `s`.
fn call(sandbox: &Sandbox, host: &str, hook: &str, transcript: &Path, mut payload: Value) {
    (payload["session_id"], payload["transcript_path"]) = (json!("s"), json!(transcript));
    sandbox.hook(hook, &["--host", host], payload);
}

fn append(sandbox: &Sandbox, path: &Path, rows: &[Value]) {
    let now = sandbox.var("CTX_NOW").map_or_else(|| chrono::Utc::now().to_rfc3339(), str::to_owned);
    let mut text = std::fs::read_to_string(path).unwrap_or_default();
    for mut row in rows.iter().cloned() {
        row["timestamp"] = json!(now);
        text += &format!("{row}\n");
    }
    sandbox.write(path, text);
}

fn codex_row(payload: Value) -> Value {
    json!({ "type": "event_msg", "payload": payload })
}

/// Imports a rollout of the session `s`, and gives the outline of its journal.
fn imported_rollout(source: &str, payloads: &[Value]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join(".codex/sessions/rollout-s.jsonl");
    let head =
        json!({ "type": "session_meta", "payload": { "id": "s", "cwd": sandbox.cwd, "source": source } });
    append(
        &sandbox,
        &path,
        &[head].into_iter().chain(payloads.iter().cloned().map(codex_row)).collect::<Vec<_>>(),
    );
    sandbox.ctx(&["import"]);
    outline(&sandbox, "s")
}
