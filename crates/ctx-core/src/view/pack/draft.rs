//! A pack in the making: what has been chosen, in order, and what it costs.

use std::borrow::Cow;
use std::ops::Range;

use ctx_code::index::{FileId, Purpose};
use ctx_text::budget::Budget;
use ctx_text::redact::redact;
use ctx_text::text;
use rustc_hash::FxHashMap;

use super::Packer;
use super::model::{Excerpt, Pack, PackNote, PackSymbol, Snippet};
use super::rank::Candidate;
use super::render::{self, List};
use super::request::{Format, Request};

/// First and last line, from 1.
pub type Lines = (u32, u32);

pub struct PackDraft<'a> {
    packer: &'a Packer,
    /// The files that have been read.
    candidates: &'a [Candidate],
    format: Format,
    measure: Measure<'a>,
    pub budget: Budget,
    sources: FxHashMap<FileId, ShownFile>,
    /// Most important first.
    choices: Vec<Choice>,
}

/// Prices text in tokens, or by its share of the bytes if those are limited and would run out first.
#[derive(Clone, Copy)]
struct Measure<'a> {
    packer: &'a Packer,
    limit: usize,
    most_bytes: Option<usize>,
}

impl Measure<'_> {
    fn of(&self, text: &str) -> usize {
        self.packer.count(text).max(self.by_bytes(text))
    }

    fn by_bytes(&self, text: &str) -> usize {
        self.most_bytes.map_or(0, |most| (text.len() * self.limit).div_ceil(most))
    }
}

enum Choice {
    /// Places in [`ShownFile::lines`].
    Lines(FileId, Vec<usize>),
    ListLine(ListLine),
}

#[derive(Clone)]
pub enum ListLine {
    Task(String),
    Symbol(PackSymbol),
    Note(PackNote),
    Omission(String),
}

impl ListLine {
    fn listed(&self) -> (List, String) {
        match self {
            Self::Task(text) => (List::Task, text.clone()),
            Self::Symbol(symbol) => (List::Symbols, render::symbol_line(symbol)),
            Self::Note(note) => (List::Notes, render::note_line(note)),
            Self::Omission(text) => (List::LeftOut, text.clone()),
        }
    }
}

/// How a file is presented.
pub struct Presentation {
    pub file: FileId,
    pub relevance: f64,
    pub pinned: bool,
    /// It only goes with the code, so settings and documents are kept apart.
    pub supports: bool,
}

/// A file's text as it may be shown.
struct ShownFile {
    text: String,
    lines: Vec<Range<usize>>,
    shown: Vec<bool>,
    /// The tokens around each excerpt.
    markup: usize,
}

impl ShownFile {
    fn line(&self, place: usize) -> &str {
        &self.text[self.lines[place].clone()]
    }

    /// The runs of shown lines, without blank lines at their ends unless the whole file is shown or `exact` is set.
    fn excerpts(&self, exact: bool) -> Vec<(Lines, String)> {
        let keeps_blanks = exact || !self.shown.contains(&false);
        let (mut excerpts, mut start) = (Vec::new(), 0);
        for run in self.shown.chunk_by(|a, b| a == b) {
            let mut kept = (start..start + run.len())
                .filter(|at| run[0] && (keeps_blanks || !self.line(*at).trim().is_empty()));
            if let Some(first) = kept.next() {
                let last = kept.next_back().unwrap_or(first);
                let content = self.text[self.lines[first].start..self.lines[last].end].to_owned();
                excerpts.push(((first as u32 + 1, last as u32 + 1), content));
            }
            start += run.len();
        }
        excerpts
    }
}

impl<'a> PackDraft<'a> {
    pub fn new(packer: &'a Packer, request: &Request, candidates: &'a [Candidate]) -> Self {
        let format = if request.format == Format::Json { Format::Xml } else { request.format };
        let measure = Measure { packer, limit: request.budget.0, most_bytes: request.most_bytes };
        let budget = Budget::new(measure.limit.saturating_sub(measure.of(&Pack::default().render(format))));
        Self {
            packer,
            candidates,
            format,
            measure,
            budget,
            sources: FxHashMap::default(),
            choices: Vec::new(),
        }
    }

