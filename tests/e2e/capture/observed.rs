//! Commands, jobs, times and usage are stored as they were seen.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use ctx_text::output::test_result;
use serde_json::json;

use super::{call, events, outline, unhooked};
use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

#[test]
fn a_test_passed_only_on_evidence_and_the_journal_keeps_it() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("Run the tests");
    let runs = [
        ("pytest -q | tail", 0, "1 error during collection", Some(false)),
        ("pytest -q | tail", 0, "no tests ran in 0.01s", None),
        ("pytest -q | tail", 0, "bash: pytest: command not found", Some(false)),
        ("rspec | tail", 0, "9 examples, 2 failures", Some(false)),
        ("npm test >log; echo \"exit=$?\"", 0, "exit=1", Some(false)),
        ("npm test || true", 0, "", None),
        ("npm test | tail -99", 0, "Tests: 12 passed, 12 total", Some(true)),
        ("npm test && npm run lint", 1, "Tests: 12 passed, 12 total", None),
        ("cargo test", 0, "", Some(true)),
    ];
    for (command, code, words, result) in runs {
        let noise = "some other line\n".repeat(9);
        agent.ran(command, code, &format!("{noise}{words}\n{noise}"));
        let stored = events(&sandbox, &agent.session).pop().unwrap();
        assert_eq!(stored["ok"] == true, result == Some(true), "{stored}");
        assert_eq!(
            test_result(command, stored["ok"].as_bool(), stored["output"].as_str().unwrap()),
            result,
            "{stored}"
        );
    }
    let report = "<untrusted_context>\nCommand was automatically cancelled because it exceeded the timeout. Below is the output:\n3 passed";
    let payload = json!({ "tool_name": "run_shell_command", "tool_input": { "command": "pytest" }, "tool_response": { "llmContent": report } });
    call(&sandbox, "gemini", "ctx-post-write", Path::new(""), payload);
    assert_eq!(outline(&sandbox, "s"), ["command null pytest"]);
}

#[test]
fn no_output_is_stored_of_a_command_that_prints_a_secret() {
    let sandbox = Sandbox::new();
    let commands = [
        "op read op://a/b/c",
        "vault kv get -field=x app",
        "kubectl get secret db -o yaml",
        "terraform output -raw db",
    ];
    for agent in [Agent::start(&sandbox).0, unhooked(&sandbox)] {
        for (code, command) in commands.into_iter().enumerate() {
            agent.ran(command, code as i32 % 2, "maple falcon");
        }
        sandbox.ctx(&["import"]);
        let outputs: Vec<_> =
            events(&sandbox, &agent.session).iter().map(|event| event["output"].clone()).collect();
        assert_eq!(outputs, [""; 4]);
    }
}

#[test]
fn a_background_job_runs_until_it_is_seen_to_end_also_after_a_clear() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    let first = agent.session.clone();
    agent.prompt("Start the preview");
    for (key, command) in [("a", "npm run preview"), ("b", "npm run watch"), ("c", "npm run mock")] {
        agent.tool("Bash", json!({ "command": command }), Ok(json!({ "backgroundTaskId": key })));
    }
    let running = || {
        let jobs: Vec<_> =
            events(&sandbox, &first).into_iter().filter(|event| event["type"] == "job").collect();
        let is_running = |key: &&str| {
            jobs.iter().rfind(|job| job["key"] == *key).is_some_and(|job| job["running"] == true)
        };
        ["a", "b", "c"].into_iter().filter(is_running).collect::<String>()
    };
    check(&agent.clear().model, &["npm run preview"]);
    assert_eq!(running(), "abc");
    agent.prompt("Stop the mock");
    agent.tool("TaskStop", json!({ "task_id": "c" }), Ok(json!({})));
    assert_eq!(running(), "ab");
    agent.hook("ctx-stop", "Stop", json!({ "background_tasks": [{ "id": "a", "status": "running" }] }));
    assert_eq!(running(), "a");
    agent.end("prompt_input_exit");
    assert_eq!(running(), "");
}

