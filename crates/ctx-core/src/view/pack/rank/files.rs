//! Scores every file without reading any.

use ctx_code::index::{FileId, Purpose, terms};
use rustc_hash::FxHashMap;

use super::Inputs;
use super::signals::{FileSignals, OfFile, log_sum, rarity, saturate};
use crate::view::pack::places::{last_part, module_of};
use crate::view::pack::query::Clues;

/// With nothing else to go on, what is being edited outranks what was committed.
const RECENT_WITHOUT_TASK: f32 = 8.0;
/// How many commits count as recent.
const RECENT_COMMITS: usize = 5;
/// How many of the best files speak for their folders.
const FOLDER_LEADERS: usize = 20;
/// The signals that are shares of the best file's.
const MATCHES: [OfFile; 7] = {
    use OfFile::*;
    [Text, TextCode, TextProse, TextEarly, TextRare, HeadCover, HeadCount]
};

/// The files with any evidence, best first, and the rarity of each of the query's terms.
pub fn score(inputs: &Inputs) -> (Vec<(FileId, FileSignals)>, Vec<f32>) {
    let Inputs { index, query, .. } = inputs;
    let mut all = vec![FileSignals::NONE; index.files().len()];
    let rarities = add_text(inputs, &mut all);
    add_paths(inputs, &mut all);
    for mention in &query.mentions {
        let signals = &mut all[mention.file];
        signals.raise(OfFile::Mentioned, mention.strength);
        if mention.line.is_some() {
            signals[OfFile::Framed] = 1.0;
        }
    }
    inputs.touched.iter().for_each(|file| all[*file][OfFile::Touched] = 1.0);
    let recent = if query.terms.is_empty() { RECENT_WITHOUT_TASK } else { 1.0 };
    inputs.recent.iter().for_each(|file| all[*file][OfFile::Recent] = recent);
    if inputs.by_symbols {
        add_definitions(inputs, &mut all);
    }

    let commits = commits(inputs);
    add_history(inputs, &commits, &mut all);
    for (age, files) in commits.iter().take(RECENT_COMMITS).enumerate().filter(|_| query.terms.is_empty()) {
        files.iter().for_each(|file| all[*file][OfFile::Recent] += 3.0 / (age + 1) as f32);
    }

    let mut found = Vec::new();
    for (file, signals) in index.files().iter().zip(&mut all) {
        let evidence = [OfFile::Text, OfFile::Path, OfFile::Mentioned, OfFile::Touched];
        let is_recent = signals[OfFile::Recent] > 0.0;
        let is_found = inputs.takes_all
            || (inputs.takes_recent && is_recent)
            || evidence.into_iter().any(|signal| signals[signal] > 0.0);
        if !(is_found && inputs.allowed[file.id] || inputs.pinned.contains(&file.id)) {
            continue;
        }
        let asked_for = query.asks_for.contains(&file.purpose());
        signals[OfFile::AskedFor] = f32::from(asked_for);

        let is_meant = || query.mentions.iter().any(|m| m.file == file.id && m.is_meant);
        signals[OfFile::Aside] = f32::from(file.purpose() != Purpose::Source && !asked_for && !is_meant());

        found.push(file.id);
    }
    let sort = |found: &mut Vec<FileId>, all: &[FileSignals]| {
        let scores: Vec<_> = all.iter().map(FileSignals::weighted_sum).collect();
        found.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    };
    sort(&mut found, &all);
    add_folders(inputs, &found, &mut all);
    sort(&mut found, &all);
    (found.into_iter().map(|file| (file, all[file])).collect(), rarities)
}

fn add_text(Inputs { index, query, counts, .. }: &Inputs, all: &mut [FileSignals]) -> Vec<f32> {
    let usual = index.files().iter().map(|file| file.length as f32).sum::<f32>() / all.len() as f32;
    let rarities: Vec<_> = counts.iter().map(|files| rarity(files.len(), all.len())).collect();
    for ((files, weights), rarity) in counts.iter().zip(&query.weights).zip(&rarities) {
        for &(file, count) in files {
            let value = rarity * saturate(count as f32, index.file(file).length as f32 / usual);
            all[file][OfFile::Text] += weights.all * value;
            all[file][OfFile::TextCode] += weights.code * value;
            all[file][OfFile::TextProse] += weights.prose * value;
            all[file][OfFile::TextEarly] += weights.early * value;
            all[file][OfFile::TextRare] += weights.all * value * rarity;
            if weights.head > 0.0 {
                all[file][OfFile::HeadCover] += weights.head * rarity;
                all[file][OfFile::HeadCount] += weights.head * rarity * (count as f32).ln_1p();
            }
        }
    }
    // A changelog matches everything, so source files set the scale.
    let (mut best, mut best_source) = (FileSignals::NONE, FileSignals::NONE);
    for (file, signals) in index.files().iter().zip(&*all) {
        best.raise_to(signals);
        if file.purpose() == Purpose::Source {
            best_source.raise_to(signals);
        }
    }
    for signals in all {
        for signal in MATCHES {
            signals[signal] /= best_source[signal].max(best[signal] / 2.0).max(f32::MIN_POSITIVE);
        }
    }
    rarities
}

