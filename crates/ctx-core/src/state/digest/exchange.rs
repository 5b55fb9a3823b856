//! Reads a request together with the reply before it: what was offered and what was chosen.

use ctx_text::prose::{self, Wording};
use ctx_text::{markdown, text};

use super::{excerpt, request};

#[rustfmt::skip]
const PREFERENCES: &[&str] = &[
    "i think we should", "we should", "id go", "i prefer", "i think it should", "it should", "the idea is", "ideally",
    "lets use", "lets go with", "lets keep", "lets store", "lets put", "lets call", "lets drop", "lets remove", "lets skip",
    "lets stick", "lets leave", "lets make", "lets defer", "lets switch", "lets revert", "lets abandon",
];
/// Questions whose "yes" settles nothing about the work.
const CHECK_INS: &[&str] = &[
    "look right",
    "look good",
    "look complete",
    "make sense",
    "sound good",
    "match",
    "commit",
    "push",
    "keep going",
    "continue",
    "move on",
    "to check",
    "to look",
    "to run",
];

/// The choices that a request makes, each with the option that it names.
pub fn choices(request: &str, reply: Option<&str>) -> Vec<String> {
    let sentences = prose::sentences(request);
    if let Some((option, reply)) =
        reply.and_then(|reply| Some((named_option(sentences.first()?, reply)?, reply)))
    {
        // A question that only asks which is no help, and nor is an answer that only says which.
        let question = prose::sentences(reply)
            .into_iter()
            .find(|sentence| sentence.ends_with('?') && prose::subject_terms(sentence).len() > 2)
            .filter(|_| !option.contains('?'))
            .map(markdown::plain)
            .map(|question| {
                format!("{} → ", text::summary(question.rsplit("uestion: ").next().unwrap_or(&question), 110))
            });
        let words = (request.split_whitespace().count() > 3 && !prose::is_bare(request))
            .then(|| format!(" (\"{}\")", text::summary(request, 130)));
        return vec![format!("{}{option}{}", question.unwrap_or_default(), words.unwrap_or_default())];
    }
    if prose::is_bare(request) {
        let is_settled = |offer: &&str| {
            let wording = Wording::of(offer);
            offer.ends_with('?')
                && prose::subject_terms(offer).len() > 2
                && !wording.has(CHECK_INS)
                && !wording.has(&["or"])
        };
        let offer = reply.and_then(|reply| prose::sentences(reply).pop()).filter(is_settled);
        return offer.map(|offer| format!("{} → {request}", text::summary(offer, 200))).into_iter().collect();
    }
    let is_choice = |sentence: &&str| {
        let wording = Wording::of(sentence);
        // "Let's keep it in memory, can you sketch that?" settles something before it asks.
        (!sentence.ends_with(['?', ':']) || (sentence.contains(", ") && wording.opens_with(&["lets"])))
            && !sentence.starts_with('"')
            && !request::looks_pasted(sentence)
            && (wording.opens_with(PREFERENCES)
                || (wording.has(prose::DECISION) && wording.has(&["i", "id", "we", "lets", "use"])))
            && prose::subject_terms(sentence).len() > 1
            && wording.word_count() > 5
    };
    sentences.into_iter().take(8).filter(is_choice).map(str::to_owned).collect()
}

/// The line or table row of the reply that "B", "option 2" or "I think 2 is right" stands for, without its label.
fn named_option(sentence: &str, reply: &str) -> Option<String> {
    const LEADS: &[&str] =
        &["option", "think", "do", "with", "go", "prefer", "like", "yes", "yeah", "approach", "ok"];
    let words: Vec<_> = ctx_text::words::runs(sentence, &[]).map(|(_, word)| word).take(8).collect();
    let is_label = |word: &str| {
        matches!(word.as_bytes(), [b'A'..=b'E' | b'1'..=b'6'])
            || (words.len() == 1 && matches!(word.as_bytes(), [b'a'..=b'e']))
    };
    let is_named = |index: &usize| match index.checked_sub(1) {
        Some(before) => LEADS.contains(&words[before].to_lowercase().as_str()),
        None => {
            words.len() < 4
                || (words[0].parse::<u8>().is_err() && sentence.split(' ').next() != Some(words[0]))
        }
    };
    let label =
        words[(0..words.len()).filter(|index| is_label(words[*index])).find(is_named)?].to_uppercase();
    let option = |line: &str| {
        let line = markdown::plain(line);
        let line = line.trim_matches(['#', '*', '-', '|', ' ']);
        let rest = line.strip_prefix("Option ").unwrap_or(line).strip_prefix(&label)?;
        let words =
            rest.strip_prefix(['.', ')', ':']).or_else(|| rest.trim_start().strip_prefix(['-', '—', '–']))?;
        let cells = words.split(" | ").take(2).collect::<Vec<_>>().join(": ");
        Some(text::summary(&excerpt::opening(&cells.replace(" (Recommended)", ""), 120), 170))
    };
    // "Option 2" is surer than one of several numbered lists.
    let lines: Vec<_> = markdown::outside_code(reply).map(|line| line.raw.trim_end()).collect();
    let titled = lines.iter().rev().filter(|line| line.contains("Option "));
    titled
        .chain(lines.iter().rev())
        .find_map(|line| option(line))
        .filter(|option| !option.starts_with("Something else"))
}

/// The end of a reply, where the agent proposes or asks.
pub fn proposal(reply: &str) -> String {
    let paragraph = markdown::outside_code(reply)
        .map(|line| line.raw.trim_end())
        .filter(|line| line.contains(char::is_alphanumeric))
        .last();
    let paragraph = markdown::plain(paragraph.unwrap_or_default().trim());
    let sentences: Vec<_> = prose::split(&paragraph).collect();
    let fitting = (0..sentences.len()).map(|start| sentences[start..].join(" ")).find(|end| end.len() <= 280);
    fitting.unwrap_or_else(|| text::clip_middle(sentences.last().unwrap_or(&""), 320).into_owned())
}

/// Whether a request is an earlier one typed again, after Esc or with a correction.
pub fn is_retyped(earlier: &str, later: &str) -> bool {
    let (terms, later_terms) = (prose::subject_terms(earlier), prose::subject_terms(later));
    earlier == later
        || (!terms.is_empty()
            && terms.len() * 3 >= later_terms.len()
            && prose::share_in(&terms, &later_terms) >= 0.8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_carries_the_option_that_it_names() {
        let reply = Some(
            "Two ways:\n\n**A) Poll** every second\n**B) Subscribe** to the queue\n\nShall I add the retry queue to the worker?",
        );
        assert!(choices("I think B", reply)[0].ends_with("→ Subscribe to the queue"));
        assert_eq!(choices("yes", reply), ["Shall I add the retry queue to the worker? → yes"]);
        assert!(choices("A test fails on my machine", reply).is_empty());
    }

    #[test]
    fn an_option_in_a_table_is_found_with_its_question() {
        let reply = "Where do uploaded invoices live?\n| **A. Disk** | Simple |\n| B. Bucket | Shared |\nOption A is best because:";
        assert_eq!(choices("A.", Some(reply)), ["Where do uploaded invoices live? → Disk: Simple"]);
    }

    #[test]
    fn a_task_or_a_check_in_is_no_choice() {
        assert!(choices("let's look at the invoice export", None).is_empty());
        assert!(choices("yes", Some("Does the invoice table layout look right?")).is_empty());
        assert_eq!(choices("let's store the totals in cents", None).len(), 1);
    }
}
