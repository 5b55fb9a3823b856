//! What a plan is checked against: failures, and what decisions and rules turn down or ask for.

use std::path::PathBuf;

use anyhow::Result;
use ctx_text::lexicon::{Cue, Wording};
use ctx_text::terms::Terms;
use ctx_text::{intent, markdown, prose, text};
use rayon::prelude::*;
use serde::Serialize;

use super::draft::FAILED_BEFORE;
use super::guard::Guard;
use super::lesson::{self, Depth, LessonKind};
use super::negation::{self, Sides};
use super::{instructions, position};
use crate::index::cache::Index;
use crate::{Time, Workspace};

/// In words. An account names what was tried at one end, and what came of it at the other.
const OPENING: usize = 6;
const CLOSING: usize = 4;
/// A shorter line with no word such as "always" is a label, which asks for nothing.
const LEAST_WORDS: usize = 4;
/// With more terms before it, a command is turned down only for the case that they describe.
const UNCONDITIONAL: usize = 6;
/// A step goes against a rule or a decision only if it has this share of what that asks for or turns down.
const MOST: f32 = 0.65;

ctx_text::named_enum!(Against, "source" { Failure = "failed", Decision = "decision", Rule = "rule" });

#[derive(Clone, Debug, Serialize)]
pub struct Cited {
    pub kind: Against,
    /// What the source says.
    pub text: String,
    /// The id of the note, conversation or rule; none for a file such as `CLAUDE.md`.
    pub source: Option<String>,
    pub path: PathBuf,
    pub date: Option<Time>,
}

impl Cited {
    /// `is close to a failed approach: "…" (source)`.
    pub fn reason(&self, workspace: &Workspace) -> String {
        let relation = match self.kind {
            Against::Failure => "is close to a failed approach",
            Against::Decision => "may go against a decision",
            Against::Rule => "may go against a rule",
        };
        format!("{relation}: {}", self.quote(workspace))
    }

    pub fn quote(&self, workspace: &Workspace) -> String {
        let mut facts: Vec<_> = self.source.iter().cloned().collect();
        facts.extend(self.date.map(|date| date.format("%Y-%m-%d").to_string()));
        facts.extend((!self.path.starts_with(&workspace.env.store)).then(|| workspace.relative(&self.path)));
        format!("\"{}\" ({})", self.text, text::summary(&facts.join(", "), 300))
    }
}

/// Some words of a source that a step should not say again.
pub struct Taboo {
    pub words: String,
    pub terms: Terms,
    /// Whether it is turning these words down that goes against the source.
    pub is_wanted: bool,
    /// The terms that the source negates too, as in "caching with no expiry".
    pub negated: Terms,
    /// Of words that a sentence turns down, the terms that it does not also affirm: `spaces` in "indent by tabs, do not
    /// indent by spaces".
    pub telling: Option<Terms>,
    /// The sentence that the words come from, without which they may mean anything.
    pub context: Option<String>,
    /// The command that it opens with. A flag tells a command from its neighbours, which closeness hardly weighs.
    pub guard: Option<Guard>,
    /// What a step in other words is compared with: a failure's whole account, or what an accepted rule turns down.
    pub gist: Option<String>,
    /// Its place in [`Taboos::sources`].
    pub source: usize,
}

impl Taboo {
    /// One word in common is chance, and `to-a.ts` is not `to-b.ts`, however close the two are.
    pub fn may_be_in(&self, text: &str, terms: &Terms) -> bool {
        let mut names = markdown::code_spans(&self.words).peekable();
        self.terms.shared(terms) >= self.terms.len().min(2)
            && (names.peek().is_none() || names.any(|name| text.contains(name)))
            && !self.rests_on_one_name(terms)
            && (!(self.is_wanted || self.telling.is_some()) || self.terms.share_in(terms) >= MOST)
            && self.telling.as_ref().is_none_or(|telling| telling.shared(terms) > 0)
    }

    /// A step heeds it by turning some of it down.
    pub fn is_unheeded(&self, shunned: &Terms) -> bool {
        !self.is_wanted && self.terms.iter().all(|term| !shunned.has(term) || self.negated.has(term))
    }

    /// An identifier has several terms, and is one word all the same.
    fn rests_on_one_name(&self, terms: &Terms) -> bool {
        let shared: Terms = self.terms.iter().filter(|term| terms.has(*term)).collect();
        let names = self.words.split_whitespace().filter(|word| !intent::code_names(word).is_empty());
        names.map(position::terms).any(|name| shared.is_within(&name) && !self.terms.is_within(&name))
    }
}

pub struct Taboos {
    /// Rules first, then the newest.
    pub sources: Vec<Cited>,
    pub all: Vec<Taboo>,
}

