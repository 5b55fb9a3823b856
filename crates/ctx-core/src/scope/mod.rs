//! What belongs to the user rather than to one conversation: memories, shared notes, work items and projects.

pub mod work;

use crate::Workspace;
use crate::note::Note;

/// The facts and preferences that every conversation here should get, newest first. A memory's `text` is the fact.
pub fn memories(_workspace: &Workspace) -> Vec<Note> {
    Vec::new()
}
