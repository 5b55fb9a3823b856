//! Work items.

use anyhow::{Result, bail};

use crate::Workspace;
use crate::note::Note;

/// The unfinished work that is due today or overdue, earliest first. The day is in `fields["due"]`.
pub fn due(_workspace: &Workspace) -> Vec<Note> {
    Vec::new()
}

/// A work item or a bead, by its id, the start of its id, or its path.
pub fn find(_workspace: &Workspace, id: &str) -> Result<Note> {
    bail!("no work item has the id {id}")
}

crate::named_enum!(Status, "status" {
    Open = "open",
    InProgress = "in_progress",
    Blocked = "blocked",
    Done = "done",
    Dropped = "dropped",
});

impl Status {
    /// A work note's status, in ctx's words or another tool's.
    pub fn of(note: &Note) -> Self {
        let status = note.fields.get("status").map(|status| status.to_lowercase()).unwrap_or_default();
        status.parse().unwrap_or(match status.as_str() {
            "closed" | "complete" | "completed" => Self::Done,
            "cancelled" | "canceled" | "wontfix" => Self::Dropped,
            "active" | "doing" | "started" | "hooked" => Self::InProgress,
            _ => Self::Open,
        })
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}
