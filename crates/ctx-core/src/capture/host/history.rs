//! What commands, and no hook, need of an agent's past conversations.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::TranscriptHead;
use super::window::{PastCall, WindowMessage};
use crate::Env;

/// Takes one row of a conversation, as the line of JSON that the agent's [`super::Rows`] reads.
pub type RowSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub trait History: Sync {
    /// Where the agent keeps them: folders of JSON Lines transcripts, or databases.
    fn places(&self, env: &Env) -> Vec<PathBuf>;

    /// Whether a file that is not JSON Lines, met in a folder, has the name of a database of this agent's.
    fn is_database(&self, _path: &Path) -> bool {
        false
    }

    /// The conversations in a file that holds several. `None` if it is no database of this agent's.
    fn in_database(&self, _path: &Path) -> Result<Option<Vec<StoredConversation>>> {
        Ok(None)
    }

    /// Gives the rows of one of those, in order.
    fn database_rows(&self, path: &Path, _key: &str, _sink: RowSink) -> Result<()> {
        bail!("{} is no database of conversations", path.display())
    }

    /// Where a conversation took place, if its transcript does not say.
    fn find_folder(&self, _env: &Env, _transcript: &Path) -> Option<PathBuf> {
        None
    }

    /// Adds what the agent's shim cannot see.
    fn complete_window(&self, _transcript: &Path, _messages: &mut [WindowMessage]) {}

    /// The first call whose id is wanted.
    fn find_call(&self, _transcript: &Path, _is_wanted: &dyn Fn(&str) -> bool) -> Result<Option<PastCall>> {
        bail!("ctx does not compact this agent's conversations")
    }
}

#[derive(Clone, Debug)]
pub struct StoredConversation {
    /// Its name in the database. A subagent's differs from the session in its head.
    pub key: String,
    pub head: TranscriptHead,
    pub bytes: u64,
}