fn add_paths(Inputs { index, query, .. }: &Inputs, all: &mut [FileSignals]) {
    let mut files_with = vec![Vec::new(); query.terms.len()];
    for file in index.files() {
        let mut is_found = false;
        terms::each(module_of(&file.path), |term| {
            if let Some(place) = query.place(term).filter(|place| files_with[*place].last() != Some(&file.id))
            {
                files_with[place].push(file.id);
                is_found = true;
            }
        });
        if is_found {
            let name = Overlap::of(last_part(module_of(&file.path)), query, |_| 1.0);
            all[file.id][OfFile::NameHead] = name.cover_head;
        }
    }
    for (files, weights) in files_with.iter().zip(&query.weights) {
        let rarity = rarity(files.len(), all.len()) / rarity(1, all.len());
        for &file in files {
            all[file][OfFile::Path] += weights.early * rarity;
            all[file][OfFile::PathCode] += weights.code * rarity;
        }
    }
    for signals in all.iter_mut().filter(|signals| signals[OfFile::Path] > 0.0) {
        for signal in [OfFile::Path, OfFile::PathCode] {
            signals[signal] = signals[signal].ln_1p();
        }
    }
}

/// What a name has in common with the query.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// The worth of the terms that it shares with the query's first words.
    pub head: f32,
    /// The share of the name's terms that the query has.
    pub cover: f32,
    pub cover_head: f32,
}

impl Overlap {
    pub fn of(name: &str, query: &Clues, worth: impl Fn(usize) -> f32) -> Self {
        let (mut overlap, mut count) = (Self::default(), 0.0_f32);
        terms::each(name, |term| {
            count += 1.0;
            if let Some(place) = query.place(term) {
                let weights = query.weights[place];

                overlap.head += weights.head * worth(place);
                overlap.cover += weights.all.min(1.0);
                overlap.cover_head += weights.head.min(1.0);
            }
        });
        overlap.cover /= count.max(1.0);
        overlap.cover_head /= count.max(1.0);
        overlap
    }
}

fn add_definitions(Inputs { index, query, rare, .. }: &Inputs, all: &mut [FileSignals]) {
    for name in query.names.keys() {
        let mut in_head = 1.0_f32;
        terms::each(name, |term| {
            in_head = in_head.min(query.place(term).map_or(0.0, |place| query.weights[place].head));
        });
        let files = if in_head > 0.0 { index.files_defining(name) } else { continue };
        let sources = files.iter().filter(|file| index.file(**file).purpose() == Purpose::Source).count();
        files.iter().for_each(|file| all[*file][OfFile::DefinesHead] += in_head / sources.max(1) as f32);
    }
    all.iter_mut().for_each(|signals| signals[OfFile::DefinesHead] = signals[OfFile::DefinesHead].ln_1p());
    for rare in *rare {
        let wanted = rare.files.iter().filter(|found| found.is_wanted).count().max(1) as f32;
        for found in rare.files.iter().filter(|found| !found.definitions.is_empty()) {
            all[found.file][OfFile::DefinesRare] += rare.sureness / wanted.sqrt();
        }
    }
}

/// For each commit, the files that are still there.
fn commits(Inputs { index, history, .. }: &Inputs) -> Vec<Vec<FileId>> {
    let ids: Vec<_> = history.paths.iter().map(|path| index.find(path)).collect();
    let files = |places: &[u32]| places.iter().filter_map(|place| ids[*place as usize]).collect();
    history.commits.iter().map(|commit| files(&commit.files)).collect()
}

fn add_history(Inputs { query, history, .. }: &Inputs, commits: &[Vec<FileId>], all: &mut [FileSignals]) {
    let mut found = vec![0; query.terms.len()];
    let shared = |number: usize| history.commits[number].terms.iter().filter_map(|term| query.place(*term));
    (0..commits.len()).flat_map(shared).for_each(|place| found[place] += 1);
    for (age, files) in commits.iter().enumerate() {
        let worth = |place: usize| {
            let weights = query.weights[place];
            (weights.all + weights.head) * rarity(found[place], commits.len())
        };
        let length = history.commits[age].terms.len() as f32 / 7.0;
        let similarity = shared(age).map(worth).sum::<f32>() * saturate(1.0, length);
        let share = 1.0 / (files.len() as f32).sqrt();
        // Cubes let one close match outweigh many loose ones.
        files.iter().for_each(|file| all[*file][OfFile::SimilarCommits] += similarity.powi(3) * share);
    }
    let best = all.iter().map(|signals| signals[OfFile::SimilarCommits]).fold(f32::MIN_POSITIVE, f32::max);
    for signals in all {
        signals[OfFile::SimilarCommits] = (signals[OfFile::SimilarCommits] / best).cbrt();
    }
}

/// `found` has the best first.
fn add_folders(Inputs { index, .. }: &Inputs, found: &[FileId], all: &mut [FileSignals]) {
    let folder = |file: FileId| index.file(file).path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let leaders: Vec<_> =
        found.iter().take(FOLDER_LEADERS).map(|file| (*file, all[*file].weighted_sum())).collect();
    let total = log_sum(leaders.iter().map(|(_, score)| *score));
    let mut chances = FxHashMap::<&str, f32>::default();
    for (leader, score) in leaders {
        let chance = (score - total).exp();
        *chances.entry(folder(leader)).or_default() += chance;
        all[leader][OfFile::Folder] = -chance;
    }
    found.iter().for_each(|file| all[*file][OfFile::Folder] += chances.get(folder(*file)).unwrap_or(&0.0));
}
