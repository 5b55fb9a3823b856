//! What a note says of itself: that it is only a stub, or that its work is over.

use ctx_text::words::is_one_of;

use super::{Kind, Note, Role, State};

/// The field that marks a stub, so that one is known without its text.
pub const STUB: &str = "stub";
/// The characters of prose that make a handoff with no items worth reading.
const LEAST_PROSE: usize = 200;

/// Whether a handoff is too empty to count as the latest of its stream.
pub fn is_stub(note: &Note) -> bool {
    note.kind == Kind::Handoff && note.fields.contains_key(STUB)
}

pub fn mark_stub(note: &mut Note, body: &str) {
    let prose = || {
        ctx_text::markdown::lines(body)
            .iter()
            .filter(|line| !line.is_heading())
            .map(|line| line.raw.trim().len())
            .sum::<usize>()
    };
    let is_automatic = ["type", "event_type"]
        .into_iter()
        .filter_map(|key| note.fields.get(key))
        .any(|kind| is_one_of(kind, "session_end|session-end|auto-handoff|auto_handoff"));
    if note.kind == Kind::Handoff
        && note.items.is_empty()
        && !note.fields.contains_key("ctx")
        && (is_automatic || prose() < LEAST_PROSE)
    {
        note.fields.insert(STUB.to_owned(), "true".to_owned());
    }
}

/// Work that is done or dropped leaves nothing open.
pub fn close_finished_work(note: &mut Note) {
    if note.kind == Kind::Work && WorkStatus::of(note).is_finished() {
        let pending = |role| matches!(role, Role::Now | Role::Next | Role::Question | Role::Blocker);
        note.items.iter_mut().filter(|item| pending(item.role)).for_each(|item| item.state = State::Closed);
    }
}

ctx_text::named_enum!(WorkStatus, "status" {
    InProgress = "in_progress",
    Open = "open",
    Blocked = "blocked",
    Done = "done",
    Dropped = "dropped",
});

impl WorkStatus {
    /// A work note's status, in ctx's words or another tool's.
    pub fn of(note: &Note) -> Self {
        let status = note.fields.get("status").map(|status| status.to_lowercase()).unwrap_or_default();
        status.parse().unwrap_or(match status.as_str() {
            "closed" | "complete" | "completed" => Self::Done,
            "cancelled" | "canceled" | "wontfix" => Self::Dropped,
            "active" | "doing" | "started" | "hooked" => Self::InProgress,
            _ => Self::Open,
        })
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}
