//! Sentences, and what they are about.

use crate::markdown::{self, Block};
use crate::stop_words::StopWords;
use crate::words;

/// The sentences of Markdown or typed text, without code blocks, quotes, tables, headings or list marks.
pub fn sentences(text: &str) -> Vec<&str> {
    let is_prose = |line: &markdown::Line| {
        matches!(line.block, Block::Text | Block::Item)
            && !line.raw.trim_start().starts_with(['>', '$', '❯', '│'])
    };
    markdown::lines(text).into_iter().filter(is_prose).flat_map(|line| split(line.text)).collect()
}

/// The sentences of one line.
pub fn split(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (sentence, after) = line.split_at(sentence_end(line));
        line = after.trim_start();
        (!sentence.is_empty()).then(|| sentence.trim())
    })
}

fn sentence_end(text: &str) -> usize {
    let mut in_code = false;
    for (index, c) in text.char_indices() {
        in_code ^= c == '`';
        let end = index + c.len_utf8();
        let is_short_form =
            || ["e.g.", "i.e.", "vs.", "etc.", ".."].iter().any(|short| text[..end].ends_with(short));
        if !in_code
            && (matches!(c, '。' | '！' | '？')
                || (matches!(c, '.' | '!' | '?') && text[end..].starts_with(' ') && !is_short_form()))
        {
            return end;
        }
    }
    text.len()
}

/// The terms that tell what a text is about.
pub fn subject_terms(text: &str) -> Vec<String> {
    let mut terms = words::terms(&text[..text.floor_char_boundary(4_000)]);
    terms.retain(|term| term.len() > 1 && term.parse::<u64>().is_err() && !StopWords::Request.has(term));
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// The share of `terms` that are among `others`; both sorted.
pub fn share_in(terms: &[String], others: &[String]) -> f32 {
    terms.iter().filter(|term| others.binary_search(term).is_ok()).count() as f32 / terms.len().max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_sentences_outside_code() {
        let text = "Use `a. b`, e.g. here. Done!\n```\nnever. this\n```\n- a list item\n> quoted";
        assert_eq!(sentences(text), ["Use `a. b`, e.g. here.", "Done!", "a list item"]);
    }
}
