//! The brief's lines and their ranks. Each list starts at a rank and falls by a step, so that under pressure every list
//! keeps its best lines.

use super::files;
use super::git_check::Checked;
use crate::budget::Section;
use crate::digest::{Digest, outline, prose};
use crate::note::Role;
use crate::text;
use crate::thread::Standing;

/// Lines that rank before this may stretch the brief to its hard limit.
pub const ESSENTIAL: u32 = 20;

pub const ROLES: &[(Role, &str, u32)] = &[
    (Role::Goal, "Goal:", 1),
    (Role::Now, "In progress:", 2),
    (Role::Next, "Next:", 3),
    (Role::Constraint, "Standing instructions, word for word:", 4),
    (Role::Blocker, "Blocked by:", 8),
    (Role::Question, "Open questions:", 20),
    (Role::Decision, "Decisions:", 20),
    (Role::Failed, "Dead ends:", 20),
    (Role::Done, "Done:", 26),
    (Role::Worked, "Worked:", 34),
    (Role::Learning, "Learnt:", 34),
];

pub fn ranked<'a>(
    texts: impl IntoIterator<Item = &'a str>,
    first: u32,
    step: u32,
    limit: usize,
) -> Vec<(u32, String)> {
    (0..)
        .zip(texts)
        .take(200)
        .map(|(index, text)| (first + index * step, format!("- {}", text::summary(text, limit))))
        .collect()
}

pub fn of(standing: &Standing, checked: &Checked) -> Vec<Section> {
    let digest = &standing.digest;
    let by_role = |role: Role| {
        let (_, heading, rank) =
            ROLES.iter().find(|(known, ..)| *known == role).copied().unwrap_or((role, "", ESSENTIAL));
        let mut authored: Vec<_> = standing.authored(role).collect();
        if role != Role::Next {
            authored.reverse();
        }
        let (step, limit) = if role == Role::Constraint { (2, 600) } else { (5, 260) };
        // What someone took the trouble to write outranks what was drawn.
        let mut lines = ranked(authored, rank.min(10), 3, 600);
        lines.extend(ranked(standing.drawn(role), rank + 1, step, limit));
        for (rank, line) in lines.iter_mut().filter(|_| matches!(role, Role::Now | Role::Next)) {
            if digest.todos.iter().any(|todo| line[2..] == text::summary(&todo.text, 200)) {
                *rank = 4;
            }
        }
        Section::new(heading, lines)
    };
    let mut lead: Vec<_> = standing
        .goal()
        .map(|goal| (1, format!("Goal: {}", text::clip_middle(&text::one_line(goal), 600))))
        .into_iter()
        .collect();
    lead.extend(last_request(standing, 800).map(|line| (1, line)));
    let mut sections = vec![Section::new("", lead)];
    sections.extend([Role::Now, Role::Next, Role::Blocker, Role::Constraint].map(by_role));
    sections
        .push(Section::new("Since then:", ranked(checked.warnings.iter().map(String::as_str), 5, 2, 400)));
    sections.push(latest_words(digest));
    sections.push(plan(standing));
    sections.extend([Role::Decision, Role::Failed].map(by_role));
    sections
        .push(Section::new("Open questions:", ranked(standing.authored(Role::Question).rev(), 10, 3, 400)));
    sections.push(earlier_requests(standing));
    sections.extend([Role::Done, Role::Worked, Role::Learning].map(by_role));
    sections.push(commands(digest));
    sections.extend(files::sections(digest, checked));
    sections
}

/// The last request, and for a bare "yes" what it answered and the request behind that.
pub fn last_request(standing: &Standing, limit: usize) -> Option<String> {
    let turn = standing.digest.turns.last()?;
    let request = text::one_line(&turn.request);
    let label = if turn.outcome.is_some() { "Last request (answered)" } else { "Current request" };
    if standing.goal() == Some(&request) && request.len() <= limit {
        return Some(format!("{label}: the goal above."));
    }
    let answering =
        turn.answering.as_ref().map(|asked| format!("\n  in answer to: {}", text::clip_middle(asked, limit)));
    Some(format!("{label}: {}{}", text::clip_middle(&request, limit), answering.unwrap_or_default()))
}

