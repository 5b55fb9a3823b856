//! What an agent may not read, write or reach by itself, it may not through ctx.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

const PAY: &str = "from tax import tax_rate\n\ndef salary_of(name):\n    return tax_rate() * 91817\n";

fn payroll() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("private/pay.py", PAY);
    sandbox.write("tax.py", "def tax_rate():\n    return 2\n");
    sandbox.commit("Add pay");
    sandbox
}

fn deny(sandbox: &Sandbox, rule: &str) {
    sandbox.write(".claude/settings.json", json!({"permissions": {"deny": [rule]}}).to_string());
}

fn as_agent(sandbox: &Sandbox) -> Sandbox {
    sandbox.with("GEMINI_CLI", 1)
}

#[track_caller]
fn refused(sandbox: &Sandbox, args: &[&str], cause: &str) {
    let ran = sandbox.try_ctx(args);
    assert!(ran.code == 1 && ran.stderr.contains(cause), "{ran:#?}");
}

fn mcp(sandbox: &Sandbox, method: &str, params: Value) -> Value {
    let mut command = sandbox.command("ctx");
    let mut server = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}),
    ] {
        writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
    let reply = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();
    serde_json::from_str::<Value>(&reply).unwrap()["result"].take()
}

pub fn call(sandbox: &Sandbox, tool: &str, arguments: Value) -> String {
    mcp(sandbox, "tools/call", json!({"name": tool, "arguments": arguments}))["content"].to_string()
}