impl Taboos {
    /// A constraint holds only in its own thread.
    pub fn of(index: &Index, depth: Depth, thread: Option<String>) -> Result<Self> {
        let mut sources = Vec::new();
        for instructions::Instruction { text, id, path, .. } in instructions::all(index.workspace()) {
            sources.push((Cited { kind: Against::Rule, text, source: id, path, date: None }, None));
        }
        let filter = crate::index::cache::Filter { thread: thread.clone(), ..Default::default() };
        let own = if thread.is_some() { index.notes(&filter, usize::MAX)? } else { Vec::new() };
        for lesson in lesson::of_index(index, depth)?.into_iter().rev() {
            let guard = lesson.remedy.as_ref().and_then(|_| lesson.guard());
            let kind = match lesson.kind {
                LessonKind::Failed => Against::Failure,
                LessonKind::Fix if guard.is_some() => Against::Failure,
                LessonKind::Decision => Against::Decision,
                LessonKind::Constraint if own.iter().any(|note| note.id == lesson.note) => Against::Rule,
                _ => continue,
            };
            let lesson::Lesson { text, note, path, date, .. } = lesson;
            sources.push((Cited { kind, text, source: Some(note), path, date }, guard));
        }
        let read = |(source, (cited, observed)): (usize, (Cited, Option<Guard>))| {
            let taboos = Self::within(&cited, observed, source);
            (Cited { text: text::summary(&cited.text, 300), ..cited }, taboos)
        };
        let (sources, all): (_, Vec<_>) = sources.into_par_iter().enumerate().map(read).unzip();
        Ok(Self { sources, all: all.into_iter().flatten().collect() })
    }

    /// `observed` is a command that was seen to fail, and is then all there is to compare.
    fn within(cited: &Cited, observed: Option<Guard>, source: usize) -> Vec<Taboo> {
        let mut all = Vec::new();
        let taboo = |words: &str, is_wanted| Taboo {
            words: words.to_owned(),
            terms: position::terms(words),
            is_wanted,
            negated: Terms::default(),
            telling: None,
            context: None,
            gist: None,
            guard: (words.split_once('`'))
                .filter(|(before, _)| position::terms(before).is_empty())
                .and_then(|_| Guard::command_in(words)),
            source,
        };
        let failure = (cited.kind == Against::Failure).then_some(&*cited.text);
        if observed.is_some() {
            all.push(Taboo { guard: observed, gist: Some(cited.text.clone()), ..taboo("", false) });
        } else if let Some(account) = failure.or(cited.text.strip_prefix(FAILED_BEFORE)) {
            let clause = negation::clauses(account, &[]).into_iter().next().unwrap_or_default();
            let words: Vec<_> = clause.split_whitespace().collect();
            let (opening, closing) = (words.len().min(OPENING), words.len().saturating_sub(CLOSING));
            let mut stretches = vec![words.join(" "), words[..opening].join(" "), words[closing..].join(" ")];
            stretches.dedup();
            // "Don't poll" tells that polling failed.
            let sides = Sides::of(&clause);
            let negated = if sides.affirmed.trim().is_empty() { Terms::default() } else { sides.shunned() };
            // A command is the approach only if the account opens with it.
            let guard = clause.starts_with('`').then(|| Guard::command_in(&clause)).flatten();
            let stretch = |(place, words): (usize, &String)| Taboo {
                gist: (place == 0).then(|| account.to_owned()),
                negated: negated.clone(),
                context: Some(clause.clone()),
                guard: guard.clone(),
                ..taboo(words, false)
            };
            let is_telling = |taboo: &Taboo| taboo.gist.is_some() || taboo.terms.len() > 1;
            all.extend(stretches.iter().enumerate().map(stretch).filter(is_telling));
        } else {
            // What follows a decision's first sentence gives its reasons.
            let read = if cited.kind == Against::Rule { usize::MAX } else { 1 };
            for sentence in cited.text.lines().flat_map(prose::split).take(read) {
                let sides = Sides::of(sentence);
                let shunned = |words: &String| {
                    let mut taboo = taboo(words, false);
                    let before = sentence.split(words.as_str()).next().unwrap_or_default();
                    if position::terms(before).len() > UNCONDITIONAL {
                        taboo.guard = None;
                    }
                    let is_accepted = cited.kind == Against::Rule && cited.source.is_some();
                    taboo.gist = (is_accepted && taboo.terms.len() > 1).then(|| words.clone());
                    Taboo { context: Some(sentence.to_owned()), telling: Some(sides.shunned()), ..taboo }
                };
                all.extend(sides.negated.iter().map(shunned));
                let asks = || {
                    let wording = Wording::of(sentence);
                    cited.source.is_some() || wording.word_count() >= LEAST_WORDS || wording.has(Cue::Lasting)
                };
                if sides.negated.is_empty() && cited.kind == Against::Rule && asks() {
                    all.push(taboo(&sides.affirmed, true));
                }
            }
        }
        all
    }
}
