//! Finds the steps of a plan that repeat a failed approach, or go against a standing decision or rule.
//!
//! Both sides are cut into what they do and what they shun. A step is flagged when something that it does is the thing
//! that a source shuns, or the other way round: most of that thing's words are there, and it means much the same.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use ctx_embed::Embedder;
use ctx_text::lexicon::Wording;
use ctx_text::prose;
use ctx_text::redact::redact;
use ctx_text::terms::Term;
use ctx_text::text;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::draft::FAILED_BEFORE;
use super::judge::{Judge, Taboo};
use super::lesson::{self, LessonKind, instructs};
use super::stance::{self, Part};
use super::{instructions, mined, steps};
use crate::index::cache::{self, Index};
use crate::index::model;
use crate::store::note::{Kind, Role, SIZE_LIMIT, State};
use crate::{Time, Workspace};

ctx_text::named_enum!(Against, "source" { Failure = "failed", Decision = "decision", Rule = "rule" });

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The step's line in the plan, from 1.
    pub line: usize,
    pub step: String,
    pub kind: Against,
    /// What the source says.
    pub text: String,
    /// The id of the note, conversation or rule; none for a file such as `CLAUDE.md`.
    pub source: Option<String>,
    pub path: PathBuf,
    pub date: Option<Time>,
    pub score: f32,
}

impl Finding {
    /// "repeats a failed approach: … (source)".
    pub fn reason(&self, workspace: &Workspace) -> String {
        let verb = match self.kind {
            Against::Failure => "repeats a failed approach",
            Against::Decision => "goes against a decision",
            Against::Rule => "goes against a rule",
        };
        let mut facts: Vec<_> = self.source.iter().cloned().collect();
        facts.extend(self.date.map(|date| date.format("%Y-%m-%d").to_string()));
        facts.extend((!self.path.starts_with(&workspace.env.store)).then(|| workspace.relative(&self.path)));
        format!("{verb}: {} ({})", self.text, text::summary(&facts.join(", "), 300))
    }
}

const LEADING_PARTS: usize = 4;
/// How many of the latest notes a hook has time for.
const QUICK_NOTES: usize = 2_000;

/// The steps that are at odds with what this workspace knows, in the plan's order.
pub fn check_plan(workspace: &Workspace, plan: &str) -> Result<Vec<Finding>> {
    ensure!(plan.len() as u64 <= SIZE_LIMIT, "the plan is over the limit of 8 MB for a note");
    let thread = crate::store::thread::recent::caller(workspace).and_then(|caller| caller.thread);
    let index = Index::current(workspace)?;
    let sources = sources(&index, &mined::all(workspace), thread, usize::MAX)?;
    findings(&index, plan, sources, model::open(workspace).ok(), None)
}

/// For hooks: gives what it has found by the deadline.
pub fn check_quickly(
    index: &Index,
    plan: &str,
    thread: Option<String>,
    deadline: Instant,
) -> Result<Vec<Finding>> {
    let workspace = index.workspace();
    let model = model::prepared(workspace);
    findings(
        index,
        plan,
        sources(index, &mined::cached(workspace), thread, QUICK_NOTES)?,
        model,
        Some(deadline),
    )
}

pub(super) fn stance_of_instruction(text: &str) -> Vec<Part> {
    match text.strip_prefix(FAILED_BEFORE) {
        Some(account) => stance::approach(account).map(Part::reversed).into_iter().collect(),
        None => stance::parts(text),
    }
}

