//! What a text is about, as a set of hashes. It can be kept where `forget` does not look, because it holds no words.

use crate::digest::prose;
use crate::index::passage::{self, Term};

/// Sorted, without repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms(Vec<Term>);

impl Terms {
    /// Without the words that any request about code may hold.
    pub fn of(text: &str) -> Self {
        prose::subject_terms(text).iter().map(|stem| passage::term(stem)).collect()
    }

    /// With every word but stop words: for names, in which `test` or `build` counts.
    pub fn all_of(text: &str) -> Self {
        passage::terms(text).into_iter().collect()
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
        !self.is_empty() && self.shared(other) == self.len()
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
