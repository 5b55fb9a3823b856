//! Erases a note, a conversation, an item or a string from everything that ctx keeps.

mod bytes;
mod copies;
mod erase;
mod left;
mod needle;
pub mod string;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::Workspace;
use crate::base::files;
use crate::index::cache::{Filter, Found, Index, statement};
use crate::index::search;
use crate::ops::{share, threads};
use crate::store::note::{self, Item, Kind, Note};
use crate::store::records::{self, Verdict};
use crate::store::thread::{self, Conversation, Thread, ledger};
use crate::store::{journal, queries, ungraded};

#[derive(Debug, Default, Serialize)]
pub struct Forgotten {
    pub id: String,
    /// The note's kind, or `item`.
    pub what: &'static str,
    /// The file outside the store that still has the text. ctx only hides it.
    pub hidden_in: Option<PathBuf>,
    /// The same for its copies.
    pub copies_hidden_in: Vec<PathBuf>,
    /// The ids of other notes and conversations that say the same.
    pub also_in: Vec<String>,
    /// The ids of conversations that have some of its words.
    pub partly_in: Vec<String>,
    /// The ids of the notes that were copies of it, or from which a copy was erased.
    pub copies: Vec<String>,
    /// Whether a conversation that is still open was erased, so that no more of it is recorded.
    pub stops_recording: bool,
}

pub fn forget(workspace: &Workspace, reference: &str) -> Result<Forgotten> {
    threads::write_if_missing(workspace, reference)?;
    let (Found { note, item, .. }, index) = search::find(workspace, reference, false)?;
    ensure_writable(&index)?;
    let owner = index.workspace();
    // A write that waits in the outbox could bring it back.
    threads::drain(owner)?;
    let text = match &item {
        Some(item) => item.text.clone(),
        None => index.text(&note.id)?.unwrap_or_default(),
    };
    let mut forgotten = match &item {
        Some(item) => forget_item(owner, &note, item)?,
        None => forget_note(&index, &note, &text)?,
    };
    files::sweep(&owner.env.store, usize::MAX)?;
    index.scrub()?;
    if !forgotten.copies.is_empty() {
        Index::open_personal(workspace)?.iter().try_for_each(Index::scrub)?;
    }
    if item.is_some() || note.kind == Kind::Memory {
        let left = left::of(if index.is_personal() { workspace } else { owner }, text.trim())?;
        (forgotten.also_in, forgotten.partly_in) = (left.whole, left.partly);
    }
    Ok(forgotten)
}

fn ensure_writable(index: &Index) -> Result<()> {
    ensure!(
        index.is_writable(),
        "{} cannot be written, as inside an agent's sandbox; run `ctx forget` in your own terminal",
        index.workspace().env.store.display()
    );
    Ok(())
}

fn forget_item(owner: &Workspace, note: &Note, item: &Item) -> Result<Forgotten> {
    let mut forgotten = Forgotten { id: item.id.clone(), what: "item", ..Forgotten::default() };
    let mut holders = copies::family(owner, note);
    let sources: Vec<_> = holders.iter().map(|holder| holder.id.clone()).collect();
    let lines: Vec<_> = holders.iter().flat_map(|holder| copies::within(holder, item)).collect();
    for copy in share::copies(&owner.env)? {
        let Some(source) = copy.fields.get("source") else { continue };
        if lines.iter().any(|line| line.id == *source) {
            remove_shared(owner, &copy, &mut forgotten)?;
        } else if sources.contains(source) && copy.id == share::copy_id(owner, source) {
            // The item's own note stays last, so that a `forget` that was cut short can still find the rest.
            holders.insert(0, copy);
        }
    }
    for holder in &holders {
        let (lines, is_copy) = (copies::within(holder, item), holder.path != note.path);
        if lines.is_empty() {
            continue;
        }
        lines.iter().try_for_each(|line| erase_traces_everywhere(owner, holder, &line.id, &line.text))?;
        if holder.path.starts_with(&owner.env.store) {
            cut(owner, holder, &lines)?;
            forgotten.copies.extend(is_copy.then(|| holder.id.clone()));
            continue;
        }
        lines.iter().try_for_each(|line| records::save(owner, &line.id, Verdict::Forgotten, false))?;
        match is_copy {
            true => forgotten.copies_hidden_in.push(holder.path.clone()),
            false => forgotten.hidden_in = Some(holder.path.clone()),
        }
    }
    let threads: Vec<_> = thread::stored(owner).filter(|thread| sources.contains(&thread.id)).collect();
    erase::drawn_from(owner, &threads)?;
    for thread in &threads {
        erase::redraw(owner, thread, erase::names(&thread.name, &item.text))?;
    }
    Ok(forgotten)
}

