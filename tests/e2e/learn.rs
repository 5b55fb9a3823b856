//! Lessons, precedent, plan checks, proposals, rules and guards.

use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::sandbox::{self, Sandbox};

const MOCKS: [&str; 3] = [
    "Mocking the database in tests hid a broken migration",
    "A mock database in the tests masked a schema error",
    "Tests against a mocked database passed while production broke",
];
pub const TASKS: [&str; 4] = [
    "Index the orders table",
    "Export monthly invoices",
    "Translate the settings page",
    "Resize avatar uploads",
];

/// Writes a handoff of its own thread, and returns its id.
pub fn handoff(sandbox: &Sandbox, goal: &str, more: &[&str]) -> String {
    let created = sandbox.json(&[&["handoff", "create", "--private", "--goal", goal], more].concat());
    created["id"].as_str().unwrap().to_owned()
}

fn learn(sandbox: &Sandbox, flag: &str, lessons: &[&str]) -> Vec<String> {
    lessons.iter().zip(TASKS).map(|(lesson, task)| handoff(sandbox, task, &[flag, lesson])).collect()
}

fn proposals(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["learnings", "compound"]).as_array().unwrap().clone()
}

#[track_caller]
pub fn only_proposal(sandbox: &Sandbox) -> (String, Value) {
    let mut proposals = proposals(sandbox);
    assert_eq!(proposals.len(), 1, "{proposals:#?}\n{}", sandbox.ctx(&["learnings", "list"]));
    (proposals[0]["id"].as_str().unwrap().to_owned(), proposals.remove(0))
}

/// Returns the file that was written first.
fn accept(sandbox: &Sandbox, id: &str, more: &[&str]) -> String {
    sandbox.json(&[&["learnings", "accept", id], more].concat())["files"][0]["path"]
        .as_str()
        .unwrap()
        .to_owned()
}

pub fn converse(sandbox: &Sandbox, task: &str, work: impl FnOnce(&mut Agent)) {
    let (mut agent, _) = Agent::start(sandbox);
    agent.prompt(task);
    work(&mut agent);
    agent.reply("That is all.");
    agent.end("other");
}

fn asks(agent: &Agent, tool: &str, input: Value) -> bool {
    agent.before_tool(tool, input).raw["hookSpecificOutput"]["permissionDecision"] == "ask"
}

pub fn flagged(sandbox: &Sandbox, plan: &str) -> Vec<u64> {
    let ran = sandbox::run(sandbox.command("ctx").args(["plan", "check", "-", "--json"]), plan.as_bytes());
    let findings: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(ran.code, i32::from(!findings.is_empty()));
    findings.iter().map(|finding| finding["line"].as_u64().unwrap()).collect()
}

#[test]
fn a_lesson_of_three_threads_becomes_a_rule_and_is_watched() {
    let sandbox = Sandbox::new().at("2026-01-01T00:00:00Z");
    learn(&sandbox, "--failed", &MOCKS[..2]);
    assert!(proposals(&sandbox).is_empty());
    handoff(&sandbox, TASKS[2], &["--failed", MOCKS[2], "--outcome", "SUCCEEDED"]);
    let (id, proposal) = only_proposal(&sandbox);
    assert_eq!((&proposal["kind"], proposal["sources"].as_array().unwrap().len()), (&json!("rule"), 3));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

    sandbox.write(".claude/rules/never-mock-the-database.md", "Mine\n");
    let file = accept(&sandbox, &id[..5], &["--text", "Never mock the database.", "--path", "tests/**"]);
    assert_eq!(sandbox.read(&file), "---\npaths:\n  - \"tests/**\"\n---\n\nNever mock the database.\n");
    assert_eq!(sandbox.read(".claude/rules/never-mock-the-database.md"), "Mine\n");
    assert!(proposals(&sandbox).is_empty());
    check(&sandbox.ctx(&["rules", "list"]), &[MOCKS[0], "has not come back", "tests/** is gone"]);

    sandbox.write("tests/a.py", "");
    let later = sandbox.at("2026-02-01T00:00:00Z");
    handoff(&later, TASKS[3], &["--failed", "The database mock in tests let a bad query through"]);
    check(&later.ctx(&["rules", "list"]), &["come back 1 time", "bad query", "!Retire"]);
    check(&sandbox.at("2026-12-01T00:00:00Z").ctx(&["rules", "list"]), &["stale"]);
    later.ctx(&["rules", "mark", &id, "Harmful"]);
    check(&later.ctx(&["learnings", "compound"]), &["marked harmful"]);
    later.ctx(&["rules", "retire", &file]);
    assert!(!sandbox.cwd.join(file).exists() && proposals(&later).is_empty());
    assert_eq!(later.json(&["rules", "list"]), json!([]));
}

