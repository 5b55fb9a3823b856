//! The talk: the turn under way, the last reply and the earlier requests that still matter.

use ctx_text::budget::Section;
use ctx_text::text;

use crate::state::digest::request::{self, Sort};
use crate::state::digest::{Digest, excerpt};
use crate::state::standing::Standing;

/// The agent's last closing reply. A request that follows it usually leans on it, less so once work is under way.
pub fn last_reply(digest: &Digest) -> Section {
    let Some(reply) = &digest.reply else { return Section::default() };
    let later = digest.turns.iter().filter(|turn| turn.at > reply.at).count();
    let is_young = digest.turns.len() < 5;
    let (heading, rank, limit) = match later {
        0 => ("Your last reply:", 14, if is_young { 1_700 } else { 1_200 }),
        1 if is_young => ("Your reply before that request:", 19, 1_100),
        1 if digest.remarks.len() < 2 => ("Your reply before that request:", 19, 750),
        1 => ("Your reply before that request:", 19, 520),
        _ => return Section::default(),
    };
    let lines = excerpt::lines(&reply.text, limit);
    Section::new(heading, (!lines.is_empty()).then(|| (rank, format!("  {}", lines.join("\n  ")))))
}

/// What the agent has said and edited in a turn that has not ended.
pub fn turn_so_far(digest: &Digest) -> Section {
    let since = digest.turns.last().map(|turn| turn.at).max(digest.reply.as_ref().map(|reply| reply.at));
    let remarks = digest.remarks.iter().rev().filter(|remark| Some(remark.at) >= since).take(8);
    let mut lines: Vec<_> = (0..)
        .zip(remarks)
        .map(|(index, remark)| {
            // Only the last one's announcement is still to be acted on.
            let words = if index == 0 {
                remark.text.clone()
            } else {
                excerpt::gist(&remark.text, if index < 3 { 700 } else { 300 })
            };
            (if index < 2 { 12 + 3 * index } else { 12 + 6 * index }, format!("- {}", text::one_line(&words)))
        })
        .filter(|(_, line)| line.len() > 2)
        .collect();
    lines.reverse();
    let is_open = digest.turns.last().is_some_and(|turn| turn.outcome.is_none());
    let edited = digest
        .files
        .iter()
        .filter(|(_, edited)| Some(edited.last) > since)
        .max_by_key(|(_, edited)| edited.last);
    lines.extend(edited.filter(|_| is_open).map(|(path, _)| (19, format!("- Last edit: {path}"))));
    Section::new("So far in this turn:", lines)
}

/// Each with how it ended, oldest first. A correction, or a request that led to edits, outlasts a question.
pub fn earlier_requests(standing: &Standing, is_reply_shown: bool) -> Section {
    let digest = &standing.digest;
    let shown = digest
        .turns
        .iter()
        .rfind(|turn| turn.outcome.is_some())
        .filter(|_| is_reply_shown)
        .map(|turn| turn.at);
    let mut lines = Vec::new();
    for turn in digest.turns.iter().rev().skip(1) {
        let (age, sort) = (lines.len() as u32, request::sort(&turn.request));
        let is_goal = standing.goal().is_some_and(|goal| sort != Sort::Nod && holds(goal, &turn.request));
        let is_listed = (digest.choices.iter().any(|choice| choice.at == turn.at)
            && turn.request.len() < 170)
            || digest.instructions.iter().any(|said| said.text == turn.request);
        let is_first = digest.turns.first().is_some_and(|first| first.at == turn.at);
        let outcome = turn
            .outcome
            .as_ref()
            .or(turn.progress.as_ref())
            .filter(|said| !said.is_empty() && Some(turn.at) != shown);
        let is_idle = matches!(sort, Sort::Nod | Sort::Chore) || is_listed;
        let rank = match sort {
            _ if is_goal
                && (outcome.is_none() || standing.goal().is_some_and(|goal| goal.contains(" → "))) =>
            {
                continue;
            }
            _ if is_idle && (outcome.is_none() || (turn.edits == 0 && age > 0)) => continue,
            _ if is_first || is_goal => 25 + age / 2,
            _ if age < 2 && (outcome.is_some() || age == 0) => 18 + 2 * age,
            Sort::Correction => 22 + age * 2 / 3,
            _ if turn.edits > 0 => 22 + 2 * age,
            Sort::Question => 32 + 2 * age,
            _ => 28 + 3 * age / 2,
        };
        let words = text::one_line(&turn.request);
        let asked = match () {
            () if is_goal => "(the goal)".into(),
            () if is_listed => text::clip(&words, 60),
            () => text::clip_middle(&words, if age < 2 || sort == Sort::Correction { 320 } else { 220 }),
        };
        let room = match (digest.turns.len() < 7, turn.edits > 0 || is_goal || age < 2) {
            (true, true) => 560,
            (false, false) => 130,
            _ => 340,
        };
        let is_needed = age < 6 || turn.edits > 0 || is_goal || sort != Sort::Direction;
        let outcome = outcome
            .filter(|_| is_needed)
            .map(|said| if said.len() <= room { said.clone() } else { excerpt::opening(said, room) });
        let line = format!("- {asked}{}", outcome.map(|said| format!(" → {said}")).unwrap_or_default());
        lines.push((rank + line.len() as u32 / 120, line));
    }
    lines.reverse();
    Section::new("Earlier requests that matter most, and what came of each:", lines)
}

/// Whether a goal was drawn from the request.
fn holds(goal: &str, request: &str) -> bool {
    let request = text::one_line(request);
    request.len() > 8
        && goal.contains(&request[request.ceil_char_boundary(request.len().saturating_sub(80))..])
}
