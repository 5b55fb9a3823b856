//! What the index keeps of one file's text, in the form in which it is stored.

use std::borrow::Cow;
use std::ops::Range;

use ctx_syntax::{Language, Outline};
use ctx_text::redact::{PRIVATE, redact};
use xxhash_rust::xxh3::xxh3_64;

use super::terms::{self, Term};

#[derive(Clone, Copy, Debug)]
pub enum Part {
    Terms,
    Positions,
    Outline,
    Definitions,
    Mentions,
}

impl Part {
    pub const ALL: [Self; 5] =
        [Self::Terms, Self::Positions, Self::Outline, Self::Definitions, Self::Mentions];

    pub fn table(self) -> &'static str {
        ["terms", "positions", "outlines", "definitions", "mentions"][self as usize]
    }

    pub fn applies_to(self, language: Option<Language>) -> bool {
        language.is_some() || matches!(self, Self::Terms | Self::Positions)
    }
}

/// The grammars are several times the size of a hook, so only the code that names them links them.
pub type Parse = fn(Language, &str) -> Outline;

#[derive(Default)]
pub struct Analysis {
    pub lines: u32,
    pub length: u32,
    parts: [Vec<u8>; Part::ALL.len()],
}

impl Analysis {
    pub fn of(language: Option<Language>, text: &str, parse: Parse) -> Self {
        let mut analysis = Self::default();
        analysis.add_terms(text);
        if let Some(language) = language {
            let mut outline = parse(language, text);
            remove_secrets(&mut outline, text);
            analysis.add_outline(&outline);
        }
        analysis
    }

    pub fn part(&self, part: Part) -> &[u8] {
        &self.parts[part as usize]
    }

    fn add_terms(&mut self, text: &str) {
        let mut found: Vec<u64> = Vec::with_capacity(text.len() / 6);
        for line in text.lines() {
            self.lines += 1;
            terms::each(line, |term| found.push(u64::from(term) << 32 | u64::from(self.lines)));
        }
        found.sort_unstable();
        for run in found.chunk_by(|a, b| a >> 32 == b >> 32) {
            self.length += run.len() as u32;
            self.parts[Part::Terms as usize]
                .extend((run[0] >> 32 << 32 | u64::from(self.length)).to_le_bytes());
        }
        let lines: Vec<u32> = found.into_iter().map(|occurrence| occurrence as u32).collect();
        self.parts[Part::Positions as usize] = postcard::to_stdvec(&lines).unwrap_or_default();
    }

    fn add_outline(&mut self, outline: &Outline) {
        let defined = || outline.symbols.iter().map(|symbol| &symbol.name);
        let imported = outline.imports.iter().map(|import| &import.name);
        self.parts[Part::Definitions as usize] = name_set(defined());
        self.parts[Part::Mentions as usize] = name_set(defined().chain(imported).chain(&outline.names));
        self.parts[Part::Outline as usize] = postcard::to_stdvec(outline).unwrap_or_default();
    }
}

/// A signature or a doc comment alone may not show that it is part of a key or a private span, so the whole file decides.
fn remove_secrets(outline: &mut Outline, text: &str) {
    let Cow::Owned(redacted) = redact(text) else { return };
    let pairs: Vec<_> = text.lines().zip(redacted.lines().chain(std::iter::repeat(""))).collect();
    for symbol in &mut outline.symbols {
        let lines =
            pairs.iter().take(symbol.end_line as usize).skip(symbol.start_line.saturating_sub(1) as usize);
        if lines.into_iter().any(|(before, after)| before != after) {
            let head = pairs.get(symbol.line as usize - 1).map(|(_, after)| *after);
            let head = head.filter(|head| head.contains(&symbol.name)).unwrap_or(PRIVATE);
            (symbol.signature, symbol.documentation) = (ctx_text::text::summary(head, 200), None);
        }
    }
}

pub fn content_hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

pub fn name_hash(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

fn name_set<'a>(names: impl Iterator<Item = &'a String>) -> Vec<u8> {
    let mut hashes: Vec<_> = names.map(|name| name_hash(name)).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes.into_iter().flat_map(u64::to_le_bytes).collect()
}

pub fn outline(data: &[u8]) -> Box<Outline> {
    postcard::from_bytes(data).unwrap_or_default()
}

/// The hashes in [`Part::Definitions`] or [`Part::Mentions`].
pub fn names(data: &[u8]) -> impl Iterator<Item = u64> {
    data.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

/// Each term in [`Part::Terms`] with its number of occurrences.
pub fn counts(data: &[u8]) -> impl Iterator<Item = (Term, u32)> {
    let mut end = 0;
    names(data)
        .map(move |entry| ((entry >> 32) as Term, entry as u32 - std::mem::replace(&mut end, entry as u32)))
}

/// Where a term's lines are in [`Part::Positions`], given [`Part::Terms`].
pub fn run_of(data: &[u8], term: Term) -> Option<Range<usize>> {
    let entries = data.as_chunks().0;
    let at = entries.binary_search_by_key(&term, |entry| (u64::from_le_bytes(*entry) >> 32) as Term).ok()?;
    let end = |at: usize| u64::from_le_bytes(entries[at]) as u32 as usize;
    Some(at.checked_sub(1).map_or(0, end)..end(at))
}
