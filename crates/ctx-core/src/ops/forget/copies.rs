//! Tells an item's copies from lines that only read the same: a copy is in a note of the same line of work.

use std::collections::HashSet;

use crate::Workspace;
use crate::base::ids;
use crate::store::note::{self, Item, Kind, Note};
use crate::store::thread;

/// The note, and the ledgers and handoffs that lines were copied to or from.
pub fn family(workspace: &Workspace, note: &Note) -> Vec<Note> {
    let sources = note::discover(workspace).into_iter();
    let mut notes: Vec<Note> = sources
        .filter(|source| matches!(source.kind, Kind::Handoff | Kind::Ledger))
        .flat_map(|source| note::read(workspace, &source).unwrap_or_default())
        .collect();
    let mut ties = Vec::new();
    for note in &notes {
        ties.extend(note.thread.iter().chain(&note.continues).map(|other| [note.id.clone(), other.clone()]));
    }
    for thread in thread::stored(workspace) {
        ties.extend(thread.parent.into_iter().chain(thread.handoff).map(|other| [thread.id.clone(), other]));
    }
    let mut family = HashSet::from([&note.id]);
    while let Some(tie) = ties.iter().find(|[a, b]| family.contains(a) != family.contains(b)) {
        family.extend(tie);
    }
    notes.retain(|other| family.contains(&other.id) && other.path != note.path);
    notes.push(note.clone());
    notes
}

/// The note's lines with the item's words. A handoff has an answered question as a decision.
pub fn within(note: &Note, item: &Item) -> Vec<Item> {
    let answered = Item { answer: Some(String::new()), ..item.clone() }.as_decision();
    let id = ids::item(&note.id, &item.text);
    let is_copy = |line: &&Item| {
        line.id == id
            || line.id == item.id
            || answered.as_ref().is_some_and(|answered| line.text.starts_with(&answered.text))
    };
    note.items.iter().filter(is_copy).cloned().collect()
}
