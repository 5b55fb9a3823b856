//! Instant compaction, as an agent's shim calls it.

use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::sandbox::{Sandbox, run};

pub fn shim(agent: &Agent, action: &str, mut request: Value) -> Value {
    request["session"] = json!(agent.session);
    let mut command = agent.shell.command("ctx");
    serde_json::from_str(&run(command.args(["shim", action]), request.to_string().as_bytes()).success())
        .unwrap()
}

fn start() -> (Sandbox, Agent) {
    let sandbox = Sandbox::new();
    sandbox.ctx(&["config", "set", "instant_compaction", "true"]);
    let (mut agent, _) = Agent::start(&sandbox);
    agent.turn("Fix the login", "Looking.");
    (sandbox, agent)
}

/// Puts a call with a long output in the transcript, and gives the window around it.
fn window(agent: &Agent, id: &str, input: Value, output: &str) -> Value {
    let output = format!("{output}\n{}", "more of the output\n".repeat(2_000));
    let (call, result) = (
        json!({ "type": "tool_use", "id": id, "name": "Tool", "input": input }),
        json!({ "type": "tool_result", "tool_use_id": id, "content": output }),
    );
    agent.row(json!({ "type": "assistant", "message": { "content": [call] } }));
    agent.row(json!({ "type": "user", "message": { "content": [result] } }));
    json!({ "trigger": "auto", "point": 100_000, "messages": [
        { "role": "user", "text": "Fix the login" },
        { "role": "assistant", "calls": [{ "id": id, "tool": "Tool", "input": input }] },
        { "role": "user", "results": [{ "id": id, "text": output }] },
        { "role": "assistant", "text": "Fixed." },
    ] })
}

fn dropped_id(agent: &Agent, window: Value) -> String {
    let line = shim(agent, "compact", window)["messages"][2]["results"][0]["text"].to_string();
    line.split_once("ctx show ").unwrap().1[..13].to_owned()
}

#[test]
fn the_agent_compacts_by_itself_unless_ctx_can_do_it_well() {
    let (sandbox, agent) = start();
    let usual = window(&agent, "a", json!({}), "");
    let declined = |key: &str, value: Value| {
        let mut request = usual.clone();
        request[key] = value;
        shim(&agent, "compact", request)["declined"].to_string()
    };
    assert_eq!(declined("fixed", json!(99_000)), "null");
    check(&declined("fixed", json!(99_990)), &["too much"]);
    check(&declined("instructions", json!("keep the tests")), &["instructions"]);
    check(&declined("messages", json!([{ "role": "user", "text": "Hello" }])), &["too little"]);
    check(
        &declined("messages", json!([{ "role": "user", "text": "A paste. ".repeat(30_000) }])),
        &["too much"],
    );
    std::fs::remove_file(agent.transcript()).unwrap();
    check(&declined("point", json!(100_000)), &["no transcript"]);
    sandbox.ctx(&["config", "unset", "instant_compaction"]);
    sandbox.write(".ctx/config.toml", "instant_compaction = true\n");
    check(&declined("point", json!(100_000)), &["is off"]);
    sandbox.ctx(&["off", "--here"]);
    check(&declined("point", json!(100_000)), &["not recording"]);
    let broken = run(sandbox.command("ctx").args(["shim", "compact"]), b"{");
    assert_eq!((broken.code, broken.stdout.as_str()), (1, ""));
    check(&sandbox.try_ctx(&["doctor"]).stdout, &["cannot understand the request"]);
}

#[test]
fn only_a_compaction_that_the_agent_took_shortens_the_brief_and_counts() {
    let (sandbox, agent) = start();
    sandbox.ctx(&["ledger", "update", "--decision", "Thirty seconds"]);
    let mut request = window(&agent, "a", json!({}), "");
    shim(&agent, "compact", request.clone());
    check(&agent.compact("auto", "Its own summary").model, &["User: Fix the login"]);
    shim(&agent, "compact", request.clone());
    check(&agent.session_start("compact").model, &["Thirty seconds", "has room again", "!Fix the login"]);
    request["trigger"] = json!("ahead");
    shim(&agent, "compact", request);
    check(&agent.session_start("compact").model, &["User: Fix the login"]);
    let savings = &sandbox.json(&["status"])["savings"];
    assert!(savings["compactions"] == 1 && savings["tokens_saved"].as_u64() > Some(8_000), "{savings}");
}

