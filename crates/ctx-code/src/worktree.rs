//! What the code tools are told about the folder that they work in.

use std::path::{Path, PathBuf};

use ctx_fs::git::Repo;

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
    /// Why `excluded` may lack the repository's own globs, if it may.
    pub problem: Option<String>,
}

impl Worktree {
    pub(crate) fn relative(&self, path: &Path) -> String {
        ctx_fs::files::relative(&self.root, path)
    }
}