#[test]
fn groups_follow_a_lesson_that_is_reworded_by_hand() {
    let sandbox = Sandbox::new();
    let handoff = learn(&sandbox, "--failed", &MOCKS).remove(2);
    only_proposal(&sandbox);
    let path = sandbox.json(&["show", &handoff])["path"].as_str().unwrap().to_owned();
    let text = sandbox.read(&path);
    std::fs::write(&path, text.replace(MOCKS[2], "Polling the payment provider hit its rate limit")).unwrap();
    assert!(proposals(&sandbox).is_empty());
    std::fs::write(&path, text).unwrap();
    assert_eq!(only_proposal(&sandbox).1["sources"].as_array().unwrap().len(), 3);
}

#[test]
fn the_model_joins_lessons_that_share_few_words() {
    let Some(sandbox) = Sandbox::new().with_model() else { return };
    let lessons = [
        "Mocking the database in integration tests hid a broken migration",
        "Tests passed against a fake DB, but the real migration failed",
        "Stubbing out the database layer in tests masked schema errors",
        "Polling the payment provider hit its rate limit",
    ];
    learn(&sandbox, "--failed", &lessons);
    assert_eq!(only_proposal(&sandbox).1["sources"].as_array().unwrap().len(), 3);
}

#[test]
fn one_thread_and_copies_count_once() {
    let sandbox = Sandbox::new();
    learn(&sandbox, "--failed", &[MOCKS[0]; 3]);
    assert!(proposals(&sandbox).is_empty());

    let other = Sandbox::new();
    let (mut agent, _) = Agent::start(&other);
    agent.prompt(TASKS[0]);
    for (number, lesson) in MOCKS.iter().enumerate() {
        handoff(&agent.shell, TASKS[0], &["--failed", lesson]);
        sandbox.write(
            format!("thoughts/handoffs/auth/{number}.md"),
            format!("# A\n## What Failed\n- {lesson}\n"),
        );
    }
    assert!(proposals(&other).is_empty() && proposals(&sandbox).is_empty());
}

#[test]
fn opposite_lessons_are_a_conflict() {
    let sandbox = Sandbox::new();
    let lessons = [
        "Use Redis for sessions",
        "Always use Redis for user sessions",
        "Use Redis to store sessions",
        "Never use Redis for sessions",
    ];
    learn(&sandbox, "--decision", &lessons);
    assert!(proposals(&sandbox).is_empty());
    check(&sandbox.ctx(&["learnings", "compound"]), &["Conflict", lessons[0], lessons[3]]);
    let conflicts = sandbox.json(&["learnings", "compound", "--conflicts"]);
    let sides = conflicts[0]["sides"].as_array().unwrap();
    let odd = sides.iter().find(|side| side[0]["text"] == lessons[3]).unwrap();
    sandbox.ctx(&["resolve", odd[0]["id"].as_str().unwrap()]);
    only_proposal(&sandbox);
}

#[test]
fn what_is_said_already_or_was_rejected_is_left_out() {
    let sandbox = Sandbox::new();
    learn(&sandbox, "--failed", &MOCKS);
    sandbox.write("CLAUDE.md", "\u{feff}# Tests\r\n\r\n- **Never** mock the database in tests.\r\n");
    assert!(proposals(&sandbox).is_empty());
    sandbox.write("CLAUDE.md", "Run the tests with pytest.\n");
    sandbox.ctx(&["learnings", "reject", &only_proposal(&sandbox).0]);
    handoff(
        &sandbox.at("2020-01-01T00:00:00Z"),
        TASKS[3],
        &["--failed", "The database mock in tests let a bad query through"],
    );
    std::fs::remove_dir_all(sandbox.store.join("cache")).unwrap();
    assert!(proposals(&sandbox).is_empty());
    check(&sandbox.try_ctx(&["learnings", "accept", "abc"]).stderr, &["no open proposal"]);
}

