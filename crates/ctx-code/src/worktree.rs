//! What the code tools are told about the folder that they work in.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ctx_fs::git::Repo;

use crate::Denied;

#[derive(Clone, Debug)]
pub struct Worktree {
    /// Canonical.
    pub root: PathBuf,
    /// Where the paths that a user types start.
    pub cwd: PathBuf,
    pub repo: Option<Repo>,
    /// The folder of this worktree's index.
    pub cache: PathBuf,
    /// ctx's own store, which is never indexed.
    pub private: PathBuf,
    /// Globs to leave out.
    pub excluded: Vec<String>,
    /// What the reader may not be shown. It stays in the index, which other readers share.
    pub denied: Denied,
    /// Why `excluded` or `denied` may be incomplete, if they may.
    pub problem: Option<String>,
}

/// The file in a cache that names its worktree.
const OWNER: &str = "worktree";

impl Worktree {
    /// Whether the worktree that this cache was made for is still there.
    pub fn has_cache_at(cache: &Path) -> bool {
        std::fs::read(cache.join(OWNER)).is_ok_and(|root| Path::new(OsStr::from_bytes(&root)).exists())
    }

    /// Where the cache cannot be written there is nothing to prune either.
    pub(crate) fn claim_cache(&self) {
        if !self.cache.join(OWNER).exists() {
            let _ =
                ctx_fs::files::replace_unsynced(&self.cache.join(OWNER), self.root.as_os_str().as_bytes());
        }
    }

    /// Whether nothing of this file, given by its path from the root, may be shown.
    pub fn withholds(&self, path: &str) -> bool {
        self.denied.source(&self.root.join(path)).is_some()
    }

    pub(crate) fn relative(&self, path: &Path) -> String {
        ctx_fs::files::relative(&self.root, path)
    }
}
