//! Finds the files that a turn changed through the shell, which no agent reports.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use std::thread::JoinHandle;

use crate::Workspace;
use crate::base::git::Log;
use crate::base::lines;
use crate::state::digest;
use crate::store::journal::{self, Event, What};
use crate::store::thread::{Conversation, recent};

/// More than this is a build, a checkout or an install, not work to remember file by file.
const MOST_FILES: usize = 200;
/// File times come from a coarser clock than the hook's.
const CLOCK_STEP: Duration = Duration::from_millis(10);

/// Git takes longer than all the rest of a hook and seldom finds anything, so it is asked first and heard last.
pub struct Scan {
    deadline: Instant,
    dirty: Option<JoinHandle<Result<Vec<String>>>>,
}

/// What the hooks have seen of the turn under way.
#[derive(Default)]
struct Seen {
    reported: Vec<String>,
    ran: bool,
    committed: bool,
}

impl Scan {
    pub fn start(workspace: &Workspace, conversation: &Conversation, deadline: Instant) -> Self {
        let repo = workspace
            .repo
            .as_ref()
            .filter(|_| conversation.turn_started.is_some() && seen(workspace, conversation).ran);
        let repo = repo.map(|repo| repo.until(deadline));
        Self { deadline, dirty: repo.map(|repo| std::thread::spawn(move || repo.dirty_paths())) }
    }

    /// Nothing, if git has not answered by the deadline.
    pub fn finish(self, workspace: &Workspace, conversation: &Conversation) -> Result<Vec<String>> {
        // The transcript may since have told of a command that no hook saw.
        let Some(dirty) = self.dirty.or_else(|| Self::start(workspace, conversation, self.deadline).dirty)
        else {
            return Ok(Vec::new());
        };
        let seen = seen(workspace, conversation);
        match dirty.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Err(_) if Instant::now() >= self.deadline => Ok(Vec::new()),
            dirty => unreported(workspace, conversation, dirty?, seen, self.deadline),
        }
    }
}

fn seen(workspace: &Workspace, conversation: &Conversation) -> Seen {
    let Seen { mut reported, mut ran, mut committed } = Seen::default();
    lines::backward(&journal::path(workspace, &conversation.id), 4 << 20, |line| {
        let event: Event = serde_json::from_slice(line).ok()?;
        match event.what {
            What::Edit { path } => reported.push(path),
            What::Command { command, .. } => {
                (ran, committed) = (true, committed || command.contains("commit"))
            }
            What::Request { .. } if event.at <= conversation.seen => return Some(()),
            _ => {}
        }
        None
    });
    Seen { reported, ran, committed }
}

fn unreported(
    workspace: &Workspace,
    conversation: &Conversation,
    mut paths: Vec<String>,
    Seen { reported, committed, .. }: Seen,
    deadline: Instant,
) -> Result<Vec<String>> {
    let (Some(repo), Some(started)) = (&workspace.repo, conversation.turn_started) else {
        return Ok(Vec::new());
    };
    if committed {
        let log = repo
            .until(deadline)
            .log(Log { limit: 20, since: Some(started.into()), without_merges: true, ..Log::default() })
            .unwrap_or_default();
        paths.extend(log.into_iter().flat_map(|commit| commit.paths));
    }
    paths.sort_unstable();
    paths.dedup();
    paths.retain(|path| {
        !reported.contains(path)
            && !path.starts_with(".ctx/")
            && changed_since(workspace, path, started - CLOCK_STEP)
    });
    // A sandbox leaves empty stand-ins for the dotfiles that it protects.
    paths.retain(|path| {
        !path.starts_with('.')
            || workspace.root.join(path).metadata().map_or(true, |metadata| metadata.len() > 0)
    });
    if paths.is_empty() || paths.len() > MOST_FILES {
        return Ok(Vec::new());
    }
    let now = workspace.env.now();
    for other in recent::conversations(workspace).iter().filter(|other| {
        other.id != conversation.id && (other.seen >= conversation.seen || other.is_live(now))
    }) {
        let theirs = digest::of_conversation(workspace, &other.id)?.files;
        paths.retain(|path| theirs.get(path).is_none_or(|edited| edited.last < conversation.seen));
    }
    Ok(paths)
}

/// A deleted file left its mark on the nearest folder that remains.
fn changed_since(workspace: &Workspace, path: &str, time: SystemTime) -> bool {
    let metadata = workspace.root.join(path).ancestors().find_map(|path| path.symlink_metadata().ok());
    metadata.is_some_and(|metadata| {
        UNIX_EPOCH + Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32) >= time
    })
}
