//! The outcome of a thread that nobody graded, as its tests, commits, reverts and to-dos suggest it.

use std::collections::HashSet;

use anyhow::Result;

use super::mined::{self, Journals};
use crate::Workspace;
use crate::base::git::Log;
use crate::index::cache::{Filter, Index};
use crate::state::digest::{self, Digest};
use crate::store::journal::{self, TodoStatus};
use crate::store::note::{Kind, Outcome};
use crate::store::records::{self, Verdict};
use crate::store::thread::{self, Conversation, Thread};

/// Every record is a file that briefs read, so only the latest threads get one. Precedent infers the rest as it goes.
const RECORDED: usize = 50;

/// The subjects of the commits that were later reverted.
pub fn reverted_commits(workspace: &Workspace) -> HashSet<String> {
    let log = Log { limit: 500, without_paths: true, ..Log::default() };
    let commits = workspace.repo.as_ref().and_then(|repo| repo.log(log).ok()).unwrap_or_default();
    let subjects =
        commits.iter().filter_map(|commit| commit.subject.strip_prefix("Revert \"")?.strip_suffix('"'));
    subjects.map(|subject| ctx_text::text::summary(subject, 100)).collect()
}

/// Records an outcome on the last conversation and the handoffs of each recent thread that no person has graded.
pub fn record(index: &Index, mined: &Journals) -> Result<()> {
    let workspace = index.workspace();
    let threads = thread::list(workspace);
    let reverted = if threads.is_empty() { HashSet::new() } else { reverted_commits(workspace) };
    for (thread, _) in threads.iter().take(RECORDED) {
        let Some(last) = thread.spans.last().map(|span| &span.conversation) else { continue };
        let filter = Filter { thread: Some(thread.id.clone()), ..Filter::default() };
        let notes = index.notes(&filter, usize::MAX)?;
        if notes.iter().any(|note| note.outcome != Outcome::Unknown && !note.outcome_inferred) {
            continue;
        }
        let Some(outcome) = of_thread(workspace, thread, mined, &reverted)? else { continue };
        let handoff = notes.iter().find(|note| note.kind == Kind::Handoff);
        for note in
            notes.iter().filter(|note| note.id == *last).chain(handoff).filter(|note| note.outcome != outcome)
        {
            records::save(workspace, &note.id, Verdict::InferredOutcome { outcome }, false)?;
        }
    }
    Ok(())
}

/// `None` while an agent is still at it.
pub fn of_thread(
    workspace: &Workspace,
    thread: &Thread,
    mined: &Journals,
    reverted: &HashSet<String>,
) -> Result<Option<Outcome>> {
    let Some(last) = thread.spans.last().map(|span| &span.conversation) else { return Ok(None) };
    if Conversation::load(&workspace.env, last).is_some_and(|last| last.is_live(workspace.env.now())) {
        return Ok(None);
    }
    let undone = match mined.get(last) {
        Some(mined) => mined.reverted,
        None => mined::mine(&journal::path(workspace, last)).reverted,
    };
    Ok(Some(infer(&digest::of_thread(workspace, thread)?, undone, reverted)))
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
