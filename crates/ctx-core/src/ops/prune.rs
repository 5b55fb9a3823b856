//! Removes what has been used up: the caches of worktrees that are gone, and the state of conversations that no agent can
//! take up again. Never a note, a journal or a thread.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use ctx_code::Worktree;

use crate::Workspace;
use crate::base::files;
use crate::base::project::{Project, Registry};
use crate::store::journal;
use crate::store::thread::{Conversation, recent, remove_states};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// As long as Claude Code keeps a transcript.
const KEPT: Duration = DAY.saturating_mul(30);

/// For the catch-up process, whose usual cost must not grow with the store.
pub fn daily(workspace: &Workspace) -> Result<()> {
    if is_due(&workspace.env.cache().join("pruned"), DAY)? { run(workspace) } else { Ok(()) }
}

/// True once in so long, by the time of the marker file.
pub(super) fn is_due(marker: &Path, every: Duration) -> Result<bool> {
    if marker.exists() && !is_older(marker, every, SystemTime::now()) {
        return Ok(false);
    }
    files::replace_unsynced(marker, "").map(|()| true)
}

pub fn run(workspace: &Workspace) -> Result<()> {
    let (env, now) = (&workspace.env, SystemTime::from(workspace.env.now()));
    let is_old = |path: &PathBuf| is_older(path, KEPT, now);
    let projects = Registry::load(env)?.projects;
    for cache in inside(&env.cache().join("projects")) {
        // A disk may only be unmounted, and embedding takes long, so the notes' index waits.
        let is_gone = |project: &Project| {
            cache.ends_with(&project.id)
                && project.folders().chain(&project.git_dirs).all(|path| !path.exists())
        };
        if projects.iter().any(is_gone) && is_old(&cache) {
            let _ = fs::remove_dir_all(&cache);
        }
        for code in inside(&cache.join("code")).filter(|code| !Worktree::has_cache_at(code)) {
            let _ = fs::remove_dir_all(code);
        }
        inside(&cache.join("digests")).filter(is_old).try_for_each(|path| files::remove(&path))?;
    }
    inside(&recent::clients(env)).filter(is_old).try_for_each(|path| files::remove(&path))?;
    let stores: Vec<_> =
        projects.iter().map(|project| project.store(env)).chain([env.ambient_store()]).collect();
    let is_spent = |conversation: &Conversation| {
        // The journal's header says where it took place, unless it went elsewhere.
        let mut headers =
            stores.iter().map(|store| journal::header(&journal::path_in(store, &conversation.id)));
        now.duration_since(conversation.seen.into()).is_ok_and(|idle| idle > KEPT)
            && conversation.transcript.path.as_ref().is_none_or(|path| !path.exists())
            && !conversation.is_live(env.now())
            && headers.find_map(Result::ok).is_none_or(|header| header.folder == conversation.folder)
    };
    remove_states(env, is_spent)
}

fn inside(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_older(path: &Path, age: Duration, now: SystemTime) -> bool {
    path.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|modified| modified + age < now)
}
