//! Reads a task's text as evidence: weighted terms, the names of symbols, and places in files.

use std::sync::LazyLock;

use ctx_code::index::terms::{self, Term};
use ctx_code::index::{CodeIndex, FileId, Purpose};
use ctx_text::redact::redact;
use ctx_text::stop_words::StopWords;
use ctx_text::words;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

/// A longer text is a log, which has its failure at one end or the other.
const LONGEST_TEXT: usize = 32_000;
const SHORT_TEXT: usize = 400;
/// A task says what it is about in its first words.
const HEAD_WORDS: usize = 12;
/// The weight of a spelling that the text does not use, such as `formdata` for "form data".
const RESPELLED: f32 = 0.6;
/// The weight of a word that says what kind of task it is, and not where.
const TASK_WORD: f32 = 0.25;
/// The weight of the start of a long word.
const ABBREVIATED: f32 = 0.2;
/// How surely a word that is not written as code names a symbol, and one that comes after the first words.
const PLAIN_WORD: f32 = 0.3;
const PAST_THE_HEAD: f32 = 0.6;
/// A module is more often named for being used than for being wrong.
const MODULE_PATH: f32 = 0.4;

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
}

/// A file that the text names, by a path, a module path or a stack frame.
#[derive(Debug, PartialEq)]
pub struct Mention {
    pub file: FileId,
    pub line: Option<u32>,
    /// The function of a stack frame. It outlasts the line number when the file has changed.
    pub function: Option<String>,
    /// From 0 to 1: lower for an ambiguous path, and for a frame far from the fault.
    pub strength: f32,
    /// Named by a path that fits no other file, and not as one frame of a trace.
    pub is_meant: bool,
}

impl Clues {
    pub fn new(text: &str, index: &CodeIndex) -> Self {
        let text = &*ctx_text::text::clip_middle(text.trim(), LONGEST_TEXT);
        let mut query =
            Self { public: redact(text).into_owned(), mentions: mentions(text, index), ..Self::default() };
        let first_line = text.find('\n').unwrap_or(text.len());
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
            let mut add = |term, weight| query.add(term, weight, in_head, is_code);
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
        }
        // Flags, CSS classes and settings have hyphens in their names.
        for (start, run) in words::runs(text, &['_', '-']) {
            let name = run.trim_matches('-');
            if name.contains('-') && (run.starts_with("--") || text[..start].ends_with('`')) {
                query.names.insert(name.to_owned(), PAST_THE_HEAD);
            }
        }
        // Repeating a word counts for less and less.
        for weights in &mut query.weights {
            for weight in [&mut weights.all, &mut weights.head, &mut weights.code] {
                *weight = 2.0 * *weight / (1.0 + *weight);
            }
        }
        query
    }

    fn add(&mut self, term: Term, weight: f32, in_head: bool, is_code: bool) {
        let place = *self.places.entry(term).or_insert_with(|| {
            self.terms.push(term);
            self.weights.push(TermWeights::default());
            self.terms.len() - 1
        });
        let weights = &mut self.weights[place];
        weights.all += weight;
        weights.head += if in_head { weight } else { 0.0 };
        weights.code += if is_code { weight } else { 0.0 };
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

/// A path or dotted name, then perhaps a line as Python, PHP, .NET and most other runtimes and compilers write it.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let path = r"((?:[^\x00-\x7f]|[0-9A-Za-z_@+\[\]./\\-])+)";
    let line = r#"(?:", line |:line | on line |#L|:|\()([0-9]{1,7})(?:, in ([0-9A-Za-z_]+))?"#;
    Regex::new(&format!("{path}(?:{line})?")).expect("the pattern is valid")
});

