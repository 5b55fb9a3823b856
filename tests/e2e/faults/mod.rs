//! Nothing is lost, and nothing hangs, when the machine or the input misbehaves.
//!
//! The tests are small unless `CTX_FAULTS=full` is set, which is meant for `cargo test --release`.

mod caches;
mod cloned;
mod crowd;
mod disk;
mod limits;
mod state;
mod workload;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::agent::{Agent, Heard};
use crate::sandbox::{Ran, Sandbox};

/// Only a process that will never end takes this long.
const HUNG: Duration = Duration::from_secs(600);

fn size(quick: usize, full: usize) -> usize {
    if std::env::var("CTX_FAULTS").is_ok_and(|size| size == "full") { full } else { quick }
}

/// A program started by a shell that first runs `limits`.
fn under(sandbox: &Sandbox, limits: &str, program: &str) -> Command {
    let mut command = sandbox.command("sh");
    command.args(["-c", &format!("{limits}\nexec \"$0\" \"$@\""), program]);
    command
}

/// Caps on processor time and on memory. The latter counts what is reserved, stacks included; macOS ignores it.
fn caps(megabytes: usize) -> String {
    format!("ulimit -t 300; ulimit -d {} 2>/dev/null", megabytes << 10)
}

/// Runs a command, and kills it if it outlasts `patience`. Its code is then -1.
fn run_for(command: &mut Command, stdin: &[u8], patience: Duration) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let started = Instant::now();
    let (mut input, output, errors) = (child.stdin.take().unwrap(), child.stdout.take(), child.stderr.take());
    fn text(mut pipe: impl Read) -> String {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }
    std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(stdin));
        let (stdout, stderr) = (scope.spawn(|| text(output.unwrap())), scope.spawn(|| text(errors.unwrap())));
        while child.try_wait().unwrap().is_none() {
            match patience.checked_sub(started.elapsed()) {
                Some(left) => std::thread::sleep(left.min(Duration::from_millis(2))),
                None => child.kill().map(|()| drop(child.wait())).unwrap(),
            }
        }
        let code = child.wait().unwrap().code().unwrap_or(-1);
        Ran { code, stdout: stdout.join().unwrap(), stderr: stderr.join().unwrap() }
    })
}

/// Runs `ctx` under caps.
fn capped(sandbox: &Sandbox, args: &[&str]) -> Ran {
    run_for(under(sandbox, &caps(1024), "ctx").args(args), b"", HUNG)
}

fn payload(agent: &Agent, mut fields: Value) -> Vec<u8> {
    fields["session_id"] = json!(agent.session);
    fields["transcript_path"] = json!(agent.transcript());
    fields["cwd"] = json!(agent.shell.cwd);
    fields.to_string().into_bytes()
}

/// Runs a hook in 50 MB beside the 8 that its stack reserves, and again if a busy machine made it miss its deadline.
#[track_caller]
fn hook(agent: &Agent, name: &str, fields: Value) -> Heard {
    let input = payload(agent, fields);
    for _ in 0..50 {
        let before = late_hooks(&agent.shell);
        let stdout = run_for(&mut under(&agent.shell, &caps(58), name), &input, HUNG).success();
        if late_hooks(&agent.shell) == before {
            return Heard::from(serde_json::from_str::<Value>(&stdout).unwrap_or_default());
        }
    }
    panic!("{name} never ends before its deadline");
}

/// A request and its reply, with ids that the hooks and the transcript do not share.
#[track_caller]
fn turn(agent: &Agent, request: &str, reply: &str) {
    hook(agent, "ctx-prompt-submit", json!({ "prompt": request, "prompt_id": request }));
    agent.row(json!({ "type": "user", "message": { "content": request } }));
    hook(agent, "ctx-stop", json!({ "last_assistant_message": reply, "prompt_id": request }));
    agent.row(reply_row(reply));
}

fn reply_row(text: &str) -> Value {
    json!({ "type": "assistant", "message": { "content": [{ "type": "text", "text": text }], "stop_reason": "end_turn" } })
}

/// What the model is told after a compaction.
#[track_caller]
fn brief(agent: &Agent) -> String {
    hook(agent, "ctx-session-start", json!({ "source": "compact" })).model
}

fn fault_log(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.store.join("faults.jsonl")).unwrap_or_default()
}

fn late_hooks(sandbox: &Sandbox) -> usize {
    fault_log(sandbox).matches("stopped after").count()
}

/// On a busy machine a hook may miss its deadline, which is as it should be.
#[track_caller]
fn assert_no_fault(sandbox: &Sandbox) {
    let log = fault_log(sandbox);
    assert_eq!(log.lines().filter(|line| !line.contains("stopped after")).collect::<Vec<_>>(), [""; 0]);
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// The whole files of the store and the repository that lie in a folder of this name.
fn stored(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    let mut paths = [files_under(&sandbox.store), files_under(&sandbox.cwd.join(".ctx"))].concat();
    paths.retain(|path| path.parent().unwrap().ends_with(folder) && path.extension().is_some());
    paths
}

fn stored_text(sandbox: &Sandbox, folder: &str) -> String {
    stored(sandbox, folder).iter().map(|path| sandbox.read(path)).collect()
}

fn journal_id(agent: &Agent) -> String {
    ctx_core::store::journal::id(&agent.session)
}