#[test]
fn a_block_in_agents_md_comes_and_goes_without_a_trace() {
    for original in ["# Mine\r\n\r\nKeep this.\r\n", "No line end"] {
        let sandbox = Sandbox::new();
        learn(&sandbox, "--failed", &MOCKS);
        sandbox.write("AGENTS.md", original);
        let (id, _) = only_proposal(&sandbox);
        assert_eq!(accept(&sandbox, &id, &["--text", "Start Postgres."]), "AGENTS.md");
        check(&sandbox.read("AGENTS.md"), &[original, "<!-- ctx:rule", "Start Postgres."]);
        sandbox.ctx(&["rules", "retire", &id]);
        assert_eq!(sandbox.read("AGENTS.md"), original);
    }
}

#[test]
fn a_link_cannot_lead_a_rule_out_of_the_project() {
    let sandbox = Sandbox::new();
    learn(&sandbox, "--failed", &MOCKS);
    std::os::unix::fs::symlink(sandbox.folder("outside").cwd, sandbox.cwd.join(".claude")).unwrap();
    check(&sandbox.try_ctx(&["learnings", "accept", &only_proposal(&sandbox).0]).stderr, &["leads outside"]);
    only_proposal(&sandbox);
}

#[test]
fn a_repeated_procedure_becomes_a_skill() {
    let sandbox = Sandbox::new();
    let lessons = [
        "To release: bump the version, update the changelog, then push the tag",
        "Release by bumping the version, editing the changelog by hand, then pushing a signed tag",
        "For a quick release, first bump the version, then write the changelog, then tag and push",
    ];
    learn(&sandbox, "--worked", &lessons);
    let file = accept(&sandbox, &only_proposal(&sandbox).0, &[]);
    assert!(file.starts_with(".claude/skills/") && file.ends_with("/SKILL.md"), "{file}");
    check(&sandbox.read(file), &["name: ", "description: ", "\n3. "]);
}

#[test]
fn a_lesson_of_several_projects_is_the_users_and_leaks_no_words() {
    let sandbox = Sandbox::new();
    handoff(&sandbox, TASKS[0], &["--failed", MOCKS[0]]);
    handoff(&sandbox.repo("shop"), TASKS[1], &["--failed", MOCKS[1]]);
    handoff(&sandbox.repo("blog"), TASKS[2], &["--failed", MOCKS[2]]);
    let (id, proposal) = only_proposal(&sandbox);
    check(&proposal.to_string(), &["\"scope\":\"user\"", MOCKS[0], "!schema", "!production"]);
    check(&sandbox.ctx(&["learnings", "compound", "--all-projects"]), &[MOCKS[1]]);
    assert!(accept(&sandbox, &id, &[]).starts_with(sandbox.home.join(".claude/rules").to_str().unwrap()));
    assert!(proposals(&sandbox.folder("shop")).is_empty());
}

#[test]
fn repeated_constraints_become_a_rule_that_the_next_start_mentions_once() {
    let sandbox = Sandbox::new();
    for (task, correction) in TASKS.iter().zip(["no, use pnpm", "No, we use pnpm here", "use pnpm, not npm"])
    {
        converse(&sandbox, task, |agent| {
            drop(agent.shell.ctx(&["ledger", "update", "--constraint", correction]))
        });
    }
    sandbox.ctx(&["catch-up"]);
    check(&Agent::start(&sandbox).1.user, &["1 new proposal"]);
    check(&Agent::start(&sandbox).1.user, &["!proposal"]);
    check(only_proposal(&sandbox).1["text"].as_str().unwrap(), &["pnpm"]);
}

