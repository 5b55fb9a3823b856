//! The rare identifiers that a task names, and every line that has one: what `grep -w` would find.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use ctx_code::index::{CodeIndex, FileId, Purpose, terms};
use ctx_text::redact::redact;
use ctx_text::stop_words::StopWords;
use ctx_text::words;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::draft::Lines;
use super::query::Clues;

/// A name is rare if it stands in no more files and lines than this.
const MOST_FILES: usize = 30;
const MOST_LINES: usize = 80;
/// The same for a plain word, which may only happen to be some definition's name.
const MOST_FILES_OF_A_WORD: usize = 8;
/// Terms are stemmed and split, so more files have a name's terms than have the name.
const FILES_WITH_TERMS: usize = 3;
/// How many files are searched in all. A log may hold thousands of names, and the rarest go first.
const MOST_SEARCHED: usize = 120;
/// How many files may define a common name.
const MOST_DEFINING: usize = 2;
/// Of more defined names than this, as a bug report has, only those in the first words lead.
const MOST_LEADING: usize = 3;
/// A name that the code does not define, and has in more source files than this, is some library's and does not lead.
const MOST_FILES_UNDEFINED: usize = 4;
const SHORTEST: usize = 3;

static PRIVATE_TAG: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(["<private"]).expect("the pattern is valid")
});

#[derive(Serialize)]
pub struct RareName {
    pub name: String,
    /// How surely the task means an identifier, from 0 to 1.
    pub sureness: f32,
    /// It is used too widely to list, and has few definitions. Only those are in `files`.
    pub is_common: bool,
    /// It is one of the few that the task is about, so its definitions and uses are packed first.
    pub leads: bool,
    /// Those that define it, then source, then the rest.
    pub files: Vec<Occurrences>,
}

#[derive(Serialize)]
pub struct Occurrences {
    #[serde(skip)]
    pub file: FileId,
    pub path: String,
    /// Whether it is source, or of a kind that the task asks for.
    pub is_wanted: bool,
    /// In order, with those of its definitions.
    pub lines: Vec<u32>,
    /// From the line that has the name to the end.
    pub definitions: Vec<Lines>,
}

/// The surest first, and of those the rarest. `counts` has the files with each of the query's terms.
pub fn find(
    index: &CodeIndex,
    query: &Clues,
    counts: &[Vec<(FileId, u32)>],
    allowed: &[bool],
) -> Vec<RareName> {
    let mut wanted = Vec::new();
    for (name, sureness) in query.names.iter().filter(|(name, _)| is_identifier(name, query, index)) {
        let mut files = files_with_terms(name, query, counts, allowed);
        let is_common = files.len() > FILES_WITH_TERMS * most_files(name, query);
        if is_common {
            files = index.files_defining(name);
            files.retain(|file| allowed[*file]);
        }
        // A secret in the task is not said back.
        if (!is_common || keeps_common(name, files.len(), query)) && query.is_public(name) {
            let rare = RareName {
                name: name.clone(),
                sureness: *sureness,
                is_common,
                leads: false,
                files: Vec::new(),
            };
            wanted.push((rare, files));
        }
    }
    wanted.sort_by_cached_key(|(rare, files)| {
        (!query.is_code(&rare.name), rare.is_common, files.len(), rare.name.clone())
    });
    let mut names = search(index, wanted);
    for rare in &mut names {
        rare.is_common |= rare.files.len() > most_files(&rare.name, query) || rare.lines() > MOST_LINES;
        for found in &mut rare.files {
            let purpose = index.file(found.file).purpose();
            found.is_wanted = purpose == Purpose::Source || query.asks_for.contains(&purpose);
            if rare.is_common {
                found.lines = found.definitions.iter().map(|(line, _)| *line).collect();
            }
        }
        rare.files.retain(|found| !found.lines.is_empty());
        rare.files.sort_by_key(|found| (found.definitions.is_empty(), !found.is_wanted, found.file));
    }
    names.retain(|rare| {
        !rare.files.is_empty() && (!rare.is_common || keeps_common(&rare.name, rare.files.len(), query))
    });
    names.sort_by(|a, b| {
        a.is_common.cmp(&b.is_common).then(b.sureness.total_cmp(&a.sureness)).then(a.lines().cmp(&b.lines()))
    });
    choose_leading(&mut names, query);
    names
}

/// Reads each file once, for all the names that it may have.
fn search(index: &CodeIndex, wanted: Vec<(RareName, Vec<FileId>)>) -> Vec<RareName> {
    let mut searches = FxHashMap::<FileId, Vec<usize>>::default();
    for (number, (_, files)) in wanted.iter().enumerate() {
        if searches.len() + files.iter().filter(|file| !searches.contains_key(file)).count() <= MOST_SEARCHED
        {
            files.iter().for_each(|file| searches.entry(*file).or_default().push(number));
        }
    }
    let mut names: Vec<_> = wanted.into_iter().map(|(rare, _)| rare).collect();
    let search = |(file, numbers): (FileId, Vec<usize>)| {
        let sought: Vec<_> = numbers.iter().map(|number| &*names[*number].name).collect();
        numbers.into_iter().zip(occurrences(index, file, &sought)).collect::<Vec<_>>()
    };
    let found: Vec<_> = searches.into_par_iter().flat_map_iter(search).collect();
    for (number, found) in found.into_iter().filter(|(_, found)| !found.lines.is_empty()) {
        names[number].files.push(found);
    }
    names
}

