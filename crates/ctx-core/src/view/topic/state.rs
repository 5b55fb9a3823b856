//! Where a topic stands, by its notes.

use std::path::PathBuf;

use ctx_text::terms::Terms;
use ctx_text::text;
use serde::Serialize;

use super::Declared;
use crate::state::point::{Point, points};
use crate::store::note::{Kind, Note, Outcome, Role, State};
use crate::{Time, Workspace};

/// The state comes from this many of a topic's newest notes.
const READ: usize = 60;
/// The stage goes by this many.
const LATEST: usize = 3;

ctx_text::named_enum!(Stage, "stage" {
    Exploring = "exploring",
    Crystallizing = "crystallizing",
    Refining = "refining",
    Executing = "executing",
});

#[derive(Clone, Debug, Serialize)]
pub struct Topic {
    pub name: String,
    pub keywords: Vec<String>,
    pub aliases: Vec<String>,
    /// The linked project or the scope that it comes from, if that is not the workspace.
    pub origin: Option<String>,
    pub stage: Stage,
    /// False if the stage was inferred.
    pub stage_set: bool,
    pub visited: Option<Time>,
    pub days_since_visit: Option<i64>,
    /// This list and the others are newest first.
    pub open_questions: Vec<Point>,
    /// Those that still stand.
    pub decisions: Vec<Point>,
    pub last_insight: Option<Point>,
    pub next_step: Option<Point>,
    pub notes: Vec<TopicNote>,
    /// Every item of the notes, settled ones too.
    #[serde(skip)]
    pub points: Vec<Point>,
    #[serde(skip)]
    pub(crate) latest: Option<Box<Note>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TopicNote {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub path: PathBuf,
    pub date: Option<Time>,
    pub outcome: Outcome,
    pub thread: Option<String>,
}

impl Topic {
    /// The notes must come newest first.
    pub(super) fn new<'a>(
        workspace: &Workspace,
        declared: Declared,
        notes: impl IntoIterator<Item = &'a Note>,
    ) -> Self {
        let notes: Vec<_> = notes.into_iter().collect();
        let points = points(notes.iter().copied().take(READ));
        let open = |role| points.iter().filter(move |point| point.role == role && point.state == State::Open);
        let is_insight = |point: &&Point| matches!(point.role, Role::Learning | Role::Worked | Role::Failed);
        // An older note's next step has been overtaken by the work since, unless that work was only talk.
        let overtaken = notes.iter().find(|note| !note.files.is_empty() && note.kind != Kind::Session);
        let is_current = |point: &&Point| overtaken.is_none_or(|note| point.date >= note.date);
        let visited = notes.iter().filter_map(|note| note.date).max();
        let is_resumable = |note: &&&Note| matches!(note.kind, Kind::Handoff | Kind::Ledger | Kind::Session);
        let mut decisions: Vec<_> = open(Role::Decision).cloned().collect();
        decisions.sort_by_key(|point| std::cmp::Reverse(point.date));
        Self {
            stage: declared.stage.unwrap_or_else(|| Stage::infer(&notes, &points)),
            stage_set: declared.stage.is_some(),
            name: declared.name,
            keywords: declared.keywords,
            aliases: declared.aliases,
            origin: None,
            visited,
            days_since_visit: visited.map(|visited| (workspace.env.now() - visited).num_days().max(0)),
            open_questions: open(Role::Question).cloned().collect(),
            decisions,
            last_insight: points.iter().find(is_insight).cloned(),
            next_step: open(Role::Next).chain(open(Role::Now)).find(is_current).cloned(),
            latest: notes.iter().find(is_resumable).or(notes.first()).map(|note| Box::new((*note).clone())),
            notes: notes.iter().map(|note| TopicNote::of(note)).collect(),
            points,
        }
    }

    /// "auth: last visited 3 days ago, 2 open questions, 1 decision". A stage is told only if someone set it.
    pub fn headline(&self, now: Time) -> String {
        let origin = self.origin.as_ref().map(|origin| format!(" (from {origin})")).unwrap_or_default();
        let visited = self
            .visited
            .map_or("not yet visited".to_owned(), |at| format!("last visited {}", text::ago(at, now)));
        format!(
            "{}{origin}: {}{visited}, {}, {}",
            text::summary(&self.name, 60),
            if self.stage_set { format!("{}, ", self.stage) } else { String::new() },
            text::count(self.open_questions.len(), "open question"),
            text::count(self.decisions.len(), "decision")
        )
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(move |point| point.role == role && point.state == State::Open)
    }

    /// The terms of its name, its titles and what is open or decided in it.
    pub(super) fn concepts(&self) -> Terms {
        let titles = self.notes.iter().take(10).map(|note| note.title.as_str());
        let points = self.points.iter().take(40).map(|point| point.text.as_str());
        let texts = [self.name.as_str()].into_iter().chain(self.keywords.iter().map(String::as_str));
        texts.chain(titles).chain(points).fold(Terms::default(), |all, text| all.union(&Terms::of(text)))
    }
}

impl Stage {
    /// Executing once files change, refining once there is a plan or nothing is left to decide, crystallizing once
    /// something is decided, and exploring until then.
    pub(super) fn infer(notes: &[&Note], points: &[Point]) -> Self {
        let latest = || notes.iter().take(LATEST);
        let has = |role| points.iter().any(|point| point.role == role && point.state == State::Open);
        let shows_work = |note: &&Note| {
            note.kind != Kind::Plan
                && (!note.files.is_empty() || note.items.iter().any(|item| item.role == Role::Done))
        };
        if latest().any(shows_work) {
            Self::Executing
        } else if latest().any(|note| note.kind == Kind::Plan) {
            Self::Refining
        } else if !has(Role::Decision) {
            Self::Exploring
        } else if has(Role::Question) {
            Self::Crystallizing
        } else {
            Self::Refining
        }
    }
}

impl TopicNote {
    pub(crate) fn of(note: &Note) -> Self {
        let Note { id, kind, title, path, date, outcome, thread, .. } = note;
        let (id, title, path, thread) = (id.clone(), title.clone(), path.clone(), thread.clone());
        Self { id, kind: *kind, title, path, date: *date, outcome: *outcome, thread }
    }

    /// One line with its date, kind, id and outcome.
    pub fn line(&self) -> String {
        let date = self.date.map(|date| date.format("%Y-%m-%d ").to_string()).unwrap_or_default();
        let outcome =
            if self.outcome == Outcome::Unknown { String::new() } else { format!(" ({})", self.outcome) };
        format!("{date}{} {}: {}{outcome}", self.kind, self.id, text::summary(&self.title, 90))
    }
}
