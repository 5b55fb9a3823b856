//! Removes forgotten text from journals, threads and ledgers.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use ctx_text::prose::sentences;

use crate::Workspace;
use crate::base::files;
use crate::capture::thread::{record, recover};
use crate::ops::threads;
use crate::state::digest;
use crate::state::standing::Standing;
use crate::store::records::{self, Verdict};
use crate::store::thread::{Conversation, Held, Thread, clear_words, ledger};
use crate::store::{journal, tombstone};

#[derive(Debug)]
pub enum Erase {
    /// A conversation, by the id of its journal.
    Conversation(String),
    /// A thread, by its id or its ledger's, with the conversations that belong to it alone.
    Thread(String),
    /// An item's text, wherever a journal or a ledger of this project has it.
    Text(String),
    /// What a thread's name and status line took from a line that its ledger no longer has, by the thread's id.
    Name(String),
}

pub fn erase(workspace: &Workspace, what: &Erase) -> Result<()> {
    let threads: Vec<_> =
        crate::store::thread::list(workspace).into_iter().map(|(thread, _)| thread).collect();
    let (mut changed, mut ledgers) = (Vec::new(), Vec::new());
    match what {
        Erase::Conversation(id) => {
            erase_conversation(workspace, id)?;
            changed.push(id.clone());
        }
        Erase::Thread(id) => {
            for thread in threads.iter().filter(|thread| thread.id == *id) {
                for conversation in own_conversations(&threads, id) {
                    erase_conversation(workspace, &conversation)?;
                }
                thread.remove(workspace)?;
            }
        }
        Erase::Text(text) => {
            for path in files::list(&journal::folder(workspace), "jsonl") {
                let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                if erase_from_journal(workspace, &id, &squeezed(text))? {
                    changed.push(id);
                }
            }
            ledgers = erase_from_ledgers(workspace, &squeezed(text))?;
        }
        Erase::Name(_) => {}
    }
    let is_changed = |thread: &&Thread| {
        changed.iter().any(|id| thread.holds(id))
            || ledgers.contains(&ledger::path(workspace, thread))
            || matches!(what, Erase::Name(id) if *id == thread.id)
    };
    let is_removed = |thread: &Thread| matches!(what, Erase::Thread(id) if *id == thread.id);
    let touched: Vec<_> = threads.iter().filter(|thread| is_changed(thread) || is_removed(thread)).collect();
    clear_words(&workspace.env, |conversation| {
        touched.iter().any(|thread| thread.is_known_to(conversation))
    })?;
    let _ = fs::remove_dir_all(digest::cache_folder(workspace));
    threads.iter().filter(is_changed).try_for_each(|thread| refresh_thread(workspace, thread))
}

/// The conversations that belong to this thread and to no other.
pub fn own_conversations(threads: &[Thread], id: &str) -> Vec<String> {
    let spans = threads.iter().filter(|thread| thread.id == id).flat_map(|thread| &thread.spans);
    let is_own = |held: &String| !threads.iter().any(|other| other.id != id && other.holds(held));
    spans.map(|span| span.conversation.clone()).filter(is_own).collect()
}

fn hold(workspace: &Workspace, id: &str) -> Result<Held> {
    Held::take(&workspace.env, id, || {
        let header = journal::header(&journal::path(workspace, id));
        let (host, session) = header.map(|header| (header.host, header.session)).unwrap_or_default();
        Ok(Conversation { id: id.to_owned(), ..Conversation::new(workspace, host, &session) })
    })
}

fn erase_conversation(workspace: &Workspace, id: &str) -> Result<()> {
    let mut conversation = hold(workspace, id)?;
    // The state may be lost, and hooks would then read the transcript again.
    tombstone::mark_forgotten(&workspace.env, id)?;
    conversation.forgotten = true;
    conversation.clear_words();
    conversation.save()?;
    files::remove(&journal::path(workspace, id))?;
    records::save(workspace, id, Verdict::Forgotten, false)
}