#[test]
fn only_an_accepted_guard_asks() {
    let sandbox = Sandbox::new();
    for task in &TASKS[..3] {
        converse(&sandbox, task, |agent| {
            agent.ran("npm install", 1, "npm ERR! unsupported protocol workspace:");
            agent.ran("pnpm install", 0, "ok");
        });
    }
    let (id, proposal) = only_proposal(&sandbox);
    assert_eq!(
        (&proposal["kind"], &proposal["guard"]),
        (&json!("hook"), &json!({ "command": "npm install" }))
    );
    let (agent, _) = Agent::start(&sandbox);
    let run = |command: &str| asks(&agent, "Bash", json!({ "command": command }));
    assert!(!run("npm install"));

    accept(&sandbox, &id, &[]);
    std::fs::remove_dir_all(sandbox.store.join("cache")).unwrap();
    assert!(run("cd web && CI=1 npm install left-pad"));
    assert!(!run("pnpm install") && !run("git commit -m 'npm install'"));
    sandbox.commit("Share the rule");
    sandbox.git(&["clone", "-q", ".", "../clone"]);
    let teammate = sandbox.folder("clone").with("CTX_HOME", sandbox.home.join("other store").display());
    assert!(!asks(&Agent::new(&teammate), "Bash", json!({ "command": "npm install" })));
    sandbox.ctx(&["rules", "retire", &id]);
    assert!(!run("npm install"));
}

#[test]
fn a_guard_can_ask_before_an_edit() {
    let sandbox = Sandbox::new();
    let corrections = [
        "Never edit `db/schema.sql`.",
        "Don't edit db/schema.sql by hand.",
        "no, do not touch `db/schema.sql`",
    ];
    for (task, correction) in TASKS.iter().zip(corrections) {
        converse(&sandbox, task, |agent| {
            drop(agent.shell.ctx(&["ledger", "update", "--constraint", correction]))
        });
    }
    sandbox.write("db/schema.sql", "");
    accept(&sandbox, &only_proposal(&sandbox).0, &[]);
    let (agent, _) = Agent::start(&sandbox);
    let edit = |path: &str| asks(&agent, "Edit", json!({ "file_path": sandbox.cwd.join(path) }));
    assert!(edit("db/schema.sql") && edit("db/../db/schema.sql") && !edit("db/seed.sql"));
    let runs = |command: &&str| asks(&agent, "Bash", json!({ "command": command }));
    let changing = [
        "echo x >> db/schema.sql",
        "cd db && sed -i s/a/b/ schema.sql",
        "cp a.sql db/schema.sql",
        "sudo rm -f ./db/schema.sql",
    ];
    let reading = [
        "cat db/schema.sql > copy.sql",
        "sed -n 1p db/schema.sql",
        "cp db/schema.sql a.sql",
        "psql < db/schema.sql",
    ];
    assert!(changing.iter().all(runs) && !reading.iter().any(runs));
}

#[test]
fn a_dead_end_is_mentioned_once_and_never_once_forgotten() {
    let sandbox = Sandbox::new();
    let id = handoff(
        &sandbox,
        TASKS[0],
        &["--failed", "A global lock in src/pool.rs deadlocked the zebra workers"],
    );
    converse(&sandbox, TASKS[1], |agent| {
        agent.ran("go test ./...", 1, "FAIL: wrong day");
        agent.ran("TZ=UTC go test ./...", 0, "ok");
    });
    sandbox.ctx(&["catch-up"]);
    let edit = |agent: &Agent, path: &str| {
        agent.before_tool("Edit", json!({ "file_path": sandbox.cwd.join(path) })).model
    };
    let (agent, _) = Agent::start(&sandbox);
    assert_eq!(edit(&agent, "src/main.rs"), "");
    check(&edit(&agent, "src/pool.rs"), &["<ctx-dead-end>", "global lock"]);
    assert_eq!(edit(&agent, "src/pool.rs"), "");
    let run = |command: &str| agent.before_tool("Bash", json!({ "command": command })).model;
    assert_eq!(run("TZ=UTC go test ./x"), "");
    check(&run("go test ./x"), &["TZ=UTC"]);

    sandbox.ctx(&["forget", &id]);
    sandbox
        .ctx(&["forget", sandbox.json(&["learnings", "list", "--kind", "fix"])[0]["note"].as_str().unwrap()]);
    assert_eq!(edit(&Agent::start(&sandbox).0, "src/pool.rs"), "");
    for text in ["zebra", "wrong day"] {
        assert!(sandbox.files_holding(text).iter().all(|path| !path.starts_with(&sandbox.store)), "{text}");
    }
}

