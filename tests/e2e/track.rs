//! Topics, threads, decisions, reviews and status.

use serde_json::Value;

use crate::agent::{Agent, check};
use crate::recall::{handoff, project};
use crate::sandbox::Sandbox;

fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn topics_emerge_from_streams_tags_branches_and_paths() {
    let sandbox = project();
    sandbox.write(
        "docs/solutions/pool.md",
        "---\ntags: [pooling]\n---\n# The OAuth login hangs\n\nClose the pool.\n",
    );
    sandbox.git(&["checkout", "-q", "-b", "feat/dark-mode"]);
    for request in ["Write the CSV columns", "Quote the commas"] {
        let (mut agent, _) = Agent::start(&sandbox);
        agent.prompt(request);
        agent.write("src/export/csv.rs", request);
    }
    let names = each(&sandbox.json(&["topic", "list"]), "name");
    for name in ["limits", "invoices", "pooling", "dark-mode", "export"] {
        assert!(names.iter().any(|known| known == name), "{name} in {names:?}");
    }
    assert_eq!(names.len(), 5, "only the project's own: {names:?}");
    check(&sandbox.ctx(&["topic", "list"]), &["!executing"]);
    assert_eq!(sandbox.json(&["topic", "show", "export"])["stage"], "executing");
    assert_eq!(sandbox.json(&["topic", "show", "invocies"])["name"], "invoices");
    assert_eq!(sandbox.json(&["topic", "show", "gateway bursts"])["name"], "limits");
    let missing = sandbox.try_ctx(&["topic", "show", "zebra"]);
    assert_eq!(missing.code, 1);
    check(&missing.stderr, &["zebra", "ctx topic list"]);
}

#[test]
fn a_stage_follows_the_evidence_unless_it_is_set() {
    let sandbox = Sandbox::new();
    let steps = [
        (("question", "Which queue should carry webhooks?"), "exploring"),
        (("decision", "Payloads are signed"), "crystallizing"),
        (("decision", "The SQS queue will carry webhooks"), "crystallizing"),
        (("done", "Wrote the consumer"), "executing"),
    ];
    for (days_ago, (line, stage)) in (1..5).rev().zip(steps) {
        handoff(&sandbox, days_ago, "hooks", &[("goal", "Deliver events"), line]);
        assert_eq!(sandbox.json(&["topic", "show", "hooks"])["stage"], stage);
    }
    sandbox.ctx(&["topic", "add", "Hooks", "--stage", "refining", "--keyword", "callback,fanout"]);
    sandbox.ctx(&["topic", "add", "hooks", "--alias", "events"]);
    let topic = sandbox.json(&["topic", "show", "fanout"]);
    assert_eq!((&topic["stage"], &topic["aliases"][0]), (&"refining".into(), &"events".into()));
    sandbox.ctx(&["topic", "add", "hooks", "--replace"]);
    assert_eq!(sandbox.json(&["topic", "show", "hooks"])["stage"], "executing");
    assert_eq!(sandbox.try_ctx(&["topic", "add", "../"]).code, 1);
}

#[test]
fn resolving_keeps_the_counts_true_and_outlives_the_index() {
    let sandbox = project();
    let topic = sandbox.json(&["topic", "show", "limits"]);
    assert_eq!(topic["days_since_visit"], 3);
    assert_eq!(each(&topic["decisions"], "text"), ["Use Postgres for the limiter counters"]);
    let (questions, decisions) = (each(&topic["open_questions"], "id"), each(&topic["decisions"], "id"));
    assert_eq!(questions.len(), 2);

    check(&sandbox.ctx(&["resolve", &questions[0], "--answer", "Yes, ten times"]), &["is now closed"]);
    check(&sandbox.ctx(&["resolve", &questions[0]]), &["was already closed"]);
    check(&sandbox.ctx(&["resolve", &decisions[0]]), &["is now superseded"]);
    std::fs::remove_dir_all(sandbox.store.join("cache")).unwrap();
    check(
        &sandbox.ctx(&["topic", "show", "limits"]),
        &["1 open question, 1 decision", "quota? → Yes, ten times", "refill", "!quota?\n"],
    );
    check(&sandbox.ctx(&["decisions", "admin quota"]), &["higher quota? → Yes, ten times"]);
    check(
        &sandbox.try_ctx(&["resolve", &each(&topic["notes"], "id")[0]]).stderr,
        &["is a whole", "ctx show"],
    );
}

