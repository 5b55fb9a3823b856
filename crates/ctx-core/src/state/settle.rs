//! Which questions later notes have answered, and which decisions later ones have replaced.

use ctx_text::terms::Terms;
use ctx_text::text;
use serde::Serialize;

use crate::Time;
use crate::store::note::{Item, Kind, Note, Role, State};

/// The words after which a decision names what it drops.
const DROPPING: &[&str] = &[
    " instead of ",
    " rather than ",
    " no longer ",
    " replaces ",
    " replacing ",
    " supersedes ",
    " away from ",
    "switch from ",
    "switched from ",
    "move from ",
    "moved from ",
    "migrate from ",
    "drop ",
    "dropped ",
];
/// The words after which it names what it is for.
const PURPOSE: &[&str] = &[" for ", " as the "];
/// Where a decision's reason starts.
const REASON: &[&str] = &[" because ", " since ", " so that ", "; ", " — ", " - ", " ("];
/// Comparing is quadratic, and older points are rarely shown.
const COMPARED: usize = 400;

struct Statement {
    terms: Terms,
    chosen: Terms,
    purpose: Terms,
    dropped: Terms,
}

/// Takes points newest first, removes copies, and changes the state of those that a later one settles.
pub fn settle(points: &mut Vec<Point>) {
    merge_copies(points);
    let is_compared =
        |point: &Point| matches!(point.role, Role::Decision | Role::Question | Role::Next | Role::Done);
    let places: Vec<_> =
        (0..points.len()).filter(|place| is_compared(&points[*place])).take(COMPARED).collect();
    let statements: Vec<_> = places.iter().map(|place| Statement::of(&points[*place].text)).collect();
    for (rank, (&place, earlier)) in places.iter().zip(&statements).enumerate() {
        let point = &points[place];
        let settles = |(later_place, later): &(&usize, &Statement)| {
            let by = &points[**later_place];
            // Only in a ledger, which grows line by line, does the order within a note tell what came later.
            (by.note != point.note || by.kind == Kind::Ledger)
                && match (point.role, by.role) {
                    (Role::Decision, Role::Decision) => is_as_firm(by, point) && later.replaces(earlier),
                    (Role::Question, Role::Decision) => later.answers(earlier),
                    (Role::Next, Role::Done) => {
                        earlier.terms.len() >= 2 && earlier.terms.share_in(&later.terms) >= 0.8
                    }
                    _ => false,
                }
        };
        let by =
            places.iter().zip(&statements).take(rank).rfind(settles).filter(|_| point.state == State::Open);
        if let Some((&by, _)) = by {
            points[place].state =
                if point.role == Role::Decision { State::Superseded } else { State::Closed };
            points[place].settled_by = Some(points[by].id.clone());
        }
    }
}

/// A sentence drawn from a conversation does not overrule what someone wrote down.
fn is_as_firm(later: &Point, earlier: &Point) -> bool {
    later.kind != Kind::Session || earlier.kind == Kind::Session
}

/// A handoff repeats its ledger's lines. The newest copy stays, closed if any copy was closed by hand.
fn merge_copies(points: &mut Vec<Point>) {
    let mut kept: Vec<Point> = Vec::with_capacity(points.len());
    let mut places = std::collections::HashMap::new();
    for point in points.drain(..) {
        let place =
            *places.entry((point.role, crate::base::ids::item("", &point.text))).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(newer) if point.state == State::Closed && point.role == Role::Question => {
                newer.state = point.state
            }
            Some(_) => {}
            None => kept.push(point),
        }
    }
    *points = kept;
}

