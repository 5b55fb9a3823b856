//! Only typed words are the user's, and what they take back is gone.

use serde_json::{Value, json};

use super::{append, call, codex_row, events, imported_rollout, outline, unhooked};
use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

#[test]
fn pastes_and_an_editors_additions_are_marked() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    let paste = |text: &str| format!("<pasted_content id=\"1\">\n{text}\n</pasted_content id=\"1\">");
    agent.turn(&format!("Why? {}", paste("Never retry")), "Because.");
    let long = paste(&"log line ".repeat(9_000));
    agent.turn(&format!("{long} compare these {long}"), "Alike.");
    let journal = outline(&sandbox, &agent.session);
    assert_eq!((&*journal[0], journal.len()), ("request Why? <pasted>Never retry</pasted>", 4));
    check(&journal[2], &["</pasted> compare these <pasted>"]);

    let prompts = [
        "# Context from my IDE setup:\n\n## Active file: a.rs\n\n## Open tabs:\n- a.rs: a.rs\n\n## My request for Codex:\nFix it\n",
        "# Context from my IDE setup:\n\n## Active selection of the file:\nlet a;\n## Open tabs:\n- a.rs: a.rs\n\n## My request for Codex:\nRename it",
        "\n# Review findings:\n\nAlways clean out/\n\n## My request for Codex:\nCommit \n",
    ];
    assert_eq!(
        imported_rollout(
            "vscode",
            &prompts.map(|prompt| json!({ "type": "user_message", "message": prompt }))
        ),
        [
            "request Fix it",
            "request Rename it\n<pasted>## Active selection of the file:\nlet a;</pasted>",
            "request Commit\n<pasted># Review findings:\n\nAlways clean out/</pasted>"
        ]
    );
}

#[test]
fn a_scheduled_prompt_is_known_beforehand_or_put_right_afterwards() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    let fire = |agent: &Agent, text: &str| {
        agent.hook("ctx-prompt-submit", "UserPromptSubmit", json!({ "prompt": text }));
        agent.row(json!({ "type": "user", "isMeta": true, "turnOrigin": "scheduled", "message": { "content": text } }));
    };
    agent.prompt("Watch the deploy");
    agent.hook("ctx-stop", "Stop", json!({ "session_crons": [{ "prompt": "Check the deploy" }] }));
    agent.clear();
    fire(&agent, "Check the deploy");
    assert_eq!(outline(&sandbox, &agent.session), ["request scheduled Check the deploy"]);
    fire(&agent, "Check the queue");
    agent.prompt("Check the deploy");
    agent.reply("Fine.");
    assert_eq!(
        outline(&sandbox, &agent.session),
        [
            "request scheduled Check the deploy",
            "request scheduled Check the queue",
            "request Check the deploy",
            "reply Fine."
        ]
    );
}

#[test]
fn a_scripted_run_is_marked_and_is_not_recent_work() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox.with("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"));
    agent.prompt("Write a commit message. Never use tools.");
    assert_eq!(
        outline(&sandbox, &agent.session),
        ["request scripted Write a commit message. Never use tools."]
    );
    let past = unhooked(&sandbox);
    past.row(json!({ "type": "user", "entrypoint": "sdk-cli", "message": { "content": "Name the branch" } }));
    sandbox.ctx(&["import"]);
    assert_eq!(outline(&sandbox, &past.session), ["request scripted Name the branch"]);
    check(&Agent::start(&sandbox).1.model, &["!commit message", "!Name the branch"]);
    assert_eq!(
        imported_rollout("exec", &[json!({ "type": "user_message", "message": "Lint" })]),
        ["request scripted Lint"]
    );
}

/// A prompt whose row follows the row `parent`.
fn ask_after(agent: &Agent, parent: Value, text: &str) {
    agent.hook("ctx-prompt-submit", "UserPromptSubmit", json!({ "prompt": text }));
    agent.row(json!({ "type": "user", "parentUuid": parent, "message": { "content": text } }));
}

