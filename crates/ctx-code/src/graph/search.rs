//! Finding definitions by name or by what they do.
//!
//! Words pick the files, then the symbols in them. The model only orders the best few, so nothing has to be embedded
//! beforehand and the cost does not grow with the repository.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use ctx_embed::{Embedder, cosine};
use ctx_text::words;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Definition, Graph, Symbol, SymbolId, SymbolKind};
use crate::index::FileId;
use crate::index::terms::{self, Term};

pub const MAX_TEXT_BYTES: usize = 2000;
const MAX_FILES: usize = 80;
/// Each takes about two milliseconds to embed.
const MAX_EMBEDDED: usize = 96;
const EMBEDDED_TOKENS: usize = 48;
/// A word of the name says what a symbol is; one in its body, only what it touches.
const NAME_WEIGHT: f32 = 3.0;
const DOCUMENTATION_WEIGHT: f32 = 1.5;
const CONTEXT_WEIGHT: f32 = 0.7;
const BODY_WEIGHT: f32 = 0.6;
const MEANING_SHARE: f32 = 0.7;
/// Unrelated texts stay below this cosine.
const RELATED: f32 = 0.25;
const TEST_FACTOR: f32 = 0.5;

pub struct Query<'a> {
    pub text: &'a str,
    pub limit: usize,
    /// Empty for all.
    pub kinds: &'a [SymbolKind],
}

#[derive(Debug, Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub definition: Definition,
    /// From 0 to 1. An exact name has 1.
    pub score: f32,
}

/// `embedder` is called only if the text is not plainly a name.
pub fn search(graph: &Graph, query: &Query, embedder: impl FnOnce() -> Option<Embedder>) -> Result<Vec<Hit>> {
    let text = query.text.trim();
    ensure!(!text.is_empty(), "there is nothing to look for; give a name or a description");
    ensure!(text.len() <= MAX_TEXT_BYTES, "the text is longer than {MAX_TEXT_BYTES} bytes; shorten it");
    let is_wanted = |id: &SymbolId| {
        !graph.is_private(*id) && (query.kinds.is_empty() || query.kinds.contains(&graph.symbol(*id).kind))
    };
    let is_name = !text.contains(char::is_whitespace);

    let mut exact: Vec<_> =
        graph.definitions(text).into_iter().filter(is_wanted).map(|id| (id, 1.0)).collect();
    let mut scored = by_words(graph, text);
    scored.retain(|(id, _)| is_wanted(id));
    if is_name && exact.is_empty() {
        let spelt = by_spelling(graph, text).into_iter().filter(|(id, _)| is_wanted(id));
        exact.extend(spelt);
    }
    if is_name && !exact.is_empty() {
        // Beside a name that exists, only similar names are of interest.
        let wanted = term_list(text);
        scored.retain(|(id, _)| term_list(&graph.symbol(*id).name).iter().any(|term| wanted.contains(term)));
    } else if let Some(embedder) = embedder() {
        scored = by_meaning(graph, &embedder, text, scored, is_wanted);
    }

    let wants_tests = term_list(text).contains(&terms::word("test"));
    let mut best: FxHashMap<SymbolId, f32> =
        scored.into_iter().map(|(id, score)| (id, 0.9 * score)).collect();
    for (id, score) in &exact {
        best.entry(*id).and_modify(|known| *known = known.max(*score)).or_insert(*score);
    }
    let mut ranked: Vec<_> = best.into_iter().collect();
    for (_, score) in
        ranked.iter_mut().filter(|(id, score)| *score < 1.0 && !wants_tests && graph.is_test(*id))
    {
        *score *= TEST_FACTOR;
    }
    // The bits of positive floats sort as the floats do.
    ranked.sort_by_cached_key(|(id, score)| (Reverse(score.to_bits()), graph.is_test(*id), *id));
    ranked.truncate(query.limit);
    Ok(ranked.into_iter().map(|(id, score)| Hit { definition: graph.describe(id), score }).collect())
}

fn term_list(text: &str) -> Vec<Term> {
    let mut list = Vec::new();
    terms::each(text, |term| list.push(term));
    list.sort_unstable();
    list.dedup();
    list
}

/// Best first, with scores up to 1.
fn by_words(graph: &Graph, text: &str) -> Vec<(SymbolId, f32)> {
    let wanted = term_list(text);
    let files = graph.index.files();
    let counts = graph.index.term_counts(&wanted);
    // A word that every file has still tells their symbols apart, so its files count twice.
    let rarity = |found: usize| ctx_text::terms::rarity(found as f32, (files.len() + found) as f32);
    let rarity: Vec<f32> = counts.iter().map(|found| rarity(found.len())).collect();
    let test_factor =
        |is_test| if is_test && !wanted.contains(&terms::word("test")) { TEST_FACTOR } else { 1.0 };

    let mut file_scores: FxHashMap<FileId, f32> = FxHashMap::default();
    for (found, rarity) in counts.iter().zip(&rarity) {
        for (file, count) in found.iter().filter(|(file, _)| files[*file].language.is_some()) {
            *file_scores.entry(*file).or_default() +=
                rarity * saturate(*count as f32) * test_factor(files[*file].is_test());
        }
    }
    let mut best_files: Vec<_> = file_scores.into_iter().collect();
    best_files.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));

    let mut scored = Vec::new();
    for (file, _) in best_files.into_iter().take(MAX_FILES) {
        let (lines, path) = (graph.index.term_lines(file, &wanted), term_list(graph.path(file)));
        for (id, symbol) in graph.symbols_in(file) {
            let within = |lines: &Vec<u32>| {
                lines.partition_point(|line| *line <= symbol.end_line)
                    - lines.partition_point(|line| *line < symbol.start_line)
            };
            let counts: Vec<usize> = lines.iter().map(within).collect();
            if counts.iter().any(|count| *count > 0) {
                let weights = weigh(symbol, &path, &wanted, &counts);
                scored.push((id, weights.zip(&rarity).map(|(weight, rarity)| weight * rarity).sum::<f32>()));
            }
        }
    }
    let adjusted = |(id, score): &(SymbolId, f32)| score * test_factor(graph.is_test(*id));
    scored.sort_by(|a, b| adjusted(b).total_cmp(&adjusted(a)));
    let top = scored.iter().map(|(_, score)| *score).fold(f32::EPSILON, f32::max);
    scored.into_iter().map(|(id, score)| (id, score / top)).collect()
}

