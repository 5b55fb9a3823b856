//! Looks for a query's words in their other forms, in the languages that the indexes have.

use std::cmp::Reverse;

use anyhow::Result;
use ctx_text::language::{self, Tongue};
use ctx_text::terms::{self, Term};

use crate::index::cache::Index;

const TONGUES: usize = 3;
const WORDS: usize = 24;

/// Adds a word's stem in another language where that finds more passages than its usual term does.
pub fn add(text: &str, indexes: &[Index], wanted: &mut Vec<Term>) -> Result<()> {
    if language::reads_as_english(text) {
        return Ok(());
    }
    let mut tongues: Vec<_> =
        holding(indexes, &Tongue::ALL.map(Tongue::marker))?.into_iter().zip(Tongue::ALL).collect();
    tongues.retain(|(passages, _)| *passages > 0);
    tongues.sort_by_key(|(passages, _)| Reverse(*passages));
    tongues.truncate(TONGUES);
    for word in language::inflected(text).take(if tongues.is_empty() { 0 } else { WORDS }) {
        let [usual] = terms::in_order(word)[..] else { continue };
        let forms: Vec<_> = tongues.iter().map(|(_, tongue)| tongue.term(word)).collect();
        let as_usual = holding(indexes, &[usual])?[0];
        if let Some((passages, form)) = holding(indexes, &forms)?.into_iter().zip(forms).max()
            && passages > as_usual
        {
            wanted.retain(|term| *term != form && (as_usual > 0 || *term != usual));
            wanted.push(form);
        }
    }
    Ok(())
}

/// How many passages hold each term.
fn holding(indexes: &[Index], terms: &[Term]) -> Result<Vec<usize>> {
    let mut sums = vec![0; terms.len()];
    for index in indexes {
        let own = index.read(|view| view.frequencies(terms))?;
        sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
    }
    Ok(sums)
}
