//! Lessons: what was written down or observed that a later conversation could learn from.

use std::path::PathBuf;

use anyhow::Result;
use ctx_text::lexicon::Cue;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::guard::Guard;
use super::negation::{self, Sides};
use super::observed::{self, Observation, Remedy};
use crate::base::ids;
use crate::index::cache::{Filter, Index};
use crate::state::fold;
use crate::store::note::{Kind, Note, Role, State};
use crate::{Time, Workspace};

ctx_text::named_enum!(
    /// The role that an item was written under, or what was seen to happen.
    LessonKind, "kind" {
        Failed = "failed",
        Worked = "worked",
        Decision = "decision",
        Learning = "learning",
        Constraint = "constraint",
        /// A command failed until something changed.
        Fix = "fix",
        /// An edit was tried and taken back.
        Revert = "revert",
        /// The user replied briefly, and the agent went over its work again.
        Redone = "redone",
        /// The user replied briefly to work, and nothing was seen to be redone.
        Reply = "reply",
    }
);

#[derive(Clone, Debug, Serialize)]
pub struct Lesson {
    pub id: String,
    pub kind: LessonKind,
    /// The written or spoken words or, if there are none, what was seen. Empty for another project's lesson, unless
    /// all projects were asked for.
    pub text: String,
    /// What was seen around spoken words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<String>,
    /// The id of the note or conversation that it comes from.
    pub note: String,
    pub path: PathBuf,
    pub date: Option<Time>,
    pub project: String,
    /// The same for all lessons of one line of work.
    pub thread: String,
    /// The files that the work changed, if they are few enough to say where the lesson belongs.
    #[serde(skip)]
    pub(super) files: Vec<String>,
    /// See [`Observation::key`].
    #[serde(skip)]
    pub(super) key: Option<String>,
    #[serde(skip)]
    pub(super) remedy: Option<Remedy>,
}

/// How far back to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    All,
    /// The notes from then on.
    Since(Time),
    /// For the catch-up process, whose cost must not grow with the history.
    Latest,
    /// For hooks, which read no journal.
    Cached,
}

const LATEST_NOTES: usize = 200;
const CACHED_NOTES: usize = 2_000;
const LATEST_CONVERSATIONS: usize = 100;
/// So few notes are read sooner than a thread starts.
const ON_ONE_CORE: usize = 256;
const FEW_FILES: usize = 12;
const WRITTEN: [(Role, LessonKind); 5] = [
    (Role::Failed, LessonKind::Failed),
    (Role::Worked, LessonKind::Worked),
    (Role::Decision, LessonKind::Decision),
    (Role::Learning, LessonKind::Learning),
    (Role::Constraint, LessonKind::Constraint),
];

impl Lesson {
    /// Whether its id is that of an item, which `show`, `resolve` and `forget` take.
    pub fn is_item(&self) -> bool {
        WRITTEN.iter().any(|(_, kind)| *kind == self.kind)
    }

    pub fn is_users(&self) -> bool {
        matches!(self.kind, LessonKind::Redone | LessonKind::Reply)
    }

    /// Its words, with their speaker and what was seen if they were spoken.
    pub fn line(&self) -> String {
        line(self.kind, &self.text, self.seen.as_deref())
    }

    /// What another project may see of it.
    pub(super) fn without_words(&self) -> Self {
        Self { text: String::new(), seen: None, path: PathBuf::new(), ..self.clone() }
    }

    /// The command or edit that it warns against.
    pub(super) fn guard(&self) -> Option<Guard> {
        match (&self.remedy, self.kind) {
            (Some(remedy), _) => remedy.culprit.clone().filter(|_| remedy.cure.is_none()).map(Guard::Command),
            (_, LessonKind::Failed) => Guard::command_in(negation::clauses(&self.text, &[',']).first()?),
            (_, LessonKind::Revert) => None,
            _ => Sides::of(&self.text).negated.iter().find_map(|part| Guard::named_in(part)),
        }
    }

    /// Whether it tells of something going wrong, or that must not.
    pub(super) fn is_setback(&self) -> bool {
        !matches!(self.kind, LessonKind::Worked | LessonKind::Decision | LessonKind::Learning)
    }
}

fn line(kind: LessonKind, words: &str, seen: Option<&str>) -> String {
    let speaker = if kind == LessonKind::Revert { "Agent" } else { "User" };
    seen.map_or_else(|| words.to_owned(), |seen| format!("{speaker}: \"{words}\" ({seen})"))
}

impl Observation {
    pub(super) fn id(&self, conversation: &str) -> String {
        ids::item(conversation, self.quote.as_ref().unwrap_or(&self.seen))
    }

