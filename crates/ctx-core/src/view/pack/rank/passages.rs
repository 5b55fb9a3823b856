//! Scores the passages of the files that were read.

use ctx_code::index::Purpose;
use ctx_syntax::{Outline, SymbolKind};
use rustc_hash::FxHashMap;

use super::files::Overlap;
use super::links::references;
use super::signals::{OfPassage, PassageSignals, rarity, saturate};
use super::{Candidate, CodePassage, Inputs};
use crate::view::pack::query::Clues;

/// The usual lines in a passage, and in a definition.
const USUAL_PASSAGE: f32 = 10.0;
const USUAL_DEFINITION: f32 = 30.0;
/// Naming a definition of this many lines says little about any one passage of it.
const LONG_DEFINITION: u32 = 100;

/// The signals that one file gives by itself.
pub fn score(inputs: &Inputs, rarities: &[f32], candidate: &mut Candidate) {
    if candidate.passages.is_empty() {
        return;
    }
    add_text(inputs, rarities, candidate);
    add_surroundings(&mut candidate.passages);
    let outline = candidate.outlined.then(|| inputs.index.outline(candidate.file));
    if let Some(outline) = outline {
        add_definitions(inputs, rarities, outline, &mut candidate.passages);
    }
    for rare in inputs.rare.iter().filter(|rare| !rare.is_common) {
        let here = rare.files.iter().filter(|found| found.file == candidate.file);
        let definitions = here.flat_map(|found| &found.definitions);
        for (first, last) in definitions.filter(|(first, last)| last - first < LONG_DEFINITION) {
            for passage in candidate.passages.iter_mut().filter(|p| *first <= p.end && p.start <= *last) {
                passage.signals.raise(OfPassage::DefinesRare, rare.sureness);
            }
        }
    }
    for mention in inputs.query.mentions.iter().filter(|mention| mention.file == candidate.file) {
        let name = |passage: &CodePassage| Some(&outline?.symbols[passage.symbol? as usize].name);
        for passage in &mut candidate.passages {
            let at_line = mention.line.is_some_and(|line| (passage.start..=passage.end).contains(&line));
            let pointed = match &mention.function {
                Some(function) if name(passage) == Some(function) => {
                    if at_line {
                        1.0
                    } else {
                        0.7
                    }
                }
                Some(_) => 0.3 * f32::from(at_line),
                None => f32::from(at_line),
            };
            passage.signals.raise(OfPassage::Pointed, pointed * mention.strength);
        }
    }
}

