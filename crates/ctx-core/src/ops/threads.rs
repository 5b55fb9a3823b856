//! What commands do to a thread and its ledger.

use anyhow::{Context, Result, bail};
use ctx_text::redact::redact;
use ctx_text::text;

use crate::Time;
use crate::Workspace;
use crate::base::{files, ids};
use crate::capture::thread::link;
use crate::ops::resolve;
use crate::state::standing::Standing;
use crate::state::unfinished;
use crate::store::journal::Echoes;
use crate::store::note::{Item, Role};
use crate::store::outbox::{self, Queued, Waiting};
use crate::store::records::{Records, Verdict};
use crate::store::thread::{self, Action, Conversation, Held, Thread, ledger, recent};
use crate::store::ungraded;
use crate::view::brief;
use chrono::{SubsecRound, TimeDelta};

#[derive(Debug)]
pub enum Acted {
    Applied(Box<Thread>),
    /// The store is read-only here; the next hook will do it.
    Queued,
}

/// Acts on the named thread, or else on the caller's.
pub fn act(workspace: &Workspace, thread: Option<&Thread>, mut action: Action) -> Result<Acted> {
    let (caller, thread) = (recent::caller(workspace), thread.map(|thread| thread.id.clone()));
    if let Action::Update { lines, .. } | Action::New { lines, .. } | Action::HandedOff { lines, .. } =
        &mut action
    {
        lines.iter_mut().for_each(|(_, words)| *words = redact(&text::printable(words)).into_owned());
        if let Some(echoes) = caller.as_ref().map(|caller| Echoes::load(&workspace.env, &caller.id)) {
            lines.iter_mut().for_each(|(_, words)| echoes.hide_in(words));
        }
    }
    match perform(workspace, caller.as_ref(), thread.as_deref(), &action) {
        Err(error) if files::is_read_only(&error) => {
            // A wrong id must be told now, while the lines can still be given again.
            let meant = thread.as_ref().or(caller.as_ref().and_then(|caller| caller.thread.as_ref()));
            if let Action::Update { replaced, .. } = &action
                && let Some(meant) = meant.map(|id| Thread::load(workspace, id)).transpose()?.flatten()
            {
                replaced.iter().try_for_each(|id| own_line(workspace, &meant, id).map(drop))?;
            }
            let conversation = caller.map(|caller| caller.id);
            outbox::queue(workspace, &Waiting::Thread(Queued { conversation, thread, action }))
                .context(error)?;
            Ok(Acted::Queued)
        }
        performed => Ok(Acted::Applied(Box::new(performed?))),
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
        (None, Action::Update { lines, .. } | Action::New { lines, .. }) => {
            let subject = lines.iter().find(|(role, _)| *role == Role::Goal).or(lines.first());
            let mut new = Thread::new(workspace, subject.map_or("", |(_, words)| words));
            if let Action::New { handoff, .. } = action {
                new.handoff = handoff.clone();
            }
            new.save(workspace)?;
            recent::note(workspace, &new.id, now)?;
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
        Action::Update { lines, replaced } => {
            let replaced =
                replaced.iter().map(|id| own_line(workspace, &target, id)).collect::<Result<Vec<_>>>()?;
            for item in replaced {
                resolve::close(workspace, &target, &item, Verdict::Superseded { by: None })?;
            }
            write(workspace, &target, lines, None)?
        }
        Action::New { lines, source, .. } => write(workspace, &target, lines, source.clone())?,
        Action::Done => drop(Thread::update(workspace, &target.id, |thread| thread.done = Some(now))?),
        Action::Resume => {}
        Action::HandedOff { id, path, graded, lines } => {
            write(workspace, &target, lines, Some(format!("handoff {}", &id[..id.floor_char_boundary(6)])))?;
            Thread::update(workspace, &target.id, |thread| thread.handoff = Some(id.clone()))?;
            if !graded {
                ungraded::await_outcome(workspace, id, path)?;
            }
        }
    }
    let standing = Standing::of(workspace, &Thread::load(workspace, &target.id)?.unwrap_or(target))?;
    regenerate(workspace, &standing)?;
    Ok(standing.thread)
}

/// Dates the lines after all that was written or closed before, whatever the clock says.
fn write(
    workspace: &Workspace,
    thread: &Thread,
    lines: &[(Role, String)],
    source: Option<String>,
) -> Result<()> {
    let known = ledger::read(workspace, thread)?;
    let mut items: Vec<_> =
        lines.iter().map(|(role, words)| Item::new(&thread.id, *role, ledger::as_line(words))).collect();
    let records = Records::load_for(workspace, items.iter().map(|item| &item.id));
    let before = known
        .items
        .iter()
        .filter_map(|item| item.date)
        .chain(records.0.values().flatten().map(|record| record.at));
    let date = before
        .map(|date| date + TimeDelta::milliseconds(1))
        .fold(workspace.env.now(), Time::max)
        .trunc_subsecs(3);
    items.iter_mut().for_each(|item| (item.date, item.source) = (Some(date), source.clone()));
    if let Some(goal) = items.iter().find(|item| item.role == Role::Goal) {
        name_after(workspace, thread, &goal.text)?;
    }
    ledger::add(workspace, thread, &items)
}

/// Replaces the scribe's lines. It cannot take over a line of another's, nor bring back one that was closed.
pub fn write_scribed(workspace: &Workspace, thread: &Thread, lines: &[(Role, String)]) -> Result<()> {
    let known = ledger::read(workspace, thread)?.items;
    let id = |words: &str| ids::item(&thread.id, words);
    let ids: Vec<_> = lines.iter().map(|(_, words)| id(words)).collect();
    let records = Records::load_for(workspace, &ids);
    let is_new = |id: String| {
        records.of(&id).next().is_none() && known.iter().all(|item| item.is_scribed() || item.id != id)
    };
    let lines: Vec<_> = lines.iter().filter(|(_, words)| is_new(id(words))).cloned().collect();
    write(workspace, thread, &lines, Some(Item::SCRIBE.to_owned()))
}

/// The line of the thread that an id, or its start, means. From a sandbox, its closing may arrive before the new lines.
fn own_line(workspace: &Workspace, thread: &Thread, reference: &str) -> Result<Item> {
    let mut written = Standing::of(workspace, thread)?.written;
    for line in
        ledger::read(workspace, thread)?.items.into_iter().filter(|line| line.id.starts_with(reference))
    {
        if written.iter().all(|known| known.id != line.id) {
            written.push(line);
        }
    }
    ids::resolve(reference, written, |item| (&item.id, &item.text), |_| false)?.with_context(|| {
        format!(
            "no line of this thread is `{reference}`, so nothing was written; `ctx resume` shows their ids"
        )
    })
}

/// A thread is named for its work, until someone writes in its ledger and so may know the file by name.
pub fn name_after(workspace: &Workspace, thread: &Thread, title: &str) -> Result<Thread> {
    let name = Thread::name_for(&thread.id, title);
    let is_kept =
        || anyhow::Ok(ledger::is_renamed(workspace, thread) || !ledger::is_blank(workspace, thread)?);
    if name == thread.name || is_kept()? {
        Ok(thread.clone())
    } else {
        ledger::rename(workspace, thread, &name)
    }
}

fn only_unfinished(workspace: &Workspace) -> Result<Option<Thread>> {
    let current = crate::state::unfinished::current(workspace)?;
    let candidates = if current.is_none() { unfinished::here(workspace) } else { Vec::new() };
    if !candidates.is_empty() {
        bail!(
            "several threads are unfinished here; name one with --thread:\n{}",
            crate::view::brief::menu(workspace, &candidates)
        );
    }
    Ok(current)
}

/// Rewrites the ledger's generated block from the journals.
pub fn regenerate(workspace: &Workspace, standing: &Standing) -> Result<()> {
    ledger::write_block(workspace, &standing.thread, &brief::record(standing))
}

/// An imported thread has no file until one is needed, as when a command is given the thread's id.
pub fn write_if_missing(workspace: &Workspace, reference: &str) -> Result<()> {
    let is_named = |id: &str| reference.len() >= ids::SHORTEST && id.starts_with(reference);
    for thread in
        thread::stored_among(workspace, is_named).filter(|thread| !ledger::path(workspace, thread).exists())
    {
        regenerate(workspace, &Standing::of(workspace, &thread)?)
            .or_else(|error| if files::is_read_only(&error) { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}

/// Carries out the writes that wait in the outbox. The caller must hold no conversation.
pub fn drain(workspace: &Workspace) -> Result<()> {
    outbox::drain(workspace, |Queued { conversation, thread, action }| {
        let caller =
            conversation.filter(|id| ids::is_own(id)).and_then(|id| Conversation::load(&workspace.env, &id));
        let caller = caller.filter(|caller| caller.folder == workspace.root);
        perform(workspace, caller.as_ref(), thread.filter(|id| ids::is_own(id)).as_deref(), &action).map(drop)
    })
}
