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
