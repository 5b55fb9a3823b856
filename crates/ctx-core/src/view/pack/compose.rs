//! Spends the budget.
//!
//! Pinned files come first. Then come the task, the line and the names that it is about, the core of the ranked code, what goes with that code (notes, types,
//! signatures, settings, documents, a test), and last the less likely code.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ctx_code::index::{FileId, Purpose};
use ctx_text::text;

use super::draft::{Lines, ListLine, PackDraft, Presentation};
use super::model::{LeftOut, Pack, Suggestion};
use super::rank::{Candidate, CodePassage, SUPPORT_MATCH};
use super::related::Neighbours;
use super::request::{Method, Request};
use super::stretch::{self, BYTES_A_TOKEN, Stretch};
use super::unshown::Unshown;
use super::{Packer, Ranked, memory, rare};

/// The most that each part may take, in hundredths of the budget.
const TASK: usize = 15;
const FAULT: usize = 15;
const LEADING_NAMES: usize = 30;
const UNSHOWN_NAMES: usize = 20;
const CORE: usize = 65;
const NOTES: usize = 15;
const TYPES: usize = 4;
const SIGNATURES: usize = 4;
const SUPPORT: usize = 5;

/// A passage that is worth less than this share of the best, token for token, is noise however much room is left.
const FAINTEST: f32 = 2e-4;
/// A frame that points less surely is far from the fault, or may be another file's.
const SURELY_POINTED: f32 = 0.6;
/// Of a longer definition that the task names, only the head is sure to be packed.
const LONGEST_LEADING: u32 = 80;
/// The markup of a list, and a short line in it.
const LIST_TOKENS: usize = 20;
/// Past this many, the files that use a leading name stay in the order of their chances.
const MOST_FILES_FIRST: usize = 8;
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
        draft: PackDraft::new(packer, request, &ranked.candidates),
        limit,
        reserve: 0,
        taken: Vec::new(),
        supporting: Vec::new(),
        noted: Vec::new(),
        left_out: ranked.refused.clone(),
    };
    let faintest = if request.globs.is_empty() { FAINTEST } else { 0.0 };
    let stretches = Stretch::all(ranked, limit);
    composer.set_reserve();
    let pins_are_whole = composer.add_pins();
    composer.add_task();
    let past_core = composer.up_to(CORE).max(composer.draft.budget.left() * (100 - CORE) / 100);
    composer.add_fault(&stretches);
    composer.add_leading_names(&stretches);
    composer.add_stretches(&stretches, faintest, past_core);
    let names = composer.set_reserve();

    let core = composer.taken.iter().map(|&(file, place)| (&ranked.candidates[file], place));
    let related = Neighbours::find(&packer.index, ranked, core);
    related.add_types(composer.up_to(TYPES), &mut composer.draft);
    composer.add_notes();
    let noted_files = composer.draft.files().len();
    composer.add_support();
    // Both are pointers to code, and share their room.
    let signatures = if pins_are_whole { (limit * SIGNATURES / 100).saturating_sub(names) } else { limit };
    let passages_are_whole = composer.add_stretches(&stretches, faintest, composer.reserve + signatures);
    if passages_are_whole {
        related.add_bodies(composer.reserve + signatures, &mut composer.draft);
    }
    if composer.draft.files().len() > noted_files {
        composer.add_notes();
    }
    pack.truncated = !pins_are_whole || !passages_are_whole;
    pack.suggested = composer.suggestions();
    composer.add_unshown_names();
    composer.add_omissions(&pack);
    related.add_signatures(&mut composer.draft);
    related.describe(&composer.draft, &mut pack);
    let standings = composer.standings();
    pack.left_out = composer.left_out;
    pack.left_out.extend(Unshown::all(&ranked.rare, &composer.draft).iter().flat_map(Unshown::left_out));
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
                    let worth = |passage: &CodePassage| stretch::worth(passage.chance, passage.bytes, 0);
                    order.sort_by(|a, b| worth(b.1).total_cmp(&worth(a.1)));
                }
                let shown = order
                    .into_iter()
                    .take_while(|(_, p)| is_whole || self.draft.show_start(file, within(p), reserve));
                self.taken.extend(shown.map(|(number, _)| (place, number)));
            }
            if !(lines.0..=lines.1).all(|line| self.draft.shows(file, line)) {
                let reason = if self.draft.shows_any_of(file) { "is cut to fit" } else { "does not fit" };
                self.left_out.push(LeftOut::new(self.path(file), reason));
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

    /// Where a trace ends. The mend is often elsewhere, but the reader has to see it.
    fn add_fault(&mut self, stretches: &[Stretch]) {
        let pointed = |stretch: &Stretch| {
            let passages = &self.ranked.candidates[stretch.candidate].passages[stretch.passages.clone()];
            passages.iter().map(CodePassage::pointed).fold(0.0, f32::max)
        };
        let sure = stretches.iter().filter(|stretch| pointed(stretch) >= SURELY_POINTED);
        if let Some(fault) =
            sure.max_by(|a, b| pointed(a).total_cmp(&pointed(b)).then(a.worth(0).total_cmp(&b.worth(0))))
        {
            self.take(fault, self.up_to(FAULT));
        }
    }

    /// The definitions of the names that the task is about. In a short task, also the code that uses them.
    fn add_leading_names(&mut self, stretches: &[Stretch]) {
        let (ranked, reserve) = (self.ranked, self.up_to(LEADING_NAMES));
        for found in rare::leading(&ranked.rare) {
            for &(first, last) in &found.definitions {
                let head = stretches
                    .iter()
                    .find(|stretch| self.file_of(stretch) == found.file && stretch.holds(first));
                let is_whole =
                    last - first < LONGEST_LEADING && self.draft.show(found.file, (first, last), reserve);
                if !head.is_some_and(|head| self.take(head, reserve)) && !is_whole {
                    self.draft.show(found.file, (first, first), reserve);
                }
            }
        }
        if ranked.query.is_short() {
            let is_use = |stretch: &&Stretch| {
                let mut here =
                    rare::leading(&ranked.rare).filter(|found| found.file == self.file_of(stretch));
                !ranked.candidates[stretch.candidate].passages[stretch.passages.start].is_imports
                    && here.any(|found| found.lines.iter().any(|line| stretch.holds(*line)))
            };
            let mut uses: Vec<_> = stretches.iter().filter(is_use).collect();
            uses.sort_by(|a, b| b.worth(0).total_cmp(&a.worth(0)));
            for stretch in uses {
                self.take(stretch, reserve);
            }
        }
    }

    fn file_of(&self, stretch: &Stretch) -> FileId {
        self.ranked.candidates[stretch.candidate].file
    }

    fn take(&mut self, stretch: &Stretch, reserve: usize) -> bool {
        let (file, lines) = (self.file_of(stretch), stretch.lines);
        // Under a tiny budget, part of the best passage is better than all of a poor one.
        let fits = match self.taken.is_empty() && self.draft.files().is_empty() {
            true => self.draft.show_start(file, lines, self.reserve),
            false => self.draft.show(file, lines, reserve),
        };
        if fits {
            self.taken.extend(stretch.passages.clone().map(|place| (stretch.candidate, place)));
        }
        fits
    }

    /// Takes stretches by their chance for each token, and returns whether none was left. One that touches an excerpt
    /// makes no new one, so excerpts tend to grow rather than multiply.
    fn add_stretches(&mut self, stretches: &[Stretch], faintest: f32, reserve: usize) -> bool {
        let offer = |composer: &Self, place: usize| {
            let stretch = stretches.get(place)?;
            let shows = |line| composer.draft.shows(composer.file_of(stretch), line);
            let (first, last) = stretch.lines;
            let touches = u8::from(shows(first - 1)) + u8::from(shows(last + 1));
            // The bits of positive floats sort as the floats do.
            (!(first..=last).all(shows)).then(|| (stretch.worth(touches).to_bits(), Reverse(place)))
        };
        let best = stretches.iter().map(|stretch| stretch.worth(0)).fold(0.0, f32::max);
        let mut offers: BinaryHeap<_> = (0..stretches.len()).filter_map(|place| offer(self, place)).collect();
        let mut misses = 0;
        while let Some((worth, Reverse(place))) = offers.pop() {
            if f32::from_bits(worth) < best * faintest || misses > 8 {
                break;
            }
            if offer(self, place).is_none() {
                continue;
            }
            if self.take(&stretches[place], reserve) {
                offers.extend(
                    [place.wrapping_sub(1), place + 1].into_iter().filter_map(|place| offer(self, place)),
                );
            } else {
                misses += 1;
            }
        }
        misses == 0
    }

    fn unshown_lines(&self, room: usize) -> Vec<String> {
        Unshown::lines(&Unshown::all(&self.ranked.rare, &self.draft), &self.draft, room)
    }

    /// Keeps back enough to say what is left out so far, and returns how much of that is for rare names.
    fn set_reserve(&mut self) -> usize {
        let names = self.unshown_lines(self.limit * UNSHOWN_NAMES / 100);
        let names: usize = names.iter().map(|line| self.draft.cost_of_line(line)).sum();
        self.reserve = (self.limit / 4).min(45 + self.limit / 200) + names;
        names
    }

    /// Before the other omissions, which are only hints.
    fn add_unshown_names(&mut self) {
        let room = self.draft.budget.left().saturating_sub(LIST_TOKENS);
        for line in self.unshown_lines(room.min(self.limit * UNSHOWN_NAMES / 100)) {
            self.draft.add(ListLine::Omission(line), 0);
        }
    }

    fn add_notes(&mut self) {
        let reserve = self.up_to(NOTES);
        for note in memory::about(self.packer, self.ranked, &self.draft, &self.standings()) {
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

    /// The files that are shown: pinned ones as given, those that define and use what a short task is about, ranked
    /// ones, and last those that only the graph led to.
    fn standings(&self) -> Vec<Presentation> {
        let mut leading: Vec<_> = rare::leading(&self.ranked.rare).collect();
        if leading.len() > MOST_FILES_FIRST {
            leading.retain(|found| !found.definitions.is_empty());
        }
        if leading.len() > MOST_FILES_FIRST || !self.ranked.query.is_short() {
            leading.clear();
        }
        let standing = |file: FileId| {
            let pin = self.ranked.pins.iter().position(|(pinned, _)| *pinned == file);
            let candidate =
                self.ranked.candidates.iter().enumerate().find(|(_, candidate)| candidate.file == file);
            let relevance =
                if pin.is_some() { 1.0 } else { candidate.map_or(0.0, |(_, c)| self.relevance(c)) };
            let named = leading.iter().filter(|found| found.file == file);
            let lead = named.map(|found| usize::from(found.definitions.is_empty())).min();
            let order = (
                pin.unwrap_or(usize::MAX),
                lead.unwrap_or(usize::MAX),
                candidate.map_or(usize::MAX, |(place, _)| place),
            );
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
