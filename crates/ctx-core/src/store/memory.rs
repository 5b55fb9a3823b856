//! Facts and preferences that every conversation gets.

use std::path::Path;

use anyhow::{Result, ensure};
use ctx_text::redact::{self, redact};
use ctx_text::text;

use crate::Workspace;
use crate::base::scope::Scope;
use crate::base::{files, ids};
use crate::store::note::{self, Kind, Note, Source};
use crate::store::outbox;

/// Every conversation pays for each character.
const LENGTH_LIMIT: usize = 2000;

#[derive(Debug)]
pub struct Remembered {
    pub note: Note,
    /// False if the scope held the same words already.
    pub is_new: bool,
    pub was_redacted: bool,
}

pub fn remember(workspace: &Workspace, words: &str, scope: Scope) -> Result<Remembered> {
    let words = text::printable(words.trim());
    let fact = redact(&words);
    let says_something =
        fact.replace(redact::SECRET, "").replace(redact::PRIVATE, "").contains(char::is_alphanumeric);
    ensure!(
        says_something,
        "there is nothing to remember: the text is empty, or all of it is private or secret"
    );
    ensure!(
        fact.chars().count() <= LENGTH_LIMIT,
        "a memory may have {LENGTH_LIMIT} characters; shorten it, or save it with `ctx handoff create`"
    );
    let was_redacted = fact != words;
    let store = crate::base::scope::store(workspace, scope)?;
    let is_same = |known: &Note| ids::item("", &known.text) == ids::item("", &fact);
    if let Some(note) = read(workspace, &store, scope).find(is_same) {
        return Ok(Remembered { note, is_new: false, was_redacted });
    }
    let mut note =
        Note { id: ids::random(), kind: Kind::Memory, date: Some(workspace.env.now()), ..Note::default() };
    // With no title in the file or its name, an edit by hand leaves no stale copy of the words.
    note.path = crate::store::note::private_path(&store, &note);
    outbox::save(workspace, &note.path, &format!("{}\n{fact}\n", note::render_front(&note)))?;
    note.title = text::summary(&fact, 120);
    note.text = fact.into_owned();
    Ok(Remembered { note, is_new: true, was_redacted })
}

/// The user's memories and those of this project or of the ambient scope, newest first. A memory's `text` is the fact,
/// and `fields["scope"]` its scope. Shared memories come up only when they are relevant, through search.
pub fn memories(workspace: &Workspace) -> Vec<Note> {
    let own = if workspace.project.is_some() { Scope::Project } else { Scope::Ambient };
    let stores = [(workspace.env.user_store(), Scope::User), (workspace.store(), own)];
    let mut notes: Vec<_> = stores.iter().flat_map(|(store, scope)| read(workspace, store, *scope)).collect();
    notes.sort_by_key(|note| std::cmp::Reverse(note.date));
    notes
}

fn read(workspace: &Workspace, store: &Path, scope: Scope) -> impl Iterator<Item = Note> {
    let paths = files::list(&note::private_folder(store, Kind::Memory), "md").into_iter();
    let notes = paths.flat_map(move |path| {
        note::read(workspace, &Source { path, kind: Kind::Memory, scope }).unwrap_or_default()
    });
    notes.filter(|note| !note.text.is_empty()).map(move |mut note| {
        note.fields.insert("scope".to_owned(), scope.to_string());
        note
    })
}
