//! Which handoffs still say what comes next.

use std::collections::{HashMap, HashSet};

use super::places::is_one_of;
use super::{Kind, Note, Role, State};
use crate::scope::work::Status;

/// The field that marks a stub, so that one is known without its text.
pub const STUB: &str = "stub";
/// The characters of prose that make a handoff with no items worth reading.
const LEAST_PROSE: usize = 200;

/// Whether a handoff is too empty to count as the latest of its stream.
pub fn is_stub(note: &Note) -> bool {
    note.kind == Kind::Handoff && note.fields.contains_key(STUB)
}

pub fn mark_stub(note: &mut Note, body: &str) {
    let prose =
        || body.lines().filter(|line| !line.starts_with('#')).map(|line| line.trim().len()).sum::<usize>();
    let is_automatic = ["type", "event_type"]
        .into_iter()
        .filter_map(|key| note.fields.get(key))
        .any(|kind| is_one_of(kind, "session_end|session-end|auto-handoff|auto_handoff"));
    if note.kind == Kind::Handoff && note.items.is_empty() && (is_automatic || prose() < LEAST_PROSE) {
        note.fields.insert(STUB.to_owned(), "true".to_owned());
    }
}

/// Work that is done or dropped leaves nothing open.
pub fn close_finished_work(note: &mut Note) {
    if note.kind == Kind::Work && Status::of(note).is_finished() {
        let pending = |role| matches!(role, Role::Now | Role::Next | Role::Question | Role::Blocker);
        note.items.iter_mut().filter(|item| pending(item.role)).for_each(|item| item.state = State::Closed);
    }
}

/// Supersedes the open `now` and `next` of each handoff that another continues and, among other tools' handoffs, of all
/// but the latest in a stream. It needs no `text`, and items only where they should be changed.
pub fn supersede(notes: &mut [Note]) {
    let counts = |note: &Note| note.kind == Kind::Handoff && !is_stub(note);
    let continued: HashSet<_> = notes.iter().filter_map(|note| note.continues.clone()).collect();
    let mut latest = HashMap::new();
    for (index, note) in notes.iter().enumerate().filter(|(_, note)| counts(note)) {
        if let Some(stream) = foreign_stream(note) {
            let best = latest.entry(stream).or_insert(index);
            if (note.date, &note.path) > (notes[*best].date, &notes[*best].path) {
                *best = index;
            }
        }
    }
    for (index, note) in notes.iter_mut().enumerate().filter(|(_, note)| note.kind == Kind::Handoff) {
        let is_older =
            foreign_stream(note).and_then(|stream| latest.get(&stream)).is_some_and(|best| *best != index);
        if is_older || continued.contains(&note.id) {
            let plans = note.items.iter_mut().filter(|item| matches!(item.role, Role::Now | Role::Next));
            plans.filter(|item| item.state == State::Open).for_each(|item| item.state = State::Superseded);
        }
    }
}

/// ctx's own handoffs name what they continue, so two that share a topic may both be current.
fn foreign_stream(note: &Note) -> Option<String> {
    note.stream.as_ref().filter(|_| !note.fields.contains_key("ctx")).map(|stream| stream.to_lowercase())
}
