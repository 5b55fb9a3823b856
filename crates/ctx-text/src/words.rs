//! Splits prose and code into the terms that are matched and ranked.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::stop_words::StopWords;

/// The stems of the text's words, without stop words.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    split(text, |word| {
        if !is_stop_word(word) {
            terms.push(stem(word));
        }
    });
    terms
}

/// Like [`split`], and also gives words in mixed case whole, so that `github` finds `GitHub`.
pub fn split_and_whole(text: &str, mut emit: impl FnMut(&str)) {
    split(text, &mut emit);
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()) {
        let has_hump = word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
        if has_hump && word.bytes().any(|byte| byte.is_ascii_lowercase()) {
            let mut parts = 0;
            split(word, |_| parts += 1);
            if parts > 1 {
                emit(&word.to_ascii_lowercase());
            }
        }
    }
}

/// Calls `emit` with each word, in lower case and without accents. Identifiers are split at case changes and
/// underscores, and scripts written without spaces into overlapping pairs.
pub fn split(text: &str, mut emit: impl FnMut(&str)) {
    let mut word = String::new();
    let mut flush = |word: &mut String| {
        if !word.is_empty() {
            emit(word);
            word.clear();
        }
    };
    for (_, run) in runs(text, &[]) {
        let mut previous = ' ';
        let mut chars = run.chars().peekable();
        while let Some(c) = chars.next() {
            let next = chars.peek().copied().unwrap_or(' ');
            if is_unspaced(c) {
                flush(&mut word);
                if is_unspaced(next) {
                    word.extend([c, next]);
                } else if !is_unspaced(previous) {
                    word.push(c);
                }
                flush(&mut word);
            } else {
                let ends_acronym = previous.is_uppercase() && next.is_lowercase() && next != 's';
                if c.is_uppercase() && (previous.is_lowercase() || ends_acronym) {
                    flush(&mut word);
                }
                match c.is_ascii() {
                    true => word.push(c.to_ascii_lowercase()),
                    false => word.extend(c.to_lowercase().nfkd().filter(|c| !is_combining_mark(*c))),
                }
            }
            previous = c;
        }
        flush(&mut word);
    }
}

/// By the Snowball stemmer of the word's script. [`crate::language`] has the other languages of the Latin script.
pub fn stem(word: &str) -> String {
    let by = |algorithm, word: &str| Stemmer::create(algorithm).stem(word).into_owned();
    match word.chars().next_back() {
        Some('α'..='ω') => by(Algorithm::Greek, word),
        Some('\u{620}'..='\u{64a}') => by(Algorithm::Arabic, word),
        Some('а'..='я') => match word.strip_suffix('и') {
            // `й` lost its mark with the accents, and many endings have it.
            Some(start) if start.ends_with(['а', 'е', 'и', 'о', 'у', 'ы']) => {
                by(Algorithm::Russian, &format!("{start}й"))
            }
            _ => by(Algorithm::Russian, word),
        },
        _ => by(Algorithm::English, word),
    }
}

/// Whether a word is in a list of words between spaces.
pub fn is_among(word: &str, list: &str) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| *byte == b' ');
    !word.is_empty()
        && list.contains(word)
        && list.match_indices(word).any(|(at, _)| {
            is_edge(list.as_bytes()[..at].last()) && is_edge(list.as_bytes().get(at + word.len()))
        })
}

pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}')
}

pub fn is_stop_word(word: &str) -> bool {
    StopWords::Grammar.has(word)
}

/// The one tokeniser: each run of letters and digits, with where it starts. `joiners` count as letters.
pub fn runs<'a>(text: &'a str, joiners: &'a [char]) -> impl Iterator<Item = (usize, &'a str)> {
    let is_part = |c: char| match c.is_ascii() {
        true => c.is_ascii_alphanumeric(),
        false => c.is_alphanumeric() || is_combining_mark(c) || is_unspaced(c),
    };
    let runs = text.split(move |c| !is_part(c) && !joiners.contains(&c)).filter(|run| !run.is_empty());
    runs.map(move |run| (run.as_ptr().addr() - text.as_ptr().addr(), run))
}

/// The words as they are spoken: in lower case, with `don't` as `dont`.
pub fn spoken(text: &str) -> impl Iterator<Item = (usize, String)> {
    const APOSTROPHES: &[char] = &['\'', '’'];
    let fold = |word: &str| {
        word.chars().filter(|c| !APOSTROPHES.contains(c)).flat_map(char::to_lowercase).collect::<String>()
    };
    runs(text, APOSTROPHES)
        .map(move |(at, word)| (at, fold(word)))
        .filter(|(_, word)| word.contains(char::is_alphanumeric))
}

/// Whether a name is, in any letter case, in a list of names between `|`.
pub fn is_one_of(name: &str, names: &str) -> bool {
    names.split('|').any(|known| known.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_identifiers_accents_and_unspaced_scripts() {
        assert_eq!(
            super::terms("the parseHTTPHeaders of cafe\u{301}_Café"),
            ["pars", "http", "header", "cafe", "cafe"]
        );
        assert_eq!(super::terms("修复登录 x"), ["修复", "复登", "登录", "x"]);
    }
}
