//! Rows that only some versions and surfaces of the agents write.

use serde_json::{Value, json};

use super::{imported_rollout, outline, unhooked};
use crate::agent::Agent;
use crate::sandbox::Sandbox;

fn queue(agent: &Agent, operation: &str, content: Option<&str>) {
    agent.row(json!({ "type": "queue-operation", "operation": operation, "content": content }));
}

#[test]
fn a_prompt_typed_during_a_turn_is_stored_once_however_it_is_written() {
    let sandbox = Sandbox::new();
    let mut agent = unhooked(&sandbox);
    agent.prompt("Add the webhook");
    queue(&agent, "enqueue", Some("<task-notification>done</task-notification>"));
    queue(&agent, "enqueue", Some("It did not respond"));
    queue(&agent, "remove", None);
    agent.write("hook.ts", "");
    queue(&agent, "enqueue", Some("Log it too"));
    queue(&agent, "remove", None);
    agent.row(
        json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "Log it too" } }),
    );
    queue(&agent, "enqueue", Some("Taken back"));
    queue(&agent, "popAll", Some("Taken back"));
    queue(&agent, "enqueue", Some("Now deploy"));
    agent.reply("Added.");
    queue(&agent, "dequeue", None);
    agent.prompt("Now deploy");
    sandbox.ctx(&["import"]);
    assert_eq!(
        outline(&sandbox, &agent.session),
        [
            "request Add the webhook",
            "request It did not respond",
            "edit hook.ts",
            "request Log it too",
            "reply Added.",
            "request Now deploy"
        ]
    );
}

#[test]
fn a_title_is_kept_and_the_note_on_a_loaded_tool_is_no_prompt() {
    let sandbox = Sandbox::new();
    let mut agent = unhooked(&sandbox);
    agent.prompt("Plan the engine");
    for (result, text) in
        [(json!([{ "type": "tool_reference" }]), "Tool loaded."), (json!("ok"), "and be brief")]
    {
        let content = json!([{ "type": "tool_result", "tool_use_id": "t", "content": result }, { "type": "text", "text": text }]);
        agent.row(json!({ "type": "user", "toolUseResult": {}, "message": { "content": content } }));
        agent.row(json!({ "type": "custom-title", "customTitle": "engine-plan", "timestamp": null }));
    }
    sandbox.ctx(&["import"]);
    assert_eq!(
        outline(&sandbox, &agent.session),
        ["request Plan the engine", "title engine-plan", "request and be brief"]
    );
}

fn tool(id: &str, name: &str, input: &str, output: Value) -> [Value; 2] {
    let key = if name == "exec" { "input" } else { "arguments" };
    [
        json!({ "type": "function_call", "call_id": id, "name": name, key: input }),
        json!({ "type": "function_call_output", "call_id": id, "output": output }),
    ]
}

#[test]
fn codex_plans_count_once_accepted_and_choices_are_answers() {
    let turn = |id: &str, mode: &str, text: &str| {
        [
            json!({ "type": "task_started", "turn_id": id, "collaboration_mode_kind": mode }),
            json!({ "type": "user_message", "message": text }),
        ]
    };
    let question = r#"{"questions":[{"id":"q","question":"Where?"}]}"#;
    let plan = |text: &str| json!({ "type": "item_completed", "item": { "type": "Plan", "text": text } });
    let rows = [
        &turn("1", "plan", "Show details")[..],
        &tool("a", "request_user_input", question, json!(r#"{"answers":{"q":{"answers":["A panel"]}}}"#)),
        &[plan("First draft")],
        &turn("2", "plan", "Smaller"),
        &[plan("Second draft"), json!({ "type": "thread_name_updated", "thread_name": "Details" })],
        &turn("3", "default", "Implement the plan."),
    ];
    assert_eq!(
        imported_rollout("cli", &rows.concat()),
        [
            "request Show details",
            "answer Where? A panel",
            "request Smaller",
            "title Details",
            "request Implement the plan.",
            "plan Second draft"
        ]
    );
}

#[test]
fn codex_scripts_and_slow_commands_give_their_edits_and_results() {
    let printed =
        |answer: Value| json!([{ "text": "Script completed\nOutput:\n" }, { "text": answer.to_string() }]);
    let script = |id, command: &str, code: u8| {
        let script = format!("text(await tools.exec_command({{cmd: {}}}))", json!(command));
        tool(id, "exec", &script, printed(json!({ "exit_code": code, "output": "" })))
    };
    let itemised = script("c", "make lint", 0);
    let item = json!({ "type": "CommandExecution", "id": "i", "command": "make lint", "exit_code": 0 });
    let running = |id| json!(format!("Process running with session ID {id}\nOutput:\n"));
    let rows = [
        &[
            json!({ "type": "patch_apply_end", "call_id": "a", "success": true, "changes": { "a.ts": { "move_path": "b.ts" } } }),
        ][..],
        &[json!({ "type": "patch_apply_end", "call_id": "z", "success": false, "changes": { "z.ts": {} } })],
        &script("b", "npm test -- \"a b\"", 1),
        &[itemised[0].clone(), json!({ "type": "item_completed", "item": item }), itemised[1].clone()],
        &tool("d", "exec_command", r#"{"cmd":"go test"}"#, running(7)),
        &tool("e", "write_stdin", r#"{"session_id":7}"#, json!("Process exited with code 0\nOutput:\nok")),
        &tool("f", "exec_command", r#"{"cmd":"npm start"}"#, running(8)),
        &[json!({ "type": "task_complete" })],
    ];
    assert_eq!(
        imported_rollout("vscode", &rows.concat()),
        [
            "edit a.ts",
            "edit b.ts",
            "command false npm test -- \"a b\"",
            "command true make lint",
            "command true go test",
            "job true npm start",
            "job false"
        ]
    );
}
