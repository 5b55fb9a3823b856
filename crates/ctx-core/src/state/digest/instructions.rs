//! The user's standing instructions: sentences that say how to work rather than what to do next.

use ctx_text::prose::{Wording, sentences, share_in, subject_terms};
use ctx_text::stop_words::StopWords;

use super::reversal::{Preference, after_correction};
use super::{Said, request};
use crate::Time;

#[rustfmt::skip]
const PROHIBITIONS: &[&str] = &[
    "never", "dont", "do not", "avoid", "stop using", "no need to", "no more", "no new dependencies", "must not", "should not",
    "shouldnt", "lets not", "lets avoid", "不要", "别", "禁止",
];
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "always", "only use", "only change", "only edit", "only touch", "only run", "only commit", "only stop", "make sure", "be sure",
    "ensure", "keep", "prefer", "remember", "stick to", "stick with", "use", "leave", "whenever", "every time", "ask me", "ask before",
    "必须", "务必",
];
#[rustfmt::skip]
const ANYWHERE: &[&str] = &[
    "from now on", "going forward", "in future", "must", "should always", "should never", "we always", "we never", "i prefer",
    "id prefer", "id rather", "i dont want", "we dont want", "i do not want", "we dont need", "we should not", "we shouldnt",
    "without changing", "without breaking", "without adding", "without asking", "dont touch", "do not touch", "youre not allowed",
    "are not allowed", "but dont", "but do not", "and dont", "and do not", "please dont", "please do not", "but keep",
    "but make sure", "is off limits", "are off limits", "has to stay", "as you go", "tests first", "test first", "tdd",
    "after each", "after every", "before each", "before every", "before committing", "before you commit", "不要", "必须",
];
/// Idioms that open like an instruction.
#[rustfmt::skip]
const IDIOMS: &[&str] = &[
    "never mind", "dont worry", "dont know", "dont think", "dont see", "dont understand", "keep going", "keep working",
    "keep in mind", "lets not worry", "use case", "use cases", "maybe",
];
const WITHDRAWALS: &[&str] = &[
    "never mind",
    "nevermind",
    "forget what",
    "forget about",
    "forget the",
    "forget that",
    "ignore what",
    "ignore my",
    "ignore the",
    "scratch that",
    "disregard",
    "no longer",
    "anymore",
    "any more",
    "you can",
    "you may",
    "its ok to",
    "its okay to",
    "its fine",
    "is fine",
    "are fine",
    "is ok",
    "is allowed",
    "feel free",
    "go ahead and",
    "take back",
    "take that back",
    "changed my mind",
    "drop the",
    "drop that",
    "lift the",
    "after all",
    "withdraw",
];
/// Longer requests are mostly pasted, and only their ends are likely to be the user's own words.
const TYPED_LENGTH: usize = 2_500;

/// Adds the request's instructions to `standing`, and removes those that it withdraws or replaces, which it
/// returns. `previous` is the request before it.
pub fn absorb(standing: &mut Vec<Said>, request: &str, previous: Option<&str>, at: Time) -> Vec<Said> {
    let mut ended = Vec::new();
    let sentences = sentences(request::without_command(request));
    for (index, sentence) in sentences.iter().enumerate().filter(|(_, sentence)| sentence.len() <= 600) {
        let wording = Wording::of(sentence);
        let is_own = request.len() <= TYPED_LENGTH
            || index < 3
            || index + 3 >= sentences.len()
            || wording.opens_with(&["never", "always", "do not"]);
        let asks = sentence.ends_with('?') && !wording.opens_with(&["can you", "could you", "can we"]);
        if !is_own || asks || (sentence.ends_with(':') && wording.has(&["like this"])) {
            continue;
        }
        let corrected = corrected_instruction(sentence);
        let is_instruction = corrected.is_some() || instructs(sentence, &wording);
        let wording = corrected.map_or(wording, Wording::of);
        let withdraws = wording.has(WITHDRAWALS) && !(is_instruction && wording.opens_with(PROHIBITIONS));
        let count = standing.len();
        if count > 0 {
            let terms = object_terms(corrected.unwrap_or(sentence));
            let choice = is_instruction.then(|| Preference::of(sentence)).flatten();
            let prohibits = is_instruction && wording.opens_with(PROHIBITIONS);
            let latest = standing.iter().map(|said| said.at).filter(|said| *said < at).max();
            ended.extend(standing.extract_if(.., |earlier| {
                let takes_back_last = withdraws
                    && terms.is_empty()
                    && wording.has(&["that"])
                    && !wording.has(&["is fine", "its fine", "you can", "is ok"]);
                let is_reversed = |old: Preference| match &choice {
                    Some(new) => new.replaces(&old, previous.map(str::trim) == Some(earlier.text.as_str())),
                    None => old.chosen == terms,
                };
                earlier.at < at
                    && ((takes_back_last && Some(earlier.at) == latest)
                        || ends(&earlier.text, &wording, &terms, is_instruction, withdraws)
                        || ((choice.is_some() || prohibits)
                            && Preference::of(&earlier.text).is_some_and(is_reversed)))
            }));
        }
        if is_instruction && !(withdraws && standing.len() < count) {
            standing.push(Said { at, text: (*sentence).to_owned() });
        }
    }
    ended
}

