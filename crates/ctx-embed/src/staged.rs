//! Replaces a large file in one step, with one writer at a time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The right to replace a file, held until this is dropped.
pub struct Staged {
    path: PathBuf,
    _lock: File,
}

impl Staged {
    /// Waits for any other writer of `path`, and creates its folder if need be.
    pub fn lock(path: &Path) -> Result<Self> {
        let folder = path.parent().context("a file needs a folder")?;
        let lock = fs::create_dir_all(folder)
            .and_then(|()| File::create(path.with_added_extension("lock")))
            .and_then(|lock| lock.lock().map(|()| lock))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// Leaves the old file as it was unless `fill` succeeds.
    pub fn replace(self, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
        // The name is fixed, so what a killed writer leaves behind is reused and never piles up.
        let partial = self.path.with_added_extension("partial");
        let failure = || format!("cannot write {}", self.path.display());
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&partial);
        let file = file.with_context(failure)?;
        fill(&file)
            .and_then(|()| {
                file.sync_all().and_then(|()| fs::rename(&partial, &self.path)).with_context(failure)
            })
            .inspect_err(|_| drop(fs::remove_file(&partial)))
    }
}