/// A thread's name and its ledger's block were drawn from the journals, so they are drawn again from what is left.
fn refresh_thread(workspace: &Workspace, thread: &Thread) -> Result<()> {
    let mut standing = Standing::of(workspace, thread)?;
    if standing.digest.active.is_none() && standing.written.is_empty() {
        return thread.remove(workspace);
    }
    let name = Thread::name_for(&thread.id, &standing.title());
    if name != thread.name {
        standing.thread = ledger::rename(workspace, thread, &name)?;
    }
    if ledger::path(workspace, &standing.thread).exists() {
        threads::regenerate(workspace, &standing)?;
    }
    Ok(())
}

/// Events keep their ids, so that no import brings the text back.
fn erase_from_journal(workspace: &Workspace, id: &str, item: &str) -> Result<bool> {
    let path = journal::path(workspace, id);
    let mut found = false;
    let reached = journal::read(&path, 0, |mut event| {
        found |= event.what.texts_mut().into_iter().any(|text| without(text, item).is_some())
    })?;
    // A torn last line cannot be read, and may hold the text all the same.
    if !found && reached >= record::length(&path) {
        return Ok(false);
    }
    let mut conversation = hold(workspace, id)?;
    recover::run(workspace, &mut conversation)?;
    conversation.clear_words();
    conversation.transcript.reset_journal();
    conversation.save()?;
    files::replace_with(&path, |file| {
        let mut written = writeln!(file, "{}", serde_json::to_string(&journal::header(&path)?)?);
        journal::read(&path, 0, |mut event| {
            for text in event.what.texts_mut() {
                *text = without(text, item).unwrap_or_else(|| text.clone());
            }
            if written.is_ok() {
                written = serde_json::to_writer(&mut *file, &event)
                    .map_err(Into::into)
                    .and_then(|()| file.write_all(b"\n"));
            }
        })?;
        Ok(written?)
    })?;
    conversation.transcript.noticed = record::length(&path);
    conversation.save()?;
    Ok(true)
}

/// Gives the ledgers that had it.
fn erase_from_ledgers(workspace: &Workspace, item: &str) -> Result<Vec<PathBuf>> {
    let mut changed = Vec::new();
    let _lock = files::lock(&ledger::folder(workspace))?;
    for path in files::list(&ledger::folder(workspace), "md") {
        let text = files::read_text(&path)?.unwrap_or_default();
        let kept: String = text
            .split_inclusive('\n')
            .filter(|line| line.starts_with("##") || without(line, item).is_none())
            .collect();
        if kept != text {
            files::replace(&path, kept)?;
            changed.push(path);
        }
    }
    Ok(changed)
}

/// Letters and digits only, because an item is its source without markup and line breaks.
fn squeezed(text: &str) -> String {
    ctx_text::words::spoken(text).map(|(_, word)| word).collect()
}

/// The text without the sentences that hold the item or that it was made of; `None` if there are none.
fn without(text: &str, item: &str) -> Option<String> {
    const TELLING: usize = 24;
    let whole = squeezed(text);
    let is_part = |piece: &str| {
        piece == item
            || (item.len() >= TELLING / 2 && piece.contains(item))
            || (piece.len() >= TELLING && item.contains(piece))
    };
    // An item that was clipped shares only its start with its source.
    let is_source = |piece: &str| {
        item.len() >= 8 * TELLING && piece.starts_with(&item[..item.floor_char_boundary(8 * TELLING)])
    };
    if item.is_empty() || whole.is_empty() {
        return None;
    }
    let mut kept = text.to_owned();
    for sentence in sentences(text).into_iter().filter(|sentence| is_part(&squeezed(sentence))) {
        kept = kept.replace(sentence, "");
    }
    if is_source(&whole) || is_part(&squeezed(&kept)) {
        kept.clear();
    }
    (kept != text).then_some(kept)
}
