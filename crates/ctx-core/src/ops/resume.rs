//! Carrying on from a thread, a handoff, another tool's ledger or a topic.

use anyhow::{Context, Result};
use serde::Serialize;

use crate::Workspace;
use crate::index::cache::{Filter, Index};
use crate::index::search;
use crate::ops::threads;
use crate::state::standing::Standing;
use crate::state::unfinished;
use crate::store::note::{self, Kind, Note};
use crate::store::thread::{self, Action, Thread, recent};
use crate::view::brief::Audience;
use crate::view::{brief, topic};

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Resumed {
    Brief {
        id: String,
        text: String,
    },
    /// Several threads could be meant.
    Menu {
        text: String,
    },
    Nothing,
}

/// The brief of what `reference` names, or of the obvious thread. An agent that asks is put on that thread.
pub fn resume(workspace: &Workspace, reference: Option<&str>) -> Result<Resumed> {
    let Some(reference) = reference else { return resume_obvious(workspace) };
    if let Some(thread) = thread::find(workspace, reference)? {
        return resume_thread(workspace, &thread);
    }
    match search::find(workspace, reference, false) {
        Ok((found, _)) => resume_note(workspace, &found.note),
        Err(error) => {
            let text = topic::re_entry(workspace, reference)?.context(format!(
                "{error:#}; `ctx ledger list` and `ctx handoff list` show what can be resumed"
            ))?;
            Ok(Resumed::Brief { id: reference.to_owned(), text })
        }
    }
}

fn resume_obvious(workspace: &Workspace) -> Result<Resumed> {
    // An agent that has only just been asked to resume has nothing of its own to come back to.
    let caller = recent::caller(workspace);
    let is_only_asking = |thread: &Thread| {
        caller.as_ref().is_some_and(|caller| {
            caller.requests <= 1 && thread.spans.iter().all(|span| span.conversation == caller.id)
        }) && Standing::of(workspace, thread)
            .is_ok_and(|standing| standing.digest.files.is_empty() && standing.written.is_empty())
    };
    let own = unfinished::current(workspace)?;
    if let Some(thread) = own.as_ref().filter(|thread| !is_only_asking(thread)) {
        return resume_thread(workspace, thread);
    }
    let mut candidates = unfinished::on_branch(workspace, &recent::conversations(workspace), None);
    candidates.retain(|candidate| !is_only_asking(&candidate.thread));
    let candidates = unfinished::meant(candidates);
    match &candidates[..] {
        [only] if !only.held || caller.is_none() => return resume_thread(workspace, &only.thread),
        [] => {}
        _ => return Ok(Resumed::Menu { text: brief::menu(workspace, &candidates) }),
    }
    let filter = Filter { kinds: vec![Kind::Handoff, Kind::Ledger], ..Filter::default() };
    let notes = Index::current(workspace)?.notes(&filter, 50)?;
    let is_left_by_someone =
        |note: &&Note| !note::is_stub(note) && !note.path.starts_with(thread::ledger::folder(workspace));
    match (notes.iter().find(is_left_by_someone), own) {
        (Some(latest), _) => resume_note(workspace, &search::find(workspace, &latest.id, false)?.0.note),
        (None, Some(own)) => resume_thread(workspace, &own),
        (None, None) => Ok(Resumed::Nothing),
    }
}

fn resume_thread(workspace: &Workspace, thread: &Thread) -> Result<Resumed> {
    let caller = recent::caller(workspace);
    let standing = Standing::of(workspace, thread)?;
    let conversation = caller.as_ref().map(|caller| caller.id.as_str());
    let text = brief::full(workspace, &standing, Audience { conversation, ..Audience::default() });
    if caller.is_some_and(|caller| caller.thread.as_ref() != Some(&thread.id) || !caller.joined) {
        threads::act(workspace, Some(thread), Action::Resume)?;
    }
    Ok(Resumed::Brief { id: thread.id.clone(), text })
}

fn resume_note(workspace: &Workspace, note: &Note) -> Result<Resumed> {
    if recent::caller(workspace).is_some() {
        let stored = note.thread.as_ref().filter(|id| crate::base::ids::is_own(id));
        match stored.map(|id| Thread::load(workspace, id)).transpose()?.flatten() {
            Some(thread) => threads::act(workspace, Some(&thread), Action::Resume)?,
            None => {
                let lines =
                    note.standing_items().into_iter().map(|item| (item.role, item.text)).take(200).collect();
                let (handoff, source) = (Some(note.id.clone()), Some(workspace.relative(&note.path)));
                threads::act(workspace, None, Action::New { lines, handoff, source })?
            }
        };
    }
    Ok(Resumed::Brief { id: note.id.clone(), text: brief::of_note(workspace, note) })
}
