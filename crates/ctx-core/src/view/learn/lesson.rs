//! Lessons: the items and events that a later conversation could learn from.

use std::path::PathBuf;

use anyhow::Result;
use ctx_text::lexicon::Wording;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::fixes::Fix;
use super::guard::Guard;
use super::mined::Journals;
use super::stance::{self, Part};
use crate::base::ids;
use crate::index::cache::{Filter, Index};
use crate::store::note::{Item, Kind, Note, Role, State};
use crate::{Time, Workspace};

ctx_text::named_enum!(LessonKind, "kind" {
    Failed = "failed",
    Worked = "worked",
    Decision = "decision",
    Learning = "learning",
    Correction = "correction",
    Fix = "fix",
});

#[derive(Clone, Debug, Serialize)]
pub struct Lesson {
    pub id: String,
    pub kind: LessonKind,
    /// Empty for another project's lesson, unless all projects were asked for.
    pub text: String,
    /// The id of the note or conversation that it comes from.
    pub note: String,
    pub path: PathBuf,
    pub date: Option<Time>,
    pub project: String,
    /// The same for all lessons of one line of work.
    pub thread: String,
    #[serde(skip)]
    pub(super) from: Kind,
    #[serde(skip)]
    is_item: bool,
    /// The files that the work changed, if they are few enough to say where the lesson belongs.
    #[serde(skip)]
    pub(super) files: Vec<String>,
    #[serde(skip)]
    pub(super) fix: Option<Fix>,
}

const FEW_FILES: usize = 12;
/// Stream names under which other tools file unrelated work.
const CATCH_ALL: &str = "general misc default main master events current unknown";

impl Lesson {
    /// Whether its id is that of an item, which `show`, `resolve` and `forget` take.
    pub fn is_item(&self) -> bool {
        self.is_item
    }

    /// What another project may see of it.
    pub(super) fn without_words(&self) -> Self {
        Self { text: String::new(), path: PathBuf::new(), ..self.clone() }
    }

    /// What the lesson is for and against.
    pub(super) fn stance(&self) -> Vec<Part> {
        match self.kind {
            LessonKind::Failed => stance::approach(&self.text).map(Part::reversed).into_iter().collect(),
            _ => stance::parts(&self.text),
        }
    }

    /// The one thing that it plainly asks for or warns against, and perhaps the alternative: no asides, no facts.
    pub(super) fn position(&self) -> Vec<Part> {
        let orders = |text: &str| {
            Wording::of(text).opens_with_any(&["use", "always", "never", "do not", "dont", "avoid", "prefer"])
        };
        let unlabelled = self.text.split_once(": ").map(|(_, rest)| rest).filter(|rest| orders(rest));
        let mut parts = match self.kind {
            LessonKind::Failed | LessonKind::Correction | LessonKind::Fix => self.stance(),
            LessonKind::Learning if unlabelled.is_none() && !orders(&self.text) => Vec::new(),
            _ => stance::parts(unlabelled.or(self.text.split([':', '—']).next()).unwrap_or_default()),
        };
        parts.truncate(2);
        parts
    }

    /// The command or edit that it warns against.
    pub(super) fn guard(&self) -> Option<Guard> {
        match &self.fix {
            Some(fix) => fix.culprit.clone().filter(|_| fix.cure.is_none()).map(Guard::Command),
            None => self.stance().iter().filter(|part| !part.affirmed).find_map(Guard::named_in),
        }
    }

    /// Whether it tells of something going wrong.
    pub(super) fn is_setback(&self) -> bool {
        matches!(self.kind, LessonKind::Failed | LessonKind::Correction | LessonKind::Fix)
    }
}