#[test]
fn outcomes_are_inferred_and_never_override_a_person() {
    let sandbox = Sandbox::new();
    let work = |task, commands: &[(&str, i32)]| {
        converse(&sandbox, task, |agent| {
            agent.write(&format!("src/{}.py", task.replace(' ', "_")), task);
            commands.iter().for_each(|(command, code)| drop(agent.ran(command, *code, "")));
        })
    };
    work(TASKS[0], &[("pytest", 0), ("git commit -m 'Add it'", 0)]);
    work(TASKS[1], &[("pytest", 1)]);
    work(TASKS[2], &[("pytest", 0), ("git reset --hard", 0)]);
    sandbox.ctx(&["catch-up"]);
    let effort = |task| sandbox.json(&["plan", "precedent", task])["efforts"][0].clone();
    for (task, outcome) in TASKS.iter().zip(["SUCCEEDED", "FAILED", "FAILED"]) {
        assert_eq!(
            (&effort(task)["outcome"], &effort(task)["outcome_inferred"]),
            (&json!(outcome), &json!(true)),
            "{task}"
        );
    }
    let id = effort(TASKS[1])["id"].as_str().unwrap().to_owned();
    sandbox.ctx(&["handoff", "mark", &id, "SUCCEEDED"]);
    sandbox.ctx(&["catch-up"]);
    assert_eq!(
        (&effort(TASKS[1])["outcome"], &effort(TASKS[1])["outcome_inferred"]),
        (&json!("SUCCEEDED"), &json!(false))
    );
}

#[test]
fn precedent_has_a_tally_and_reaches_an_agent_that_starts_to_plan() {
    let sandbox = Sandbox::new();
    for goal in ["Add auth to the API", "Refresh auth tokens", "Log auth errors"] {
        handoff(&sandbox, goal, &["--outcome", "SUCCEEDED", "--worked", "Short-lived tokens"]);
    }
    handoff(
        &sandbox,
        "Move auth to cookies",
        &["--outcome", "FAILED", "--failed", "Storing tokens in cookies broke Safari"],
    );
    handoff(&sandbox, TASKS[1], &["--outcome", "FAILED"]);
    let page = sandbox.ctx(&["plan", "precedent", "auth"]);
    check(
        &page,
        &["auth: succeeded 3, failed 1", "Worked: Short-lived", "Failed: Storing tokens", "!invoices"],
    );
    assert!(flagged(&sandbox, &page).is_empty());

    let (mut agent, _) = Agent::start(&sandbox);
    check(&agent.prompt("Rework auth cookies").model, &["!<ctx-precedent>"]);
    check(&agent.tool("EnterPlanMode", json!({}), Ok(json!({}))).model, &["<ctx-precedent>", "broke Safari"]);
    check(&agent.prompt("Make a plan for auth cookies").model, &["!<ctx-precedent>"]);
}

#[test]
fn a_plan_is_flagged_for_what_it_does_and_not_for_what_it_avoids() {
    let plain = Sandbox::new();
    handoff(
        &plain,
        TASKS[0],
        &["--failed", MOCKS[0], "--decision", "Use webhooks instead of polling the provider"],
    );
    plain.write("AGENTS.md", "Always run the linter.\n\nNever:\n- commit generated files\n");
    let plan = "# Refunds\n1. Mock the database in the tests\n2. Poll the provider every minute\n3. Skip the linter\n\
        4. Commit the generated files\n5. Do not mock the database in tests\n6. Replace polling the provider with webhooks\n\
        7. Add a database index\n8. Start Postgres instead of mocking the database in tests\n\
        ## Alternatives\n- Mock the database in the tests\n";
    for sandbox in plain.with_model().iter().chain([&plain]) {
        assert_eq!(flagged(sandbox, plan), [2, 3, 4, 5]);
    }
    plain.write("plan.md", plan.replace('\n', "\r\n"));
    check(
        &plain.try_ctx(&["plan", "check", "plan.md"]).stdout,
        &["plan.md:2: Mock", "failed approach", MOCKS[0], "AGENTS.md"],
    );
    check(&plain.try_ctx(&["plan", "check", "absent.md"]).stderr, &["cannot read the plan absent.md"]);
}

