//! Reads a task's text as evidence: weighted terms, the names of symbols, and places in files.

use std::ops::Range;

use ctx_code::index::terms::{self, Term};
use ctx_code::index::{CodeIndex, Purpose};
use ctx_text::redact::redact;
use ctx_text::stop_words::StopWords;
use ctx_text::words;
use rustc_hash::{FxHashMap, FxHashSet};

use super::places::{Mention, mentions};

/// A longer text is a log, which has its failure at one end or the other.
const LONGEST_TEXT: usize = 32_000;
const SHORT_TEXT: usize = 400;
/// A task says what it is about in its first words.
const HEAD_WORDS: usize = 12;
/// After this many words, a word counts half as [`TermWeights::early`].
const EARLY_WORDS: f32 = 15.0;
/// How much of a word one in a listing is, for that.
const LISTED_WORD: f32 = 0.3;
/// A line is no prose if more than one in so many of its bytes is a mark of code.
const BYTES_A_MARK: usize = 8;
/// The weight of a spelling that the text does not use, such as `formdata` for "form data".
const RESPELLED: f32 = 0.6;
/// The weight of a word that says what kind of task it is, and not where.
const TASK_WORD: f32 = 0.25;
/// The weight of the start of a long word.
const ABBREVIATED: f32 = 0.2;
/// How surely a word that is not written as code names a symbol, and one that comes after the first words.
const PLAIN_WORD: f32 = 0.3;
const PAST_THE_HEAD: f32 = 0.6;

#[derive(Default)]
pub struct Clues {
    /// The text without its secrets.
    public: String,
    pub terms: Vec<Term>,
    /// For each term.
    pub weights: Vec<TermWeights>,
    places: FxHashMap<Term, usize>,
    /// Identifiers as they are written, with how surely each names a symbol, from 0 to 1.
    pub names: FxHashMap<String, f32>,
    /// The places in `terms` of words that follow each other.
    pub pairs: Vec<(usize, usize)>,
    pub mentions: Vec<Mention>,
    /// The kinds of file, besides source, that the task asks for.
    pub asks_for: FxHashSet<Purpose>,
}

#[derive(Clone, Copy, Default)]
pub struct TermWeights {
    /// In the whole text.
    pub all: f32,
    /// In its first words.
    pub head: f32,
    /// In what is written as code.
    pub code: f32,
    /// Outside listings: blocks of code, logs and traces.
    pub prose: f32,
    /// In the whole text, counting for less the later it comes.
    pub early: f32,
}

impl Clues {
    pub fn new(text: &str, index: &CodeIndex) -> Self {
        let text = &*ctx_text::text::clip_middle(text.trim(), LONGEST_TEXT);
        let mut query =
            Self { public: redact(text).into_owned(), mentions: mentions(text, index), ..Self::default() };
        let first_line = text.find('\n').unwrap_or(text.len());
        let listings = listings(text);
        let (mut words_so_far, mut last_place) = (0.0, None);
        let mut previous: Option<(String, Term)> = None;
        for (number, identifier) in terms::identifiers(text).enumerate() {
            let start = identifier.as_ptr() as usize - text.as_ptr() as usize;
            // A line or column number is a place, not a word to look for.
            if identifier.parse::<u32>().is_ok()
                && [":", "line "].iter().any(|mark| text[..start].ends_with(mark))
            {
                continue;
            }
            let in_head = start < first_line && number < HEAD_WORDS;
            let mut parts = Vec::new();
            words::split(identifier, |word| parts.push((word.to_owned(), terms::word(word))));
            let is_code = (parts.len() > 1 && identifier.is_ascii())
                || is_written_as_code(&text[..start], &text[start + identifier.len()..]);
            let sureness = if is_code { 1.0 } else { PLAIN_WORD } * if in_head { 1.0 } else { PAST_THE_HEAD };
            let known = query.names.entry(identifier.to_owned()).or_default();
            *known = known.max(sureness);
            if in_head && !is_code {
                query.asks_for.extend(parts.first().and_then(|(word, _)| purpose_named(word)));
            }
            let listing = listings.get(listings.partition_point(|line| line.end <= start));
            let is_prose = !listing.is_some_and(|line| line.contains(&start));
            words_so_far += if is_prose { 1.0 } else { LISTED_WORD };
            let shares = TermWeights {
                all: 1.0,
                head: in_head.into(),
                code: is_code.into(),
                prose: is_prose.into(),
                early: 1.0 / (1.0 + words_so_far / EARLY_WORDS),
            };
            let mut add = |term, weight| query.add(term, weight, shares);
            for (word, term) in &parts {
                if !words::is_stop_word(word) {
                    add(*term, if !is_code && StopWords::Task.has(word) { TASK_WORD } else { 1.0 });
                    splits(word).for_each(|term| add(term, RESPELLED));
                    abbreviations(word).for_each(|term| add(term, ABBREVIATED));
                }
                if let Some((before, before_term)) = previous.replace((word.clone(), *term)) {
                    add(terms::joined(&[before_term, *term]), RESPELLED);
                    if before.len() > 1 && word.len() > 1 {
                        add(terms::word(&(before + word)), RESPELLED);
                    }
                }
            }
            if parts.len() > 1 {
                add(terms::joined(&parts.iter().map(|(_, term)| *term).collect::<Vec<_>>()), 1.0);
            }
            for (_, term) in parts.iter().filter(|(word, _)| !words::is_stop_word(word)) {
                let place = query.places[term];
                let before = last_place.replace(place).filter(|before| *before != place);
                query.pairs.extend(before.map(|before| (before, place)));
            }
        }
        // Flags, CSS classes and settings have hyphens in their names.
        for (start, run) in words::runs(text, &['_', '-']) {
            let name = run.trim_matches('-');
            if name.contains('-') && (run.starts_with("--") || text[..start].ends_with('`')) {
                query.names.insert(name.to_owned(), PAST_THE_HEAD);
            }
        }
        query.pairs.sort_unstable();
        query.pairs.dedup();
        // Repeating a word counts for less and less.
        for TermWeights { all, head, code, prose, early } in &mut query.weights {
            for weight in [all, head, code, prose, early] {
                *weight = 2.0 * *weight / (1.0 + *weight);
            }
        }
        query
    }

