//! Which thread a conversation's first request takes up. Wording cannot tell a new task from an old one for sure, so a
//! wrong answer must cost little: nothing is said to be void, and an edit may still move the conversation.

use std::cell::LazyCell;

use anyhow::Result;
use ctx_text::intent::Intent;
use ctx_text::lexicon::{Cue, Wording};
use ctx_text::prose::{self, share_in};
use ctx_text::stop_words::StopWords;
use ctx_text::{request, words};

use crate::Workspace;
use crate::index::{closeness, model};
use crate::state::standing::Standing;
use crate::store::thread::Thread;

/// The least closeness at which a request carries on, by words alone and by words and meaning.
struct Bar {
    words: f32,
    with_meaning: f32,
}

/// The user has just seen the work, and losing it is the worse mistake. `tests/bench/briefs_subject.py` measures both bars.
const AFTER_A_CLEAR: Bar = Bar { words: 0.01, with_meaning: 0.055 };
/// A new task is about as likely as the old one.
const AFTER_A_START: Bar = Bar { words: 0.08, with_meaning: 0.22 };
/// Shared words span a narrower range than cosines do, so wording adds less to them.
const WORDING_AS_WORDS: f32 = 0.6;
/// The share of a request's terms that a thread which was not offered must have, and how many more than the offered one.
const CLEAR_MATCH: f32 = 0.6;
const CLEAR_LEAD: f32 = 0.25;
/// In a language whose word forms ctx does not know, a word's start stands for it, and shorter words are grammar.
const FOREIGN_STEM: usize = 5;
/// A request of so few words, none of which ctx knows, is taken to have no subject.
const FOREIGN_NOD: usize = 2;
const EMBEDDED_TOKENS: usize = 64;
/// So few words in ASCII may be English without any common one.
const TERSE: usize = 4;

/// `offered` is the thread that the agent was told of, and `others` are the recent ones, the latest first.
pub fn taken_up<'a>(
    workspace: &Workspace,
    request: &str,
    offered: Option<&'a Thread>,
    was_briefed: bool,
    others: &[&'a Thread],
) -> Result<Option<&'a Thread>> {
    let typed = request::typed_first(request);
    let is_english = is_english(&typed);
    let (task, tickets) = (task_of(&typed), request::tickets(&typed));
    let named = if let Intent::Return(name) = Intent::of(&typed) { Some(name) } else { None };
    let wanted = terms(named.as_ref().unwrap_or(&task), is_english);
    let leaning = leaning(&task, wanted.len());
    if leaning == Leaning::Away {
        return Ok(None);
    }
    let mut weighed = Vec::new();
    for thread in offered
        .into_iter()
        .chain(others.iter().copied().take_while(|_| !wanted.is_empty() || !tickets.is_empty()))
    {
        let passages = Standing::of(workspace, thread)?.subject();
        let own: Vec<_> = passages.iter().flat_map(|passage| request::tickets(passage)).collect();
        if tickets.iter().any(|ticket| own.contains(ticket)) {
            return Ok(Some(thread));
        }
        if tickets.is_empty() || (own.is_empty() && (was_briefed || leaning != Leaning::Back)) {
            let mut known: Vec<_> = passages.iter().flat_map(|passage| terms(passage, is_english)).collect();
            known.sort_unstable();
            weighed.push((thread, if known.is_empty() { 1.0 } else { share_in(&wanted, &known) }, passages));
        }
    }
    let is_offered = |thread: &Thread| offered.is_some_and(|offered| offered.id == thread.id);
    let own = weighed.iter().find(|(thread, ..)| is_offered(thread));
    // "Back to billing" needs only the one word.
    let least = if leaning == Leaning::Back || named.is_some() { f32::MIN_POSITIVE } else { CLEAR_MATCH };
    let is_clear = |share: f32| {
        share >= least.max(own.map_or(0.0, |(_, own, _)| own + CLEAR_LEAD))
            && (least < CLEAR_MATCH || wanted.len() > 1)
    };
    let best =
        weighed.iter().rev().filter(|(_, share, _)| is_clear(*share)).max_by(|a, b| a.1.total_cmp(&b.1));
    let (Some((thread, shared, passages)), None) = (own, best) else {
        return Ok(best.map(|(thread, ..)| *thread));
    };
    let Leaning::Partly(leaning) = leaning else { return Ok(Some(thread)) };
    let bar = if was_briefed { AFTER_A_CLEAR } else { AFTER_A_START };
    // To the model, all texts in another language look alike.
    let model = LazyCell::new(|| is_english.then(|| model::prepared(workspace)).flatten());
    let by_words = closeness::of_signs(shared + WORDING_AS_WORDS * leaning, None);
    let carries_on = thread.branch == workspace.branch()
        && (by_words >= bar.with_meaning
            || match &*model {
                None => by_words >= bar.words,
                Some(model) => {
                    let texts: Vec<_> = [&task].into_iter().chain(passages.iter().take(3)).collect();
                    // Two at a time, since the first passage is often enough.
                    let mut vectors = texts.chunks(2).flat_map(|pair| model.embed_all(pair, EMBEDDED_TOKENS));
                    vectors.next().is_some_and(|wanted| {
                        vectors.any(|passage| {
                            let cosine = ctx_embed::cosine(&wanted, &passage);
                            closeness::of_signs(*shared, Some(cosine + leaning)) >= bar.with_meaning
                        })
                    })
                }
            });
    Ok(carries_on.then_some(thread))
}