#[test]
fn decisions_come_latest_first_and_a_recap_oldest_first() {
    let sandbox = project();
    let found = sandbox.json(&["decisions", "limiter counters"]);
    assert_eq!(each(&found["decisions"], "state"), ["open", "superseded"]);
    assert_eq!(found["decisions"][1]["settled_by"], found["decisions"][0]["id"]);
    assert_eq!(sandbox.ctx(&["decisions", "zebra"]), "");
    let dates = each(&sandbox.json(&["topic", "recap", "limits"])["line"], "date");
    assert!(dates.len() == 5 && dates.is_sorted(), "{dates:?}");
}

#[test]
fn the_cost_of_a_switch_uses_the_whole_range() {
    let sandbox = project();
    let open =
        ["Paint hat", "Paint boots", "Paint scarf", "Paint gloves", "Paint belt"].map(|step| ("next", step));
    handoff(&sandbox, 0, "mascot", &[&[("goal", "Draw a mascot"), ("done", "Outline")], &open[..]].concat());
    handoff(&sandbox, 0, "sketches", &[("goal", "Look at how others draw a mascot")]);
    handoff(&sandbox, 30, "archive", &[("goal", "Archive old orders")]);
    let cost = |from, to| sandbox.json(&["topic", "switch", to, "--from", from])["cost"].as_f64().unwrap();
    assert_eq!(cost("mascot", "archive"), 1.0);
    assert_eq!(cost("limits", "limits"), 0.0);
    assert!(cost("sketches", "mascot") < 0.1);
    assert!((0.3..0.7).contains(&cost("limits", "invoices")));
    check(
        &sandbox.ctx(&["topic", "switch", "archive", "--from", "mascot"]),
        &["costs 1.00 (high)", "Paint belt"],
    );
}

#[test]
fn threads_go_dormant_and_then_die_in_the_reviews() {
    let sandbox = Sandbox::new();
    for (day, request) in
        [("01", "Archive old orders"), ("10", "Draw a mascot"), ("19", "Translate the checkout")]
    {
        let shell = sandbox.at(&format!("2027-03-{day}T09:00:00Z"));
        let (mut agent, _) = Agent::start(&shell);
        agent.prompt(request);
        agent.tool(
            "TodoWrite",
            serde_json::json!({ "todos": [{ "content": "Finish the second half", "status": "pending" }] }),
            Ok(().into()),
        );
    }
    let today = sandbox.at("2027-03-20T09:00:00Z");
    today.ctx(&["work", "add", "Renew the certificate", "--due", "2027-03-18"]);
    assert_eq!(
        each(&today.json(&["threads"]), "title"),
        ["Translate the checkout", "Draw a mascot", "Archive old orders"]
    );
    assert_eq!(each(&today.json(&["threads", "--dormant", "14"]), "title"), ["Archive old orders"]);
    check(
        &today.ctx(&["review"]),
        &["Renew the certificate", "Open threads", "Dormant", "Finish the second half", "!Dying"],
    );

    check(
        &Agent::start(&today).1.user,
        &["1 open thread, 2 dormant threads, 1 work item due (Renew", "ctx review"],
    );
    check(&Agent::start(&today).1.user, &["!ctx review"]);
    check(&Agent::start(&today.at("2027-03-21T09:00:00Z")).1.user, &["ctx review"]);

    for query in ["mascot colours", "Mascot colour", "orders"] {
        today.ctx(&["query", query]);
    }
    handoff(&sandbox, 0, "limits", &[("goal", "Limit bursts"), ("outcome", "FAILED")]);
    let weekly = today.json(&["review", "--weekly"]);
    assert_eq!(each(&weekly["dying"], "title"), ["Archive old orders"]);
    assert_eq!(each(&weekly["repeated_queries"], "text"), ["Mascot colour"]);
    let that_week = sandbox.at("2027-03-11T09:00:00Z").ctx(&["review", "--weekly"]);
    check(&that_week, &["FAILED: 1", "limits: ", "1 setback"]);
    check(&today.folder("").ctx(&["review", "--all-projects"]), &["Review of app", "Archive old orders"]);
}

