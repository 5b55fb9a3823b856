//! The end of a turn, and of a conversation.

use anyhow::Result;

use super::learn;
use super::visit::Visit;
use crate::base::host::Host;
use crate::base::ids;
use crate::capture::host::{self, launch};
use crate::capture::thread::{jobs, mirror, record, shell_changes};
use crate::store::journal::What;

/// The milliseconds into a hook by which git must have answered.
const GIT_PATIENCE: u64 = 650;

pub fn turn(visit: &mut Visit) -> Result<()> {
    if visit.payload.from_subagent {
        return Ok(());
    }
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
    close_turn(visit)
}

/// What goes on after the turn: jobs, and prompts to come.
fn note_background(visit: &mut Visit) -> Result<()> {
    visit.conversation.scheduled =
        visit.payload.scheduled_requests().iter().filter_map(What::fingerprint).collect();
    let changes = match visit.payload.running_jobs() {
        Some(running) => jobs::ended(&visit.conversation, |key| running.iter().any(|other| other == key)),
        // Gemini's keys are process ids.
        None if visit.payload.host == Host::Gemini => {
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
    visit.catch_up();
    let now = visit.workspace.env.now();
    if !visit.payload.client_stays() {
        visit.step(|visit| jobs::end_all(&visit.workspace, &mut visit.conversation, now));
    }
    visit.conversation.ended = Some(now);
    visit.conversation.save()?;
    close_turn(visit)?;
    learn::at_end(visit)
}

fn close_turn(visit: &mut Visit) -> Result<()> {
    // Git takes longer than all the rest and seldom finds anything, so the ledger is saved meanwhile.
    let (workspace, conversation) = (visit.workspace.clone(), visit.conversation.clone());
    let deadline = visit.deadline(GIT_PATIENCE);
    let changed = std::thread::spawn(move || shell_changes::of_turn(&workspace, &conversation, deadline));
    if visit.conversation.turn_started.take().is_some() {
        visit.conversation.seen = visit.workspace.env.now();
    }
    visit.step(Visit::save_ledger);
    let paths = changed.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    if !paths.is_empty() {
        record_edits(visit, paths)?;
        visit.save_ledger()?;
    }
    mirror::update(&visit.workspace, &visit.conversation)
}

pub fn notice_shell_changes(visit: &mut Visit) -> Result<()> {
    let paths = shell_changes::of_turn(&visit.workspace, &visit.conversation, visit.deadline(GIT_PATIENCE))?;
    record_edits(visit, paths)
}

fn record_edits(visit: &mut Visit, paths: Vec<String>) -> Result<()> {
    let (key, now) = (ids::random(), visit.workspace.env.now());
    let events = paths.into_iter().map(|path| host::event(&key, now, What::Edit { path })).collect();
    record::record(&visit.workspace, &mut visit.conversation, events).map(drop)
}
