//! Finds the files that a turn changed through the shell, which no agent reports.
//!
//! A turn that ran commands is noted in the conversation's state, and stays there until git has answered for it.

use std::os::unix::fs::MetadataExt;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::record;
use crate::Workspace;
use crate::base::git::{Log, Repo};
use crate::base::{ids, lines};
use crate::capture::host;
use crate::state::digest;
use crate::store::journal::{self, Event, What};
use crate::store::thread::{Conversation, Held, ShellTurn, recent};

/// Past so many files, a folder that is wholly new is named in place of what it holds.
const MANY_FILES: usize = 200;
/// File times come from a coarser clock than the hook's.
const CLOCK_STEP: Duration = Duration::from_millis(10);

/// Notes the turn under way, if it has run a command. Returns whether it has.
pub fn note_turn(workspace: &Workspace, conversation: &mut Conversation) -> bool {
    let (Some(repo), Some(started)) = (&workspace.repo, conversation.turn_started) else { return false };
    let mut committed = None;
    lines::backward(&journal::path(workspace, &conversation.id), 4 << 20, |line| {
        let event: Event = serde_json::from_slice(line).ok()?;
        match event.what {
            What::Command { command, .. } => committed = committed.max(Some(command.contains("commit"))),
            What::Request { .. } if event.at <= conversation.seen => return Some(()),
            _ => {}
        }
        None
    });
    conversation.unscanned.extend(committed.map(|committed| ShellTurn {
        clock: started..SystemTime::now(),
        asked: conversation.seen,
        ended: workspace.env.now(),
        head: if committed { None } else { repo.head() },
    }));
    committed.is_some()
}

/// Git at work on the turns that were noted when it started.
pub struct Scan {
    repo: Repo,
    turns: Vec<ShellTurn>,
    deadline: Option<Instant>,
    dirty: JoinHandle<Result<Vec<String>>>,
}

/// What git said.
pub struct Scanned {
    repo: Repo,
    turns: Vec<ShellTurn>,
    paths: Result<Vec<String>>,
}

impl Scan {
    /// `None` if no turn waits.
    pub fn start(
        workspace: &Workspace,
        conversation: &Conversation,
        deadline: Option<Instant>,
    ) -> Option<Self> {
        let repo = workspace.repo.as_ref().filter(|_| !conversation.unscanned.is_empty())?.until(deadline);
        let asked = repo.clone();
        let dirty = std::thread::spawn(move || asked.dirty_paths());
        Some(Self { repo, turns: conversation.unscanned.clone(), deadline, dirty })
    }

    /// `None` if git has not answered by the deadline.
    pub fn wait(self) -> Option<Scanned> {
        let Self { repo, turns, deadline, dirty } = self;
        let mut paths = dirty.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let head = repo.head();
        if let (Ok(paths), Some(turn)) = (&mut paths, turns.iter().find(|turn| turn.head != head)) {
            let since = Some(turn.clock.start.into());
            let log = repo.log(Log { limit: 20, since, without_merges: true, ..Log::default() });
            paths.extend(log.unwrap_or_default().into_iter().flat_map(|commit| commit.paths));
        }
        deadline.is_none_or(|deadline| Instant::now() < deadline).then_some(Scanned { repo, turns, paths })
    }
}

impl Scanned {
    /// Records the edits of the turns that still wait. Returns whether there were any.
    pub fn record(self, workspace: &Workspace, conversation: &mut Held) -> Result<bool> {
        let turns: Vec<_> = conversation.unscanned.extract_if(.., |turn| self.turns.contains(turn)).collect();
        let mut paths = self.paths?;
        paths.sort_unstable();
        paths.dedup();
        let mut events = Vec::new();
        for turn in turns {
            let key = ids::random();
            let edited = with_new_folders(&self.repo, unreported(workspace, conversation, &turn, &paths)?);
            events.extend(edited.into_iter().map(|path| host::event(&key, turn.ended, What::Edit { path })));
        }
        Ok(!record::record(workspace, conversation, events)?.is_empty())
    }
}

/// Those that changed in the turn, and that neither this agent nor another was seen to edit.
fn unreported(
    workspace: &Workspace,
    conversation: &Conversation,
    turn: &ShellTurn,
    paths: &[String],
) -> Result<Vec<String>> {
    let is_changed = |path: &&String| !path.starts_with(".ctx/") && has_changed_in(workspace, path, turn);
    let mut paths: Vec<_> = paths.iter().filter(is_changed).cloned().collect();
    let now = workspace.env.now();
    let others = std::iter::once_with(|| recent::conversations(workspace)).flatten();
    let others = others
        .filter(|other| other.id != conversation.id && (other.seen >= turn.asked || other.is_live(now)));
    let mut agents = [conversation.id.clone()].into_iter().chain(others.map(|other| other.id));
    while !paths.is_empty()
        && let Some(id) = agents.next()
    {
        let known = digest::of_conversation(workspace, &id)?.files;
        paths.retain(|path| known.get(path).is_none_or(|edited| edited.last < turn.asked));
    }
    Ok(paths)
}

fn has_changed_in(workspace: &Workspace, path: &str, turn: &ShellTurn) -> bool {
    let whole = workspace.root.join(path);
    // A deleted file left its mark on the nearest folder that remains.
    let Some((marked, metadata)) =
        whole.ancestors().find_map(|path| Some((path, path.symlink_metadata().ok()?)))
    else {
        return false;
    };
    let changed = UNIX_EPOCH + Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
    // A sandbox leaves empty stand-ins for the dotfiles that it protects.
    let is_stand_in = marked == whole && path.starts_with('.') && metadata.len() == 0;
    (turn.clock.start - CLOCK_STEP..=turn.clock.end).contains(&changed) && !is_stand_in
}

/// An install into a folder that git does not ignore must not crowd the thread's other files out of a brief.
fn with_new_folders(repo: &Repo, mut paths: Vec<String>) -> Vec<String> {
    if paths.len() > MANY_FILES {
        let untracked = repo.run(["ls-files", "-z", "--others", "--directory", "--exclude-standard"]);
        for folder in untracked.unwrap_or_default().split('\0').filter(|path| path.ends_with('/')) {
            let first = paths.partition_point(|path| path.as_str() < folder);
            let inside = paths[first..].iter().take_while(|path| path.starts_with(folder)).count();
            if inside > 1 {
                paths.splice(first..first + inside, [folder.to_owned()]);
            }
        }
    }
    paths
}
