//! Decides which thread a conversation belongs to.

use anyhow::Result;
use chrono::TimeDelta;
use ctx_text::terms::Terms;
use ctx_text::{command, prose, text};

use super::subject;
use crate::base::host::Host;
use crate::base::ids;
use crate::state::digest::intent::Intent;
use crate::state::digest::request;
use crate::state::standing::Standing;
use crate::state::unfinished::{self, Resumable};
use crate::store::journal::{Event, What};
use crate::store::thread::{Conversation, Held, Span, Thread, ledger, recent};
use crate::{Time, Workspace};

/// The conversations that a clear or fork in this terminal may have left. More than one means that ctx cannot tell.
pub fn predecessors<'a>(
    workspace: &Workspace,
    conversation: &Conversation,
    recent: &'a [Conversation],
) -> Vec<&'a Conversation> {
    let others = recent
        .iter()
        .filter(|other| other.id != conversation.id && other.host == conversation.host && !other.replaced);
    if conversation.host != Host::Codex {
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

/// Puts a conversation in a thread at its first telling event: the one that it goes back to by name, or else the one
/// offered, unless that event changes the subject.
pub fn join(workspace: &Workspace, conversation: &mut Held, first: &Event) -> Result<()> {
    if let Some(named) = returned_to(workspace, conversation, first) {
        conversation.brief_due |= !conversation.briefed || conversation.thread.as_ref() != Some(&named.id);
        return attach(workspace, conversation, &named.id, None);
    }
    let offered = conversation.thread.as_ref().map(|id| Thread::load(workspace, id)).transpose()?.flatten();
    let thread = match (offered, &first.what) {
        (Some(parent), _) if conversation.forked_from.is_some() => {
            fork(workspace, conversation, &parent, first.at)?
        }
        (Some(thread), What::Request { text, .. })
            if subject::is_different(workspace, &thread, text, conversation.briefed)? =>
        {
            (conversation.briefed, conversation.brief_due) = (false, false);
            begin(workspace, conversation, first)?
        }
        (Some(thread), _) => thread,
        (None, _) => begin(workspace, conversation, first)?,
    };
    attach(workspace, conversation, &thread.id, None)
}

/// The only unfinished thread that "back to X" can mean.
fn returned_to(workspace: &Workspace, conversation: &Conversation, first: &Event) -> Option<Thread> {
    let What::Request { text, .. } = &first.what else { return None };
    // An imported request did not mean today's threads.
    if !conversation.transcript.hooked || conversation.forked_from.is_some() {
        return None;
    }
    let Intent::Return(name) = Intent::of(text) else { return None };
    let (name, mut others) = (Terms::of(&name), recent::conversations(workspace));
    others.retain(|other| other.id != conversation.id);
    let is_named = |candidate: &Resumable| {
        candidate.thread.created <= first.at
            && Standing::of(workspace, &candidate.thread)
                .is_ok_and(|standing| standing.goal().is_some_and(|goal| name.is_within(&Terms::of(goal))))
    };
    let mut named = unfinished::here(workspace, &others).into_iter().filter(is_named);
    named.next().filter(|only| !only.held && named.next().is_none()).map(|only| only.thread)
}

/// The id of the thread that has the conversation now. It reads every thread.
pub(super) fn holder(workspace: &Workspace, conversation: &str) -> Option<String> {
    let is_open = |span: &Span| span.conversation == conversation && span.until.is_none();
    crate::store::thread::stored(workspace)
        .find(|thread| thread.spans.iter().any(is_open))
        .map(|thread| thread.id)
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
    ledger::add(
        workspace,
        &child,
        &ledger::items(workspace, parent)?.into_iter().map(|item| (item.role, item.text)).collect::<Vec<_>>(),
    )?;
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
            && ledger::items(workspace, &left)?.is_empty()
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
                thread.spans.push(Span { conversation: id.clone(), from, until: None });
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
        if !is_small_talk && (conversation.task.is_empty() || !prose::is_bare(text)) {
            conversation.task = text::summary(text.trim_start_matches(['#', ' ']), 60);
        }
    }
    if conversation.joined {
        return Ok(());
    }
    // Small talk, and what the agent says and looks up in answer, leave the link an offer.
    let settles = match &event.what {
        What::Reply { .. } | What::Remark { .. } => conversation.requests == 0,
        What::Command { command, .. } => conversation.requests == 0 || command::is_test(command),
        _ => !is_small_talk,
    };
    if settles || conversation.forked_from.is_some() {
        join(workspace, conversation, event)?;
    }
    Ok(())
}
