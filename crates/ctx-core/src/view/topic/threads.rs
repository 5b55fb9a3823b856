//! The lines of work that are not finished.

use anyhow::Result;
use ctx_text::text;
use serde::Serialize;
use std::collections::HashSet;
use std::time::Instant;

use crate::base::ids;
use crate::index::cache::{Filter, Index};
use crate::index::titles;
use crate::state::glimpse::Glimpse;
use crate::state::standing::LOOSE_ENDS;
use crate::state::unfinished::{self, Resumable};
use crate::store::journal;
use crate::store::note::{Item, Note, Role, State};
use crate::store::thread::{self, Thread};
use crate::{Time, Workspace};

pub const DORMANT_DAYS: i64 = 7;
pub const DYING_DAYS: i64 = 14;

const HANDOFFS: usize = 200;

/// An unfinished thread, or a handoff with something open whose thread is not on this machine.
#[derive(Clone, Debug, Serialize)]
pub struct OpenThread {
    /// `ctx resume` takes it.
    pub id: String,
    pub title: String,
    pub project: String,
    pub branch: Option<String>,
    pub active: Time,
    pub idle_days: i64,
    pub next_step: Option<String>,
    /// Steps, questions and blockers.
    pub open: Vec<Item>,
}

/// The open threads that have been idle for at least `idle_days`, the latest first.
pub fn threads(workspace: &Workspace, idle_days: i64) -> Result<Vec<OpenThread>> {
    let (stored, index) = (stored(workspace), Index::open(workspace)?);
    let glimpsed = [journal::folder(workspace), thread::ledger::folder(workspace)];
    let mut open = index.refreshed_but_for(&glimpsed, || listed(&index, &stored, None, |_| true))?;
    open.retain(|thread| thread.idle_days >= idle_days);
    Ok(open)
}

/// The latest `limit` open threads among those that pass.
pub fn latest(index: &Index, limit: usize, passes: impl Fn(&Thread) -> bool) -> Result<Vec<OpenThread>> {
    let mut open = listed(index, &stored(index.workspace()), None, passes)?;
    open.truncate(limit);
    Ok(open)
}

/// The latest handoff of the last month that stands for an open thread.
pub fn latest_handoff(index: &Index) -> Result<Option<OpenThread>> {
    let workspace = index.workspace();
    let since = Some(workspace.env.now() - chrono::TimeDelta::days(30));
    let filter = Filter { since, latest_handoffs: true, ..Filter::default() };
    // Most often they were all written here, and then the project's threads need not be read.
    if index
        .items(&[Role::Now, Role::Next], Some(State::Open), &filter, 20)?
        .iter()
        .all(|note| is_own(workspace, note))
    {
        return Ok(None);
    }
    Ok(latest(index, 1, |_| false)?.pop().filter(|handoff| Some(handoff.active) >= since))
}

/// The days for which each has been idle. Only threads begun since `since`, and read by the deadline, count.
pub fn idle_days(index: &Index, since: Time, deadline: Instant) -> Result<Vec<i64>> {
    let stored = unfinished::check_all(index.workspace(), |thread| thread.created >= since, Some(deadline));
    Ok(listed(index, &stored, Some(since), |_| true)?.iter().map(|thread| thread.idle_days).collect())
}

/// It needs no index and takes every core, so it is done before the index's files are checked.
pub(super) fn stored(workspace: &Workspace) -> Vec<Resumable> {
    unfinished::check_all(workspace, |_| true, None)
}

/// The unfinished threads that pass, and the handoffs that stand for one that is not here; the latest first.
pub(super) fn listed(
    index: &Index,
    stored: &[Resumable],
    since: Option<Time>,
    passes: impl Fn(&Thread) -> bool,
) -> Result<Vec<OpenThread>> {
    let workspace = index.workspace();
    let filter = Filter { since, latest_handoffs: true, ..Filter::default() };
    let mut handoffs = index.items(LOOSE_ENDS, Some(State::Open), &filter, HANDOFFS)?;
    let taken_up: HashSet<_> = stored.iter().filter_map(|one| one.thread.handoff.as_ref()).collect();
    handoffs.retain(|note| {
        let has_step = note.items.iter().any(|item| matches!(item.role, Role::Now | Role::Next));
        has_step && note.date.is_some() && !taken_up.contains(&note.id) && !is_own(workspace, note)
    });
    let mut open: Vec<_> = handoffs.iter().map(|note| OpenThread::of_handoff(workspace, note)).collect();
    let unfinished = stored.iter().filter(|one| one.is_unfinished() && passes(&one.thread));
    let _frozen = index.freeze()?;
    open.extend(
        unfinished
            .map(|one| OpenThread::of(workspace, &one.thread, &one.glimpse).retitled(index, &one.thread)),
    );
    open.sort_by_key(|thread| std::cmp::Reverse(thread.active));
    Ok(open)
}

/// Whether the handoff was written from a thread on this machine.
fn is_own(workspace: &Workspace, note: &Note) -> bool {
    note.thread.as_ref().is_some_and(|id| ids::is_own(id) && thread::path(workspace, id).exists())
}

fn days_since(workspace: &Workspace, then: Time) -> i64 {
    (workspace.env.now() - then).num_days().max(0)
}

impl OpenThread {
    pub(crate) fn of(workspace: &Workspace, thread: &Thread, glimpse: &Glimpse) -> Self {
        let Glimpse { title, active, next_step, open, .. } = glimpse.clone();
        let (id, project, branch) = (thread.id.clone(), workspace.name().to_owned(), thread.branch.clone());
        Self { id, title, project, branch, active, idle_days: days_since(workspace, active), next_step, open }
    }

    /// Without the boilerplate of the request that it is named after.
    pub(crate) fn retitled(self, index: &Index, thread: &Thread) -> Self {
        Self { title: titles::own(index, thread, &self.title).unwrap_or(self.title), ..self }
    }

    fn of_handoff(workspace: &Workspace, note: &Note) -> Self {
        let active = note.date.unwrap_or_default();
        let step = note.open_items(Role::Next).chain(note.open_items(Role::Now)).next();
        Self {
            id: note.id.clone(),
            title: text::summary(&note.title, 80),
            project: workspace.name().to_owned(),
            branch: note.branch.clone(),
            active,
            idle_days: days_since(workspace, active),
            next_step: step.map(|item| item.text.clone()),
            open: note.items.clone(),
        }
    }

    /// Its id, age, title and next step.
    pub fn line(&self, now: Time) -> String {
        let next = self.next_step.as_ref().map(|step| format!(" Next: {}", text::summary(step, 100)));
        format!("{} ({}): {}{}", self.id, text::ago(self.active, now), self.title, next.unwrap_or_default())
    }
}
