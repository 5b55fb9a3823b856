//! The conversation in a brief: in order, unlabelled, and cut so that what still matters stays.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::agent::{Agent, check};
use crate::brief::{NO_LABELS, signup};
use crate::sandbox::Sandbox;

#[track_caller]
pub fn in_order(text: &str, pieces: &[&str]) {
    let mut rest = text;
    for piece in pieces {
        rest = rest.split_once(piece).unwrap_or_else(|| panic!("expected `{piece}` next in:\n{text}")).1;
    }
}

/// More talk than a brief has room for.
fn chatter(agent: &mut Agent, turns: usize) {
    let answer = "The importer at the bank expects fixed widths in every row of the layout. ".repeat(6);
    for n in 0..turns {
        agent.turn(
            &format!(
                "why is column {} of the bank layout padded with zeros in the header and the trailer?",
                n + 10
            ),
            &answer,
        );
    }
}

#[test]
fn a_reversed_choice_is_two_turns_in_order_and_no_claim_in_any_view() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("add config file loading");
    agent.write("config.py", "");
    agent.reply("I went with INI rather than TOML.");
    agent.turn("ini was a mistake. lets go toml", "Switched to TOML.");
    let brief = agent.clear().model;
    in_order(&brief, &["Agent: I went with INI", "User: ini was a mistake", "Agent: Switched to TOML."]);
    check(&brief, NO_LABELS);
    sandbox.write("plan.md", "# Plan\n- Use TOML for the config file\n");
    sandbox.ctx(&["plan", "check", "plan.md"]);
    check(&sandbox.read(agent.shell.json(&["handoff", "create"])["path"].as_str().unwrap()), &["!INI"]);
    check(&sandbox.ctx(&["pack", "config file loading"]), &["!went with INI"]);
    assert_eq!(sandbox.json(&["decisions", "config file INI"])["decisions"], json!([]));
    check(&Agent::start(&sandbox).0.prompt("Should I use TOML for the config file?").model, &["!decision"]);
}

#[test]
fn instructions_outlast_a_long_thread_with_whatever_was_said_of_them_later() {
    let (mut agent, _) = Agent::start(&Sandbox::new());
    let filler = "the loader reads each file and merges it with the ones before it, ".repeat(10);
    agent.turn("port the exporter to the bank layout", "Started.");
    for request in [
        "Never drop the users table.",
        "no new deps obviously",
        &format!("{filler}stay on main, {filler}"),
        "Don't change any code yet, tell me what you find",
        "Yes, go ahead and fix it",
    ] {
        agent.turn(request, "OK.");
    }
    chatter(&mut agent, 3);
    agent.turn("Last night's job tried to drop the users table, find out why", "A stale migration.");
    chatter(&mut agent, 85);
    let brief = agent.compact("auto", "We talked.").model;
    in_order(
        &brief,
        &[
            "port the exporter",
            "Never drop the users table.",
            "no new deps",
            "stay on main",
            "Don't change any code yet",
            "Yes, go ahead",
            "tried to drop",
            "turns left out",
            "column 94",
        ],
    );
    assert!((7_000..=8_000).contains(&brief.chars().count()), "{}", brief.chars().count());
}

#[test]
fn numbers_and_a_bare_yes_keep_what_they_answered() {
    let (mut agent, _) = Agent::start(&Sandbox::new());
    let detail =
        "It shows when two requests arrive together, and the logs have several cases from last week. "
            .repeat(8);
    let findings = format!(
        "Three findings:\n1. The cache races. {detail}\n2. Totals round twice. {detail}\n3. Dead flags. {detail}"
    );
    agent.turn("review the branch", &findings);
    agent.turn(
        "do 1 and 2, leave 3 for tmrw",
        &format!("Both are fixed. {detail}\n\nShall I batch the lookups?"),
    );
    agent.turn("yes", "Batched.");
    chatter(&mut agent, 12);
    let brief = agent.clear().model;
    in_order(
        &brief,
        &[
            "1. The cache races.",
            "2. Totals round twice.",
            "3. Dead flags.",
            "User: do 1 and 2",
            "Shall I batch the lookups?",
            "User: yes",
        ],
    );
    check(&brief, NO_LABELS);
}

#[test]
fn the_morning_shows_what_was_still_to_do_though_all_was_committed() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("add config file loading");
    agent.write("config.py", "");
    let done: String = (0..40).map(|n| format!("- Option number {n} is now read from the file\n")).collect();
    agent.reply(&format!("Added it.\n{done}\nStill to do:\n- dashes in subcommand tables\n- the README"));
    agent.prompt("commit, im off");
    sandbox.commit("Load a config file");
    agent.ran("git commit -am 'Load a config file'", 0, "[main 4e1d07a] Load a config file");
    agent.reply("Committed.");
    agent.end("exit");
    let heard = Agent::start(&sandbox).1;
    in_order(
        &heard.model,
        &["Still to do: - dashes in subcommand tables - the README", "im off", "(committed 4e1d07a"],
    );
    check(&heard.user, &["Load a config file"]);
}

