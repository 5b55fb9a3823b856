//! Estimates, for each passage of the worktree, the chance that a task changes it.
//!
//! Every file is scored from the index alone. The best few are then read, cut into passages and scored in depth.

mod cut;
mod files;
mod links;
mod network;
mod passages;
mod signals;

use ctx_code::index::{CodeIndex, FileId, Purpose};
use rayon::prelude::*;
use serde::Serialize;

use super::history::History;
use super::query::Clues;
use super::rare::{self, RareName};
use signals::{FileSignals, OfFile, PassageSignals, log_sum};

pub use cut::CodePassage;

/// How many files are read at least, and at most.
const FEWEST: usize = 8;
const SHORTLIST: usize = 24;
/// Reading seldom lifts a file whose score is this far behind the best.
const TOO_FAR_BEHIND: f32 = 4.0;
/// How well a document, test or settings file must match to go with the code.
pub const SUPPORT_MATCH: f32 = 0.8;
/// How many more are read of each kind that ranks low, as a test, a document or a settings file may go with the code.
const OF_EACH_KIND: usize = 2;

/// A pinned folder may hold more files than any budget.
const MOST_PINS: usize = 200;

pub struct Inputs<'a> {
    pub index: &'a CodeIndex,
    pub query: &'a Clues,
    /// For each of the query's terms, the files that have it and how often.
    pub counts: &'a [Vec<(FileId, u32)>],
    pub rare: &'a [RareName],
    pub history: &'a History,
    /// Files that earlier work on the task changed.
    pub touched: &'a [FileId],
    /// Files that were written lately.
    pub recent: &'a [FileId],
    /// Files that are read whatever their score.
    pub pinned: &'a [FileId],
    /// For each file, whether it may be chosen.
    pub allowed: &'a [bool],
    /// Whether an allowed file needs no other evidence.
    pub takes_all: bool,
    /// Whether a recent change is evidence enough.
    pub takes_recent: bool,
    /// Whether there is room for unlikely files too.
    pub has_room: bool,
    /// Whether to use outlines.
    pub by_symbols: bool,
}

#[derive(Serialize)]
pub struct Candidate {
    #[serde(skip)]
    pub file: FileId,
    pub path: String,
    /// Secrets are still in it.
    #[serde(skip)]
    pub text: String,
    /// Whether the outline fits the text, and is to be used.
    #[serde(skip)]
    pub outlined: bool,
    pub chance: f32,
    signals: FileSignals,
    /// In order. Together they cover the file.
    pub passages: Vec<CodePassage>,
}

impl Candidate {
    /// How well its words match the task, from 0 to 1, whatever kind of file it is.
    pub fn word_match(&self) -> f32 {
        self.signals[OfFile::Text]
    }
}

/// Why files and passages rank as they do: their signals, in the order of the names and weights.
#[derive(Serialize)]
pub struct Explanation {
    file_weights: Vec<(&'static str, f32)>,
    passage_weights: Vec<(&'static str, f32)>,
    rare_names: Vec<RareName>,
    files: Vec<Candidate>,
}

impl Explanation {
    pub(super) fn new(rare_names: Vec<RareName>, files: Vec<Candidate>) -> Self {
        let pairs =
            |names: &[&'static str], weights: &[f32]| names.iter().copied().zip(weights.to_vec()).collect();
        Self {
            file_weights: pairs(FileSignals::NAMES, FileSignals::WEIGHTS),
            passage_weights: pairs(PassageSignals::NAMES, PassageSignals::WEIGHTS),
            rare_names,
            files,
        }
    }
}

/// The likeliest files, best first.
pub fn rank(inputs: &Inputs) -> Vec<Candidate> {
    let (scored, rarities) = files::score(inputs);
    let read = |(file, signals): (FileId, FileSignals)| {
        let text = inputs.index.text(file).ok()?;
        let outlined = inputs.by_symbols && inputs.index.file(file).is_indexed_as(&text);
        let passages = cut::passages(&text, outlined.then(|| inputs.index.outline(file)));
        let path = inputs.index.file(file).path.clone();
        let mut candidate = Candidate { file, path, text, outlined, chance: 0.0, signals, passages };
        passages::score(inputs, &rarities, &mut candidate);
        Some(candidate)
    };
    let mut candidates: Vec<_> = shortlist(inputs, scored).into_par_iter().filter_map(read).collect();
    passages::compare(inputs, &mut candidates);
    weigh(inputs, &mut candidates);
    links::add(inputs, &mut candidates);
    weigh(inputs, &mut candidates);
    candidates.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    candidates
}

/// Turns the signals into chances.
fn weigh(inputs: &Inputs, candidates: &mut [Candidate]) {
    for candidate in &mut *candidates {
        let scores: Vec<_> = candidate.passages.iter().map(|passage| passage.signals.score()).collect();
        // An empty file has no passages.
        let total = log_sum(scores.iter().copied().chain([-20.0]));
        candidate.signals[OfFile::Passages] = total;
        candidate.signals[OfFile::Size] = (inputs.index.file(candidate.file).lines.max(5) as f32).ln();

        for (passage, score) in candidate.passages.iter_mut().zip(scores) {
            passage.chance = (score - total).exp();
        }
    }
    let total = log_sum(candidates.iter().map(|candidate| candidate.signals.weighted_sum()));
    for candidate in candidates {
        candidate.chance = (candidate.signals.weighted_sum() - total).exp();
        candidate.passages.iter_mut().for_each(|passage| passage.chance *= candidate.chance);
    }
}

fn shortlist(inputs: &Inputs, scored: Vec<(FileId, FileSignals)>) -> Vec<(FileId, FileSignals)> {
    let limit = if inputs.takes_all {
        10 * SHORTLIST
    } else if inputs.has_room || inputs.query.terms.is_empty() {
        SHORTLIST
    } else {
        let least = scored.first().map_or(0.0, |(_, best)| best.weighted_sum() - TOO_FAR_BEHIND);
        scored.partition_point(|(_, signals)| signals.weighted_sum() > least).clamp(FEWEST, SHORTLIST)
    };
    let leading: Vec<_> = rare::leading(inputs.rare).map(|found| found.file).take(SHORTLIST).collect();
    let mut extra = Vec::new();
    let mut kept = Vec::new();
    for (place, (file, signals)) in scored.into_iter().enumerate() {
        let purpose = inputs.index.file(file).purpose();
        let is_pinned = inputs.pinned.contains(&file) && kept.len() < MOST_PINS;
        let is_extra = matches!(purpose, Purpose::Test | Purpose::Doc | Purpose::Config)
            && signals[OfFile::Text] >= SUPPORT_MATCH
            && extra.iter().filter(|taken| **taken == purpose).count() < OF_EACH_KIND;
        extra.extend(is_extra.then_some(purpose));
        // Most of what a stack frame is worth shows only in the passages.
        let is_framed = signals[OfFile::Framed] > 0.0 && kept.len() < limit + SHORTLIST;
        if place < limit || is_extra || is_pinned || is_framed || leading.contains(&file) {
            kept.push((file, signals));
        }
    }
    kept
}
