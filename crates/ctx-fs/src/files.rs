//! Reading, locking and replacing files.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::git::Repo;

/// Longer than any writer holds a lock. Hooks have their own, shorter deadline.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
/// Far more than any of ctx's own, or any agent's settings.
const JSON_LIMIT: u64 = 16 << 20;
/// How the name of a file starts until it is whole.
const PARTIAL: &str = ".ctx-partial-";

/// Bytes as text: UTF-8 unless a byte-order mark says otherwise.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Opens a plain file. A pipe or a device, to which any link may lead, could keep a reader for ever.
pub fn open(path: &Path) -> io::Result<File> {
    let flags = rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::NOCTTY;
    let file = File::options().read(true).custom_flags(flags.bits() as i32).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a plain file")) }
}

/// The file's bytes, or `None` if it does not exist.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    read_within(path, u64::MAX)
}

/// Like [`read`], and refuses a file of more than `limit` bytes unread.
pub fn read_within(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let read = || {
        let file = open(path)?;
        let length = file.metadata()?.len();
        if length > limit {
            let size =
                if limit < 1 << 20 { format!("{} KB", limit >> 10) } else { format!("{} MB", limit >> 20) };
            return Err(io::Error::other(format!("it is over the limit of {size}")));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
    };
    match read() {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read(path)?.map(|bytes| decode(&bytes)))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |bytes: Vec<u8>| {
        serde_json::from_str(&decode(&bytes)).with_context(|| format!("cannot understand {}", path.display()))
    };
    read_within(path, JSON_LIMIT)?.map(parse).transpose()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, serde_json::to_string_pretty(value)? + "\n")
}

/// Replaces or creates the file in one step, and only once its content is on disk. Keeps its permissions, and writes
/// through a link that the user made.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace_with(path, |file| Ok(file.write_all(content.as_ref())?))
}

/// Like [`replace`], for content too large to hold. `fill` may be called more than once.
pub fn replace_with(path: &Path, fill: impl Fn(&mut dyn Write) -> Result<()>) -> Result<()> {
    write_through_partial(&behind_link(path), None, true, &fill)
}

/// Like [`replace`] without the wait for the disk, for files that can be rebuilt after a power cut.
pub fn replace_unsynced(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_through_partial(&behind_link(path), None, false, &|file| Ok(file.write_all(content.as_ref())?))
}

/// Like [`replace`], for a file of the worktree. It is prepared in git's own folder, so that a kill leaves nothing that
/// could be committed; or in its own, where a sandbox or another disk is in the way. It follows no link.
pub fn replace_in(repo: Option<&Repo>, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let fill = |file: &mut dyn Write| Ok(file.write_all(content.as_ref())?);

    match repo.map(|repo| write_through_partial(path, Some(&repo.git_dir), true, &fill)) {
        Some(Ok(())) => Ok(()),
        _ => write_through_partial(path, None, true, &fill),
    }
}

/// Where a write to the path belongs. A link that came with a repository is followed only within that repository.
fn behind_link(path: &Path) -> PathBuf {
    let follow = || {
        let written = fs::read_link(path).ok()?;
        let folder = path.parent()?.canonicalize().ok()?;
        let (link, target) = (folder.join(path.file_name()?), resolve(&folder.join(written)));
        let is_refused = |repo: Repo| {
            let is_untracked = || {
                let tracked = repo.run(["ls-files".as_ref(), "--".as_ref(), link.as_os_str()]);
                tracked.is_ok_and(|tracked| tracked.is_empty())
            };
            inside(&repo.worktree, &target).is_err() && !is_untracked()
        };
        (!Repo::discover(&folder).is_some_and(is_refused)).then_some(target)
    };
    follow().unwrap_or_else(|| path.to_owned())
}