/// The instruction in "Sorry, use spaces".
fn corrected_instruction(sentence: &str) -> Option<&str> {
    after_correction(sentence).filter(|rest| instructs(rest, &Wording::of(rest)))
}

/// Whether a request is one sentence that puts right how the agent works: "no, use pnpm, not npm".
pub fn corrects_manner(request: &str) -> bool {
    let [sentence] = sentences(request)[..] else { return false };
    let wording = Wording::of(sentence);
    corrected_instruction(sentence).is_some()
        || (instructs(sentence, &wording)
            && (wording.opens_with(PROHIBITIONS) || wording.has(&["not", "instead"])))
}

fn instructs(sentence: &str, wording: &Wording) -> bool {
    let opens = |clause: &Wording| {
        clause.word_count() >= 2
            && !clause.opens_with(IDIOMS)
            && !clause.describes()
            && (clause.opens_with(PROHIBITIONS) || clause.opens_with(OPENINGS))
    };
    // Past the first clause, "use" and "make sure" mostly go on describing the task.
    let later_opens = |clause: &str| {
        let clause = Wording::of(clause);
        opens(&clause) && !clause.opens_with(&["use", "make sure", "ensure", "should not", "shouldnt"])
    };
    let clauses = sentence
        .split([',', ';', '—'])
        .flat_map(|part| part.split(" - "))
        .flat_map(|part| part.split(" but "));
    let is_absolute = wording.has(&["and never", "and always"]) && !wording.describes();
    let is_quoted_output = sentence.starts_with(['[', '{', '⎿'])
        || sentence.matches('"').count() % 2 == 1 && sentence.ends_with('"');
    !is_quoted_output
        && (opens(wording)
            || (wording.has(ANYWHERE) && !wording.opens_with(IDIOMS) && !wording.has(&["maybe"]))
            || is_absolute
            || (sentence.len() < 200 && clauses.skip(1).any(later_opens)))
}

/// Whether a later sentence ends an earlier instruction.
fn ends(
    earlier: &str,
    later: &Wording,
    later_terms: &[String],
    is_instruction: bool,
    withdraws: bool,
) -> bool {
    let earlier = corrected_instruction(earlier).unwrap_or(earlier);
    let (wording, terms) = (Wording::of(earlier), object_terms(earlier));
    let covered = share_in(&terms, later_terms);
    let covers = share_in(later_terms, &terms);
    let is_reversed = wording.has(PROHIBITIONS) != later.has(PROHIBITIONS);
    if withdraws {
        return covered >= 0.5 || (covers >= 0.6 && covered > 0.0);
    }
    if is_instruction {
        let replaces = later.has(&["instead", "not"])
            && wording.opens_with(&["use", "always use", "prefer"])
            && covered >= 0.99;
        return replaces || (covered >= 0.99 && covers >= if is_reversed { 0.5 } else { 0.99 });
    }
    // "Don't commit yet" ends when the user says "commit".
    let is_waived = wording.has(&["dont need", "no need"]) && !later.has(PROHIBITIONS);
    covered >= 0.99 && (is_waived || (is_reversed && wording.has(&["yet", "for now", "until"])))
}

