//! Changing every file or none. The old contents are put on disk first, so that even a kill can be undone.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use ctx_fs::files;
use xxhash_rust::xxh3::xxh3_64;

use super::edit::FileEdit;
use crate::Worktree;

/// How the name of the file with the old contents starts.
pub(super) const UNDO: &str = ".ctx-rename-";

pub(super) fn all(worktree: &Worktree, edits: &[FileEdit], stop: &AtomicBool) -> Result<()> {
    let _lock = files::lock(&worktree.root)?;
    for edit in edits {
        let (name, path) = (&edit.path, files::inside(&worktree.root, &edit.path)?);
        let is_unchanged = files::read(&path)? == edit.before;
        ensure!(
            is_unchanged,
            "nothing was changed, because {name} has just been edited; run the command again"
        );
        ensure!(
            edit.before.is_none() || !path.metadata()?.permissions().readonly(),
            "nothing was changed, because {name} is read-only"
        );
    }
    let saved = postcard::to_stdvec(edits)?;
    let undo = undo_places(worktree)?.into_iter().find(|place| files::replace(place, &saved).is_ok());
    let undo =
        undo.context("nothing was changed, because there is no room to save the files' old contents")?;
    for (done, edit) in edits.iter().enumerate() {
        let written = match stop.load(Ordering::Relaxed) {
            true => Err(anyhow!("it was interrupted")),
            false => write(worktree, edit, Some(&edit.after)),
        };
        if let Err(error) = written {
            let stuck =
                edits[..done].iter().filter(|edit| write(worktree, edit, edit.before.as_deref()).is_err());
            let stuck = Vec::from_iter(stuck.map(|edit| edit.path.as_str())).join(", ");
            if !stuck.is_empty() {
                return Err(
                    error.context(format!("{stuck} could not be put back; the next --apply tries again"))
                );
            }
            files::remove(&undo)?;
            return Err(error.context("nothing was changed"));
        }
    }
    files::remove(&undo)
}

/// Puts back the files that a killed rename or move has changed, and counts them. Unless it `may_write`, it only fails if there are any.
pub fn recover(worktree: &Worktree, may_write: bool) -> Result<usize> {
    let _lock = files::lock(&worktree.root)?;
    let Some(undo) = undo_places(worktree)?.into_iter().find(|place| place.exists()) else { return Ok(0) };
    let edits: Vec<FileEdit> = postcard::from_bytes(&files::read(&undo)?.unwrap_or_default())
        .with_context(|| format!("cannot understand {}; check `git diff`, and delete it", undo.display()))?;
    let (mut changed, mut edited, mut waiting) = (Vec::new(), Vec::new(), 0);
    for edit in &edits {
        match files::read(&files::inside(&worktree.root, &edit.path)?)? {
            Some(now) if now == edit.after => changed.push(edit),
            now if now == edit.before => waiting += 1,
            _ => edited.push(edit.path.as_str()),
        }
    }
    // With no file waiting, the change was whole, or the user has finished it.
    if waiting == 0 {
        changed.clear();
    }
    if !may_write {
        ensure!(
            changed.is_empty(),
            "a rename or move was killed halfway; run it again with --apply, which first undoes that"
        );
        return Ok(0);
    }
    changed.iter().try_for_each(|edit| write(worktree, edit, edit.before.as_deref()))?;
    files::remove(&undo)?;
    worktree.repo.iter().try_for_each(|repo| files::sweep(&repo.git_dir, 1))?;
    for edit in edits.iter().filter(|_| worktree.repo.is_none()) {
        files::sweep(worktree.root.join(&edit.path).parent().unwrap_or(&worktree.root), 1)?;
    }
    ensure!(
        changed.is_empty() || edited.is_empty(),
        "a rename or move that was killed halfway is undone, except in what was edited since: {}; check that, and run this again",
        edited.join(", ")
    );
    Ok(changed.len())
}

fn write(worktree: &Worktree, edit: &FileEdit, content: Option<&[u8]>) -> Result<()> {
    let path = files::inside(&worktree.root, &edit.path)?;
    let Some(content) = content else { return files::remove(&path) };
    // Left to the writer, a new folder would be private.
    std::fs::create_dir_all(path.parent().unwrap_or(&worktree.root))?;
    files::replace_in(worktree.repo.as_ref(), &path, content)
}

/// The best first. An agent's sandbox may leave only the worktree open, so the name is one that no clone can bring along.
fn undo_places(worktree: &Worktree) -> Result<Vec<PathBuf>> {
    let root = &worktree.root;
    let name =
        format!("{UNDO}{:x}", xxh3_64(format!("{} {}", root.display(), root.metadata()?.ino()).as_bytes()));
    let folders = worktree.repo.iter().map(|repo| &repo.git_dir).chain([&worktree.private, root]);
    Ok(folders.map(|folder| folder.join(&name)).collect())
}
