//! The files that differ between a revision and the working tree, also inside submodules.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use ctx_fs::git::Repo;
use rustc_hash::FxHashMap;

use crate::Worktree;
use crate::graph::shown;

/// How git marks a submodule among files.
const SUBMODULE_MODE: &str = "160000 ";

pub(super) struct ChangedFile {
    /// From the worktree's root.
    pub path: String,
    /// As the revision has it, if it does.
    pub old: Option<Vec<u8>>,
}

/// Only the paths that are `wanted` are read and listed.
pub(super) fn changed_files(
    worktree: &Worktree,
    revision: &str,
    wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<ChangedFile>> {
    let repo = worktree
        .repo
        .as_ref()
        .context("there is no diff outside a git repository; name a symbol or a file")?;
    // Against a branch, only what happened on this side counts. Before the first commit, everything is new.
    let base = repo.line(["merge-base", "--end-of-options", revision, "HEAD"]);
    ensure!(
        base.is_some() || revision == "HEAD",
        "git knows no revision `{}` that shares history with HEAD; name a branch, tag or commit",
        shown(revision)
    );
    within(repo, "", base.as_deref(), wanted)
}

fn within(
    repo: &Repo,
    prefix: &str,
    base: Option<&str>,
    wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<ChangedFile>> {
    let mut paths = BTreeSet::from_iter(repo.dirty_paths()?);
    if let Some(base) = base {
        let names = repo.run(["diff", "--name-only", "--no-renames", "-z", base, "HEAD", "--"])?;
        paths.extend(names.split_terminator('\0').map(str::to_owned));
    }
    // A partial clone may lack the old files, and then they count as changed throughout.
    let tree = base.and_then(|base| repo.run(["ls-tree", "-r", "-z", base]).ok()).unwrap_or_default();
    let objects: FxHashMap<_, _> =
        entries(&tree).filter_map(|(path, about)| Some((path, about.rsplit(' ').next()?))).collect();

    let staged = repo.run(["ls-files", "-z", "--stage"])?;
    let submodules =
        entries(&staged).filter(|(_, about)| about.starts_with(SUBMODULE_MODE)).map(|(path, _)| path);
    let untracked_clones = paths.iter().filter_map(|path| path.strip_suffix('/'));
    let mut changed = Vec::new();
    for path in BTreeSet::from_iter(submodules.chain(untracked_clones)) {
        let folder = repo.worktree.join(path);
        let is_inner = |inner: &Repo| inner.worktree == folder && inner.common_dir != repo.common_dir;
        let Some(inner) = folder.canonicalize().ok().and_then(|real| Repo::discover(&real)).filter(is_inner)
        else {
            continue;
        };
        // A shallow submodule may lack the commit that was recorded for it.
        let recorded = objects.get(path).and_then(|commit| inner.line(["rev-list", "-1", commit, "--"]));
        let base = recorded.or_else(|| inner.head());
        changed.extend(within(&inner, &format!("{prefix}{path}/"), base.as_deref(), wanted)?);
    }

    let paths = paths.iter().map(|path| (format!("{prefix}{path}"), objects.get(path.as_str())));
    let paths = Vec::from_iter(paths.filter(|(path, _)| wanted(path)));
    let ids = Vec::from_iter(paths.iter().filter_map(|(_, object)| object.copied()));
    let mut contents = repo.contents(&ids).unwrap_or_default().into_iter();
    let file = |(path, object): (String, Option<_>)| ChangedFile {
        path,
        old: object.and_then(|_| contents.next()?),
    };
    changed.extend(paths.into_iter().map(file));
    Ok(changed)
}

/// Each path of a listing, with what git says before it.
fn entries(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    listing
        .split_terminator('\0')
        .filter_map(|entry| entry.split_once('\t'))
        .map(|(about, path)| (path, about))
}
