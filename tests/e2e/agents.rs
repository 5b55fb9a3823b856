//! Where Codex and Gemini CLI differ from Claude Code.

use serde_json::{Value, json};

use crate::agent::{Heard, check};
use crate::sandbox::Sandbox;

fn call(sandbox: &Sandbox, host: &str, session: &str, hook: &str, mut payload: Value) -> Heard {
    payload["session_id"] = json!(session);
    Heard::from(sandbox.hook(hook, &["--host", host], payload))
}

fn start(sandbox: &Sandbox, host: &str, session: &str, source: &str) -> Heard {
    call(
        sandbox,
        host,
        session,
        "ctx-session-start",
        json!({ "hook_event_name": "SessionStart", "source": source }),
    )
}

fn ask(sandbox: &Sandbox, host: &str, session: &str, prompt: &str) -> Heard {
    let event = if host == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" };
    call(sandbox, host, session, "ctx-prompt-submit", json!({ "hook_event_name": event, "prompt": prompt }))
}

#[test]
fn codex_is_linked_across_a_clear_only_when_one_terminal_could_be_meant() {
    let sandbox = Sandbox::new();
    start(&sandbox, "codex", "one", "startup");
    ask(&sandbox, "codex", "one", &"修复登录超时问题。".repeat(900));
    sandbox.write("login.py", "");
    let patch = json!({ "tool_name": "apply_patch", "tool_use_id": "1", "tool_input": { "command": "*** Add File: login.py" }, "tool_response": "Success." });
    call(&sandbox, "codex", "one", "ctx-post-write", patch);
    let heard = start(&sandbox, "codex", "two", "clear");
    check(&heard.model, &["User: 修复登录", "login.py"]);
    assert!(heard.model.len() < 10_000);
    assert_eq!(
        heard.raw.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["hookSpecificOutput", "systemMessage"]
    );

    start(&sandbox, "codex", "other terminal", "startup");
    ask(&sandbox, "codex", "other terminal", "Export the invoices");
    check(
        &start(&sandbox, "codex", "three", "clear").model,
        &["<ctx-threads>", "Export the invoices", "修复登录", "!Goal:"],
    );
}

#[test]
fn gemini_gets_its_brief_with_the_prompt_after_a_clear_or_a_compression() {
    let sandbox = Sandbox::new();
    start(&sandbox, "gemini", "one", "startup");
    ask(&sandbox, "gemini", "one", "Tidy the changelog");
    let failed = json!({ "tool_name": "run_shell_command", "tool_input": { "command": "npm test" }, "tool_response": { "llmContent": "Output: boom\nExit Code: 1" } });
    call(&sandbox, "gemini", "one", "ctx-post-write", failed);
    assert_eq!(start(&sandbox, "gemini", "two", "clear").model, "");
    let heard = ask(&sandbox, "gemini", "two", "go on");
    check(&heard.model, &["User: Tidy the changelog", "`npm test` FAILED"]);
    assert_eq!(heard.raw["hookSpecificOutput"]["hookEventName"], "BeforeAgent");

    let transcript = sandbox.home.join("chat.jsonl");
    let after = |totals: &[u64]| {
        sandbox.write(
            &transcript,
            totals
                .iter()
                .map(|total| format!("{}\n", json!({ "type": "gemini", "tokens": { "total": total } })))
                .collect::<String>(),
        );
        assert!(
            call(&sandbox, "gemini", "two", "ctx-pre-compact", json!({ "trigger": "auto" })).raw.is_null()
        );
        call(
            &sandbox,
            "gemini",
            "two",
            "ctx-post-write",
            json!({ "hook_event_name": "AfterTool", "transcript_path": transcript }),
        )
        .model
    };
    check(&after(&[500_000]), &["Compaction is near"]);
    check(&after(&[500_000, 60_000]), &["User: Tidy the changelog"]);
    assert_eq!(after(&[500_000, 60_000, 61_000]), "");
}