fn write_through_partial(
    path: &Path,
    bench: Option<&Path>,
    sync: bool,
    fill: &dyn Fn(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    const TRIES: usize = 5;
    let write = || -> Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let existing = fs::metadata(path).map(|metadata| metadata.permissions()).ok();
        if existing.is_none() {
            create_folder(folder)?;
        }
        let permissions = existing.clone().unwrap_or_else(|| fs::Permissions::from_mode(0o644));
        let partial = tempfile::Builder::new()
            .prefix(PARTIAL)
            .permissions(permissions)
            .tempfile_in(bench.unwrap_or(folder))?;
        let mut writer = BufWriter::new(partial.as_file());
        fill(&mut writer)?;
        let file = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
        if sync {
            // The umask has had its say in the new file's permissions.
            let _ = existing.map(|permissions| file.set_permissions(permissions));
            file.sync_data()?;
        }
        partial.persist(path).map_err(io::Error::from)?;
        Ok(())
    };
    // A sweep cannot tell a live writer's file from a dead one's.
    let was_swept = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::NotFound)
    };
    let written = (1..TRIES).map(|_| write()).find(|written| !written.as_ref().is_err_and(was_swept));
    written.unwrap_or_else(write).with_context(|| format!("cannot write {}", path.display()))
}

/// Removes what killed writers have left, down to `depth` folders deep.
pub fn sweep(folder: &Path, depth: usize) -> Result<()> {
    let entries = walkdir::WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    let is_partial =
        |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(PARTIAL.as_bytes());
    entries.filter(is_partial).try_for_each(|entry| remove(entry.path()))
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
    // In one folder this is the order of the paths, without taking each apart.
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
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

/// `root/relative`, refused if `..` or a symbolic link leads out of `root` or into git's own folder. The file need not exist.
pub fn inside(root: &Path, relative: impl AsRef<Path>) -> Result<PathBuf> {
    let path = root.join(relative);
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(root);
    let climbs =
        path.strip_prefix(existing)?.components().any(|part| part == std::path::Component::ParentDir);
    let real_root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let is_inside = |real: PathBuf| {
        real.strip_prefix(real_root)
            .is_ok_and(|rest| !rest.iter().any(|name| name.eq_ignore_ascii_case(".git")))
    };
    if climbs || !existing.canonicalize().is_ok_and(is_inside) {
        bail!("{} leads outside {}", path.display(), root.display());
    }
    Ok(path)
}

/// The path as users know it: from the root if it is inside, else whole.
pub fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

/// The path behind any link or `..`, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let real = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(real).unwrap_or(path.to_owned()).components().collect()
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
    fn a_writer_outlives_a_sweep_and_keeps_the_permissions() {
        let temp = tempfile::tempdir().unwrap();
        let (path, is_first) = (temp.path().join("note.md"), std::cell::Cell::new(true));
        replace(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o666)).unwrap();
        let fill = |file: &mut dyn Write| {
            if is_first.replace(false) {
                sweep(temp.path(), 1)?;
            }
            Ok(file.write_all(b"new")?)
        };
        replace_with(&path, fill).unwrap();
        assert_eq!(read_text(&path).unwrap().unwrap(), "new");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o666);
        assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_write_follows_the_users_link_and_not_a_repositorys() {
        let temp = tempfile::tempdir().unwrap();
        let at = |path: &str| temp.path().join(path);
        let git = |args: &[&str]| {
            let mut git = std::process::Command::new("git");
            git.args(args).current_dir(at("repo")).env_clear().env("PATH", env!("PATH"));
            assert!(git.status().unwrap().success());
        };
        for file in ["vault/own.md", "vault/other.md", "repo/real.md", "store/.keep"] {
            replace(&at(file), "old").unwrap();
        }
        let link = |from: &str, to: &str| std::os::unix::fs::symlink(to, at(from)).unwrap();
        link("store/own.md", "../vault/own.md");
        link("store/dangling.md", "../vault/new.md");
        link("repo/out.md", "../vault/other.md");
        link("repo/in.md", "real.md");
        git(&["init", "-q"]);
        git(&["add", "."]);
        for link in ["store/own.md", "store/dangling.md", "repo/out.md", "repo/in.md"] {
            replace(&at(link), "new").unwrap();
        }
        let read = ["vault/own.md", "vault/new.md", "vault/other.md", "repo/real.md"];
        assert_eq!(read.map(|file| fs::read_to_string(at(file)).unwrap()), ["new", "new", "old", "new"]);
        assert!(at("store/own.md").is_symlink() && at("repo/in.md").is_symlink());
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
