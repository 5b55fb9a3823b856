//! What a command can ask of a thread. It is stored while it waits in the outbox.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::store::note::Role;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Adds authored lines.
    Update {
        lines: Vec<(Role, String)>,
    },
    /// Starts a thread, perhaps from a handoff.
    New {
        lines: Vec<(Role, String)>,
        handoff: Option<String>,
    },
    Done,
    /// Carries on the named thread in the caller's conversation.
    Resume,
    HandedOff {
        id: String,
        path: PathBuf,
        graded: bool,
    },
}
