//! What only an agent's processes tell.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::base::client::Client;

/// The command line of the agent that started this hook.
pub fn client_arguments() -> Vec<String> {
    Client::parent().and_then(|client| arguments(client.pid)).unwrap_or_default()
}

/// Whether the agent was started with `-p` or `--prompt`, to answer one prompt and end.
pub fn has_prompt_flag() -> bool {
    client_arguments().iter().any(|word| word == "-p" || word.split('=').next() == Some("--prompt"))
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
