//! The terms by which code is found: hashes of word stems, of neighbouring words in an identifier, and of whole identifiers.

use std::cell::RefCell;
use std::ops::Range;

use ctx_text::words;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

pub type Term = u32;

/// Anything longer is data, not a name.
const LONGEST_IDENTIFIER: usize = 80;
/// Bounds each thread's memory.
const CACHED_IDENTIFIERS: usize = 200_000;

/// The term of one word from [`words::split`].
pub fn word(word: &str) -> Term {
    xxh3_64(words::stem(word).as_bytes()) as Term
}

/// The term of words that follow each other in one identifier, however it is spelled.
pub fn joined(words: &[Term]) -> Term {
    words.iter().fold(0, |joined: Term, word| (joined.rotate_left(11) ^ word).wrapping_mul(0x9e37_79b1))
}

/// The runs of letters, digits and underscores.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    words::runs(text, &['_']).map(|(_, identifier)| identifier)
}

/// Calls `emit` with every term of the text.
pub fn each(text: &str, mut emit: impl FnMut(Term)) {
    thread_local!(static CACHE: RefCell<Cache> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        for identifier in identifiers(text) {
            if identifier.len() <= LONGEST_IDENTIFIER || !identifier.is_ascii() {
                cache.terms_of(identifier).iter().copied().for_each(&mut emit);
            }
        }
    });
}

/// Splitting and stemming cost far more than a look-up, and code repeats its names.
#[derive(Default)]
struct Cache {
    /// By the identifier's hash, as `stems` is by the word's.
    runs: FxHashMap<u64, Range<u32>>,
    terms: Vec<Term>,
    stems: FxHashMap<u64, Term>,
}

impl Cache {
    fn terms_of(&mut self, identifier: &str) -> &[Term] {
        let hash = xxh3_64(identifier.as_bytes());
        if let Some(run) = self.runs.get(&hash) {
            return &self.terms[run.start as usize..run.end as usize];
        }
        if self.runs.len() >= CACHED_IDENTIFIERS {
            *self = Self::default();
        }
        let start = self.terms.len();
        let mut parts = Vec::new();
        words::split(identifier, |part| {
            let term = *self.stems.entry(xxh3_64(part.as_bytes())).or_insert_with(|| word(part));
            parts.push(term);
            if !words::is_stop_word(part) {
                self.terms.push(term);
            }
        });
        if identifier.is_ascii() {
            self.terms.extend(parts.windows(2).map(joined));
            self.terms.extend((parts.len() > 2).then(|| joined(&parts)));
        }
        self.runs.insert(hash, start as u32..self.terms.len() as u32);
        &self.terms[start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(text: &str) -> Vec<Term> {
        let mut terms = Vec::new();
        each(text, |term| terms.push(term));
        terms
    }

    #[test]
    fn an_identifier_has_the_same_terms_however_it_is_spelled() {
        assert_eq!(all("parseFormData"), all("PARSE_FORM_DATA"));
        assert!(all("parseFormData").contains(&joined(&[word("form"), word("data")])));
        assert_eq!(all("the headers"), [word("header")]);
        assert!(all("修复登录超时").contains(&word("登录")));
    }
}
