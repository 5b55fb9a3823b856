//! Single notes that are known to have changed, or may have, since a glance does not see an edit in place.

use std::path::Path;

use anyhow::Result;
use rusqlite::params;

use super::refresh::{Stale, name_of};
use super::{Index, Sql};
use crate::base::stamp::Stamp;

impl Index {
    /// Reads the file again if it is in this index and has changed, and tells whether it had.
    pub(crate) fn recheck(&self, path: &Path) -> Result<bool> {
        if self.folder_if_changed(path)?.is_none() {
            return Ok(false);
        }
        self.mending(|| {
            // A link counts only if the survey accepts it.
            if path.is_symlink() {
                self.list_files(false)?;
            }
            let stale = self.folder_if_changed(path)?.map(|folder| Stale { folder, path: path.to_owned() });
            self.ingest(Vec::from_iter(stale), self.hurry.get())
        })?;
        Ok(true)
    }

    /// The same, but leaves the reading to the next refresh. That finds a new file by itself.
    pub(crate) fn expect_change(&self, path: &Path) -> Result<()> {
        let Some(folder) = self.folder_if_changed(path)? else { return Ok(()) };
        let sql = "UPDATE files SET stamp = 0 WHERE folder = ? AND name = ?";
        self.mending(|| self.write(|view| view.db.run(sql, params![folder, name_of(path)]))).map(drop)
    }

    fn folder_if_changed(&self, path: &Path) -> Result<Option<i64>> {
        self.read(|view| {
            let Some(folder) = view.folder_row(path.parent().unwrap_or(path))? else { return Ok(None) };
            let sql = "SELECT stamp FROM files WHERE folder = ? AND name = ?";
            let known = view.db.value::<i64>(sql, params![folder, name_of(path)])?;
            Ok(known.is_some_and(|stamp| stamp != Stamp::of(path).hash()).then_some(folder))
        })
    }
}
