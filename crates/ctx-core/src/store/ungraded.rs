//! The handoffs whose outcome the user has yet to be asked for.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Workspace;
use crate::base::files;
use crate::store::note::{self, Kind, Outcome};

fn awaited(workspace: &Workspace) -> PathBuf {
    workspace.store().join("ungraded")
}

fn reminder(workspace: &Workspace, id: &str) -> PathBuf {
    awaited(workspace).join(format!("{}.json", crate::base::ids::hash(&[id])))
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
