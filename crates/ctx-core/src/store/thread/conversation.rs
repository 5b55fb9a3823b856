//! What the hooks remember of a conversation between calls.

use std::collections::BTreeMap;
use std::fs;
use std::ops::{Deref, DerefMut, Range};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use chrono::TimeDelta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Meter;
use crate::base::client::Client;
use crate::base::files;
use crate::base::host::Host;
use crate::store::journal::{self, Header};
use crate::{Env, Time, Workspace};

/// Without a process to watch, an agent counts as live for this long after its last hook.
const PRESUMED_LIVE: TimeDelta = TimeDelta::minutes(30);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// Also the id of its journal.
    pub id: String,
    pub host: Host,
    pub session: String,
    pub folder: PathBuf,
    /// What `folder` was called when an imported conversation took place, if that is gone.
    pub former_folder: Option<PathBuf>,
    /// The worktrees that it has left or entered.
    pub checkouts: Vec<PathBuf>,
    /// For a conversation in a plain folder, the repositories under it that it has edited.
    pub edited_repos: Vec<PathBuf>,
    pub branch: Option<String>,
    pub started: Time,
    /// The last start, prompt or stop.
    pub seen: Time,
    pub ended: Option<Time>,
    /// A later conversation in the same terminal has taken over.
    pub replaced: bool,
    pub client: Option<Client>,
    pub thread: Option<String>,
    /// False while `thread` is only an offer, which the first request confirms or declines.
    pub joined: bool,
    /// Whether the model has been given the thread's whole brief.
    pub briefed: bool,
    /// The brief could not be delivered when it was due, and goes with the next prompt.
    pub brief_due: bool,
    pub forked_from: Option<String>,
    /// A program runs it, as with `claude -p`. It joins no thread of the user's and is offered to nobody.
    pub scripted: bool,
    /// A program runs it at present, though the user may have begun it.
    pub scripted_run: bool,
    /// Fingerprints of the prompts that the agent will send itself.
    pub scheduled: Vec<String>,
    /// The keys of its client's background jobs, each with the conversation that started it.
    pub jobs: BTreeMap<String, String>,
    /// The uncommitted files of other threads, each with its thread. An early edit of one joins that thread.
    pub left_by_others: BTreeMap<String, String>,
    /// How many edits have been compared with those.
    pub edits_compared: u32,
    /// The number of `requests` at which the agent was last asked to write the ledger.
    pub asked_to_write: Option<u32>,
    /// When the scribe last asked its model.
    pub scribe_asked: Option<Time>,
    /// The tokens that ctx's compaction saves, until the agent has taken it or begun its own.
    pub instantly_saved: Option<u64>,
    /// Nothing more is recorded of a forgotten conversation.
    pub forgotten: bool,
    /// Requests since the start, and since the last compaction.
    pub requests: u32,
    pub requests_in_window: u32,
    /// A few words for the status line.
    pub task: String,
    /// By the real clock, to compare with the times of files. Set while a turn is under way.
    pub turn_started: Option<SystemTime>,
    pub unscanned: Vec<ShellTurn>,
    pub transcript: Bookmark,
    pub meter: Meter,
    /// What features have told the model since the last compaction, each under its own key.
    pub told: BTreeMap<String, serde_json::Value>,
}

/// A turn that ran commands, until git has said which files they changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShellTurn {
    /// By the real clock, to compare with the times of files.
    pub clock: Range<SystemTime>,
    pub asked: Time,
    pub ended: Time,
    /// The commit at its end, unless it may have made that one.
    pub head: Option<String>,
}

impl Conversation {
    pub fn new(workspace: &Workspace, host: Host, session: &str) -> Self {
        let (now, branch) = (workspace.env.now(), workspace.branch());
        let (id, session, folder) = (journal::id(session), session.to_owned(), workspace.root.clone());
        let forgotten = crate::store::tombstone::was_forgotten(&workspace.env, &id);
        Self { id, host, session, folder, branch, started: now, seen: now, forgotten, ..Self::default() }
    }

    /// A state file that a power cut has damaged counts as absent; the journal and the thread still hold the work.
    pub fn load(env: &Env, id: &str) -> Option<Self> {
        files::read_json(&folder(env, id).join("state.json")).ok().flatten()
    }

    /// When its state was last written.
    pub fn saved_at(&self, env: &Env) -> Option<SystemTime> {
        folder(env, &self.id).join("state.json").metadata().ok()?.modified().ok()
    }

    pub fn is_live(&self, now: Time) -> bool {
        self.ended.is_none()
            && !self.replaced
            && self.client.map_or(now - self.seen < PRESUMED_LIVE, Client::is_running)
    }

    pub fn header(&self) -> Header {
        let Self { host, session, folder, branch, started, .. } = self.clone();
        Header { journal: journal::VERSION, host, session, folder, branch, started }
    }

    /// Where the turns of its transcript are listed, to tell a rewind by.
    pub fn turns_path(&self, env: &Env) -> PathBuf {
        folder(env, &self.id).join("turns.json")
    }

    /// Where the status line notes how full the window is, to tell a rewind by.
    pub fn usage_path(&self, env: &Env) -> PathBuf {
        folder(env, &self.id).join("usage.json")
    }

