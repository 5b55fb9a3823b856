//! What the agent said in one turn. A remark between tool calls is often overtaken by the next, so scraps of them
//! would tell a fault without its mending: they are shown in an unbroken run, or only the findings, with a warning.

use ctx_text::quote::{GAP, Quote};

use crate::state::digest::{Speech, Spoken, Turn};

/// With less room, a reply is left out.
pub const LEAST_REPLY: f32 = 90.0;
// As multiples of the room for a reply: a turn that is shown whole, and the last remarks and the earlier findings of
// one that has not ended.
const WHOLE: f32 = 1.4;
const LAST_REMARKS: f32 = 1.2;
const FINDINGS: f32 = 1.0;
/// In bytes: a remark that may hold a finding, and one that is an answer in its own right.
const FINDING: usize = 260;
const LONG_REMARK: usize = 700;
/// The most messages of one turn that get a line each.
const MESSAGES: usize = 3;
const MIDWAY: &str = "Agent, midway";
const EARLIER: &str = "Agent, earlier in this turn (the steps that followed are cut)";

pub struct Answer<'a> {
    said: Vec<&'a Spoken>,
    has_ended: bool,
    /// How many of the last messages follow one another with none dropped.
    unbroken: usize,
    is_complete: bool,
}

impl<'a> Answer<'a> {
    /// `is_accepted`: the user went on to accept the plan that it proposed, which is then shown as theirs.
    pub fn of(turn: &'a Turn, is_accepted: bool) -> Self {
        let said: Vec<_> =
            turn.said.iter().filter(|said| !(is_accepted && said.speech == Speech::Proposal)).collect();
        let has_ended = is_accepted || said.last().is_some_and(|last| last.speech != Speech::Remark);
        let after_gap = said.iter().rposition(|said| said.follows_gap);
        Self {
            has_ended,
            unbroken: said.len() - after_gap.unwrap_or(0),
            is_complete: after_gap.is_none(),
            said,
        }
    }

    /// Each line with its speaker.
    pub fn lines(&self, room: f32) -> Vec<(&'static str, String)> {
        let whole: usize = self.said.iter().map(|said| said.words.len()).sum();
        match () {
            () if self.is_complete && whole as f32 <= room * WHOLE => in_full(&self.said),
            () if self.has_ended => replies(&self.said, room),
            () => self.under_way(room),
        }
    }

    fn under_way(&self, room: f32) -> Vec<(&'static str, String)> {
        let mut left = room * LAST_REMARKS;
        let fits = |said: &&&Spoken| {
            left -= said.words.len() as f32;
            left >= 0.0
        };
        let count = self.said.iter().rev().take(self.unbroken).take_while(fits).count();
        let (earlier, last) = self.said.split_at(self.said.len().saturating_sub(count.max(1)));
        let mut findings = Quote::default();
        for said in earlier.iter().filter(|said| said.words.len() >= FINDING || said.words.gives_reason()) {
            findings.append(&said.words);
        }
        let mut lines = Vec::new();
        if !findings.is_empty() && room * FINDINGS >= FINDING as f32 {
            lines.push((EARLIER, findings.cut((room * FINDINGS) as usize)));
        }
        let mut last = match last {
            [only] => vec![(speaker(only), only.words.cut((room * LAST_REMARKS) as usize))],
            _ => in_full(last),
        };
        if let Some((_, words)) =
            last.first_mut().filter(|(_, words)| !earlier.is_empty() && !words.starts_with(GAP))
        {
            words.insert_str(0, &format!("{GAP} "));
        }
        lines.extend(last);
        lines
    }
}

/// Remarks in a row share a line.
fn in_full(said: &[&Spoken]) -> Vec<(&'static str, String)> {
    let runs = said.chunk_by(|a, b| a.speech == Speech::Remark && b.speech == Speech::Remark);
    let words =
        |run: &[&Spoken]| run.iter().map(|said| said.words.cut(usize::MAX)).collect::<Vec<_>>().join(" ");
    runs.map(|run| (speaker(run[0]), words(run))).collect()
}

/// The last message and the fullest before it. They share the room by their lengths.
fn replies(said: &[&Spoken], room: f32) -> Vec<(&'static str, String)> {
    let Some((last, earlier)) = said.split_last() else { return Vec::new() };
    let claim = |said: &Spoken| said.words.len() / if said.speech == Speech::Remark { 2 } else { 1 };
    let is_answer = |said: &&Spoken| said.speech != Speech::Remark || said.words.len() >= LONG_REMARK;
    let mut answers: Vec<_> = earlier.iter().copied().filter(is_answer).collect();
    answers.sort_by_key(|said| std::cmp::Reverse(claim(said)));
    answers.truncate(MESSAGES - 1);
    let most = answers.iter().chain([last]).map(|said| claim(said)).fold(1, usize::max);
    let share = |said: &Spoken| room * claim(said) as f32 / most as f32;
    answers.retain(|said| share(said) >= LEAST_REPLY);
    answers.sort_by_key(|said| said.at);
    let earlier = answers.into_iter().map(|said| {
        (
            if said.speech == Speech::Remark { EARLIER } else { speaker(said) },
            said.words.cut(share(said) as usize),
        )
    });
    earlier.chain([(speaker(last), last.words.cut(share(last).max(room / 2.0) as usize))]).collect()
}

fn speaker(said: &Spoken) -> &'static str {
    match said.speech {
        Speech::Remark => MIDWAY,
        Speech::Proposal => "Agent proposed a plan, not accepted",
        Speech::Reply => "Agent",
    }
}
