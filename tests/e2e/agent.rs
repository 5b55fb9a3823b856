//! Plays Claude Code's part: it calls the hooks as that does, and keeps a transcript.
#![allow(dead_code)]

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Set to 1 in a sandbox whose agents have no hooks, as before ctx was installed.
pub const UNINSTALLED: &str = "UNINSTALLED";

pub struct Agent {
    /// With the variables that the agent gives to its hooks and its shell.
    pub shell: Sandbox,
    pub session: String,
    prompt_id: String,
    /// Stands in for the client's process.
    client: Child,
}

/// What a hook said.
#[derive(Debug, Default)]
pub struct Heard {
    pub model: String,
    pub user: String,
    pub raw: Value,
}

fn unique(kind: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{kind}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

impl Agent {
    /// An agent whose hooks have not yet run.
    pub fn new(sandbox: &Sandbox) -> Self {
        let client = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let shell = sandbox.with("CLAUDE_PID", client.id());
        let mut agent = Self { shell, session: String::new(), prompt_id: unique("prompt"), client };
        agent.new_session();
        agent
    }

    pub fn start(sandbox: &Sandbox) -> (Self, Heard) {
        let agent = Self::new(sandbox);
        let heard = agent.session_start("startup");
        (agent, heard)
    }

    pub fn new_session(&mut self) {
        self.session = unique("session");
        self.shell = self.shell.with("CLAUDE_CODE_SESSION_ID", &self.session);
    }

    pub fn transcript(&self) -> PathBuf {
        self.shell.home.join(format!(".claude/projects/app/{}.jsonl", self.session))
    }

    /// Adds a row to the transcript.
    pub fn row(&self, mut row: Value) {
        let now = self.shell.var("CTX_NOW").map_or_else(|| chrono::Utc::now().to_rfc3339(), str::to_owned);
        let common = json!({ "sessionId": self.session, "cwd": self.shell.cwd, "uuid": unique("row"), "timestamp": now });
        for (key, value) in common.as_object().unwrap() {
            row.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        std::fs::create_dir_all(self.transcript().parent().unwrap()).unwrap();
        let mut file = std::fs::File::options().create(true).append(true).open(self.transcript()).unwrap();
        file.write_all(format!("{row}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn hook(&self, name: &str, event: &str, mut payload: Value) -> Heard {
        if self.shell.var(UNINSTALLED) == Some("1") {
            return Heard::default();
        }
        payload["session_id"] = json!(self.session);
        payload["hook_event_name"] = json!(event);
        payload["transcript_path"] = json!(self.transcript());
        payload["prompt_id"] = json!(self.prompt_id);
        Heard::from(self.shell.hook(name, &[], payload))
    }

    pub fn session_start(&self, source: &str) -> Heard {
        self.hook("ctx-session-start", "SessionStart", json!({ "source": source }))
    }

    pub fn prompt(&mut self, text: &str) -> Heard {
        self.prompt_id = unique("prompt");
        let heard = self.hook("ctx-prompt-submit", "UserPromptSubmit", json!({ "prompt": text }));
        self.row(json!({ "type": "user", "promptId": self.prompt_id, "message": { "content": text } }));
        heard
    }

    pub fn reply(&self, text: &str) -> Heard {
        let heard = self.hook("ctx-stop", "Stop", json!({ "last_assistant_message": text }));
        self.row(json!({ "type": "assistant", "message": { "content": [{ "type": "text", "text": text }], "stop_reason": "end_turn" } }));
        heard
    }

    /// A request and its closing reply. Returns what the prompt hook said.
    pub fn turn(&mut self, request: &str, reply: &str) -> Heard {
        let heard = self.prompt(request);
        self.reply(reply);
        heard
    }

    pub fn before_tool(&self, name: &str, input: Value) -> Heard {
        self.hook(
            "ctx-pre-tool",
            "PreToolUse",
            json!({ "tool_name": name, "tool_input": input, "tool_use_id": unique("tool") }),
        )
    }

    pub fn tool(&self, name: &str, input: Value, result: Result<Value, &str>) -> Heard {
        let id = unique("tool");
        self.row(json!({ "type": "assistant", "message": { "content": [{ "type": "tool_use", "id": id, "name": name, "input": input }] } }));
        let mut payload = json!({ "tool_name": name, "tool_input": input, "tool_use_id": id });
        let (event, key, value) = match &result {
            Ok(response) => ("PostToolUse", "tool_response", response.clone()),
            Err(error) => ("PostToolUseFailure", "error", json!(error)),
        };
        payload[key] = value.clone();
        let heard = self.hook("ctx-post-write", event, payload);
        let block = json!({ "type": "tool_result", "tool_use_id": id, "is_error": result.is_err(), "content": result.err().unwrap_or("ok") });
        self.row(json!({ "type": "user", "toolUseResult": value, "message": { "content": [block] } }));
        heard
    }

    pub fn write(&self, path: &str, content: &str) -> Heard {
        let path = self.shell.write(path, content);
        self.tool("Write", json!({ "file_path": path, "content": content }), Ok(json!({ "filePath": path })))
    }

    /// Reports a command, without running it.
    pub fn ran(&self, command: &str, exit_code: i32, output: &str) -> Heard {
        let error = format!("Exit code {exit_code}\n{output}");
        let result =
            if exit_code == 0 { Ok(json!({ "stdout": output, "stderr": "" })) } else { Err(error.as_str()) };
        self.tool("Bash", json!({ "command": command }), result)
    }

    /// A reply that reports so many tokens in the window, and then a look at a file.
    pub fn uses(&self, tokens: u64) -> Heard {
        self.row(
            json!({ "type": "assistant", "message": { "content": [], "usage": { "input_tokens": tokens } } }),
        );
        self.tool("Read", json!({ "file_path": "README.md" }), Ok(json!({})))
    }

    pub fn end(&self, reason: &str) -> Heard {
        self.hook("ctx-session-end", "SessionEnd", json!({ "reason": reason }))
    }

    pub fn clear(&mut self) -> Heard {
        self.end("clear");
        self.new_session();
        self.session_start("clear")
    }

    /// Returns what the start hook said afterwards.
    pub fn compact(&self, trigger: &str, summary: &str) -> Heard {
        self.hook("ctx-pre-compact", "PreCompact", json!({ "trigger": trigger }));
        let heard = self.session_start("compact");
        self.hook(
            "ctx-pre-compact",
            "PostCompact",
            json!({ "trigger": trigger, "compact_summary": format!("<summary>{summary}</summary>") }),
        );
        self.row(json!({ "type": "system", "subtype": "compact_boundary" }));
        let content =
            format!("This session is being continued from a previous conversation.\n\nSummary:\n{summary}");
        self.row(json!({ "type": "user", "isCompactSummary": true, "message": { "content": content } }));
        heard
    }
}

/// Dropping an agent is closing its terminal: no hook runs.
impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.client.kill();
        let _ = self.client.wait();
    }
}

impl From<Value> for Heard {
    fn from(raw: Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self {
            model: text(&raw["hookSpecificOutput"]["additionalContext"]),
            user: text(&raw["systemMessage"]),
            raw,
        }
    }
}

/// Asserts that the text holds each piece or, for a piece that starts with `!`, that it does not.
#[track_caller]
pub fn check(text: &str, pieces: &[&str]) {
    for piece in pieces {
        let (wanted, piece) = piece.strip_prefix('!').map_or((true, *piece), |piece| (false, piece));
        assert!(
            text.contains(piece) == wanted,
            "expected {}`{piece}` in:\n{text}",
            if wanted { "" } else { "no " }
        );
    }
}