#[test]
fn the_model_tells_a_step_that_takes_the_failure_away_in_any_words() {
    let Some(sandbox) = Sandbox::new().with_model() else { return };
    handoff(&sandbox, TASKS[0], &["--failed", "A tracking pixel in the receipt email set off spam filters"]);
    handoff(&sandbox, TASKS[1], &["--failed", "Removing the upload size limit filled the disk"]);
    let plan = "- Put a tracking pixel in the receipt email\n- Strip the tracking pixel from the receipt email\n\
        - Get rid of the tracking pixel in the receipt email\n- Take out the upload size limit\n";
    assert_eq!(flagged(&sandbox, plan), [1, 4]);
}

#[test]
fn what_an_instruction_file_only_labels_or_describes_is_no_rule() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "AGENTS.md",
        "**Fixtures (shared)**\n\nThese instructions hold for everybody who makes changes in this\nmonorepo.\n\n\
        Scripts run from the caller's plugin folder, not the plugin folder.\n\n\
        For scratch space that later runs by the same user have to find again, pick a stable prefix, not `mktemp -d`.\n\n\
        Sign each release tarball.\n\n\
        Whoever prepares a release on a machine of their own must never\npublish unsigned tarballs.\n",
    );
    let plan = "- Add no fixtures\n- Works without a monorepo\n- Copy scripts to the plugin folder\n\
        - Run `mktemp -d` for the demo\n- Ship without signing the release tarball\n- Publish unsigned tarballs\n";
    assert_eq!(flagged(&sandbox, plan), [5, 6]);
}

#[test]
fn one_identifier_in_common_is_no_repeat() {
    let sandbox = Sandbox::new();
    handoff(
        &sandbox,
        TASKS[0],
        &["--failed", "Tried blocking calls in `RetryQueueWorker`: the pool ran dry"],
    );
    let plan = "- Document `RetryQueueWorker`\n- Make blocking calls in `RetryQueueWorker`\n";
    assert_eq!(flagged(&sandbox, plan), [2]);
}

#[test]
fn a_repeat_in_other_words_is_flagged_or_at_least_shown_to_the_agent() {
    let Some(sandbox) = Sandbox::new().with_model() else { return };
    let failures = [
        "Keeping login sessions in Redis signed everyone out whenever it evicted keys",
        "Tried resizing photos inside the upload request; large ones timed out at the proxy",
    ];
    learn(&sandbox, "--failed", &failures);
    sandbox.ctx(&["index"]);
    let repeat = "- Store each user's auth state in the Redis cache\n";
    let faint = "- Shrink each image before the POST handler responds\n";
    let sound = "- Add a currency column to invoices\n";
    assert_eq!(flagged(&sandbox, &format!("{sound}{repeat}{faint}")), [2]);
    assert!(flagged(&sandbox, "- Store auth state in Postgres instead of Redis\n").is_empty());

    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("go on");
    assert_eq!(agent.write("docs/plans/a.md", sound).model, "");
    let heard = agent.write("docs/plans/a.md", &format!("{sound}{faint}"));
    check(&heard.model, &["Shrink each image", failures[1], "!Redis"]);
    assert_eq!(heard.user, "");
    assert_eq!(agent.write("docs/plans/a.md", &faint.replace("each", "every")).model, "");
}

#[test]
fn a_plan_that_is_written_or_submitted_gets_advice_once() {
    let sandbox = Sandbox::new();
    handoff(&sandbox, TASKS[0], &["--failed", MOCKS[0]]);
    let plan = "# Refunds\n\n- Mock the database in the tests\n";
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("Add refunds");
    check(&agent.write("docs/plans/refunds.md", plan).model, &["<ctx-plan-check>", MOCKS[0]]);
    assert_eq!(agent.before_tool("ExitPlanMode", json!({ "plan": plan })).model, "");
    let heard = Agent::start(&sandbox).0.before_tool("ExitPlanMode", json!({ "plan": plan }));
    check(&heard.raw.to_string(), &[MOCKS[0], "!permissionDecision"]);
}
