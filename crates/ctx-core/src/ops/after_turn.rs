//! What git has to say after a turn. In a large repository no agent waits for that: its hook leaves a mark, which the
//! catch-up process takes up, or else the next command that shows a thread.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::base::{background, files, ids};
use crate::capture::thread::shell_changes::Scan;
use crate::ops::threads;
use crate::state::standing::Standing;
use crate::store::thread::{Conversation, Held, Thread};
use crate::view::brief;
use crate::{Env, Workspace};

/// The size of git's index, at some 600 files, past which `git status` takes longer than the rest of a hook.
const LARGE_INDEX: u64 = 64 << 10;

pub fn is_git_slow(workspace: &Workspace) -> bool {
    let index = workspace.repo.as_ref().and_then(|repo| repo.git_dir.join("index").metadata().ok());
    index.is_some_and(|index| index.len() > LARGE_INDEX)
}

fn marks(env: &Env) -> PathBuf {
    env.cache().join("after-turn")
}

/// The conversation's state must be saved.
pub fn leave(workspace: &Workspace, conversation: &Conversation) -> Result<()> {
    files::replace_unsynced(&marks(&workspace.env).join(&conversation.id), "")?;
    background::start_after_turn(workspace)
}

/// Takes up every mark, in any project. The caller must hold no conversation.
pub fn take_up(env: &Env) -> Result<()> {
    let mut result = Ok(());
    for mark in fs::read_dir(marks(env)).into_iter().flatten().flatten() {
        let id = mark.file_name().to_string_lossy().into_owned();
        // Only one process can remove it, and none inside a sandbox.
        if ids::is_own(&id) && fs::remove_file(mark.path()).is_ok() {
            result = result.and(ask_git(env, &id));
        }
    }
    result
}

fn ask_git(env: &Env, id: &str) -> Result<()> {
    let Some(known) = Conversation::load(env, id) else { return Ok(()) };
    let Some(workspace) = Workspace::open_if_on(&env.at(&known.folder))? else { return Ok(()) };
    // The agent's next hook needs the conversation, so git runs before that is taken.
    let scanned = Scan::start(&workspace, &known, None).and_then(Scan::wait);
    let mut conversation = Held::known(env, &known)?;
    let has_edits = scanned.map(|scanned| scanned.record(&workspace, &mut conversation)).transpose();
    conversation.save()?;
    let thread = conversation.thread.as_ref().filter(|_| conversation.joined);
    let Some(thread) = thread.map(|id| Thread::load(&workspace, id)).transpose()?.flatten() else {
        return has_edits.map(drop);
    };
    let standing = Standing::of(&workspace, &thread)?;
    if has_edits? == Some(true) {
        threads::regenerate(&workspace, &standing)?;
    }
    drop(conversation);
    brief::prepare(&workspace, &standing);
    Ok(())
}
