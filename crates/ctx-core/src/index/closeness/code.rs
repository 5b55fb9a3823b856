//! How much of a prompt a source file mentions. A hook cannot count on the code index, so it reads a few files itself.

use std::io::Read;

use ctx_text::{intent, terms, words};
use memchr::memmem::Finder;

use crate::base::files;
use crate::index::cache::Index;

/// A prompt names its subject in so many words. Shorter ones than `LETTERS` turn up inside others.
const SUBJECT: usize = 12;
const LETTERS: usize = 4;
const NAMES: usize = 6;
const READ_BYTES: u64 = 128 << 10;
/// As in BM25: so many mentions count for a half in a file of the usual size, and more are needed in a longer one.
const HALF: f32 = 1.2;
const USUAL_BYTES: f32 = 30_000.0;
const BY_SIZE: f32 = 0.75;
const COUNTED: usize = 32;

/// The worktree of this index.
pub struct Checkout<'a>(pub &'a Index);

/// Both are from 0 to 1.
pub struct Mentions {
    pub subject: f32,
    pub names: f32,
}

pub struct CodeReader<'a> {
    index: &'a Index,
    subject: Vec<Sought>,
    names: Vec<Sought>,
    text: Vec<u8>,
}

struct Sought {
    finder: Finder<'static>,
    share: f32,
}

impl Checkout<'_> {
    pub fn reader(&self, prompt: &str) -> CodeReader<'_> {
        let subject = subject(&intent::gist(prompt));
        let stems: Vec<_> = subject.iter().map(|word| &word.stem).collect();
        // Without the counts, nothing of the subject is sought.
        let (passages, holding) = self.0.frequencies(&stems).unwrap_or_default();
        let weight = |(word, holding): (&SubjectWord, usize)| {
            terms::rarity(holding.max(1) as f32, passages.max(1) as f32) * (1.0 + (word.count as f32).ln())
        };
        let weights: Vec<_> = subject.iter().zip(holding).map(weight).collect();
        let all = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let sought = |text: &str, share| Sought { finder: Finder::new(text).into_owned(), share };
        let mut names = intent::code_names(prompt);
        names.truncate(NAMES);
        // One name alone is not the whole of a prompt.
        let share = 1.0 / (names.len() + 1) as f32;
        let last = |name: &str| name.rsplit(['.', ':']).next().unwrap_or(name).to_ascii_lowercase();
        CodeReader {
            index: self.0,
            subject: subject.iter().zip(weights).map(|(word, own)| sought(&word.start, own / all)).collect(),
            names: names.into_iter().map(|name| sought(&last(name), share)).collect(),
            text: Vec::with_capacity(READ_BYTES as usize),
        }
    }
}

impl CodeReader<'_> {
    /// `None` for a file that is gone, or is not this project's.
    pub fn mentions(&mut self, origin: &str, path: &str) -> Option<Mentions> {
        let workspace = self.index.workspace();
        if origin != workspace.name() {
            return None;
        }
        let file = files::open(&files::inside(&workspace.root, path).ok()?).ok()?;
        self.text.clear();
        file.take(READ_BYTES).read_to_end(&mut self.text).ok()?;
        self.text.make_ascii_lowercase();
        let half = HALF * (1.0 - BY_SIZE + BY_SIZE * self.text.len() as f32 / USUAL_BYTES);
        let worth = |Sought { finder, share }: &Sought| {
            let count = finder.find_iter(&self.text).take(COUNTED).count() as f32;
            share * count / (count + half)
        };
        Some(Mentions {
            subject: self.subject.iter().map(worth).sum(),
            names: self.names.iter().map(worth).sum(),
        })
    }
}

struct SubjectWord {
    stem: String,
    /// What its forms start with: `quer` for `query`, whose stem is `queri`.
    start: String,
    count: usize,
}

fn subject(gist: &str) -> Vec<SubjectWord> {
    let mut subject: Vec<SubjectWord> = Vec::new();
    words::split(gist, |word| {
        if words::is_stop_word(word) || !word.contains(char::is_alphabetic) {
            return;
        }
        let stem = words::stem(word);
        if let Some(known) = subject.iter_mut().find(|known| known.stem == stem) {
            known.count += 1;
        } else if stem.len() >= LETTERS && subject.len() < SUBJECT {
            let start = stem.chars().zip(word.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
            subject.push(SubjectWord { stem, start, count: 1 });
        }
    });
    subject.retain(|word| !word.start.is_empty());
    subject
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_is_sought_by_the_start_of_all_its_forms() {
        let subject = super::subject("The query of 2027 is slow: batch the queries in getCart");
        let found: Vec<_> = subject.iter().map(|word| (word.start.as_str(), word.count)).collect();
        assert_eq!(found, [("quer", 2), ("slow", 1), ("batch", 1), ("cart", 1)]);
    }
}
