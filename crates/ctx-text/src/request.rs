//! Which part of a request the user typed, and whether it has a subject of its own.

use crate::intent::Intent;
use crate::lexicon::{Cue, Wording};
use crate::prose;
use crate::stop_words::StopWords;

/// A longer request has a subject.
const SHORT: usize = 120;

/// The stretches of a request, each with whether it was pasted or added by an IDE.
pub fn parts(mut request: &str) -> Vec<(&str, bool)> {
    let mut parts = Vec::new();
    while let Some((typed, rest)) = request.split_once("<pasted")
        && let Some((_, rest)) = rest.split_once('>')
    {
        let (pasted, rest) = rest.split_once("</pasted").unwrap_or((rest, ""));
        parts.extend([(typed, false), (pasted, true)]);
        request = rest.split_once('>').map_or("", |(_, rest)| rest);
    }
    parts.push((request, false));
    parts.retain(|(text, _)| !text.trim().is_empty());
    parts
}

/// What the user typed or, if nothing, what they pasted.
pub fn typed_first(request: &str) -> String {
    let parts = parts(request);
    let only_pasted = parts.iter().all(|(_, is_pasted)| *is_pasted);
    let chosen = parts.into_iter().filter(|(_, is_pasted)| *is_pasted == only_pasted);
    chosen.map(|(text, _)| text.trim()).collect::<Vec<_>>().join(" ")
}

/// Whether it only answers or nods, and so means nothing without what came before it.
pub fn is_bare(request: &str) -> bool {
    if request.len() > SHORT {
        return false;
    }
    let (wording, subjects) = (Wording::of(request), prose::subject_terms(request).len());
    (subjects <= 1 && wording.word_count() <= 8 && wording.opens_with(Cue::Nod))
        || (subjects == 0 && wording.word_count() <= 2 && request.len() <= 6)
}

/// Whether it names no subject of its own. A slash command's name is none.
pub fn is_chore(request: &str) -> bool {
    let (first, rest) = request.split_once(char::is_whitespace).unwrap_or((request, ""));
    let is_command = first.starts_with(['/', '$']) && !first[1..].contains('/');
    let terms = || prose::subject_terms(if is_command { rest } else { request });
    request.len() < SHORT
        && (terms().iter().all(|term| StopWords::Delivery.has(term)) || is_small_talk(request))
}

/// A greeting, thanks or "what was I working on?": it neither asks for work nor agrees to any.
pub fn is_small_talk(request: &str) -> bool {
    if request.len() >= SHORT {
        return false;
    }
    let sentences = prose::sentences(request);
    !sentences.is_empty()
        && sentences.iter().all(|sentence| is_greeting(sentence) || asks_what_is_open(sentence))
}

fn is_greeting(sentence: &str) -> bool {
    let wording = Wording::of(sentence);
    let is_polite = |word: &str| Cue::Greeting.is(word) || Cue::AroundGreeting.is(word);
    let Some(greeting) = wording.find(Cue::Greeting, usize::MAX) else { return false };
    [&sentence[..greeting.start], &sentence[greeting.end..]]
        .iter()
        .all(|rest| Wording::of(rest).words().all(is_polite))
}

pub fn asks_what_is_open(sentence: &str) -> bool {
    Intent::of(sentence) == Intent::OpenThreads
        && !Wording::of(sentence).opens_with(Cue::Returning)
        && (!sentence.is_ascii() || prose::subject_terms(sentence).len() <= 2)
}

/// The tickets that it names, such as `#123`, `issues/123` or `SHOP-42`.
pub fn tickets(request: &str) -> Vec<&str> {
    let is_number =
        |text: &str, least: usize| text.len() >= least && text.bytes().all(|byte| byte.is_ascii_digit());
    let words = crate::words::runs(request, &['-']).filter(|(start, word)| match word.split_once('-') {
        // One digit is more often a version, as in UTF-8 or GPT-4, and so are the powers of two in SHA-256.
        Some((key, number)) => {
            key.len() > 1
                && key.bytes().all(|byte| byte.is_ascii_uppercase())
                && is_number(number, 2)
                && !number.parse().is_ok_and(u64::is_power_of_two)
        }
        // "#2" is more often a point in a list.
        None => {
            is_number(word, 2)
                && ["#", "issues/", "issue "].iter().any(|mark| request[..*start].ends_with(mark))
        }
    });
    words.map(|(_, word)| word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nod_is_bare_and_a_short_request_is_not() {
        for nod in ["yes, go on", "2", "ok do it", "Continue.", "继续"] {
            assert!(is_bare(nod), "{nod}");
        }
        for request in ["fix login", "yes, and add rate limiting to the API", "run the tests"] {
            assert!(!is_bare(request), "{request}");
        }
    }

    #[test]
    fn small_talk_asks_for_nothing() {
        for talk in ["hi there", "Thanks a lot!", "how are you?", "what was I working on?", "你好"] {
            assert!(is_small_talk(talk), "{talk}");
        }
        for request in ["great, now fix the login", "pick up where we left off", "yes"] {
            assert!(!is_small_talk(request), "{request}");
        }
    }

    #[test]
    fn pastes_are_told_from_typed_words() {
        let request = "why this? <pasted_content id=\"1\">boom</pasted_content> and <pasted>never closed";
        assert_eq!(
            parts(request),
            [("why this? ", false), ("boom", true), (" and ", false), ("never closed", true)]
        );
        assert_eq!(typed_first(request), "why this? and");
        assert_eq!(typed_first("<pasted>boom</pasted>"), "boom");
    }

    #[test]
    fn tickets_are_told_from_versions_and_points() {
        assert_eq!(
            tickets("Fix #123, SHOP-42 and a/issues/77; do #2 in UTF-16 with SHA-256"),
            ["123", "SHOP-42", "77"]
        );
    }
}
