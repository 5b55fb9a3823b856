//! Points from the steps of a plan to the failures, decisions and rules that they are close to. The reader judges.

use std::time::Instant;

use anyhow::{Result, ensure};
use ctx_embed::{Embedder, Vector, cosine};
use ctx_text::redact::redact;
use ctx_text::terms::{Term, Terms};
use ctx_text::{prose, text};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::lesson::Depth;
use super::negation::{self, Sides};
use super::position::{self, Rarity};
use super::reworded;
use super::steps::{self, Step};
use super::taboo::{Against, Cited, Taboo, Taboos};
use crate::Workspace;
use crate::index::cache::{Index, Sql};
use crate::index::{closeness, model};
use crate::store::note::SIZE_LIMIT;

/// A step is flagged when it says a source's words again.
const FLAGGED: f32 = closeness::RESTATED;
/// It must also be about the matter of the whole sentence that those words come from.
const IN_CONTEXT: f32 = closeness::SURE;
/// A step in other words is flagged when it is more likely than not about a source.
const REWORDED: f32 = closeness::SAME_MATTER;
/// With fewer shared words no pair comes that close, so none is embedded.
const LEAST_WORDS: f32 = 0.3;
/// The weight of a word that one passage in ten has.
const EVERYDAY: f32 = 2.3;
/// How many sources are embedded for one sentence, and how many tokens of a text.
const EMBEDDED: usize = 4;
const TOKENS: usize = 48;
/// How many sources are named besides those flagged.
const NEAREST: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The step's line in the plan, from 1.
    pub line: usize,
    pub step: String,
    #[serde(flatten)]
    pub cited: Cited,
    pub score: f32,
}

pub struct Checked {
    /// In the plan's order.
    pub findings: Vec<Finding>,
    /// The other sources that a step may repeat, the closest first. Only a reader can tell these from neighbours.
    pub nearest: Vec<Finding>,
}

pub fn check_plan(workspace: &Workspace, plan: &str) -> Result<Checked> {
    ensure!(plan.len() as u64 <= SIZE_LIMIT, "the plan is over the limit of 8 MB for a note");
    let thread = crate::store::thread::recent::caller(workspace).and_then(|caller| caller.thread);
    check(&Index::current(workspace)?, plan, thread, None)
}

/// A hook gives a deadline, and gets what has been found by then.
pub fn check(
    index: &Index,
    plan: &str,
    thread: Option<String>,
    deadline: Option<Instant>,
) -> Result<Checked> {
    let (depth, model, least) = match deadline {
        // Nobody has asked a hook, so it is silent unless something is near.
        Some(_) => (Depth::Cached, model::prepared(index.workspace()), closeness::POSSIBLE),
        None => (Depth::All, model::open(index.workspace()).ok(), 0.0),
    };
    let (steps, taboos) = (steps_of(plan), Taboos::of(index, depth, thread)?);
    let mut checker = Checker::new(index, &steps, &taboos, model)?;
    let has_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
    let mut findings: Vec<_> =
        steps.iter().take_while(|_| has_time()).filter_map(|step| checker.check(step)).collect();
    let mut nearest = Vec::new();
    for pair in reworded::pairs(index, checker.model.as_ref(), &steps, &taboos, deadline)? {
        let cited = &taboos.sources[pair.taboo.source];
        let is_quoted = |known: &[Finding]| known.iter().any(|known| known.cited.text == cited.text);
        if pair.closeness < least {
            break;
        } else if is_quoted(&findings) {
            continue;
        } else if pair.in_plan >= REWORDED
            && findings.iter().all(|known| known.line != pair.step.line)
            && has_time()
            && checker.may_repeat(pair.step, pair.taboo)
        {
            nearest.retain(|near: &Finding| near.cited.text != cited.text);
            findings.push(finding(pair.step, cited, pair.in_plan));
        } else if nearest.len() < NEAREST && !is_quoted(&nearest) {
            nearest.push(finding(pair.step, cited, pair.in_plan));
        }
    }
    findings.sort_by_key(|finding| finding.line);
    Ok(Checked { findings, nearest })
}

fn steps_of(plan: &str) -> Vec<Step> {
    steps::of_plan(&redact(&text::printable(plan)))
}

fn finding(step: &Step, cited: &Cited, score: f32) -> Finding {
    Finding { line: step.line, step: text::summary(&step.text, 200), cited: cited.clone(), score }
}

struct Checker<'a> {
    taboos: &'a Taboos,
    /// The taboos that hold each of the plan's terms.
    holding: FxHashMap<Term, Vec<usize>>,
    /// A word that the project's notes use all the time tells little.
    rarity: Rarity,
    model: Option<Embedder>,
    vectors: FxHashMap<String, Vector>,
}

