//! The hooks' promise to do no harm, and the warnings as the window fills.

use serde_json::json;

use crate::agent::{Agent, check};
use crate::sandbox::{Sandbox, run};

pub const HOOKS: [&str; 7] = [
    "ctx-session-start",
    "ctx-prompt-submit",
    "ctx-pre-tool",
    "ctx-post-write",
    "ctx-pre-compact",
    "ctx-stop",
    "ctx-session-end",
];

#[test]
fn bad_input_exits_zero_with_valid_output_or_none() {
    let sandbox = Sandbox::new();
    let valid = br#"{"session_id": "../s", "prompt": 7, "tool_input": [], "cwd": "/nowhere"}"#;
    let cases: [(&[&str], &[u8]); 6] = [
        (&[], b""),
        (&[], b"{"),
        (&[], b"\xff\xfe"),
        (&["--help"], valid),
        (&["--host", "vi"], valid),
        (&[], valid),
    ];
    for hook in HOOKS {
        for (args, input) in cases {
            let ran = run(sandbox.command(hook).args(args), input);
            assert!(ran.code == 0 && ran.stderr.is_empty(), "{hook} {args:?} {ran:?}");
            assert!(ran.stdout.is_empty() || serde_json::from_str::<serde_json::Value>(&ran.stdout).is_ok());
        }
    }
}

#[test]
fn a_fault_is_told_once_at_the_next_start() {
    let sandbox = Sandbox::new();
    run(&mut sandbox.command("ctx-stop"), &vec![b' '; 33 << 20]).success();
    check(&Agent::start(&sandbox).1.user, &["ctx-stop failed", "limit of 32 MB", "ctx doctor"]);
    assert_eq!(Agent::start(&sandbox).1.user, "");
}

#[test]
fn a_store_that_cannot_be_written_is_reported_at_the_start() {
    let sandbox = Sandbox::new();
    let broken = sandbox.with("CTX_HOME", sandbox.cwd.join("README.md/store").display());
    let (mut agent, heard) = Agent::start(&broken);
    check(&heard.user, &["nothing is being saved"]);
    assert!(agent.turn("Add a form", "Added.").raw.is_null());
}

#[test]
fn a_held_lock_or_an_open_stdin_does_not_hold_the_agent() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    let folder =
        std::fs::read_dir(sandbox.store.join("conversations")).unwrap().next().unwrap().unwrap().path();
    let lock = std::fs::File::open(folder).unwrap();
    lock.lock().unwrap();
    assert!(agent.prompt("Add a signup form").raw.is_null());
    drop(lock);
    check(&agent.clear().model, &["User: Add a signup form"]);

    let mut child = sandbox.command("ctx-stop").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_compaction_with_no_ledger_saves_one_and_blocks_nothing() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    agent.row(json!({ "type": "user", "message": { "content": "Port the parser to Rust" } }));
    check(&agent.compact("auto", "Porting.").model, &["User: Port the parser to Rust"]);
    check(&sandbox.ctx(&["ledger", "show"]), &[">   User: Port the parser to Rust"]);
}

