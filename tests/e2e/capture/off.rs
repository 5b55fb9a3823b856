//! What is said while ctx is off is never stored.

use serde_json::json;

use super::{outline, unhooked};
use crate::agent::Agent;
use crate::sandbox::Sandbox;

#[track_caller]
fn assert_not_stored(sandbox: &Sandbox) {
    sandbox.ctx(&["import"]);
    let mut leaks = sandbox.files_holding("zeppelin");
    leaks.retain(|path| path.starts_with(&sandbox.store));
    assert!(leaks.is_empty(), "{leaks:?}");
}

fn confide(agent: &mut Agent) {
    agent.prompt("We are buying zeppelin");
    agent.write("zeppelin.md", "");
    agent.ran("make zeppelin", 1, "zeppelin failed");
    agent.reply("Noted zeppelin.");
}

#[test]
fn nothing_of_an_off_period_is_stored_later_nor_its_retelling() {
    let by_hand = |sandbox: &Sandbox, on: bool| {
        drop(sandbox.write("../store/config.toml", format!("catch_up = false\nenabled = {on}\n")))
    };
    let everywhere = |sandbox: &Sandbox, on| drop(sandbox.ctx(&[if on { "on" } else { "off" }]));
    let here = |sandbox: &Sandbox, on| drop(sandbox.ctx(&[if on { "on" } else { "off" }, "--here"]));
    for switch in [by_hand, everywhere, here] {
        let sandbox = Sandbox::new();
        let (mut agent, _) = Agent::start(&sandbox);
        agent.turn("Fix the login", "Fixed.");
        switch(&sandbox, false);
        confide(&mut agent);
        agent.prompt("And zeppelin's price?");
        switch(&sandbox, true);
        agent.reply("The price of zeppelin is high.");
        agent.turn("Add a test", "Added.");
        agent.row(json!({ "type": "ai-title", "aiTitle": "Buying zeppelin" }));
        agent.compact("manual", "We fixed the login and are buying zeppelin.");
        agent.end("other");
        assert_not_stored(&sandbox);
        assert_eq!(
            outline(&sandbox, &agent.session)[..4],
            ["request Fix the login", "reply Fixed.", "request Add a test", "reply Added."]
        );
    }
}

#[test]
fn import_leaves_out_an_off_period_that_no_hook_saw() {
    let sandbox = Sandbox::new();
    let (shop, mut agent) = (sandbox.repo("shop"), unhooked(&sandbox));
    let mut elsewhere = unhooked(&shop.at("2027-01-02T11:00:00Z"));
    agent.shell = agent.shell.at("2027-01-02T09:00:00Z");
    agent.turn("Fix the login", "Fixed.");
    sandbox.at("2027-01-02T10:00:00Z").ctx(&["off", "--here"]);
    agent.shell = agent.shell.at("2027-01-02T11:00:00Z");
    confide(&mut agent);
    elsewhere.prompt("Add a basket");
    sandbox.at("2027-01-02T12:00:00Z").ctx(&["on", "--here"]);
    agent.shell = agent.shell.at("2027-01-02T13:00:00Z");
    agent.prompt("Add a test");
    agent.compact("manual", "We are buying zeppelin.");
    assert_not_stored(&sandbox);
    assert_eq!(
        outline(&sandbox, &agent.session),
        ["request Fix the login", "reply Fixed.", "request Add a test", "summary"]
    );
    assert_eq!(outline(&sandbox, &elsewhere.session), ["request Add a basket"]);
}

#[test]
fn a_run_with_ctx_off_stays_out_of_an_import_a_resume_and_a_fork() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox.with("CTX_OFF", 1));
    confide(&mut agent);
    assert_not_stored(&sandbox);

    let history = sandbox.read(agent.transcript());
    for (source, mark) in
        [("fork", String::new()), ("", format!(r#""forkedFrom":{{"sessionId":"{}"}},"#, agent.session))]
    {
        let fork = Agent::new(&sandbox);
        let copy =
            history.replace(&agent.session, &fork.session).replace(r#""cwd":"#, &format!(r#"{mark}"cwd":"#));
        sandbox.write(fork.transcript(), copy);
        if !source.is_empty() {
            fork.session_start(source);
        }
        assert_not_stored(&sandbox);
    }
    agent.shell = agent.shell.with("CTX_OFF", 0);
    agent.session_start("resume");
    agent.turn("Add a test", "Added.");
    assert_not_stored(&sandbox);
    assert_eq!(outline(&sandbox, &agent.session), ["request Add a test", "reply Added."]);
}

#[test]
fn off_here_covers_every_worktree() {
    for from_main in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.git(&["worktree", "add", "-q", "../fix"]);
        let (mut asked, mut other) = (sandbox.clone(), sandbox.folder("fix"));
        if !from_main {
            std::mem::swap(&mut asked, &mut other);
        }
        asked.ctx(&["off", "--here"]);
        confide(&mut Agent::start(&other).0);
        other.ctx(&["on", "--here"]);
        assert_not_stored(&sandbox);
        let (mut agent, _) = Agent::start(&asked);
        agent.prompt("Add a test");
        assert_eq!(outline(&sandbox, &agent.session), ["request Add a test"]);
    }
}
