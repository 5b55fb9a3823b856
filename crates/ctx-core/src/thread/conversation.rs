//! What the hooks remember of a conversation between calls.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use chrono::TimeDelta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Client;
use super::capture::Bookmark;
use crate::host::Host;
use crate::journal::{self, Header};
use crate::meter::Meter;
use crate::{Env, Time, Workspace, files};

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
    /// Nothing more is recorded of a forgotten conversation.
    pub forgotten: bool,
    /// Requests since the start, and since the last compaction.
    pub requests: u32,
    pub requests_in_window: u32,
    /// A few words for the status line.
    pub task: String,
    /// By the real clock, to compare with the times of files. Set while a turn is under way.
    pub turn_started: Option<SystemTime>,
    pub transcript: Bookmark,
    pub meter: Meter,
    /// What features have told the model since the last compaction, each under its own key.
    pub told: BTreeMap<String, serde_json::Value>,
}

impl Conversation {
    pub fn new(workspace: &Workspace, host: Host, session: &str) -> Self {
        let (now, branch) = (workspace.env.now(), workspace.branch());
        let (id, session, folder) = (journal::id(session), session.to_owned(), workspace.root.clone());
        let forgotten = crate::scope::projects::was_forgotten(&workspace.env, &id);
        Self { id, host, session, folder, branch, started: now, seen: now, forgotten, ..Self::default() }
    }

    /// A state file that a power cut has damaged counts as absent; the journal and the thread still hold the work.
    pub fn load(env: &Env, id: &str) -> Option<Self> {
        files::read_json(&folder(env, id).join("state.json")).ok().flatten()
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
