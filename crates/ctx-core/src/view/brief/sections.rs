//! The brief's lines and their ranks. Each list starts at a rank and falls by a step, so that under pressure every list
//! keeps its best lines.

use ctx_text::budget::Section;
use ctx_text::{command, text};

use super::git_check::Checked;
use super::{files, history};
use crate::state::digest::{Digest, outline};
use crate::state::standing::Standing;
use crate::store::note::Role;

/// Lines that rank before this may stretch the brief to its hard limit.
pub const ESSENTIAL: u32 = 20;

pub const ROLES: &[(Role, &str, u32)] = &[
    (Role::Goal, "Goal:", 1),
    (Role::Now, "In progress:", 2),
    (Role::Next, "Next:", 3),
    (Role::Constraint, "Standing instructions, word for word:", 4),
    (Role::Blocker, "Blocked by:", 8),
    (Role::Question, "Open questions:", 20),
    (Role::Decision, "Decisions:", 19),
    (Role::Failed, "Dead ends:", 20),
    (Role::Done, "Done:", 28),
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

pub fn of(standing: &Standing, checked: &Checked, answers: &[String]) -> Vec<Section> {
    let digest = &standing.digest;
    let (turn, reply) = (history::turn_so_far(digest), history::last_reply(digest));
    let earlier = history::earlier_requests(standing, !reply.lines.is_empty());
    // A short reply costs little to repeat, and its points are easier to find under their headings.
    let said: Vec<_> = turn
        .lines
        .iter()
        .chain(&reply.lines)
        .filter(|(rank, line)| *rank < ESSENTIAL && line.len() > 200)
        .map(|(_, line)| line.clone())
        .collect();
    let is_new = |words: &&str| !said.iter().any(|line| line.contains(words));
    let by_role = |role: Role| {
        let (_, heading, rank) =
            ROLES.iter().find(|(known, ..)| *known == role).copied().unwrap_or((role, "", ESSENTIAL));
        let mut authored: Vec<_> = standing.authored(role).collect();
        if role == Role::Decision {
            authored.extend(answers.iter().map(String::as_str));
        }
        if role != Role::Next {
            authored.reverse();
        }
        let (step, limit) = match role {
            Role::Constraint => (2, 600),
            Role::Decision => (3, 320),
            _ => (5, 260),
        };
        // What someone took the trouble to write outranks what was drawn.
        let mut lines = ranked(authored, rank.min(10), 3, 600);
        lines.extend(ranked(
            standing.drawn(role).filter(|words| role != Role::Decision || is_new(words)),
            rank + 1,
            step,
            limit,
        ));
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
    sections.extend([turn, reply, plan(standing)]);
    sections.extend([Role::Decision, Role::Failed].map(by_role));
    sections.push(findings(digest, is_new));
    sections
        .push(Section::new("Open questions:", ranked(standing.authored(Role::Question).rev(), 10, 3, 400)));
    sections.push(earlier);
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

fn findings(digest: &Digest, is_new: impl Fn(&&str) -> bool) -> Section {
    let found = digest.findings.iter().rev().map(|finding| finding.text.as_str());
    let mut lines = ranked(found.filter(is_new), 25, 7, 260);
    // A summary stands in for talk that ctx never saw.
    let summarised = digest
        .summary
        .iter()
        .flat_map(|summary| outline::points(&summary.text, Role::Learning))
        .filter(|_| digest.turns.len() < 5)
        .collect::<Vec<_>>();
    lines.extend(ranked(summarised.iter().map(String::as_str), 40, 5, 220));
    Section::new("Found out:", lines)
}

fn plan(standing: &Standing) -> Section {
    let Some(plan) = &standing.digest.plan else { return Section::default() };
    let aim = outline::aim(&plan.text);
    let is_current = standing.digest.turns.iter().filter(|turn| turn.at > plan.at).count() < 3;
    let mut lines = ranked((standing.goal() != Some(&aim)).then_some(aim.as_str()), 12, 0, 400);
    lines.extend(ranked(
        outline::steps(&plan.text).iter().map(String::as_str),
        if is_current { 20 } else { 29 },
        if is_current { 1 } else { 2 },
        240,
    ));
    Section::new("Accepted plan (whole in the ledger):", lines)
}

fn runs(digest: &Digest) -> Section {
    let mut lines = Vec::new();
    if let Some(test) = &digest.last_test {
        let ending = test.ok.map_or("was started", |ok| if ok { "passed" } else { "FAILED" });
        let edits = digest.files.values().filter(|edited| edited.last > test.at).count();
        let stale =
            if edits > 0 { format!("; {} edited since", text::count(edits, "file")) } else { String::new() };
        let verdict = Some(test.verdict())
            .filter(|verdict| !verdict.is_empty() && (test.ok != Some(true) || verdict.contains("pass")))
            .map(|verdict| format!(" ({})", text::summary(verdict, 140)));
        lines.push((
            7,
            format!("Last test: `{}` {ending}{}{stale}", test.shown(160), verdict.unwrap_or_default()),
        ));
    }
    let is_last_test = |command: &String| {
        digest.last_test.as_ref().is_some_and(|test| test.command == *command && test.ok == Some(false))
    };
    let recently = digest.turns.iter().rev().nth(1).map(|turn| turn.at);
    let failures = digest
        .failures
        .iter()
        .rev()
        .filter(|failure| !is_last_test(&failure.run.command) && !failure.run.verdict().is_empty());
    let mut purposes = Vec::new();
    for failure in failures.filter(|failure| Some(failure.run.at) > recently).take(4) {
        let purpose = command::purpose(&failure.run.command);
        if !purposes.contains(&purpose) {
            purposes.push(purpose);
            let (command, error) = (failure.run.shown(100), text::summary(failure.run.verdict(), 140));
            let rank = if failure.fixed_by.is_none() { 12 } else { 68 } + 12 * purposes.len() as u32;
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
