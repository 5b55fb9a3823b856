//! Erases a note, a conversation or an item from everything that ctx keeps.

mod erase;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ctx_text::{text, words};
use serde::Serialize;

use crate::Workspace;
use crate::base::files;
use crate::index::cache::{Filter, Found, Index, statement};
use crate::index::search::Query;
use crate::ops::{share, threads};
use crate::state::standing;
use crate::store::note::{self, Kind, Note};
use crate::store::records::{self, Verdict};
use crate::store::thread::{self, Conversation, Thread, ledger};
use crate::store::{journal, queries, ungraded};
use erase::Erase;

#[derive(Debug, Serialize)]
pub struct Forgotten {
    pub id: String,
    /// The note's kind, or `item`.
    pub what: &'static str,
    /// The file in the repository that still has the text. ctx only hides it.
    pub hidden_in: Option<PathBuf>,
    /// The ids of other notes that say the same.
    pub also_in: Vec<String>,
    /// The ids of the shared copies that were erased with it.
    pub copies: Vec<String>,
    /// Whether a conversation that is still open was erased, so that no more of it is recorded.
    pub stops_recording: bool,
}

pub fn forget(workspace: &Workspace, reference: &str) -> Result<Forgotten> {
    threads::write_if_missing(workspace, reference)?;
    let (Found { note, item, .. }, index) = crate::index::search::find(workspace, reference, false)?;
    let owner = index.workspace();
    ensure!(
        index.is_writable(),
        "{} cannot be written, as inside an agent's sandbox; run `ctx forget` in your own terminal",
        owner.env.store.display()
    );
    let id = item.as_ref().map_or(&note.id, |item| &item.id).clone();
    let is_private = note.path.starts_with(&owner.env.store);
    let text = match &item {
        Some(item) => item.text.clone(),
        None => index.text(&note.id)?.unwrap_or_default(),
    };
    // What stands for one statement may also be in the conversation where it was said.
    let statement = match &item {
        Some(_) => Some(text.clone()),
        None => (note.kind == Kind::Memory).then(|| text.trim().to_owned()),
    };
    // A word or two from a note would also match much that has nothing to do with it.
    let is_telling = |statement: &&String| note.kind == Kind::Session || words::terms(statement).len() >= 3;
    let telling = statement.as_ref().filter(is_telling);
    let reach = Reach::of(owner, &note, &id);
    let (copies, other_copies): (Vec<_>, Vec<_>) = share::copies(&owner.env)?.into_iter().partition(|copy| {
        let has_it = || telling.is_some_and(|statement| statement::is_in(&copy.text, statement));
        copy.fields.get("source").is_some_and(|source| {
            reach.sources.contains(source) || (copy.id == share::copy_id(owner, source) && has_it())
        })
    });
    // Any project may have seen it: through a link, a shared scope or `--all-projects`.
    for store in crate::index::search::others(owner, |_| true)?.iter().chain([owner]) {
        erase_traces(store, &note, &id, &text)?;
        copies.iter().try_for_each(|copy| erase_traces(store, copy, &copy.id, &copy.text))?;
    }
    copies.iter().try_for_each(|copy| files::remove(&copy.path))?;
    let stops_recording = (reach.conversations.iter())
        .filter_map(|id| Conversation::load(&owner.env, id))
        .any(|conversation| conversation.is_live(owner.env.now()));

    match (&item, note.kind) {
        (None, Kind::Session) => erase::erase(owner, &Erase::Conversation(id.clone()))?,
        // A ledger would be drawn again from its conversations, so they go with it.
        (None, Kind::Ledger) if is_private => {
            erase::erase(owner, &Erase::Thread(id.clone()))?;
            files::remove(&note.path)?;
        }
        (None, _) if is_private => files::remove(&note.path)?,
        (Some(item), kind) if is_private && kind != Kind::Session => cut_from_file(owner, &note, &item.text)?,
        _ => {}
    }
    if let Some(statement) = telling {
        let journals = if index.is_personal() { workspace } else { owner };
        erase::erase(journals, &Erase::Text(statement.clone()))?;
    }
    if item.is_some() && note.kind == Kind::Ledger && is_private {
        erase::erase(owner, &Erase::Name(note.id.clone()))?;
    }
    // Last, so that a `forget` that was cut short can still find what it has yet to erase.
    records::save(owner, &id, Verdict::Forgotten, false)?;
    index.scrub()?;
    let own = Index::open(workspace)?;
    if statement.is_some() && (index.is_personal() || owner.id() != workspace.id()) {
        own.scrub()?;
    }
    if !copies.is_empty() {
        Index::open_personal(workspace)?.iter().try_for_each(Index::scrub)?;
    }

    let mut also_in = Vec::new();
    if !reach.conversations.is_empty() {
        // A handoff is a note in its own right, so it is named and not erased.
        let handoffs =
            index.notes(&Filter { kinds: vec![Kind::Handoff], ..Filter::default() }, usize::MAX)?;
        let is_drawn = |note: &Note| note.thread.as_ref().is_some_and(|id| reach.sources.contains(id));
        also_in.extend(handoffs.into_iter().filter(is_drawn).map(|note| note.id));
    }
    if let Some(statement) = &statement {
        let hits = own.search(&Query::new(statement), None)?.into_iter();
        also_in.extend(hits.filter(|hit| statement::is_in(&hit.passage, statement)).map(|hit| hit.note.id));
        let same = other_copies.into_iter().filter(|copy| statement::is_in(&copy.text, statement));
        also_in.extend(same.map(|copy| copy.id));
    }
    let what = if item.is_some() { "item" } else { note.kind.as_str() };
    let copies = copies.into_iter().map(|copy| copy.id).collect();
    Ok(Forgotten {
        id,
        what,
        hidden_in: (!is_private).then_some(note.path),
        also_in,
        copies,
        stops_recording,
    })
}