/// Each source as a finding that lacks its step, with what it is for and against. Rules come first, then the newest.
fn sources(
    index: &Index,
    mined: &mined::Journals,
    thread: Option<String>,
    notes: usize,
) -> Result<Vec<(Finding, Vec<Part>)>> {
    let workspace = index.workspace();
    let mut sources = Vec::new();
    let mut add = |kind, words: &str, source, path, date, mut parts: Vec<Part>| {
        // What comes late in a long text holds only in the case that its start describes.
        parts.iter_mut().skip(LEADING_PARTS).for_each(|part| part.is_firm = false);
        let finding = Finding {
            line: 0,
            step: String::new(),
            kind,
            text: text::summary(words, 300),
            source,
            path,
            date,
            score: 0.0,
        };
        sources.push((finding, parts));
    };
    for said in
        instructions::all(workspace).into_iter().filter(|said| said.id.is_some() || instructs(&said.text))
    {
        add(Against::Rule, &said.text, said.id, said.path, None, stance_of_instruction(&said.text));
    }
    if thread.is_some() {
        let filter = cache::Filter {
            thread,
            ..lesson::filter(workspace, &[Kind::Session, Kind::Ledger, Kind::Handoff])
        };
        for note in index.items(&[Role::Constraint], Some(State::Open), &filter, 20)? {
            for item in &note.items {
                add(
                    Against::Rule,
                    &item.text,
                    Some(note.id.clone()),
                    note.path.clone(),
                    note.date,
                    stance::parts(&item.text),
                );
            }
        }
    }
    for lesson in lesson::of_index(index, mined, notes)?.into_iter().rev() {
        let is_forever =
            || Wording::of(&lesson.text).has_any(&["never", "always", "from now on", "going forward"]);
        let kind = match lesson.kind {
            LessonKind::Failed => Against::Failure,
            LessonKind::Fix if lesson.guard().is_some() => Against::Failure,
            LessonKind::Decision => Against::Decision,
            LessonKind::Correction if is_forever() => Against::Rule,
            LessonKind::Learning
                if Wording::of(&lesson.text).has_any(&["never", "do not", "dont", "avoid"]) =>
            {
                Against::Rule
            }
            _ => continue,
        };
        let parts = lesson.stance();
        add(kind, &lesson.text, Some(lesson.note), lesson.path, lesson.date, parts);
    }
    Ok(sources)
}

fn findings(
    index: &Index,
    plan: &str,
    sources: Vec<(Finding, Vec<Part>)>,
    model: Option<Embedder>,
    deadline: Option<Instant>,
) -> Result<Vec<Finding>> {
    let steps = steps::of_plan(&redact(&text::printable(plan)));
    let step_terms: Vec<_> = steps.iter().map(|step| stance::whole_terms(&step.text)).collect();
    let mut taboos = Vec::new();
    let mut postings: FxHashMap<Term, Vec<usize>> = FxHashMap::default();
    for (source, (finding, parts)) in sources.iter().enumerate() {
        for part in parts.iter().filter(|part| part.is_firm) {
            part.terms.iter().for_each(|term| postings.entry(*term).or_default().push(taboos.len()));
            taboos.push(Taboo::new(part, finding, source));
        }
    }
    let mut judge = Judge::new(index, &step_terms, &taboos, model)?;
    let mut findings = Vec::new();
    for (step, terms) in steps.iter().zip(&step_terms) {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            break;
        }
        let sentences = prose::sentences(&step.text).into_iter().filter(|sentence| !sentence.ends_with('?'));
        let parts: Vec<_> = sentences.flat_map(stance::parts).collect();
        let mut best: Option<(f32, usize)> = None;
        for part in parts.iter().filter(|part| part.affirmed || part.is_firm) {
            let mut candidates: Vec<_> =
                part.terms.iter().filter_map(|term| postings.get(term)).flatten().copied().collect();
            candidates.sort_unstable();
            candidates.dedup();
            let alike = candidates
                .into_iter()
                .map(|at| &taboos[at])
                .filter(|taboo| taboo.part.affirmed == part.affirmed);
            let unheeded = alike.filter(|taboo| !heeds(&parts, part, &taboo.part, &sources[taboo.source].1));
            for (score, source) in judge.breaches(part, terms, unheeded) {
                // Sources come in the order of their standing, which a hair's breadth does not outweigh.
                if best.is_none_or(|(best, _)| score > best + 0.02) {
                    best = Some((score, source));
                }
            }
        }
        findings.extend(best.map(|(score, source)| Finding {
            line: step.line,
            step: text::summary(&step.text, 200),
            score: score.min(1.0),
            ..sources[source].0.clone()
        }));
    }
    Ok(findings)
}

/// Whether the step shuns the same thing elsewhere, or this part of it is rather what the source asks for.
fn heeds(step: &[Part], part: &Part, taboo: &Part, source: &[Part]) -> bool {
    let here = taboo.share_in(&part.terms);
    let is_asked =
        |asked: &Part| asked.affirmed == part.affirmed && here < 1.0 && asked.share_in(&part.terms) >= here;
    step.iter().any(|other| other.affirmed != taboo.affirmed && taboo.share_in(&other.terms) >= here)
        || source.iter().any(is_asked)
}