#[test]
fn one_event_delivered_eight_times_at_once_is_stored_once() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                agent.session_start("startup");
                agent.hook("ctx-prompt-submit", "UserPromptSubmit", json!({ "prompt": "Add a signup form" }));
            });
        }
    });
    assert_eq!(sandbox.json(&["ledger", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(
        std::fs::read_to_string(&sandbox.files_holding("\"journal\":1")[0]).unwrap().lines().count(),
        2
    );
}

#[test]
fn secrets_and_private_spans_reach_no_file_and_no_model() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6");
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt(&format!("{token} is for the deploy <private>salary figures</private>"));
    agent.ran(&format!("deploy --with {token}"), 1, &format!("error: bad token {token}"));
    agent.shell.ctx(&["ledger", "update", "--decision", &format!("Use {token}")]);
    agent.reply(&format!("I used {token}."));
    agent.shell.ctx(&["handoff", "create"]);
    let transcript = agent.transcript();
    check(&agent.clear().model, &["for the deploy", &format!("!{token}"), "!salary"]);
    sandbox.ctx(&["query", "deploy"]);
    for secret in [&token[4..], &token[4..20].to_lowercase(), "salary"] {
        assert!(sandbox.files_holding(secret).iter().all(|path| *path == transcript), "{secret}");
    }
}

#[test]
fn each_tier_warns_once_and_a_compaction_re_arms_them() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    let (mut other, _) = Agent::start(&sandbox);
    agent.prompt("Read the whole codebase");
    assert!(agent.uses(80_000).raw.is_null());
    let heard = agent.uses(85_000);
    check(&heard.user, &["50% of the room"]);
    assert_eq!(heard.model, "");
    assert!(agent.uses(90_000).raw.is_null());
    let heard = agent.uses(120_000);
    check(&heard.model, &["71%", "ctx ledger update"]);
    check(&heard.user, &["/clear is safe"]);
    check(&agent.uses(143_000).model, &["85%", "Compaction is near"]);
    assert!(agent.uses(160_000).raw.is_null());
    other.prompt("Something small");
    assert!(other.uses(20_000).raw.is_null());

    agent.hook("ctx-pre-compact", "PreCompact", json!({ "trigger": "auto" }));
    agent.session_start("compact");
    assert!(agent.prompt("go on").raw.is_null(), "the usage in the transcript is stale");
    check(&agent.uses(84_000).user, &["50%"]);
}

#[test]
fn the_compaction_point_follows_the_window_the_user_and_what_was_seen() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("Read it all");
    check(&agent.uses(210_000).user, &["57%", "367k"]);

    let (mut early, _) = Agent::start(&sandbox);
    early.prompt("Read it all");
    early.uses(100_000);
    early.compact("auto", "Read.");
    check(&early.uses(86_000).model, &["86%", "100k"]);

    sandbox.write(sandbox.store.join("config.toml"), "catch_up = false\n[compact_at]\nclaude-opus = 50000\n");
    let usage = json!({ "current_usage": { "input_tokens": 20_000, "cache_read_input_tokens": 5_000 } });
    let payload =
        json!({ "session_id": early.session, "model": { "id": "claude-opus-5-6" }, "context_window": usage });
    let line =
        run(sandbox.with("NO_COLOR", 1).command("ctx").arg("statusline"), payload.to_string().as_bytes())
            .success();
    assert_eq!(line, "ctx 50% · Read it all\n");
}

#[test]
fn a_huge_transcript_is_read_at_its_ends_and_import_fills_the_gap() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    let say = |text: &str| agent.row(json!({ "type": "user", "message": { "content": text } }));
    let filler = |rows| {
        (0..rows).for_each(|_| agent.row(json!({ "type": "bookkeeping", "text": "x".repeat(2 << 20) })))
    };
    say("Port the parser to Rust");
    filler(1);
    say("Keep the grammar unchanged.");
    filler(6);
    say("Now port the printer");
    filler(1);
    check(
        &agent.session_start("compact").model,
        &["User: Port the parser", "User: Now port the printer", "!grammar"],
    );
    sandbox.ctx(&["import"]);
    check(
        &agent.session_start("compact").model,
        &["Keep the grammar unchanged.", "User: Now port the printer"],
    );
    filler(1);
    say("Keep the tests green.");
    filler(7);
    agent.end("exit");
    check(&sandbox.ctx(&["resume"]), &["!green"]);
    sandbox.ctx(&["catch-up"]);
    check(&sandbox.ctx(&["resume"]), &["Keep the tests green."]);
}

#[test]
fn a_store_from_a_newer_release_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.store.join("projects.json"), r#"{"version": 2, "projects": {}}"#);
    let (mut agent, heard) = Agent::start(&sandbox);
    agent.turn("Add a form", "Added.");
    check(&heard.user, &["newer ctx"]);
    check(&sandbox.try_ctx(&["resume"]).stderr, &["newer ctx", "upgrade"]);
    assert_eq!(std::fs::read_dir(&sandbox.store).unwrap().count(), 2);
}
