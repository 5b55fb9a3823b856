//! The steps that every kind of forgetting shares.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::bytes;
use crate::Workspace;
use crate::base::files;
use crate::ops::threads;
use crate::state::digest;
use crate::state::standing::Standing;
use crate::store::note::{self, Note};
use crate::store::records::{self, Verdict};
use crate::store::thread::{Conversation, Held, Thread, clear_words, ledger};
use crate::store::{journal, tombstone, ungraded};

/// A word of so many bytes is not part of another by chance.
const LONG_WORD: usize = 6;

pub fn hold(workspace: &Workspace, id: &str) -> Result<Held> {
    Held::take(&workspace.env, id, || {
        let header = journal::header(&journal::path(workspace, id));
        let (host, session) = header.map(|header| (header.host, header.session)).unwrap_or_default();
        Ok(Conversation { id: id.to_owned(), ..Conversation::new(workspace, host, &session) })
    })
}

pub fn conversation(workspace: &Workspace, id: &str) -> Result<()> {
    let mut conversation = hold(workspace, id)?;
    // The state may be lost, and hooks would then read the transcript again.
    tombstone::mark_forgotten(&workspace.env, id)?;
    journal::Echoes::forget(&workspace.env, id)?;
    conversation.forgotten = true;
    conversation.clear_words();
    conversation.save()?;
    files::remove(&journal::path(workspace, id))?;
    records::save(workspace, id, Verdict::Forgotten, false)
}

/// Drops what states and caches took from these threads.
pub fn drawn_from(workspace: &Workspace, threads: &[Thread]) -> Result<()> {
    clear_words(&workspace.env, |conversation| {
        threads.iter().any(|thread| thread.is_known_to(conversation))
    })?;
    let _ = fs::remove_dir_all(digest::cached::folder(workspace));
    Ok(())
}

/// Draws a ledger's block again from what is left, and with `rename` the thread's name too.
pub fn redraw(workspace: &Workspace, thread: &Thread, rename: bool) -> Result<()> {
    let mut standing = Standing::of(workspace, thread)?;
    if standing.digest.active.is_none() && ledger::is_blank(workspace, thread)? {
        return thread.remove(workspace);
    }
    let name = Thread::name_for(&thread.id, &standing.title());
    if rename && name != thread.name {
        standing.thread = ledger::rename(workspace, thread, &name)?;
    }
    if ledger::path(workspace, &standing.thread).exists() {
        threads::regenerate(workspace, &standing)?;
    }
    Ok(())
}

/// A name and a title may be cut short, so that only the start of the words is in them.
pub fn names(name: &str, words: &str) -> bool {
    let (name, slug) = (ctx_text::text::slug(name, usize::MAX), ctx_text::text::slug(words, 32));
    let Some(first) = slug.split('-').next().filter(|first| !first.is_empty()) else { return false };
    name.split('-').any(|word| word == first || (first.len() >= LONG_WORD && word.contains(first)))
}

/// Names a private note's file by its id, in place of its title.
pub fn rename_to_id(workspace: &Workspace, note: &Note) -> Result<()> {
    let path: &Path = &note.path;
    let renamed = path.with_file_name(&note.id).with_added_extension(path.extension().unwrap_or_default());
    if renamed == path || !crate::base::ids::is_own(&note.id) || renamed.exists() {
        return Ok(());
    }
    // An id that came from the old path has to be written down.
    bytes::edit(path, |text| Ok(note::set_field(text, "id", &note.id)))?;
    fs::rename(path, &renamed)?;
    ungraded::drop_reminder(workspace, &note.id)?;
    workspace.sign_as(&renamed, path)
}
