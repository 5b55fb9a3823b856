//! Input at each limit and past it, under caps on memory and time.

use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::{assert_no_fault, brief, capped, fault_log, hook, size, stored, stored_text, turn};
use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

const MB: usize = 1 << 20;

/// Text of about so many bytes as JSON.
fn long(start: &str, bytes: usize, end: &str) -> String {
    format!("{start} {}{end}", "a \"quoted\" line, café\n".repeat(bytes / 26))
}

/// Appends the rows, numbered where they say `NUMBER`, until they have added so many bytes.
fn grow(path: &Path, rows: &[Value], bytes: usize) {
    let mut file = BufWriter::new(std::fs::File::options().append(true).open(path).unwrap());
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    for number in 0..bytes / lines.len() {
        file.write_all(lines.replace("NUMBER", &format!("{number:012}")).as_bytes()).unwrap();
    }
}

#[test]
fn a_payload_near_the_limit_is_recorded_by_its_ends() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    let long = |start, end| long(start, size(2, 31) * MB, end);
    hook(&agent, "ctx-prompt-submit", json!({ "prompt": long("Read this log", "and find the zebra") }));
    let write =
        json!({ "tool_name": "Write", "tool_input": { "file_path": "big.txt", "content": long("", "") } });
    hook(&agent, "ctx-pre-tool", write.clone());
    hook(&agent, "ctx-post-write", write);
    let output = json!({ "stdout": long("Building", "All 9 targets built") });
    hook(
        &agent,
        "ctx-post-write",
        json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_response": output }),
    );
    hook(&agent, "ctx-stop", json!({ "last_assistant_message": long("Here it is", "That was all") }));
    let journal = stored_text(&sandbox, "journals");
    check(
        &journal,
        &["Read this log", "find the zebra", "big.txt", "All 9 targets built", "Here it is", "That was all"],
    );
    assert_no_fault(&sandbox);
}

#[test]
fn a_transcript_line_near_the_limit_is_read_and_one_past_it_is_named() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    let say = |text: &str| agent.row(json!({ "type": "user", "message": { "content": text } }));
    let input = json!({ "file_path": "big.txt", "content": long("", size(13, 31) * MB, "") });
    let call = json!({ "type": "tool_use", "id": "t", "name": "Write", "input": input });
    say("Port the parser to Rust");
    agent.row(json!({ "type": "assistant", "message": { "content": [call] } }));
    agent.row(
        json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "tool_use_id": "t" }] } }),
    );
    check(&brief(&agent), &["Port the parser to Rust"]);

    // A hole in the file reads as one line of zeros, and costs no time to write.
    let mut file = std::fs::File::options().append(true).open(agent.transcript()).unwrap();
    file.set_len(file.metadata().unwrap().len() + 33 * MB as u64).unwrap();
    file.write_all(b"\n").unwrap();
    say("Now port the printer");
    check(&brief(&agent), &["Now port the printer"]);
    check(&fault_log(&sandbox), &["limit of 32 MB"]);
    capped(&sandbox, &["import"]).success();
    check(&stored_text(&sandbox, "journals"), &["big.txt"]);
}

#[test]
fn a_transcript_of_any_size_costs_the_hooks_the_same() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    agent.row(json!({ "type": "user", "message": { "content": "Port the parser to Rust" } }));
    let row = |kind, block| json!({ "type": kind, "timestamp": "2026-03-01T00:00:00Z", "message": { "content": [block] } });
    let rows = [
        row(
            "assistant",
            json!({ "type": "tool_use", "id": "NUMBER", "name": "Bash", "input": { "command": "make NUMBER" } }),
        ),
        row(
            "user",
            json!({ "type": "tool_result", "tool_use_id": "NUMBER", "content": long("", size(200_000, 6_000), "") }),
        ),
    ];
    grow(&agent.transcript(), &rows, size(1, 600) * MB);
    agent.row(json!({ "type": "user", "message": { "content": long("Now port the printer.", 2 * MB, "") } }));
    check(&brief(&agent), &["User: Port the parser to Rust", "Now port the printer"]);
    turn(&agent, "And the formatter", "Ported.");
    capped(&sandbox, &["import"]).success();
    let count = |text: String| text.matches("\"command\":\"make 0").count();
    assert_eq!(count(stored_text(&sandbox, "journals")), count(sandbox.read(agent.transcript())));
    check(&brief(&agent), &["And the formatter"]);
    assert_no_fault(&sandbox);
}