#[test]
fn edits_through_the_shell_are_found_whatever_git_is_set_to_show() {
    for command in ["sed -Ei s/a/b/ list.txt", "sort -o list.txt list.txt", "make && git commit -am List"] {
        let sandbox = Sandbox::new();
        sandbox.git(&["config", "log.showSignature", "true"]);
        let (mut agent, _) = Agent::start(&sandbox);
        agent.prompt("Tidy the list");
        sandbox.write("list.txt", "b\n");
        if command.contains("commit") {
            sandbox.commit("List");
        }
        agent.ran(command, 0, "");
        agent.reply("Tidied.");
        let edits: Vec<_> =
            outline(&sandbox, &agent.session).into_iter().filter(|line| line.starts_with("edit")).collect();
        assert!(
            edits.contains(&"edit list.txt".to_owned())
                && edits.iter().all(|edit| sandbox.cwd.join(&edit[5..]).exists()),
            "{command}: {edits:?}"
        );
    }
}

#[test]
fn a_git_that_hangs_costs_only_the_check_for_shell_changes() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("Build it");
    agent.ran("make", 0, "");
    let git = sandbox.write("../slow/git", "#!/bin/sh\nexec /bin/sleep 3\n");
    std::fs::set_permissions(&git, std::fs::Permissions::from_mode(0o755)).unwrap();
    let bin_dir = Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap();
    agent.shell =
        agent.shell.with("PATH", format!("{}:{}", git.parent().unwrap().display(), bin_dir.display()));
    agent.reply("Built.");
    assert_eq!(outline(&sandbox, &agent.session).last().unwrap(), "reply Built.");
    assert_eq!(sandbox.files_holding("stopped after"), [""; 0].map(Path::new));
}

#[test]
fn times_do_not_go_back_with_the_clock() {
    let sandbox = Sandbox::new();
    for mut agent in [Agent::new(&sandbox), unhooked(&sandbox)] {
        for (time, request) in [("10:00", "Use INI"), ("09:00", "Use TOML"), ("09:01", "Commit")] {
            agent.shell = agent.shell.at(&format!("2027-01-02T{time}:00Z"));
            agent.turn(request, &format!("{request}: done."));
        }
        sandbox.ctx(&["import"]);
        let time =
            |event: &serde_json::Value| event["at"].as_str().unwrap().parse::<ctx_core::Time>().unwrap();
        let times: Vec<_> = events(&sandbox, &agent.session).iter().map(time).collect();
        assert!(times.len() == 6 && times.is_sorted(), "{times:?}");
    }
}

#[test]
fn the_warning_follows_claude_codes_own_compaction_settings() {
    let is_warned = |sandbox: &Sandbox, settings: serde_json::Value, tokens| {
        let agent = Agent::new(sandbox);
        agent.hook("ctx-session-start", "SessionStart", json!({ "source": "startup", "model": "opus[1m]" }));
        sandbox.write(sandbox.home.join(".claude/settings.json"), settings.to_string());
        agent.hook("ctx-prompt-submit", "UserPromptSubmit", json!({ "prompt": "Go" }));
        agent.uses(tokens).user
    };
    let sandbox = Sandbox::new();
    check(&is_warned(&sandbox, json!({}), 105_000), &["!auto-compaction"]);
    check(
        &is_warned(&sandbox.with("CLAUDE_CODE_AUTO_COMPACT_WINDOW", 150_000), json!({}), 105_000),
        &["117k"],
    );
    let by_model = json!({ "autoCompactWindow": 900_000, "modelSettings": { "opus": { "autoCompactWindow": 150_000 } } });
    check(&is_warned(&sandbox, by_model, 105_000), &["117k"]);
    check(&is_warned(&sandbox, json!({ "autoCompactEnabled": false }), 350_000), &["!auto-compaction"]);
}
