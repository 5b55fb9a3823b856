//! The threads that could be carried on here.

use anyhow::Result;

use crate::store::thread::recent::{self, RECENT};
use crate::store::thread::{Conversation, Thread};
use crate::{Time, Workspace};

/// An unfinished thread that could be carried on here.
#[derive(Debug)]
pub struct Resumable {
    pub thread: Thread,
    pub active: Time,
    /// Whether a live agent is working on it.
    pub held: bool,
    /// The conversation that last worked on it.
    pub last: Option<Conversation>,
}

/// The unfinished threads of this worktree and branch from the last two weeks, the latest first.
pub fn here(workspace: &Workspace, recent: &[Conversation]) -> Vec<Resumable> {
    let branch = workspace.branch();
    unfinished_where(workspace, recent, |thread| thread.branch == branch)
}

/// The same for the worktree's other branches.
pub fn on_other_branches(workspace: &Workspace, recent: &[Conversation]) -> Vec<Resumable> {
    let branch = workspace.branch();
    unfinished_where(workspace, recent, |thread| thread.branch != branch)
}

/// The thread that was started by hand, if nothing has been started or worked on here since.
pub fn just_started<'a>(workspace: &Workspace, candidates: &'a [Resumable]) -> Option<&'a Thread> {
    let last = recent::ids(workspace).into_iter().next()?;
    let started = candidates.iter().find(|candidate| candidate.thread.id == last)?;
    candidates.iter().all(|other| other.active <= started.active).then_some(&started.thread)
}

fn unfinished_where(
    workspace: &Workspace,
    recent: &[Conversation],
    passes: impl Fn(&Thread) -> bool,
) -> Vec<Resumable> {
    let now = workspace.env.now();
    let mut ids: Vec<_> = recent.iter().filter_map(|conversation| conversation.thread.clone()).collect();
    ids.extend(
        recent::ids(workspace)
            .into_iter()
            .filter(|id| !recent.iter().any(|conversation| conversation.id == *id)),
    );
    ids.sort_unstable();
    ids.dedup();
    let threads = ids
        .iter()
        .filter_map(|id| Thread::load(workspace, id).ok()?)
        .filter(|thread| thread.done.is_none() && passes(thread));
    let candidates = threads.map(|thread| {
        let own = || recent.iter().filter(|conversation| conversation.thread.as_ref() == Some(&thread.id));
        let last = own()
            .filter(|conversation| conversation.joined)
            .max_by_key(|conversation| conversation.seen)
            .cloned();
        Resumable {
            active: thread.active(workspace),
            held: own().any(|conversation| conversation.is_live(now)),
            last,
            thread,
        }
    });
    let mut candidates: Vec<_> = candidates.filter(|candidate| now - candidate.active <= RECENT).collect();
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.active));
    candidates
}

/// The thread of the agent that runs this command or, in a plain terminal, the only one that could be meant.
pub fn current(workspace: &Workspace) -> Result<Option<Thread>> {
    if let Some(conversation) = recent::caller(workspace) {
        return conversation.thread.map_or(Ok(None), |id| Thread::load(workspace, &id));
    }
    let mut candidates = here(workspace, &recent::conversations(workspace));
    if let Some(started) = just_started(workspace, &candidates) {
        return Ok(Some(started.clone()));
    }
    Ok(if candidates.len() == 1 { candidates.pop().map(|candidate| candidate.thread) } else { None })
}
