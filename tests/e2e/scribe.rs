//! The scribe, as an agent's shim calls it.

use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::compaction::shim;
use crate::sandbox::Sandbox;

fn start() -> Agent {
    let sandbox = Sandbox::new().at("2027-01-04T09:00:00Z");
    sandbox.ctx(&["config", "set", "scribe", "true"]);
    Agent::start(&sandbox).0
}

fn wait_until(agent: &mut Agent, time: &str) {
    agent.shell = agent.shell.at(&format!("2027-01-{time}:00Z"));
}

fn ask(agent: &Agent) -> Value {
    shim(agent, "ask", json!({ "warm": true }))
}

/// Plays a turn that commits.
fn work(agent: &mut Agent, time: &str) {
    wait_until(agent, time);
    agent.prompt("Fix the login timeout");
    agent.ran("git commit -m 'Raise it'", 0, &format!("[main 4e1{}{}] Raise it", &time[3..5], &time[6..]));
    agent.reply("Committed.");
}

fn answer(agent: &Agent, question: &Value, decisions: &[&str], next: &str) -> bool {
    let notes = json!({ "title": "Timeouts", "goal": "Logins last", "decisions": decisions, "constraints": ["No new crates"],
        "dead_ends": ["Retries hid it"], "corrections": ["It is seconds"], "next": next });
    let tokens = json!({ "input": 300, "cached": 9_000, "output": 80 });
    shim(
        agent,
        "answer",
        json!({ "ticket": question["ticket"], "text": notes.to_string(), "tokens": tokens }),
    ) == true
}

#[test]
fn it_asks_after_work_while_the_cache_is_warm_and_within_its_limits() {
    let mut agent = start();
    agent.shell.ctx(&["config", "set", "scribe_daily_limit", "2"]);
    agent.turn("What does the session store do?", "It keeps sessions.");
    assert!(ask(&agent).is_null());
    work(&mut agent, "04T09:01");
    assert!(shim(&agent, "ask", json!({ "warm": false })).is_null());
    assert!(ask(&agent).is_object());
    for (time, is_asked) in [("04T09:10", false), ("04T09:11", true), ("04T20:00", false), ("05T09:02", true)]
    {
        work(&mut agent, time);
        assert_eq!(ask(&agent).is_object(), is_asked, "{time}");
    }
    wait_until(&mut agent, "06T10:00");
    agent.shell.ctx(&["config", "set", "scribe", "false"]);
    agent.prompt("Split the store");
    (0..5).for_each(|index| drop(agent.write(&format!("part{index}.py"), "")));
    agent.reply("Split.");
    assert!(ask(&agent).is_null());
    agent.shell.ctx(&["config", "set", "scribe", "true"]);
    assert!(ask(&agent).is_object());
}

#[test]
fn its_lines_replace_its_own_and_never_a_persons() {
    let mut agent = start();
    work(&mut agent, "04T09:01");
    assert!(answer(&agent, &ask(&agent), &["Use a cookie", "Drop the cache"], "Tell ops"));
    let brief = agent.shell.ctx(&["resume"]);
    check(
        &brief,
        &[
            "Timeouts — Logins last",
            "No new crates",
            "Retries hid it",
            "It is seconds",
            "from the agent's scribe",
        ],
    );
    assert_eq!(agent.shell.json(&["status"])["thread"]["title"], "Timeouts");

    let closed = &brief.split_once("Drop the cache [").unwrap().1[..6];
    agent.shell.ctx(&["resolve", closed]);
    agent.shell.ctx(&["ledger", "update", "--goal", "My goal", "--decision", "Thirty seconds"]);
    agent.shell.ctx(&["handoff", "create", "--private", "--now", "My task", "--next", "My step"]);
    check(&agent.shell.ctx(&["resume"]), &["My goal", "!Logins last", "!Tell ops"]);
    work(&mut agent, "04T09:20");
    let question = ask(&agent);
    check(question["prompt"].as_str().unwrap(), &["Thirty seconds", "Retries hid it"]);
    assert!(answer(
        &agent,
        &question,
        &["Thirty seconds", "Drop the cache", "password=hunter2hunter2"],
        "Add a test"
    ));
    work(&mut agent, "04T09:40");
    assert!(agent.shell.files_holding("hunter2").is_empty());
    check(&agent.shell.ctx(&["resume"]), &["Add a test", "!Drop the cache"]);
    assert!(answer(&agent, &ask(&agent), &[], ""));
    check(
        &agent.shell.ctx(&["resume"]),
        &["My goal", "My task", "My step", "Thirty seconds", "!Add a test", "!Logins last"],
    );
}

#[test]
fn a_malformed_or_late_answer_changes_nothing_but_the_tokens_spent() {
    let mut agent = start();
    work(&mut agent, "04T09:01");
    let question = ask(&agent);
    assert!(answer(&agent, &question, &["Use a cookie"], ""));
    assert_eq!(shim(&agent, "answer", json!({ "ticket": question["ticket"], "text": "I cannot." })), false);
    wait_until(&mut agent, "04T09:04");
    assert!(!answer(&agent, &question, &["Too late"], ""));
    work(&mut agent, "04T09:20");
    let question = ask(&agent);
    check(&agent.shell.ctx(&["resume"]), &["Use a cookie", "!Too late"]);
    agent.shell.ctx(&["ledger", "new", "--goal", "Other work"]);
    assert!(!answer(&agent, &question, &["Another thread"], ""));
    check(&agent.shell.ctx(&["status"]), &["900 in, 27000 cached and 240 out on 2 questions"]);
}

#[test]
fn it_never_asks_a_model_that_could_retell_what_must_not_be_stored() {
    let mut agent = start();
    agent.turn("Fix the login for <private>zeppelin</private>", "Looking.");
    work(&mut agent, "04T09:01");
    assert!(ask(&agent).is_null());
    agent.clear();
    agent.shell.ctx(&["off"]);
    agent.turn("We are buying zeppelin", "Noted.");
    wait_until(&mut agent, "04T09:02");
    agent.shell.ctx(&["on"]);
    work(&mut agent, "04T09:20");
    assert!(ask(&agent).is_null());
    agent.clear();
    work(&mut agent, "04T09:40");
    agent.shell.ctx(&["forget", "--text", "zeppelin", "--yes"]);
    assert!(answer(&agent, &ask(&agent), &["Buy zeppelin"], ""));
    check(&agent.shell.ctx(&["resume"]), &["Buy [forgotten]"]);
}
