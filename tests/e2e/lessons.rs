//! Lessons from behaviour, candidates, and the agent's own memory files.

use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::learn::{TASKS, converse, flagged, handoff, only_proposal};
use crate::sandbox::Sandbox;
use crate::ui::terminal::Terminal;

const SCOLDINGS: [&str; 3] = [
    "ugh we dont do conventional commits here",
    "no fix(...) prefix!! normal messages please",
    "third time. no feat: stuff in commit msgs",
];

/// On three days, the agent commits and the user objects.
fn scolded(amends: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    for (day, (task, words)) in (1..).zip(TASKS.iter().zip(SCOLDINGS)) {
        converse(&sandbox.at(&format!("2026-03-0{day}T09:00:00Z")), task, |agent| {
            agent.write(&format!("src/{day}.py"), task);
            agent.ran("git commit -am 'feat: do it'", 0, "[main 1a2b3c4] feat: do it");
            agent.reply("Committed.");
            agent.prompt(words);
            if amends {
                agent.ran("git commit --amend -m 'Do it'", 0, "[main 2b3c4d5] Do it");
            }
        });
    }
    sandbox
}

fn lessons(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["learnings", "list"]).as_array().unwrap().clone()
}

#[test]
fn replies_that_had_commits_redone_are_one_proposal_in_whatever_words() {
    let sandbox = scolded(true);
    let (id, proposal) = only_proposal(&sandbox);
    check(proposal["text"].as_str().unwrap(), &SCOLDINGS);
    let listed = sandbox.ctx(&["learnings", "list", "--candidates"]);
    check(&listed, &[&id, "3 threads", "User: \"ugh", "\"feat: do it\"; then `git commit --amend`"]);
    assert_eq!(sandbox.json(&["learnings", "list", "--kind", "correction"]).as_array().unwrap().len(), 3);
    sandbox.ctx(&["learnings", "accept", &id, "--text", "Write plain commit subjects."]);
    assert_eq!(sandbox.json(&["learnings", "list", "--candidates"]), json!([]));
}

#[test]
fn replies_are_candidates_even_if_nothing_was_redone() {
    let sandbox = scolded(false);
    check(&sandbox.ctx(&["learnings", "list", "--candidates"]), &SCOLDINGS);
    check(&sandbox.try_ctx(&["learnings", "compound"]).stderr, &["list --candidates", "!Nothing to propose"]);
    let groups = sandbox.json(&["learnings", "list", "--candidates"]);
    sandbox.ctx(&["learnings", "reject", groups[0]["id"].as_str().unwrap()]);
    let rule =
        sandbox.json(&["learnings", "accept", groups[1]["id"].as_str().unwrap(), "--text", "Be plain."]);
    assert_eq!(sandbox.read(rule["files"][0]["path"].as_str().unwrap()), "Be plain.\n");
    let left = sandbox.json(&["learnings", "list", "--candidates"]);
    assert_eq!(left.as_array().unwrap().len(), groups.as_array().unwrap().len() - 2);
}

#[test]
fn a_terminal_shows_each_group_and_asks() {
    let sandbox = scolded(false);
    let mut terminal = Terminal::open(sandbox.command("ctx").args(["learnings", "compound"]), 200, 40);
    terminal.shows(&[SCOLDINGS[2], "Write a rule from this"]);
    terminal.press("j\r").shows(&["Rule:"]);
    terminal.press("Write plain commit subjects.\r").shows(&["Accepted", "No lesson here"]);
    assert!(terminal.press("q").ended().success());
    check(&sandbox.ctx(&["rules", "list"]), &["Write plain commit subjects.", SCOLDINGS[2]]);
}

#[test]
fn a_reply_in_any_language_counts_if_the_work_is_redone() {
    let sandbox = Sandbox::new();
    converse(&sandbox, TASKS[0], |agent| {
        for reply in ["ok", "commit and push", "bei uns heißen Indizes immer ix_tabelle_spalte"] {
            agent.write("db.sql", reply);
            agent.reply("Done.");
            agent.prompt(reply);
        }
        agent.write("db.sql", "ix");
    });
    let [lesson] = &lessons(&sandbox)[..] else { panic!("{:?}", lessons(&sandbox)) };
    check(&lesson.to_string(), &["\"redone\"", "heißen Indizes", "db.sql edited again"]);
}