fn add_text(Inputs { index, query, .. }: &Inputs, rarities: &[f32], candidate: &mut Candidate) {
    let passages = &mut candidate.passages;
    let length = |passage: &CodePassage| (passage.end + 1 - passage.start) as f32;
    let passage_at: Vec<_> =
        passages.iter().enumerate().flat_map(|(place, p)| (p.start..=p.end).map(move |_| place)).collect();
    // A definition is known by its first passage. Text outside any definition stands alone.
    let mut firsts = FxHashMap::default();
    let definition_of: Vec<_> = (passages.iter().enumerate())
        .map(|(place, passage)| passage.symbol.map_or(place, |symbol| *firsts.entry(symbol).or_insert(place)))
        .collect();
    let mut definition_lengths = vec![0.0; passages.len()];
    passages
        .iter()
        .zip(&definition_of)
        .for_each(|(passage, first)| definition_lengths[*first] += length(passage));

    let mut term_lines = index.term_lines(candidate.file, &query.terms);
    term_lines.iter_mut().for_each(|lines| lines.retain(|line| *line as usize <= passage_at.len()));
    add_lines(query, rarities, &term_lines, &passage_at, passages);

    let mut definition_scores = vec![(0.0, 0.0); passages.len()];
    for (term, lines) in term_lines.iter().enumerate().filter(|(_, lines)| !lines.is_empty()) {
        let (weights, worth) = (query.weights[term], rarities[term]);
        let places: Vec<_> = lines.iter().map(|line| passage_at[*line as usize - 1]).collect();
        let runs = || places.chunk_by(|a, b| a == b);
        let worth_in_file = rarity(runs().count(), passages.len()) * worth.sqrt();
        for run in runs() {
            let passage = &mut passages[run[0]];
            let value = saturate(run.len() as f32, 0.5 + 0.5 * length(passage) / USUAL_PASSAGE);
            passage.signals[OfPassage::Text] += weights.all * worth * value;

            passage.signals[OfPassage::TextInFile] += weights.all * worth_in_file * value;
            passage.signals[OfPassage::HeadInFile] += weights.head * worth_in_file * value;
            passage.signals[OfPassage::ProseInFile] += weights.prose * worth_in_file * value;
            passage.signals[OfPassage::EarlyInFile] += weights.early * worth_in_file * value;
        }
        let mut definitions: Vec<_> = places.iter().map(|place| definition_of[*place]).collect();
        definitions.sort_unstable();
        for run in definitions.chunk_by(|a, b| a == b) {
            let value =
                worth_in_file * saturate(run.len() as f32, definition_lengths[run[0]] / USUAL_DEFINITION);
            definition_scores[run[0]].0 += weights.all * value;
            definition_scores[run[0]].1 += weights.head * value;
        }
    }
    for (passage, first) in passages.iter_mut().zip(definition_of) {
        (passage.signals[OfPassage::Definition], passage.signals[OfPassage::DefinitionHead]) =
            definition_scores[first];
    }
}

/// The task's terms that stand together in one line.
fn add_lines(
    query: &Clues,
    rarities: &[f32],
    term_lines: &[Vec<u32>],
    passage_at: &[usize],
    passages: &mut [CodePassage],
) {
    for &(first, second) in &query.pairs {
        let shared = term_lines[first].iter().filter(|line| term_lines[second].binary_search(line).is_ok());
        let mut places: Vec<_> = shared.map(|line| passage_at[*line as usize - 1]).collect();
        places.dedup();
        for place in &places {
            passages[*place].signals[OfPassage::Pairs] +=
                rarity(places.len(), passages.len()) * (rarities[first] + rarities[second]).sqrt();
        }
    }
    let mut matches = vec![0.0; passage_at.len()];
    for ((lines, weights), rarity) in term_lines.iter().zip(&query.weights).zip(rarities) {
        lines.chunk_by(|a, b| a == b).for_each(|run| matches[run[0] as usize - 1] += weights.all * rarity);
    }
    for (value, place) in matches.into_iter().zip(passage_at) {
        passages[*place].signals.raise(OfPassage::BestLine, value);
    }
}

fn add_surroundings(passages: &mut [CodePassage]) {
    let scores: Vec<_> = passages.iter().map(|passage| passage.signals[OfPassage::TextInFile]).collect();
    for (place, passage) in passages.iter_mut().enumerate() {
        passage.signals[OfPassage::Before] = place.checked_sub(1).map_or(0.0, |before| scores[before]);
        passage.signals[OfPassage::After] = scores.get(place + 1).copied().unwrap_or(0.0);
        let around = place.saturating_sub(6)..scores.len().min(place + 7);
        let faded = around.map(|other| scores[other] * 0.88_f32.powi(other.abs_diff(place) as i32));
        passage.signals[OfPassage::Nearby] = faded.fold(0.0, f32::max);
    }
}

