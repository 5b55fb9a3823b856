//! The outcome of a thread that nobody graded, as its tests, commits, reverts and to-dos suggest it.
//!
//! It is never stored, so that no list of notes can show it as a person's grade.

use std::collections::HashSet;

use anyhow::Result;

use super::observed;
use crate::Workspace;
use crate::base::git::Log;
use crate::state::digest::{self, Digest};
use crate::store::journal::TodoStatus;
use crate::store::note::Outcome;
use crate::store::thread::{Conversation, Thread};

/// The subjects of the commits that were later reverted.
pub fn reverted_commits(workspace: &Workspace) -> HashSet<String> {
    let log = Log { limit: 500, without_paths: true, ..Log::default() };
    let commits = workspace.repo.as_ref().and_then(|repo| repo.log(log).ok()).unwrap_or_default();
    let subjects =
        commits.iter().filter_map(|commit| commit.subject.strip_prefix("Revert \"")?.strip_suffix('"'));
    subjects.map(|subject| ctx_text::text::summary(subject, 100)).collect()
}

/// `None` while an agent is still at it. `written_steps` is the number of its notes' next steps that are open.
pub fn of_thread(
    workspace: &Workspace,
    thread: &Thread,
    written_steps: usize,
    reverted: &HashSet<String>,
) -> Result<Option<Outcome>> {
    let Some(last) = thread.spans.last().map(|span| &span.conversation) else { return Ok(None) };
    if Conversation::load(&workspace.env, last).is_some_and(|last| last.is_live(workspace.env.now())) {
        return Ok(None);
    }
    let undone = observed::current(workspace, last).discarded;
    Ok(Some(match infer(&digest::of_thread(workspace, thread)?, undone, reverted) {
        Outcome::Succeeded if written_steps > 0 => Outcome::PartialPlus,
        outcome => outcome,
    }))
}

fn infer(digest: &Digest, undone: Option<crate::Time>, reverted: &HashSet<String>) -> Outcome {
    let edited = digest.files.values().map(|edited| edited.last).max();
    let committed = digest.commits.last().map(|commit| commit.at);
    let kept = digest.commits.iter().filter(|commit| !reverted.contains(&commit.subject)).count();
    let todos =
        |wanted: &[TodoStatus]| digest.todos.iter().filter(|todo| wanted.contains(&todo.status)).count();
    let (done, open) =
        (todos(&[TodoStatus::Completed]), todos(&[TodoStatus::Pending, TodoStatus::InProgress]));
    // A test run says nothing about edits that came after it.
    let tests = digest.last_test.as_ref().filter(|run| Some(run.at) >= edited).and_then(|run| run.ok);
    let has_worked = edited.or(committed).is_some();
    if has_worked && (undone >= edited.max(committed) || (committed.is_some() && kept == 0)) {
        return Outcome::Failed;
    }
    match tests {
        _ if !has_worked => Outcome::Unknown,
        Some(false) if kept > 0 || done > open => Outcome::PartialMinus,
        Some(false) => Outcome::Failed,
        None if kept == 0 && done == 0 => Outcome::Unknown,
        _ if open > done => Outcome::PartialMinus,
        _ if open > 0 || kept < digest.commits.len() => Outcome::PartialPlus,
        None if committed < edited => Outcome::PartialPlus,
        _ => Outcome::Succeeded,
    }
}