impl Statement {
    fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let claim = split(&text, REASON).0;
        let (kept, dropped) = split(claim, DROPPING);
        // "switch from A to B for C" and "B instead of A for C" both go on after what they drop.
        let (dropped, after) =
            dropped.split_at(dropped.len() - split_before(dropped, &[" to ", " for "]).len());
        let kept = format!("{kept}{after}");
        let (chosen, purpose) = split(&kept, PURPOSE);
        Self {
            terms: Terms::of(&text),
            chosen: Terms::of(chosen),
            purpose: Terms::of(purpose),
            dropped: Terms::of(dropped),
        }
    }

    fn replaces(&self, earlier: &Self) -> bool {
        let both_have_purposes = !self.purpose.is_empty() && !earlier.purpose.is_empty();
        let (claim, earlier_claim) =
            (self.chosen.union(&self.purpose), earlier.chosen.union(&earlier.purpose));
        if both_have_purposes && self.purpose.likeness(&earlier.purpose) >= 0.6 {
            return true;
        }
        let drops_it = self.dropped.share_in(&earlier_claim) >= 0.6
            && self.dropped.shared(&earlier.dropped) == 0
            && (self.dropped.share_in(&earlier.chosen) >= 0.6
                && earlier_claim.len() <= self.dropped.len() + 1
                || claim.shared(&earlier_claim) > 0);
        match both_have_purposes {
            true => drops_it && self.purpose.likeness(&earlier.purpose) >= 0.5,
            false => drops_it || (claim.len() >= 2 && claim.likeness(&earlier_claim) >= 0.7),
        }
    }

    fn answers(&self, question: &Self) -> bool {
        let shared = question.terms.shared(&self.terms);
        shared >= 2 && 5 * shared >= 3 * question.terms.len()
    }
}

/// The text before and after the first of the marks.
fn split<'a>(text: &'a str, marks: &[&str]) -> (&'a str, &'a str) {
    let first = marks.iter().filter_map(|mark| Some((text.find(mark)?, mark.len()))).min();
    first.map_or((text, ""), |(start, length)| (&text[..start], &text[start + length..]))
}

/// The text from the first of the marks on.
fn split_before<'a>(text: &'a str, marks: &[&str]) -> &'a str {
    &text[split(text, marks).0.len()..]
}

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
    /// The later item that answers or replaces it.
    pub settled_by: Option<String>,
    /// The linked project or the scope that it comes from, if that is not the workspace.
    pub origin: Option<String>,
}

impl Point {
    pub(crate) fn of(note: &Note, item: &Item) -> Self {
        let Item { id, role, text, state } = item.clone();
        let (date, kind) = (note.date, note.kind);
        Self { id, role, text, state, date, note: note.id.clone(), kind, settled_by: None, origin: None }
    }

    /// One line with its date and id.
    pub fn line(&self, limit: usize) -> String {
        let date = self.date.map(|date| date.format("%Y-%m-%d ").to_string()).unwrap_or_default();
        let origin = self.origin.as_ref().map(|origin| format!("from {origin}, ")).unwrap_or_default();
        format!("{} [{origin}{date}{}]", text::summary(&self.text, limit), self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::Statement;

    #[test]
    fn a_decision_replaces_only_one_on_the_same_matter() {
        let cases = [
            ("Use Redis for session storage", "Use Postgres for session storage, because it is there", true),
            ("Use Redis for session storage", "Switch from Redis to Postgres for session storage", true),
            ("Store sessions in Redis", "Store sessions in Postgres instead of Redis", true),
            ("Use JWT", "Use server sessions instead of JWT", true),
            ("Cache TTL is 5 minutes", "Cache TTL is 10 minutes", true),
            ("Use Redis for the session cache", "Use Redis for the page cache", false),
            ("Use Redis for session storage", "Session storage is encrypted at rest", false),
            ("Use Redis for rate limits", "Use Postgres instead of Redis for the job queue", false),
            ("Use pnpm instead of npm", "Pin pnpm in CI rather than npm", false),
        ];
        for (earlier, later, expected) in cases {
            assert_eq!(
                Statement::of(later).replaces(&Statement::of(earlier)),
                expected,
                "{earlier} / {later}"
            );
        }
    }

    #[test]
    fn a_decision_answers_the_question_that_it_covers() {
        let question = Statement::of("Should refresh tokens rotate?");
        assert!(Statement::of("Refresh tokens rotate on every use").answers(&question));
        assert!(!Statement::of("Access tokens last an hour").answers(&question));
    }
}
