//! The end of a turn, and of a conversation.

use anyhow::Result;

use super::learn;
use super::visit::Visit;
use crate::base::ids;
use crate::capture::host::{self, launch};
use crate::capture::thread::shell_changes::Scan;
use crate::capture::thread::{fall, jobs, mirror, record};
use crate::state::unfinished;
use crate::store::journal::What;
use crate::store::thread::recent;

/// The milliseconds into a hook by which git must have answered.
const GIT_PATIENCE: u64 = 650;

pub fn turn(visit: &mut Visit) -> Result<()> {
    if visit.payload.from_subagent {
        return Ok(());
    }
    let scan = start_scan(visit);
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
    let scan = start_scan(visit);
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

fn start_scan(visit: &Visit) -> Scan {
    Scan::start(&visit.workspace, &visit.conversation, visit.deadline(GIT_PATIENCE))
}

fn close_turn(visit: &mut Visit, scan: Scan) -> Result<()> {
    let under_way = visit.conversation.clone();
    if visit.conversation.turn_started.take().is_some() {
        visit.conversation.seen = visit.workspace.env.now();
    }
    visit.step(Visit::save_ledger);
    let paths = scan.finish(&visit.workspace, &under_way)?;
    if !paths.is_empty() {
        record_edits(visit, paths)?;
        visit.save_ledger()?;
    }
    mirror::update(&visit.workspace, &visit.conversation)
}

pub fn notice_shell_changes(visit: &mut Visit) -> Result<()> {
    let paths = start_scan(visit).finish(&visit.workspace, &visit.conversation)?;
    record_edits(visit, paths)
}

fn record_edits(visit: &mut Visit, paths: Vec<String>) -> Result<()> {
    let (key, now) = (ids::random(), visit.workspace.env.now());
    let events = paths.into_iter().map(|path| host::event(&key, now, What::Edit { path })).collect();
    record::record(&visit.workspace, &mut visit.conversation, events).map(drop)
}