    /// The session of its copy in a repository that it edited from a plain folder.
    pub fn mirror_session(&self, repo: &Path) -> String {
        format!("{} in {}", self.session, repo.display())
    }

    /// Drops the words that the state has taken from prompts and notes.
    pub fn clear_words(&mut self) {
        self.task.clear();
        self.told.clear();
    }

    pub fn told<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        self.told.get(key).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
    }

    pub fn set_told(&mut self, key: &str, value: &impl Serialize) -> Result<()> {
        self.told.insert(key.to_owned(), serde_json::to_value(value)?);
        Ok(())
    }
}

fn folder(env: &Env, id: &str) -> PathBuf {
    env.store.join("conversations").join(id)
}

/// A conversation under its lock, which also guards its journal.
pub struct Held {
    conversation: Conversation,
    path: PathBuf,
    /// The state as it is on disk; empty if it is new.
    saved: Vec<u8>,
    _lock: files::Lock,
}

impl Held {
    /// Waits for the lock. `new` gives the conversation if it is not yet known.
    pub fn take(env: &Env, id: &str, new: impl FnOnce() -> Result<Conversation>) -> Result<Self> {
        let lock = files::lock(&folder(env, id))?;
        let path = folder(env, id).join("state.json");
        let saved = files::read(&path)?.unwrap_or_default();
        Ok(match serde_json::from_slice(&saved) {
            Ok(conversation) => Self { conversation, path, saved, _lock: lock },
            Err(_) => Self { conversation: new()?, path, saved: Vec::new(), _lock: lock },
        })
    }

    pub fn known(env: &Env, conversation: &Conversation) -> Result<Self> {
        Self::take(env, &conversation.id, || Ok(conversation.clone()))
    }

    pub fn is_new(&self) -> bool {
        self.saved.is_empty()
    }

    /// Writes the state if it has changed.
    pub fn save(&mut self) -> Result<()> {
        let state = serde_json::to_vec(&self.conversation)?;
        if state != self.saved {
            files::replace_unsynced(&self.path, &state)?;
            self.saved = state;
        }
        Ok(())
    }
}

impl Deref for Held {
    type Target = Conversation;

    fn deref(&self) -> &Conversation {
        &self.conversation
    }
}

impl DerefMut for Held {
    fn deref_mut(&mut self) -> &mut Conversation {
        &mut self.conversation
    }
}

/// How far the transcript has been read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    pub path: Option<PathBuf>,
    pub offset: u64,
    /// The journal's length when everything before `offset` had been stored.
    pub journal_offset: u64,
    /// The latest time before `offset`.
    pub clock: Time,
    pub gaps: Vec<Range<u64>>,
    /// Fingerprints of words that hooks have stored and the transcript has yet to show. Not every agent gives them an
    /// id that both share.
    pub awaited: Vec<String>,
    /// The state has taken in the words in so many bytes of the journal.
    pub noticed: u64,
    /// Set if the state was lost: the journal holds the words said before this, though perhaps under other ids.
    pub stored_before: Option<Time>,
    /// Set once hooks have seen the conversation.
    pub hooked: bool,
}

impl Bookmark {
    pub fn follow(&mut self, path: &Path) {
        // Claude Code moves the transcript when it enters a worktree.
        let has_moved = |known: &Path| known.file_name() == path.file_name() && !known.exists();
        if !self.path.as_deref().is_some_and(|known| known == path || has_moved(known)) {
            (self.offset, self.journal_offset, self.clock, self.gaps) = Default::default();
        }
        self.path = Some(path.to_owned());
    }

    /// After a rewrite of the journal, its old length means nothing.
    pub fn reset_journal(&mut self) {
        self.journal_offset = 0;
    }
}

/// Drops what the states of the chosen conversations quote. Every state is looked at, since one that follows a clear
/// has the task of the one before, and no journal yet.
pub fn clear_words(env: &Env, is_chosen: impl Fn(&Conversation) -> bool) -> Result<()> {
    change_conversations(env, is_chosen, Conversation::clear_words)
}

pub fn change_conversations(
    env: &Env,
    is_chosen: impl Fn(&Conversation) -> bool,
    change: impl Fn(&mut Conversation),
) -> Result<()> {
    for known in states(env).filter(is_chosen) {
        let mut conversation = Held::known(env, &known)?;
        change(&mut conversation);
        conversation.save()?;
    }
    Ok(())
}

/// Removes the chosen states, but for those that say where copies of their words lie, or that these are forgotten.
pub fn remove_states(env: &Env, is_chosen: impl Fn(&Conversation) -> bool) -> Result<()> {
    let is_plain = |known: &Conversation| {
        !known.forgotten && known.edited_repos.is_empty() && known.checkouts.is_empty()
    };
    for known in states(env).filter(|known| is_plain(known) && is_chosen(known)) {
        let held = Held::known(env, &known)?;
        if is_chosen(&held) {
            [known.turns_path(env), known.usage_path(env), held.path.clone()]
                .iter()
                .try_for_each(|path| files::remove(path))?;
            let _ = fs::remove_dir(folder(env, &known.id));
        }
    }
    Ok(())
}

fn states(env: &Env) -> impl Iterator<Item = Conversation> {
    let entries = fs::read_dir(env.store.join("conversations")).into_iter().flatten().flatten();
    entries.filter_map(|entry| Conversation::load(env, &entry.file_name().to_string_lossy()))
}
