//! Decides which thread a conversation belongs to.

use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::TimeDelta;
use ctx_text::{command, request, text};

use super::subject;
use crate::base::ids;
use crate::state::standing::Standing;
use crate::state::unfinished::{self, Resumable};
use crate::store::journal::{Event, Origin, What};
use crate::store::thread::{Conversation, Held, Span, Thread, ledger, recent};
use crate::{Time, Workspace};

/// The most threads that a first request is compared with, and how many of the latest count though they have ended.
const RIVALS: usize = 4;
const ENDED_RIVALS: usize = 2;
const EARLY_EDITS: u32 = 2;
const GIT_PATIENCE: Duration = Duration::from_millis(200);

/// The conversations that a clear or fork in this terminal may have left. More than one means that ctx cannot tell.
pub fn predecessors<'a>(
    workspace: &Workspace,
    conversation: &Conversation,
    recent: &'a [Conversation],
) -> Vec<&'a Conversation> {
    let others = recent
        .iter()
        .filter(|other| other.id != conversation.id && other.host == conversation.host && !other.replaced);
    if !conversation.host.habits().shares_process {
        let is_same_client =
            |other: &&Conversation| other.client.zip(conversation.client).is_some_and(|(a, b)| a.is(b));
        return others
            .filter(is_same_client)
            .max_by_key(|other| std::cmp::max(other.seen, other.ended.unwrap_or(other.seen)))
            .into_iter()
            .collect();
    }
    // Codex ends a cleared conversation a minute later, and reports the clear only with the next prompt.
    let is_fresh = |other: &&Conversation| match other.ended {
        Some(ended) => conversation.seen - ended < TimeDelta::hours(1),
        None => conversation.seen - other.seen < TimeDelta::hours(12),
    };
    let fresh: Vec<_> = others.filter(is_fresh).collect();
    let was_followed = |other: &Conversation| {
        other.ended.is_some_and(|ended| fresh.iter().any(|later| later.started > ended))
    };
    let is_unfinished = |id: &String| {
        Thread::load(workspace, id).is_ok_and(|thread| thread.is_some_and(|thread| thread.done.is_none()))
    };
    let mut possible: Vec<_> = fresh.iter().copied().filter(|other| !was_followed(other)).collect();
    possible.sort_by_key(|other| (&other.thread, std::cmp::Reverse(other.seen)));
    possible.dedup_by_key(|other| &other.thread);
    // A terminal whose thread is finished competes only if it was the last one used.
    let latest = possible.iter().map(|other| other.seen).max();
    possible.retain(|other| Some(other.seen) == latest || other.thread.as_ref().is_some_and(is_unfinished));
    possible
}

/// Puts a conversation in a thread at its first telling event: a recent one that it takes up, or else a new one.
pub fn join(workspace: &Workspace, conversation: &mut Held, first: &Event) -> Result<()> {
    let offered = conversation.thread.as_ref().map(|id| Thread::load(workspace, id)).transpose()?.flatten();
    if let Some(parent) = offered.as_ref().filter(|_| conversation.forked_from.is_some()) {
        let child = fork(workspace, conversation, parent, first.at)?;
        return attach(workspace, conversation, &child.id, None);
    }
    let is_scripted =
        conversation.scripted || matches!(first.what, What::Request { origin: Origin::Scripted, .. });
    // An imported request did not mean today's threads.
    let is_live = conversation.transcript.hooked && !is_scripted;
    // After a clear the thread most often goes on, and then git has nothing to add.
    let was_briefed = conversation.briefed;
    let patience = if was_briefed { Duration::ZERO } else { GIT_PATIENCE };
    let mut recent = if is_live { candidates(workspace, conversation, patience) } else { Vec::new() };
    // Another agent may have taken it up since it was offered.
    let is_taken = |thread: &Thread| recent.iter().any(|other| other.held && other.thread.id == thread.id);
    let offered = offered.filter(|offered| conversation.briefed || !is_taken(offered));
    recent.retain(|other| other.thread.created <= first.at && !other.held);
    let taken_up = match &first.what {
        _ if is_scripted => None,
        What::Request { text, .. } => {
            // Work that has ended is taken up only if it is among the last.
            let others = recent
                .iter()
                .enumerate()
                .filter(|(place, other)| other.is_unfinished() || *place < ENDED_RIVALS);
            let others = others
                .map(|(_, other)| &other.thread)
                .filter(|other| Some(&other.id) != conversation.thread.as_ref());
            let others: Vec<_> = others.take(RIVALS).collect();
            subject::taken_up(workspace, text, offered.as_ref(), conversation.briefed, &others)?
        }
        _ => offered.as_ref(),
    };
    let id = match taken_up {
        Some(thread) => thread.id.clone(),
        None => begin(workspace, conversation, first)?.id,
    };
    if Some(&id) != conversation.thread.as_ref() {
        (conversation.briefed, conversation.brief_due) = (false, taken_up.is_some());
    }
    if !conversation.briefed {
        if was_briefed && is_live {
            recent = candidates(workspace, conversation, GIT_PATIENCE);
            recent.retain(|other| !other.held);
        }
        let (own, others): (Vec<_>, Vec<_>) = recent.iter().rev().partition(|other| other.thread.id == id);
        let left = others
            .iter()
            .flat_map(|other| other.uncommitted.iter().map(|path| (path.clone(), other.thread.id.clone())));
        conversation.left_by_others =
            left.filter(|(path, _)| own.iter().all(|own| !own.uncommitted.contains(path))).collect();
    }
    attach(workspace, conversation, &id, None)
}

fn candidates(workspace: &Workspace, conversation: &Conversation, patience: Duration) -> Vec<Resumable> {
    let mut others = recent::conversations(workspace);
    others.retain(|other| other.id != conversation.id);
    unfinished::on_branch(workspace, &others, Some(Instant::now() + patience))
}