fn add_definitions(
    Inputs { index, query, .. }: &Inputs,
    rarities: &[f32],
    outline: &Outline,
    passages: &mut [CodePassage],
) {
    let named = |name: &str| query.names.get(name).copied().unwrap_or(0.0);
    let overlap = |name: &str| Overlap::of(name, query, |place| rarities[place]);
    let share = |name: &String| {
        query
            .names
            .get(name)
            .map_or(0.0, |sureness| sureness / index.files_defining(name).len().max(1) as f32)
    };
    let shares: Vec<_> = outline.names.iter().map(share).collect();
    for passage in passages.iter_mut() {
        let used = references(outline, passage).iter().map(|used| shares[used.name as usize]);
        passage.signals[OfPassage::References] = (used.len() as f32).ln_1p();
        passage.signals[OfPassage::UsesNamed] = used.fold(0.0, f32::max);
        let lines = passage.start..=passage.end;
        let signals = &mut passage.signals;
        let Some(symbol) = passage.symbol.map(|symbol| &outline.symbols[symbol as usize]) else {
            let imports = outline.imports.iter().any(|import| lines.contains(&import.line));
            signals[OfPassage::Loose] = 1.0;
            signals[OfPassage::Imports] = f32::from(imports);
            passage.is_imports =
                imports && !outline.symbols.iter().any(|symbol| lines.contains(&symbol.line));
            continue;
        };
        signals[OfPassage::Type] = f32::from(symbol.kind.is_type());
        signals[OfPassage::Data] =
            f32::from(matches!(symbol.kind, SymbolKind::Constant | SymbolKind::Variable));
        signals[OfPassage::Member] = f32::from(symbol.container.is_some());
        let length = (symbol.end_line.saturating_sub(symbol.start_line) + 1) as f32;
        signals[OfPassage::DefinitionSize] = length.ln();
        signals[OfPassage::PlaceInDefinition] =
            passage.start.saturating_sub(symbol.start_line) as f32 / length;
        let name = overlap(&symbol.name);
        signals[OfPassage::NameHead] = name.head;
        signals[OfPassage::NameCover] = name.cover;
        signals[OfPassage::Named] = named(&symbol.name);
        let parent = symbol.parent.map(|parent| &outline.symbols[parent as usize].name);
        if let Some(container) = symbol.container.as_ref().or(parent) {
            signals[OfPassage::Container] = overlap(container).cover;
            signals[OfPassage::ContainerNamed] = named(container);
        }

        signals[OfPassage::Opens] = f32::from(lines.contains(&symbol.line));
        signals[OfPassage::Closes] = f32::from(lines.contains(&symbol.end_line));
        signals[OfPassage::Test] = f32::from(symbol.test && !query.asks_for.contains(&Purpose::Test));
    }
    // A definition too short for a passage of its own.
    for symbol in outline.symbols.iter().filter(|symbol| !symbol.local) {
        if let Some(passage) = at_line(passages, symbol.line) {
            passage.signals.raise(OfPassage::Named, named(&symbol.name));
        }
    }
}

/// Turns the scores of matches into shares of the best in any file.
pub fn compare(inputs: &Inputs, candidates: &mut [Candidate]) {
    use OfPassage::*;
    let (mut best, mut best_source) = (PassageSignals::NONE, PassageSignals::NONE);
    for candidate in &*candidates {
        let mut own = PassageSignals::NONE;
        candidate.passages.iter().for_each(|passage| own.raise_to(&passage.signals));
        best.raise_to(&own);
        // Source files set the scale, as for whole files.
        if inputs.index.file(candidate.file).purpose() == Purpose::Source {
            best_source.raise_to(&own);
        }
    }
    let of_text = [Text, TextInFile, HeadInFile, ProseInFile, EarlyInFile, Pairs, BestLine];
    for signal in of_text.into_iter().chain([Definition, DefinitionHead, Before, After, Nearby, NameHead]) {
        let scale = best_source[signal].max(best[signal] / 1.3).max(f32::MIN_POSITIVE);
        for passage in candidates.iter_mut().flat_map(|file| &mut file.passages) {
            passage.signals[signal] /= scale;
        }
    }
}

fn at_line(passages: &mut [CodePassage], line: u32) -> Option<&mut CodePassage> {
    passages.get_mut(passages.partition_point(|passage| passage.end < line))
}
