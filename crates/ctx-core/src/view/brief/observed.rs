//! What the hooks saw, as dated facts: the to-do list, background jobs and how commands ended.

use ctx_text::budget::Section;
use ctx_text::{command, text};

use super::day;
use crate::Time;
use crate::state::digest::Digest;
use crate::state::digest::Said;
use crate::state::digest::commands::Run;
use crate::store::journal::TodoStatus;

/// A list that later turns have left untouched goes before them, since later lines outrank earlier ones.
pub fn place_todos(digest: &Digest, now: Time, before: &mut Vec<Section>, after: &mut Vec<Section>) {
    match is_outdated(digest) {
        true => before.push(todos(digest, now)),
        false => after.insert(0, todos(digest, now)),
    }
}

fn is_outdated(digest: &Digest) -> bool {
    let last = digest
        .turns()
        .last()
        .map(|turn| turn.said.last().filter(|_| turn.reply().is_some()).map_or(turn.at, |reply| reply.at));
    last > digest.todos_set
}

pub fn todos(digest: &Digest, now: Time) -> Section {
    let Some(set) = digest.todos_set.filter(|_| digest.open_todos().next().is_some()) else {
        return Section::default();
    };
    let since = if is_outdated(digest) {
        "; what was said since may tell that these are done or dropped"
    } else {
        ""
    };
    let done = digest.todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
    let open = digest.open_todos().map(|todo| {
        let mark = if todo.status == TodoStatus::InProgress { "in progress" } else { " " };
        format!("- [{mark}] {}", text::summary(&todo.text, 200))
    });
    let done = if done > 0 { format!(" ({done} done, not shown)") } else { String::new() };
    Section::new(format!("To-do list, as last set on {}{done}{since}:", day(set, now)), (3..).zip(open))
}

pub fn jobs(digest: &Digest, now: Time) -> Section {
    // Codex leaves a slow look behind without saying when it ended.
    let jobs = digest.jobs.iter().rev().map(|(_, job)| job).filter(|job| !command::only_looks(&job.text));
    let line = |job: &Said| {
        format!(
            "- {} (started {}{})",
            text::summary(&job.text, 160),
            day(job.at, now),
            requests_ago(digest, job.at)
        )
    };
    Section::new("Running in the background, unless it ended unseen:", (4..).step_by(3).zip(jobs.map(line)))
}

/// ", 3 requests ago", or nothing within the last turn.
pub fn requests_ago(digest: &Digest, at: Time) -> String {
    match digest.talk.requests_since(at) {
        0 => String::new(),
        requests => format!(", {} ago", text::count(requests, "request")),
    }
}

/// The last test run, and a command whose failure is the last thing that was seen.
pub fn runs(digest: &Digest) -> Section {
    let mut lines: Vec<_> =
        last_test(digest).map(|line| (2, format!("Last test: {line}"))).into_iter().collect();
    let is_last = |run: &&Run| Some(run.at) == digest.active && !command::is_test(&run.command);
    let failed = digest.failures.iter().map(|failure| &failure.run).rfind(is_last);
    lines.extend(failed.map(|run| {
        (20, format!("Last command: `{}` failed ({})", run.shown(100), text::summary(run.verdict(), 140)))
    }));
    Section::new("", lines)
}

pub fn last_test(digest: &Digest) -> Option<String> {
    let test = digest.last_test.as_ref()?;
    let ending = test.ok.map_or(", result unknown", |ok| if ok { " passed" } else { " FAILED" });
    // A runner also reports success when it skipped the test that mattered.
    let skipped =
        test.output.lines().rfind(|line| test.ok == Some(true) && line.to_lowercase().contains("skip"));
    let verdict = Some(test.verdict())
        .filter(|verdict| !verdict.is_empty() && (test.ok != Some(true) || verdict.contains("pass")));
    let verdict =
        skipped.or(verdict).map(|verdict| format!(" ({})", text::summary(verdict, 140))).unwrap_or_default();
    let since = match digest.own_files().filter(|(_, edited)| edited.last > test.at).count() {
        0 => String::new(),
        edits => format!("; {} edited since", text::count(edits, "file")),
    };
    let ago = requests_ago(digest, test.at);
    Some(format!("`{}`{ending}{verdict}{ago}{since}", test.shown(160)))
}