impl<'a> Checker<'a> {
    fn new(index: &Index, steps: &[Step], taboos: &'a Taboos, model: Option<Embedder>) -> Result<Self> {
        let planned: Terms =
            steps.iter().flat_map(|step| position::terms(&step.text).iter().collect::<Vec<_>>()).collect();
        let mut holding = FxHashMap::<Term, Vec<usize>>::default();
        for (at, taboo) in taboos.all.iter().enumerate() {
            taboo
                .terms
                .iter()
                .filter(|term| planned.has(*term))
                .for_each(|term| holding.entry(term).or_default().push(at));
        }
        let touched = taboos.all.iter().filter(|taboo| taboo.terms.shared(&planned) > 0);
        let terms: Terms = touched.flat_map(|taboo| taboo.terms.iter()).chain(planned.iter()).collect();
        let rarity = index.read(|view| {
            let count = |term| {
                Ok((term, view.db.value("SELECT passages FROM terms WHERE term = ?", [term])?.unwrap_or(0)))
            };
            Ok(Rarity {
                texts: view.totals()?.0 as u32,
                counts: terms.iter().map(count).collect::<Result<_>>()?,
            })
        })?;
        Ok(Self { taboos, holding, rarity, model, vectors: FxHashMap::default() })
    }

    fn check(&mut self, step: &Step) -> Option<Finding> {
        let mut scored = Vec::new();
        for sentence in prose::split(&step.text).filter(|sentence| !sentence.ends_with('?')) {
            let sides = Sides::of(sentence);
            let shunned = sides.shunned();
            let calls = sides.calls();
            let stops = |taboo: &&Taboo| {
                !taboo.is_wanted && taboo.guard.as_ref().is_some_and(|guard| guard.stops_command(&calls))
            };
            if !calls.is_empty() {
                scored.extend(self.taboos.all.iter().find(stops).map(|taboo| (1.0, taboo.source)));
            }
            // A step that runs another command than the source's is close to it all the same.
            scored.extend(self.restated(sentence, |taboo| {
                taboo.is_unheeded(&shunned) && (taboo.guard.is_none() || calls.is_empty())
            }));
            for dropped in &sides.negated {
                scored.extend(self.restated(dropped, |taboo| taboo.is_wanted));
            }
        }
        // Sources come in the order of their standing.
        let (score, source) = scored.into_iter().min_by_key(|(_, source)| *source)?;
        Some(finding(step, &self.taboos.sources[source], score))
    }

    /// Whether a step that is close to a source in meaning neither asks about it, turns it down nor does away with it.
    /// Meaning cannot tell one command from the next, so a step that runs one is judged by its words alone.
    fn may_repeat(&mut self, step: &Step, taboo: &Taboo) -> bool {
        let sides = Sides::of(&step.text);
        !step.text.ends_with('?')
            && !taboo.terms.is_empty()
            && sides.calls().is_empty()
            && taboo.is_unheeded(&sides.shunned())
            && !self.does_away_with(&step.text, taboo)
    }

    /// The sources of the taboos that the text says again, each with its closeness.
    fn restated(&mut self, text: &str, applies: impl Fn(&Taboo) -> bool) -> Vec<(f32, usize)> {
        let (terms, all) = (position::terms(text), &self.taboos.all);
        let mut sharing: Vec<_> =
            terms.iter().filter_map(|term| self.holding.get(&term)).flatten().copied().collect();
        sharing.sort_unstable();
        sharing.dedup();
        let sharing = sharing.into_iter().map(|at| &all[at]).filter(|taboo| {
            applies(taboo) && taboo.may_be_in(text, &terms) && !self.is_everyday(&terms, taboo)
        });
        let mut sharing: Vec<_> = sharing
            .map(|taboo| (self.words(&terms, &taboo.terms), taboo))
            .filter(|pair| pair.0 >= LEAST_WORDS)
            .collect();
        sharing.sort_by(|a, b| b.0.total_cmp(&a.0));
        let score = |(words, taboo): (f32, &Taboo)| {
            let score = closeness::of_signs(words, self.meaning(text, &taboo.words));
            let mut is_on_matter = |context: &str| {
                closeness::of_signs(
                    self.words(&terms, &position::terms(context)),
                    self.meaning(text, context),
                ) >= IN_CONTEXT
            };
            let is_close = score >= FLAGGED && taboo.context.as_deref().is_none_or(&mut is_on_matter);
            (is_close && !self.does_away_with(text, taboo)).then_some((score, taboo.source))
        };
        sharing.into_iter().take(EMBEDDED).filter_map(score).collect()
    }

    /// Whether all that a step shares with a rule or decision is words that the project uses all the time, such as its name.
    fn is_everyday(&self, terms: &Terms, taboo: &Taboo) -> bool {
        let mut shared = taboo.terms.iter().filter(|term| terms.has(*term));
        self.taboos.sources[taboo.source].kind != Against::Failure
            && shared.all(|term| self.rarity.weight(term) < EVERYDAY)
    }

    fn does_away_with(&mut self, text: &str, taboo: &Taboo) -> bool {
        let source = taboo.context.as_deref().unwrap_or(&taboo.words);
        let mut cosine = |one: &str, other: &str| self.meaning(one, other);
        // What failed may itself have been a removal.
        !taboo.is_wanted
            && negation::takes_away(text, source, &mut cosine)
            && !negation::opens_with_removal(source, &mut cosine)
    }

    fn words(&self, one: &Terms, other: &Terms) -> f32 {
        closeness::shared_words(one, other, |term| self.rarity.weight(term))
    }

    fn meaning(&mut self, one: &str, other: &str) -> Option<f32> {
        Some(cosine(&self.vector(one)?, &self.vector(other)?))
    }

    fn vector(&mut self, text: &str) -> Option<Vector> {
        let model = self.model.as_ref()?;
        Some(*self.vectors.entry(text.to_owned()).or_insert_with(|| model.embed_limited(text, TOKENS)))
    }
}
