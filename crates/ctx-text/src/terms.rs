//! What a text is about, as a set of hashes. It can be kept where `forget` does not look, because it holds no words.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::{prose, words};

pub type Term = u32;

/// The text's terms in order, with repeats.
pub fn in_order(text: &str) -> Vec<Term> {
    thread_local! {
        /// Stemming costs ten times a lookup.
        static KNOWN: RefCell<FxHashMap<u64, Term>> = RefCell::default();
    }
    let mut terms = Vec::new();
    KNOWN.with_borrow_mut(|known| {
        if known.len() > 200_000 {
            known.clear();
        }
        words::split_and_whole(text, |word| {
            if !words::is_stop_word(word) {
                let key = xxhash_rust::xxh3::xxh3_64(word.as_bytes());
                terms.push(*known.entry(key).or_insert_with(|| of_stem(&words::stem(word))));
            }
        });
    });
    terms
}

pub fn of_stem(stem: &str) -> Term {
    xxhash_rust::xxh3::xxh3_64(stem.as_bytes()) as Term
}

/// How rare a term is that `holding` of `texts` texts have: BM25's inverse document frequency.
pub fn rarity(holding: f32, texts: f32) -> f32 {
    ((texts + 1.0) / (holding + 0.5)).ln()
}

/// Sorted, without repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms(Vec<Term>);

impl Terms {
    /// Without the words that any request about code may hold.
    pub fn of(text: &str) -> Self {
        prose::subject_terms(text).iter().map(|stem| of_stem(stem)).collect()
    }

    /// With every word but stop words: for names, in which `test` or `build` counts.
    pub fn all_of(text: &str) -> Self {
        in_order(text).into_iter().collect()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Term> + '_ {
        self.0.iter().copied()
    }

    pub fn has(&self, term: Term) -> bool {
        self.0.binary_search(&term).is_ok()
    }

    pub fn shared(&self, other: &Self) -> usize {
        self.iter().filter(|term| other.has(*term)).count()
    }

    /// The share of these terms that the other has; 0 if there are none.
    pub fn share_in(&self, other: &Self) -> f32 {
        self.shared(other) as f32 / self.len().max(1) as f32
    }

    pub fn is_within(&self, other: &Self) -> bool {
        !self.is_empty() && self.iter().all(|term| other.has(term))
    }

    /// The share of the terms of both that each has.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared = self.shared(other);
        shared as f32 / (self.len() + other.len() - shared).max(1) as f32
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }
}

impl FromIterator<Term> for Terms {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_unstable();
        terms.dedup();
        Self(terms)
    }
}