    /// The whole file is redacted before it is cut, so that no excerpt starts in the middle of a key.
    fn source(&mut self, file: FileId) -> &mut ShownFile {
        let (packer, format, measure) = (self.packer, self.format, self.measure);
        self.sources.entry(file).or_insert_with(|| {
            let text = match self.candidates.iter().find(|candidate| candidate.file == file) {
                Some(candidate) => Cow::from(&candidate.text),
                None => packer.index.text(file).unwrap_or_default().into(),
            };
            let text = redact(&text::printable(&text)).into_owned();
            let start = |line: &str| line.as_ptr() as usize - text.as_ptr() as usize;
            let lines: Vec<_> = text.lines().map(|line| start(line)..start(line) + line.len()).collect();
            let length = lines.len() as u32;
            let markup =
                measure.of(&render::excerpt(format, &packer.index.file(file).path, (length, length), ""));
            ShownFile { shown: vec![false; lines.len()], text, lines, markup }
        })
    }

    pub fn shows(&self, file: FileId, line: u32) -> bool {
        let shown =
            self.sources.get(&file).and_then(|source| source.shown.get(line.checked_sub(1)? as usize));
        shown.is_some_and(|shown| *shown)
    }

    pub fn shows_any_of(&self, file: FileId) -> bool {
        self.sources.get(&file).is_some_and(|source| source.shown.contains(&true))
    }

    /// The share of the file's lines that are shown.
    pub fn share_shown(&self, file: FileId) -> f32 {
        let shown = self.sources.get(&file).map_or(&[][..], |source| &source.shown);
        shown.iter().filter(|shown| **shown).count() as f32 / shown.len().max(1) as f32
    }

    /// What [`Self::add`] would spend on a line, besides the list's own markup.
    pub fn cost_of_line(&self, line: &str) -> usize {
        self.measure.of(&render::list_line(line))
    }

    /// The files of which something is shown, in the order in which they were chosen.
    pub fn files(&self) -> Vec<FileId> {
        let mut files = Vec::new();
        for choice in &self.choices {
            match choice {
                Choice::Lines(file, _) if !files.contains(file) => files.push(*file),
                _ => {}
            }
        }
        files
    }

    /// What showing the lines would add.
    pub fn cost(&mut self, file: FileId, (first, last): Lines) -> usize {
        let (measure, format) = (self.measure, self.format);
        let source = self.source(file);
        let range =
            (first.max(1) as usize - 1).min(source.lines.len())..(last as usize).min(source.lines.len());
        let new: String =
            range.clone().filter(|at| !source.shown[*at]).flat_map(|at| [source.line(at), "\n"]).collect();
        let around = range.start.saturating_sub(1)..(range.end + 1).min(source.lines.len());
        let joined = source.shown[around].chunk_by(|a, b| a == b).filter(|run| run[0]).count();
        let new = if format == Format::Xml { render::defused(&new) } else { new.as_str().into() };
        (measure.of(&new) + source.markup).saturating_sub(joined * source.markup)
    }

    /// Shows the lines if that leaves `reserve` tokens.
    pub fn show(&mut self, file: FileId, lines: Lines, reserve: usize) -> bool {
        let cost = self.cost(file, lines);
        if !self.spend(cost, reserve) {
            return false;
        }
        let shown = &mut self.source(file).shown;
        let range = lines.0.max(1) as usize - 1..(lines.1 as usize).min(shown.len());
        let new: Vec<_> = range.filter(|at| !std::mem::replace(&mut shown[*at], true)).collect();
        self.choices.extend((!new.is_empty()).then_some(Choice::Lines(file, new)));
        true
    }

    /// Shows as many of the first lines as leave `reserve` tokens, and tells whether that was all.
    pub fn show_start(&mut self, file: FileId, (first, last): Lines, reserve: usize) -> bool {
        self.show(file, (first, last), reserve)
            || (first..=last).all(|line| self.show(file, (line, line), reserve))
    }

