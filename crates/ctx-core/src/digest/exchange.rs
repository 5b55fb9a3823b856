//! Reads a request together with the reply before it: what was offered, what was chosen, and how it ended.

use super::prose::{self, Wording};
use crate::text;

const PREFERENCES: &[&str] = &[
    "lets",
    "i think we should",
    "i think we can",
    "i think we need",
    "we should",
    "we can",
    "id like",
    "i would like",
    "i want",
    "id go",
    "i prefer",
    "i think it should",
    "it should",
    "skip",
    "leave",
    "the idea is",
    "ideally",
];
/// Sentences that open a reply and say nothing.
const PLEASANTRIES: &[&str] = &[
    "heres",
    "here is",
    "here are",
    "let me",
    "good",
    "great",
    "perfect",
    "excellent",
    "youre right",
    "youre absolutely",
    "you raise",
    "ah",
    "done",
    "all done",
    "now i",
    "i see",
    "this is a great",
    "this is very",
    "thats a good",
    "thats a great",
    "sure",
    "got it",
    "understood",
];

/// The choices that a request makes, each with the option that it names.
pub fn choices(request: &str, reply: Option<&str>) -> Vec<String> {
    let sentences = prose::sentences(request);
    if let Some(option) = reply.and_then(|reply| named_option(sentences.first()?, reply)) {
        return vec![format!("{} [{option}]", text::summary(request, 240))];
    }
    if prose::is_bare(request) {
        let offer = reply
            .and_then(|reply| prose::sentences(reply).pop())
            .filter(|offer| offer.ends_with('?') && prose::subject_terms(offer).len() > 2);
        return offer.map(|offer| format!("{} → {request}", text::summary(offer, 200))).into_iter().collect();
    }
    let is_choice = |sentence: &&str| {
        let wording = Wording::of(sentence);
        !sentence.ends_with(['?', ':'])
            && (wording.has(prose::DECISION) || wording.opens_with(PREFERENCES))
            && prose::subject_terms(sentence).len() > 1
    };
    sentences.into_iter().take(8).filter(is_choice).map(str::to_owned).collect()
}

/// The line of the reply that "B", "option 2" or "I think 2 is right" stands for.
fn named_option(sentence: &str, reply: &str) -> Option<String> {
    const LEADS: &[&str] =
        &["option", "think", "do", "with", "go", "prefer", "like", "yes", "yeah", "approach", "ok"];
    let words: Vec<_> =
        sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(8).collect();
    let is_label = |word: &str| {
        matches!(word.as_bytes(), [b'A'..=b'E' | b'1'..=b'6'])
            || (words.len() == 1 && matches!(word.as_bytes(), [b'a'..=b'e']))
    };
    let is_named = |index: &usize| match index.checked_sub(1) {
        Some(before) => LEADS.contains(&words[before].to_lowercase().as_str()),
        None => words.len() < 4 || (words[0].parse::<u8>().is_err() && !sentence[1..].starts_with(' ')),
    };
    let label =
        words[(0..words.len()).filter(|index| is_label(words[*index])).find(is_named)?].to_uppercase();
    let lines: Vec<_> = prose::outside_code(reply).collect();
    let option =
        lines.iter().rev().map(|line| line.trim_start_matches(['#', '*', '-', ' ']).replace("**", "")).find(
            |line| {
                let rest = line.strip_prefix("Option ").unwrap_or(line).strip_prefix(&label);
                rest.is_some_and(|rest| rest.starts_with(['.', ')', ':']) || line.starts_with("Option "))
            },
        )?;
    Some(text::summary(&option, 170))
}

/// The first sentences of a reply that say something.
pub fn outcome(reply: &str) -> String {
    let sentences = prose::sentences(reply);
    let says_something = |sentence: &&&str| {
        let wording = Wording::of(sentence);
        let is_lead_in = sentence.trim_end_matches('*').ends_with(':')
            && (wording.word_count() < 6 || wording.has(&["summary", "following"]));
        !is_lead_in
            && !(wording.opens_with(PLEASANTRIES)
                && (wording.word_count() < 8 || sentence.ends_with(':') || wording.opens_with(&["let me"])))
    };
    let telling: Vec<_> = sentences.iter().filter(says_something).take(6).copied().collect();
    text::summary(&if telling.is_empty() { sentences } else { telling }.join(" ").replace("**", ""), 420)
}

/// The end of a reply, where the agent proposes or asks.
pub fn proposal(reply: &str) -> String {
    let mut lines: Vec<&str> = Vec::new();
    for line in prose::outside_code(reply)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        if !lines.is_empty() && lines.iter().map(|line| line.len()).sum::<usize>() + line.len() > 320 {
            break;
        }
        lines.insert(0, line);
    }
    text::clip_middle(&lines.join(" ").replace("**", ""), 320).into_owned()
}

/// Whether a request is an earlier one typed again, after Esc or with a correction.
pub fn is_retyped(earlier: &str, later: &str) -> bool {
    let (terms, later_terms) = (prose::subject_terms(earlier), prose::subject_terms(later));
    earlier == later || (terms.len() > 1 && prose::share_in(&terms, &later_terms) >= 0.8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_carries_the_option_that_it_names() {
        let reply = Some(
            "Two ways:\n\n**A) Poll** every second\n**B) Subscribe** to the queue\n\nShall I add the retry queue to the worker?",
        );
        assert_eq!(choices("I think B", reply), ["I think B [B) Subscribe to the queue]"]);
        assert_eq!(choices("yes", reply), ["Shall I add the retry queue to the worker? → yes"]);
        assert!(choices("A test fails on my machine", reply).is_empty());
    }

    #[test]
    fn an_outcome_leaves_out_pleasantries() {
        assert_eq!(
            outcome("Great question! Here's a summary:\n\n- The cache was never cleared."),
            "The cache was never cleared."
        );
    }
}
