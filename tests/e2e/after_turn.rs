//! Changes through the shell where git is too slow to wait for.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

fn large() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..900 {
        sandbox.write(format!("src/part_{number}.py"), "x = 1\n");
    }
    sandbox.commit("Parts");
    // What was written in the same tick of the clock counts as the turn's.
    std::thread::sleep(std::time::Duration::from_millis(30));
    sandbox
}

fn edit_through_the_shell(sandbox: &Sandbox, paths: &[String]) -> Agent {
    let (mut agent, _) = Agent::start(sandbox);
    agent.prompt("Rename x to y in the parts");
    for path in paths {
        sandbox.write(path, "y = 1\n");
    }
    agent.ran("./codemod.sh", 0, "");
    agent
}

/// With a git that only leaves a mark, and where that is.
fn watching_git(sandbox: &Sandbox) -> (Sandbox, PathBuf) {
    let git = sandbox.write("../spy/git", "#!/bin/sh\n: > \"$0.ran\"\n");
    std::fs::set_permissions(&git, std::fs::Permissions::from_mode(0o755)).unwrap();
    let bin_dir = Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap();
    let path = format!("{}:{}", git.parent().unwrap().display(), bin_dir.display());
    (sandbox.with("PATH", path), git.with_extension("ran"))
}

fn files(sandbox: &Sandbox) -> Vec<String> {
    serde_json::from_value(sandbox.json(&["ledger", "show"])["files"].take()).unwrap()
}

#[test]
fn a_stop_in_a_large_repository_starts_no_git_and_the_edit_still_arrives() {
    let sandbox = large();
    for way in ["clear", "catch-up", "command"] {
        let path = format!("src/by_{way}.py");
        let mut agent = edit_through_the_shell(&sandbox, std::slice::from_ref(&path));
        let (watched, mark) = watching_git(&agent.shell);
        let shell = std::mem::replace(&mut agent.shell, watched);
        agent.reply("Renamed.");
        agent.shell = shell;
        assert!(!mark.exists());
        match way {
            "clear" => check(&agent.clear().model, &["not committed", "by_clear.py"]),
            "catch-up" => {
                sandbox.ctx(&["catch-up", "--turns"]);
                assert!(
                    sandbox
                        .files_holding("by_catch-up.py")
                        .iter()
                        .any(|file| file.extension().unwrap() == "md")
                );
            }
            _ => assert!(files(&agent.shell).contains(&path)),
        }
        agent.end("other");
    }
}

#[test]
fn a_compaction_in_the_middle_of_a_turn_gets_its_edits_whoever_asks_git() {
    let sandbox = large();
    sandbox.write(sandbox.store.join("config.toml"), "catch_up = true\n");
    // With the lock taken, no catch-up process can come first.
    let _lock = ctx_core::base::files::lock(&sandbox.store.join("cache/catch-up")).unwrap();
    let agent = edit_through_the_shell(&sandbox, &["src/by_shell.py".to_owned()]);
    check(&agent.compact("auto", "Renaming").model, &["not committed", "by_shell.py"]);
}

#[test]
fn a_late_look_keeps_the_turns_edits_apart_from_the_users_and_follows_a_commit() {
    let sandbox = large();
    let agent = edit_through_the_shell(&sandbox, &["src/part_1.py".to_owned()]);
    agent.reply("Renamed.");
    std::thread::sleep(std::time::Duration::from_millis(30));
    sandbox.write("src/part_2.py", "mine = 1\n");
    sandbox.commit("Both");
    assert_eq!(files(&agent.shell), ["src/part_1.py"]);
}

#[test]
fn hundreds_of_edits_are_all_recorded_and_a_new_folder_is_named_once() {
    let sandbox = large();
    let (parts, installed) =
        ((0..250).map(|n| format!("src/part_{n}.py")), (0..300).map(|n| format!("env/lib/{n}.py")));
    let mut agent = edit_through_the_shell(&sandbox, &parts.chain(installed).collect::<Vec<_>>());
    agent.reply("Renamed.");
    let files = files(&agent.shell);
    assert_eq!((files.len(), files[0].as_str()), (251, "env/"));
    check(&agent.clear().model, &["not committed:\n- env/\n", "part_1.py"]);
}

#[test]
fn what_git_said_of_two_threads_holds_for_the_one_that_is_left() {
    let sandbox = large();
    for path in ["src/first.py", "src/second.py"] {
        let (mut agent, _) = Agent::start(&sandbox);
        agent.prompt(&format!("New task: write {path}"));
        agent.write(path, "y = 1\n");
        agent.reply("Written.");
        agent.end("other");
    }
    std::thread::sleep(std::time::Duration::from_millis(30));
    let threads = sandbox.json(&["threads"]);
    assert_eq!(threads.as_array().unwrap().len(), 2);
    sandbox.ctx(&["ledger", "done", threads[1]["id"].as_str().unwrap()]);
    let (watched, mark) = watching_git(&sandbox);
    let left = watched.json(&["threads"]);
    assert_eq!((left.as_array().unwrap().len(), &left[0]["id"]), (1, &threads[0]["id"]));
    assert!(!mark.exists());
}

#[test]
fn what_git_said_is_not_repeated_once_it_is_untrue() {
    let sandbox = large();
    let mut agent = edit_through_the_shell(&sandbox, &["src/new.py".to_owned()]);
    agent.reply("Renamed.");
    std::thread::sleep(std::time::Duration::from_millis(30));
    check(&agent.clear().model, &["not committed:\n- src/new.py"]);
    sandbox.write("src/.gitignore", "new.py\n");
    check(&agent.clear().model, &["Files changed:\n- src/new.py"]);
    sandbox.git(&["add", "-f", "src/new.py"]);
    check(&agent.clear().model, &["not committed:\n- src/new.py"]);
    sandbox.commit("New");
    check(&agent.clear().model, &["and committed:\n- src/new.py"]);
}