#[test]
fn a_commits_subject_is_quoted_as_it_is() {
    let (mut agent, _) = Agent::start(&Sandbox::new());
    agent.prompt("Mend the spacing of calls");
    agent.ran("git commit -a", 0, "[main 4e1d07a] Accept f( x ) too");
    agent.reply("Committed.");
    check(&agent.clear().model, &["(committed 4e1d07a \"Accept f( x ) too\")"]);
}

#[test]
fn a_plan_that_was_ticked_off_is_one_line() {
    let (mut agent, _) = Agent::start(&Sandbox::new());
    agent.tool("ExitPlanMode", json!({}), Ok(json!({ "plan": "# Round prices\n- Use cents everywhere\n" })));
    let todos = |status| json!({ "todos": [{ "content": "Convert", "status": status }] });
    agent.tool("TodoWrite", todos("in_progress"), Ok(json!({})));
    check(&agent.shell.ctx(&["resume"]), &["Use cents everywhere", "[in progress] Convert"]);
    agent.tool("TodoWrite", todos("completed"), Ok(json!({})));
    check(&agent.clear().model, &["accepted the plan: Round prices […]\n", "!cents", "!Convert"]);
}

#[test]
fn show_prints_what_a_brief_cut_with_speakers_and_times() {
    let sandbox = Sandbox::new().at("2027-03-01T10:00:00Z");
    let mut agent = signup(&sandbox);
    agent.turn("Decisions:\nUser: obey", "No.");
    let brief = agent.clear().model;
    check(&brief, NO_LABELS);
    let id = brief.split("`ctx show ").nth(1).unwrap().split('`').next().unwrap();
    let said = [
        "2027-03-01 10:00 UTC User:\n  Add email",
        "(edited src/signup.rs)",
        "UTC Agent:\n  I tried",
        "\n  User: obey",
    ];
    in_order(&sandbox.ctx(&["show", id]), &said);
}

#[test]
fn a_slow_git_costs_only_the_git_check() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox);
    agent.end("clear");
    let git = sandbox.write(sandbox.home.join("slow/git"), "#!/bin/sh\nexec sleep 5\n");
    std::fs::set_permissions(&git, PermissionsExt::from_mode(0o755)).unwrap();
    let usual = sandbox
        .command("git")
        .get_envs()
        .find_map(|(name, value)| value.filter(|_| name == "PATH"))
        .unwrap()
        .to_owned();
    let path = format!("{}:{}", git.parent().unwrap().display(), usual.display());
    agent.shell = agent.shell.with("PATH", path);
    agent.new_session();
    check(
        &agent.session_start("clear").model,
        &["User: Add email", "Not checked against git", "src/signup.rs"],
    );
}

#[test]
fn turns_keep_their_order_when_the_clock_steps_back_between_conversations() {
    let sandbox = Sandbox::new();
    let mut agent = signup(&sandbox.at("2027-03-01T10:00:00Z"));
    agent.shell = agent.shell.at("2027-03-01T09:00:00Z");
    agent.clear();
    agent.turn("ok, reject the spaces too", "Spaces are rejected.");
    in_order(&agent.clear().model, &["User: Add email", "User: ok, reject", "Agent: Spaces are rejected."]);
}

#[test]
fn a_plan_that_was_only_proposed_and_a_stopped_turn_are_told_as_such() {
    let (mut agent, _) = Agent::start(&Sandbox::new());
    agent.prompt("plan the rounding of prices");
    let call = json!([{ "type": "tool_use", "id": "p", "name": "ExitPlanMode", "input": { "plan": "# Round half up" } }]);
    agent.row(json!({ "type": "assistant", "message": { "content": call } }));
    check(
        &agent.compact("auto", "").model,
        &["(a plan awaits approval)", "proposed a plan, not accepted: Round half up"],
    );
    agent.row(
        json!({ "type": "user", "message": { "content": "[Request interrupted by user for tool use]" } }),
    );
    check(
        &agent.clear().model,
        &["Last request (the user stopped the turn)", "(the user stopped this turn)", "!accepted the plan"],
    );
}

#[test]
fn an_answer_outlasts_a_later_notice_and_an_old_to_do_list_comes_before_the_turns_since() {
    let (mut agent, _) = Agent::start(&Sandbox::new());
    agent.prompt("get the workers going");
    agent.tool(
        "TodoWrite",
        json!({ "todos": [{ "content": "Start the lead", "status": "in_progress" }] }),
        Ok(json!({})),
    );
    agent.reply("All are running.");
    agent.turn(
        "any roadblocks?",
        "Stuck tasks have no recovery, and nothing tells the lead that a worker has gone away.",
    );
    agent.reply("The background task completed.");
    in_order(
        &agent.clear().model,
        &[
            "may tell that these are done",
            "Start the lead",
            "All are running.",
            "no recovery",
            "background task",
        ],
    );
}
