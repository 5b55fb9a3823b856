//! What a command can ask of a thread. It is stored while it waits in the outbox.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::store::note::Role;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Adds written lines, in place of those with these ids.
    Update {
        lines: Vec<(Role, String)>,
        #[serde(default)]
        replaced: Vec<String>,
    },
    /// Starts a thread, perhaps from a handoff.
    New {
        lines: Vec<(Role, String)>,
        handoff: Option<String>,
        /// The file whose lines they are.
        #[serde(default)]
        source: Option<String>,
    },
    Done,
    /// Carries on the named thread in the caller's conversation.
    Resume,
    HandedOff {
        id: String,
        path: PathBuf,
        graded: bool,
        /// What it adds to the thread's written lines.
        #[serde(default)]
        lines: Vec<(Role, String)>,
    },
}
