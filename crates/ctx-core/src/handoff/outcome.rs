//! Grading a note, and reminding the user to.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::note::{self, Kind, Note, Outcome};
use crate::records::{self, Records, Verdict};
use crate::{Workspace, files, outbox};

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
    let has_record =
        Records::load(workspace).of(&note.id).any(|verdict| matches!(verdict, Verdict::Outcome { .. }));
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
        Ok(text) => files::replace_in(workspace, &path, note::set_field(&text, "outcome", outcome.as_str())),
        // Rewriting a file in another encoding would change more than one line.
        Err(_) => records::save(workspace, &note.id, Verdict::Outcome { outcome }, false),
    }
}

fn awaited(workspace: &Workspace) -> PathBuf {
    workspace.store().join("ungraded")
}

fn reminder(workspace: &Workspace, id: &str) -> PathBuf {
    awaited(workspace).join(format!("{}.json", crate::ids::hash(&[id])))
}

pub fn await_outcome(workspace: &Workspace, id: &str, path: &Path) -> Result<()> {
    files::write_json(&reminder(workspace, id), &(id, path))
}

/// A reminder holds the handoff's path, and so the words of its title.
pub(crate) fn drop_reminder(workspace: &Workspace, id: &str) -> Result<()> {
    files::remove(&reminder(workspace, id))
}

/// Asks for the outcome of new handoffs that have none. It asks once.
pub fn outcome_reminder(workspace: &Workspace) -> Result<Option<String>> {
    let mut ungraded = Vec::new();
    for entry in files::list(&awaited(workspace), "json") {
        let awaited: Option<(String, PathBuf)> = files::read_json(&entry).ok().flatten();
        let Some((id, path)) = awaited.filter(|_| std::fs::remove_file(&entry).is_ok()) else { continue };
        let text =
            files::read_within(&path, note::SIZE_LIMIT).ok().flatten().map(|bytes| files::decode(&bytes));
        if text.is_some_and(|text| note::parse(&id, Kind::Handoff, &path, &text).outcome == Outcome::Unknown)
        {
            ungraded.push(id);
        }
    }
    let others =
        if ungraded.len() > 1 { format!(" (and {} more)", ungraded.len() - 1) } else { String::new() };
    Ok(ungraded.first().map(|id| format!("how did the last handoff turn out{others}? `ctx handoff mark {id} SUCCEEDED|PARTIAL_PLUS|PARTIAL_MINUS|FAILED`")))
}