fn mentions(text: &str, index: &CodeIndex) -> Vec<Mention> {
    let is_place =
        |word: &str| word.trim_end_matches('.').contains(['.', '/', '\\']) || word.ends_with("file");
    if !text.split_whitespace().any(is_place) {
        return Vec::new();
    }
    let mut by_stem: FxHashMap<&str, Vec<FileId>> = FxHashMap::default();
    for file in index.files() {
        by_stem.entry(last_part(module_of(&file.path))).or_default().push(file.id);
    }
    let places: Vec<_> = PLACE.captures_iter(text).filter(|place| is_place(&place[1])).collect();
    let mut found = Vec::new();
    let mut frames = 0.0_f32;
    // Python prints the innermost frame last, and other runtimes print it first.
    let innermost_first: Vec<_> =
        if text.contains("\", line ") { places.iter().rev().collect() } else { places.iter().collect() };
    for place in innermost_first {
        let (files, is_path) = files_named(&place[1].replace('\\', "/"), &by_stem, index);
        let line = place.get(2).and_then(|line| line.as_str().parse().ok());
        let is_meant = is_path && files.len() == 1 && line.is_none();
        let mut strength = if is_path { 1.0 } else { MODULE_PATH } / files.len() as f32;
        if line.is_some() && !files.is_empty() {
            frames += 1.0;
            strength /= frames.sqrt();
        }
        let function = place.get(3).map(|name| name.as_str().to_owned());
        found.extend(files.into_iter().map(|file| Mention {
            file,
            line,
            function: function.clone(),
            strength,
            is_meant,
        }));
    }
    // A list of files, as in a pasted log or settings, says less about each.
    let listed: FxHashSet<_> =
        found.iter().filter(|mention| mention.line.is_none()).map(|mention| mention.file).collect();
    for mention in found.iter_mut().filter(|mention| mention.line.is_none()) {
        mention.strength /= (listed.len() as f32 / 2.0).sqrt().max(1.0);
    }
    found
}

/// The files that share the longest ending with a path, or else with a dotted module name, and whether it was a path.
fn files_named(
    written: &str,
    by_stem: &FxHashMap<&str, Vec<FileId>>,
    index: &CodeIndex,
) -> (Vec<FileId>, bool) {
    let written = written.trim_end_matches('.');
    let best = |wanted: &str, stem: &str, view: fn(&str) -> &str, least: usize| {
        let shared = |id: &FileId| {
            let parts = view(&index.file(*id).path).rsplit('/').zip(wanted.rsplit('/'));
            parts.take_while(|(a, b)| a == b).count()
        };
        let files = by_stem.get(stem).map_or(&[][..], Vec::as_slice);
        let most = files.iter().map(shared).max().filter(|most| *most >= least)?;
        let mut files: Vec<_> = files.iter().copied().filter(|id| shared(id) == most).collect();
        if let Some(exact) = files.iter().find(|id| view(&index.file(**id).path) == wanted) {
            files = vec![*exact];
        }
        // A longer path that shares only its file name is some other project's file.
        let is_whole = files.iter().any(|id| view(&index.file(*id).path).split('/').count() == most);
        (is_whole || most >= wanted.split('/').count().min(2)).then_some(files)
    };
    let module = written.replace('.', "/");
    let as_module = || {
        let mut prefixes =
            std::iter::successors(Some(module.as_str()), |path| Some(path.rsplit_once('/')?.0));
        prefixes.find_map(|prefix| best(prefix, last_part(prefix), without_extension, 2))
    };
    match best(written, last_part(module_of(written)), |path| path, 1) {
        Some(files) => (files, true),
        None => (as_module().unwrap_or_default(), false),
    }
}

/// The path by which code imports the file: without its extension, and without a name such as `index`.
pub fn module_of(path: &str) -> &str {
    let path = without_extension(path);
    match path.rsplit_once('/') {
        Some((folder, "index" | "mod" | "__init__")) => folder,
        _ => path,
    }
}

fn without_extension(path: &str) -> &str {
    let dot = last_part(path).rfind('.').filter(|dot| *dot > 0);
    dot.map_or(path, |dot| &path[..path.len() - last_part(path).len() + dot])
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
