//! A reader that has gone, as `head` does, changes neither what a command does nor its status.

use std::process::Stdio;

use crate::sandbox::Sandbox;

fn status(sandbox: &Sandbox, args: &[&str]) -> Option<i32> {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command("ctx");
    command.args(args).stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
    command.status().unwrap().code()
}

#[test]
fn a_failed_check_still_fails() {
    let sandbox = Sandbox::new();
    sandbox.ctx(&["handoff", "create", "--failed", "Polling the queue every second hit the rate limit"]);
    sandbox.write("plan.md", "# Plan\n\n1. Poll the queue every second\n");
    for args in [&["doctor"][..], &["doctor", "--json"], &["plan", "check", "plan.md"]] {
        assert_eq!(status(&sandbox, args), Some(1), "{args:?}");
    }
}

#[test]
fn the_work_is_still_done() {
    let sandbox = Sandbox::new();
    assert_eq!(status(&sandbox, &["init", "--host", "claude"]), Some(0));
    assert!(sandbox.read("../.claude/settings.json").contains("ctx-stop"));
    for args in [&["doctor"][..], &["pack", "app"], &["completions", "bash"]] {
        assert_eq!(status(&sandbox, args), Some(0), "{args:?}");
    }
}
