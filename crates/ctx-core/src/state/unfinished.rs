//! Which threads are unfinished, and which could be carried on here. A thread ends by itself: it is unfinished only
//! while it has uncommitted edits, an open to-do or a written line that is still to be acted on.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::base::git::Repo;
use crate::state::glimpse::{self, Glimpse, LastEdit};
use crate::state::worktree;
use crate::store::thread::recent::{self, RECENT};
use crate::store::thread::{Conversation, Thread};
use crate::{Time, Workspace};

/// What git is given once the time for reading threads is up.
const GIT_PATIENCE: Duration = Duration::from_millis(100);

/// A thread, and what is left of it.
#[derive(Debug)]
pub struct Resumable {
    pub thread: Thread,
    pub glimpse: Glimpse,
    /// Its files that git still shows as changed. If git cannot be asked in time, all that it edited.
    pub uncommitted: Vec<String>,
    /// Whether a live agent is working on it.
    pub held: bool,
    /// The conversation that last worked on it.
    pub last: Option<Box<Conversation>>,
}

impl Resumable {
    pub fn is_unfinished(&self) -> bool {
        let Self { thread, glimpse, uncommitted, .. } = self;
        thread.done.is_none()
            && !glimpse.is_scripted
            && (glimpse.has_loose_ends() || !uncommitted.is_empty() || thread.spans.is_empty())
    }
}

/// The threads with what is left of each, the latest first. One whose ledger cannot be read is left out.
pub fn check(
    workspace: &Workspace,
    threads: impl IntoIterator<Item = Thread>,
    deadline: Option<Instant>,
) -> Vec<Resumable> {
    against_git(workspace, glimpse::of(workspace, threads), deadline)
}

/// The same for every thread of the project that passes, and that can be read by the deadline.
pub fn check_all(
    workspace: &Workspace,
    passes: impl Fn(&Thread) -> bool + Sync,
    deadline: Option<Instant>,
) -> Vec<Resumable> {
    let glimpses = glimpse::of_all(workspace, passes, deadline);
    against_git(workspace, glimpses, deadline.map(|deadline| deadline + GIT_PATIENCE))
}

fn against_git(
    workspace: &Workspace,
    glimpses: Vec<(Thread, Glimpse)>,
    deadline: Option<Instant>,
) -> Vec<Resumable> {
    let resumable =
        |(thread, glimpse)| Resumable { thread, glimpse, uncommitted: Vec::new(), held: false, last: None };
    let mut all: Vec<_> = glimpses.into_iter().map(resumable).collect();
    all.sort_by(|a, b| a.thread.folder.as_os_str().cmp(b.thread.folder.as_os_str()));
    for sharing in all.chunk_by_mut(|a, b| a.thread.folder.as_os_str() == b.thread.folder.as_os_str()) {
        let folder = &sharing[0].thread.folder;
        let Some(repo) = Repo::discover(folder).filter(|repo| repo.worktree == *folder) else { continue };
        let mut edited = FxHashMap::default();
        for LastEdit { path, at: last } in
            sharing.iter().filter(|one| one.thread.done.is_none()).flat_map(|one| &one.glimpse.edited)
        {
            edited
                .entry(path.as_str())
                .and_modify(|first: &mut Time| *first = *last.min(first))
                .or_insert(*last);
        }
        let repo = repo.until(deadline);
        let dirty = worktree::dirty(workspace, &repo, &edited).ok();
        for one in sharing {
            let is_left = |LastEdit { path, at: last }: &&LastEdit| {
                dirty
                    .as_ref()
                    .is_none_or(|dirty| dirty.get(path).is_some_and(|committed| *committed <= Some(*last)))
            };
            one.uncommitted =
                one.glimpse.edited.iter().filter(is_left).map(|edit| edit.path.clone()).collect();
        }
    }
    all.sort_by_cached_key(|one| Reverse(one.glimpse.active));
    all
}

/// This worktree's threads of the last two weeks that a person worked on and nobody closed, the latest first.
pub fn lately(workspace: &Workspace, recent: &[Conversation], deadline: Option<Instant>) -> Vec<Resumable> {
    let now = workspace.env.now();
    let mut ids: Vec<_> = recent.iter().filter_map(|conversation| conversation.thread.clone()).collect();
    ids.extend(
        recent::ids(workspace)
            .into_iter()
            .filter(|id| !recent.iter().any(|conversation| conversation.id == *id)),
    );
    ids.sort_unstable();
    ids.dedup();
    let threads =
        ids.iter().filter_map(|id| Thread::load(workspace, id).ok()?).filter(|thread| thread.done.is_none());
    let mut candidates = check(workspace, threads, deadline);
    candidates.retain(|candidate| now - candidate.glimpse.active <= RECENT && !candidate.glimpse.is_scripted);
    for candidate in &mut candidates {
        let own =
            || recent.iter().filter(|own| own.joined && own.thread.as_ref() == Some(&candidate.thread.id));
        candidate.held = own().any(|conversation| conversation.is_live(now));
        candidate.last = own().max_by_key(|conversation| conversation.seen).cloned().map(Box::new);
    }
    candidates
}

/// Those of them on this branch.
pub fn on_branch(
    workspace: &Workspace,
    recent: &[Conversation],
    deadline: Option<Instant>,
) -> Vec<Resumable> {
    let (branch, mut candidates) = (workspace.branch(), lately(workspace, recent, deadline));
    candidates.retain(|candidate| candidate.thread.branch == branch);
    candidates
}

/// The latest that no live agent holds. A question in between does not count, if there is more than that.
pub fn latest_work<'a>(candidates: impl IntoIterator<Item = &'a Resumable>) -> Option<&'a Resumable> {
    candidates
        .into_iter()
        .filter(|candidate| !candidate.held)
        .min_by_key(|candidate| !candidate.glimpse.is_work)
}

/// What a command that names no thread could mean here.
pub fn here(workspace: &Workspace) -> Vec<Resumable> {
    meant(on_branch(workspace, &recent::conversations(workspace), None))
}

/// The unfinished and live threads, or else the latest work.
pub fn meant(mut candidates: Vec<Resumable>) -> Vec<Resumable> {
    let is_open = |candidate: &Resumable| candidate.held || candidate.is_unfinished();
    let latest = if candidates.iter().any(is_open) { None } else { latest_work(&candidates) };
    let latest = latest.map(|latest| latest.thread.id.clone());
    candidates.retain(|candidate| is_open(candidate) || latest.as_ref() == Some(&candidate.thread.id));
    candidates
}

/// The thread of the agent that runs this command or, in a plain terminal, the only one that could be meant.
pub fn current(workspace: &Workspace) -> Result<Option<Thread>> {
    if let Some(conversation) = recent::caller(workspace) {
        return conversation.thread.map_or(Ok(None), |id| Thread::load(workspace, &id));
    }
    let candidates = here(workspace);
    // A thread that was started by hand is meant, until something else is started or worked on.
    let (last, latest) =
        (recent::ids(workspace).into_iter().next(), candidates.first().map(|latest| latest.glimpse.active));
    let is_just_started =
        |one: &Resumable| last.as_ref() == Some(&one.thread.id) && Some(one.glimpse.active) == latest;
    let is_only = candidates.len() == 1;
    Ok(candidates.into_iter().find(|one| is_only || is_just_started(one)).map(|one| one.thread))
}