/// Evidence outranks wording: to edit what another thread left uncommitted, before much else, is to carry it on.
fn follow_edit(workspace: &Workspace, conversation: &mut Held, path: &str) -> Result<()> {
    conversation.edits_compared += 1;
    let owner = conversation.left_by_others.get(path).cloned();
    if owner.is_some() || conversation.edits_compared >= EARLY_EDITS {
        conversation.left_by_others.clear();
    }
    let Some(owner) = owner.map(|id| Thread::load(workspace, &id)).transpose()?.flatten() else {
        return Ok(());
    };
    let own = conversation.thread.as_ref().map(|id| Thread::load(workspace, id)).transpose()?.flatten();
    let is_written = own
        .map(|own| ledger::read(workspace, &own))
        .transpose()?
        .is_some_and(|own| own.items.iter().any(|item| item.date >= Some(conversation.started)));
    if owner.done.is_some() || owner.branch != workspace.branch() || is_written {
        return Ok(());
    }
    (conversation.briefed, conversation.brief_due) = (false, true);
    attach(workspace, conversation, &owner.id, None)
}

/// The same at each try, so that a hook that is stopped half way does not leave a second thread.
fn first_thread_id(conversation: &Conversation) -> String {
    ids::hash(&["thread", &conversation.id])
}

fn begin(workspace: &Workspace, conversation: &Conversation, first: &Event) -> Result<Thread> {
    if let Some(begun) = Thread::load(workspace, &first_thread_id(conversation))? {
        return Ok(begun);
    }
    let mut thread = Thread::with_id(workspace, first_thread_id(conversation), &conversation.task);
    (thread.created, thread.branch) = (first.at, conversation.branch.clone());
    thread.spans.push(Span::whole(&conversation.id));
    thread.save(workspace)?;
    Ok(thread)
}

fn fork(workspace: &Workspace, conversation: &Conversation, parent: &Thread, at: Time) -> Result<Thread> {
    let subject = parent.name.rsplit_once('-').map_or("", |(subject, _)| subject);
    let mut child = Thread::with_id(workspace, first_thread_id(conversation), subject);
    let until_fork =
        |span: &Span| Span { until: Some(span.until.map_or(at, |until| until.min(at))), ..span.clone() };
    (child.parent, child.created, child.spans) =
        (Some(parent.id.clone()), at, parent.spans.iter().map(until_fork).collect());
    child.save(workspace)?;
    ledger::add(workspace, &child, &Standing::of(workspace, parent)?.written)?;
    Ok(child)
}

/// Gives the conversation to a thread, from `from` on or whole, and takes that part from the thread that had it.
pub fn attach(
    workspace: &Workspace,
    conversation: &mut Held,
    thread: &str,
    from: Option<Time>,
) -> Result<()> {
    let id = conversation.id.clone();
    let is_open = |span: &Span| span.conversation == id && span.until.is_none();
    let from = from.filter(|_| conversation.joined);
    if let Some(left) = conversation.thread.as_ref().filter(|left| conversation.joined && *left != thread) {
        let left = Thread::update(workspace, left, |left| match from {
            Some(_) => left.spans.iter_mut().filter(|span| is_open(span)).for_each(|span| span.until = from),
            None => left.spans.retain(|span| !is_open(span)),
        })?;
        if let Some(left) = left.filter(|left| left.spans.is_empty())
            && ledger::is_blank(workspace, &left)?
        {
            left.remove(workspace)?;
        }
    }
    if !Thread::load(workspace, thread)?
        .is_some_and(|thread| thread.done.is_none() && thread.spans.iter().any(is_open))
    {
        Thread::update(workspace, thread, |thread| {
            thread.done = None;
            if !thread.spans.iter().any(is_open) {
                // If the clock has gone back, what is said now must still come after what was said before.
                let behind = if conversation.transcript.hooked {
                    (thread.active(workspace) - workspace.env.now()).num_milliseconds()
                } else {
                    0
                };
                let behind = if behind > 0 && !thread.spans.is_empty() { behind + 1 } else { 0 };
                thread.spans.push(Span { conversation: id.clone(), from, until: None, behind });
            }
        })?;
    }
    (conversation.thread, conversation.joined) = (Some(thread.to_owned()), true);
    conversation.save()
}

/// Keeps the conversation's state in step with an event that has just been stored.
pub(super) fn notice(workspace: &Workspace, conversation: &mut Held, event: &Event) -> Result<()> {
    let is_small_talk = matches!(&event.what, What::Request { text, .. } if request::is_small_talk(text));
    if let What::Request { text, .. } | What::Plan { text } = &event.what {
        conversation.requests += 1;
        conversation.requests_in_window += u32::from(conversation.joined || !is_small_talk);
        if !is_small_talk && (conversation.task.is_empty() || !request::is_bare(text)) {
            conversation.task = text::summary(request::typed_first(text).trim_start_matches(['#', ' ']), 60);
        }
    }
    if conversation.joined {
        return match &event.what {
            What::Edit { path } if !conversation.left_by_others.is_empty() => {
                follow_edit(workspace, conversation, path)
            }
            _ => Ok(()),
        };
    }
    // Small talk, and what the agent says and looks up in answer, leave the link an offer.
    let settles = match &event.what {
        What::Reply { .. } | What::Remark { .. } => conversation.requests == 0,
        What::Command { command, .. } => conversation.requests == 0 || command::is_test(command),
        What::Title { .. } | What::Job { .. } | What::Rewound { .. } => false,
        _ => !is_small_talk,
    };
    if settles || conversation.forked_from.is_some() {
        join(workspace, conversation, event)?;
    }
    Ok(())
}