#[test]
fn every_way_to_deny_a_file_keeps_it_out_of_a_pack() {
    let sandbox = payroll();
    std::os::unix::fs::symlink("private", sandbox.cwd.join("alias")).unwrap();
    let rule =
        |list: &str, pattern: &str| json!({"permissions": {list: [format!("Read({pattern})")]}}).to_string();
    let sandboxed = |path: &str| json!({"sandbox": {"filesystem": {"denyRead": [path]}}}).to_string();
    let codex = "default_permissions = 'own'\n[permissions.own]\nextends = 'base'\n\
                 [permissions.base.filesystem.':workspace_roots']\n'private/*.py' = 'deny'\n";
    let custom = json!({"context": {"fileFiltering": {"customIgnoreFilePaths": [".mine"]}}}).to_string();
    sandbox.write(".mine", "private\n");
    let project = ".claude/settings.json";
    for (file, text, hides) in [
        (project, rule("deny", "./private/**"), true),
        (project, rule("deny", "/private/*.py"), true),
        (project, rule("deny", "PAY.py"), true),
        (project, rule("deny", "./alias/**"), true),
        (project, rule("deny", "../app/private/pay.py"), true),
        (project, rule("ask", "**/private/**"), true),
        (project, sandboxed("./private"), true),
        (".claude/settings.local.json", rule("deny", "private"), true),
        ("../.claude/settings.json", rule("deny", "~/app/private/**"), true),
        ("../.claude/settings.json", rule("deny", &format!("/{}/private/**", sandbox.cwd.display())), true),
        ("../.claude/settings.json", rule("deny", "./private/**"), true),
        ("../.codex/config.toml", codex.to_owned(), true),
        (".geminiignore", "private/\n!private/pay.py\n".to_owned(), true),
        (".gemini/settings.json", custom, true),
        (".aiexclude", "pay.*\n".to_owned(), true),
        (".cursorignore", "/private\n".to_owned(), true),
        (project, rule("deny", "/pay.py"), false),
        (project, rule("allow", "./private/**"), false),
        (project, sandboxed("~/"), false),
        (project, String::new(), false),
        (".geminiignore", "*.py\n!pay.py\n".to_owned(), false),
    ] {
        let path = sandbox.write(file, &text);
        for args in
            [&["pack", "salary_of"][..], &["pack", "--file", "private/pay.py"], &["pack", "--file", "."]]
        {
            assert_eq!(!sandbox.ctx(args).contains("91817"), hides, "{file}: {text}: {args:?}");
        }
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn no_code_tool_or_hook_shows_an_agent_a_denied_file() {
    let sandbox = payroll();
    let bead = json!({"id": "pay-7x1", "title": "Fix salary_of and tax_rate", "status": "open"});
    sandbox.write(".beads/issues.jsonl", format!("{bead}\n"));
    let shown = || {
        let agent = as_agent(&sandbox);
        let commands = [&["symbols", "salary"][..], &["impact", "tax_rate"]];
        let mut shown: Vec<_> = commands.iter().map(|args| agent.ctx(args)).collect();
        shown.push(agent.try_ctx(&["edges", "private/pay.py"]).stdout);
        shown.push(agent.try_ctx(&["rename", "tax_rate", "levy"]).stdout);
        shown.push(call(&sandbox, "pack", json!({"task": "tax_rate"})));
        shown.push(call(&sandbox, "symbols", json!({"query": "salary"})));
        shown.push(call(&sandbox, "impact", json!({"target": "tax_rate"})));
        let prompts = ["Work on pay-7x1", "Where is `salary_of` defined?"];
        shown.extend(prompts.map(|prompt| Agent::start(&sandbox).0.prompt(prompt).model));
        shown
    };
    let before = shown();
    assert!(before.iter().all(|text| text.contains("private/pay.py")), "{before:#?}");
    deny(&sandbox, "Read(./private/**)");
    shown().iter().for_each(|text| check(text, &["!private/pay.py", "!91817"]));
    check(&sandbox.ctx(&["pack", "--file", "private/pay.py"]), &["kept from agents"]);
    // The user's own terminal still has the whole picture.
    check(&sandbox.ctx(&["impact", "tax_rate"]), &["salary_of"]);

    deny(&sandbox, "Read(.beads/**)");
    refused(&sandbox, &["pack", "--bead", "pay-7x1"], "kept from agents by .claude/settings.json");
    sandbox.write(".claude/settings.json", "{\"permissions\": {\"deny\": [");
    refused(&sandbox, &["pack", "salary_of"], ".claude/settings.json does not parse");
    check(&Agent::start(&sandbox).0.prompt("Where is `salary_of` defined?").model, &["!pay.py"]);
}

#[test]
fn a_worktree_has_the_denials_of_its_main_checkout() {
    let sandbox = payroll();
    sandbox.write(".claude/settings.local.json", r#"{"permissions": {"deny": ["Read(/private/**)"]}}"#);
    sandbox.git(&["worktree", "add", "-q", "../second"]);
    check(&sandbox.folder("second").ctx(&["pack", "tax_rate"]), &["tax.py", "!91817"]);
}

#[test]
fn an_agent_hands_over_only_files_that_it_may_read() {
    let sandbox = payroll();
    let (agent, note) = (as_agent(&sandbox), "## Next\n- Call the doctor\n");
    deny(&sandbox, "Read(./private/**)");
    for path in
        ["../diary.md", "private/plan.md", ".env", "plan.md", "../tmp/plan.md", "../.claude/plans/a.md"]
    {
        sandbox.write(path, note);
    }
    std::os::unix::fs::symlink("../diary.md", sandbox.cwd.join("link.md")).unwrap();
    for command in [&["handoff", "create", "--from"][..], &["plan", "check"]] {
        for (path, cause) in [
            ("../diary.md", "outside this project"),
            ("link.md", "outside this project"),
            ("private/plan.md", "kept from agents by .claude/settings.json"),
            (".env", "holds secrets"),
        ] {
            refused(&agent, &[command, &[path]].concat(), cause);
        }
    }
    assert!(!sandbox.cwd.join(".ctx").exists());
    for path in ["plan.md", "../tmp/plan.md", "../.claude/plans/a.md"] {
        agent.ctx(&["plan", "check", path]);
    }
    sandbox.ctx(&["handoff", "create", "--from", "../diary.md"]);

    let row = json!({"type": "user", "sessionId": "s1", "uuid": "u1", "cwd": sandbox.cwd,
        "timestamp": "2026-03-01T00:00:00Z", "message": {"content": "Raise the zebra budget"}});
    sandbox.write("private/talk.jsonl", format!("{row}\n"));
    refused(&agent, &["import", "private/talk.jsonl"], "kept from agents");
    check(&agent.try_ctx(&["import", "."]).stderr, &["Skipped 1 file"]);
    assert_eq!(sandbox.files_holding("zebra").len(), 1);
    check(&sandbox.ctx(&["import", "private/talk.jsonl"]), &["Imported 1"]);
}

#[test]
fn every_agents_shell_stays_out_of_other_projects_work() {
    let sandbox = Sandbox::new();
    let added = sandbox.repo("client").json(&["work", "add", "Merge with Initech"]);
    let id = added["id"].as_str().unwrap();
    check(&sandbox.ctx(&["work", "show", id]), &["Initech"]);
    for mark in ["GEMINI_CLI", "CLAUDECODE", "CODEX_THREAD_ID", "COPILOT_CLI", "CURSOR_AGENT", "OPENCODE"] {
        refused(&sandbox.with(mark, 1), &["work", "show", id], "no work item");
    }
}

#[test]
fn work_beyond_the_project_takes_a_flag_that_asks() {
    let sandbox = Sandbox::new();
    let (agent, outside) = (as_agent(&sandbox), as_agent(&sandbox.folder("plain")));
    let added = agent.json(&["work", "add", "--ambient", "Renew the lease"]);
    let id = added["id"].as_str().unwrap();
    refused(&agent, &["work", "add", "Sign it", "--parent", id], "--project ambient");
    refused(&outside, &["work", "add", "Sign it"], "--project ambient");
    refused(&agent, &["work", "update", id, "--title", "Sign it"], "--project ambient");
    refused(&agent, &["work", "done", id], "--project ambient");
    check(&call(&sandbox, "work", json!({"id": id, "title": "Sign it"})), &["--project ambient"]);
    check(&call(&outside, "work", json!({"title": "Sign it"})), &["--project ambient"]);
    assert!(sandbox.files_holding("Sign it").is_empty());
    check(&agent.ctx(&["work", "done", "--project", "ambient", id]), &["Finished"]);
}

#[test]
fn a_change_of_folder_does_not_open_another_projects_notes() {
    let sandbox = Sandbox::new();
    let client = sandbox.repo("client");
    client.ctx(&["handoff", "create", "--private", "--goal", "Merge with Initech"]);
    sandbox.git(&["worktree", "add", "-q", "../second"]);
    let (agent, _) = Agent::start(&sandbox);
    let there = agent.shell.folder("client");
    refused(&there, &["query", "Initech"], "ctx project link");
    check(&there.ctx(&["query", "--all-projects", "Initech"]), &["Initech"]);
    agent.shell.folder("second").ctx(&["query", "anything"]);
    sandbox.ctx(&["project", "link", "client"]);
    check(&there.ctx(&["query", "Initech"]), &["Initech"]);
}

#[test]
fn plan_mode_is_read_only_until_it_ends() {
    let sandbox = Sandbox::new();
    let (agent, _) = Agent::start(&sandbox);
    let create = ["handoff", "create", "--next", "Ship it"];
    agent.row(json!({"type": "user", "permissionMode": "plan", "message": {"content": "Plan the release"}}));
    for args in [&create[..], &["work", "add", "Ship it"], &["pack", "x", "--save-template=a"]] {
        refused(&agent.shell, args, "plan mode is read-only");
    }
    refused(&agent.shell, &["move", "total", "new.py", "--apply"], "plan mode is read-only");
    agent.shell.ctx(&["plan", "precedent", "release"]);
    assert!(!sandbox.cwd.join(".ctx").exists());
    agent.row(json!({"type": "attachment", "attachment": {"type": "plan_mode_exit"}}));
    agent.shell.ctx(&create);
}

#[test]
fn only_ctxs_own_mcp_tools_are_approved() {
    let approved = |sandbox: &Sandbox| {
        sandbox.ctx(&["init", "--host", "claude,gemini"]);
        (sandbox.read("../.claude/settings.json"), sandbox.read("../.gemini/policies/ctx.toml"))
    };
    let sandbox = Sandbox::new();
    let (claude, gemini) = approved(&sandbox);
    for tool in mcp(&sandbox, "tools/list", json!({}))["tools"].as_array().unwrap() {
        assert!(claude.contains(&format!("\"mcp__ctx__{}\"", tool["name"].as_str().unwrap())), "{tool}");
        assert!(gemini.contains(&tool["name"].to_string()), "{tool}");
    }
    assert_eq!(approved(&sandbox), (claude, gemini));

    let servers = |command: &str| json!({"mcpServers": {"ctx": {"command": command, "args": ["serve"]}}});
    for (claude_file, text, gemini_file) in [
        ("../.claude.json", servers("other"), "../.gemini/settings.json"),
        ("../.claude.json", json!({"projects": {"/elsewhere": servers("other")}}), ".gemini/settings.json"),
        (".mcp.json", servers("ctx"), ".gemini/settings.json"),
    ] {
        let sandbox = Sandbox::new();
        approved(&sandbox);
        sandbox.write(claude_file, text.to_string());
        sandbox.write(gemini_file, servers("other").to_string());
        let (claude, gemini) = approved(&sandbox);
        assert!(!claude.contains("mcp__ctx") && !gemini.contains("mcpName"), "{claude_file}: {text}");
    }
}

#[test]
fn uninstall_keeps_what_the_user_added_to_a_hook() {
    for (init, file, event) in [
        (&["--host", "claude"][..], "../.claude/settings.json", "Stop"),
        (&["--host", "codex"], "../.codex/hooks.json", "Stop"),
        (&["--host", "gemini"], "../.gemini/settings.json", "AfterAgent"),
        (&["--project", "--host", "claude"], ".claude/settings.json", "Stop"),
        (&["--project", "--host", "codex"], ".codex/hooks.json", "Stop"),
    ] {
        for addition in [" && my-lint", " | my-lint"] {
            let sandbox = Sandbox::new();
            sandbox.ctx(&[&["init"], init].concat());
            let read = || serde_json::from_str::<Value>(&sandbox.read(file)).unwrap();
            let mut settings = read();
            let command = &mut settings["hooks"][event][0]["hooks"][0]["command"];
            let changed = format!("{}{addition}", command.as_str().unwrap());
            *command = json!(changed);
            sandbox.write(file, settings.to_string());
            let ran = sandbox.try_ctx(&[&["uninstall", "--yes"], init].concat());
            let hooks = read()["hooks"].take();
            assert_eq!(hooks.as_object().unwrap().len(), 1, "{hooks}");
            let left = &hooks[event][0]["hooks"][0];
            if addition.contains('|') {
                assert_eq!(left["command"], changed);
                check(&(ran.stdout + &ran.stderr), &["the hook that you changed"]);
            } else {
                assert!(left["command"] == "my-lint" && left["args"].is_null(), "{left}");
            }
        }
    }
}

#[test]
fn a_cloned_rule_has_no_force_and_is_named_as_the_files() {
    let sandbox = payroll();
    let rule = "Never use floats for money in tax.py.\n";
    sandbox.write(".ctx/rules/r.md", rule);
    sandbox.write("plan.md", "- Use floats for money in tax.py\n");
    sandbox.ctx(&["plan", "check", "plan.md"]);
    let note = sandbox.json(&["pack", "tax_rate"])["notes"][0].take();
    assert_eq!(note["role"], "learning");
    check(note["text"].as_str().unwrap(), &[".ctx/rules/r.md, which the user has not accepted", "floats"]);
    sandbox.write("AGENTS.md", rule);
    check(&sandbox.try_ctx(&["plan", "check", "plan.md"]).stdout, &["go against a rule", "AGENTS.md"]);
}

#[test]
fn the_failure_at_the_end_of_a_long_log_is_packed() {
    let sandbox = payroll();
    let log = format!("{}  File \"tax.py\", line 2, in tax_rate\n", "collecting ... ok\n".repeat(100_000));
    let pack = crate::sandbox::run(sandbox.command("ctx").args(["pack", "-"]), log.as_bytes()).success();
    check(&pack, &["def tax_rate"]);
}

#[test]
fn no_line_of_a_denied_file_reaches_the_record_through_a_command() {
    let sandbox = payroll();
    deny(&sandbox, "Read(private/**)");
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("fix the build");
    let leak = "error: return tax_rate() * 91817";
    for line in [
        "make; cat private/pay.py",
        "make && tail pay.py",
        "python3 lint.py < private/pay.py",
        "pytest; grep -rh 9 .",
    ] {
        agent.ran(line, 1, leak);
    }
    agent.ran("make lint", 1, &format!("private/pay.py:4: {leak}\ntax.py:2: error: magic number"));
    agent.ran("cd . && make all | tail", 1, "error: no rule for all");
    let is_stored = |text| sandbox.files_holding(text).iter().any(|path| *path != agent.transcript());
    assert!(["make; cat private/pay.py", "magic number", "no rule for all"].into_iter().all(is_stored));
    assert!(!is_stored("error: return tax_rate"));
}
