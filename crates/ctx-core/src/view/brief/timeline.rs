//! The conversation in order, one line a message. Older turns get less room, and the user's words more than the agent's.

use ctx_text::quote::{GAP, Quote};
use ctx_text::text;

use super::answer::{Answer, LEAST_REPLY};
use super::{day, size};
use crate::Time;
use crate::state::digest::{Digest, Opener, Speech, Turn};
use crate::store::journal::Origin;

/// A turn this many turns old has half the room of the last.
const HALF_AGE: f32 = 4.0;
// A message's room, as a multiple of that of the agent's reply.
const TYPED: f32 = 1.5;
const PLAN: f32 = 2.0;
const UNTYPED: f32 = 0.5;
/// For the last reply, and one that a few words then answered.
const LEANED_ON: f32 = 1.6;

/// With less room all of a request but its lasting sentences is left out, and then those too.
const LEAST_TURN: f32 = 35.0;
const LEAST_LASTING: f32 = 10.0;
/// The fewest bytes that are worth quoting of a request.
const LEAST_REQUEST: usize = 200;
const QUESTION: usize = 320;
const MOST_LASTING: usize = 600;
/// The most room for the last reply.
const MOST: usize = 8_000;
/// Commits in so many last turns are named with their subjects.
const RECENT_TURNS: usize = 4;

const REPLY_LEFT_OUT: &str = "  [reply cut]";

struct Shown<'a> {
    turn: &'a Turn,
    weight: f32,
    is_leaned_on: bool,
    is_finished_plan: bool,
    /// Whether the user spoke while the turn before was under way.
    cuts_in: bool,
    answer: Answer<'a>,
    observed: String,
}

/// The lines that fit `limit`.
pub fn lines(digest: &Digest, now: Time, limit: usize) -> Vec<String> {
    let turns = weigh(digest, usize::MAX);
    let fits = |lines: &[String]| lines.iter().map(|line| size(line) + 1).sum::<usize>() <= limit;
    let whole = at_scale(&turns, now, MOST);
    if fits(&whole) {
        return whole;
    }
    let (mut best, mut low, mut high) = (Vec::new(), 0, MOST);
    while high - low > 1 + low / 32 {
        let scale = ((low.max(8) * high).isqrt()).clamp(low + 1, high - 1);
        match at_scale(&turns, now, scale) {
            lines if fits(&lines) => (best, low) = (lines, scale),
            _ => high = scale,
        }
    }
    best
}

/// The room of a turn that is so many turns old, as a share of that of the last.
pub fn fading(age: f32) -> f32 {
    1.0 / (1.0 + age / HALF_AGE)
}

fn weigh(digest: &Digest, most: usize) -> Vec<Shown<'_>> {
    let (mut shown, mut age, mut next) = (Vec::<Shown>::new(), 0.0, None::<&Turn>);
    for (count, turn) in digest.turns().iter().rev().take(most).enumerate() {
        let is_accepted = next.is_some_and(|next| next.opener == Opener::Plan);

        if let Some(later) = shown.last_mut() {
            later.cuts_in =
                turn.said.last().is_some_and(|last| last.speech == Speech::Remark) && !turn.is_interrupted;
        }
        let commits = digest
            .commits
            .iter()
            .filter(|commit| commit.at >= turn.at && next.is_none_or(|next| commit.at < next.at));
        let commits: Vec<_> = commits.map(|commit| commit.label(count < RECENT_TURNS)).collect();
        let more =
            if commits.len() > 3 { format!(" and {} before", commits.len() - 3) } else { String::new() };
        let observed = match commits.is_empty() {
            true => String::new(),
            false => format!("  (committed {}{more})", commits[commits.len().saturating_sub(3)..].join(", ")),
        };
        shown.push(Shown {
            turn,
            weight: fading(age),
            is_leaned_on: next.is_none_or(|next| next.leans),
            is_finished_plan: turn.opener == Opener::Plan && digest.has_finished(turn.at),
            cuts_in: false,
            answer: Answer::of(turn, is_accepted),
            observed,
        });
        age += if turn.is_short || !turn.is_typed() { 0.5 } else { 1.0 };
        next = Some(turn);
    }
    shown.reverse();
    shown
}

