//! Which handoffs still say what comes next.

use std::collections::{HashMap, HashSet};

use crate::store::note::{Kind, Note, Role, State, is_stub};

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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::store::note::parse;
    use crate::store::note::tests::items;

    #[test]
    fn only_the_latest_real_handoff_of_a_stream_stays_open() {
        let handoff =
            |id: &str, rest: &str| parse(id, Kind::Handoff, Path::new(id), &format!("---\n{rest}\n"));
        let mut notes = [
            handoff("old", "session: a\ndate: 2026-01-01\n---\nnext: one"),
            handoff("new", "session: a\ndate: 2026-01-02\n---\nnext: two"),
            handoff("stub", "session: a\ndate: 2026-01-03\n---\n## Session End\nUpdated: 2026-01-03"),
            handoff("own", "ctx: 1\ntopic: a\n---\n## Next\n- three"),
            handoff("sequel", "ctx: 1\ntopic: a\ncontinues: own\n---\n## Next\n- four"),
        ];
        supersede(&mut notes);
        assert!(is_stub(&notes[2]));
        let expected = "next (superseded): one\nnext: two\nnext (superseded): three\nnext: four\n";
        assert_eq!(notes.iter().map(items).collect::<String>(), expected);
    }
}
