//! What only an agent's processes tell.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{Payload, Start};
use crate::Env;
use crate::base::client::Client;
use crate::base::host::Host;

/// Whether a program runs the agent that called this hook, with no user at a terminal.
pub fn is_scripted(env: &Env, payload: &Payload) -> bool {
    // Gemini's rule finds the nearest process that is no shell.
    let arguments =
        || Client::of_hook(env, Host::Gemini).and_then(|client| arguments(client.pid)).unwrap_or_default();
    match payload.host {
        Host::Claude => env.agent.scripted,
        Host::Gemini => {
            arguments().iter().any(|word| word == "-p" || word.split('=').next() == Some("--prompt"))
        }
        Host::Codex => {
            // A rollout names only how it began.
            let head = || super::origin(payload.transcript.as_ref()?).ok()?;
            (payload.start() == Start::Fresh && head().is_some_and(|head| head.scripted))
                || arguments().iter().any(|word| word == "exec")
        }
    }
}

pub fn is_running(pid: u32) -> bool {
    arguments(pid).is_some_and(|arguments| !arguments.is_empty())
}

fn arguments(pid: u32) -> Option<Vec<String>> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    Some(system.process(pid)?.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect())
}
