//! Threads: lines of work that outlive clears, compactions, restarts and agents.

mod action;
pub mod capture;
mod client;
mod conversation;
mod erase;
pub mod ledger;
pub mod link;
mod recover;
pub mod shell_changes;
mod standing;
mod subject;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use action::{Action, Outcome, act, perform};
pub use client::Client;
pub use conversation::{Conversation, Held};
pub use erase::{Erase, clear_words, erase, own_conversations};
pub use standing::{Standing, session_note};

use crate::digest::{self, Digest};
use crate::{Time, Workspace, files, ids, journal, text};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    pub id: String,
    /// Names the ledger's file.
    pub name: String,
    /// The worktree or, in the ambient scope, the folder.
    pub folder: PathBuf,
    pub branch: Option<String>,
    pub created: Time,
    pub done: Option<Time>,
    /// The thread that this one was forked from.
    pub parent: Option<String>,
    /// The id of the handoff last written from this thread, or that it was resumed from.
    pub handoff: Option<String>,
    pub spans: Vec<Span>,
}

/// The part of a conversation that belongs to a thread; usually all of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub conversation: String,
    pub from: Option<Time>,
    pub until: Option<Time>,
}

impl Span {
    pub fn whole(conversation: &str) -> Self {
        Self { conversation: conversation.to_owned(), from: None, until: None }
    }

    pub fn holds(&self, at: Time) -> bool {
        self.from.is_none_or(|from| from <= at) && self.until.is_none_or(|until| at < until)
    }
}

impl Thread {
    /// A thread that is not yet stored, named after `subject`, which must be redacted.
    pub fn new(workspace: &Workspace, subject: &str) -> Self {
        Self::with_id(workspace, ids::random(), subject)
    }

    fn with_id(workspace: &Workspace, id: String, subject: &str) -> Self {
        Self {
            name: Self::name_for(&id, subject),
            id,
            folder: workspace.root.clone(),
            branch: workspace.branch(),
            created: workspace.env.now(),
            done: None,
            parent: None,
            handoff: None,
            spans: Vec::new(),
        }
    }

    fn name_for(id: &str, subject: &str) -> String {
        format!("{}-{}", text::slug(subject, 32), &id[..6]).trim_start_matches('-').to_owned()
    }

    pub fn load(workspace: &Workspace, id: &str) -> Result<Option<Self>> {
        files::read_json(&path(workspace, id))
    }

    pub fn save(&self, workspace: &Workspace) -> Result<()> {
        files::write_json(&path(workspace, &self.id), self)
    }

    fn remove(&self, workspace: &Workspace) -> Result<()> {
        files::remove(&ledger::path(workspace, self))?;
        files::remove(&crate::brief::pack_snapshot(workspace, self))?;
        files::remove(&path(workspace, &self.id))
    }

    /// Changes a stored thread under the lock. `None` if it has been forgotten.
    pub fn update(workspace: &Workspace, id: &str, change: impl FnOnce(&mut Self)) -> Result<Option<Self>> {
        let _lock = files::lock(&folder(workspace))?;
        let Some(mut thread) = Self::load(workspace, id)? else { return Ok(None) };
        change(&mut thread);
        thread.save(workspace)?;
        Ok(Some(thread))
    }

    /// Whether the conversation, or a part of it, belongs to the thread.
    pub fn holds(&self, conversation: &str) -> bool {
        self.spans.iter().any(|span| span.conversation == conversation)
    }

    /// Whether the conversation belongs to the thread or was offered it.
    pub fn is_known_to(&self, conversation: &Conversation) -> bool {
        self.holds(&conversation.id) || conversation.thread.as_ref() == Some(&self.id)
    }

    pub fn digest(&self, workspace: &Workspace) -> Result<Digest> {
        digest::of_spans(workspace, &self.id, &self.spans)
    }

    /// When work last happened. Saving or restoring the thread does not count.
    pub fn active(&self, workspace: &Workspace) -> Time {
        let ends = self.spans.iter().rev().take(3).filter_map(|span| {
            let last = journal::last_activity(&journal::path(workspace, &span.conversation))?;
            Some(span.until.map_or(last, |until| until.min(last)))
        });
        ends.fold(self.created, Time::max)
    }
}

fn folder(workspace: &Workspace) -> PathBuf {
    workspace.store().join("threads")
}

fn path(workspace: &Workspace, id: &str) -> PathBuf {
    folder(workspace).join(format!("{id}.json"))
}

fn stored(workspace: &Workspace) -> impl Iterator<Item = Thread> {
    files::list(&folder(workspace), "json").into_iter().filter_map(|path| files::read_json(&path).ok()?)
}

/// Every thread of the project, in all its worktrees, with its last activity; the latest first.
pub fn list(workspace: &Workspace) -> Vec<(Thread, Time)> {
    let mut threads: Vec<_> = stored(workspace)
        .map(|thread| (thread.active(workspace), thread))
        .map(|(active, thread)| (thread, active))
        .collect();
    threads.sort_by_key(|(_, active)| std::cmp::Reverse(*active));
    threads
}

/// The thread with this name or ledger, or whose id, or a conversation's id, starts so.
pub fn find(workspace: &Workspace, reference: &str) -> Result<Option<Thread>> {
    let name = reference
        .rsplit('/')
        .next()
        .unwrap_or(reference)
        .trim_start_matches("CONTINUITY-")
        .trim_end_matches(".md");
    let is_id = |id: &str| reference.len() >= 4 && id.starts_with(&reference.to_lowercase());
    let threads = list(workspace);
    let mut named =
        threads.iter().map(|(thread, _)| thread).filter(|thread| thread.name == name || is_id(&thread.id));
    match (named.next(), named.next()) {
        (Some(first), Some(second)) => {
            bail!("`{reference}` could be thread {} or {}; give more of the id", first.id, second.id)
        }
        (Some(thread), None) => Ok(Some(thread.clone())),
        _ => Ok(threads
            .into_iter()
            .map(|(thread, _)| thread)
            .find(|thread| thread.spans.iter().any(|span| is_id(&span.conversation)))),
    }
}

/// The thread of the agent that runs this command or, in a plain terminal, the only one that could be meant.
pub fn current(workspace: &Workspace) -> Result<Option<Thread>> {
    if let Some(conversation) = link::caller(workspace) {
        return conversation.thread.map_or(Ok(None), |id| Thread::load(workspace, &id));
    }
    let mut candidates = link::unfinished(workspace, &link::recent(workspace));
    if let Some(started) = link::just_started(workspace, &candidates) {
        return Ok(Some(started.clone()));
    }
    Ok(if candidates.len() == 1 { candidates.pop().map(|candidate| candidate.thread) } else { None })
}

/// Carries the threads and conversations of a folder that was moved over to the workspace's.
pub fn follow_move(workspace: &Workspace, from: &Path) -> Result<()> {
    let recent = link::recent(&Workspace { root: from.to_owned(), ..workspace.clone() });
    let threads: Vec<_> = list(workspace).into_iter().filter(|(thread, _)| thread.folder == from).collect();
    for (thread, active) in threads.iter().rev() {
        Thread::update(workspace, &thread.id, |thread| thread.folder = workspace.root.clone())?;
        link::note_recent(workspace, &thread.id, *active)?;
    }
    recent.iter().rev().try_for_each(|known| link::note_recent(workspace, &known.id, known.seen))?;
    erase::change_conversations(
        &workspace.env,
        |conversation| conversation.folder == from,
        |conversation| conversation.folder = workspace.root.clone(),
    )
}
