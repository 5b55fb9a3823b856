//! What ctx can see only by a detour: an agent's flags, a rewind that is not yet written down, a power cut, an echo.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::agent::{Agent, UNINSTALLED, check};
use crate::sandbox::{Sandbox, run};

/// Stands in for an agent's process, and ends when its input is closed.
fn started_with(sandbox: &Sandbox, flags: &[&str]) -> (Child, Sandbox) {
    let mut command = Command::new("sh");
    command.arg0("agent").args(["-c", "read line", "agent"]).args(flags).current_dir(&sandbox.cwd);
    let client = command.stdin(Stdio::piped()).spawn().unwrap();
    let shell = sandbox.with("CLAUDE_PID", client.id()).with("CLAUDECODE", 1);
    (client, shell)
}

#[test]
fn what_an_agents_flags_deny_stays_out_of_packs_while_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("private/pay.py", "def salary_of(name):\n    return 91817\n");
    let other = sandbox.repo("other");
    other.write("private/pay.py", "def salary_of(name):\n    return 40404\n");
    let settings =
        json!({ "env": { "KEY": "walrus" }, "permissions": { "ask": ["Read(private/**)"] } }).to_string();
    sandbox.write("../strict.json", r#"{"sandbox": {"filesystem": {"denyRead": ["./private"]}}}"#);
    let profile = "permissions.own.filesystem={':workspace_roots'={private='deny'}}";
    sandbox.write("../.codex/strict.config.toml", format!("default_permissions='own'\n{profile}"));
    for flags in [
        &["--disallowedTools", "Edit", "Read(./private/**)"][..],
        &["--settings", &settings],
        &["--settings=../strict.json"],
        &["-c", "default_permissions=own", "--config", profile],
        &["--profile", "strict"],
    ] {
        for is_hooked in [true, false] {
            let (mut client, shell) = started_with(&sandbox, flags);
            if is_hooked {
                shell.hook("ctx-session-start", &[], json!({ "session_id": client.id().to_string() }));
            } else {
                check(&shell.ctx(&["symbols", "salary_of"]), &["!pay.py"]);
            }
            check(&sandbox.ctx(&["pack", "salary"]), &["!91817"]);
            check(&other.ctx(&["pack", "salary"]), &["40404"]);
            assert!(sandbox.files_holding("walrus").is_empty());
            client.wait().unwrap();
            check(&sandbox.ctx(&["pack", "salary"]), &["91817"]);
        }
    }
    let (mut client, shell) = started_with(&sandbox, &["--settings", "/dev/fd/63"]);
    let refused = shell.try_ctx(&["pack", "salary"]);
    check(&(refused.stdout + &refused.stderr), &["cannot read the --settings", "!91817"]);
    client.wait().unwrap();
}

fn journal(agent: &Agent) -> std::path::PathBuf {
    let name = format!("{}.jsonl", ctx_core::store::journal::id(&agent.session));
    let mut paths = walkdir::WalkDir::new(&agent.shell.store).into_iter().flatten();
    paths.find(|entry| entry.file_name() == &*name).unwrap().into_path()
}

fn draw_status(agent: &Agent, usage: Value) {
    let payload = json!({ "session_id": agent.session, "context_window": { "current_usage": usage } });
    run(agent.shell.command("ctx").arg("statusline"), payload.to_string().as_bytes()).success();
}

#[test]
fn a_fall_in_the_status_line_to_an_earlier_reply_is_a_rewind_and_no_other_fall_is() {
    let usage = |tokens: u64| json!({ "input_tokens": tokens });
    for (shown, is_compacted, undone) in [
        (usage(2_000), false, 1),
        (usage(1_000), false, 2),
        (Value::Null, false, 3),
        (usage(1_500), false, 0),
        (usage(0), false, 0),
        (Value::Null, true, 0),
    ] {
        let sandbox = Sandbox::new();
        let (mut agent, _) = Agent::start(&sandbox);
        let requests = ["Fix the login", "Add a cache", "Always use zeppelin"];
        for (tokens, request) in (1_000..).step_by(1_000).zip(requests) {
            agent.hook("ctx-prompt-submit", "UserPromptSubmit", json!({ "prompt": request }));
            agent.row(json!({ "type": "user", "parentUuid": request, "message": { "content": request } }));
            agent.uses(tokens);
            agent.reply(&format!("Used {tokens}."));
            draw_status(&agent, usage(tokens));
        }
        draw_status(&agent, shown.clone());
        if is_compacted {
            agent.row(json!({ "type": "system", "subtype": "compact_boundary" }));
        }
        let path = journal(&agent);
        let brief = agent.clear().model;
        assert_eq!(sandbox.read(path).matches("rewound").count(), 2 * undone, "{shown}");
        assert_eq!(
            requests.map(|request| brief.contains(request)),
            [undone < 3, undone < 2, undone < 1],
            "{brief}"
        );
    }
}