fn choose_leading(names: &mut [RareName], query: &Clues) {
    let can_lead = |rare: &&mut RareName| {
        let wanted = || rare.files.iter().filter(|found| found.is_wanted);
        wanted().any(|found| !found.definitions.is_empty())
            || (query.is_short() && (1..=MOST_FILES_UNDEFINED).contains(&wanted().count()))
    };
    let mut able: Vec<_> = names.iter_mut().filter(can_lead).collect();
    if !query.is_short() || able.iter().any(|rare| query.is_code(&rare.name)) {
        able.retain(|rare| query.is_code(&rare.name));
    }
    if able.len() > MOST_LEADING && !query.is_short() {
        able.retain(|rare| rare.sureness >= 1.0);
    }
    able.into_iter().take(MOST_LEADING).for_each(|rare| rare.leads = true);
}

/// Where the leading names stand in the files that the task may want.
pub fn leading(names: &[RareName]) -> impl Iterator<Item = &Occurrences> {
    names.iter().filter(|rare| rare.leads).flat_map(|rare| &rare.files).filter(|found| found.is_wanted)
}

impl RareName {
    fn lines(&self) -> usize {
        self.files.iter().map(|found| found.lines.len()).sum()
    }
}

/// A report names many common things in passing.
fn keeps_common(name: &str, files_defining: usize, query: &Clues) -> bool {
    query.is_short() && query.is_code(name) && files_defining <= MOST_DEFINING
}

fn most_files(name: &str, query: &Clues) -> usize {
    if query.is_code(name) { MOST_FILES } else { MOST_FILES_OF_A_WORD }
}

/// A single word is one only if it is quoted as code, or something has that name.
fn is_identifier(name: &str, query: &Clues, index: &CodeIndex) -> bool {
    let mut parts = 0;
    words::split(name, |_| parts += 1);
    let is_defined = || {
        let is_source = |file: FileId| index.file(file).purpose() == Purpose::Source;
        !StopWords::Task.has(name) && index.files_defining(name).into_iter().any(is_source)
    };
    name.len() >= SHORTEST
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && ((parts > 1 && query.is_code(name)) || query.quotes(name) || is_defined())
}

/// Any file that has the name is among them.
fn files_with_terms(
    name: &str,
    query: &Clues,
    counts: &[Vec<(FileId, u32)>],
    allowed: &[bool],
) -> Vec<FileId> {
    let mut lists = Vec::new();
    terms::each(name, |term| lists.extend(query.place(term).map(|place| &counts[place])));
    lists.sort_by_key(|files| files.len());
    let mut lists = lists.into_iter().map(|files| files.iter().map(|(file, _)| *file));
    let mut files: Vec<_> = lists.next().into_iter().flatten().filter(|file| allowed[*file]).collect();
    // Any other name has one term for the whole of it.
    if name.contains('-') {
        for list in lists {
            let others: FxHashSet<_> = list.collect();
            files.retain(|file| others.contains(file));
        }
    }
    files
}

/// Of each name in one file. What a pack would not show of the file is not searched.
fn occurrences(index: &CodeIndex, file: FileId, names: &[&str]) -> Vec<Occurrences> {
    let text = index.text(file).unwrap_or_default();
    // Redacting a whole file is slow, and only a private span needs it.
    let text = if PRIVATE_TAG.is_match(&text) { redact(&text).into_owned() } else { text };
    let of_name = |name: &&str| {
        let lines = lines_with(&text, name);
        let symbols = match index.files_defining(name).contains(&file) {
            true => &index.outline(file).symbols[..],
            false => &[],
        };
        let definitions = (symbols.iter())
            .filter(|symbol| symbol.name == *name && lines.contains(&symbol.line))
            .map(|symbol| (symbol.line, symbol.end_line))
            .collect();
        Occurrences { file, path: index.file(file).path.clone(), is_wanted: false, lines, definitions }
    };
    names.iter().map(of_name).collect()
}

/// The lines in which the name stands as a whole word, and is no secret.
fn lines_with(text: &str, name: &str) -> Vec<u32> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let (mut lines, mut line, mut counted) = (Vec::new(), 1, 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), name) {
        if !text[..at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part) {
            line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..at]).count() as u32;
            counted = at;
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let whole = || text[start..].lines().next().unwrap_or_default();
            // A name in more lines than that is not listed, but for its definitions.
            if lines.last() != Some(&line) && (lines.len() > MOST_LINES || redact(whole()).contains(name)) {
                lines.push(line);
            }
        }
    }
    lines
}
