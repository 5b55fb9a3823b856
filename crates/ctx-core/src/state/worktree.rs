//! What git says of the files that threads edited.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::Result;

use crate::base::git::{Commit, Log, Repo};
use crate::base::stamp::{Stamp, UNKNOWN};
use crate::base::{files, ids};
use crate::{Time, Workspace};

/// More paths than this are not named to git.
pub const MOST_PATHS: usize = 300;
/// The state of a file that git ignores or does not see.
pub const UNSEEN: char = '!';

/// Each path that differs from the last commit or is ignored, with the first letter of its state.
pub fn status(repo: &Repo, paths: &[&str]) -> Result<Vec<(String, char)>> {
    let args =
        ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--"];
    let status = repo.run(args.iter().chain(paths))?;
    let mut listed: Vec<_> = status
        .split('\0')
        .filter_map(|entry| Some((entry.get(3..)?.to_owned(), entry.chars().next()?)))
        .collect();
    // Git says nothing of the files of a repository inside this one.
    let is_nested = |path: &&&str| {
        Repo::discover(&repo.worktree.join(path)).is_some_and(|inner| inner.worktree != repo.worktree)
    };
    listed.extend(paths.iter().filter(is_nested).map(|path| ((*path).to_owned(), UNSEEN)));
    Ok(listed)
}

/// The commits that touch the paths, the latest first.
pub fn commits(repo: &Repo, since: Time, paths: &[&str]) -> Result<Vec<Commit>> {
    match repo.log(Log { limit: 200, since: Some(since), paths, ..Log::default() }) {
        Err(_) if repo.head().is_none() => Ok(Vec::new()),
        commits => commits,
    }
}

/// Files that differ from the last commit, each with when it was last committed.
pub type Dirty = BTreeMap<String, Option<Time>>;

/// Those of the `edited` files, which come with the time of their first edit. Git is asked only after a change.
pub fn dirty(workspace: &Workspace, repo: &Repo, edited: &BTreeMap<&str, Time>) -> Result<Dirty> {
    let Some(since) = edited.values().min() else { return Ok(Dirty::new()) };
    let start = SystemTime::now();
    let stamps: Vec<_> =
        edited.keys().map(|path| Stamp::of(&repo.worktree.join(path)).settled(start)).collect();
    let key = ids::hash(&[&format!("{:?}{stamps:?}{since}{:?}", repo.head(), edited.keys())]);
    let cache =
        workspace.cache().join(format!("dirty-{}.json", ids::hash(&[&repo.worktree.to_string_lossy()])));
    if let Ok(Some((known, dirty))) = files::read_json::<(String, Dirty)>(&cache)
        && known == key
    {
        return Ok(dirty);
    }
    let paths: Vec<_> = edited.keys().copied().collect();
    let mut changed = match paths.len() > MOST_PATHS {
        true => repo.dirty_paths()?,
        false => status(repo, &paths)?
            .into_iter()
            .filter(|(_, state)| *state != UNSEEN)
            .map(|(path, _)| path)
            .collect(),
    };
    changed.retain(|path| edited.contains_key(path.as_str()));
    let paths: Vec<_> = changed.iter().take(MOST_PATHS).map(String::as_str).collect();
    let commits = if paths.is_empty() { Vec::new() } else { commits(repo, *since, &paths)? };
    let committed =
        |path: &String| Some(commits.iter().find(|commit| commit.paths.contains(path))?.committed);
    let dirty: Dirty = changed.iter().map(|path| (path.clone(), committed(path))).collect();
    if !stamps.contains(&UNKNOWN) {
        // Only a cache: a read-only store must not stop a reader.
        let _ = files::replace_unsynced(&cache, serde_json::to_vec(&(key, &dirty))?);
    }
    Ok(dirty)
}