    pub(super) fn line(&self) -> String {
        self.quote
            .as_ref()
            .map_or_else(|| self.seen.clone(), |quote| line(self.kind, quote, Some(&self.seen)))
    }
}

/// Outside a project, only what happened in this very folder counts.
pub fn filter(workspace: &Workspace, kinds: &[Kind]) -> Filter {
    let folder = workspace.project.is_none().then(|| workspace.root.clone());
    Filter { kinds: kinds.to_vec(), folder, ..Filter::default() }
}

/// The lessons of an index, oldest first.
pub fn of_index(index: &Index, depth: Depth) -> Result<Vec<Lesson>> {
    let workspace = index.workspace();
    let (most_notes, most_conversations) = match depth {
        Depth::All | Depth::Since(_) => (usize::MAX, usize::MAX),
        Depth::Latest => (LATEST_NOTES, LATEST_CONVERSATIONS),
        Depth::Cached => (CACHED_NOTES, LATEST_CONVERSATIONS),
    };
    let written = [Kind::Handoff, Kind::Ledger, Kind::Learning, Kind::Decision];
    let since = if let Depth::Since(since) = depth { Some(since) } else { None };
    let mut notes = index.notes(&Filter { since, ..filter(workspace, &written) }, most_notes)?;
    notes.extend(index.notes(&Filter { since, ..filter(workspace, &[Kind::Session]) }, most_conversations)?);
    notes.sort_by_key(|note| std::cmp::Reverse(note.date));
    let observe = if depth == Depth::Cached { observed::cached } else { observed::current };
    let of_note = |(note, thread): (&Note, &str)| {
        let mut lessons = Vec::new();
        let thread = ids::hash(&[workspace.id(), thread]);
        let few = |files: &[String]| if files.len() <= FEW_FILES { files.to_vec() } else { Vec::new() };
        let lesson = |id, kind, text, date: Option<Time>, files: &[String]| Lesson {
            id,
            kind,
            text,
            seen: None,
            note: note.id.clone(),
            path: note.path.clone(),
            date: date.or(note.date),
            project: workspace.name().to_owned(),
            thread: thread.clone(),
            files: few(files),
            key: None,
            remedy: None,
        };
        for item in note.items.iter().filter(|item| item.state == State::Open) {
            let kind = WRITTEN.iter().find(|(role, _)| *role == item.role).map(|(_, kind)| *kind);
            lessons.extend(
                kind.map(|kind| lesson(item.id.clone(), kind, item.text.clone(), item.date, &note.files)),
            );
        }
        if note.kind == Kind::Session {
            lessons.extend(observe(workspace, &note.id).lessons.into_iter().map(|found| {
                let id = found.id(&note.id);
                let Observation { at, kind, seen, quote, key, files, remedy } = found;
                let (text, seen) = quote.map_or((seen.clone(), None), |quote| (quote, Some(seen)));
                Lesson { seen, key, remedy, ..lesson(id, kind, text, Some(at), &files) }
            }));
        }
        lessons
    };
    let in_threads = notes.par_iter().zip(threads(&notes)).rev().with_min_len(ON_ONE_CORE);
    let in_force = in_threads.filter(|(note, _)| fold::withdrawn_as(note).is_none());
    let mut lessons: Vec<_> = in_force.flat_map_iter(of_note).collect();
    let mut known = FxHashSet::default();
    lessons.retain(|lesson| known.insert(lesson.id.clone()));
    lessons.sort_by_key(|lesson| lesson.date);
    Ok(lessons)
}

/// The line of work of each note: its thread, the handoffs that it continues, and in other tools' files its stream.
fn threads(notes: &[Note]) -> Vec<&str> {
    fn root<'a>(parents: &mut FxHashMap<&'a str, &'a str>, name: &'a str) -> &'a str {
        let root =
            std::iter::successors(Some(name), |name| parents.get(name).copied()).last().unwrap_or(name);
        if root != name {
            parents.insert(name, root);
        }
        root
    }
    let mut parents = FxHashMap::default();
    for note in notes.iter().rev() {
        let is_foreign =
            !note.fields.contains_key("ctx") && matches!(note.kind, Kind::Handoff | Kind::Ledger);
        let stream =
            note.stream.as_ref().filter(|stream| is_foreign && !Cue::CatchAll.is(&stream.to_lowercase()));
        for link in [note.thread.as_ref(), note.continues.as_ref(), stream].into_iter().flatten() {
            let (own, other) = (root(&mut parents, &note.id), root(&mut parents, link));
            if own != other {
                parents.insert(own, other);
            }
        }
    }
    notes.iter().map(|note| root(&mut parents, &note.id)).collect()
}
