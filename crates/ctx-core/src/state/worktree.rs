//! What git says of the files that threads edited.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use anyhow::Result;
use ctx_text::redact::redact;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::git::{Commit, Log, Repo};
use crate::base::ids;
use crate::base::stamp::{OpenFolder, Stamp, UNKNOWN};
use crate::state::digest::cached;
use crate::{Time, Workspace};

/// More paths than this are not named to git.
pub const MOST_PATHS: usize = 300;
/// The state of a file that git ignores or does not see.
pub const UNSEEN: char = '!';

fn status(repo: &Repo, paths: &[&str]) -> Result<Vec<(String, char)>> {
    let mut listed = repo.status(&["--untracked-files=all", "--ignored=matching"], paths)?;
    // Git says nothing of the files of a repository inside this one.
    for folder in
        folders_of(paths).into_iter().filter(|folder| repo.worktree.join(folder).join(".git").exists())
    {
        listed.extend(
            paths.iter().filter(|path| covers(folder, path)).map(|path| ((*path).to_owned(), UNSEEN)),
        );
    }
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

/// Those of the `edited` files, which come with the time of their first edit, and perhaps others.
pub fn dirty(workspace: &Workspace, repo: &Repo, edited: &FxHashMap<&str, Time>) -> Result<Dirty> {
    let Some(since) = edited.values().min() else { return Ok(Dirty::new()) };
    let paths: Vec<_> = edited.keys().copied().collect();
    // A start asks about a few threads and a listing about all, and neither may drop the other's answer.
    let shelf = if paths.len() > MOST_PATHS { "all-dirty" } else { "dirty" };
    remembered(workspace, repo, (shelf, ""), *since, &paths, || {
        let listed = match paths.len() > MOST_PATHS {
            true => repo.dirty_paths()?,
            false => status(repo, &paths)?
                .into_iter()
                .filter(|(_, state)| *state != UNSEEN)
                .map(|(path, _)| path)
                .collect(),
        };
        let around = listed.iter().flat_map(|path| folders_around(path).chain([path.as_str()]));
        let changed =
            Vec::from_iter(around.filter(|path| edited.contains_key(path)).collect::<BTreeSet<_>>());
        let asked = &changed[..changed.len().min(MOST_PATHS)];
        let commits = if asked.is_empty() { Vec::new() } else { commits(repo, *since, asked)? };
        let committed = |path: &str| {
            Some(commits.iter().find(|commit| commit.paths.iter().any(|own| covers(path, own)))?.committed)
        };
        Ok(changed.iter().map(|path| ((*path).to_owned(), committed(path))).collect())
    })
}

/// Whether a path, which may be a folder's with its closing slash, stands for the file.
pub fn covers(path: &str, file: &str) -> bool {
    path == file || (path.ends_with('/') && file.starts_with(path))
}

#[derive(Serialize, Deserialize)]
pub struct FileHistory {
    /// Each path that differs from the last commit or is ignored, with the first letter of its state.
    pub status: Vec<(String, char)>,
    /// Those that touch the paths, the latest first, with their subjects redacted.
    pub commits: Vec<Commit>,
}

pub fn history(
    workspace: &Workspace,
    repo: &Repo,
    thread: &str,
    since: Time,
    paths: &[&str],
) -> Result<FileHistory> {
    let question = format!("{since}{}", paths.join("\0"));
    remembered(workspace, repo, (thread, &question), since, paths, || {
        std::thread::scope(|scope| {
            let commits = scope.spawn(|| commits(repo, since, paths));
            let status = status(repo, paths)?;
            let mut commits = commits.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            commits.iter_mut().for_each(|commit| commit.subject = redact(&commit.subject).into_owned());
            Ok(FileHistory { status, commits })
        })
    })
}

/// An answer of git's, with the stamps of all that it rests on, by the hashes of their paths.
#[derive(Serialize, Deserialize)]
struct Remembered<T> {
    question: String,
    since: Time,
    stamps: FxHashMap<u64, i64>,
    answer: T,
}

/// Git's answer about these paths, or about more of them and from further back. It is asked again only if the question,
/// one of the paths, the commit, or what is staged or ignored has changed.
fn remembered<T: Serialize + DeserializeOwned>(
    workspace: &Workspace,
    repo: &Repo,
    (shelf, question): (&str, &str),
    since: Time,
    paths: &[&str],
    ask: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let (start, worktree) = (SystemTime::now(), OpenFolder::new(&repo.worktree));
    let ignores = folders_of(paths).into_iter().chain([""]).map(|folder| format!("{folder}.gitignore"));
    let stamp = |path: &str| (xxh3_64(path.as_bytes()), worktree.stamp(path).settled(start));
    let stamps: FxHashMap<_, _> =
        paths.iter().copied().map(stamp).chain(ignores.map(|path| stamp(&path))).collect();
    let own = [repo.git_dir.join("index"), repo.common_dir.join("info/exclude")]
        .map(|path| Stamp::of(&path).settled(start));
    let question = ids::hash(&[&format!("{:?}{own:?}", repo.head()), question]);
    let name = format!("{}.git", ids::hash(&[&repo.worktree.to_string_lossy(), shelf]));
    if let Some(known) = cached::load::<Remembered<T>>(workspace, &name)
        && known.question == question
        && known.since <= since
        && stamps.iter().all(|(path, stamp)| known.stamps.get(path) == Some(stamp))
    {
        return Ok(known.answer);
    }
    let fresh = Remembered { question, since, stamps, answer: ask()? };
    if fresh.stamps.values().chain(&own).all(|stamp| *stamp != UNKNOWN) {
        cached::save(workspace, &name, &fresh);
    }
    Ok(fresh.answer)
}

/// Each with its closing slash, the outermost first.
fn folders_around(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..=end])
}

fn folders_of<'a>(paths: &[&'a str]) -> FxHashSet<&'a str> {
    paths.iter().flat_map(|path| folders_around(path)).collect()
}