/// What a request asks for, without the instructions that could ride on any task; all of it, if it has nothing else.
fn task_of(request: &str) -> String {
    let asks = |sentence: &&str| !Wording::of(sentence).opens_with(Cue::Lasting);
    let task = prose::sentences(request).into_iter().filter(asks).collect::<Vec<_>>().join(" ");
    if prose::subject_terms(&task).is_empty() { request.to_owned() } else { task }
}

/// Whether a fair share of its words are ones that any English request may hold.
fn is_english(text: &str) -> bool {
    let wording = Wording::of(&text[..text.floor_char_boundary(600)]);
    (text.is_ascii() && wording.word_count() <= TERSE)
        || 6 * wording.words().filter(|word| is_common(word)).count() >= wording.word_count()
}

/// Shorter words are common in other languages too.
fn is_common(word: &str) -> bool {
    ["to", "is", "it", "of"].contains(&word)
        || (word.len() > 2
            && (StopWords::Grammar.has(word)
                || StopWords::Task.has(word)
                || StopWords::Request.has(&words::stem(word))))
}

fn terms(text: &str, is_english: bool) -> Vec<String> {
    let mut terms = prose::subject_terms(text);
    if !is_english {
        terms.retain(|term| term.chars().count() >= FOREIGN_STEM - 1 || term.starts_with(words::is_unspaced));
        terms.iter_mut().for_each(|term| *term = term.chars().take(FOREIGN_STEM).collect());
        terms.dedup();
    }
    terms
}

/// What a request's wording says, whatever its subject.
#[derive(Debug, PartialEq)]
enum Leaning {
    Away,
    Back,
    /// What its wording adds to the cosine of its meaning.
    Partly(f32),
}

fn leaning(request: &str, terms: usize) -> Leaning {
    let opening = Wording::of(&request[..request.floor_char_boundary(200)]);
    if opening.opens_with(Cue::NewTask) {
        return Leaning::Away;
    }
    if terms == 0
        || request::is_bare(request)
        || request::is_chore(request)
        || ((opening.has(Cue::CarryingOn) || opening.has(Cue::Earlier)) && terms <= 3)
        || (opening.word_count() <= FOREIGN_NOD && !opening.words().any(is_common))
    {
        return Leaning::Back;
    }
    let replies =
        opening.words().next().is_some_and(|first| Cue::Replying.is(first) || first.parse::<u8>().is_ok());
    let points_back =
        opening.has(Cue::CarryingOn) || (opening.word_count() <= 25 && opening.has(Cue::PointingBack));
    let wording = match () {
        () if replies || opening.opens_with(Cue::CarryingOn) => 0.4,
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
        let of = |request: &str| leaning(request, terms(request, is_english(request)).len());
        assert_eq!(of("ok, new task: validate the signup form"), Leaning::Away);
        assert_eq!(of("commit and open a draft PR"), Leaning::Back);
        assert_eq!(of("revert the unrelated whitespace edits"), Leaning::Partly(0.0));
        assert_eq!(of("but wasn't the limit meant for guest accounts?"), Leaning::Partly(0.4));
        assert_eq!(of("mach weiter"), Leaning::Back);
        assert_eq!(of("добавь экспорт счетов в таблицу"), Leaning::Partly(0.0));
    }
}