#[test]
fn a_journal_of_any_size_is_read_in_flat_memory() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser to Rust", "Started.");
    let (at, output) = (chrono::Utc::now(), long("", 1_000, ""));
    let event = json!({ "id": "NUMBER", "at": at, "type": "command", "command": "make NUMBER", "ok": true, "output": output });
    grow(&stored(&sandbox, "journals")[0], &[event], size(1, 600) * MB);
    let small = |args: &[&str]| {
        super::run_for(super::under(&sandbox, &super::caps(200), "ctx").args(args), b"", super::HUNG)
            .success()
    };
    check(&small(&["resume"]), &["Port the parser to Rust"]);
    check(&small(&["query", "parser"]), &["Port the parser to Rust"]);
    turn(&agent, "Now port the printer", "Ported.");
    check(&brief(&agent), &["User: Port the parser to Rust", "Now port the printer"]);
    assert_no_fault(&sandbox);
}

#[test]
fn notes_of_any_shape_are_read_up_to_the_limit() {
    let bytes = size(20_000, 8 * MB - 100);
    let fill = |piece: &str| piece.repeat(bytes / piece.len());
    let numbered = |line: &str| -> String {
        (0..bytes / (line.len() + 6)).map(|number| line.replace('N', &format!("{number:07}"))).collect()
    };
    let stairs = |line: &str| (0..bytes.isqrt()).map(|depth| " ".repeat(depth) + line).collect::<String>();
    let notes = [
        ("items.md", format!("## Next\n{}", numbered("- Take step N of the plan\n"))),
        ("headings.md", numbered("## Goal N\nA line\n")),
        ("line.md", format!("## Goal\n{}", fill("word "))),
        ("word.md", fill("x")),
        ("marks.md", format!("## Next\n- {}", fill("**[`<!--"))),
        ("quotes.md", fill("> ")),
        ("bullets.md", format!("## Next\n{}", fill("- "))),
        ("stairs.md", format!("## Next\n{}", stairs("- a\n"))),
        ("secrets.md", fill("password=token:<private>")),
        ("keys.yaml", numbered("keyN: value\n")),
        ("stairs.yaml", stairs("next:\n")),
        ("flow.yaml", format!("next: {}{}", "[".repeat(bytes / 2), "]".repeat(bytes / 2))),
        ("json.yaml", format!("{}1{}", "{\"a\":".repeat(bytes / 6), "}".repeat(bytes / 6))),
    ];
    let sandbox = Sandbox::new();
    for (name, text) in notes {
        let path = sandbox.write(format!("docs/handoffs/{name}"), text + "\n\nzebra\n");
        let ran = capped(&sandbox, &["query", "zebra", "--json"]);
        assert!(ran.code == 0 && (ran.stdout.contains(name) || name == "secrets.md"), "{name}: {ran:?}");
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn a_source_file_past_the_limit_is_named_and_deep_nesting_is_survived() {
    let sandbox = Sandbox::new();
    let depth = size(2_000, 500_000);
    sandbox.write("small.py", "def feed_zebra():\n    pass\n");
    sandbox.write(
        "deep.js",
        format!("function zebra() {{ return {}{}; }}\n", "[\n".repeat(depth), "]\n".repeat(depth)),
    );
    sandbox.write("large.py", "def zebra():\n    pass\n".repeat(2 * MB / 22 + 1));
    check(&capped(&sandbox, &["pack", "zebra"]).success(), &["feed_zebra", "!large.py\" lines"]);
    let pinned = capped(&sandbox, &["pack", "--file", "large.py"]);
    check(&(pinned.stdout + &pinned.stderr), &["large.py", "2 MB"]);
}

#[test]
fn deeply_nested_json_stops_no_hook() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let text = |fields| String::from_utf8(super::payload(&agent, fields)).unwrap().replace("\"DEEP\"", &deep);
    let row = json!({ "type": "user", "timestamp": "2026-03-01T00:00:00Z", "deep": "DEEP", "message": { "content": "Port the parser" } });
    sandbox.write(agent.transcript(), text(row) + "\n");
    sandbox.write(".claude/settings.json", &deep);
    sandbox
        .write(".beads/issues.jsonl", format!("{deep}\n{{\"id\":\"bd-1\",\"title\":\"Feed the zebra\"}}\n"));
    let input = text(json!({ "tool_name": "TodoWrite", "tool_input": { "todos": "DEEP" } }));
    super::run_for(
        &mut super::under(&sandbox, &super::caps(58), "ctx-post-write"),
        input.as_bytes(),
        super::HUNG,
    )
    .success();
    check(&brief(&agent), &["Port the parser"]);
    check(&capped(&sandbox, &["query", "zebra"]).success(), &["Feed the zebra"]);
    assert_no_fault(&sandbox);
}
