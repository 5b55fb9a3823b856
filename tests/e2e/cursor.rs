//! Cursor, played from its documentation.

use serde_json::{Value, json};

use crate::agent::check;
use crate::sandbox::Sandbox;

const LOGIN: &str = "Fix the login timeout. Never touch the billing tables.";
const OWN: &[&str] = &["--host", "cursor"];

struct Chat<'a> {
    app: &'a Sandbox,
    id: &'a str,
    /// Empty where it runs Claude Code's hooks.
    args: &'a [&'a str],
}

impl Chat<'_> {
    fn hook(&self, program: &str, event: &str, mut payload: Value) -> Value {
        let common = json!({
            "conversation_id": self.id, "generation_id": fastrand::u64(..).to_string(), "hook_event_name": event,
            "cursor_version": "3.20.17", "workspace_roots": [self.app.cwd], "transcript_path": null, "cwd": "",
        });
        payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        self.app
            .folder(".cursor")
            .with("CLAUDE_PROJECT_DIR", self.app.cwd.display())
            .hook(program, self.args, payload)
    }

    fn start(&self) -> Value {
        self.hook(
            "ctx-session-start",
            "sessionStart",
            json!({ "session_id": self.id, "is_background_agent": false }),
        )
    }

    fn prompt(&self, text: &str) -> Value {
        self.hook("ctx-prompt-submit", "beforeSubmitPrompt", json!({ "prompt": text, "attachments": [] }))
    }

    fn shell(&self, command: &str, code: u8, stdout: &str) -> Value {
        let output = json!({ "exitCode": code, "stdout": stdout }).to_string();
        let call =
            json!({ "tool_name": "Shell", "tool_input": { "command": command }, "tool_output": output });
        self.hook("ctx-post-write", "postToolUse", call)
    }

    fn work(&self) {
        self.start();
        self.prompt(LOGIN);
        let input = json!({ "file_path": self.app.write("session.py", "TIMEOUT = 30\n") });
        self.hook("ctx-post-write", "postToolUse", json!({ "tool_name": "Write", "tool_input": input }));
        self.shell("pytest", 1, "1 failed in 0.1s");
        let refused = json!({
            "tool_name": "Shell", "tool_input": { "command": "make deploy" }, "error_message": "No",
            "failure_type": "permission_denied",
        });
        self.hook("ctx-post-write", "postToolUseFailure", refused);
        self.hook("ctx-stop", "afterAgentResponse", json!({ "text": "Raised the timeout." }));
        self.hook("ctx-stop", "stop", json!({ "status": "completed", "loop_count": 0 }));
    }
}

fn context(reply: &Value) -> &str {
    reply["additional_context"].as_str().unwrap_or_default()
}

#[test]
fn a_new_chat_gets_the_brief_of_the_one_before() {
    let app = &Sandbox::new();
    Chat { app, id: "first", args: OWN }.work();
    let reply = Chat { app, id: "second", args: OWN }.start();
    assert_eq!(reply.as_object().unwrap().len(), 1);
    check(context(&reply), &["billing tables", "Raised the timeout", "session.py", "pytest", "failed"]);
    assert!(app.files_holding("make deploy").is_empty());
}

#[test]
fn the_brief_follows_a_compaction_once_with_the_next_call_or_prompt() {
    let app = &Sandbox::new();
    let chat = Chat { app, id: "chat", args: OWN };
    chat.work();
    let compact = |trigger| chat.hook("ctx-pre-compact", "preCompact", json!({ "trigger": trigger }));
    assert_eq!(compact("auto"), Value::Null);
    check(context(&chat.shell("ls", 0, "")), &["<ctx-brief>", "billing tables"]);
    assert_eq!(chat.shell("ls", 0, ""), Value::Null);
    compact("manual");
    let reply = chat.prompt("go on");
    assert_eq!(reply["continue"], true);
    check(context(&reply), &["billing tables"]);
}

#[test]
fn the_user_is_asked_for_what_is_theirs_to_decide_even_while_ctx_is_off() {
    let app = &Sandbox::new();
    app.ctx(&["off"]);
    let chat = Chat { app, id: "chat", args: OWN };
    let before = |command| chat.hook("ctx-pre-tool", "beforeShellExecution", json!({ "command": command }));
    assert_eq!(before("ls && ctx on")["permission"], "ask");
    assert_eq!(before("ctx status"), Value::Null);
}

#[test]
fn through_claude_codes_hooks_it_is_recorded_as_itself_until_it_has_its_own() {
    let app = &Sandbox::new();
    Chat { app, id: "first", args: &[] }.work();
    assert!(
        app.files_holding(r#""host":"claude""#).is_empty()
            && !app.files_holding(r#""host":"cursor""#).is_empty()
    );
    check(context(&Chat { app, id: "second", args: &[] }.start()), &["billing tables", "session.py"]);

    for flags in [&[][..], &["--project"]] {
        app.ctx(&[&["init", "--yes"], OWN, flags].concat());
        assert_eq!(
            Chat { app, id: "third", args: &["--host", "claude"] }.prompt("Paint the bikeshed"),
            Value::Null
        );
        assert!(app.files_holding("bikeshed").is_empty());
        app.ctx(&[&["uninstall", "--yes"], flags].concat());
    }
}
