//! What a command can do to the caller's thread.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::{Conversation, Held, Standing, Thread, ledger, link};
use crate::note::Role;
use crate::redact::redact;
use crate::{Workspace, files, handoff, outbox, text};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Adds authored lines.
    Update {
        lines: Vec<(Role, String)>,
    },
    /// Starts a thread, perhaps from a handoff.
    New {
        lines: Vec<(Role, String)>,
        handoff: Option<String>,
    },
    Done,
    /// Carries on the named thread in the caller's conversation.
    Resume,
    HandedOff {
        id: String,
        path: PathBuf,
        graded: bool,
    },
}

#[derive(Debug)]
pub enum Outcome {
    Applied(Box<Thread>),
    /// The store is read-only here; the next hook will do it.
    Queued,
}

/// Acts on the named thread, or else on the caller's.
pub fn act(workspace: &Workspace, thread: Option<&Thread>, mut action: Action) -> Result<Outcome> {
    if let Action::Update { lines } | Action::New { lines, .. } = &mut action {
        lines.iter_mut().for_each(|(_, words)| *words = redact(&text::printable(words)).into_owned());
    }
    let (caller, thread) = (link::caller(workspace), thread.map(|thread| thread.id.clone()));
    match perform(workspace, caller.as_ref(), thread.as_deref(), &action) {
        Err(error) if files::is_read_only(&error) => {
            let conversation = caller.map(|caller| caller.id);
            outbox::queue(workspace, &outbox::Entry::Thread { conversation, thread, action })
                .context(error)?;
            Ok(Outcome::Queued)
        }
        performed => Ok(Outcome::Applied(Box::new(performed?))),
    }
}

pub fn perform(
    workspace: &Workspace,
    caller: Option<&Conversation>,
    thread: Option<&str>,
    action: &Action,
) -> Result<Thread> {
    let now = workspace.env.now();
    let mut caller = caller.map(|caller| Held::known(&workspace.env, caller)).transpose()?;
    // Without a conversation to lock, this keeps two first updates from starting two threads.
    let _lock = caller.is_none().then(|| files::lock(&workspace.store())).transpose()?;
    let target = match (action, thread.or(caller.as_ref().and_then(|caller| caller.thread.as_deref()))) {
        (Action::New { .. }, _) => None,
        (_, Some(id)) => Thread::load(workspace, id)?,
        (_, None) if caller.is_some() => None,
        (_, None) => only_unfinished(workspace)?,
    };
    let target = match (target, action) {
        (Some(target), _) => target,
        (None, Action::Update { lines } | Action::New { lines, .. }) => {
            let subject = lines.iter().find(|(role, _)| *role == Role::Goal).or(lines.first());
            let mut new = Thread::new(workspace, subject.map_or("", |(_, words)| words));
            if let Action::New { handoff, .. } = action {
                new.handoff = handoff.clone();
            }
            new.save(workspace)?;
            link::note_recent(workspace, &new.id, now)?;
            new
        }
        (None, _) => bail!("there is no unfinished thread here; `ctx ledger list` shows all threads"),
    };
    if let Some(caller) = caller.as_mut().filter(|_| thread.is_none() || matches!(action, Action::Resume)) {
        // The request that asked for the change belongs to where it leads.
        let asked = caller.turn_started.and(caller.joined.then_some(caller.seen)).unwrap_or(now);
        let is_whole = caller.requests <= 1
            && !matches!(action, Action::New { handoff: None, .. } if caller.turn_started.is_none());
        link::attach(workspace, caller, &target.id, (!is_whole).then_some(asked))?;
    }
    match action {
        Action::Update { lines } | Action::New { lines, .. } => ledger::add(workspace, &target, lines)?,
        Action::Done => drop(Thread::update(workspace, &target.id, |thread| thread.done = Some(now))?),
        Action::Resume => {}
        Action::HandedOff { id, path, graded } => {
            Thread::update(workspace, &target.id, |thread| thread.handoff = Some(id.clone()))?;
            if !graded {
                handoff::await_outcome(workspace, id, path)?;
            }
        }
    }
    let standing = Standing::of(workspace, &Thread::load(workspace, &target.id)?.unwrap_or(target))?;
    ledger::regenerate(workspace, &standing)?;
    Ok(standing.thread)
}

fn only_unfinished(workspace: &Workspace) -> Result<Option<Thread>> {
    let current = super::current(workspace)?;
    let candidates =
        if current.is_none() { link::unfinished(workspace, &link::recent(workspace)) } else { Vec::new() };
    if !candidates.is_empty() {
        bail!(
            "several threads are unfinished here; name one with --thread:\n{}",
            crate::brief::menu(workspace, &candidates)
        );
    }
    Ok(current)
}
