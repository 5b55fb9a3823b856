//! A conversation or a subagent starts, or a conversation starts again after a compaction.

use anyhow::Result;
use ctx_text::text;

use super::visit::Visit;
use super::{learn, recall, stop};
use crate::capture::thread::shell_changes::Scan;

use crate::base::project::Registry;
use crate::capture::host::{self, Start};
use crate::capture::thread::{link, record};
use crate::index::cache::Index;
use crate::index::titles::Titles;
use crate::ops::compaction;
use crate::state::unfinished::{self, Resumable};
use crate::store::thread::{Conversation, Held, Thread};
use crate::store::transfer::unsorted;
use crate::store::{faults, journal, ungraded};
use crate::view::{brief, topic};

/// The milliseconds into the hook for which a new clone may be indexed to find its handoffs.
const HANDOFF_INDEXING: u64 = 300;

pub fn handle(visit: &mut Visit) -> Result<()> {
    if visit.payload.event_name.as_deref() == Some("SubagentStart") {
        let standing = if visit.conversation.joined { visit.standing()? } else { None };
        brief::for_subagent(&visit.workspace, standing.as_ref())
            .into_iter()
            .for_each(|text| visit.tell_model(text));
        return Ok(());
    }
    // A subagent's own compaction is no business of the main conversation.
    if visit.payload.from_subagent {
        return Ok(());
    }
    let start = visit.payload.start();
    let is_new = visit.conversation.is_new();
    visit.conversation.seen = visit.workspace.env.now();
    let waits_for_prompt = start == Start::Clear && visit.payload.host.habits().is_deaf_at_clear;
    let is_window_empty = !waits_for_prompt && (is_new || start == Start::Compact);
    let upkeep = is_window_empty.then(|| visit.step(|visit| Ok(recall::Upkeep::start(visit)))).flatten();
    visit.step(|visit| match start {
        Start::Compact => {
            visit.catch_up();
            visit.start_window();
            let is_instant =
                visit.step(|visit| compaction::confirm(&visit.workspace.env, &mut visit.conversation));
            // No hook comes before an instant compaction.
            if is_instant == Some(true) || !visit.conversation.unscanned.is_empty() {
                visit.step(|visit| stop::notice_shell_changes(visit, true));
                visit.step(Visit::save_ledger);
            }
            if is_instant == Some(true) { visit.restore_beside_talk() } else { visit.restore() }
        }
        _ if !is_new => {
            visit.catch_up();
            Ok(())
        }
        Start::Clear | Start::Fresh if visit.conversation.scripted => Ok(()),
        Start::Clear => after_clear(visit),
        Start::Fresh => offer(visit),
        Start::Resume | Start::Fork => with_history(visit, start),
    });
    if let Some(upkeep) = upkeep {
        visit.step(|visit| recall::at_start(visit, upkeep));
    }
    if start != Start::Compact {
        visit.step(|visit| {
            ungraded::outcome_reminder(&visit.workspace)
                .map(|reminder| reminder.map(|reminder| visit.tell_user(reminder)))
        });
        visit.step(learn::at_start);
        if let (Some(project), Some(repo)) = (&visit.workspace.project, &visit.workspace.repo) {
            Registry::learn_origin(&visit.workspace.env, project, repo)?;
        }
        unsorted::announce(&visit.workspace).into_iter().for_each(|notice| visit.tell_user(notice));
        faults::announce(&visit.workspace.env).into_iter().for_each(|notice| visit.tell_user(notice));
    }
    Ok(())
}

fn after_clear(visit: &mut Visit) -> Result<()> {
    let recent = visit.recent().to_vec();
    let previous = match link::predecessors(&visit.workspace, &visit.conversation, &recent)[..] {
        [previous] => previous,
        [] => return offer(visit),
        ref several => {
            let mut candidates = unfinished::on_branch(&visit.workspace, &recent, Some(visit.git_deadline()));
            candidates.retain(|one| {
                one.is_unfinished() || several.iter().any(|left| left.thread.as_ref() == Some(&one.thread.id))
            });
            show_menu(visit, "Recent work here", &candidates.iter().collect::<Vec<_>>());
            return Ok(());
        }
    };
    let previous = take_over(visit, previous, true)?;
    let thread = previous.thread.as_ref().map(|id| Thread::load(&visit.workspace, id)).transpose()?.flatten();
    let meter = &mut visit.conversation.meter;
    (meter.model, meter.window) =
        (meter.model.take().or(previous.meter.model), meter.window.or(previous.meter.window));
    let Some(thread) = thread.filter(|thread| thread.done.is_none()) else { return Ok(()) };
    (visit.conversation.thread, visit.conversation.task) = (Some(thread.id), previous.task);
    if visit.payload.host.habits().is_deaf_at_clear {
        (visit.conversation.briefed, visit.conversation.brief_due) = (true, true);
        return Ok(());
    }
    visit.restore()
}

