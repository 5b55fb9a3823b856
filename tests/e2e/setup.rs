//! `init`, `uninstall`, `doctor`, `on`, `off`, `config`, `completions`, the plugin's launcher and the skills.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{self, Sandbox};

const INIT_ALL: &[&str] = &["init", "--host", "claude,codex,gemini"];
const CLAUDE: &str = "../.claude/settings.json";

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn bin_dir() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap()
}

/// With a search path that cannot hold an agent of the developer's.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let tools = sandbox.folder("tools").cwd;
    for tool in ["git", "sh", "grep", "cat", "mkdir", "sed"] {
        let found = sandbox::run(sandbox.command("sh").args(["-c", &format!("command -v {tool}")]), b"");
        symlink(found.success().trim(), tools.join(tool)).unwrap();
    }
    sandbox.with("PATH", format!("{}:{}", bin_dir().display(), tools.display()))
}

/// The same, with ctx installed in another folder.
fn installed_in(sandbox: &Sandbox, name: &str) -> Sandbox {
    let folder = sandbox.folder(name).cwd;
    // Another process copies, so that no thread of this one holds a program open for writing.
    let programs = fs::read_dir(bin_dir()).unwrap().map(|entry| entry.unwrap().path());
    let programs = programs.filter(|path| path.is_file() && path.extension().is_none());
    assert!(std::process::Command::new("cp").args(programs).arg(&folder).status().unwrap().success());
    sandbox.with("PATH", format!("{}:{}", folder.display(), sandbox.home.join("tools").display()))
}

