//! Whether a part of a step says what a source forbids.

use anyhow::Result;
use ctx_embed::{Embedder, Vector, cosine};
use ctx_text::terms::Term;
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{Against, Finding};
use super::guard::{self, Guard};
use super::likeness::Rarity;
use super::shell;
use super::stance::{self, Part};
use crate::index::cache::{Index, Sql};

/// The share of a taboo's words, by weight, that a step must hold to be looked at.
const COVERED: f32 = 0.45;
/// The mean of that share and the cosine at which it is flagged.
const FLAGGED: f32 = 0.69;
const EMBEDDED: usize = 3;

/// What a step must not say.
pub struct Taboo {
    pub part: Part,
    /// Its source's place among the sources.
    pub source: usize,
    kind: Against,
    /// What else the source names, which tells whether a step is about the same matter.
    context: Vec<Term>,
    guard: Option<Guard>,
}

impl Taboo {
    pub fn new(part: &Part, finding: &Finding, source: usize) -> Self {
        let mut context = stance::whole_terms(&finding.text);
        context.retain(|term| !part.terms.contains(term));
        let guard = (!part.affirmed).then(|| Guard::named_in(part)).flatten();
        Self { part: part.clone().reversed(), source, kind: finding.kind, context, guard }
    }
}

pub struct Judge {
    rarity: Rarity,
    model: Option<Embedder>,
    vectors: FxHashMap<String, Vector>,
}

impl Judge {
    /// A word that the plan and the project's notes use all the time tells little.
    pub fn new(
        index: &Index,
        steps: &[Vec<Term>],
        taboos: &[Taboo],
        model: Option<Embedder>,
    ) -> Result<Self> {
        let mut rarity = Rarity::default();
        let in_plan: FxHashSet<_> = steps.iter().flatten().copied().collect();
        let touched =
            taboos.iter().filter(|taboo| taboo.part.terms.iter().any(|term| in_plan.contains(term)));
        let terms: FxHashSet<_> =
            touched.flat_map(|taboo| &taboo.part.terms).chain(&in_plan).copied().collect();
        let (passages, counts) = index.read(|view| {
            let count = |term: &Term| {
                Ok((*term, view.db.value("SELECT passages FROM terms WHERE term = ?", [term])?.unwrap_or(0)))
            };
            Ok((view.totals()?.0, terms.iter().map(count).collect::<Result<Vec<_>>>()?))
        })?;
        rarity.add(passages as u32, counts);
        Ok(Self { rarity, model, vectors: FxHashMap::default() })
    }

    /// The sources that this part of a step goes against, each with a score. `step` holds the terms of all its parts.
    pub fn breaches<'a>(
        &mut self,
        part: &Part,
        step: &[Term],
        taboos: impl Iterator<Item = &'a Taboo>,
    ) -> Vec<(f32, usize)> {
        let commands = ctx_text::markdown::code_spans(&part.text).filter(|span| guard::is_command(span));
        let calls: Vec<_> = commands.flat_map(shell::calls).collect();
        let is_only_command = !calls.is_empty() && part.text.starts_with('`') && part.text.ends_with('`');
        let (mut breaches, mut candidates) = (Vec::new(), Vec::new());
        for taboo in taboos {
            let cover = self.cover(&taboo.part.terms, &part.terms);
            match &taboo.guard {
                // A command is told from its neighbours by a flag, which neither words nor meaning weigh enough.
                Some(guard @ Guard::Command(_)) if !calls.is_empty() => breaches
                    .extend((cover >= COVERED && guard.stops_command(&calls)).then_some((1.0, taboo.source))),
                _ if !is_only_command && cover >= COVERED && self.is_telling(taboo, part, step) => {
                    candidates.push((cover, taboo))
                }
                _ => {}
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (cover, taboo) in candidates.into_iter().take(EMBEDDED) {
            let by_words = 0.35 * cover + 0.5 * self.cover(&part.terms, &taboo.part.terms);
            let score = (cover + self.cosine(&part.text, &taboo.part.text).unwrap_or(by_words)) / 2.0;
            // The more of the source's rare words there are, the less its exact wording matters.
            let rich = self.weight(&taboo.part.terms, Some(&part.terms)) >= 1.25;
            breaches.extend(
                (score >= if rich { FLAGGED - 0.07 } else { FLAGGED }).then_some((score, taboo.source)),
            );
        }
        breaches
    }

    /// Whether the shared words are enough to say that the step is about the source's matter.
    fn is_telling(&self, taboo: &Taboo, part: &Part, step: &[Term]) -> bool {
        let shared = self.weight(&taboo.part.terms, Some(&part.terms));
        let is_in_context = self.weight(&taboo.context, Some(step)) >= 0.6;
        // `to-kimi.ts` is not `to-gemini.ts`, however much else they share.
        let mut names = ctx_text::markdown::code_spans(&taboo.part.text).map(stance::whole_terms).peekable();
        if names.peek().is_some() && !names.any(|name| name.iter().all(|term| part.terms.contains(term))) {
            return false;
        }
        // A few words from a long text mean what the rest of it makes them mean.
        let stands_alone = |longest: usize| {
            taboo.kind == Against::Failure || taboo.context.len() <= longest || is_in_context
        };
        match taboo.part.terms.len() {
            1 => shared >= 0.55 && (stands_alone(6) || taboo.part.text.starts_with('`')),
            2 => shared >= 0.85 && stands_alone(10),
            _ => shared >= 0.85,
        }
    }

    fn weight(&self, terms: &[Term], among: Option<&[Term]>) -> f32 {
        let present = terms.iter().filter(|term| among.is_none_or(|among| among.binary_search(term).is_ok()));
        present.map(|term| self.rarity.share(*term)).sum()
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
}
