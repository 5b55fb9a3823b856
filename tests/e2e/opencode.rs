//! OpenCode's database, and the payloads of its plug-in.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const START: i64 = 1_798_900_000_000;
const TABLES: &str = "
    CREATE TABLE session (id, parent_id, directory, title, revert, permission, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, session_id, data);";

struct History<'a> {
    sandbox: &'a Sandbox,
    database: Connection,
    clock: i64,
}

impl<'a> History<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        let path = sandbox.write(sandbox.home.join(".local/share/opencode/opencode.db"), "");
        let database = Connection::open(path).unwrap();
        database.execute_batch(TABLES).unwrap();
        Self { sandbox, database, clock: START }
    }

    fn session(&self, id: &str, parent: Option<&str>) {
        let row = (id, parent, self.sandbox.cwd.to_str(), self.clock, self.clock + 60_000);
        self.database
            .execute("INSERT INTO session VALUES (?, ?, ?, 'Login', NULL, NULL, ?, ?)", row)
            .unwrap();
    }

    fn message(&mut self, session: &str, mut info: Value, parts: &[Value]) -> String {
        self.clock += 1_000;
        let id = format!("msg_{}", self.clock);
        info["time"] = json!({"created": self.clock, "completed": self.clock + 1});
        info["path"] = json!({"cwd": self.sandbox.cwd});
        let row = (&id, session, self.clock, info.to_string());
        self.database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row).unwrap();
        for (index, part) in parts.iter().enumerate() {
            let data = part.as_str().map_or(part.to_string(), str::to_owned);
            self.database
                .execute("INSERT INTO part VALUES (?, ?, ?, ?)", (index as i64, &id, session, data))
                .unwrap();
        }
        id
    }

    fn user(&mut self, session: &str, words: &str) -> String {
        let added = json!({"type": "text", "text": "Called the Read tool", "synthetic": true});
        self.message(session, json!({"role": "user"}), &[text(words), added, json!("{torn")])
    }

    fn agent(&mut self, session: &str, finish: &str, parts: &[Value]) {
        self.message(session, json!({"role": "assistant", "finish": finish}), parts);
    }
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words})
}

fn tool(name: &str, status: &str, input: Value, metadata: Value) -> Value {
    let state = json!({"status": status, "input": input, "metadata": metadata});
    json!({"type": "tool", "tool": name, "callID": format!("{name}{input}"), "state": state})
}

