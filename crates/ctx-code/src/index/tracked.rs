//! The files that git tracks although an ignore file of its own matches them.

use std::path::Path;
use std::time::SystemTime;

use ctx_fs::files;
use ctx_fs::git::Repo;
use ctx_fs::stamp::{Stamp, UNKNOWN};
use ignore::gitignore::Gitignore;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::walk::Entry;
use crate::Worktree;

/// Every tracked path, each ended by a zero. Where git cannot tell, the walk alone counts.
pub fn listing(worktree: &Worktree) -> String {
    let Some(repo) = &worktree.repo else { return String::new() };
    let (path, stamp) = (worktree.cache.join("tracked"), stamp(repo));
    // The checksum covers the stamp, so a listing that is stale fails as a damaged one does.
    let seal = |listing: &[u8]| stamp.map(|stamp| xxh3_64_with_seed(listing, stamp).to_le_bytes());
    let kept = files::read(&path).ok().flatten().unwrap_or_default();
    if let Some((_, listing)) = kept.split_first_chunk().filter(|(sum, listing)| seal(listing) == Some(**sum))
    {
        return String::from_utf8_lossy(listing).into_owned();
    }
    let Ok(listing) = repo.run(["ls-files", "-z", "--recurse-submodules"]) else { return String::new() };
    if let Some(sum) = seal(listing.as_bytes()) {
        let _ = files::replace_unsynced(&path, [&sum, listing.as_bytes()].concat());
    }
    listing
}

/// Changes when the listing may. `None` if git's index is too fresh to tell, or submodules have their own.
fn stamp(repo: &Repo) -> Option<u64> {
    let stamp = Stamp::from_metadata(&repo.git_dir.join("index").metadata().ok()?).settled(SystemTime::now());
    (stamp != UNKNOWN && !repo.worktree.join(".gitmodules").exists()).then_some(stamp as u64)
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
