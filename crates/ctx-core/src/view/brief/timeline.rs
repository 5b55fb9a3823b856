//! The conversation in order, one line a message. Older turns get less room, and the user's words more than the agent's.

use ctx_text::quote::{GAP, Quote};
use ctx_text::text;

use super::{day, size};
use crate::Time;
use crate::state::digest::{Digest, Opener, Turn};
use crate::store::journal::Origin;

/// A turn this many turns old has half the room of the last.
const HALF_AGE: f32 = 4.0;
// A message's room, as a multiple of that of the agent's reply.
const TYPED: f32 = 1.5;
const PLAN: f32 = 2.0;
const UNTYPED: f32 = 0.5;
/// For the last reply, and one that a few words then answered.
const LEANED_ON: f32 = 1.6;
/// For what the agent said on the way to its reply, and in a turn that has not ended.
const MIDWAY: f32 = 0.3;
const UNDER_WAY: f32 = 1.6;
/// With less room a reply is left out, then all of the request but its lasting sentences, and then those too.
const LEAST_REPLY: f32 = 90.0;
const LEAST_TURN: f32 = 35.0;
const LEAST_LASTING: f32 = 10.0;
/// The fewest bytes that are worth quoting of a request, and of the talk midway.
const LEAST_REQUEST: usize = 160;
const LEAST_MIDWAY: usize = 150;
const MOST_LASTING: usize = 600;
/// The most room for the last reply.
const MOST: usize = 8_000;
/// Commits in so many last turns are named with their subjects.
const RECENT_TURNS: usize = 4;

struct Shown<'a> {
    turn: &'a Turn,
    weight: f32,
    is_leaned_on: bool,
    is_finished_plan: bool,
    /// All that the agent said but the last.
    midway: Quote,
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

fn weigh(digest: &Digest, most: usize) -> Vec<Shown<'_>> {
    let (mut shown, mut age, mut next) = (Vec::new(), 0.0, None::<&Turn>);
    for (count, turn) in digest.turns().iter().rev().take(most).enumerate() {
        let mut midway = Quote::default();
        for (later, said) in (0..turn.said.len() as i16 - 1).rev().zip(&turn.said) {
            // The longer the agent stopped to write, the more it had found.
            let length = (said.words.len() / 60).min(12) as i16;
            midway.append(&said.words, length - later.min(12) + 8 * i16::from(said.is_closing));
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
            false => format!("  (committed {}{more})", commits[commits.len().saturating_sub(3)..].join(", "))
                .replace(" )", ")"),
        };
        shown.push(Shown {
            turn,
            weight: 1.0 / (1.0 + age / HALF_AGE),
            is_leaned_on: next.is_none_or(|next| next.leans),
            is_finished_plan: turn.opener == Opener::Plan && digest.has_finished(turn.at),
            midway,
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
        let is_last = place + 1 == turns.len();
        match is_last
            || room >= LEAST_REPLY
            || (is_whole && shown.is_leaned_on && room >= LEAST_REPLY / LEANED_ON)
        {
            true => lines.extend(shown.answer(room, is_last)),
            false if !turn.said.is_empty() => lines.push(format!("  Agent: {GAP}{}", shown.observed)),
            false => {}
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
            Opener::Request(Origin::Typed) => format!("  User: {}", cut(TYPED)),
            Opener::Request(Origin::Scheduled) => format!("  Scheduled prompt: {}", cut(UNTYPED)),
            Opener::Request(Origin::Scripted) => format!("  Script: {}", cut(TYPED)),
            Opener::Choice(question) => format!("  User, asked \"{question}\", chose: {}", cut(TYPED)),
            Opener::Plan if self.is_finished_plan => {
                format!("  User accepted the plan: {} {GAP}", words.opening())
            }
            Opener::Plan => format!("  User accepted the plan: {}", cut(PLAN)),
            Opener::Summary => format!("  Agent's summary of earlier turns: {}", cut(PLAN)),
            Opener::Unseen => return None,
        })
    }

    fn answer(&self, room: f32, is_last: bool) -> Vec<String> {
        let Some(last) = self.turn.said.last() else {
            return Vec::from_iter(
                (!self.observed.is_empty()).then(|| format!("  {}", self.observed.trim_start())),
            );
        };
        let midway = (room * if last.is_closing { MIDWAY } else { UNDER_WAY }) as usize;
        let mut lines = Vec::new();
        if midway >= LEAST_MIDWAY && !self.midway.is_empty() {
            lines.push(format!("  Agent, midway: {}", self.midway.cut(midway)));
        }
        let speaker = match last.is_closing {
            true => "Agent",
            false if is_last => "Agent, last seen midway",
            false => "Agent, midway",
        };
        let room = if self.is_leaned_on { room * LEANED_ON } else { room };
        lines.push(format!("  {speaker}: {}{}", last.words.cut(room as usize), self.observed));
        lines
    }
}

/// The last few turns in about `limit` bytes. It is cheap enough for the end of every turn.
pub fn latest(digest: &Digest, now: Time, limit: usize) -> Vec<String> {
    let turns = weigh(digest, RECENT_TURNS);
    at_scale(&turns, now, limit / RECENT_TURNS)
}