/// Each event of the only journal, as its type and what tells it from others.
pub fn outline(sandbox: &Sandbox) -> Vec<String> {
    let mut journals = sandbox.files_holding(r#"{"journal":1"#);
    journals.retain(|path| path.extension().is_some_and(|found| found == "jsonl"));
    let [journal] = &journals[..] else { panic!("{journals:?}") };
    let line = |line: &str| {
        let event: Value = serde_json::from_str(line).unwrap();
        let detail = ["text", "path", "answer", "command"].iter().find_map(|key| event[key].as_str());
        let ok = event.get("ok").map(|ok| format!(" {ok}")).unwrap_or_default();
        format!("{} {}{ok}", event["type"].as_str().unwrap(), detail.unwrap_or_default()).trim().to_owned()
    };
    sandbox.read(journal).lines().skip(1).map(line).collect()
}

#[test]
fn a_database_gives_the_talk_and_the_work_of_subagents_once() {
    let sandbox = Sandbox::new();
    let mut history = History::new(&sandbox);
    history.session("main", None);
    history.user("main", "Fix the login");
    let patch = json!({"patchText": "*** Begin Patch\n*** Add File: src/a.py\n+x\n*** End Patch"});
    let calls = [
        tool("apply_patch", "completed", patch, json!({})),
        tool("edit", "error", json!({"filePath": "never.py"}), json!({})),
        tool("bash", "completed", json!({"command": "make slow"}), json!({"exit": null})),
        tool(
            "question",
            "completed",
            json!({"questions": [{"question": "Which?"}]}),
            json!({"answers": [["Redis"]]}),
        ),
    ];
    history.agent("main", "tool-calls", &calls);
    history.session("child", Some("main"));
    history.session("grandchild", Some("child"));
    history.user("grandchild", "A task from the agent");
    let write = tool("write", "completed", json!({"filePath": "b.py"}), json!({}));
    history.agent("grandchild", "stop", &[text("Helped"), write]);
    history.message("main", json!({"role": "assistant", "error": {"name": "MessageAbortedError"}}), &[]);
    let undone = history.user("main", "Delete everything");
    history.agent("main", "stop", &[text("Deleted")]);
    let revert = json!({"messageID": undone}).to_string();
    history.database.execute("UPDATE session SET revert = ? WHERE id = 'main'", [revert]).unwrap();

    assert_eq!(sandbox.json(&["import"])["conversations"], 1);
    let mut found = outline(&sandbox);
    found.retain(|event| !event.starts_with("title") && event != "rewound");
    let work = ["edit src/a.py", "command make slow null", "answer Redis", "interrupted", "edit b.py"];
    assert_eq!(found, [&["request Fix the login"][..], &work].concat());
    assert_eq!(sandbox.json(&["import"])["events"], 0);
}

#[test]
fn a_damaged_database_is_reported_and_keeps_no_other_from_being_imported() {
    let sandbox = Sandbox::new();
    let mut history = History::new(&sandbox);
    history.session("main", None);
    history.user("main", "Fix the login");
    let damaged = format!("SQLite format 3\0{}", "x".repeat(5_000));
    sandbox.write(sandbox.home.join(".local/share/opencode/opencode-dev.db"), damaged);
    let report = sandbox.json(&["import"]);
    assert_eq!(report["conversations"], 1);
    assert!(report["problems"][0].as_str().unwrap().contains("opencode-dev.db"), "{report}");
}

#[test]
fn what_was_said_while_ctx_was_off_is_not_taken_from_a_resumed_conversation() {
    let sandbox = Sandbox::new();
    let at = |minute: u32| sandbox.at(&format!("2027-01-02T15:{minute:02}:00Z"));
    at(0).ctx(&["off"]);
    at(10).ctx(&["on"]);
    let said = |minute: i64, words: &str| {
        let time = json!({"created": 1_798_902_000_000 + minute * 60_000});
        json!({"id": words, "info": {"role": "user", "time": time}, "parts": [text(words)]})
    };
    let start = json!({"session_id": "s", "source": "resume", "rows": [said(5, "My salary"), said(15, "Fix the login")]});
    for minute in [20, 30] {
        at(minute).hook("ctx-session-start", &["--host", "opencode"], start.clone());
    }
    assert_eq!(outline(&sandbox), ["request Fix the login"]);
}

#[test]
fn doctor_fails_when_the_plugins_executables_are_gone() {
    let sandbox = Sandbox::new();
    sandbox.ctx(&["init", "--host", "opencode"]);
    sandbox.ctx(&["doctor"]);
    let bridge = sandbox.home.join(".config/opencode/plugins/ctx/bridge.ts");
    sandbox.write(&bridge, sandbox.read(&bridge).replace("string = \"/", "string = \"/moved/"));
    let report = sandbox.try_ctx(&["doctor"]).stdout;
    assert!(report.contains("ctx-session-start, which is gone"), "{report}");
}

#[test]
fn a_file_that_opencode_may_not_read_is_kept_from_agents() {
    let sandbox = Sandbox::new();
    let files = [("top.py", "at_top"), ("app/[id]/deep/pay.py", "deep_pay"), ("app/open.py", "open_door")];
    for (path, name) in files {
        sandbox.write(path, format!("def {name}():\n    pass\n"));
    }
    sandbox.commit("Add files");
    let agent = sandbox.with("OPENCODE", 1);
    for (rules, expected) in [
        (r#"{"*pay.py": "deny"}"#, [true, false, true]),
        (r#"{"app/[id]/*": "ask"}"#, [true, false, true]),
        (r#"{"app/**": "deny", "*open.py": "allow"}"#, [true, false, true]),
        (r#"{"*open.py": "allow", "app/*": "deny"}"#, [true, false, false]),
        (r#"{"*": "deny", "app/*": "allow"}"#, [false, true, true]),
        (r#""deny""#, [false, false, false]),
        (r#""ask""#, [true, true, true]),
        (
            r#""allow"}, "agent": {"web": {"permission": {"read": {"*": "deny", "top.py": "deny"}}}"#,
            [false, true, true],
        ),
    ] {
        sandbox.write("opencode.jsonc", format!("// Ours.\n{{\"permission\": {{\"read\": {rules}}}}}"));
        let shown = files.map(|(path, name)| agent.ctx(&["symbols", name]).contains(path));
        assert_eq!(shown, expected, "{rules}");
    }
    sandbox.write("opencode.jsonc", "{}");
    let shown = |agent: &Sandbox| files.map(|(path, name)| agent.ctx(&["symbols", name]).contains(path));
    for permission in ["\r\n  read:\r\n    '*': deny\r\n    top.py: ask", " { read: { \"*op.py\": deny } }"] {
        let front =
            format!("---\ndescription: Reviews: all\npermission:{permission}\nmode: subagent\n---\nRead.\n");
        sandbox.write(".opencode/agents/team/review.md", front);
        assert_eq!(shown(&agent), [false, true, true], "{permission}");
    }
    let agent = agent.with("OPENCODE_PERMISSION", r#"{"read": {"*pay.py": "deny"}}"#);
    assert_eq!(shown(&agent), [false, false, true]);
}