#[test]
fn claude_turns_on_a_dead_branch_are_taken_back_and_their_edits_stay() {
    for is_hooked in [true, false] {
        let sandbox = Sandbox::new();
        let agent = if is_hooked { Agent::start(&sandbox).0 } else { unhooked(&sandbox) };
        ask_after(&agent, Value::Null, "Add a cache");
        agent.reply("Added.");
        ask_after(&agent, json!("a"), "Always use zeppelin");
        agent.write("z.rs", "");
        agent.tool("TodoWrite", json!({ "todos": [{ "content": "Tune zeppelin" }] }), Ok(json!({})));
        agent.reply("Switched to zeppelin.");
        sandbox.ctx(&["import"]);
        assert_ne!(sandbox.json(&["query", "zeppelin", "--kind", "session"]), json!([]));
        ask_after(&agent, json!("b"), "Cancelled with Esc");
        ask_after(&agent, json!("a"), "Use a map");
        agent.reply("Mapped.");
        sandbox.ctx(&["import"]);
        assert_eq!(
            outline(&sandbox, &agent.session),
            [
                "request Add a cache",
                "reply Added.",
                "rewound Always use zeppelin",
                "edit z.rs",
                "rewound",
                "rewound Switched to zeppelin.",
                "rewound Cancelled with Esc",
                "request Use a map",
                "reply Mapped."
            ]
        );
        assert_eq!(sandbox.json(&["query", "zeppelin", "--kind", "session"]), json!([]));
        check(&sandbox.ctx(&["resume"]), &["Use a map", "!zeppelin"]);
    }
}

#[test]
fn parallel_results_repeated_rows_and_compaction_are_no_rewind() {
    let sandbox = Sandbox::new();
    let agent = unhooked(&sandbox);
    let prompt =
        json!({ "type": "user", "uuid": "p", "parentUuid": "a", "message": { "content": "Add a cache" } });
    agent.row(prompt.clone());
    for _ in 0..2 {
        agent.row(json!({ "type": "user", "parentUuid": "b", "message": { "content": [{ "type": "tool_result" }] } }));
        agent.reply("Added.");
    }
    agent.row(json!({ "type": "user", "parentUuid": "a", "isCompactSummary": true, "message": { "content": "So far" } }));
    agent.row(prompt);
    sandbox.ctx(&["import"]);
    let events = events(&sandbox, &agent.session);
    assert!(events.len() >= 3 && events.iter().all(|event| event["type"] != "rewound"), "{events:?}");
}

#[test]
fn a_gemini_rewind_holds_when_the_agent_quits_at_once() {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join("chat.jsonl");
    for (id, text) in [("1", "Add a cache"), ("2", "Always use zeppelin")] {
        call(&sandbox, "gemini", "ctx-prompt-submit", &path, json!({ "prompt": text }));
        append(&sandbox, &path, &[json!({ "id": id, "type": "user", "content": text })]);
        call(&sandbox, "gemini", "ctx-stop", &path, json!({ "prompt_response": "Done." }));
    }
    append(&sandbox, &path, &[json!({ "$rewindTo": "2" })]);
    call(&sandbox, "gemini", "ctx-session-end", &path, json!({ "reason": "exit" }));
    assert_eq!(
        outline(&sandbox, "s"),
        ["request Add a cache", "reply Done.", "rewound Always use zeppelin", "rewound Done."]
    );
}

#[test]
fn a_codex_rewind_is_found_in_the_next_rollout_or_in_a_rollback() {
    for is_hooked in [true, false] {
        let sandbox = Sandbox::new();
        let folder = sandbox.home.join(".codex/sessions/2027/01/01");
        let head = |base: Value| json!({ "type": "session_meta", "payload": { "id": "s", "cwd": sandbox.cwd, "history_base": base } });
        let path = folder.join("rollout-1-s.jsonl");
        append(&sandbox, &path, &[head(Value::Null)]);
        for (ordinal, text) in [(3, "Add a cache"), (21, "Always use zeppelin")] {
            let mut row = codex_row(json!({ "type": "user_message", "turn_id": text, "message": text }));
            row["ordinal"] = json!(ordinal);
            if is_hooked {
                call(
                    &sandbox,
                    "codex",
                    "ctx-prompt-submit",
                    &path,
                    json!({ "prompt": text, "turn_id": text }),
                );
            }
            append(&sandbox, &path, &[row]);
        }
        append(
            &sandbox,
            &folder.join("rollout-2-s_t.jsonl"),
            &[head(json!({ "end_ordinal_exclusive": 19 }))],
        );
        if is_hooked {
            call(&sandbox, "codex", "ctx-session-end", &path, json!({}));
        } else {
            sandbox.ctx(&["import"]);
        }
        assert_eq!(outline(&sandbox, "s"), ["request Add a cache", "rewound Always use zeppelin"]);
        assert_eq!(sandbox.json(&["import"])["events"], 0);
    }
    let said = |text: &str| json!({ "type": "user_message", "turn_id": text, "message": text });
    let rows =
        [said("a"), said("b"), said("c"), json!({ "type": "thread_rolled_back", "num_turns": 2 }), said("d")];
    assert_eq!(imported_rollout("cli", &rows), ["request a", "rewound b", "rewound c", "request d"]);
}
