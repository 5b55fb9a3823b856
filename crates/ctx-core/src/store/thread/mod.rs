//! Threads: lines of work that outlive clears, compactions, restarts and agents.

mod action;
mod conversation;
pub mod ledger;
mod meter;
pub mod recent;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use ctx_text::text;
use serde::{Deserialize, Serialize};

use crate::base::{files, ids};
use crate::store::journal;
use crate::{Time, Workspace};

pub use action::Action;
pub use conversation::{
    Bookmark, Conversation, Held, ShellTurn, change_conversations, clear_words, remove_states,
};
pub use meter::{Meter, Reading, TIERS};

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
    /// An imported thread has no ledger until one is needed, and so none to look for.
    #[serde(default)]
    pub has_ledger: bool,
    pub spans: Vec<Span>,
}

/// The part of a conversation that belongs to a thread; usually all of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub conversation: String,
    pub from: Option<Time>,
    pub until: Option<Time>,
    /// The milliseconds by which the clock had gone back when the conversation joined.
    #[serde(default)]
    pub behind: i64,
}

impl Span {
    pub fn whole(conversation: &str) -> Self {
        Self { conversation: conversation.to_owned(), from: None, until: None, behind: 0 }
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

    pub fn with_id(workspace: &Workspace, id: String, subject: &str) -> Self {
        Self {
            name: Self::name_for(&id, subject),
            id,
            folder: workspace.root.clone(),
            branch: workspace.branch(),
            created: workspace.env.now(),
            done: None,
            parent: None,
            handoff: None,
            has_ledger: false,
            spans: Vec::new(),
        }
    }

    pub fn name_for(id: &str, subject: &str) -> String {
        format!("{}-{}", text::slug(subject, 32), ids::short(id)).trim_start_matches('-').to_owned()
    }

    pub fn load(workspace: &Workspace, id: &str) -> Result<Option<Self>> {
        files::read_json(&path(workspace, id))
    }

    pub fn save(&self, workspace: &Workspace) -> Result<()> {
        files::write_json(&path(workspace, &self.id), self)
    }

    pub fn remove(&self, workspace: &Workspace) -> Result<()> {
        files::remove(&ledger::path(workspace, self))?;
        files::remove(&self.pack_snapshot(workspace))?;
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

    /// Where the last pack built for it is kept.
    pub fn pack_snapshot(&self, workspace: &Workspace) -> PathBuf {
        workspace.store().join("packs").join(format!("{}.xml", self.id))
    }

    /// Whether the conversation, or a part of it, belongs to the thread.
    pub fn holds(&self, conversation: &str) -> bool {
        self.spans.iter().any(|span| span.conversation == conversation)
    }

    /// Whether the conversation belongs to the thread or was offered it.
    pub fn is_known_to(&self, conversation: &Conversation) -> bool {
        self.holds(&conversation.id) || conversation.thread.as_ref() == Some(&self.id)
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

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.store().join("threads")
}

pub fn path(workspace: &Workspace, id: &str) -> PathBuf {
    folder(workspace).join(file_name(id))
}

pub fn file_name(id: &str) -> String {
    format!("{id}.json")
}

/// The ids of the project's threads, in all its worktrees, in no order.
pub fn ids(workspace: &Workspace) -> Vec<String> {
    let names =
        std::fs::read_dir(folder(workspace)).into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.to_owned())).collect()
}

pub fn stored(workspace: &Workspace) -> impl Iterator<Item = Thread> {
    stored_among(workspace, |_| true)
}

/// Those whose ids pass. No other is read.
pub fn stored_among(workspace: &Workspace, passes: impl Fn(&str) -> bool) -> impl Iterator<Item = Thread> {
    let mut ids = ids(workspace);
    ids.retain(|id| passes(id));
    ids.sort_unstable();
    ids.into_iter().filter_map(|id| Thread::load(workspace, &id).ok()?)
}

/// The id of each conversation with that of the thread that has it now. It reads every thread.
pub fn holders(workspace: &Workspace) -> HashMap<String, String> {
    let of = |Thread { id, spans, .. }| {
        spans.into_iter().filter(|span| span.until.is_none()).map(move |span| (span.conversation, id.clone()))
    };
    stored(workspace).flat_map(of).collect()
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
    // A thread's name follows its work, but always ends with the start of its id.
    let is_named = |thread: &Thread| {
        thread.name == name || name.rsplit_once('-').is_some_and(|(_, end)| end == ids::short(&thread.id))
    };
    let start = name.rsplit('-').next().unwrap_or(name).to_lowercase();
    let threads: Vec<_> = stored_among(workspace, |id| id.starts_with(&start)).collect();
    if let Some(named) =
        ids::resolve(reference, &threads, |thread| (&thread.id, &thread.name), |thread| is_named(thread))?
    {
        return Ok(Some(named.clone()));
    }
    let threads: Vec<_> = stored(workspace).collect();
    let conversations: BTreeSet<_> =
        threads.iter().flat_map(|thread| &thread.spans).map(|span| &span.conversation).collect();
    let Some(conversation) = ids::resolve(reference, conversations, |id| (id, ""), |_| false)? else {
        return Ok(None);
    };
    Ok(threads
        .iter()
        .filter(|thread| thread.holds(conversation))
        .max_by_key(|thread| thread.active(workspace))
        .cloned())
}
