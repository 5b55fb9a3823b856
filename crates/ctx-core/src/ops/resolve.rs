//! Closing a question or a step, and superseding a decision, by hand.

use anyhow::{Result, bail, ensure};
use ctx_text::redact::redact;
use ctx_text::text;
use serde::Serialize;

use crate::Workspace;
use crate::base::ids;
use crate::index::cache::{Filter, Found, Index};
use crate::index::search;
use crate::store::note::{Item, Note, Role, State};
use crate::store::records::{self, Verdict};
use crate::store::thread::Thread;

#[derive(Debug, Serialize)]
pub struct Resolved {
    #[serde(flatten)]
    pub item: Item,
    /// False if it had been settled already.
    pub changed: bool,
}

/// `by` is the item or note that takes its place. With `shared` the verdict goes in the repository.
pub fn resolve(
    workspace: &Workspace,
    reference: &str,
    answer: Option<&str>,
    by: Option<&str>,
    shared: bool,
) -> Result<Resolved> {
    let (Found { note, item, .. }, index) = search::find(workspace, reference, false)?;
    let Some(mut item) = item else {
        bail!("`{reference}` is a whole {}; `ctx show {}` lists the ids of its items", note.kind, note.id)
    };
    ensure!(
        !index.is_personal() && index.workspace().id() == workspace.id(),
        "that item is not this project's; run `ctx resolve` where it was written"
    );
    ensure!(
        !shared || workspace.project.is_some(),
        "this folder is in no project, so there is nowhere to share it"
    );
    let by = by.map(|by| search::find(workspace, by, false)).transpose()?;
    let by = by.map(|(found, _)| found.item.map_or(found.note.id, |item| item.id));
    ensure!(by.as_ref() != Some(&item.id), "an item cannot take its own place");
    if item.state != State::Open && answer.is_none() && by.is_none() && !shared {
        return Ok(Resolved { item, changed: false });
    }
    let answer = answer.map(|answer| text::summary(&redact(answer), 600)).filter(|answer| !answer.is_empty());
    let is_replaced = answer.is_none() && (by.is_some() || item.role == Role::Decision);
    let verdict = if is_replaced { Verdict::Superseded { by } } else { Verdict::Closed { answer } };
    item.state = if is_replaced { State::Superseded } else { State::Closed };
    let copies = copies(&index, &note, &item)?;
    let at = copies.iter().chain([&item]).filter_map(|line| line.date).fold(workspace.env.now(), Ord::max);
    for line in [&item].into_iter().chain(&copies) {
        records::save_at(workspace, &line.id, verdict.clone(), shared, at)?;
    }
    Ok(Resolved { item, changed: true })
}

/// Settles a line of a ledger, and its copy in the thread's last handoff, without the index.
pub(super) fn close(workspace: &Workspace, thread: &Thread, item: &Item, verdict: Verdict) -> Result<()> {
    let at = workspace.env.now().max(item.date.unwrap_or_default());
    let copy = thread.handoff.as_ref().map(|handoff| ids::item(handoff, &item.text));
    copy.iter()
        .chain([&item.id])
        .try_for_each(|id| records::save_at(workspace, id, verdict.clone(), false, at))
}

/// The same line in the thread's ledger and handoffs, and in the stream's other notes.
fn copies(index: &Index, note: &Note, item: &Item) -> Result<Vec<Item>> {
    let filters = [
        Filter { thread: note.thread.clone(), ..Filter::default() },
        Filter { stream: note.stream.clone(), ..Filter::default() },
    ];
    let mut copies: Vec<Item> = Vec::new();
    for filter in filters.iter().filter(|filter| **filter != Filter::default()) {
        for other in index.items(&[item.role], Some(State::Open), filter, 200)? {
            let id = ids::item(&other.id, &item.text);
            if id != item.id && copies.iter().all(|copy| copy.id != id) {
                copies.extend(other.items.into_iter().find(|known| known.id == id));
            }
        }
    }
    Ok(copies)
}