/// What forgetting a note, or one of its items, takes along.
struct Reach {
    /// The conversations that are erased whole.
    conversations: Vec<String>,
    /// The notes and items whose copies would still have the words.
    sources: Vec<String>,
}

impl Reach {
    fn of(workspace: &Workspace, note: &Note, id: &str) -> Self {
        let threads: Vec<Thread> = thread::list(workspace).into_iter().map(|(thread, _)| thread).collect();
        let mut sources = vec![id.to_owned(), note.id.clone()];
        sources
            .extend(threads.iter().filter(|thread| thread.holds(&note.id)).map(|thread| thread.id.clone()));
        if id != note.id {
            return Self { conversations: Vec::new(), sources };
        }
        let conversations = match note.kind {
            Kind::Session => vec![note.id.clone()],
            Kind::Ledger if note.path.starts_with(ledger::folder(workspace)) => {
                erase::own_conversations(&threads, id)
            }
            _ => Vec::new(),
        };
        let sessions = (conversations.iter())
            .filter_map(|id| standing::session_note(workspace, &journal::path(workspace, id)).ok());
        sources.extend(sessions.flat_map(|session| session.items).map(|item| item.id));
        sources.extend(note.items.iter().map(|item| &item.id).chain(&conversations).cloned());
        Self { conversations, sources }
    }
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

fn cut_from_file(workspace: &Workspace, note: &Note, item: &str) -> Result<()> {
    let path: &Path = &note.path;
    let _lock = files::lock(path.parent().unwrap_or(path))?;
    let whole = files::read_text(path)?.unwrap_or_default();
    let kept = statement::without(&whole, &[item.to_owned()]);
    // A file is named after its title, which is often an item. A ledger is renamed with its thread.
    let slug = text::slug(item, 32);
    let is_named =
        !slug.is_empty() && path.file_stem().is_some_and(|name| name.to_string_lossy().contains(&slug));
    let renamed = path.with_file_name(&note.id).with_added_extension(path.extension().unwrap_or_default());
    if !is_named || renamed == path || path.starts_with(ledger::folder(workspace)) {
        return files::replace(path, kept.as_bytes());
    }
    files::replace(&renamed, note::set_field(&note::remove_field(&kept, "title"), "id", &note.id))?;
    files::remove(path)
}
