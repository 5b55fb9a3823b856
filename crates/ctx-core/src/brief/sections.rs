//! The brief's lines and their ranks. Each list starts at a rank and falls by a step, so that under pressure every list
//! keeps its best lines.

use super::files;
use super::git_check::Checked;
use crate::budget::Section;
use crate::digest::{Digest, Said, commands, outline, prose};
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
    sections.extend([turn_so_far(digest), last_reply(digest), plan(standing)]);
    sections.extend([Role::Decision, Role::Failed].map(by_role));
    sections.push(findings(digest));
    sections
        .push(Section::new("Open questions:", ranked(standing.authored(Role::Question).rev(), 10, 3, 400)));
    sections.push(earlier_requests(standing));
    sections.extend([Role::Done, Role::Worked, Role::Learning].map(by_role));
    sections.push(runs(digest));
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

/// The agent's last closing reply. Even when a later request is under way, that request usually leans on it.
fn last_reply(digest: &Digest) -> Section {
    let Some(reply) = &digest.reply else { return Section::default() };
    let is_latest = digest.turns.last().is_none_or(|turn| turn.at <= reply.at);
    let lines: Vec<_> = prose::outside_code(&reply.text)
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect();
    // A reply opens with its result and closes with what is open, so the middle goes first.
    let rank = |index: usize| if is_latest { 14 } else { 21 } + 2 * index.min(lines.len() - 1 - index) as u32;
    let shown = lines
        .iter()
        .enumerate()
        .map(|(index, line)| (rank(index), format!("  {}", text::summary(&line.replace("**", ""), 280))));
    Section::new(if is_latest { "Your last reply:" } else { "Your reply before that request:" }, shown)
}

/// What the agent has said and edited in a turn that has not ended.
fn turn_so_far(digest: &Digest) -> Section {
    let since = digest.turns.last().map(|turn| turn.at).max(digest.reply.as_ref().map(|reply| reply.at));
    let remarks = digest.remarks.iter().rev().filter(|remark| Some(remark.at) >= since).take(8);
    // A short remark only announces a step, which matters while it is the last one.
    let line = |(index, remark): (u32, &Said)| {
        let rank = 12 + index * if remark.text.len() > 160 { 5 } else { 12 };
        (rank, format!("- {}", text::clip_middle(&remark.text, 420)))
    };
    let mut lines: Vec<_> = (0..).zip(remarks).map(line).collect();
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

fn findings(digest: &Digest) -> Section {
    let is_shown = |finding: &&Said| {
        digest.remarks.iter().rev().take(2).chain(&digest.reply).any(|said| said.at == finding.at)
    };
    let mut lines = ranked(
        digest
            .findings
            .iter()
            .rev()
            .filter(|finding| !is_shown(finding))
            .map(|finding| finding.text.as_str()),
        24,
        7,
        260,
    );
    let summarised = digest
        .summary
        .iter()
        .flat_map(|summary| outline::points(&summary.text, Role::Learning))
        .collect::<Vec<_>>();
    lines.extend(ranked(summarised.iter().map(String::as_str), 44, 5, 220));
    Section::new("Found out:", lines)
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
    Section::new("Accepted plan (whole in the ledger):", lines)
}

/// Each with how it ended, oldest first. The last reply is shown whole elsewhere.
fn earlier_requests(standing: &Standing) -> Section {
    let turns = &standing.digest.turns;
    let last_answered = turns.iter().rfind(|turn| turn.outcome.is_some()).map(|turn| turn.at);
    let earlier = turns
        .iter()
        .rev()
        .skip(1)
        .filter(|turn| !prose::subject_terms(&turn.request).is_empty() || turn.answering.is_some());
    let mut lines = Vec::new();
    for (index, turn) in (0..).zip(earlier) {
        let is_goal = standing
            .goal()
            .is_some_and(|goal| *goal == text::clip_middle(&text::one_line(&turn.request), 600));
        let request = if is_goal {
            "(the goal)".to_owned()
        } else {
            text::clip_middle(&text::one_line(&turn.request), if index < 3 { 340 } else { 200 }).into_owned()
        };
        let outcome = turn.outcome.as_ref().filter(|_| {
            Some(turn.at) != last_answered || turns.last().is_some_and(|last| last.at == turn.at)
        });
        if let Some(outcome) = outcome {
            lines.push((
                27 + 5 * index,
                format!("  → {}", text::clip(outcome, if index < 4 { 300 } else { 170 })),
            ));
        }
        lines.push((18 + 3 * index, format!("- {request}")));
    }
    lines.reverse();
    Section::new("Earlier requests, and what came of each:", lines)
}

fn runs(digest: &Digest) -> Section {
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
    let recently = digest.turns.iter().rev().nth(2).map(|turn| turn.at);
    let failures = digest
        .failures
        .iter()
        .rev()
        .filter(|failure| !is_last_test(&failure.run.command) && !failure.run.verdict().is_empty());
    let mut purposes = Vec::new();
    for failure in failures.filter(|failure| Some(failure.run.at) > recently).take(4) {
        let purpose = commands::purpose(&failure.run.command);
        if !purposes.contains(&purpose) {
            purposes.push(purpose);
            let (command, error) =
                (text::summary(&failure.run.command, 100), text::summary(failure.run.verdict(), 140));
            let rank = if failure.fixed_by.is_none() { 16 } else { 40 } + 12 * purposes.len() as u32;
            lines.push((
                rank,
                format!(
                    "Failed: `{command}` ({error}){}",
                    failure.fix().map(|fix| format!("; fixed by {fix}")).unwrap_or_default()
                ),
            ));
        }
    }
    Section::new("", lines)
}