/// `scale` is the room for a reply in the last turn.
fn at_scale(turns: &[Shown], now: Time, scale: usize) -> Vec<String> {
    let (mut lines, mut left_out, mut last_day) = (Vec::new(), 0, String::new());
    for (place, shown) in turns.iter().enumerate() {
        let (turn, room) = (shown.turn, scale as f32 * shown.weight);
        let is_whole = room >= LEAST_TURN || place + 1 == turns.len();
        // The first request sets the work up.
        let lasts = turn.words.lasting_len() > 0 || place == 0;
        left_out += turn.dropped;
        if !(is_whole || (lasts && room >= LEAST_LASTING)) {
            left_out += 1;
            continue;
        }
        if left_out > 0 {
            lines.push(format!(
                "  [{} left out]",
                text::count(std::mem::take(&mut left_out) as usize, "turn")
            ));
        }
        let today = day(turn.at, now);
        if today != last_day {
            lines.push(format!(" {today}"));
            last_day = today;
        }
        lines.extend(shown.opening(room, is_whole, place == 0));
        if room >= LEAST_REPLY || place + 1 == turns.len() {
            lines.extend(shown.answer(room));
        } else if let Some(reply) = turn.reply().filter(|_| shown.is_leaned_on && is_whole) {
            lines.push(format!("  Agent: {}{}", reply.ending(LEAST_REQUEST), shown.observed));
        } else if !turn.said.is_empty()
            && let Some(request) = lines.last_mut()
        {
            request.extend([REPLY_LEFT_OUT, &shown.observed]);
        }
    }
    lines
}

impl Shown<'_> {
    fn opening(&self, room: f32, is_whole: bool, is_first: bool) -> Option<String> {
        let words = &self.turn.words;
        let cut = |share: f32| {
            let least = if is_whole || is_first { LEAST_REQUEST * (1 + usize::from(is_first)) } else { 0 };
            let lasting = words.lasting_len().min(MOST_LASTING);
            words.cut(((room * share) as usize).max(least + lasting / 2).max(lasting))
        };
        Some(match &self.turn.opener {
            Opener::Request(Origin::Typed) if self.cuts_in => format!("  User, mid-turn: {}", cut(TYPED)),
            Opener::Request(Origin::Typed) => format!("  User: {}", cut(TYPED)),
            Opener::Request(Origin::Scheduled) => format!("  Scheduled prompt: {}", cut(UNTYPED)),
            Opener::Request(Origin::Scripted) => format!("  Script: {}", cut(TYPED)),
            Opener::Choice(question) => format!(
                "  User, asked \"{}\", chose: {}",
                Quote::of(question).cut(QUESTION.max(room as usize)),
                cut(TYPED)
            ),
            Opener::Plan if self.is_finished_plan => {
                format!("  User accepted the plan: {} {GAP}", words.opening())
            }
            Opener::Plan => format!("  User accepted the plan: {}", cut(PLAN)),
            Opener::Summary => format!("  Agent's summary of earlier turns: {}", cut(PLAN)),
            Opener::Unseen => return None,
        })
    }

    fn answer(&self, room: f32) -> Vec<String> {
        let room = if self.is_leaned_on { room * LEANED_ON } else { room };
        let mut lines: Vec<_> = self
            .answer
            .lines(room)
            .into_iter()
            .map(|(speaker, words)| format!("  {speaker}: {words}"))
            .collect();
        let observed = format!(
            "{}{}",
            self.observed,
            if self.turn.is_interrupted { "  (the user stopped this turn)" } else { "" }
        );
        match lines.last_mut() {
            Some(last) => last.push_str(&observed),
            None => lines.extend((!observed.is_empty()).then_some(observed)),
        }
        lines
    }
}

/// The last few turns in about `limit` bytes. It is cheap enough for the end of every turn.
pub fn latest(digest: &Digest, now: Time, limit: usize) -> Vec<String> {
    let turns = weigh(digest, RECENT_TURNS);
    at_scale(&turns, now, limit / RECENT_TURNS)
}
