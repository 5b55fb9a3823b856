//! Reads a note from its file.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Note, Source, parse};
use crate::{Workspace, files, ids};

pub const SIZE_LIMIT: u64 = 8 << 20;

/// The id of a note whose front matter names none.
pub fn id_of(workspace: &Workspace, path: &Path) -> String {
    let inner = path.strip_prefix(&workspace.env.store).or_else(|_| path.strip_prefix(&workspace.root));
    ids::hash(&[&inner.unwrap_or(path).to_string_lossy()])
}

/// The notes in a file, redacted.
pub fn read(workspace: &Workspace, source: &Source) -> Result<Vec<Note>> {
    let path = &source.path;
    let size = path.metadata().with_context(|| format!("cannot read {}", path.display()))?.len();
    ensure!(size <= SIZE_LIMIT, "{} is larger than the 8 MB that a note may be", path.display());
    let text = files::read_text(path)?.unwrap_or_default();
    Ok(vec![parse(&id_of(workspace, path), source.kind, path, &text)])
}