/// Every file and folder in the home but the store, with its mode and text.
fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, (u32, Option<String>)> {
    let entries = walkdir::WalkDir::new(&sandbox.home).into_iter();
    let entries = entries.filter_entry(|entry| entry.path() != sandbox.store && entry.file_name() != ".git");
    let describe = |entry: walkdir::DirEntry| {
        let state = (entry.path().symlink_metadata().unwrap().mode(), fs::read_to_string(entry.path()).ok());
        (entry.into_path(), state)
    };
    entries.flatten().map(describe).collect()
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

fn edit_json(sandbox: &Sandbox, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = read_json(sandbox, path);
    edit(&mut value);
    sandbox.write(path, value.to_string());
}

/// The details of the checks that fail.
fn failures(sandbox: &Sandbox) -> String {
    let ran = sandbox.try_ctx(&["doctor", "--json"]);
    let checks: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let failed = checks.iter().filter(|check| check["status"] == "fail");
    let details: String = failed.map(|check| format!("{}\n", check["detail"].as_str().unwrap())).collect();
    assert_eq!(ran.code, i32::from(!details.is_empty()));
    details
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[test]
fn init_twice_then_uninstall_leaves_every_byte_as_it_was() {
    let theirs = r#"{"env":{"KEY":"hunter2-of-the-user"},"statusLine":{"type":"command","command":"mine"},"permissions":{"allow":["Bash(ctx query *)"],"ask":[]},"hooks":{"Stop":[{"hooks":[{"type":"command","command":"notify"}]}]}}"#;
    let settings = [
        None,
        Some(""),
        Some("{ }"),
        Some(theirs),
        Some("\u{feff}{\r\n\t\"model\": \"é\",\r\n\t\"hooks\": {}\r\n}\r\n\r\n"),
        Some(
            "// mine\n{\n    \"n\": 1.50, // why\n    \"permissions\": { \"allow\": [ \"A\", \"B\" ] } /* end */\n}",
        ),
    ];
    let configs = [
        None,
        Some(""),
        Some("model='x' # no newline"),
        Some("[mcp_servers.other]\ncommand = \"x\"\n\n# last words\n[tui]\na = 1\n# end\n"),
        Some("\u{feff}a = 1\r\n\r\n[mcp_servers]\r\n"),
        Some("mcp_servers = { other = { command = \"x\" } }\n"),
    ];
    for (settings, config) in settings.into_iter().zip(configs) {
        let sandbox = sandbox();
        for path in [CLAUDE, "../.claude.json", "../.codex/hooks.json", "../.gemini/settings.json"] {
            settings.map(|text| sandbox.write(path, text));
        }
        config.map(|text| sandbox.write("../.codex/config.toml", text));
        let before = snapshot(&sandbox);
        sandbox.ctx(&[INIT_ALL, &["--dry-run"]].concat());
        assert_eq!(snapshot(&sandbox), before);

        sandbox.ctx(INIT_ALL);
        let installed = snapshot(&sandbox);
        assert_holds(&sandbox.read(CLAUDE), "ctx-session-start");
        assert_holds(&sandbox.read("../.codex/config.toml"), "\"mcp\"]");
        assert_eq!(sandbox.ctx(INIT_ALL).matches("nothing to change").count(), 3);
        assert_eq!(snapshot(&sandbox), installed);
        assert!(sandbox.files_holding("hunter2").iter().all(|path| !path.starts_with(&sandbox.store)));

        sandbox.ctx(&["uninstall"]);
        assert_eq!(snapshot(&sandbox), before);
    }
}

#[test]
fn settings_in_any_layout_come_back() {
    let (sandbox, mut random) = (sandbox(), fastrand::Rng::with_seed(7));
    let tokens = r#"{ "a" : [ 1 , { } ] , "hooks" : { "Stop" : [ ] , "X" : [ ] } , "permissions" : { "allow" : [ "R" ] } }"#;
    for _ in 0..12 {
        let gaps = ["", "", " ", "\n", "\n  ", "\t", "\r\n", " /* c */ ", " // c\n"];
        let text: String =
            tokens.split(' ').flat_map(|token| [token, random.choice(gaps).unwrap()]).collect();
        sandbox.write(CLAUDE, &text);
        sandbox.ctx(&["init"]);
        assert_holds(&sandbox.ctx(&["init"]), "nothing to change");
        sandbox.ctx(&["uninstall"]);
        assert_eq!(sandbox.read(CLAUDE), text);
    }
}

#[test]
fn what_is_the_users_survives_init_and_uninstall() {
    let sandbox = sandbox();
    let own_skill = sandbox.write("../.claude/skills/artifact-query/SKILL.md", "my own");
    sandbox.write(CLAUDE, r#"{"statusLine": {"command": "mine"}}"#);
    let said = sandbox.ctx(&["init"]);
    assert_holds(&said, "your own status line");
    assert_holds(&said, "it is your own");

    let edited = sandbox.write("../.claude/commands/create-handoff.md", "edited");
    let notify = json!({"type": "command", "command": "notify"});
    edit_json(&sandbox, CLAUDE, |settings| {
        let handlers = settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap();
        handlers[0]["timeout"] = json!(99);
        handlers.push(notify.clone());
        settings["model"] = json!("opus");
    });
    assert_holds(&sandbox.ctx(&["init"]), "you edited it");
    assert_eq!(read_json(&sandbox, CLAUDE)["hooks"]["Stop"][0]["hooks"][0]["timeout"], 99);

    sandbox.ctx(&["uninstall"]);
    let left =
        json!({"statusLine": {"command": "mine"}, "hooks": {"Stop": [{"hooks": [notify]}]}, "model": "opus"});
    assert_eq!(read_json(&sandbox, CLAUDE), left);
    assert_eq!((sandbox.read(own_skill), sandbox.read(edited)), ("my own".into(), "edited".into()));
    assert!(!sandbox.home.join(".claude/skills/handoff-tracking").exists());
}

#[test]
fn links_and_modes_are_kept() {
    let sandbox = sandbox();
    let real = sandbox.write("../dotfiles/claude.json", "{}\n");
    fs::set_permissions(&real, Permissions::from_mode(0o660)).unwrap();
    symlink("../dotfiles/claude.json", sandbox.folder(".claude").cwd.join("settings.json")).unwrap();
    fs::hard_link(sandbox.write("../.gemini/settings.json", "{}"), sandbox.home.join("dotfiles/gemini.json"))
        .unwrap();
    symlink("../dotfiles/absent.json", sandbox.folder(".codex").cwd.join("hooks.json")).unwrap();
    let before = snapshot(&sandbox);

    sandbox.ctx(&["init"]);
    for name in ["claude", "gemini", "absent"] {
        assert_holds(&sandbox.read(format!("../dotfiles/{name}.json")), "ctx-stop");
    }
    assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o660);
    sandbox.ctx(&["uninstall"]);
    assert_eq!(snapshot(&sandbox), before);
}

#[test]
fn broken_settings_are_left_alone_and_hold_up_no_other_agent() {
    for broken in [
        &b"{\"a\": 1,,}"[..],
        b"[]",
        b"{\"hooks\": []}",
        b"{\"permissions\": {\"ask\": 1}}",
        b"\xff\xfe{\0}\0",
    ] {
        let sandbox = sandbox();
        let path = sandbox.write(CLAUDE, broken);
        let ran = sandbox.try_ctx(INIT_ALL);
        assert_eq!(ran.code, 1);
        assert_holds(&ran.stderr, ".claude/settings.json");
        assert_eq!(fs::read(path).unwrap(), broken);
        assert!(!sandbox.home.join(".claude/skills").exists());
        assert_holds(&sandbox.read("../.codex/hooks.json"), "--host codex");
    }
}

#[test]
fn init_finds_the_installed_agents_where_their_variables_say() {
    let sandbox = sandbox();
    let sandbox = sandbox.with("CLAUDE_CONFIG_DIR", sandbox.folder("work-claude").cwd.display());
    symlink(sandbox.home.join("tools/sh"), sandbox.home.join("tools/codex")).unwrap();
    assert_holds(&sandbox.ctx(&["init"]), "trust ctx's hooks");
    let server = &read_json(&sandbox, "../work-claude/.claude.json")["mcpServers"]["ctx"];
    assert_eq!(server["args"].as_array().unwrap().last().unwrap(), "mcp");
    assert!(sandbox.home.join(".codex/skills/continuity-ledger/SKILL.md").exists());
    assert!(!sandbox.home.join(".gemini").exists() && !sandbox.home.join(".claude").exists());
}

#[test]
fn init_indexes_and_imports_only_with_consent() {
    let sandbox = sandbox();
    sandbox.write("docs/plans/cache.md", "# Warm the cache\n");
    let row = json!({
        "type": "user", "uuid": "u1", "sessionId": "old", "cwd": sandbox.cwd, "timestamp": "2026-01-05T10:00:00Z",
        "message": {"role": "user", "content": "Port the zebrafish parser"},
    });
    sandbox.write("../.claude/projects/app/old.jsonl", format!("{row}\n"));
    let said = sandbox.ctx(&["init"]);
    assert_holds(&said, "Indexed 1 note");
    assert_holds(&said, "Run `ctx import`");
    assert_eq!(sandbox.json(&["query", "zebrafish"]), json!([]));

    assert_holds(&sandbox.ctx(&["init", "--yes"]), "Imported 1 conversation");
    assert_eq!(sandbox.json(&["query", "zebrafish"])[0]["kind"], "session");
}

#[test]
fn a_project_holds_no_path_of_this_machine_and_a_teammate_can_take_it_out() {
    let sandbox = sandbox();
    let before = snapshot(&sandbox);
    sandbox.folder("app/src").ctx(&[INIT_ALL, &["--project"]].concat());
    fs::remove_dir(sandbox.cwd.join("src")).unwrap();
    for (path, (_, text)) in snapshot(&sandbox).into_iter().filter(|(path, _)| !before.contains_key(path)) {
        let text = text.unwrap_or_default();
        assert!(path.starts_with(&sandbox.cwd), "{path:?}");
        assert!(!text.contains("hôme") && !text.contains(bin_dir().to_str().unwrap()), "{path:?}");
    }
    assert_holds(&sandbox.ctx(&["uninstall"]), "ctx uninstall --project");

    sandbox.with("CTX_HOME", sandbox.store.join("teammate").display()).ctx(&["uninstall", "--project"]);
    assert_eq!(snapshot(&sandbox), before);
}

#[test]
fn a_projects_links_cannot_lead_init_outside_it() {
    let sandbox = sandbox();
    symlink(sandbox.folder("elsewhere").cwd, sandbox.cwd.join(".claude")).unwrap();
    let before = snapshot(&sandbox);
    assert_holds(&sandbox.try_ctx(&["init", "--project"]).stderr, "leads outside");
    assert_holds(&sandbox.folder("").try_ctx(&["init", "--project"]).stderr, "not a project");
    assert_eq!(snapshot(&sandbox), before);
}

#[test]
fn registered_commands_run_from_a_folder_with_a_space_and_follow_a_move() {
    let sandbox = sandbox();
    let (old, new) = (installed_in(&sandbox, "old bin"), installed_in(&sandbox, "it's new"));
    let before = sandbox.write(CLAUDE, "{\"a\": [1, 2]}");
    old.ctx(INIT_ALL);
    fs::remove_dir_all(sandbox.home.join("old bin")).unwrap();
    assert_holds(
        &new.try_ctx(&["doctor"]).stdout,
        "old bin/ctx-session-start, which is gone, so it goes by PATH",
    );

    new.ctx(INIT_ALL);
    assert_eq!(sandbox.files_holding("old bin"), Vec::<PathBuf>::new());
    assert_eq!(failures(&new), "9 hooks not trusted\n");
    let command =
        &read_json(&sandbox, "../.gemini/settings.json")["hooks"]["AfterAgent"][0]["hooks"][0]["command"];
    sandbox::run(new.command("sh").args(["-c", command.as_str().unwrap()]), b"").success();
    new.ctx(&["uninstall"]);
    assert_eq!(sandbox.read(before), "{\"a\": [1, 2]}");
}

#[test]
fn settings_from_another_machine_go_by_path_or_are_silent_and_can_be_taken_out() {
    let sandbox = sandbox();
    installed_in(&sandbox, "it's gone").with("CTX_HOME", sandbox.store.join("other").display()).ctx(INIT_ALL);
    fs::remove_dir_all(sandbox.home.join("it's gone")).unwrap();
    let bare = sandbox.with("PATH", sandbox.home.join("tools").display());
    let files = [
        (CLAUDE, "UserPromptSubmit"),
        ("../.codex/hooks.json", "UserPromptSubmit"),
        ("../.gemini/settings.json", "BeforeAgent"),
    ];
    for (file, event) in files {
        let line = read_json(&sandbox, file)["hooks"][event][0]["hooks"][0]["command"].take();
        for (machine, has_ctx) in [(&bare, false), (&sandbox, true)] {
            let prompt = format!("Look into case {}", fastrand::u32(..));
            let payload = json!({"session_id": prompt[15..], "hook_event_name": event, "prompt": prompt, "cwd": sandbox.cwd});
            let ran = sandbox::run(
                machine.command("sh").args(["-c", line.as_str().unwrap()]),
                payload.to_string().as_bytes(),
            );
            assert_eq!((ran.code, &*ran.stderr), (0, ""), "{line}");
            assert_eq!(!sandbox.files_holding(&prompt).is_empty(), has_ctx, "{line}");
        }
    }
    assert_eq!(failures(&sandbox), "9 hooks not trusted\n");
    let ran = sandbox::run(bare.command(env!("CARGO_BIN_EXE_ctx")).arg("doctor"), b"");
    assert!(ran.code == 1 && ran.stdout.contains("which is gone\n"), "{ran:#?}");

    sandbox.ctx(&["uninstall"]);
    assert!(sandbox.files_holding("ctx-prompt-submit").iter().all(|path| path.starts_with(&sandbox.store)));
}

#[test]
fn doctor_runs_the_hooks_and_leaves_no_trace() {
    let sandbox = installed_in(&sandbox(), "bin");
    assert_holds(&failures(&sandbox), "no agent");
    sandbox.ctx(&["init", "--host", "claude", "--host", "gemini"]);
    assert_eq!(failures(&sandbox), "");
    assert_holds(&sandbox.ctx(&["doctor"]), "the brief followed a clear");
    assert!(
        sandbox.files_holding("lighthouse").iter().all(|path| path.starts_with(sandbox.home.join("bin")))
    );

    edit_json(&sandbox, CLAUDE, |settings| settings["disableAllHooks"] = json!(true));
    assert_holds(&failures(&sandbox), "disableAllHooks");
    edit_json(&sandbox, CLAUDE, |settings| settings["hooks"]["Stop"] = json!([]));
    assert_holds(&failures(&sandbox), "no ctx hook for Stop");
    for (script, complaint) in
        [("exit 0", "no brief"), ("echo {", "not JSON"), ("echo no >&2; exit 3", "3 no")]
    {
        let replace = format!("echo '#!/bin/sh\n{script}' > ../bin/ctx-session-start");
        sandbox::run(sandbox.command("sh").args(["-c", &replace]), b"").success();
        assert_holds(&failures(&sandbox), complaint);
    }
}

#[test]
fn doctor_fails_on_a_logged_fault_until_it_is_cleared() {
    let sandbox = sandbox();
    sandbox.ctx(&["init"]);
    sandbox::run(&mut sandbox.command("ctx-stop"), b"{not json").success();
    assert_holds(&failures(&sandbox), "stop");
    sandbox.ctx(&["doctor", "--clear"]);
    assert_eq!(failures(&sandbox), "");
}

#[test]
fn off_silences_the_hooks_here_or_everywhere() {
    let here = &sandbox();
    let elsewhere = &here.repo("other");
    let is_recorded = |sandbox: &Sandbox| {
        let prompt = format!("Look into case {}", fastrand::u32(..));
        let payload =
            json!({"session_id": prompt[15..], "hook_event_name": "UserPromptSubmit", "prompt": prompt});
        sandbox.hook("ctx-prompt-submit", &[], payload);
        !sandbox.files_holding(&prompt).is_empty()
    };
    let steps = [
        ("off --here", (false, true)),
        ("off", (false, false)),
        ("on", (false, true)),
        ("on --here", (true, true)),
    ];
    for (command, expected) in steps {
        here.folder("app/src").ctx(&command.split(' ').collect::<Vec<_>>());
        assert_eq!((is_recorded(here), is_recorded(elsewhere)), expected, "after `{command}`");
    }
    assert_eq!(here.read("../store/config.toml"), "catch_up = false\n");
}

#[test]
fn config_changes_only_the_line_it_means_to() {
    let sandbox = sandbox();
    let path = sandbox.write("../store/config.toml", "# mine\r\nCatch-Up = false # why\r\nrecall = true\r\n");
    sandbox.ctx(&["config", "set", "catch_up", "ON"]);
    sandbox.ctx(&["config", "unset", "recall"]);
    assert_eq!(sandbox.read(&path), "# mine\r\nCatch-Up = true # why\r\n");

    sandbox.ctx(&["config", "set", "compact_at.gpt-6.1", "200_000"]);
    sandbox.ctx(&["config", "set", "note-folders", "wiki", "it's \"notes\""]);
    assert_eq!(sandbox.ctx(&["config", "get", "compact_at.gpt-6.1"]), "200000\n");
    assert_eq!(sandbox.json(&["config", "list"])["note_folders"], json!(["wiki", "it's \"notes\""]));

    let before = sandbox.read(&path);
    let refused = [
        ("recal", "true", "use one of enabled"),
        ("recall", "maybe", "true or false"),
        ("compact_at.default", "-1", "does not fit"),
        ("compact_at", "1", "is a table"),
    ];
    for (name, value, why) in refused {
        assert_holds(&sandbox.try_ctx(&["config", "set", name, value]).stderr, why);
    }
    assert_eq!(sandbox.read(&path), before);

    sandbox.write(&path, "recal = true\n");
    assert_holds(&failures(&sandbox), "recal");
    sandbox.ctx(&["config", "unset", "recal"]);
    assert_eq!(sandbox.json(&["config"])["recall"], true);
}

#[test]
fn completions_complete_a_command() {
    let script = "eval \"$(ctx completions bash)\"; COMP_WORDS=(ctx unin); COMP_CWORD=1; _ctx ctx unin ctx; echo $COMPREPLY";
    assert_eq!(
        sandbox::run(Sandbox::new().command("bash").args(["-c", script]), b"").success(),
        "uninstall\n"
    );
}

#[test]
fn the_plugin_stands_down_for_init_and_says_once_that_ctx_is_missing() {
    let sandbox = sandbox();
    let sandbox = sandbox.with("CLAUDE_PLUGIN_DATA", sandbox.home.join("data").display());
    let launch = |sandbox: &Sandbox, program: &str, event: &str, prompt: &str| {
        let payload = json!({"session_id": "s", "hook_event_name": event, "prompt": prompt});
        sandbox.hook(repository().join("hooks/launch").to_str().unwrap(), &[program], payload)
    };
    let bare = sandbox.with("PATH", sandbox.home.join("tools").display());
    assert_eq!(launch(&bare, "ctx-stop", "Stop", ""), Value::Null);
    let hint = launch(&bare, "ctx-session-start", "SessionStart", "");
    assert_holds(hint["systemMessage"].as_str().unwrap(), "cargo install --locked --path crates/ctx-cli");
    assert_eq!(launch(&bare, "ctx-session-start", "SessionStart", ""), Value::Null);

    launch(&sandbox, "ctx-prompt-submit", "UserPromptSubmit", "By the plugin alone");
    assert!(!sandbox.files_holding("By the plugin alone").is_empty());
    sandbox.ctx(&["init"]);
    launch(&sandbox, "ctx-prompt-submit", "UserPromptSubmit", "By the plugin as well");
    assert!(sandbox.files_holding("By the plugin as well").is_empty());
}

/// The lines that start with `ctx`, and the code spans that do.
fn command_lines(text: &str) -> Vec<String> {
    let text = text.replace("\\\n", " ");
    let lines = text.split("```").enumerate().flat_map(|(index, part)| match index % 2 {
        1 => part.lines().map(str::trim).collect::<Vec<_>>(),
        _ => part.split('`').skip(1).step_by(2).collect(),
    });
    lines.filter(|line| line.starts_with("ctx ")).map(str::to_owned).collect()
}

/// A conversation under way, with a value for each placeholder that a skill may use.
fn work_in_progress() -> (Sandbox, Vec<(&'static str, String)>) {
    let sandbox = sandbox().with("CLAUDE_CODE_SESSION_ID", "s");
    sandbox.write("src/login.py", "def login(user):\n    return user\n");
    sandbox.write("docs/plans/login.md", "# Retry the login\n\n- [ ] Retry in the client\n");
    sandbox.commit("Add the login");
    let payload =
        json!({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Fix the login timeout"});
    sandbox.hook("ctx-prompt-submit", &[], payload);
    let handoff = sandbox.json(&["handoff", "create", "--question", "Is the proxy at fault?"]);
    let id = handoff["id"].as_str().unwrap().to_owned();
    let line = sandbox.json(&["ledger", "show"])["items"][0]["id"].as_str().unwrap().to_owned();
    (
        sandbox,
        vec![("<line>", line), ("<handoff>", id.clone()), ("<note>", id), ("$ARGUMENTS", "login".to_owned())],
    )
}

#[test]
fn every_command_line_in_the_skills_and_commands_runs() {
    let files = ["skills", "commands"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(repository().join(folder)));
    for file in files.flatten().filter(|entry| entry.file_type().is_file()) {
        let (sandbox, values) = work_in_progress();
        let lines = command_lines(&fs::read_to_string(file.path()).unwrap());
        assert!(!lines.is_empty(), "{:?} has no command line", file.path());
        for line in lines {
            let line =
                values.iter().fold(line, |line, (placeholder, value)| line.replace(placeholder, value));
            let ran = sandbox::run(sandbox.command("sh").args(["-c", &line]), b"");
            assert_eq!(ran.code, 0, "{:?}: {line}\n{ran:#?}", file.path());
        }
    }
}