    /// Adds an entry to its list if that leaves `reserve` tokens.
    pub fn add(&mut self, entry: ListLine, reserve: usize) -> bool {
        let (list, line) = entry.listed();
        let is_open = self.choices.iter().rev().any(|choice| matches!(choice, Choice::ListLine(other) if std::mem::discriminant(other) == std::mem::discriminant(&entry)));
        let text = if is_open { render::list_line(&line) } else { render::list(self.format, list, [line]) };
        let fits = self.spend(self.measure.of(&text), reserve);
        self.choices.extend(fits.then_some(Choice::ListLine(entry)));
        fits
    }

    fn spend(&mut self, cost: usize, reserve: usize) -> bool {
        cost + reserve <= self.budget.left() && self.budget.take(cost)
    }

    /// The reserve that lets no more than `tokens` be spent from now on, and is at least `reserve`.
    pub fn allowing(&self, tokens: usize, reserve: usize) -> usize {
        self.budget.left().saturating_sub(tokens).max(reserve)
    }

    /// Fills the pack. Pieces count a little differently once joined, so the whole text is counted, and the last choices
    /// are undone while it is too long.
    pub fn finish(mut self, mut blank: Pack, standings: &[Presentation]) -> Pack {
        loop {
            let mut pack = self.assemble(blank.clone(), standings);
            let text = pack.render(self.format);
            pack.total_tokens = self.count(&mut pack, &text);
            if pack.total_tokens.max(self.measure.by_bytes(&text)) <= self.measure.limit
                || self.choices.is_empty()
            {
                return pack;
            }
            let is_omission = |choice: &Choice| matches!(choice, Choice::ListLine(ListLine::Omission(_)));
            let last = self
                .choices
                .iter()
                .rposition(|choice| !is_omission(choice))
                .unwrap_or(self.choices.len() - 1);
            if let Choice::Lines(file, places) = self.choices.remove(last) {
                places.into_iter().for_each(|at| self.source(file).shown[at] = false);
            }
            blank.truncated = true;
        }
    }

    /// The tokens of the pack's `text`. In XML none spans two parts, so the excerpts need not be counted again.
    fn count(&self, pack: &mut Pack, text: &str) -> usize {
        if self.format != Format::Xml {
            return self.packer.count(text);
        }
        let files = std::mem::take(&mut pack.files);
        let rest = self.packer.count(&pack.render(self.format));
        pack.files = files;
        rest + pack.files.iter().map(|excerpt| excerpt.tokens).sum::<usize>()
    }

    fn assemble(&self, mut pack: Pack, standings: &[Presentation]) -> Pack {
        for standing in standings {
            let (file, Some(source)) =
                (self.packer.index.file(standing.file), self.sources.get(&standing.file))
            else {
                continue;
            };
            for ((line_start, line_end), content) in source.excerpts(standing.pinned) {
                let path = file.path.clone();
                match file.purpose() {
                    Purpose::Config if standing.supports => {
                        pack.config.push(Snippet { path, content, line_start, line_end })
                    }
                    Purpose::Doc if standing.supports => {
                        pack.docs.push(Snippet { path, content, line_start, line_end })
                    }
                    _ => pack.files.push(Excerpt {
                        tokens: self.packer.count(&render::excerpt(
                            self.format,
                            &path,
                            (line_start, line_end),
                            &content,
                        )),
                        language: render::language(&path),
                        relevance_score: standing.relevance,
                        excerpt_only: source.shown.contains(&false),
                        pinned: standing.pinned,
                        path,
                        content,
                        line_start,
                        line_end,
                    }),
                }
            }
        }
        for choice in &self.choices {
            let Choice::ListLine(entry) = choice else { continue };
            match entry.clone() {
                ListLine::Task(text) => pack.task = Some(text),
                ListLine::Note(note) => pack.notes.push(note),
                ListLine::Omission(text) => pack.omissions.push(text),
                ListLine::Symbol(symbol) => {
                    pack.symbols.retain(|known| {
                        (&known.file_path, known.line, &known.name)
                            != (&symbol.file_path, symbol.line, &symbol.name)
                    });
                    pack.symbols.push(symbol);
                }
            }
        }
        pack
    }
}