/// How much each wanted term says about a symbol.
fn weigh(symbol: &Symbol, path: &[Term], wanted: &[Term], counts: &[usize]) -> impl Iterator<Item = f32> {
    let name = term_list(&symbol.name);
    let documentation = term_list(symbol.documentation.as_deref().unwrap_or_default());
    let context =
        term_list(&format!("{} {}", symbol.container.as_deref().unwrap_or_default(), symbol.signature));
    let covered = name.iter().filter(|term| wanted.contains(term)).count() as f32 / name.len().max(1) as f32;
    let length = 1.0 + (symbol.end_line - symbol.start_line) as f32 / 30.0;
    wanted.iter().zip(counts).map(move |(term, count)| {
        let weight = |has: bool, weight: f32| if has { weight } else { 0.0 };
        let named = weight(name.contains(term), NAME_WEIGHT * (0.6 + 0.4 * covered));
        let described = weight(documentation.contains(term), DOCUMENTATION_WEIGHT);
        let placed = weight(context.contains(term) || path.contains(term), CONTEXT_WEIGHT);
        saturate(named + described + placed + BODY_WEIGHT * (*count as f32 / length).min(2.0))
    })
}

fn saturate(count: f32) -> f32 {
    count / (count + 2.0)
}

/// Names in another letter case, names that hold the text, and names a typo away.
fn by_spelling(graph: &Graph, text: &str) -> Vec<(SymbolId, f32)> {
    let fold = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let wanted = fold(text);
    let closeness = |name: String| match name.contains(&wanted) {
        true if wanted.len() >= 3 || name == wanted => {
            Some(0.7 + 0.29 * wanted.len() as f32 / name.len().max(1) as f32)
        }
        _ if wanted.len() >= 5 && name.len().abs_diff(wanted.len()) <= 1 => {
            (strsim::osa_distance(&name, &wanted) == 1).then_some(0.91)
        }
        _ => None,
    };
    graph.index.expect_outlines(0..graph.index.files().len());
    all_symbols(graph).filter_map(|id| Some((id, closeness(fold(&graph.symbol(id).name))?))).collect()
}

fn all_symbols<'a>(graph: &'a Graph) -> impl Iterator<Item = SymbolId> + 'a {
    graph.index.files().iter().flat_map(|file| graph.symbols_in(file.id)).map(|(id, _)| id)
}

fn by_meaning(
    graph: &Graph,
    embedder: &Embedder,
    text: &str,
    mut scored: Vec<(SymbolId, f32)>,
    is_wanted: impl Fn(&SymbolId) -> bool,
) -> Vec<(SymbolId, f32)> {
    scored.truncate(MAX_EMBEDDED);
    // Where few symbols share a word with the text, others get the spare places: first their neighbours.
    let neighbours: Vec<_> =
        scored.iter().flat_map(|(id, _)| graph.symbols_in(id.file)).map(|(id, _)| id).collect();
    let mut others =
        neighbours.into_iter().chain(all_symbols(graph)).filter(|id| is_wanted(id) && !graph.is_test(*id));
    while scored.len() < MAX_EMBEDDED
        && let Some(id) = others.next()
    {
        if scored.iter().all(|(known, _)| *known != id) {
            scored.push((id, 0.0));
        }
    }
    let meaning = embedder.embed(text);
    let descriptions: Vec<String> = scored.iter().map(|(id, _)| in_words(graph.symbol(*id))).collect();
    let vectors = embedder.embed_all(&descriptions, EMBEDDED_TOKENS);
    let blend = |((id, words), vector): ((SymbolId, f32), _)| {
        let closeness = cosine(&meaning, &vector).max(0.0);
        (words > 0.0 || closeness >= RELATED)
            .then_some((id, MEANING_SHARE * closeness + (1.0 - MEANING_SHARE) * words))
    };
    scored.into_iter().zip(vectors).filter_map(blend).collect()
}

/// A symbol as prose, which is what the model was trained on.
fn in_words(symbol: &Symbol) -> String {
    let spaced = |code: &str| {
        let mut parts = Vec::new();
        words::split(code, |word| parts.push(word.to_owned()));
        parts.join(" ")
    };
    let about = symbol.documentation.clone().unwrap_or_else(|| spaced(&symbol.signature));
    format!("{}: {about}", spaced(&symbol.qualified_name()))
}