/// Takes lines out of a private note. A line that is gone needs no tombstone, and may be written again.
fn cut(owner: &Workspace, note: &Note, lines: &[Item]) -> Result<()> {
    let _lock = files::lock(note.path.parent().unwrap_or(&note.path))?;
    let texts: Vec<_> = lines.iter().map(|line| line.text.clone()).collect();
    // A title is often an item, or the start of one. A ledger is renamed with its thread.
    let title = note.title.trim_end_matches('…');
    let is_titled = !note.path.starts_with(ledger::folder(owner))
        && !title.is_empty()
        && texts.iter().any(|text| ctx_text::text::one_line(text).starts_with(title));
    bytes::edit(&note.path, |text| {
        let text = if is_titled { note::remove_field(text, "title") } else { text.to_owned() };
        Ok(statement::without(&text, &texts).into_owned())
    })?;
    let kept =
        note::parse(&note.id, note.kind, &note.path, &files::read_text(&note.path)?.unwrap_or_default());
    for line in lines.iter().filter(|line| kept.items.iter().any(|item| item.id == line.id)) {
        records::save(owner, &line.id, Verdict::Forgotten, false)?;
    }
    let name = note.path.file_stem().unwrap_or_default().to_string_lossy();
    if is_titled && erase::names(&name, title) { erase::rename_to_id(owner, note) } else { Ok(()) }
}

fn forget_note(index: &Index, note: &Note, text: &str) -> Result<Forgotten> {
    let owner = index.workspace();
    let mut forgotten = Forgotten { id: note.id.clone(), what: note.kind.as_str(), ..Forgotten::default() };
    let threads: Vec<Thread> = thread::stored(owner).collect();
    let is_private = note.path.starts_with(&owner.env.store);
    let conversations = match note.kind {
        Kind::Session => vec![note.id.clone()],
        // A ledger would be drawn again from its conversations, so they go with it.
        Kind::Ledger if is_private => own_conversations(&threads, &note.id),
        _ => Vec::new(),
    };
    let is_touched = |thread: &Thread| thread.id == note.id || thread.holds(&note.id);
    let touched: Vec<_> = threads.into_iter().filter(is_touched).collect();
    let mut sources = vec![&note.id];
    sources.extend(note.items.iter().map(|item| &item.id).chain(&conversations));
    for copy in share::copies(&owner.env)? {
        // A thread in which nobody wrote is shared as quotes of its conversations.
        let quotes_it =
            |source: &String| copy.items.is_empty() && touched.iter().any(|thread| thread.id == *source);
        if copy.fields.get("source").is_some_and(|source| sources.contains(&source) || quotes_it(source)) {
            remove_shared(owner, &copy, &mut forgotten)?;
        }
    }
    erase_traces_everywhere(owner, note, &note.id, text)?;
    for id in &conversations {
        if let Some(conversation) = Conversation::load(&owner.env, id) {
            forgotten.stops_recording |= conversation.is_live(owner.env.now());
            forgotten.copies.extend(forget_mirrors(owner, &conversation)?);
        }
        erase::conversation(owner, id)?;
    }
    // The file behind a link is the user's own.
    let behind_link = note.path.is_symlink().then(|| files::resolve(&note.path));
    forgotten.hidden_in = if is_private { behind_link } else { Some(note.path.clone()) };
    erase::drawn_from(owner, &touched)?;
    for thread in &touched {
        if thread.id == note.id { thread.remove(owner)? } else { erase::redraw(owner, thread, true)? }
    }
    if is_private {
        files::remove(&note.path)?;
    }
    records::save(owner, &note.id, Verdict::Forgotten, false)?;
    // A handoff is a note in its own right, so it is named and not erased.
    let handoffs = index.notes(&Filter { kinds: vec![Kind::Handoff], ..Filter::default() }, usize::MAX)?;
    let is_drawn = |note: &Note| touched.iter().any(|thread| note.thread.as_ref() == Some(&thread.id));
    forgotten.also_in.extend(handoffs.into_iter().filter(is_drawn).map(|note| note.id));
    Ok(forgotten)
}

