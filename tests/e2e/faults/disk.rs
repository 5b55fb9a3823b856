//! A store that cannot be written.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use super::workload::{self, Done, STEPS, Step};
use super::{HUNG, brief, files_under, run_for, size, turn, under};
use crate::agent::{Agent, check};
use crate::sandbox::{Ran, Sandbox, run};

/// Takes each step, and checks that a hook exits 0 and that a command that fails says why.
fn each_step(agent: &Agent, run: impl Fn(&[&str], &[u8]) -> Ran) -> Vec<Done> {
    let done = STEPS.map(|step| step.take(agent, &run));
    for Done { step, ran, .. } in &done {
        let is_explained = !step.is_hook() && ran.code == 1 && ran.stderr.contains("cannot ");
        assert!(ran.code == 0 || is_explained, "{step:?}: {ran:?}");
    }
    done.into()
}

fn limited(agent: &Agent, limits: &str) -> Vec<Done> {
    each_step(agent, |args, input| {
        run_for(under(&agent.shell, limits, args[0]).args(&args[1..]), input, HUNG)
    })
}

#[test]
fn writes_that_are_cut_short_lose_nothing_and_are_made_up_for() {
    let sandbox = Sandbox::new();
    let agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser to Rust", "Started.");
    let mut done = limited(&agent, "");
    // In blocks of 512 bytes. The limit grows more slowly than the journal, so writes are cut at many places.
    for blocks in (0..size(5, 40)).step_by(size(2, 1)) {
        done.extend(limited(&agent, &format!("trap '' XFSZ; ulimit -f {blocks}")));
    }
    check(&brief(&agent), &["Port the parser to Rust"]);
    workload::assert_whole(&sandbox, &done, 1);
}

/// `CTX_FAULTS_DISK` names an empty folder on a disk of a few megabytes, which this fills.
#[test]
fn a_full_disk_loses_nothing_and_is_made_up_for() {
    let Some(disk) = std::env::var_os("CTX_FAULTS_DISK").map(PathBuf::from) else {
        return eprintln!("skipped: CTX_FAULTS_DISK is not set");
    };
    let (mut sandbox, folder) = (Sandbox::new(), tempfile::tempdir_in(disk).unwrap());
    sandbox.store = folder.path().join("store");
    sandbox.write(sandbox.store.join("config.toml"), "catch_up = false\n");
    let agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser to Rust", "Started.");
    let mut done = limited(&agent, "");
    for spare in 0..size(3, 20) {
        let mut ballast = tempfile::tempfile_in(&folder).unwrap();
        std::io::copy(&mut std::io::Read::take(std::io::repeat(1), 64 << 20), &mut ballast).unwrap_err();
        ballast.set_len(ballast.metadata().unwrap().len().saturating_sub(4096 * spare as u64)).unwrap();
        done.extend(limited(&agent, ""));
    }
    assert!(done.iter().any(|done| done.ran.stderr.contains("No space left")));
    check(&brief(&agent), &["Port the parser to Rust"]);
    workload::assert_whole(&sandbox, &done, 1);
}

#[test]
fn a_read_only_store_is_left_as_it_is_and_catches_up_later() {
    let sandbox = Sandbox::new();
    let mut agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser to Rust", "Started.");
    let mut done = limited(&agent, "");

    // Modes do not bind root, so root hands the home to a user with no rights, who needs the programs within reach.
    let shell = |script: &str| run(sandbox.command("sh").args(["-ec", script]), b"").success();
    let is_root = sandbox.home.metadata().unwrap().uid() == 0;
    if is_root {
        shell(
            r#"mkdir ~/bin; cp "$(command -v ctx)" ~/bin
            for hook in session-start prompt-submit stop pre-compact post-write; do cp "$(command -v ctx-$hook)" ~/bin; done
            chown -R 65534 "$HOME/..""#,
        );
        agent.shell = agent.shell.with("PATH", format!("{}/bin:/usr/bin:/bin", sandbox.home.display()));
    }
    let as_user = |args: &[&str], input: &[u8]| {
        let mut command = workload::command(&agent.shell, args);
        run_for(if is_root { command.uid(65534) } else { &mut command }, input, HUNG)
    };
    let contents =
        || files_under(&sandbox.store).iter().map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>();

    let before = contents();
    shell(r#"chmod -R a-w "$CTX_HOME""#);
    done.extend(each_step(&agent, as_user));
    let resumed = as_user(&["ctx", "resume"], b"");
    shell(r#"chmod -R u+w "$CTX_HOME""#);
    assert!(before == contents());
    check(&resumed.success(), &["Port the parser to Rust"]);

    // What the commands put in the outbox is delivered by the next hook that has the time.
    while files_under(&sandbox.home.join("tmp")).iter().any(|path| path.extension().is_some()) {
        assert!(done.len() < 200, "the outbox is never emptied");
        done.push(Step::Compact.take(&agent, as_user));
        super::assert_no_fault(&sandbox);
    }
    if is_root {
        shell(r#"chown -R 0 "$HOME/..""#);
    }
    workload::assert_whole(&sandbox, &done, 1);
}
