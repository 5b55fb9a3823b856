//! Finds the steps of a plan that repeat a failed approach, or go against a standing decision or rule.
//!
//! Both sides are cut into what they do and what they shun. A step is flagged when something that it does is the thing
//! that a source shuns, or the other way round: most of that thing's words are there, and it means much the same.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use ctx_embed::{Embedder, Vector, cosine};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::draft::FAILED_BEFORE;
use super::guard::{self, Guard};
use super::lesson::{self, LessonKind, instructs};
use super::likeness::Rarity;
use super::stance::{self, Part};
use super::{instructions, mined, shell, steps};
use crate::digest::prose::{self, Wording};
use crate::index::passage::Term;
use crate::index::{self, Index};
use crate::note::{Kind, Role, SIZE_LIMIT, State};
use crate::redact::redact;
use crate::{Time, Workspace, text};

crate::named_enum!(Against, "source" { Failure = "failed", Decision = "decision", Rule = "rule" });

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

/// What a step must not say.
struct Taboo {
    part: Part,
    /// What else the source names in the same breath, which tells whether a step is about the same matter.
    context: Vec<Term>,
    guard: Option<Guard>,
    /// Its index among the sources.
    source: usize,
}

/// The score at which a step counts as saying what a source shuns.
const FLAGGED: f32 = 0.70;
const CANDIDATES: usize = 3;

/// The steps that are at odds with what this workspace knows, in the plan's order.
pub fn check_plan(workspace: &Workspace, plan: &str) -> Result<Vec<Finding>> {
    ensure!(plan.len() as u64 <= SIZE_LIMIT, "the plan is over the limit of 8 MB for a note");
    let thread = crate::thread::link::caller(workspace).and_then(|caller| caller.thread);
    let sources = sources(&Index::current(workspace)?, &mined::all(workspace), thread)?;
    Ok(findings(plan, sources, index::embedder(workspace).ok(), None))
}