/// Whether a text says how to work, rather than what is so.
pub fn instructs(text: &str) -> bool {
    const ANYWHERE: &[&str] = &[
        "must",
        "do not",
        "dont",
        "avoid",
        "mandatory",
        "instead of",
        "rather than",
        "prefer",
        "should",
        "必须",
        "不要",
        "禁止",
        "避免",
        "务必",
    ];
    const OPENINGS: &[&str] =
        &["use", "run", "keep", "only", "make sure", "ensure", "check", "verify", "ignore", "trust"];
    let wording = Wording::of(text);
    // "It always emits" and "it never ran" are facts.
    let words: Vec<_> = text.split_whitespace().collect();
    let orders = |pair: &[&str]| {
        let is_fact = pair[1].ends_with("ed")
            || pair[1] == "ran"
            || (pair[1].ends_with('s') && !pair[1].ends_with("ss"));
        ["always", "never"].iter().any(|cue| pair[0].eq_ignore_ascii_case(cue)) && !is_fact
    };
    wording.has_any(ANYWHERE)
        || wording.opens_with_any(OPENINGS)
        || wording.opens_with_any(&["never", "always"])
        || words.windows(2).any(orders)
}

/// Outside a project, only what happened in this very folder counts.
pub fn filter(workspace: &Workspace, kinds: &[Kind]) -> Filter {
    let folder = workspace.project.is_none().then(|| workspace.root.clone());
    Filter { kinds: kinds.to_vec(), folder, ..Filter::default() }
}

/// The lessons of the latest `limit` notes, oldest first.
pub fn of_index(index: &Index, mined: &Journals, limit: usize) -> Result<Vec<Lesson>> {
    let workspace = index.workspace();
    let kinds = [Kind::Handoff, Kind::Ledger, Kind::Learning, Kind::Decision, Kind::Session];
    let notes = index.notes(&filter(workspace, &kinds), limit)?;
    let threads = threads(&notes);
    let (mut lessons, mut seen) = (Vec::new(), FxHashSet::default());
    for (note, thread) in notes.iter().zip(threads).rev().filter(|(note, _)| !is_withdrawn(note)) {
        let thread = ids::hash(&[workspace.id(), thread]);
        let mut add = |kind, text: &str, date: Option<Time>, fix: Option<&Fix>| {
            let id = ids::item(&note.id, text);
            if seen.insert(id.clone()) {
                lessons.push(Lesson {
                    id,
                    kind,
                    text: text.to_owned(),
                    note: note.id.clone(),
                    path: note.path.clone(),
                    date: date.or(note.date),
                    project: workspace.name().to_owned(),
                    thread: thread.clone(),
                    from: note.kind,
                    is_item: date.is_none(),
                    files: if note.files.len() <= FEW_FILES { note.files.clone() } else { Vec::new() },
                    fix: fix.cloned(),
                });
            }
        };
        for item in note.items.iter().filter(|item| item.state == State::Open) {
            kind_of(item).into_iter().for_each(|kind| add(kind, &item.text, None, None));
        }
        if let Some(mined) = mined.get(&note.id) {
            mined.fixes.iter().for_each(|fix| add(LessonKind::Fix, &fix.text, Some(fix.at), Some(fix)));
        }
    }
    Ok(lessons)
}

fn kind_of(item: &Item) -> Option<LessonKind> {
    match item.role {
        Role::Failed if !is_no_failure(&item.text) => Some(LessonKind::Failed),
        Role::Worked => Some(LessonKind::Worked),
        Role::Learning => Some(LessonKind::Learning),
        Role::Decision => Some(LessonKind::Decision),
        Role::Constraint => Some(LessonKind::Correction),
        _ => None,
    }
}

fn is_withdrawn(note: &Note) -> bool {
    let status = note.fields.get("status").map(|status| Wording::of(status));
    status.is_some_and(|status| status.opens_with_any(&["superseded", "deprecated", "retired", "rejected"]))
}

/// "Nothing significant", under a heading that asks what failed.
pub fn is_no_failure(text: &str) -> bool {
    let wording = Wording::of(text);
    wording.opens_with_any(&["nothing", "n a", "none"])
        || wording.opens_with_any(&["failures", "dead ends", "major issues"])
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
        let stream = note
            .stream
            .as_ref()
            .filter(|stream| is_foreign && !super::is_among(&stream.to_lowercase(), CATCH_ALL));
        for link in [note.thread.as_ref(), note.continues.as_ref(), stream].into_iter().flatten() {
            let (own, other) = (root(&mut parents, &note.id), root(&mut parents, link));
            if own != other {
                parents.insert(own, other);
            }
        }
    }
    notes.iter().map(|note| root(&mut parents, &note.id)).collect()
}