/// What an instruction is about, without the words that make it one.
pub(super) fn object_terms(sentence: &str) -> Vec<String> {
    let mut terms = subject_terms(sentence);
    let wording = Wording::of(sentence);
    terms.extend(
        ["commit", "push", "test", "tests"]
            .into_iter()
            .filter(|act| wording.has(&[act]))
            .map(ctx_text::words::stem),
    );
    terms.retain(|term| !StopWords::Manner.has(term));
    terms.sort_unstable();
    terms.dedup();
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(requests: &[&str], expected: &[&str]) {
        let mut standing = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            let previous = index.checked_sub(1).map(|index| requests[index]);
            absorb(&mut standing, request, previous, Time::from_timestamp(index as i64, 0).unwrap());
        }
        assert_eq!(standing.iter().map(|said| said.text.as_str()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn keeps_instructions_word_for_word() {
        check(
            &["Add a login form. Never touch `db/schema.sql`! I don't know why it fails."],
            &["Never touch `db/schema.sql`!"],
        );
        check(&["no, use pnpm", "why must it be so?", "don't worry about it"], &["no, use pnpm"]);
        check(&["```\nerror: must be positive\n```"], &[]);
    }

    #[test]
    fn finds_an_instruction_in_a_later_clause_or_after_a_command() {
        for rule in [
            "there is a parser already, let's avoid a second one",
            "on purpose - keep it private!",
            "Add tests as you go.",
        ] {
            check(&[rule], &[rule]);
        }
        check(&["/build keep each commit green"], &["keep each commit green"]);
    }

    #[test]
    fn a_task_or_a_description_is_no_instruction() {
        check(
            &[
                "open the report and make sure the total is right",
                "the bar climbs but never gets to the end",
                "always returns null here",
            ],
            &[],
        );
    }

    #[test]
    fn a_correction_takes_the_place_of_what_it_corrects() {
        for lead in
            ["Sorry,", "Oops -", "My bad,", "no wait,", "On second thought,", "I meant", "Scratch that,"]
        {
            let later = format!("{lead} use spaces, not tabs");
            check(&["Use tabs, not spaces", &later], &[&later]);
            check(&["Use tabs, not spaces", &later, "Use tabs"], &["Use tabs"]);
        }
        for [earlier, later] in [
            ["Always use npm", "No, use pnpm instead"],
            ["Use tabs, not spaces", "Don't use tabs"],
            ["Never use mocks", "Sorry, use mocks"],
        ] {
            check(&[earlier, "add a footer", later], &[later]);
        }
        check(&["Always use chrono", "No, use jiff instead"], &["No, use jiff instead"]);
    }

    #[test]
    fn a_correction_of_something_else_leaves_an_instruction() {
        for both in [
            ["Always use tabs", "No, use pnpm instead"],
            ["Always use npm", "No, use recursion instead"],
            ["Use npm for the docs", "Use pnpm for the server"],
            ["Always use chrono", "No, use flexbox, not floats"],
            ["Never push to main", "No need to lint before every commit"],
        ] {
            check(&both, &both);
        }
        let both = ["Always use chrono", "No, use recursion instead"];
        check(&[both[0], "walk the tree", both[1]], &both);
    }

    #[test]
    fn drops_what_is_withdrawn_and_nothing_else() {
        check(
            &[
                "Don't touch the migrations. Always run clippy.",
                "Actually, you can touch the migrations now.",
            ],
            &["Always run clippy."],
        );
        check(&["Always use tabs.", "scratch that"], &[]);
        check(&["Use npm.", "Use pnpm instead of npm."], &["Use pnpm instead of npm."]);
        check(&["Don't commit yet.", "ok commit"], &[]);
        check(&["yes, but we don't need to commit", "commit please"], &[]);
        check(
            &["Never push to main.", "You can add a README.", "that is fine", "push the branch"],
            &["Never push to main."],
        );
        check(&["Never edit the lock file.", "Never edit the lock file."], &["Never edit the lock file."]);
    }
}
