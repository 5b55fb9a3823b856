//! Erases a note, a conversation or an item from everything that ctx keeps.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Query, history};
use crate::index::{Found, Index, statement};
use crate::note::{Kind, Note};
use crate::records::{self, Verdict};
use crate::{Workspace, files, thread, words};

#[derive(Debug, Serialize)]
pub struct Forgotten {
    pub id: String,
    /// The note's kind, or `item`.
    pub what: &'static str,
    /// The file in the repository that still has the text. ctx only hides it.
    pub hidden_in: Option<PathBuf>,
    /// The ids of other notes that say the same.
    pub also_in: Vec<String>,
}

pub fn forget(workspace: &Workspace, reference: &str) -> Result<Forgotten> {
    let (Found { note, item, .. }, index) = super::find(workspace, reference, false)?;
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
    // Any project may have seen it: through a link, a shared scope or `--all-projects`.
    for store in super::others(owner, |_| true)?.iter().chain([owner]) {
        erase_traces(store, &note, &id, &text)?;
    }

    match (&item, note.kind) {
        (None, Kind::Session) => thread::erase(owner, &thread::Erase::Conversation(id.clone()))?,
        // A ledger would be drawn again from its conversations, so they go with it.
        (None, Kind::Ledger) if is_private => {
            thread::erase(owner, &thread::Erase::Thread(id.clone()))?;
            files::remove(&note.path)?;
        }
        (None, _) if is_private => files::remove(&note.path)?,
        (Some(item), kind) if is_private && kind != Kind::Session => cut_from_file(&note.path, &item.text)?,
        _ => {}
    }
    // A word or two from a note would also match much that has nothing to do with it.
    let is_telling = |statement: &&String| note.kind == Kind::Session || words::terms(statement).len() >= 3;
    if let Some(statement) = statement.as_ref().filter(is_telling) {
        let journals = if index.is_personal() { workspace } else { owner };
        thread::erase(journals, &thread::Erase::Text(statement.clone()))?;
    }
    // Last, so that a `forget` that was cut short can still find what it has yet to erase.
    records::save(owner, &id, Verdict::Forgotten, false)?;
    index.scrub()?;
    let own = Index::open(workspace)?;
    if statement.is_some() && (index.is_personal() || owner.id() != workspace.id()) {
        own.scrub()?;
    }

    let mut also_in = Vec::new();
    if let Some(statement) = &statement {
        let hits = own.search(&Query::new(statement), None)?.into_iter();
        also_in.extend(hits.filter(|hit| statement::is_in(&hit.passage, statement)).map(|hit| hit.note.id));
    }
    let what = if item.is_some() { "item" } else { note.kind.as_str() };
    Ok(Forgotten { id, what, hidden_in: (!is_private).then_some(note.path), also_in })
}

/// Drops the answers given to it, the packs that hold it, and the queries that found it or quote it.
fn erase_traces(workspace: &Workspace, note: &Note, id: &str, text: &str) -> Result<()> {
    let items = note.items.iter().filter(|item| id == note.id || id == item.id);
    let (mut marks, mut statements) = (vec![id], Vec::new());
    for item in items {
        marks.push(&item.id);
        statements.extend(Some(&item.text).filter(|text| text.len() > 20));
    }
    records::erase_answers(workspace, &marks)?;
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
    history::retain(workspace, |asked| {
        let is_quoted = || text.to_lowercase().contains(&asked.text.to_lowercase());
        !asked.hits.contains(&note.id) && !is_quoted() && !statement::is_in(&asked.text, text)
    })
}

fn cut_from_file(path: &Path, item: &str) -> Result<()> {
    let _lock = files::lock(path.parent().unwrap_or(path))?;
    let text = files::read_text(path)?.unwrap_or_default();
    files::replace(path, statement::without(&text, &[item.to_owned()]).as_bytes())
}
