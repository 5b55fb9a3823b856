//! What the code tools are told about the folder that they work in.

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

impl Worktree {
    /// Whether nothing of this file, given by its path from the root, may be shown.
    pub fn withholds(&self, path: &str) -> bool {
        self.denied.source(&self.root.join(path)).is_some()
    }

    pub(crate) fn relative(&self, path: &Path) -> String {
        ctx_fs::files::relative(&self.root, path)
    }
}
