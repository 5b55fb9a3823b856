//! Scores the candidates by BM25, meaning and literal matches, and turns the best into hits.

use anyhow::Result;
use ctx_embed::Vector;
use ctx_text::request;
use ctx_text::terms::{self, Term};
use rustc_hash::FxHashSet;

use super::candidates::candidates;
use super::literal::{Literal, folded, literals};
use super::{Evidence, Hit, Query, forms, snippet};
use crate::Time;
use crate::index::cache::passage::PassageId;
use crate::index::cache::vocabulary::{self, TermNumber, TermUsage};
use crate::index::cache::{Index, SettledNote, Sql, View};
use crate::store::note::{self, Kind};

/// The rest of a longer query is not read.
const QUERY_BYTES: usize = 8 << 10;
const QUERY_TERMS: usize = 128;

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// The part of words in a score, beside meaning.
const WORDS: f32 = 0.27;
/// Words count in full only from this share of the query's weight on: the best of some poor matches is still poor.
const GOOD_MATCH: f32 = 0.6;
/// Two passages are near-duplicates if they have this share of their terms in common.
const DUPLICATE: f32 = 0.9;

/// The query's terms, weighed over all the indexes together so that their scores compare.
pub struct Weights {
    /// Sorted.
    pub terms: Vec<Term>,
    pub idf: Vec<f32>,
    passages: usize,
    mean_length: f32,
}

struct Scored {
    index: usize,
    id: PassageId,
    text: String,
    skip: usize,
    terms: Vec<TermNumber>,
    bm25: f32,
    evidence: Evidence,
    /// 1 if it holds the whole query, else the share of the query that its literal matches weigh.
    literal: f32,
    score: f32,
}

/// Searches the indexes as they are, by words and, given the query's vector, by meaning.
pub fn rank(indexes: &[Index], query: &Query, vector: Option<&Vector>) -> Result<Vec<Hit>> {
    let _frozen = indexes.iter().map(Index::freeze).collect::<Result<Vec<_>>>()?;
    let text = &query.text[..query.text.floor_char_boundary(QUERY_BYTES)];
    let (weights, usages) = Weights::of(text, indexes)?;
    let literals = literals(text);
    // Punctuation and stop words have no meaning to go by, and to this model all text in another script is alike.
    let (latin, other): (Vec<_>, Vec<_>) =
        text.chars().filter(|c| c.is_alphabetic()).partition(|c| *c < '\u{250}');
    let vector = vector.filter(|_| !weights.terms.is_empty() && latin.len() > other.len());
    let mut scored = Vec::new();
    for (number, index) in indexes.iter().enumerate() {
        scored.extend(index.read(|view| {
            let usages = &usages[number];
            let frequencies: Vec<_> = usages.iter().map(holding).collect();
            let ids = candidates(view, query, &weights, &frequencies, &literals, vector)?;
            let score = |id| score(view, number, id, &weights, usages, &literals, vector).transpose();
            ids.into_iter().filter_map(score).collect::<Result<Vec<_>>>()
        })?);
    }
    fuse(&mut scored, &weights);
    scored.retain(|passage| query.quick || is_relevant(passage, &weights));
    scored.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.text.cmp(&b.text)));
    let mut seen = FxHashSet::default();

    // A note's standing only lowers its score, so the rest need not be read once enough are ahead of them.
    let mut best: Vec<(Scored, SettledNote)> = Vec::new();
    for mut passage in scored {
        if best.len() >= query.limit && best.last().is_none_or(|last| last.0.score > passage.score) {
            break;
        }
        let (index, note) = (&indexes[passage.index], (passage.index, passage.id.note()));
        if seen.contains(&note) {
            continue;
        }
        let Some(entry) = index.read(|view| view.entry(passage.id.note()))? else { continue };
        if says_nothing(&passage, entry.note.kind) {
            continue;
        }
        seen.insert(note);
        passage.score *= standing(&entry, index.workspace().env.now());
        let new = (passage, entry);
        let place = best.partition_point(|known| order(known, &new).is_le());
        if !best[..place].iter().any(|known| is_duplicate(known, &new)) {
            best.retain(|known| !is_duplicate(known, &new));
            best.insert(place, new);
            best.truncate(query.limit);
        }
    }
    if let Some(vector) = vector {
        for (passage, _) in &mut best {
            let first = indexes[passage.index].read(|view| view.first_vector(passage.id.note()))?;
            passage.evidence.opening = first.map(|first| ctx_embed::cosine(vector, &first));
        }
    }
    let hit = |(passage, entry): (Scored, SettledNote)| Hit {
        snippet: snippet::snippet(&passage.text, passage.skip, &weights, &literals),
        passage: passage.text.get(passage.skip..).unwrap_or_default().trim().to_owned(),
        score: passage.score,
        evidence: passage.evidence,
        note: entry.note,
        origin: entry.origin,
        is_superseded: entry.is_superseded,
    };
    Ok(best.into_iter().map(hit).collect())
}