/// For hooks: gives what it has found by the deadline.
pub fn check_quickly(
    index: &Index,
    plan: &str,
    thread: Option<String>,
    deadline: Instant,
) -> Result<Vec<Finding>> {
    let (workspace, env) = (index.workspace(), &index.workspace().env);
    let model = workspace
        .config
        .meaning
        .then(|| Embedder::open_prepared(&env.model_dir(), &env.model_cache()))
        .flatten();
    Ok(findings(plan, sources(index, &mined::cached(workspace), thread)?, model, Some(deadline)))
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
) -> Result<Vec<(Finding, Vec<Part>)>> {
    let workspace = index.workspace();
    let mut sources = Vec::new();
    let mut add = |kind, words: &str, source, path, date, mut parts: Vec<Part>| {
        // A step can go against what a source asks for only if the source gives an order.
        let orders = kind == Against::Failure || instructs(words);
        parts.retain(|part| orders || !part.affirmed);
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
        let filter = index::Filter {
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
    for lesson in lesson::of_index(index, mined)?.into_iter().rev() {
        let is_forever =
            || Wording::of(&lesson.text).has(&["never", "always", "from now on", "going forward"]);
        let kind = match lesson.kind {
            LessonKind::Failed => Against::Failure,
            LessonKind::Fix if lesson.guard().is_some() => Against::Failure,
            LessonKind::Decision => Against::Decision,
            LessonKind::Correction if is_forever() => Against::Rule,
            LessonKind::Learning if Wording::of(&lesson.text).has(&["never", "do not", "dont", "avoid"]) => {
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
    plan: &str,
    sources: Vec<(Finding, Vec<Part>)>,
    model: Option<Embedder>,
    deadline: Option<Instant>,
) -> Vec<Finding> {
    let steps = steps::of_plan(&redact(&text::printable(plan)));
    let source_terms: Vec<_> = sources.iter().map(|(source, _)| stance::terms(&source.text)).collect();
    let step_terms: Vec<_> = steps.iter().map(|step| stance::terms(&step.text)).collect();
    let rarity = Rarity::of(source_terms.iter().chain(&step_terms).map(Vec::as_slice));
    let mut taboos = Vec::new();
    let mut postings: FxHashMap<Term, Vec<usize>> = FxHashMap::default();
    for (source, (_, parts)) in sources.iter().enumerate() {
        for part in parts {
            part.terms.iter().for_each(|term| postings.entry(*term).or_default().push(taboos.len()));
            let context =
                source_terms[source].iter().filter(|term| !part.terms.contains(term)).copied().collect();
            let guard = (!part.affirmed).then(|| Guard::named_in(part)).flatten();
            taboos.push(Taboo { part: part.clone().reversed(), context, guard, source });
        }
    }
    let mut judge = Judge { rarity, model, vectors: FxHashMap::default() };
    let mut findings = Vec::new();
    for (step, terms) in steps.iter().zip(&step_terms) {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            break;
        }
        let sentences = prose::sentences(&step.text).into_iter().filter(|sentence| !sentence.ends_with('?'));
        let parts: Vec<_> = sentences.flat_map(stance::parts).collect();
        let mut best: Option<(f32, usize)> = None;
        for part in &parts {
            let mut candidates: Vec<_> =
                part.terms.iter().filter_map(|term| postings.get(term)).flatten().copied().collect();
            candidates.sort_unstable();
            candidates.dedup();
            let alike = candidates
                .into_iter()
                .map(|at| &taboos[at])
                .filter(|taboo| taboo.part.affirmed == part.affirmed);
            let mut covered: Vec<_> =
                alike.map(|taboo| (judge.cover(&taboo.part.terms, &part.terms), taboo)).collect();
            covered.retain(|(cover, taboo)| {
                *cover >= 0.25 && !heeds(&parts, part, &taboo.part, &sources[taboo.source].1)
            });
            covered.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (cover, taboo) in covered.into_iter().take(CANDIDATES) {
                let score = judge.score(part, terms, taboo, cover);
                if score >= FLAGGED && best.is_none_or(|(best, _)| score > best + 0.02) {
                    best = Some((score, taboo.source));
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
    findings
}

/// Whether the step shuns the same thing elsewhere, or this part of it is rather what the source asks for.
fn heeds(step: &[Part], part: &Part, taboo: &Part, source: &[Part]) -> bool {
    let here = taboo.share_in(&part.terms);
    step.iter().any(|other| other.affirmed != taboo.affirmed && taboo.share_in(&other.terms) >= here)
        || source
            .iter()
            .any(|asked| asked.affirmed == part.affirmed && here < 1.0 && asked.share_in(&part.terms) >= here)
}

struct Judge {
    rarity: Rarity,
    model: Option<Embedder>,
    vectors: FxHashMap<String, Vector>,
}

impl Judge {
    fn weight(&self, terms: &[Term], among: Option<&[Term]>) -> f32 {
        let present = terms.iter().filter(|term| among.is_none_or(|among| among.binary_search(term).is_ok()));
        present.map(|term| self.rarity.weight(*term)).sum()
    }

    /// The share of the terms' weight that is among the others.
    fn cover(&self, terms: &[Term], among: &[Term]) -> f32 {
        self.weight(terms, Some(among)) / self.weight(terms, None).max(f32::MIN_POSITIVE)
    }

    fn cosine(&mut self, first: &str, second: &str) -> Option<f32> {
        let model = self.model.as_ref()?;
        let mut vector = |text: &str| {
            *self.vectors.entry(text.to_owned()).or_insert_with(|| model.embed_limited(text, 48))
        };
        Some(cosine(&vector(first), &vector(second)))
    }

    fn score(&mut self, part: &Part, step: &[Term], taboo: &Taboo, cover: f32) -> f32 {
        // A command is told from its neighbours by a flag, which neither words nor meaning weigh enough.
        if let Some(guard @ Guard::Command(_)) =
            taboo.guard.as_ref().filter(|guard| guard.is_narrow() || cover >= 1.0)
        {
            let calls: Vec<_> = guard::code_spans(&part.text)
                .filter(|span| guard::is_command(span))
                .flat_map(shell::calls)
                .collect();
            if !calls.is_empty() {
                return f32::from(guard.stops_command(&calls));
            }
        }
        let focus = self.cover(&part.terms, &taboo.part.terms);
        let meaning = self.cosine(&part.text, &taboo.part.text).unwrap_or(0.45 * (cover + focus));
        let context = (self.weight(&taboo.context, Some(step)) / 10.0).min(1.0);
        // Leaving something out is said in many ways that mean no harm.
        let caution = if part.affirmed { 0.0 } else { 0.1 };
        0.5 * cover + 0.5 * meaning + 0.1 * context - caution
    }
}
