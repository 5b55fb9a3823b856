//! Past conversations are recalled as cards and quotes, and never as verdicts.

use crate::agent::{Agent, check};
use crate::recall::project;
use crate::sandbox::Sandbox;
use crate::search::found;

const STORM: &str = "Why is there a websocket reconnect storm?";

fn recalled(sandbox: &Sandbox, prompt: &str) -> String {
    let said = Agent::start(sandbox).0.prompt(prompt).model;
    said.split_once("<ctx-recall>").map_or("", |(_, recalled)| recalled).to_owned()
}

fn fix_the_storm(sandbox: &Sandbox) -> Agent {
    let (mut agent, _) = Agent::start(sandbox);
    agent.prompt("Fix the websocket reconnect storm after deploys");
    agent.write("NOTES.md", "jitter");
    agent.write("net/socket.py", "jitter = 1");
    agent
}

#[test]
fn the_code_tells_which_of_two_conversations_worked_where_the_prompt_points() {
    let code = "def round_currency(amount):\n    # currency rounding of the invoice export\n".repeat(3);
    let prompt = "Currency rounding is wrong in the invoice export: round_currency drops a cent from amounts";
    let tasks = ["Speed up the invoice export", "Translate the invoice export"];
    for holding in tasks {
        let sandbox = Sandbox::new();
        for (task, path) in tasks.into_iter().zip(["app/first.py", "app/second.py"]) {
            let (mut agent, _) = Agent::start(&sandbox);
            agent.prompt(task);
            agent.write(path, if task == holding { &code } else { "pass\n" });
            agent.reply("Finished.");
            agent.end("prompt_input_exit");
        }
        sandbox.git(&["add", "."]);
        sandbox.git(&["commit", "-m", "Export"]);
        let recalled = recalled(&sandbox, prompt);
        let first = recalled.lines().find(|line| line.starts_with("- ")).unwrap_or_default();
        assert!(first.contains(holding), "{recalled}");
    }
}

#[test]
fn a_card_tells_what_was_asked_how_it_ended_and_what_became_of_the_commit() {
    let sandbox = Sandbox::new();
    let agent = fix_the_storm(&sandbox);
    sandbox.git(&["add", "."]);
    agent.ran("git commit -m 'Spread out retries'", 0, &sandbox.git(&["commit", "-m", "Spread out retries"]));
    agent.reply("Added jitter to the reconnect backoff.");
    let committed = format!("Committed: {}", sandbox.git(&["rev-parse", "--short", "HEAD"]).trim());
    let card = [
        "Spread out retries",
        "User: Fix the websocket reconnect storm after deploys",
        "Agent: Added jitter",
        "Files: net/socket.py, NOTES.md",
        &committed,
        "!revert",
        "!Decided",
    ];
    check(&recalled(&sandbox, STORM), &card);

    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    let hash = sandbox.git(&["rev-parse", "--short", "HEAD"]);
    let later = recalled(&sandbox, "Fix the websocket reconnect storm that follows deploys");
    check(&later, &[&format!("Later reverted by {} \"Revert", hash.trim())]);
}

#[test]
fn a_revert_of_what_the_user_committed_is_told_by_its_files() {
    let sandbox = Sandbox::new();
    let agent = fix_the_storm(&sandbox);
    agent.reply("Added jitter to the reconnect backoff.");
    sandbox.commit("Jitter");
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    check(
        &recalled(&sandbox, STORM),
        &["A later revert changed its files", "Revert \"Jitter\"", "!Committed"],
    );
}

#[test]
fn words_that_many_prompts_share_are_neither_title_nor_subject() {
    let sandbox = Sandbox::new();
    let wrap = |number: usize, task: &str| {
        format!("Solve this ticket by the team handbook:\n  ticket: SHOP-{number}7\n  summary: {task}")
    };
    let tasks = [
        "Invoice emails lose their PDF attachment",
        "Websocket clients cause a reconnect storm",
        "Avatars upload rotated sideways",
        "Coupons apply twice at checkout",
        "Sitemap lists deleted products",
    ];
    for (number, task) in (1..).zip(tasks) {
        let (mut agent, _) = Agent::start(&sandbox);
        agent.prompt(&wrap(number, task));
        agent.write(&format!("shop/{number}.txt"), "fixed");
        agent.reply("Done.");
        agent.end("prompt_input_exit");
    }
    check(&sandbox.json(&["ledger", "list"])[0]["name"].to_string(), &["sitemap-lists"]);
    assert_eq!(found(&sandbox, &["avatars"]), [tasks[2]]);
    for listing in [&["ledger", "list"][..], &["threads"], &["status"]] {
        check(&sandbox.ctx(listing), &[tasks[4], "!handbook"]);
    }
    check(&Agent::start(&sandbox).1.user, &[tasks[4], "!handbook"]);
    let again = recalled(&sandbox, &wrap(8, "The websocket reconnect storm is back"));
    check(&again, &[tasks[1], "!handbook", "!Coupons"]);
    assert_eq!(recalled(&sandbox, &wrap(9, "Draw a mascot for the landing page")), "");
}

#[test]
fn a_matter_that_was_discussed_is_quoted_with_speakers_and_the_latest_last() {
    let talks = [
        ("2027-03-01T09:00:00Z", "Load the config from an INI file", "Done with INI through configparser."),
        ("2027-03-04T09:00:00Z", "the INI config was a mistake, lets go toml", "Switched to TOML."),
        ("2027-03-05T09:00:00Z", "Draw a mascot for the landing page", "Drawn."),
    ];
    for prompt in ["Should I use INI for the config?", "What do I think about the INI config?"] {
        let sandbox = Sandbox::new();
        for (at, request, reply) in talks {
            Agent::start(&sandbox.at(at)).0.turn(request, reply);
        }
        let sandbox = sandbox.at("2027-03-20T09:00:00Z");
        let listed = sandbox.ctx(&["decisions", "INI config"]);
        let (mut agent, _) = Agent::start(&sandbox);
        agent.turn("Translate the checkout form into German", "Done.");
        for said in [listed, agent.prompt(prompt).model] {
            let quotes = [
                "User: Load the config",
                "Agent: Done with INI",
                "User: the INI config was",
                "Agent: Switched",
            ];
            check(&said, &quotes);
            check(&said, &["2027-03-04", "!Decided", "!mascot"]);
            assert!(quotes.map(|quote| said.find(quote)).is_sorted(), "{said}");
        }
    }
}

#[test]
fn decisions_with_no_words_lists_the_latest() {
    let sandbox = project();
    sandbox.write("docs/adr/1-queue.md", "---\ndate: 2027-01-05\n---\n# Queue jobs in SQLite\n");
    let listed = sandbox.json(&["decisions"]);
    let texts: Vec<_> = listed["decisions"].as_array().unwrap().iter().map(|point| &point["text"]).collect();
    let expected = [
        "Use Postgres for the limiter counters",
        "Use Redis for the limiter counters",
        "Queue jobs in SQLite",
    ];
    assert_eq!(texts, expected);
    check(&sandbox.ctx(&["decisions"]), &["Use Postgres", "superseded: Use Redis"]);
    assert_eq!(Sandbox::new().ctx(&["decisions"]), "");
}