#[test]
fn candidates_keep_to_their_budget() {
    let sandbox = Sandbox::new();
    let word = |n: u8, letter: u8| {
        format!("{}{}{}zk ", (b'a' + n / 6) as char, (b'a' + n % 6) as char, letter as char)
    };
    for (note, letters) in [("a", b"abcdefghijklmnopqrst"), ("b", b"abcdefghijklmnopuvwx")] {
        let line = |n| letters.iter().map(|letter| word(n, *letter)).collect::<String>();
        let lines: String = (0..30).map(|n| format!("- {}\n", line(n))).collect();
        sandbox.write(format!(".ctx/handoffs/{note}.md"), format!("# {note}\n## Learnings\n{lines}"));
    }
    let ran = sandbox.try_ctx(&["learnings", "list", "--candidates"]);
    assert!((4_000..=8_000).contains(&ran.stdout.len()), "{}", ran.stdout);
    check(&ran.stderr, &["There are more"]);
    assert_eq!(
        sandbox.json(&["learnings", "list", "--candidates", "--limit", "20"]).as_array().unwrap().len(),
        20
    );
}

#[test]
fn a_tested_edit_that_was_taken_back_is_a_dead_end_with_the_agents_words() {
    let reply = "The median underestimates on long tails. Backing that out.";
    for undoing in ["git checkout src/eta.py", "cd src && git restore eta.py", "git reset --hard"] {
        let sandbox = Sandbox::new();
        let (mut agent, _) = Agent::start(&sandbox);
        agent.prompt("Make the delivery estimate more robust");
        agent.write("src/eta.py", "median");
        agent.ran("pytest -q", 1, "1 failed in 0.1s");
        agent.ran(undoing, 0, "");
        agent.reply(reply);
        agent.end("other");
        sandbox.ctx(&["catch-up"]);
        let seen = [reply, "edited src/eta.py; `pytest -q` failed"];
        check(&sandbox.ctx(&["learnings", "list", "--kind", "revert"]), &seen);
        check(&sandbox.ctx(&["plan", "precedent", "robust delivery estimate"]), &seen);
        let edit = json!({ "file_path": sandbox.cwd.join("src/eta.py") });
        check(&Agent::start(&sandbox).0.before_tool("Edit", edit).model, &seen);

        sandbox.ctx(&["forget", lessons(&sandbox)[0]["note"].as_str().unwrap()]);
        assert!(sandbox.files_holding("long tails").iter().all(|path| !path.starts_with(&sandbox.store)));
    }
}

#[test]
fn wording_alone_makes_no_lesson() {
    let sandbox = Sandbox::new();
    converse(&sandbox, TASKS[0], |agent| {
        agent.write("parser.py", "");
        agent.ran("pytest", 0, "3 passed");
        agent.ran("git checkout other.py", 0, "");
        agent.ran("git checkout main", 0, "");
        agent.reply(
            "Fixing the parser caused all tests to pass. I tried a regex, but it failed, so I reverted it.",
        );
    });
    assert_eq!(lessons(&sandbox), [] as [Value; 0]);
}

#[test]
fn a_failure_is_flagged_wherever_its_account_names_the_approach() {
    for account in [
        "We hit the rate limit when polling every second",
        "Polling every second hit the rate limit",
        "Tried polling every second: rate limited",
        "Don't poll every second",
    ] {
        let plain = Sandbox::new();
        handoff(&plain, TASKS[0], &["--failed", account]);
        for sandbox in plain.with_model().iter().chain([&plain]) {
            let plan = "- Poll every second\n- Stop polling every second\n- Add a second queue\n";
            assert_eq!(flagged(sandbox, plan), [1], "{account}");
        }
    }
}

#[test]
fn naming_a_command_or_a_like_file_is_no_repeat() {
    let plain = Sandbox::new();
    let failed =
        ["--failed", "Parsing the colours in `git log --graph` was brittle", "--failed", "`npm ci` hung"];
    handoff(&plain, TASKS[0], &[&failed[..], &["--decision", "Do not add `src/export/to-pdf.ts`"]].concat());
    let plan = "- Show the user `git log --graph`\n- Add `src/export/to-csv.ts`\n- Add `src/export/to-pdf.ts`\n\
        - Install with `npm ci --silent`\n";
    for sandbox in plain.with_model().iter().chain([&plain]) {
        assert_eq!(flagged(sandbox, plan), [3, 4]);
    }
}

