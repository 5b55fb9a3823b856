//! Reading, locking and replacing files.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Longer than any writer holds a lock. Hooks have their own, shorter deadline.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

/// Bytes as text: UTF-8 unless a byte-order mark says otherwise.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The file's bytes, or `None` if it does not exist.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read(path)?.map(|bytes| decode(&bytes)))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| {
        serde_json::from_str(&text).with_context(|| format!("cannot understand {}", path.display()))
    };
    read_text(path)?.map(parse).transpose()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, serde_json::to_string_pretty(value)? + "\n")
}

/// Replaces or creates the file in one step, and only once its content is on disk. Keeps its permissions.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_through_temp(path, content.as_ref(), true)
}

/// Like [`replace`] without the wait for the disk, for files that can be rebuilt after a power cut.
pub fn replace_unsynced(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_through_temp(path, content.as_ref(), false)
}

fn write_through_temp(path: &Path, content: &[u8], sync: bool) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let existing = fs::metadata(path).map(|metadata| metadata.permissions());
        if existing.is_err() {
            create_folder(folder)?;
        }
        let permissions = existing.unwrap_or_else(|_| fs::Permissions::from_mode(0o644));
        let mut temp =
            tempfile::Builder::new().prefix(".ctx-").permissions(permissions).tempfile_in(folder)?;
        temp.write_all(content)?;
        if sync {
            temp.as_file().sync_data()?;
        }
        temp.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a file if it exists.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Creates a folder, and its parents, that only the user can open.
pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// The folder's files with this extension, sorted. A missing folder has none.
pub fn list(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    paths.sort();
    paths
}

/// An exclusive lock, released on drop or when the process dies.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

/// Locks a folder, creating it if need be. A folder stays put while its files are replaced, and needs no lock file.
pub fn lock(folder: &Path) -> Result<Lock> {
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        if let Some(lock) = try_lock(folder)? {
            return Ok(lock);
        }
        if Instant::now() > deadline {
            bail!("another ctx process has kept {} locked for {LOCK_PATIENCE:?}", folder.display());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// `None` if another process holds the lock.
pub fn try_lock(folder: &Path) -> Result<Option<Lock>> {
    let context = || format!("cannot lock {}", folder.display());
    let file = File::open(folder)
        .or_else(|_| create_folder(folder).and_then(|()| File::open(folder)))
        .with_context(context)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(Lock(file))),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).with_context(context),
    }
}

/// Whether a write was refused as it is inside an agent's sandbox.
pub fn is_read_only(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| matches!(cause.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied))
}

/// `root/relative`, refused if `..` or a symbolic link leads out of `root`. The file need not exist.
pub fn inside(root: &Path, relative: impl AsRef<Path>) -> Result<PathBuf> {
    let path = root.join(relative);
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(root);
    let climbs =
        path.strip_prefix(existing)?.components().any(|part| part == std::path::Component::ParentDir);
    let real_root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    if climbs || !existing.canonicalize().is_ok_and(|real| real.starts_with(real_root)) {
        bail!("{} leads outside {}", path.display(), root.display());
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_and_parents_cannot_leave_the_root() {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().join("repo");
        create_folder(&root.join("docs")).unwrap();
        std::os::unix::fs::symlink(temp.path(), root.join("out")).unwrap();
        std::os::unix::fs::symlink("/nowhere", root.join("dangling")).unwrap();
        assert!(inside(&root, "docs/new/file.md").is_ok());
        for escape in ["out/file.md", "../file.md", "new/../../file.md", "/etc/passwd", "dangling"] {
            assert!(inside(&root, escape).is_err(), "{escape}");
        }
    }

    #[test]
    fn a_lock_excludes_others_until_dropped() {
        let temp = tempfile::tempdir().unwrap();
        let held = lock(temp.path()).unwrap();
        assert!(try_lock(temp.path()).unwrap().is_none());
        drop(held);
        assert!(lock(temp.path()).is_ok());
    }
}
