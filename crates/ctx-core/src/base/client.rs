//! The agent's process, which is all that links two conversations across a clear.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// The start time tells a process from a later one with the same pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub pid: u32,
    started: u64,
}

struct Process {
    client: Client,
    parent: Option<u32>,
    name: String,
}

impl Client {
    pub fn with_pid(pid: u32) -> Option<Self> {
        process(pid).map(|process| process.client)
    }

    /// The nearest process that this one descends from and that is no shell.
    pub fn parent() -> Option<Self> {
        let is_shell =
            |process: &Process| ["sh", "bash", "dash", "zsh", "fish"].contains(&process.name.as_str());
        ancestors().find(|process| !is_shell(process)).map(|process| process.client)
    }

    /// The processes that this one descends from, nearest first.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        ancestors().map(|process| process.client)
    }

    /// Its command line. Empty if it has ended.
    pub fn arguments(self) -> Vec<String> {
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        let words = |process: &sysinfo::Process| {
            Some(process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect())
        };
        inspect(self.pid, wanted, words).unwrap_or_default()
    }

    pub fn working_folder(self) -> Option<PathBuf> {
        let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
        inspect(self.pid, wanted, |process| process.cwd().map(PathBuf::from))
    }

    pub fn is_running(self) -> bool {
        process(self.pid).is_some_and(|process| process.client.is(self))
    }

    /// Start times are derived from the time of boot, which drifts as the clock is adjusted.
    pub fn is(self, other: Self) -> bool {
        self.pid == other.pid && self.started.abs_diff(other.started) <= 5
    }
}

/// When the machine last started.
pub fn boot_time() -> Option<SystemTime> {
    Some(SystemTime::UNIX_EPOCH + Duration::from_secs(System::boot_time().ok()?))
}

fn ancestors() -> impl Iterator<Item = Process> {
    std::iter::successors(process(std::os::unix::process::parent_id()), |child| process(child.parent?))
        .take(8)
}

fn process(pid: u32) -> Option<Process> {
    inspect(pid, ProcessRefreshKind::nothing(), |process| {
        Some(Process {
            client: Client { pid, started: process.start_time() },
            parent: process.parent().map(Pid::as_u32),
            name: process.name().to_string_lossy().into_owned(),
        })
    })
}

fn inspect<T>(
    pid: u32,
    wanted: ProcessRefreshKind,
    read: impl FnOnce(&sysinfo::Process) -> Option<T>,
) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted.without_tasks());
    read(system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie)?)
}
