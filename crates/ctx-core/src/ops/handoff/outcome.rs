//! Grading a note.

use anyhow::{Result, ensure};

use crate::Workspace;
use crate::base::files;
use crate::store::note::{self, Kind, Note, Outcome};
use crate::store::outbox;
use crate::store::records::{self, Records, Verdict};

/// Stores the outcome in the note's file, changing one line. A note that has no file of its own to edit gets a record.
pub fn mark(workspace: &Workspace, note: &Note, outcome: Outcome) -> Result<()> {
    ensure!(
        !matches!(note.kind, Kind::Memory | Kind::Rule | Kind::Learning | Kind::Decision | Kind::Work),
        "{} is a note of kind {}, which has no outcome; `ctx handoff list` shows what to mark",
        note.id,
        note.kind
    );
    let is_editable = note.kind == Kind::Handoff && note.path.is_file();
    // A record outranks the file, so one that exists must be outranked in turn.
    let has_record = Records::load_for(workspace, [&note.id])
        .of(&note.id)
        .any(|verdict| matches!(verdict, Verdict::Outcome { .. }));
    if !is_editable || has_record {
        records::save(workspace, &note.id, Verdict::Outcome { outcome }, false)?;
    }
    if !is_editable {
        return Ok(());
    }
    let is_private = note.path.starts_with(&workspace.env.store);
    ensure!(
        is_private || files::inside(&workspace.root, &note.path).is_ok(),
        "{} is not in this worktree; mark it from there",
        note.path.display()
    );
    let path = note.path.canonicalize()?;
    let _lock = files::lock(path.parent().unwrap_or(&path))?;
    match String::from_utf8(files::read(&path)?.unwrap_or_default()) {
        Ok(text) if is_private => {
            outbox::save(workspace, &note.path, &note::set_field(&text, "outcome", outcome.as_str()))
        }
        Ok(text) => workspace.replace(&path, note::set_field(&text, "outcome", outcome.as_str())),
        // Rewriting a file in another encoding would change more than one line.
        Err(_) => records::save(workspace, &note.id, Verdict::Outcome { outcome }, false),
    }
}