#[test]
fn rows_that_a_compaction_writes_again_are_not_recorded() {
    let (sandbox, mut agent) = start();
    agent.row(json!({ "type": "user", "copyOf": "a", "message": { "content": "A copied request" } }));
    agent.row(json!({ "type": "user", "rowSource": "hook", "message": { "content": "A faded request" } }));
    agent.turn("Add a test", "Added.");
    check(&sandbox.ctx(&["resume"]), &["Add a test", "!copied", "!faded"]);
}

#[test]
fn an_output_comes_back_without_secrets_and_only_in_its_project() {
    let (sandbox, agent) = start();
    let token = format!("ghp_{}", "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zA1bC3");
    let input = json!({ "command": format!("deploy --token {token}"), "script": "first\nsecond" });
    let id = dropped_id(
        &agent,
        window(&agent, "a", input, &format!("used {token} <private>salary</private>\x1b[31m")),
    );
    check(
        &sandbox.ctx(&["show", &id]),
        &["deploy", "first\nsecond", "more of the output", "!ghp_", "!salary", "!\x1b"],
    );
    sandbox.ctx(&["forget", "--text", "of the output", "--yes"]);
    check(&sandbox.ctx(&["show", &id]), &["more [forgotten]", "!of the output"]);
    assert_eq!(sandbox.json(&["show", &id])["kind"], "output");
    check(&sandbox.repo("other").try_ctx(&["show", &id]).stderr, &["no transcript of this project"]);
    sandbox.ctx(&["forget", &ctx_core::store::journal::id(&agent.session)]);
    assert_eq!(sandbox.try_ctx(&["show", &id]).code, 1);
}

#[test]
fn an_output_of_a_secret_or_denied_file_does_not_come_back() {
    let (sandbox, agent) = start();
    sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./payroll/**)"]}}"#);
    let payroll = sandbox.write("payroll/2027-q1.csv", "");
    let guarded = [
        (json!({ "file_path": payroll }), "kept from agents"),
        (json!({ "command": "sort < payroll/2027-q1.csv | head" }), "kept from agents"),
        (json!({ "command": "cd payroll && cat *.csv" }), "kept from agents"),
        (json!({ "file_path": ".env" }), "holds secrets"),
        (json!({ "command": "cat .env" }), "prints secrets"),
    ];
    for (index, (input, cause)) in guarded.into_iter().enumerate() {
        let id = dropped_id(&agent, window(&agent, &index.to_string(), input, "zeppelin"));
        let shown = sandbox.try_ctx(&["show", &id]);
        check(&(shown.stdout + &shown.stderr), &[cause, "!zeppelin"]);
    }
    let found = "README.md:1:app\n./payroll/2027-q1.csv:3:zeppelin\npayroll/2027-q1.csv-4-zeppelin";
    let id = dropped_id(&agent, window(&agent, "search", json!({ "command": "grep -rn e ." }), found));
    check(&sandbox.ctx(&["show", &id]), &["README.md:1:app", "!zeppelin"]);
}

#[test]
fn what_a_script_read_is_unknown_so_a_denial_keeps_its_output_from_new_readers() {
    let (sandbox, agent) = start();
    let settings =
        sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./payroll/**)"]}}"#);
    let id = dropped_id(&agent, window(&agent, "a", json!({ "command": "python report.py" }), "zeppelin"));
    check(&agent.shell.ctx(&["show", &id]), &["zeppelin"]);
    let refused = |reader: &Agent, cause: &str| {
        let shown = reader.shell.try_ctx(&["show", &id]);
        check(&(shown.stdout + &shown.stderr), &["unknown", cause, "!zeppelin"]);
    };
    refused(&Agent::start(&sandbox).0, "only its own conversation");
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(1);
    std::fs::File::open(settings).unwrap().set_modified(later).unwrap();
    refused(&agent, "settings.json has changed");
    check(&sandbox.ctx(&["show", &id]), &["zeppelin"]);
}

#[test]
fn an_output_from_while_ctx_was_off_does_not_come_back() {
    let (sandbox, mut agent) = start();
    sandbox.ctx(&["off"]);
    agent.prompt("Read the contract");
    let during = window(&agent, "a", json!({}), "zeppelin");
    sandbox.ctx(&["on"]);
    let rest_of_turn = window(&agent, "b", json!({}), "zeppelin");
    agent.reply("Read.");
    agent.prompt("Back to the login");
    let later = window(&agent, "c", json!({}), "session store");
    for window in [during, rest_of_turn] {
        check(&sandbox.try_ctx(&["show", &dropped_id(&agent, window)]).stderr, &["ctx was off"]);
    }
    check(&sandbox.ctx(&["show", &dropped_id(&agent, later)]), &["session store"]);
}
