//! The files that git tracks although an ignore file of its own matches them.

use std::path::Path;

use ctx_fs::files;
use ignore::gitignore::Gitignore;
use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::Entry;
use crate::Worktree;

/// Every tracked path, each ended by a zero. Where git cannot tell, the walk alone counts.
pub fn listing(worktree: &Worktree) -> String {
    let list = |repo: &ctx_fs::git::Repo| repo.run(["ls-files", "-z", "--recurse-submodules"]).ok();
    worktree.repo.as_ref().and_then(list).unwrap_or_default()
}

/// Those of the listing that the walk did not find, and that no `.ignore` file keeps from search tools.
pub fn unwalked<'a>(root: &Path, listing: &'a str, walked: &[Entry]) -> Vec<&'a str> {
    let mut known = FxHashSet::from_iter(walked.iter().map(|entry| entry.path.as_str()));
    let mut matchers = FxHashMap::default();
    let mut is_hidden = |path: &'a str| {
        Path::new(path).ancestors().skip(1).any(|folder| {
            let (base, file) = (root.join(folder), root.join(folder).join(".ignore"));
            let read = || {
                files::read_within(&file, super::walk::IGNORE_LIMIT).ok()?.map(|_| Gitignore::new(&file).0)
            };
            let matcher = matchers.entry(base).or_insert_with(read).as_ref();
            matcher.is_some_and(|matcher| {
                matcher.matched_path_or_any_parents(root.join(path), false).is_ignore()
            })
        })
    };
    let missing = listing.split_terminator('\0').filter(|path| known.insert(path));
    let present = missing.filter(|path| root.join(path).symlink_metadata().is_ok());
    present.filter(|path| !is_hidden(path) && files::inside(root, path).is_ok()).collect()
}
