//! Checks the few notes that a hook is about to quote, since a glance does not see an edit in place.

use std::path::Path;

use anyhow::Result;
use rusqlite::params;

use super::refresh::name_of;
use super::{Index, Sql};
use crate::base::stamp::Stamp;

impl Index {
    /// Reads the file again if it is in this index and has changed, and tells whether it did.
    pub(crate) fn recheck(&self, path: &Path) -> Result<bool> {
        let known = self.snapshot(|view| {
            let Some(folder) = view.folder_row(path.parent().unwrap_or(path))? else { return Ok(None) };
            view.db.value::<i64>(
                "SELECT stamp FROM files WHERE folder = ? AND name = ?",
                params![folder, name_of(path)],
            )
        })?;
        Ok(known.is_some_and(|stamp| stamp != Stamp::of(path).hash()) && self.index_file(path)?)
    }
}
