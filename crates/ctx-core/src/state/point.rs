//! The settled items of several notes, as one list.

use std::collections::HashMap;

use ctx_text::text;
use serde::Serialize;

use crate::Time;
use crate::base::ids;
use crate::state::fold;
use crate::store::note::{Item, Kind, Note, Role, State};

/// An item, with the note that it is from.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub id: String,
    pub role: Role,
    pub text: String,
    pub state: State,
    pub date: Option<Time>,
    pub note: String,
    pub kind: Kind,
    pub settled_by: Option<String>,
    /// The status by which its note withdraws it, such as `rejected`.
    pub status: Option<&'static str>,
    /// The linked project or the scope that it comes from, if that is not the workspace.
    pub origin: Option<String>,
}

/// The items of notes that come newest first, in the same order. A question that was answered is a decision.
pub fn points<'a>(notes: impl Iterator<Item = &'a Note>) -> Vec<Point> {
    let (mut points, mut places) = (Vec::<Point>::new(), HashMap::new());
    for note in notes {
        let mut items: Vec<_> = note.items.iter().collect();
        if note.kind == Kind::Ledger {
            // A ledger grows downwards, but its next steps are in the order in which to take them.
            items.reverse();
            let steps: Vec<_> = items.extract_if(.., |item| item.role == Role::Next).collect();
            items.extend(steps.into_iter().rev());
        }
        // A handoff repeats its ledger's lines. The newest copy stays, unless an older question was closed.
        for item in items {
            let place = *places.entry((item.role, ids::item("", &item.text))).or_insert(points.len());
            let point = || Point::of(note, item.as_decision().as_ref().unwrap_or(item));
            match points.get_mut(place) {
                Some(newer) if newer.role == Role::Question && item.state == State::Closed => {
                    *newer = point()
                }
                Some(_) => {}
                None => points.push(point()),
            }
        }
    }
    points
}

impl Point {
    pub(crate) fn of(note: &Note, item: &Item) -> Self {
        let Item { id, role, text, state, date, settled_by, .. } = item.clone();
        let (date, kind, status) = (date.or(note.date), note.kind, fold::withdrawn_as(note));
        Self { id, role, text, state, date, note: note.id.clone(), kind, settled_by, status, origin: None }
    }

    /// One line with its date and id.
    pub fn line(&self, limit: usize) -> String {
        let date = self.date.map(|date| date.format("%Y-%m-%d ").to_string()).unwrap_or_default();
        let origin = self.origin.as_ref().map(|origin| format!("from {origin}, ")).unwrap_or_default();
        let status = self.status.map(|status| format!(" ({status})")).unwrap_or_default();
        format!("{}{status} [{origin}{date}{}]", text::summary(&self.text, limit), self.id)
    }
}