impl Weights {
    /// Also gives, for each index, how it uses each term.
    fn of(text: &str, indexes: &[Index]) -> Result<(Self, Vec<Vec<Option<TermUsage>>>)> {
        let mut seen = FxHashSet::default();
        let mut terms: Vec<_> = terms::in_order(text).into_iter().filter(|term| seen.insert(*term)).collect();
        terms.truncate(QUERY_TERMS);
        forms::add(text, indexes, &mut terms)?;
        terms.sort_unstable();
        let (mut passages, mut length, mut usages) = (0, 0, Vec::new());
        for index in indexes {
            let (totals, own) = index.read(|view| {
                Ok((view.totals()?, terms.iter().map(|term| view.usage(*term)).collect::<Result<Vec<_>>>()?))
            })?;
            (passages, length) = (passages + totals.0, length + totals.1);
            usages.push(own);
        }
        let idf = |term: usize| {
            let holding = usages.iter().map(|own| holding(&own[term])).sum::<usize>().max(1) as f32;
            terms::rarity(holding, passages as f32).max(0.01)
        };
        let idf = (0..terms.len()).map(idf).collect();
        Ok((
            Self { terms, idf, passages, mean_length: length.max(1) as f32 / passages.max(1) as f32 },
            usages,
        ))
    }

    pub fn position(&self, term: &Term) -> Option<usize> {
        self.terms.binary_search(term).ok()
    }

    pub fn bm25(&self, term: usize, count: usize, length: usize) -> f32 {
        let count = count as f32;
        self.idf[term] * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length as f32 / self.mean_length))
    }

    fn share(&self, weight: f32) -> f32 {
        weight / self.idf.iter().sum::<f32>().max(f32::MIN_POSITIVE)
    }
}

fn holding(usage: &Option<TermUsage>) -> usize {
    usage.map_or(0, |usage| usage.passages)
}

fn score(
    view: &View,
    index: usize,
    id: PassageId,
    weights: &Weights,
    usages: &[Option<TermUsage>],
    literals: &[Literal],
    vector: Option<&Vector>,
) -> Result<Option<Scored>> {
    let sql = "SELECT key, skip, terms, text FROM passages WHERE passage = ?";
    let Some((key, skip, terms, text)) =
        view.db.row(sql, [id.0], |row| <(i64, u32, Vec<u8>, String)>::try_from(row))?
    else {
        return Ok(None);
    };
    let mut terms = vocabulary::decode(&terms)?;
    let count = |term: usize| {
        let Some(TermUsage { number, .. }) = usages[term] else { return 0 };
        terms[terms.partition_point(|own| *own < number)..].iter().take_while(|own| **own == number).count()
    };
    let (mut bm25, mut evidence) = (0.0, Evidence::default());
    for (term, count) in (0..usages.len()).map(count).enumerate().filter(|(_, count)| *count > 0) {
        bm25 += weights.bm25(term, count, terms.len());
        evidence.weight += weights.idf[term];
        evidence.terms += 1;
    }
    evidence.share = weights.share(evidence.weight).min(1.0);
    if let Some(vector) = vector {
        evidence.cosine = view.vector(key)?.map(|own| ctx_embed::cosine(vector, &own));
    }
    let folded = std::cell::LazyCell::new(|| folded(&text));
    let mut literal = 0.0_f32;
    for known in literals {
        if known.terms.iter().filter_map(|term| weights.position(term)).all(|term| count(term) > 0)
            && known.is_in(&folded)
        {
            let weight =
                known.terms.iter().filter_map(|term| Some(weights.idf[weights.position(term)?])).sum();
            literal = if known.is_whole_query { 1.0 } else { literal.max(0.9 * weights.share(weight)) };
            evidence.exact = true;
            if known.is_whole_query {
                break;
            }
        }
    }
    terms.dedup();
    Ok(Some(Scored { index, id, text, skip: skip as usize, terms, bm25, evidence, literal, score: 0.0 }))
}

