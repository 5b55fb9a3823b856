//! Removes forgotten text from journals, threads and ledgers.

use std::fs;
use std::io::{BufWriter, Write};

use anyhow::Result;

use super::{Conversation, Held, Standing, Thread, ledger};
use crate::digest::prose::sentences;
use crate::records::{self, Verdict};
use crate::{Workspace, digest, files, journal};

#[derive(Debug)]
pub enum Erase {
    /// A conversation, by the id of its journal.
    Conversation(String),
    /// A thread, by its id or its ledger's, with the conversations that belong to it alone.
    Thread(String),
    /// An item's text, wherever a journal or a ledger of this project has it.
    Text(String),
}

pub fn erase(workspace: &Workspace, what: &Erase) -> Result<()> {
    let threads: Vec<_> = super::list(workspace).into_iter().map(|(thread, _)| thread).collect();
    let holds = |thread: &Thread, id: &str| thread.spans.iter().any(|span| span.conversation == id);
    let mut changed = Vec::new();
    match what {
        Erase::Conversation(id) => {
            erase_conversation(workspace, id)?;
            changed.push(id.clone());
        }
        Erase::Thread(id) => {
            for thread in threads.iter().filter(|thread| thread.id == *id) {
                let is_own =
                    |id: &&String| !threads.iter().any(|other| other.id != thread.id && holds(other, id));
                for conversation in thread.spans.iter().map(|span| &span.conversation).filter(is_own) {
                    erase_conversation(workspace, conversation)?;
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
            erase_from_ledgers(workspace, &squeezed(text))?;
        }
    }
    let _ = fs::remove_dir_all(digest::cache_folder(workspace));
    for thread in threads.iter().filter(|thread| changed.iter().any(|id| holds(thread, id))) {
        refresh_thread(workspace, thread)?;
    }
    Ok(())
}

fn hold(workspace: &Workspace, id: &str) -> Result<Held> {
    Held::take(&workspace.env, id, || {
        Ok(Conversation { id: id.to_owned(), folder: workspace.root.clone(), ..Conversation::default() })
    })
}

fn erase_conversation(workspace: &Workspace, id: &str) -> Result<()> {
    let mut conversation = hold(workspace, id)?;
    (conversation.forgotten, conversation.task, conversation.told) =
        (true, String::new(), Default::default());
    conversation.save()?;
    records::save(workspace, id, Verdict::Forgotten, false)?;
    files::remove(&journal::path(workspace, id))
}

/// A thread's name and its ledger's block were drawn from the journals, so they are drawn again from what is left.
fn refresh_thread(workspace: &Workspace, thread: &Thread) -> Result<()> {
    let mut standing = Standing::of(workspace, thread)?;
    if standing.digest.active.is_none() && standing.authored.is_empty() {
        return thread.remove(workspace);
    }
    let name = Thread::name_for(&thread.id, &standing.title());
    standing.thread = Thread::update(workspace, &thread.id, |thread| thread.name = name.clone())?
        .unwrap_or(standing.thread);
    let (old, new) = (ledger::path(workspace, thread), ledger::path(workspace, &standing.thread));
    let Some(text) = files::read_text(&old)? else { return Ok(()) };
    if old != new {
        files::replace(&new, text.replacen(&format!("# {}", thread.name), &format!("# {name}"), 1))?;
        files::remove(&old)?;
    }
    ledger::regenerate(workspace, &standing)
}

/// Events keep their ids, so that no import brings the text back.
fn erase_from_journal(workspace: &Workspace, id: &str, item: &str) -> Result<bool> {
    let path = journal::path(workspace, id);
    let mut found = false;
    journal::read(&path, 0, |mut event| {
        found |= event.what.texts_mut().into_iter().any(|text| without(text, item).is_some())
    })?;
    if !found {
        return Ok(false);
    }
    let mut conversation = hold(workspace, id)?;
    let mut rewritten = BufWriter::new(tempfile::NamedTempFile::new_in(journal::folder(workspace))?);
    let mut written = writeln!(rewritten, "{}", serde_json::to_string(&journal::header(&path)?)?);
    journal::read(&path, 0, |mut event| {
        for text in event.what.texts_mut() {
            *text = without(text, item).unwrap_or_else(|| text.clone());
        }
        if written.is_ok() {
            written = serde_json::to_writer(&mut rewritten, &event)
                .map_err(Into::into)
                .and_then(|()| rewritten.write_all(b"\n"));
        }
    })?;
    written?;
    let rewritten = rewritten.into_inner()?;
    rewritten.as_file().sync_data()?;
    rewritten.persist(&path)?;
    conversation.task.clear();
    conversation.transcript.reset_journal();
    conversation.save()?;
    Ok(true)
}

fn erase_from_ledgers(workspace: &Workspace, item: &str) -> Result<()> {
    let _lock = files::lock(&ledger::folder(workspace))?;
    for path in files::list(&ledger::folder(workspace), "md") {
        let text = files::read_text(&path)?.unwrap_or_default();
        let kept: String = text
            .split_inclusive('\n')
            .filter(|line| line.starts_with("##") || without(line, item).is_none())
            .collect();
        if kept != text {
            files::replace(&path, kept)?;
        }
    }
    Ok(())
}

/// Letters and digits only, because an item is its source without markup and line breaks.
fn squeezed(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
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
