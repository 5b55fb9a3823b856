//! Spends the budget.
//!
//! Pinned files come first. Then come the task, the core of the ranked code, what goes with that code (notes, types,
//! signatures, settings, documents, a test), and last the less likely code.

use std::collections::BinaryHeap;

use ctx_code::index::{FileId, Purpose};
use ctx_text::text;

use super::draft::{Lines, ListLine, PackDraft, Presentation};
use super::model::{LeftOut, Pack, Suggestion};
use super::rank::{Candidate, CodePassage};
use super::related::Neighbours;
use super::request::{Method, Request};
use super::{Packer, Ranked, memory};

/// The most that each part may take, in hundredths of the budget.
const TASK: usize = 15;
const CORE: usize = 65;
const NOTES: usize = 15;
const TYPES: usize = 4;
const SIGNATURES: usize = 4;
const SUPPORT: usize = 5;

/// A passage that is worth less than this share of the best, token for token, is noise however much room is left.
const FAINTEST: f32 = 2e-4;
/// Rough costs, for choosing. What is chosen is then counted.
const BYTES_A_TOKEN: f32 = 4.2;
const MARKUP_TOKENS: f32 = 24.0;
/// How well a document, test or settings file must match to go with the code.
const SUPPORT_MATCH: f32 = 0.8;
const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "tsconfig.json",
    "CMakeLists.txt",
    "Makefile",
];

struct Composer<'a> {
    packer: &'a Packer,
    ranked: &'a Ranked,
    draft: PackDraft<'a>,
    limit: usize,
    /// Kept back for saying what was left out.
    reserve: usize,
    /// The passages taken, as places in the candidates and in their passages.
    taken: Vec<(usize, usize)>,
    supporting: Vec<FileId>,
    /// The ids of the notes taken.
    noted: Vec<String>,
    left_out: Vec<LeftOut>,
}

pub fn compose(packer: &Packer, request: &Request, ranked: &Ranked, mut pack: Pack) -> Pack {
    let limit = request.budget.0;
    let mut composer = Composer {
        packer,
        ranked,
        draft: PackDraft::new(packer, request.format, limit),
        limit,
        reserve: (limit / 4).min(45 + limit / 200),
        taken: Vec::new(),
        supporting: Vec::new(),
        noted: Vec::new(),
        left_out: ranked.refused.clone(),
    };
    let faintest = if request.globs.is_empty() { FAINTEST } else { 0.0 };
    let pins_are_whole = composer.add_pins();
    composer.add_task();
    composer
        .add_passages(faintest, composer.up_to(CORE).max(composer.draft.budget.left() * (100 - CORE) / 100));

    let core = composer.taken.iter().map(|&(file, place)| (&ranked.candidates[file], place));
    let related = Neighbours::find(&packer.index, ranked, core);
    related.add_types(composer.up_to(TYPES), &mut composer.draft);
    composer.add_notes();
    let noted_files = composer.draft.files().len();
    composer.add_support();
    let signatures = if pins_are_whole { limit * SIGNATURES / 100 } else { limit };
    let passages_are_whole = composer.add_passages(faintest, composer.reserve + signatures);
    if passages_are_whole {
        related.add_bodies(composer.reserve + signatures, &mut composer.draft);
    }
    if composer.draft.files().len() > noted_files {
        composer.add_notes();
    }
    pack.truncated = !pins_are_whole || !passages_are_whole;
    pack.suggested = composer.suggestions();
    composer.add_omissions(&pack);
    related.add_signatures(&mut composer.draft);
    related.describe(&composer.draft, &mut pack);
    let standings = composer.standings();
    pack.left_out = composer.left_out;
    composer.draft.finish(pack, &standings)
}

