//! Whether a conversation's first request carries on the thread that it was offered.

use anyhow::Result;
use ctx_text::prose::{self, Wording, share_in, subject_terms};

use crate::Workspace;
use crate::index::model;
use crate::state::digest::request::is_chore;
use crate::state::standing::Standing;
use crate::store::thread::Thread;

#[rustfmt::skip]
const CARRYING_ON: &[&str] = &[
    "continue", "carry on", "keep going", "go on", "resume", "pick up", "picking up", "where were we", "where was i", "left off",
    "next step", "whats next", "whats left", "what is next", "the rest", "the remaining", "as planned", "the plan", "as discussed", "继续",
];
/// These count only at the start: "revert the unrelated changes" is no new subject.
#[rustfmt::skip]
const CHANGING: &[&str] = &[
    "new task", "a new task", "different task", "a different task", "unrelated", "on an unrelated", "something else", "something different",
    "something unrelated", "for something", "lets do something", "new topic", "switching gears",
];
/// First words that answer something.
#[rustfmt::skip]
const REPLYING: &[&str] = &[
    "but", "and", "also", "yes", "yeah", "yep", "no", "nope", "ok", "okay", "hmm", "so", "great", "good", "thanks", "sorry", "oh", "ah",
    "wait", "actually", "then",
];
/// "This" and "that" open new tasks as often: "review this branch".
const POINTING_BACK: &[&str] =
    &["it", "those", "them", "these", "again", "also", "too", "still", "same", "instead"];

/// The least closeness at which a request carries on, by words alone and by words and meaning.
struct Bar {
    words: f32,
    with_meaning: f32,
}

/// The user has just seen the work, and losing it is the worse mistake. `tests/bench/briefs_subject.py` measures both bars.
const AFTER_A_CLEAR: Bar = Bar { words: 0.085, with_meaning: 0.32 };
/// A new task is about as likely as the old one, and must not inherit its goal.
const AFTER_A_START: Bar = Bar { words: 0.27, with_meaning: 0.58 };

pub fn is_different(
    workspace: &Workspace,
    thread: &Thread,
    request: &str,
    was_briefed: bool,
) -> Result<bool> {
    let request = &crate::state::digest::task_of(request);
    let terms = subject_terms(request);
    let leaning = match leaning(request, terms.len()) {
        Leaning::Away => return Ok(true),
        Leaning::Back => return Ok(false),
        Leaning::Partly(leaning) => leaning,
    };
    let passages = Standing::of(workspace, thread)?.subject();
    let mut known: Vec<_> = passages.iter().flat_map(|passage| subject_terms(passage)).collect();
    known.sort_unstable();
    let (shared, bar) = (share_in(&terms, &known), if was_briefed { AFTER_A_CLEAR } else { AFTER_A_START });
    if known.is_empty() || shared + leaning >= bar.with_meaning {
        return Ok(false);
    }

    let Some(model) = model::prepared(workspace) else {
        // Shared words alone span a narrower range.
        return Ok(shared + 0.6 * leaning < bar.words);
    };
    let wanted = model.embed_limited(request, 64);
    let is_close = |passage: &String| {
        shared + leaning + ctx_embed::cosine(&wanted, &model.embed_limited(passage, 64)) >= bar.with_meaning
    };
    Ok(!passages.iter().take(3).any(is_close))
}

/// What a request's wording says, whatever its subject.
#[derive(Debug, PartialEq)]
enum Leaning {
    Away,
    Back,
    Partly(f32),
}

fn leaning(request: &str, terms: usize) -> Leaning {
    let head = &request[..request.floor_char_boundary(200)];
    let opening = Wording::of(head);
    if opening.opens_with(CHANGING) {
        return Leaning::Away;
    }
    if terms == 0 || prose::is_bare(request) || is_chore(request) || (opening.has(CARRYING_ON) && terms <= 3)
    {
        return Leaning::Back;
    }
    let first = ctx_text::words::runs(head, &[]).next().map_or("", |(_, word)| word);
    let replies = REPLYING.iter().any(|word| first.eq_ignore_ascii_case(word)) || first.parse::<u8>().is_ok();
    let points_back = opening.has(CARRYING_ON) || (opening.word_count() <= 25 && opening.has(POINTING_BACK));
    let wording = match () {
        () if replies || opening.opens_with(CARRYING_ON) => 0.4,
        () if points_back => 0.2,
        () => 0.0,
    };
    // A word or two that the thread lacks is little evidence.
    Leaning::Partly(wording + if terms <= 2 { 0.15 } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wording_tells_which_way_a_request_leans() {
        let of = |request: &str| leaning(request, subject_terms(request).len());
        assert_eq!(of("ok, new task: validate the signup form"), Leaning::Away);
        assert_eq!(of("commit and open a draft PR"), Leaning::Back);
        assert_eq!(of("revert the unrelated whitespace edits"), Leaning::Partly(0.0));
        assert_eq!(of("but wasn't the limit meant for guest accounts?"), Leaning::Partly(0.4));
    }
}