/// The conversations that belong to this thread and to no other.
fn own_conversations(threads: &[Thread], id: &str) -> Vec<String> {
    let spans = threads.iter().filter(|thread| thread.id == id).flat_map(|thread| &thread.spans);
    let is_own = |held: &String| !threads.iter().any(|other| other.id != id && other.holds(held));
    spans.map(|span| span.conversation.clone()).filter(is_own).collect()
}

/// Forgets a conversation's copies in the repositories that it edited from a plain folder, and gives their ids.
fn forget_mirrors(owner: &Workspace, conversation: &Conversation) -> Result<Vec<String>> {
    let mut forgotten = Vec::new();
    for repo in &conversation.edited_repos {
        let id = journal::id(&conversation.mirror_session(repo));
        for other in search::others(owner, |_| true)? {
            if journal::path(&other, &id).exists() {
                forgotten.push(forget(&other, &id)?.id);
            }
        }
    }
    Ok(forgotten)
}

fn remove_shared(owner: &Workspace, copy: &Note, forgotten: &mut Forgotten) -> Result<()> {
    erase_traces_everywhere(owner, copy, &copy.id, &copy.text)?;
    forgotten.copies.push(copy.id.clone());
    files::remove(&copy.path)
}

/// Any project may have seen it: through a link, a shared scope or `--all-projects`.
fn erase_traces_everywhere(owner: &Workspace, note: &Note, id: &str, text: &str) -> Result<()> {
    let others = search::others(owner, |_| true)?;
    others.iter().chain([owner]).try_for_each(|workspace| erase_traces(workspace, note, id, text))
}

/// Drops the answers given to it, its reminder, the packs that hold it, and the queries that found it or quote it.
fn erase_traces(workspace: &Workspace, note: &Note, id: &str, text: &str) -> Result<()> {
    let items = note.items.iter().filter(|item| id == note.id || id == item.id);
    let (mut marks, mut statements) = (vec![id], Vec::new());
    for item in items {
        marks.push(&item.id);
        statements.extend(Some(&item.text).filter(|text| text.len() > 20));
    }
    records::erase_answers(workspace, &marks)?;
    ungraded::drop_reminder(workspace, &note.id)?;
    let path = workspace.relative(&note.path);
    marks.push(&path);
    for entry in walkdir::WalkDir::new(workspace.store().join("packs")).into_iter().flatten() {
        if entry.file_type().is_file() {
            let pack = files::read_text(entry.path())?.unwrap_or_default().replace("\\n", "\n");
            if marks.iter().any(|mark| pack.contains(mark))
                || statements.iter().any(|text| statement::is_in(&pack, text))
            {
                files::remove(entry.path())?;
            }
        }
    }
    queries::retain(workspace, |asked| {
        let is_quoted = || text.to_lowercase().contains(&asked.text.to_lowercase());
        !asked.hits.contains(&note.id) && !is_quoted() && !statement::is_in(&asked.text, text)
    })
}
