//! Sentences, and the wording that marks one as a decision, a dead end or a next step.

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

/// Lower-case words between single spaces, with a space at each end, so that a cue matches whole words.
pub struct Wording(String);

impl Wording {
    pub fn of(text: &str) -> Self {
        Self(words::spoken(text).fold(" ".to_owned(), |wording, (_, word)| wording + &word + " "))
    }

    pub fn has(&self, cues: &[&str]) -> bool {
        let bytes = self.0.as_bytes();
        let is_word = |start: usize, cue: &str| {
            !cue.is_ascii() || (bytes[start - 1] == b' ' && bytes[start + cue.len()] == b' ')
        };
        cues.iter().any(|cue| {
            self.0.contains(cue) && self.0.match_indices(cue).any(|(start, _)| is_word(start, cue))
        })
    }

    /// Whether it opens with a cue, once filler such as "ok, and please" is set aside.
    pub fn opens_with(&self, cues: &[&str]) -> bool {
        const FILLER: &[&str] = &[
            "ok",
            "okay",
            "and",
            "but",
            "also",
            "please",
            "so",
            "oh",
            "just",
            "then",
            "now",
            "actually",
            "yes",
            "yeah",
            "no",
            "well",
            "hmm",
            "important",
            "note",
            "btw",
            "again",
            "great",
            "thanks",
            "wait",
        ];
        let mut rest = &self.0[1..];
        loop {
            if cues.iter().any(|cue| {
                rest.strip_prefix(cue).is_some_and(|after| !cue.is_ascii() || after.starts_with(' '))
            }) {
                return true;
            }
            match rest.split_once(' ') {
                Some((word, after)) if FILLER.contains(&word) => rest = after,
                _ => return false,
            }
        }
    }

    /// "Never gets there" and "always failed" tell what something does, not what to do.
    pub fn describes(&self) -> bool {
        let mut words = self.0.split(' ').skip_while(|word| !["never", "always"].contains(word));
        words.nth(1).is_some_and(|verb| {
            (verb.ends_with('s') && !verb.ends_with("ss") && !verb.ends_with("us"))
                || (verb.ends_with("ed") && !verb.ends_with("eed") && verb != "embed")
        })
    }

    pub fn announces_next(&self) -> bool {
        self.opens_with(NEXT)
            || self.has(&[
                "next step",
                "still need",
                "still needs",
                "still open",
                "next up",
                "left to do",
                "still to do",
                "remains to",
                "is next",
            ])
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }

    pub fn word_count(&self) -> usize {
        self.0.matches(' ').count() - 1 + self.0.chars().filter(|c| words::is_unspaced(*c)).count() / 2
    }
}

#[rustfmt::skip]
pub const DECISION: &[&str] = &[
    "decided", "decision", "chose", "opted", "went with", "go with", "going with", "settled on", "instead of", "rather than",
    "in favor of", "in favour of", "deliberately", "intentionally", "switched to", "switch to", "well use",
    "决定", "改用",
];

#[rustfmt::skip]
pub const DEAD_END: &[&str] = &[
    "didnt work", "did not work", "wont work", "didnt help", "did not help", "didnt fix", "did not fix", "dead end", "i reverted",
    "ive reverted", "we reverted", "i rolled back", "backed out", "gave up on", "i abandoned", "i tried", "we tried",
    "made it worse", "still doesnt work", "that doesnt work", "行不通", "不起作用",
];

#[rustfmt::skip]
pub const FINDING: &[&str] = &[
    "root cause is", "root cause was", "the issue is", "the issue was", "the problem is", "the problem was", "the bug is", "the bug was", "the cause is",
    "the cause was", "found the cause",
    "caused by", "turns out", "this confirms", "that explains", "this explains", "the culprit", "the real issue",
    "failing because", "fails because", "failed because", "happens because", "原因",
];

#[rustfmt::skip]
pub const NEXT: &[&str] = &[
    "next step", "next steps", "next", "remaining", "still to do", "still need", "still needs", "whats left", "left to do", "todo",
    "follow up", "pending", "下一步",
];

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

/// Whether a request only answers or nods, and so means nothing without what came before it.
pub fn is_bare(request: &str) -> bool {
    const NODS: &[&str] = &[
        "yes",
        "y",
        "yeah",
        "yep",
        "sure",
        "ok",
        "okay",
        "go on",
        "go ahead",
        "continue",
        "proceed",
        "do it",
        "do that",
        "lets do",
        "sounds good",
        "lgtm",
        "carry on",
        "keep going",
        "both",
        "option",
        "the first",
        "the second",
        "no",
        "nope",
        "好",
        "继续",
        "是",
        "可以",
    ];
    if request.len() > 120 {
        return false;
    }
    let wording = Wording::of(request);
    let subjects = subject_terms(request).len();
    (subjects <= 1 && wording.word_count() <= 8 && wording.opens_with(NODS))
        || (subjects == 0 && wording.word_count() <= 2 && request.len() <= 6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_sentences_outside_code() {
        let text = "Use `a. b`, e.g. here. Done!\n```\nnever. this\n```\n- a list item\n> quoted";
        assert_eq!(sentences(text), ["Use `a. b`, e.g. here.", "Done!", "a list item"]);
    }

    #[test]
    fn a_nod_is_bare_and_a_short_request_is_not() {
        for nod in ["yes, go on", "2", "ok do it", "Continue.", "继续"] {
            assert!(is_bare(nod), "{nod}");
        }
        for request in ["fix login", "yes, and add rate limiting to the API", "run the tests"] {
            assert!(!is_bare(request), "{request}");
        }
    }
}