/// A conversation whose journal has lost all from its second request on.
fn cut_short(sandbox: &Sandbox, leaves_zeros: bool, written: SystemTime) -> std::path::PathBuf {
    let (mut agent, _) = Agent::start(sandbox);
    for (request, file) in [("Port the parser", "parser.rs"), ("Port the printer", "printer.rs")] {
        agent.prompt(request);
        agent.write(file, "");
        agent.reply(&format!("Wrote {file}."));
    }
    agent.prompt("Port the lexer");
    let path = journal(&agent);
    let whole = sandbox.read(&path);
    let kept = &whole[..whole.find("Port the printer").unwrap()];
    sandbox.write(
        &path,
        kept.to_owned() + &"\0".repeat(if leaves_zeros { whole.len() - kept.len() } else { 0 }),
    );
    std::fs::File::open(&path).unwrap().set_modified(written).unwrap();
    path
}

#[test]
fn what_a_power_cut_took_from_a_journal_comes_back_once_and_what_the_user_deleted_does_not() {
    let before_boot = SystemTime::UNIX_EPOCH + Duration::from_secs(1);
    for (leaves_zeros, is_in_background) in [(false, false), (true, false), (false, true), (true, true)] {
        let sandbox = Sandbox::new();
        let path = cut_short(&sandbox, leaves_zeros, before_boot);
        if is_in_background {
            sandbox.ctx(&["catch-up"]);
        } else {
            check(&Agent::start(&sandbox).1.model, &["Port the lexer"]);
        }
        let stored = sandbox.read(path);
        for text in [
            "the parser",
            "\"parser.rs",
            "Wrote parser",
            "the printer",
            "\"printer.rs",
            "Wrote printer",
            "lexer",
        ] {
            assert_eq!(stored.matches(text).count(), 1, "{text} in {stored}");
        }
    }
    let sandbox = Sandbox::new();
    let path = cut_short(&sandbox, false, SystemTime::now());
    Agent::start(&sandbox);
    sandbox.ctx(&["catch-up"]);
    check(&sandbox.read(path), &["!the printer"]);
}

#[test]
fn a_power_cut_is_made_good_where_hooks_and_transcript_share_no_ids() {
    let sandbox = Sandbox::new();
    let transcript = sandbox.home.join("chat.jsonl");
    let (mut client, mut rows) = (Agent::new(&sandbox), String::new());
    client.session = "s".into();
    let call = |hook: &str, mut payload: Value| {
        (payload["session_id"], payload["transcript_path"]) = (json!("s"), json!(transcript));
        sandbox.hook(hook, &["--host", "gemini"], payload);
    };
    for request in ["Port the parser", "Port the printer"] {
        call("ctx-prompt-submit", json!({ "prompt": request }));
        let now = chrono::Utc::now().to_rfc3339();
        rows +=
            &format!("{}\n", json!({ "id": request, "type": "user", "content": request, "timestamp": now }));
        sandbox.write(&transcript, &rows);
        call("ctx-stop", json!({}));
    }
    let path = journal(&client);
    let whole = sandbox.read(&path);
    sandbox.write(&path, whole.replace("Port the printer\"}\n", &"\0".repeat(19)));
    call("ctx-session-start", json!({ "source": "resume" }));
    let stored = sandbox.read(path);
    assert_eq!(["the parser", "the printer"].map(|text| stored.matches(text).count()), [1, 1], "{stored}");
}