#[test]
fn a_failure_in_quite_other_words_is_named_and_not_flagged() {
    let Some(sandbox) = Sandbox::new().with_model() else { return };
    handoff(&sandbox, TASKS[0], &["--failed", "Thumbnails kept in the database bloated it"]);
    sandbox.write("plan.md", "- Rename the settings page\n- Put small preview images in a blob column\n");
    let ran = sandbox.try_ctx(&["plan", "check", "plan.md"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (0, ""));
    check(&ran.stderr, &["line 2: \"Thumbnails kept"]);
}

#[test]
fn an_inferred_outcome_is_in_no_list_as_a_persons() {
    let sandbox = Sandbox::new();
    converse(&sandbox, TASKS[1], |agent| {
        agent.write("export.py", "");
        agent.ran("pytest", 0, "3 passed");
        agent.shell.ctx(&["handoff", "create", "--goal", TASKS[1], "--next", "Add the totals"]);
    });
    sandbox.ctx(&["catch-up"]);
    for list in [&["handoff", "list"][..], &["query", TASKS[1]], &["review", "--weekly"], &["topic", "list"]]
    {
        for shown in [sandbox.ctx(list), sandbox.json(list).to_string()] {
            check(&shown, &["!SUCCEEDED", "!PARTIAL"]);
        }
    }
    let precedent = sandbox.json(&["plan", "precedent", TASKS[1]]);
    assert_eq!((&precedent["tally"], &precedent["inferred"]), (&json!({}), &json!({ "PARTIAL_PLUS": 1 })));
    check(&sandbox.ctx(&["plan", "precedent", TASKS[1]]), &["mostly succeeded 1 (inferred)"]);
}

/// Where Claude Code keeps its memory of the sandbox's folder.
fn memory(config: &std::path::Path, sandbox: &Sandbox) -> std::path::PathBuf {
    let name = sandbox.cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    config.join("projects").join(name).join("memory")
}

const FACT: &str = "---\nname: staging\ndescription: How to reach staging\ntype: project\n---\n\n\
    The staging database is reached only\nthrough the walrus tunnel.\n\n**Why:** the firewall.\n";

#[test]
fn the_agents_own_memory_of_this_project_is_read_in_place() {
    let home = Sandbox::new();
    let config = home.home.join("elsewhere");
    let sandbox = home.with("CLAUDE_CONFIG_DIR", config.display());
    let found = |sandbox: &Sandbox, word: &str| sandbox.json(&["query", word]).as_array().unwrap().len();
    assert_eq!(found(&sandbox, "walrus"), 0);

    let (folder, other) = (memory(&config, &sandbox), sandbox.repo("shop"));
    let file = sandbox.write(folder.join("staging.md"), FACT);
    sandbox.write(
        folder.join("MEMORY.md"),
        "- [Staging](staging.md) — how\n- Deploys need DB_PASSWORD=hunter2hunter2\n",
    );
    sandbox.write(memory(&config, &other).join("a.md"), "- The shop has a narwhal\n");
    sandbox.write(memory(&home.home.join(".claude"), &sandbox).join("a.md"), "- An unused narwhal\n");
    std::os::unix::fs::symlink(
        sandbox.write(home.home.join("diary.md"), "- narwhal\n"),
        folder.join("link.md"),
    )
    .unwrap();
    let listed = sandbox.ctx(&["learnings", "list"]);
    check(&listed, &["only through the walrus tunnel.", "Deploys need", "!hunter2", "!narwhal", "!Staging"]);
    assert_eq!((found(&other, "walrus"), found(&other, "narwhal")), (0, 1));
    check(&Agent::start(&sandbox).0.prompt("how do I reach the staging database tunnel").model, &["walrus"]);

    sandbox.commit("Start");
    sandbox.git(&["worktree", "add", "-q", "../tree"]);
    assert_eq!(found(&sandbox.folder("tree"), "walrus"), 1);
    sandbox.ctx(&["forget", sandbox.json(&["query", "walrus"])[0]["id"].as_str().unwrap()]);
    assert_eq!((found(&sandbox, "walrus"), sandbox.read(file)), (0, FACT.to_owned()));
}

#[test]
fn memory_that_two_projects_share_by_name_is_neithers() {
    let home = Sandbox::new();
    let (first, second) = (home.repo("a-b"), home.repo("a_b"));
    first.ctx(&["index"]);
    first.write(memory(&home.home.join(".claude"), &first).join("staging.md"), FACT);
    assert_eq!(lessons(&second), [] as [Value; 0]);
}