/// What the agent said last: its notes in an unfinished turn, or its closing reply.
fn latest_words(digest: &Digest) -> Section {
    let asked = digest.turns.last().map(|turn| turn.at);
    let remarks: Vec<_> =
        digest.remarks.iter().rev().filter(|remark| Some(remark.at) >= asked).take(6).collect();
    if !remarks.is_empty() {
        let mut lines = ranked(remarks.iter().map(|remark| remark.text.as_str()), 14, 7, 320);
        lines.reverse();
        return Section::new("Your latest notes in this turn:", lines);
    }
    let Some(reply) = &digest.reply else { return Section::default() };
    let lines: Vec<_> = prose::outside_code(&reply.text)
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect();
    // A reply opens with its result and closes with what is open, so the middle goes first.
    let rank = |index: usize| 14 + 2 * index.min(2 * (lines.len() - 1 - index)) as u32;
    let shown = lines
        .iter()
        .enumerate()
        .map(|(index, line)| (rank(index), format!("  {}", text::summary(&line.replace("**", ""), 320))));
    Section::new("Your last reply:", shown)
}

fn plan(standing: &Standing) -> Section {
    let Some(plan) = &standing.digest.plan else { return Section::default() };
    let aim = outline::aim(&plan.text);
    let is_current = standing.digest.turns.iter().filter(|turn| turn.at > plan.at).count() < 3;
    let mut lines = ranked((standing.goal() != Some(&aim)).then_some(aim.as_str()), 12, 0, 400);
    lines.extend(ranked(
        outline::steps(&plan.text).iter().map(String::as_str),
        if is_current { 20 } else { 44 },
        1,
        120,
    ));
    Section::new("Accepted plan:", lines)
}

/// Each with how it ended, oldest first.
fn earlier_requests(standing: &Standing) -> Section {
    let earlier = standing.digest.turns.iter().rev().skip(1);
    let mut lines = Vec::new();
    for (index, turn) in (0..).zip(
        earlier.filter(|turn| !prose::subject_terms(&turn.request).is_empty() || turn.answering.is_some()),
    ) {
        let request = text::one_line(&turn.request);
        let request = if standing.goal() == Some(&request) {
            "(the goal)".into()
        } else {
            text::clip_middle(&request, if index < 2 { 300 } else { 170 })
        };
        let outcome = turn
            .outcome
            .as_ref()
            .map(|outcome| format!(" → {}", text::clip(outcome, 170)))
            .unwrap_or_default();
        lines.push((18 + 3 * index, format!("- {request}{outcome}")));
    }
    lines.reverse();
    Section::new("Earlier requests, and what came of each:", lines)
}

fn commands(digest: &Digest) -> Section {
    let mut lines = Vec::new();
    if let Some(test) = &digest.last_test {
        let ending = test.ok.map_or("was started", |ok| if ok { "passed" } else { "FAILED" });
        let edits = digest.files.values().filter(|edited| edited.last > test.at).count();
        let stale =
            if edits > 0 { format!("; {} edited since", text::count(edits, "file")) } else { String::new() };
        let verdict = Some(test.verdict())
            .filter(|verdict| !verdict.is_empty())
            .map(|verdict| format!(" ({})", text::summary(verdict, 140)));
        lines.push((
            7,
            format!(
                "Last test: `{}` {ending}{}{stale}",
                text::summary(&test.command, 160),
                verdict.unwrap_or_default()
            ),
        ));
    }
    let is_last_test = |command: &String| {
        digest.last_test.as_ref().is_some_and(|test| test.command == *command && test.ok == Some(false))
    };
    for (index, failure) in
        (0..).zip(digest.failures.iter().rev().filter(|failure| !is_last_test(&failure.run.command)).take(3))
    {
        let (command, error) =
            (text::summary(&failure.run.command, 100), text::summary(failure.run.verdict(), 120));
        lines.push(match &failure.fixed_by {
            None => (30 + 12 * index, format!("Failed: `{command}` ({error})")),
            Some(_) if !failure.edited.is_empty() => (
                50 + 8 * index,
                format!("Fixed: `{command}` ({error}), by editing {}", failure.edited.join(", ")),
            ),
            Some(fix) => {
                (50 + 8 * index, format!("Fixed: `{command}` ({error}), by `{}`", text::summary(fix, 100)))
            }
        });
    }
    Section::new("", lines)
}