#[test]
fn the_agents_memory_is_read_where_its_settings_put_it_unless_they_came_with_the_repository() {
    let sandbox = Sandbox::new();
    let found = || sandbox.ctx(&["learnings", "list"]);
    let choose =
        |file: &str, folder: &str| sandbox.write(file, json!({ "autoMemoryDirectory": folder }).to_string());
    for (folder, word) in [("../all", "walrus"), ("../mine", "narwhal"), ("memory", "otter")] {
        sandbox.write(format!("{folder}/MEMORY.md"), format!("- Staging is behind the {word} tunnel\n"));
    }
    check(&found(), &["!tunnel"]);
    choose("../.claude/settings.json", "~/all");
    check(&found(), &["walrus"]);
    choose(".claude/settings.json", "~/app/memory");
    check(&found(), &["otter", "!walrus"]);
    choose(".claude/settings.local.json", "~/mine");
    check(&found(), &["narwhal", "!otter"]);
    choose(".claude/settings.json", "~/mine");
    sandbox.commit("Point outside");
    sandbox.git(&["clone", "-q", ".", "../clone"]);
    check(&sandbox.folder("clone").ctx(&["learnings", "list"]), &["walrus", "!narwhal"]);
}

#[test]
fn a_prompt_recalls_no_line_that_was_deleted_from_its_note() {
    let sandbox = Sandbox::new();
    let note = |tunnel: &str| {
        format!(
            "# Staging database tunnel\n\n## Learnings\n- The staging database is reached through the {tunnel} tunnel\n"
        )
    };
    sandbox.write("docs/solutions/staging.md", note("walrus"));
    // A folder that has just changed is always listed again.
    let long_ago = SystemTime::now() - Duration::from_secs(3_600);
    std::fs::File::open(sandbox.cwd.join("docs/solutions")).unwrap().set_modified(long_ago).unwrap();
    sandbox.ctx(&["query", "staging"]);
    let (mut agent, _) = Agent::start(&sandbox);
    sandbox.write("docs/solutions/staging.md", note("narwhal"));
    check(&agent.prompt("how do I reach the staging database tunnel").model, &["narwhal", "!walrus"]);
}

#[test]
fn a_topic_holds_no_line_that_was_deleted_from_its_note() {
    let sandbox = Sandbox::new();
    let created = sandbox.json(&[
        "handoff",
        "create",
        "--topic",
        "billing",
        "--title",
        "Queue",
        "--decision",
        "Ask the walrus",
    ]);
    let path = sandbox.cwd.join(created["path"].as_str().unwrap());
    let long_ago = SystemTime::now() - Duration::from_secs(3_600);
    std::fs::File::open(path.parent().unwrap()).unwrap().set_modified(long_ago).unwrap();
    sandbox.ctx(&["topic", "add", "billing", "--keyword", "refunds"]);
    sandbox.ctx(&["query", "queue"]);
    let (mut agent, _) = Agent::start(&sandbox);
    sandbox.write(&path, sandbox.read(&path).replace("walrus", "narwhal"));
    check(&agent.prompt("what do I think about refunds?").model, &["narwhal", "!walrus"]);
}

#[test]
fn a_secret_that_the_agent_repeats_without_its_cue_is_not_stored() {
    for is_hooked in [true, false] {
        let sandbox = Sandbox::new();
        let (mut agent, _) = Agent::start(&sandbox.with(UNINSTALLED, u8::from(!is_hooked)));
        agent.prompt("Export for <private>Initech</private>. The password is Tr0ub4dor&3, at postgres://app:postgres@db");
        agent.ran("./export 'Tr0ub4dor&3'", 1, "postgres refused Tr0ub4dor&3");
        agent.reply("I tried `Tr0ub4dor&3` for Initech, and for Initechnics.");
        agent.turn("Try Tr0ub4dor&3 again", "Done.");
        sandbox.ctx(&["import"]);
        if is_hooked {
            agent.shell.ctx(&["ledger", "update", "--next", "Bill Initech"]);
            agent.shell.ctx(&[
                "handoff",
                "create",
                "--title",
                "Initech",
                "--failed",
                "Tr0ub4dor&3 is refused",
            ]);
        }
        for secret in ["Tr0ub4dor", "Initech,", "Initech\n", "Initech "] {
            assert!(sandbox.files_holding(secret).iter().all(|path| *path == agent.transcript()), "{secret}");
        }
        let stored = sandbox.read(journal(&agent));
        check(&stored, &["postgres refused [redacted]", "for [private], and for Initechnics"]);
        assert_eq!(stored.matches("again").count(), 1);
    }
}