/// Whatever holds the whole query scores above a half, and everything else below.
fn fuse(scored: &mut [Scored], weights: &Weights) {
    let good_bm25 = (GOOD_MATCH * weights.idf.iter().sum::<f32>()).max(f32::MIN_POSITIVE);
    let best_cosine = scored.iter().filter_map(|passage| passage.evidence.cosine).reduce(f32::max);
    let best_bm25 = scored.iter().map(|passage| passage.bm25).fold(good_bm25, f32::max);
    for passage in scored {
        let words = passage.bm25 / best_bm25;
        passage.evidence.among = weights.passages;
        // A passage that waits for its vector is taken to be as close as its words suggest.
        let cosine = passage.evidence.cosine.unwrap_or(words * best_cosine.unwrap_or(1.0).max(0.4));
        let fused = WORDS * words + (1.0 - WORDS) * cosine.max(0.0);
        passage.score = match passage.literal {
            1.0 => 0.6 + 0.4 * fused,
            part => 0.5 * (fused + 0.3 * part * (1.0 - fused)),
        };
    }
}

/// Whether a passage is about the query at all.
fn is_relevant(passage: &Scored, weights: &Weights) -> bool {
    let Evidence { cosine, share, terms, .. } = passage.evidence;
    // The more passages there are, the closer one comes to any query by chance.
    let chance = (0.16 + 0.02 * (weights.passages as f32).ln()).max(0.24);
    passage.literal >= 0.25
        || match cosine {
            Some(cosine) => share >= 0.6 || cosine + 0.5 * share * share >= chance,
            None => share >= 0.34 || terms >= weights.terms.len().div_ceil(2).clamp(1, 3),
        }
}

/// A ledger's bare headings and a conversation's "ok" are a little like any query, and answer none.
fn says_nothing(passage: &Scored, kind: Kind) -> bool {
    let text = passage.text.get(passage.skip..).unwrap_or_default().trim();
    match kind {
        Kind::Ledger => text.lines().all(|line| line.trim().is_empty() || line.starts_with('#')),
        Kind::Session => {
            passage.evidence.terms == 0
                && passage.literal < 1.0
                && (request::is_bare(text) || request::is_chore(text))
        }
        _ => false,
    }
}

/// How much of its score a note keeps: less if it was superseded or is nearly empty, and a little less with age.
fn standing(entry: &SettledNote, now: Time) -> f32 {
    let note = &entry.note;
    let ages = matches!(note.kind, Kind::Handoff | Kind::Session | Kind::Plan | Kind::Ledger);
    let days = note.date.filter(|_| ages).map_or(0, |date| (now - date).num_days().max(0)) as f32;
    let place = if entry.is_superseded || note::is_stub(note) { 0.9 } else { 1.0 };
    place * (1.0 - 0.06 * days / (days + 180.0))
}

/// Best first, then newest. The path makes the order the same after a rebuild.
fn order(a: &(Scored, SettledNote), b: &(Scored, SettledNote)) -> std::cmp::Ordering {
    let newest =
        || (b.1.note.date, &b.1.note.path, &b.1.note.id).cmp(&(a.1.note.date, &a.1.note.path, &a.1.note.id));
    b.0.score.total_cmp(&a.0.score).then_with(newest)
}

/// The same words with another outcome, or in another project, are news.
fn is_duplicate(a: &(Scored, SettledNote), b: &(Scored, SettledNote)) -> bool {
    let (ours, theirs) = (&a.0.terms, &b.0.terms);
    let shared = || ours.iter().filter(|term| theirs.binary_search(term).is_ok()).count();
    let is_alike =
        |shared: usize| shared as f32 >= DUPLICATE * (ours.len() + theirs.len() - shared).max(1) as f32;
    (a.0.index, a.1.note.outcome, &a.1.origin) == (b.0.index, b.1.note.outcome, &b.1.origin)
        && is_alike(shared())
}
