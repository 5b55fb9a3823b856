//! The end of a turn, and of a conversation.

use anyhow::Result;

use super::learn;
use super::visit::Visit;
use crate::capture::host::launch;
use crate::capture::thread::shell_changes::{self, Scan};
use crate::capture::thread::{fall, jobs, mirror};
use crate::ops::after_turn;
use crate::state::unfinished;
use crate::store::journal::What;
use crate::store::thread::recent;

/// The milliseconds into a hook by which git must have answered.
const GIT_PATIENCE: u64 = 650;

pub fn turn(visit: &mut Visit) -> Result<()> {
    if visit.payload.from_subagent {
        return Ok(());
    }
    let scan = start_scan(visit, false);
    visit.payload.host.adapter().await_reply(&visit.payload);
    let reply = visit.payload.closing_reply();
    // The reply is stored first, so that the transcript's copy is known for one. A conversation older than ctx must
    // first be read from its start.
    if !visit.conversation.joined {
        visit.catch_up();
    }
    visit.step(|visit| visit.record(reply.into_iter().collect()));
    visit.catch_up();
    visit.step(note_background);
    visit.conversation.save()?;
    close_turn(visit, scan)
}

/// What goes on after the turn: jobs, and prompts to come.
fn note_background(visit: &mut Visit) -> Result<()> {
    visit.conversation.scheduled =
        visit.payload.scheduled_requests().iter().filter_map(What::fingerprint).collect();
    let changes = match visit.payload.running_jobs() {
        Some(running) => jobs::ended(&visit.conversation, |key| running.iter().any(|other| other == key)),
        None if visit.payload.host.habits().jobs_are_processes => {
            jobs::ended(&visit.conversation, |key| key.parse().is_ok_and(launch::is_running))
        }
        None => Vec::new(),
    };
    visit.record(changes).map(drop)
}

pub fn session(visit: &mut Visit) -> Result<()> {
    if visit.conversation.ended.is_some() {
        return Ok(());
    }
    // The next brief may follow at once.
    let scan = start_scan(visit, true);
    visit.catch_up();
    visit.step(|visit| fall::follow(&visit.workspace, &mut visit.conversation));
    let now = visit.workspace.env.now();
    if !visit.payload.client_stays() {
        visit.step(|visit| jobs::end_all(&visit.workspace, &mut visit.conversation, now));
    }
    visit.conversation.ended = Some(now);
    visit.conversation.save()?;
    close_turn(visit, scan)?;
    if !visit.payload.client_stays() && !visit.conversation.scripted {
        // Nobody waits for this hook, so it fills the caches that the next start would have to.
        unfinished::lately(
            &visit.workspace,
            &recent::conversations(&visit.workspace),
            Some(visit.git_deadline()),
        );
    }
    learn::at_end(visit)
}

/// The turn's changes through the shell, as far as they have been looked for.
struct ShellCheck {
    has_run_commands: bool,
    waits_for_git: bool,
    scan: Option<Scan>,
}

/// Git takes longer than all the rest of a hook and seldom finds anything, so it is asked first and heard last.
fn start_scan(visit: &mut Visit, is_urgent: bool) -> ShellCheck {
    let has_run_commands = shell_changes::note_turn(&visit.workspace, &mut visit.conversation);
    let waits_for_git = is_urgent || !after_turn::is_git_slow(&visit.workspace);
    let start = || Scan::start(&visit.workspace, &visit.conversation, Some(visit.deadline(GIT_PATIENCE)));
    ShellCheck { has_run_commands, waits_for_git, scan: waits_for_git.then(start).flatten() }
}

/// Returns whether it found any edit.
fn finish_scan(visit: &mut Visit, check: ShellCheck) -> Result<bool> {
    let scanned = check.scan.and_then(Scan::wait);
    let has_edits =
        scanned.map(|scanned| scanned.record(&visit.workspace, &mut visit.conversation)).transpose()?;
    if !check.waits_for_git || !visit.conversation.unscanned.is_empty() {
        visit.conversation.save()?;
        after_turn::leave(&visit.workspace, &visit.conversation)?;
    }
    Ok(has_edits == Some(true))
}

fn close_turn(visit: &mut Visit, mut check: ShellCheck) -> Result<()> {
    // The transcript may since have told of a command that no hook saw.
    if !check.has_run_commands && check.scan.is_none() {
        check = start_scan(visit, check.waits_for_git);
    }
    if visit.conversation.turn_started.take().is_some() {
        visit.conversation.seen = visit.workspace.env.now();
    }
    visit.step(Visit::save_ledger);
    if finish_scan(visit, check)? {
        visit.save_ledger()?;
    }
    mirror::update(&visit.workspace, &visit.conversation)
}

pub fn notice_shell_changes(visit: &mut Visit, is_urgent: bool) -> Result<()> {
    let check = start_scan(visit, is_urgent);
    finish_scan(visit, check).map(drop)
}
