//! What only the order of a journal's events shows, and so its digest lacks: fixes and reverts.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fixes::{Fix, Watcher};
use super::shell;
use crate::base::files;
use crate::state::digest::commands::Run;
use crate::state::digest::{self};
use crate::store::journal::{self, What};
use crate::{Time, Workspace};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mined {
    /// The journal's inode and length.
    stamp: (u64, u64),
    pub fixes: Vec<Fix>,

    /// The last time that work was thrown away.
    pub reverted: Option<Time>,
}

/// By conversation.
pub type Journals = BTreeMap<String, Mined>;

/// Beside the digests, because `forget` clears that folder whenever it changes a journal.
fn cache(workspace: &Workspace) -> PathBuf {
    digest::cache_folder(workspace).join(concat!("mined-", env!("CARGO_PKG_VERSION"), ".json"))
}

/// As [`all`] last left them.
pub fn cached(workspace: &Workspace) -> Journals {
    files::read_json(&cache(workspace)).ok().flatten().unwrap_or_default()
}

/// Reads only the journals that have changed.
pub fn all(workspace: &Workspace) -> Journals {
    let mut known = cached(workspace);
    let (mut journals, mut has_changed) = (Journals::new(), false);
    for path in files::list(&journal::folder(workspace), "jsonl") {
        let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mined = known.remove(&id).filter(|mined| mined.stamp == stamp(&path));
        has_changed |= mined.is_none();
        journals.insert(id, mined.unwrap_or_else(|| mine(&path)));
    }
    if has_changed || !known.is_empty() {
        // A journal that `forget` rewrote meanwhile must not be stored as it was.
        let is_current =
            |(id, mined): &(&String, &Mined)| stamp(&journal::path(workspace, id)).0 == mined.stamp.0;
        let current: BTreeMap<_, _> = journals.iter().filter(is_current).collect();
        let _ = files::replace_unsynced(&cache(workspace), serde_json::to_vec(&current).unwrap_or_default());
    }
    journals
}

fn stamp(path: &Path) -> (u64, u64) {
    path.metadata().map_or((0, 0), |metadata| (metadata.ino(), metadata.len()))
}

pub fn mine(path: &Path) -> Mined {
    let mut mined = Mined { stamp: stamp(path), ..Mined::default() };
    let mut watcher = Watcher::default();
    // The index reports a journal that cannot be read.
    let _ = journal::read(path, 0, |event| match event.what {
        What::Edit { .. } => watcher.edited(),
        What::Command { command, ok, output } => {
            if ok != Some(false) && is_revert(&command) {
                mined.reverted = Some(event.at);
            }
            watcher.ran(Run { at: event.at, command, ok, output });
        }
        _ => {}
    });
    Mined { fixes: watcher.fixes, ..mined }
}

fn is_revert(command: &str) -> bool {
    let undoes = |call: &shell::Call| match call.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["git", "revert", ref rest @ ..] => !rest.contains(&"--abort"),
        ["git", "reset", "--hard", ref rest @ ..] => rest.iter().all(|target| target.starts_with("HEAD")),
        ["git", "checkout" | "restore", "."] | ["git", "checkout", "--", "."] => true,
        _ => false,
    };
    command.contains("git") && shell::calls(command).iter().any(undoes)
}
