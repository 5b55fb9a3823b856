//! The one fold that settles which written items stand. Only an explicit act closes or replaces one: a later line in
//! its place, a record, a status, or a handoff that continues another.

use std::collections::{HashMap, HashSet};

use crate::store::note::{Item, Kind, Note, Role, State};
use crate::store::records::{Records, Verdict};

/// The statuses of a note that no longer holds, or never did.
const WITHDRAWN: [&str; 7] =
    ["superseded", "deprecated", "retired", "rejected", "withdrawn", "obsolete", "declined"];

/// Gives a note its outcome and its items their states, and drops the forgotten ones. Returns whether the note as a
/// whole is withdrawn.
pub fn settle(note: &mut Note, records: &Records) -> bool {
    let mut is_withdrawn = withdrawn_as(note).is_some();
    for verdict in records.of(&note.id) {
        match *verdict {
            Verdict::Outcome { outcome } => note.outcome = outcome,
            Verdict::Superseded { .. } => is_withdrawn = true,
            _ => {}
        }
    }
    note.items.retain(|item| !records.is_forgotten(&item.id));
    if note.kind == Kind::Ledger && note.fields.contains_key("ctx") {
        settle_in_order(&mut note.items);
    }
    for item in &mut note.items {
        if is_withdrawn && note.kind == Kind::Decision && item.state == State::Open {
            item.state = State::Superseded;
        }
        // A line that was written again after its record stands again.
        let written = item.date;
        for record in
            records.0.get(&item.id).into_iter().flatten().filter(|record| Some(record.at) >= written)
        {
            match &record.verdict {
                Verdict::Closed { answer } => {
                    (item.state, item.answer) = (State::Closed, answer.clone().or(item.answer.take()))
                }
                Verdict::Superseded { by } => {
                    (item.state, item.answer, item.settled_by) = (State::Superseded, None, by.clone())
                }
                _ => {}
            }
        }
    }
    settle_scribed(&mut note.items);
    is_withdrawn
}

/// The scribe's lines displace nobody's. Its goal gives way to any other, and its step to one that was written later.
fn settle_scribed(items: &mut [Item]) {
    let (mut scribed, others): (Vec<_>, Vec<_>) = items.iter_mut().partition(|item| item.is_scribed());
    for item in scribed.iter_mut().filter(|item| item.state == State::Open) {
        let outranks = |other: &&mut Item| match (item.role, other.role) {
            (Role::Goal, Role::Goal) => other.state == State::Open,
            (Role::Next, Role::Now | Role::Next) => other.date > item.date,
            _ => false,
        };
        if others.iter().any(outranks) {
            item.state = State::Superseded;
        }
    }
}

/// The status by which a note says that it does not hold.
pub fn withdrawn_as(note: &Note) -> Option<&'static str> {
    let status = note.fields.get("status")?.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    WITHDRAWN.into_iter().find(|word| status.starts_with(word))
}

/// A ledger grows downwards. The latest goal and current step stand, the latest line with a step's words says what
/// became of it, and a handoff's steps take the place of an earlier handoff's.
pub fn settle_in_order(items: &mut [Item]) {
    let mut order: Vec<_> = (0..items.len()).collect();
    // The lines of one section are in order. Only the questions stand apart from the lines that close them.
    let is_closed_later = |question: &Item| {
        let closes = |line: &Item| line.role == Role::Done && line.id == question.id;
        items.iter().any(|line| closes(line) && (line.date.is_none() || line.date >= question.date))
    };
    order.sort_by_cached_key(|place| {
        !(items[*place].role == Role::Question && is_closed_later(&items[*place]))
    });
    let (mut latest, mut told, mut handoff) = (HashMap::new(), HashSet::new(), None);
    for place in order.into_iter().rev() {
        let item = &mut items[place];
        let is_step = matches!(item.role, Role::Now | Role::Next);
        if (is_step || matches!(item.role, Role::Done | Role::Blocker | Role::Question))
            && !told.insert(item.id.clone())
        {
            item.state = if item.role == Role::Done { State::Superseded } else { State::Closed };
        }
        if item.is_scribed() {
            continue;
        }
        // Lines that one command wrote stand together.
        let is_passed = matches!(item.role, Role::Goal | Role::Now) && {
            let (last, date) = *latest.entry(item.role).or_insert((place, item.date));
            last != place && (date.is_none() || date != item.date)
        };
        let is_handed_on = is_step
            && item.source.as_ref().is_some_and(|source| handoff.get_or_insert(source.clone()) != source);
        if item.state == State::Open && (is_passed || is_handed_on) {
            item.state = State::Superseded;
        }
    }
}

/// Supersedes a handoff's open `now` and `next` if another continues it, or is later in its [`series`]. Returns whether
/// it has been replaced.
pub fn settle_handoff(note: &mut Note, is_continued: bool, is_overtaken: bool) -> bool {
    let steps = note.items.iter_mut().filter(|item| matches!(item.role, Role::Now | Role::Next));
    let replaced = steps.filter(|item| item.state == State::Open && (is_continued || is_overtaken));
    replaced.map(|item| item.state = State::Superseded).count() > 0 || is_continued
}

/// The stream of another tool's handoff, of which only the latest that is no stub is current. ctx's own name what they
/// continue, so two that share a topic may both be.
pub fn series(note: &Note) -> Option<String> {
    note.stream.as_ref().filter(|_| !note.fields.contains_key("ctx")).map(|stream| stream.to_lowercase())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::store::note::parse;

    #[test]
    fn a_ledgers_later_lines_settle_its_earlier_ones() {
        let text = "---\nctx: 1\nkind: ledger\n---\n## Goal\n- A\n- B\n- A\n## Key Decisions\n- Use Rust for the backend\n\
            - Use Postgres for the backend\n## State\n- Next: X\n- Done: X\n- Next: X\n- Next: Y\n- Done: Y\n- Done: Q\n\
            ## Open Questions\n- Q\n- R\n";
        let mut note = parse("n", Kind::Ledger, Path::new("n"), text);
        settle(&mut note, &Records::default());
        let standing = note.items.iter().filter(|item| item.state == State::Open);
        let standing: Vec<_> = standing.map(|item| format!("{} {}", item.role, item.text)).collect();
        let expected = "goal A, decision Use Rust for the backend, decision Use Postgres for the backend, next X, done Y, done Q, question R";
        assert_eq!(standing.join(", "), expected);
    }
}
