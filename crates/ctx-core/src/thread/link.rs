//! Decides which thread a conversation belongs to.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::TimeDelta;

use super::{Client, Conversation, Held, Span, Standing, Thread, ledger, subject};
use crate::host::Host;
use crate::journal::{self, Event, What, lines};
use crate::recall::{Intent, Terms};
use crate::{Time, Workspace, files, ids};

const RECENT: TimeDelta = TimeDelta::days(14);
const RECENT_LIMIT: usize = 60;

/// An unfinished thread that could be carried on here.
#[derive(Debug)]
pub struct Candidate {
    pub thread: Thread,
    pub active: Time,
    /// Whether a live agent is working on it.
    pub held: bool,
    /// The conversation that last worked on it.
    pub last: Option<Conversation>,
}

fn recent_log(workspace: &Workspace) -> PathBuf {
    workspace.store().join("recent").join(ids::hash(&[&workspace.root.to_string_lossy()]))
}

/// Adds a conversation, or a thread that has none, to the worktree's log. A start reads that log's end, so its cost does
/// not grow with the project's history.
pub fn note_recent(workspace: &Workspace, id: &str, active: Time) -> Result<()> {
    if workspace.env.now() - active > RECENT {
        return Ok(());
    }
    let log = recent_log(workspace);
    let append = || {
        files::create_folder(&workspace.store().join("recent"))?;
        std::fs::File::options().create(true).append(true).open(&log)?.write_all(format!("{id}\n").as_bytes())
    };
    append().with_context(|| format!("cannot write {}", log.display()))
}

fn recent_ids(workspace: &Workspace) -> Vec<String> {
    let mut ids = Vec::new();
    lines::backward(&recent_log(workspace), 16 << 10, |line| {
        let id = String::from_utf8_lossy(line).into_owned();
        if !id.is_empty() && !ids.contains(&id) {
            ids.push(id);
        }
        (ids.len() == RECENT_LIMIT).then_some(())
    });
    ids
}

/// This worktree's latest conversations, the last started first.
pub fn recent(workspace: &Workspace) -> Vec<Conversation> {
    recent_ids(workspace).iter().filter_map(|id| Conversation::load(&workspace.env, id)).collect()
}

/// The unfinished threads of this worktree and branch from the last two weeks, the latest first.
pub fn unfinished(workspace: &Workspace, recent: &[Conversation]) -> Vec<Candidate> {
    let branch = workspace.branch();
    unfinished_where(workspace, recent, |thread| thread.branch == branch)
}

/// The same for the worktree's other branches.
pub fn on_other_branches(workspace: &Workspace, recent: &[Conversation]) -> Vec<Candidate> {
    let branch = workspace.branch();
    unfinished_where(workspace, recent, |thread| thread.branch != branch)
}

/// The thread that was started by hand, if nothing has been started or worked on here since.
pub fn just_started<'a>(workspace: &Workspace, candidates: &'a [Candidate]) -> Option<&'a Thread> {
    let last = recent_ids(workspace).into_iter().next()?;
    let started = candidates.iter().find(|candidate| candidate.thread.id == last)?;
    candidates.iter().all(|other| other.active <= started.active).then_some(&started.thread)
}

fn unfinished_where(
    workspace: &Workspace,
    recent: &[Conversation],
    passes: impl Fn(&Thread) -> bool,
) -> Vec<Candidate> {
    let now = workspace.env.now();
    let mut ids: Vec<_> = recent.iter().filter_map(|conversation| conversation.thread.clone()).collect();
    ids.extend(
        recent_ids(workspace)
            .into_iter()
            .filter(|id| !recent.iter().any(|conversation| conversation.id == *id)),
    );
    ids.sort_unstable();
    ids.dedup();
    let threads = ids
        .iter()
        .filter_map(|id| Thread::load(workspace, id).ok()?)
        .filter(|thread| thread.done.is_none() && passes(thread));
    let candidates = threads.map(|thread| {
        let own = || recent.iter().filter(|conversation| conversation.thread.as_ref() == Some(&thread.id));
        let last = own()
            .filter(|conversation| conversation.joined)
            .max_by_key(|conversation| conversation.seen)
            .cloned();
        Candidate {
            active: thread.active(workspace),
            held: own().any(|conversation| conversation.is_live(now)),
            last,
            thread,
        }
    });
    let mut candidates: Vec<_> = candidates.filter(|candidate| now - candidate.active <= RECENT).collect();
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.active));
    candidates
}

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

/// The conversation whose agent runs this command or this MCP server.
pub fn caller(workspace: &Workspace) -> Option<Conversation> {
    let env = &workspace.env;
    let named = env.agent.session.as_ref().and_then(|session| Conversation::load(env, &journal::id(session)));
    if let Some(named) = named.filter(|named| !named.replaced && named.folder == workspace.root) {
        return Some(named);
    }
    // A long-lived child of the agent keeps the session id that it started with, so go by the process.
    let open: Vec<_> = recent(workspace)
        .into_iter()
        .filter(|other| other.client.is_some() && other.ended.is_none() && !other.replaced)
        .collect();
    let of_client = |client: Client| {
        open.iter()
            .filter(|other| other.client.is_some_and(|known| known.is(client)))
            .max_by_key(|other| other.seen)
    };
    (!open.is_empty()).then(|| Client::ancestors().find_map(of_client).cloned()).flatten()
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
        (Some(thread), What::Request { text })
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
    let What::Request { text } = &first.what else { return None };
    // An imported request did not mean today's threads.
    if !conversation.transcript.hooked || conversation.forked_from.is_some() {
        return None;
    }
    let Intent::Return(name) = Intent::of(text) else { return None };
    let (name, mut others) = (Terms::of(&name), recent(workspace));
    others.retain(|other| other.id != conversation.id);
    let is_named = |candidate: &Candidate| {
        candidate.thread.created <= first.at
            && Standing::of(workspace, &candidate.thread)
                .is_ok_and(|standing| standing.goal().is_some_and(|goal| name.is_within(&Terms::of(goal))))
    };
    let mut named = unfinished(workspace, &others).into_iter().filter(is_named);
    named.next().filter(|only| !only.held && named.next().is_none()).map(|only| only.thread)
}

/// The id of the thread that has the conversation now. It reads every thread.
pub(super) fn holder(workspace: &Workspace, conversation: &str) -> Option<String> {
    let is_open = |span: &Span| span.conversation == conversation && span.until.is_none();
    super::stored(workspace).find(|thread| thread.spans.iter().any(is_open)).map(|thread| thread.id)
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
