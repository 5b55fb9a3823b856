//! The lines of work that are not finished.

use anyhow::Result;
use ctx_text::text;
use serde::Serialize;
use std::time::{Duration, Instant};

use crate::index::cache::{Filter, Index};
use crate::state::standing::Standing;
use crate::state::unfinished::{self, LOOSE_ENDS};
use crate::store::note::{Item, Kind, Note, Role, State};
use crate::store::thread::{self, Thread};
use crate::{Time, Workspace};

pub const DORMANT_DAYS: i64 = 7;
pub const DYING_DAYS: i64 = 14;

const GIT_PATIENCE: Duration = Duration::from_millis(100);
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
    let index = Index::current(workspace)?;
    let mut open = latest(&index, usize::MAX, |_| true)?;
    open.retain(|thread| thread.idle_days >= idle_days);
    Ok(open)
}

/// The latest `limit` open threads among those that pass.
pub fn latest(index: &Index, limit: usize, passes: impl Fn(&Thread) -> bool) -> Result<Vec<OpenThread>> {
    let workspace = index.workspace();
    let (stored, handoffs) = unfinished(index, passes, None, None)?;
    let mut open: Vec<_> =
        handoffs.iter().take(limit).map(|note| OpenThread::of_handoff(workspace, note)).collect();
    for (thread, active) in stored.iter().take(limit) {
        open.push(OpenThread::of(workspace, &Standing::of(workspace, thread)?, *active));
    }
    open.sort_by_key(|thread| std::cmp::Reverse(thread.active));
    open.truncate(limit);
    Ok(open)
}

/// The latest handoff of the last month that stands for an open thread.
pub fn latest_handoff(index: &Index) -> Result<Option<OpenThread>> {
    let workspace = index.workspace();
    let since = Some(workspace.env.now() - chrono::TimeDelta::days(30));
    let filter = Filter { kinds: vec![Kind::Handoff], since, ..Filter::default() };
    let is_own = |note: &Note| {
        let id = note.thread.as_ref().filter(|id| crate::base::ids::is_own(id));
        id.is_some_and(|id| matches!(Thread::load(workspace, id), Ok(Some(_))))
    };
    // Most often they were all written here, and then the project's threads need not be read.
    if index.items(&[Role::Now, Role::Next], Some(State::Open), &filter, 20)?.iter().all(is_own) {
        return Ok(None);
    }
    Ok(latest(index, 1, |_| false)?.pop().filter(|handoff| Some(handoff.active) >= since))
}

/// The days for which each has been idle. Only threads begun since `since`, and read by the deadline, count.
pub fn idle_days(index: &Index, since: Time, deadline: Instant) -> Result<Vec<i64>> {
    let (stored, handoffs) =
        unfinished(index, |thread| thread.created >= since, Some(since), Some(deadline))?;
    let times = stored.iter().map(|(_, active)| *active).chain(handoffs.iter().filter_map(|note| note.date));
    Ok(times.map(|active| days_since(index.workspace(), active)).collect())
}

/// Threads with their last activity, and handoffs that stand for one.
type Unfinished = (Vec<(Thread, Time)>, Vec<Note>);

fn unfinished(
    index: &Index,
    passes: impl Fn(&Thread) -> bool,
    since: Option<Time>,
    deadline: Option<Instant>,
) -> Result<Unfinished> {
    let mut stored: Vec<_> = thread::stored(index.workspace()).collect();
    let filter = Filter { kinds: vec![Kind::Handoff], since, ..Filter::default() };
    let mut handoffs = index.items(LOOSE_ENDS, Some(State::Open), &filter, HANDOFFS)?;
    let is_stored = |id: &String| stored.iter().any(|thread| thread.id == *id);
    handoffs.retain(|note| {
        let has_step = note.items.iter().any(|item| matches!(item.role, Role::Now | Role::Next));
        let is_taken_up = stored.iter().any(|thread| thread.handoff.as_ref() == Some(&note.id));
        has_step && note.date.is_some() && !is_taken_up && !note.thread.as_ref().is_some_and(is_stored)
    });
    stored.retain(|thread| thread.done.is_none() && passes(thread));
    stored.sort_by_key(|thread| std::cmp::Reverse(thread.created));
    let in_time =
        stored.into_iter().take_while(|_| deadline.is_none_or(|deadline| Instant::now() < deadline));
    let open =
        unfinished::check(index.workspace(), in_time, deadline.map(|deadline| deadline + GIT_PATIENCE))
            .into_iter()
            .filter(|one| one.is_unfinished());
    Ok((open.map(|one| (one.thread, one.glimpse.active)).collect(), handoffs))
}

fn days_since(workspace: &Workspace, then: Time) -> i64 {
    (workspace.env.now() - then).num_days().max(0)
}

impl OpenThread {
    pub(crate) fn of(workspace: &Workspace, standing: &Standing, active: Time) -> Self {
        let open = standing.written.iter().filter(|item| LOOSE_ENDS.contains(&item.role));
        Self {
            id: standing.thread.id.clone(),
            title: standing.title(),
            project: workspace.name().to_owned(),
            branch: standing.thread.branch.clone(),
            active,
            idle_days: days_since(workspace, active),
            next_step: standing.next_step().map(str::to_owned),
            open: open.cloned().collect(),
        }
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