/// Reads the last words of a conversation that may have had no closing hook.
fn take_over(visit: &mut Visit, previous: &Conversation, same_terminal: bool) -> Result<Conversation> {
    let mut previous = Held::known(&visit.workspace.env, previous)?;
    record::catch_up(&visit.workspace, &mut previous)?;
    if let Some(scanned) =
        Scan::start(&visit.workspace, &previous, Some(visit.git_deadline())).and_then(Scan::wait)
    {
        visit.step(|visit| scanned.record(&visit.workspace, &mut previous));
    }
    previous.ended = previous.ended.or(Some(previous.seen));
    previous.replaced |= same_terminal;
    previous.save()?;
    visit.update_recent(&previous);
    Ok(previous.clone())
}

/// A few lines on the latest work here that no live agent holds, and the names of other unfinished work.
fn offer(visit: &mut Visit) -> Result<()> {
    let mut recent = visit.recent().to_vec();
    recent.retain(|other| other.id != visit.conversation.id);
    let (lately, branch) =
        (unfinished::lately(&visit.workspace, &recent, Some(visit.git_deadline())), visit.workspace.branch());
    let (here, mut elsewhere): (Vec<_>, Vec<_>) = lately.iter().partition(|one| one.thread.branch == branch);
    let latest = unfinished::latest_work(here.iter().copied());
    if let Some(latest) = latest {
        visit.conversation.thread = Some(latest.thread.id.clone());
        if let Some(last) = latest.last.as_ref().filter(|last| last.ended.is_none()) {
            take_over(visit, last, false)?;
        }
        if let Some(standing) = visit.standing()? {
            visit.tell_model(brief::glance(&visit.workspace, &standing, &latest.uncommitted));
            let ago = text::ago(latest.glimpse.active, visit.workspace.env.now());
            visit.tell_user(format!("last here {ago}: {}", Titles::new(&visit.workspace).of(&standing)));
        }
    }
    let is_other =
        |one: &&Resumable| one.is_unfinished() && visit.conversation.thread.as_ref() != Some(&one.thread.id);
    let others: Vec<_> = here.into_iter().filter(is_other).collect();
    show_menu(visit, "Unfinished work here", &others);
    if others.is_empty() && !latest.is_some_and(Resumable::is_unfinished) {
        elsewhere.retain(|one| one.is_unfinished());
        mention_other_work(visit, &elsewhere)?;
    }
    Ok(())
}

/// One line on work that is not this conversation's to take up unasked.
fn mention_other_work(visit: &Visit, elsewhere: &[&Resumable]) -> Result<()> {
    let workspace = &visit.workspace;
    let line = if let Some(latest) = elsewhere.first() {
        let branch = text::summary(latest.thread.branch.as_deref().unwrap_or("(none)"), 60);
        let more = match elsewhere.len() - 1 {
            0 => String::new(),
            more => format!(" (`ctx threads` lists {more} more)"),
        };
        let thread = brief::menu(workspace, [*latest]);
        format!("Unfinished on branch {branch}{more}: {}", thread.trim_start_matches("- "))
    } else if workspace.project.is_some() && workspace.root.join(".ctx/handoffs").is_dir() {
        let index = Index::open(workspace)?;
        index.refresh_until(visit.deadline(HANDOFF_INDEXING))?;
        let Some(handoff) = topic::latest_handoff(&index)? else { return Ok(()) };
        format!("Open handoff: {}", handoff.line(workspace.env.now()))
    } else {
        return Ok(());
    };
    visit.tell_model(text::framed(
        "threads",
        &format!("Only if the user means to carry it on, run `ctx resume ID`. {line}"),
    ));
    Ok(())
}

fn show_menu(visit: &Visit, heading: &str, candidates: &[&Resumable]) {
    if !candidates.is_empty() {
        let menu = brief::menu(&visit.workspace, candidates.iter().copied());
        visit.tell_model(text::framed(
            "threads",
            &format!("{heading}. Only if the user means to carry one on, run `ctx resume ID`.\n{menu}"),
        ));
    }
}

/// A conversation that ctx has not seen, and whose transcript already holds its past or its parent's.
fn with_history(visit: &mut Visit, start: Start) -> Result<()> {
    let transcript = visit.payload.transcript.as_ref().filter(|path| path.exists());
    let named = transcript
        .map(|path| host::origin(path))
        .transpose()?
        .flatten()
        .and_then(|origin| origin.forked_from);
    let recent = visit.recent().to_vec();
    let in_terminal = link::predecessors(&visit.workspace, &visit.conversation, &recent)
        .pop()
        .filter(|_| start == Start::Fork)
        .cloned();
    let parent = named
        .and_then(|session| Conversation::load(&visit.workspace.env, &journal::id(&session)))
        .or(in_terminal);
    if let Some(parent) = parent.filter(|parent| parent.folder == visit.workspace.root) {
        let mut parent = Held::known(&visit.workspace.env, &parent)?;
        record::catch_up(&visit.workspace, &mut parent)?;
        parent.save()?;
        let conversation = &mut visit.conversation;
        (conversation.forked_from, conversation.thread) = (Some(parent.id.clone()), parent.thread.clone());
        (conversation.task, conversation.briefed) = (parent.task.clone(), true);
    }
    visit.catch_up();
    Ok(())
}