impl Composer<'_> {
    /// The reserve under which a part takes no more than its share.
    fn up_to(&self, hundredths: usize) -> usize {
        self.draft.allowing(self.limit * hundredths / 100, self.reserve)
    }

    fn path(&self, file: FileId) -> &str {
        &self.packer.index.file(file).path
    }

    /// Returns whether they all fit. If not, small ones stay whole and the others share the rest evenly.
    fn add_pins(&mut self) -> bool {
        let index = &self.packer.index;
        let lines =
            |&(file, lines): &(FileId, Option<Lines>)| (file, lines.unwrap_or((1, index.file(file).lines)));
        let mut pins: Vec<_> =
            self.ranked.pins.iter().map(lines).filter(|(_, (_, last))| *last > 0).collect();
        // A share below this would be mostly markup.
        let most = (self.limit / 150).max(1);
        let mut total = 0;
        let all_fit = pins.iter().all(|(file, lines)| {
            total += self.draft.cost(*file, *lines);
            total <= self.draft.budget.left()
        });
        let reserve = if all_fit { 0 } else { self.reserve + self.limit * 2 * SIGNATURES / 100 };
        let place = |file: FileId| self.ranked.candidates.iter().position(|candidate| candidate.file == file);
        pins.sort_by_cached_key(|(file, _)| place(*file).unwrap_or(usize::MAX));
        let sharing = if all_fit { pins.len() } else { most.min(pins.len()) };
        pins[..sharing].sort_by_cached_key(|(file, lines)| self.draft.cost(*file, *lines));
        for (number, &(file, lines)) in pins.iter().enumerate() {
            let room = self.draft.budget.left().saturating_sub(reserve);
            let share =
                if all_fit { room } else { room.checked_div(sharing.saturating_sub(number)).unwrap_or(0) };
            let reserve = self.draft.allowing(share, reserve);
            let is_whole = share > 0 && self.draft.show(file, lines, reserve);
            let candidate = place(file).map(|place| (place, &self.ranked.candidates[place]));
            if let Some((place, candidate)) = candidate.filter(|_| share > 0) {
                let within = |passage: &CodePassage| (passage.start.max(lines.0), passage.end.min(lines.1));
                let mut order: Vec<_> = candidate.passages.iter().enumerate().collect();
                order.retain(|(_, passage)| within(passage).0 <= within(passage).1);
                if !self.ranked.query.terms.is_empty() {
                    order.sort_by(|a, b| worth(b.1, 0).total_cmp(&worth(a.1, 0)));
                }
                let shown = order
                    .into_iter()
                    .take_while(|(_, p)| is_whole || self.draft.show_start(file, within(p), reserve));
                self.taken.extend(shown.map(|(number, _)| (place, number)));
            }
            if !(lines.0..=lines.1).all(|line| self.draft.shows(file, line)) {
                let reason = if self.draft.shows_any_of(file) { "is cut to fit" } else { "does not fit" };
                self.left_out.push(LeftOut { path: self.path(file).to_owned(), reason });
            }
        }
        all_fit
    }

    fn add_task(&mut self) {
        let Some(task) = &self.ranked.assignment else { return };
        let reserve = self.up_to(TASK);
        let mut lengths =
            std::iter::successors(Some(2000), |length| (*length > 40).then_some(length * 2 / 3));
        let entry = |length| ListLine::Task(format!("{}: {}", task.id, text::summary(&task.text, length)));
        lengths.any(|length| self.draft.add(entry(length), reserve));
    }

    /// Takes passages by their chance for each token, and returns whether none was left. One that touches an excerpt
    /// needs no markup of its own, so excerpts tend to grow rather than multiply.
    fn add_passages(&mut self, faintest: f32, reserve: usize) -> bool {
        let candidates = &self.ranked.candidates;
        let offer = |draft: &PackDraft, file: usize, place: usize| {
            let (id, passage) = (candidates[file].file, candidates[file].passages.get(place)?);
            let touches =
                u8::from(draft.shows(id, passage.start - 1)) + u8::from(draft.shows(id, passage.end + 1));
            let is_open =
                self.ranked.allowed[id] && !(passage.start..=passage.end).all(|line| draft.shows(id, line));
            // The bits of positive floats sort as the floats do.
            is_open.then(|| (worth(passage, touches).to_bits(), std::cmp::Reverse((file, place))))
        };
        let all = || {
            candidates
                .iter()
                .enumerate()
                .flat_map(|(file, c)| (0..c.passages.len()).map(move |place| (file, place)))
        };
        let best = all().map(|(file, place)| worth(&candidates[file].passages[place], 0)).fold(0.0, f32::max);
        let mut offers: BinaryHeap<_> =
            all().filter_map(|(file, place)| offer(&self.draft, file, place)).collect();
        let mut misses = 0;
        while let Some((worth, std::cmp::Reverse((file, place)))) = offers.pop() {
            if f32::from_bits(worth) < best * faintest || misses > 8 {
                break;
            }
            if offer(&self.draft, file, place).is_none() {
                continue;
            }
            let (id, passage) = (candidates[file].file, &candidates[file].passages[place]);
            let lines = (passage.start, passage.end);
            // Under a tiny budget, part of the best passage is better than all of a poor one.
            let fits = match self.taken.is_empty() && self.draft.files().is_empty() {
                true => self.draft.show_start(id, lines, self.reserve),
                false => self.draft.show(id, lines, reserve),
            };
            if fits {
                self.taken.push((file, place));
                let neighbours = [place.wrapping_sub(1), place + 1];
                offers.extend(neighbours.into_iter().filter_map(|place| offer(&self.draft, file, place)));
            } else {
                misses += 1;
            }
        }
        misses == 0
    }

    fn add_notes(&mut self) {
        let reserve = self.up_to(NOTES);
        let paths: Vec<_> =
            self.standings().iter().map(|standing| &*self.packer.index.file(standing.file).path).collect();
        for note in memory::about(self.packer, &paths, self.ranked) {
            if !self.noted.contains(&note.id) && self.draft.add(ListLine::Note(note.clone()), reserve) {
                self.noted.push(note.id);
            }
        }
    }

    /// The best passage of the settings file, the document and the test that match the task well. Without a graph, the
    /// project's manifest stands in for what imports would tell.
    fn add_support(&mut self) {
        let index = &self.packer.index;
        if self.draft.files().is_empty() {
            return;
        }
        let reserve = self.up_to(SUPPORT);
        for purpose in [Purpose::Config, Purpose::Doc, Purpose::Test] {
            let supports = |candidate: &&Candidate| {
                let file = index.file(candidate.file);
                file.purpose() == purpose
                    && self.ranked.allowed[file.id]
                    && candidate.word_match() >= SUPPORT_MATCH
                    && !["change", "history", "news", "release"]
                        .iter()
                        .any(|log| file.path.to_lowercase().contains(log))
            };
            let Some(candidate) = self.ranked.candidates.iter().find(supports) else { continue };
            let best = candidate.passages.iter().max_by(|a, b| a.chance.total_cmp(&b.chance));
            if let Some(best) = best.filter(|_| !self.draft.shows_any_of(candidate.file))
                && self.draft.show(candidate.file, (best.start, best.end), reserve)
            {
                self.supporting.push(candidate.file);
            }
        }
        if self.ranked.method == Method::Heuristic {
            for file in
                MANIFESTS.iter().filter_map(|name| index.find(name)).filter(|file| self.ranked.allowed[*file])
            {
                if !self.draft.shows_any_of(file) {
                    self.draft.show_start(file, (1, index.file(file).lines), reserve);
                    self.supporting.push(file);
                }
            }
        }
    }

    fn suggestions(&self) -> Vec<Suggestion> {
        let unseen = self
            .ranked
            .candidates
            .iter()
            .filter(|c| self.ranked.allowed[c.file] && !self.draft.shows_any_of(c.file));
        let suggest = |candidate: &Candidate| Suggestion {
            path: candidate.path.clone(),
            relevance_score: self.relevance(candidate),
            tokens: (candidate.text.len() as f32 / BYTES_A_TOKEN) as usize,
        };
        unseen.take(10).map(suggest).collect()
    }

    fn add_omissions(&mut self, pack: &Pack) {
        let reserve = self
            .draft
            .allowing(self.reserve.max(self.limit / 20 * usize::from(!self.left_out.is_empty())), 0);
        let mut lines: Vec<_> =
            self.left_out.iter().map(|file| format!("{} {}", file.path, file.reason)).collect();
        lines.dedup();
        let told = lines
            .iter()
            .take_while(|line| self.draft.add(ListLine::Omission((*line).clone()), reserve + 8))
            .count();
        if told < lines.len() {
            self.draft.add(ListLine::Omission(text::count(lines.len() - told, "more file")), 0);
        }
        if pack.truncated && self.ranked.method != Method::Manual {
            let names: Vec<_> = pack.suggested.iter().map(|file| file.path.as_str()).collect();
            let line = |count: usize| match count {
                0 => "less likely lines".to_owned(),
                _ => format!("less likely lines, and {}", names[..count].join(", ")),
            };
            (0..=names.len().min(6))
                .rev()
                .any(|count| self.draft.add(ListLine::Omission(line(count)), reserve));
        }
    }

    /// A file's chance beside the best file's, spread out so that the runners-up do not all read as zero.
    fn relevance(&self, candidate: &Candidate) -> f64 {
        (f64::from(candidate.chance / self.ranked.candidates[0].chance).sqrt() * 1000.0).round() / 1000.0
    }

    /// The files that are shown: pinned ones as given, then ranked ones, then those that only the graph led to.
    fn standings(&self) -> Vec<Presentation> {
        let standing = |file: FileId| {
            let pin = self.ranked.pins.iter().position(|(pinned, _)| *pinned == file);
            let candidate =
                self.ranked.candidates.iter().enumerate().find(|(_, candidate)| candidate.file == file);
            let relevance =
                if pin.is_some() { 1.0 } else { candidate.map_or(0.0, |(_, c)| self.relevance(c)) };
            let order = (pin.unwrap_or(usize::MAX), candidate.map_or(usize::MAX, |(place, _)| place));
            (
                order,
                Presentation {
                    file,
                    relevance,
                    pinned: pin.is_some(),
                    supports: self.supporting.contains(&file),
                },
            )
        };
        let mut standings: Vec<_> = self.draft.files().into_iter().map(standing).collect();
        standings.sort_by_key(|(order, _)| *order);
        standings.into_iter().map(|(_, standing)| standing).collect()
    }
}

/// Its chance for each token. Between two excerpts it joins them, which saves markup.
fn worth(passage: &CodePassage, excerpts_touched: u8) -> f32 {
    let tokens = passage.bytes as f32 / BYTES_A_TOKEN + MARKUP_TOKENS * (1.0 - f32::from(excerpts_touched));
    passage.chance / tokens.max(0.1)
}