#[test]
fn a_handoff_from_a_clone_is_an_open_thread() {
    let sandbox = Sandbox::new();
    sandbox
        .write("docs/handoffs/2027-03-01-export.md", "# CSV export\n\n## Next steps\n- Quote the commas\n");
    assert_eq!(each(&sandbox.json(&["threads"]), "next_step"), ["Quote the commas"]);
}

#[test]
fn status_tells_what_is_saved_and_whether_capture_works() {
    let sandbox = Sandbox::new().at("2027-03-10T09:00:00Z");
    check(&sandbox.ctx(&["status"]), &["not installed", "ctx init", "nothing yet"]);
    check(&sandbox.ctx(&[]), &["app on main", "ctx init", "ctx --help"]);
    check(&sandbox.try_ctx(&["why"]).stderr, &["No prompt"]);

    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("Draw a mascot");
    agent.write("mascot.svg", "");
    agent.reply("Drawn.");
    let later = sandbox.at("2027-03-10T09:05:00Z");
    check(
        &later.ctx(&["status"]),
        &["working", "1 conversation", "5 minutes ago", "Draw a mascot", "CONTINUITY-"],
    );
    check(&later.ctx(&[]), &["Open threads", "Draw a mascot"]);

    let unseen = std::fs::File::create(agent.transcript().with_file_name("unseen.jsonl")).unwrap();
    unseen.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(7200)).unwrap();
    check(&later.ctx(&["status"]), &["failing", "since its last hook"]);
    crate::sandbox::run(&mut later.command("ctx-stop"), b"not json");
    check(&later.ctx(&["status"]), &["failing", "ctx-stop failed"]);
    later.ctx(&["off"]);
    assert_eq!(later.json(&["status"])["capture"]["state"], "off");
}

#[test]
fn the_weekly_review_says_what_the_user_shipped() {
    let sandbox = Sandbox::new();
    sandbox.git(&["config", "user.email", "me+ctx@example.com"]);
    for (author, subject) in
        [("Me <me+ctx@example.com>", "Load a config file"), ("Other <other@example.com>", "Paint the shed")]
    {
        sandbox.git(&["commit", "-q", "--allow-empty", "--author", author, "-m", subject]);
    }
    check(&sandbox.ctx(&["review", "--weekly"]), &["Shipped", "Load a config file", "!shed"]);
}

#[test]
fn only_the_latest_real_handoff_of_a_stream_stays_open() {
    let sandbox = Sandbox::new();
    for (name, rest) in [
        ("old", "session: a\ndate: 2026-01-01\n---\nnext: one"),
        ("same-day-1", "session: a\ndate: 2026-01-02\n---\nnext: two"),
        ("same-day-2", "session: a\ndate: 2026-01-02\n---\nnext: three"),
        ("stub", "session: a\ndate: 2026-01-03\n---\n## Session End\nUpdated: 2026-01-03"),
        ("own", "ctx: 1\nid: aaaaaaaaaaaa\ntopic: a\ndate: 2026-01-04\n---\n## Next\n- four"),
        ("sequel", "ctx: 1\ntopic: a\ndate: 2026-01-05\ncontinues: aaaaaaaaaaaa\n---\n## Next\n- five"),
    ] {
        sandbox.write(format!("docs/handoffs/{name}.md"), format!("---\n{rest}\n"));
    }
    let threads = sandbox.json(&["threads"]);
    let steps: Vec<_> = threads.as_array().unwrap().iter().map(|thread| &thread["next_step"]).collect();
    assert_eq!(steps, ["five", "three"]);
}

#[test]
fn a_listing_of_many_threads_follows_each_change() {
    let sandbox = Sandbox::new();
    let start = |number| sandbox.json(&["ledger", "new", &format!("Job {number}"), "--next", "Begin"]);
    let started: Vec<_> = (0..20).map(start).collect();
    let listed = || sandbox.ctx(&["threads", "--json"]);
    assert_eq!([listed(), listed()].map(|text| text.matches("\"next_step\": \"Begin\"").count()), [20, 20]);
    sandbox.ctx(&["ledger", "done", started[0]["id"].as_str().unwrap()]);
    let ledger = started[1]["path"].as_str().unwrap();
    sandbox.write(ledger, sandbox.read(ledger).replace("Begin", "Go on"));
    let after = listed();
    assert_eq!(
        ["\"next_step\": \"Begin\"", "\"next_step\": \"Go on\""].map(|step| after.matches(step).count()),
        [18, 1]
    );
}