    fn add(&mut self, term: Term, weight: f32, shares: TermWeights) {
        let place = *self.places.entry(term).or_insert_with(|| {
            self.terms.push(term);
            self.weights.push(TermWeights::default());
            self.terms.len() - 1
        });
        let weights = &mut self.weights[place];
        weights.all += weight * shares.all;
        weights.head += weight * shares.head;
        weights.code += weight * shares.code;
        weights.prose += weight * shares.prose;
        weights.early += weight * shares.early;
    }

    /// Whether one of [`Self::names`] is written as code somewhere.
    pub fn is_code(&self, name: &str) -> bool {
        self.names.get(name).is_some_and(|sureness| *sureness > PLAIN_WORD)
    }

    /// In a sentence or two, each name is there on purpose. A report or a log has many by chance.
    pub fn is_short(&self) -> bool {
        self.public.len() <= SHORT_TEXT
    }

    pub fn quotes(&self, name: &str) -> bool {
        self.public.contains(&format!("`{name}`"))
    }

    /// Whether the name is outside the text's secrets and private spans.
    pub fn is_public(&self, name: &str) -> bool {
        self.public.contains(name)
    }

    /// Where a term is in [`Self::terms`].
    pub fn place(&self, term: Term) -> Option<usize> {
        self.places.get(&term).copied()
    }
}

/// The bytes of each line after the first that is fenced, indented or full of marks.
pub(super) fn listings(text: &str) -> Vec<Range<usize>> {
    let (mut listings, mut is_fenced, mut start) = (Vec::new(), false, 0);
    for line in text.split_inclusive('\n') {
        let is_fence = line.trim_start().starts_with("```");
        is_fenced ^= is_fence && line.matches("```").count() == 1;
        let is_indented = line.starts_with("    ") || line.starts_with('\t');
        let marks = line.bytes().filter(|byte| b"(){}[]=<>_/|*:;\"".contains(byte)).count();
        if start > 0 && (is_fenced || is_fence || is_indented || marks * BYTES_A_MARK > line.len()) {
            listings.push(start..start + line.len());
        }
        start += line.len();
    }
    listings
}

fn is_written_as_code(before: &str, after: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_' || c == ')';
    let after_dot = before.strip_suffix(['.', '#']).is_some_and(|rest| rest.ends_with(joins));
    let before_dot = after.strip_prefix(['.', '#']).is_some_and(|rest| rest.starts_with(joins));
    let quoted = before.ends_with('`') || after.starts_with('`');
    // `fix(scope):` starts a commit message and is no call.
    let called = after.starts_with('(') && !before.is_empty();
    after_dot || before_dot || quoted || called || before.ends_with("::") || after.starts_with("::")
}

/// The terms that the word would have as an identifier of two words.
fn splits(word: &str) -> impl Iterator<Item = Term> {
    let points = if word.is_ascii() && word.len() <= 20 { 3..word.len().saturating_sub(2) } else { 0..0 };
    points.map(|at| terms::joined(&[terms::word(&word[..at]), terms::word(&word[at..])]))
}

/// The starts of a long word, as code writes `auth` and `config`.
fn abbreviations(word: &str) -> impl Iterator<Item = Term> {
    let lengths = if word.is_ascii() && !StopWords::Task.has(word) {
        3..word.len().saturating_sub(3).min(7)
    } else {
        0..0
    };
    lengths.map(|length| terms::word(&word[..length]))
}

fn purpose_named(word: &str) -> Option<Purpose> {
    match word {
        "test" | "tests" | "fixture" | "fixtures" => Some(Purpose::Test),
        "docs" | "documentation" | "readme" | "changelog" | "guide" => Some(Purpose::Doc),
        "example" | "examples" | "benchmark" | "benchmarks" | "demo" => Some(Purpose::Example),
        "ci" | "workflow" | "dependency" | "dependencies" | "bump" | "dockerfile" | "makefile" => {
            Some(Purpose::Config)
        }
        "translation" | "translations" => Some(Purpose::Data),
        _ => None,
    }
}
