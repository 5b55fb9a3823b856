//! What a request is: a chore, a question or a correction, and which of it the user typed.

use ctx_text::prose::{self, Wording};
use ctx_text::stop_words::StopWords;
use ctx_text::{markdown, text};

use crate::state::digest::intent::Intent;

/// From what most often still matters many turns later, to what never does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Correction,
    Direction,
    Question,
    /// "Yes, go on."
    Nod,
    /// "Commit and push."
    Chore,
}

#[rustfmt::skip]
const CORRECTIONS: &[&str] = &[
    "i meant", "actually meant", "not what", "not correct", "not right", "is wrong", "thats wrong", "instead", "rather", "too much",
    "too many", "too big", "too long", "not enough", "revert", "undo", "put it back", "get rid", "getting rid", "need to change",
];
#[rustfmt::skip]
const QUESTION_WORDS: &[&str] = &[
    "what", "whats", "why", "how", "where", "wheres", "when", "which", "who", "is", "are", "does", "did", "do we", "do you", "would", "q",
    "question",
];

pub fn sort(request: &str) -> Sort {
    if prose::is_bare(request) {
        return Sort::Nod;
    }
    if is_chore(request) {
        return Sort::Chore;
    }
    let sentences = prose::sentences(request);
    let mut statements = sentences.iter().take(6).filter(|sentence| !is_question(sentence)).peekable();
    if statements.peek().is_none() && !sentences.is_empty() {
        return Sort::Question;
    }
    let corrects = |sentence: &&str| {
        let wording = Wording::of(sentence);
        wording.opens_with(&["no", "nope", "not", "dont", "do not", "wait"]) || wording.has(CORRECTIONS)
            // A short opinion is a verdict; a long one is thinking aloud.
            || (sentence.len() < 90 && wording.opens_with(&["i think", "i want", "id like", "i like", "we should"]) && request.len() < 160)
    };
    if statements.any(corrects) { Sort::Correction } else { Sort::Direction }
}

/// Whether it names no subject of its own. A slash command's name is none.
pub fn is_chore(request: &str) -> bool {
    request.len() < 120
        && (prose::subject_terms(without_command(request)).iter().all(|term| StopWords::Delivery.has(term))
            || is_small_talk(request))
}

/// A greeting, thanks or "what was I working on?": it neither asks for work nor agrees to any.
pub fn is_small_talk(request: &str) -> bool {
    if request.len() >= 120 {
        return false;
    }
    let sentences = prose::sentences(request);
    !sentences.is_empty()
        && sentences.iter().all(|sentence| is_pleasantry(sentence) || asks_what_is_open(sentence))
}

fn is_pleasantry(sentence: &str) -> bool {
    #[rustfmt::skip]
    const CUES: &[&str] = &[
        "hi", "hello", "hey", "hiya", "yo", "howdy", "morning", "afternoon", "evening", "thanks", "thank", "thx", "ty", "cheers",
        "appreciate", "appreciated", "bye", "goodbye", "nice", "great", "awesome", "perfect", "cool", "excellent", "你好", "谢谢",
    ];
    const AROUND: &str = "a again all and claude codex for gemini good help i is it job lot many much oh ok okay really so that \
        thats the there very was work you your";
    let wording = Wording::of(sentence);
    let is_polite = |word: &str| CUES.contains(&word) || ctx_text::words::is_among(word, AROUND);
    (wording.words().all(is_polite) && wording.has(CUES))
        || (wording.word_count() <= 5 && wording.has(&["how are you", "are you there", "im back"]))
}

pub fn asks_what_is_open(sentence: &str) -> bool {
    let wording = Wording::of(sentence);
    wording.has(&["what", "where", "什么"])
        && !wording.has(&["pick up", "continue", "resume", "carry on"])
        && Intent::of(sentence) == Intent::OpenThreads
        && (!sentence.is_ascii() || prose::subject_terms(sentence).len() <= 2)
}

/// "Can you…?" asks for work, not for an answer.
pub fn is_question(sentence: &str) -> bool {
    let wording = Wording::of(sentence);
    !wording.opens_with(&["can you", "could you", "can we", "could we", "would you"])
        && (sentence.ends_with(['?', '？']) || wording.opens_with(QUESTION_WORDS))
}

pub fn without_command(request: &str) -> &str {
    let (first, rest) = request.split_once(char::is_whitespace).unwrap_or((request, ""));
    if first.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.'])) { rest } else { request }
}

/// A long request with each pasted log or listing cut to its ends, so that the words around it survive.
pub fn without_pastes(request: &str) -> String {
    if request.len() < 400 {
        return request.to_owned();
    }
    let lines = markdown::lines(request).into_iter().filter(|line| !line.raw.trim().is_empty());
    let lines = lines.map(|line| (line.is_code() || looks_pasted(line.raw), line.raw));
    let lines: Vec<_> = lines.collect();
    let runs = lines.chunk_by(|a, b| a.0 == b.0).map(|run| {
        let joined = run.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n");
        if run[0].0 { text::clip_middle(&text::one_line(&joined), 220).into_owned() } else { joined }
    });
    runs.collect::<Vec<_>>().join("\n")
}

/// Output, code or a terminal's decoration rather than prose.
pub fn looks_pasted(line: &str) -> bool {
    let is_word = |token: &&str| {
        token
            .trim_matches(|c: char| c.is_ascii_punctuation())
            .chars()
            .all(|c| c.is_alphabetic() || "'’-，。".contains(c))
    };
    let tokens = line.split_whitespace().filter(|token| !token.contains('`'));
    let (words, all) =
        (tokens.clone().filter(is_word).map(str::len).sum::<usize>(), tokens.map(str::len).sum::<usize>());
    line.trim_start().starts_with(['{', '}', '[', '$', '|', '❯', '⎿', '⏺', '│', '+', '@'])
        || line.starts_with('\t')
        || (line.starts_with("    ") && markdown::without_list_mark(line.trim_start()) == line.trim_start())
        || words * 3 < all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_requests() {
        for (request, expected) in [
            ("no, the totals belong in the footer", Sort::Correction),
            ("can you add a footer with totals?", Sort::Direction),
            ("why is the footer blank", Sort::Question),
            ("ok do it", Sort::Nod),
            ("commit, push and open a draft PR please", Sort::Chore),
            ("/security-review", Sort::Chore),
        ] {
            assert_eq!(sort(request), expected, "{request}");
        }
    }

    #[test]
    fn small_talk_asks_for_no_work() {
        for talk in [
            "thanks!",
            "Good morning",
            "Hi Claude. What was I working on yesterday?",
            "where were we",
            "谢谢",
        ] {
            assert!(is_small_talk(talk), "{talk}");
        }
        for work in [
            "yes thanks",
            "ok",
            "thanks, now fix it",
            "hi, add a footer",
            "continue where we left off",
            "where was I on the export?",
        ] {
            assert!(!is_small_talk(work), "{work}");
        }
    }

    #[test]
    fn the_words_between_two_logs_survive() {
        let log = "{\"level\":\"debug\",\"ms\":12}\n".repeat(200);
        let short = without_pastes(&format!("It hangs:\n{log}and only with two workers\n{log}"));
        assert!(short.len() < 500 && short.contains("\nand only with two workers\n"), "{short}");
    }
}
