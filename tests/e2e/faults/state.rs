//! A conversation's files as a kill, a deadline or a power cut leaves them.

use std::path::PathBuf;

use serde_json::json;

use super::{assert_no_fault, brief, hook, journal_id, stored, stored_text, turn};
use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

fn state(agent: &Agent) -> PathBuf {
    agent.shell.store.join(format!("conversations/{}/state.json", journal_id(agent)))
}

#[track_caller]
fn assert_once(sandbox: &Sandbox, texts: &[&str]) {
    let journals = stored_text(sandbox, "journals");
    assert!(texts.iter().all(|text| journals.matches(text).count() == 1), "{journals}");
    assert_eq!(stored(sandbox, "threads").len(), 1);
    assert_no_fault(sandbox);
}

/// Ends the conversation as `/clear` does, and starts the next.
fn clear(agent: &mut Agent) {
    hook(agent, "ctx-session-end", json!({}));
    agent.new_session();
    hook(agent, "ctx-session-start", json!({ "source": "clear" }));
}

#[test]
fn a_hook_stopped_between_the_journal_and_the_state_doubles_nothing() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    hook(&agent, "ctx-session-start", json!({}));
    for request in ["Port the parser", "Now port the printer"] {
        let before = sandbox.read(state(&agent));
        hook(&agent, "ctx-prompt-submit", json!({ "prompt": request, "prompt_id": request }));
        agent.row(json!({ "type": "user", "message": { "content": request } }));
        sandbox.write(state(&agent), before);
        hook(&agent, "ctx-stop", json!({}));
        assert_once(&sandbox, &[request]);
    }
    check(&sandbox.read(state(&agent)), &["\"task\":\"Now port the printer\""]);
}

#[test]
fn a_lost_state_is_found_again_in_the_journal_and_the_threads() {
    let sandbox = Sandbox::new();
    let mut agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser to Rust", "The lexer is ported.");
    clear(&mut agent);
    turn(&agent, "Go on, with password=hunter22x", "The grammar is ported.");
    for (number, left) in [None, Some(""), Some("\0\0\0"), Some("{\"id\":")].into_iter().enumerate() {
        std::fs::remove_file(state(&agent)).unwrap();
        left.map(|left| sandbox.write(state(&agent), left));
        turn(&agent, &format!("Port rule {number}"), &format!("Rule {number} is ported."));
        check(&brief(&agent), &["User: Port the parser to Rust"]);
        sandbox.ctx(&["import"]);
        assert_once(&sandbox, &["Go on", "The grammar", "Port rule 0", "Rule 0", &format!("Rule {number}")]);
    }
}

#[test]
fn what_was_forgotten_is_in_no_state_and_stays_forgotten_without_one() {
    let sandbox = Sandbox::new();
    let mut agent = Agent::new(&sandbox);
    turn(&agent, "Pay the zebra keeper", "Paid.");
    let (session, id, lost) = (agent.session.clone(), journal_id(&agent), state(&agent));
    let transcript = [agent.transcript()];
    clear(&mut agent);
    sandbox.ctx(&["forget", &id]);
    assert_eq!(sandbox.files_holding("zebra"), transcript);

    std::fs::remove_file(lost).unwrap();
    agent.session = session;
    hook(&agent, "ctx-session-start", json!({ "source": "resume" }));
    hook(&agent, "ctx-stop", json!({}));
    assert_eq!(sandbox.files_holding("zebra"), transcript);
}

#[test]
fn a_forgotten_project_is_in_no_state() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    turn(&agent, "Pay the zebra keeper", "Paid.");
    sandbox.ctx(&["project", "forget", "app", "--yes"]);
    assert_eq!(sandbox.files_holding("zebra"), [agent.transcript()]);
}

#[test]
fn a_journal_cut_at_any_byte_is_mended_by_the_next_hook() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser", "Ported.");
    let path = stored(&sandbox, "journals").remove(0);
    let edit =
        || json!({ "tool_name": "Write", "tool_input": { "file_path": "{a}.rs" }, "tool_use_id": "t" });
    hook(&agent, "ctx-post-write", edit());
    let whole = sandbox.read(&path);
    for length in [whole.len() - 1, whole.len() - 2, whole.len() - ".rs\"}\n".len(), whole.len() - 60, 0] {
        sandbox.write(&path, &whole[..length]);
        hook(&agent, "ctx-post-write", edit());
        let mended = sandbox.read(&path);
        assert!(mended.starts_with("{\"journal\":1"), "{mended}");
        assert!(
            mended.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()),
            "{mended}"
        );
        assert_once(&sandbox, &["{a}.rs"]);
    }
}

#[test]
fn a_damaged_registry_is_told_and_not_overwritten() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser", "Ported.");
    let path = sandbox.store.join("projects.json");
    let whole = sandbox.read(&path);
    sandbox.write(&path, &whole[..40]);
    turn(&agent, "Now port the printer", "Ported too.");
    hook(&agent, "ctx-session-start", json!({}));
    check(&super::fault_log(&sandbox), &["cannot understand", "projects.json"]);
    assert_eq!(sandbox.read(&path), whole[..40]);
    sandbox.write(&path, whole);
    check(&brief(&agent), &["Now port the printer"]);
}
