//! Splits prose and code into the terms that are matched and ranked.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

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
    let mut previous = ' ';
    let mut chars = text.chars().peekable();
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
        } else if c.is_alphanumeric() {
            if c.is_uppercase()
                && (previous.is_lowercase()
                    || (previous.is_uppercase() && next.is_lowercase() && next != 's'))
            {
                flush(&mut word);
            }
            match c.is_ascii() {
                true => word.push(c.to_ascii_lowercase()),
                false => word.extend(c.to_lowercase().nfkd().filter(|c| !is_combining_mark(*c))),
            }
        } else if c.is_ascii() || !is_combining_mark(c) {
            flush(&mut word);
        }
        previous = c;
    }
    flush(&mut word);
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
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

#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "about" | "also" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "being" | "but" | "by"
        | "can" | "could" | "d" | "did" | "do" | "does" | "for" | "from" | "had" | "has" | "have" | "he" | "her" | "here" | "him"
        | "his" | "how" | "i" | "if" | "in" | "into" | "is" | "it" | "its" | "just" | "let" | "ll" | "m" | "me" | "my" | "of"
        | "on" | "or" | "our" | "please" | "re" | "s" | "she" | "should" | "so" | "some" | "t" | "than" | "that" | "the"
        | "their" | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "to" | "us" | "ve" | "was" | "we"
        | "were" | "what" | "when" | "where" | "which" | "who" | "why" | "will" | "with" | "would" | "you" | "your")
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
