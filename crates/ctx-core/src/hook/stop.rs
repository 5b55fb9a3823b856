//! The end of a turn, and of a conversation.

use anyhow::Result;

use super::learn;
use super::visit::Visit;
use crate::base::ids;
use crate::capture::host;
use crate::capture::thread::{record, shell_changes};
use crate::store::journal::What;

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
    // If git outlasts the deadline, the transcript need not be read again.
    visit.conversation.save()?;
    close_turn(visit)
}

pub fn session(visit: &mut Visit) -> Result<()> {
    if visit.conversation.ended.is_some() {
        return Ok(());
    }
    visit.catch_up();
    visit.conversation.ended = Some(visit.workspace.env.now());
    visit.conversation.save()?;
    close_turn(visit)?;
    learn::at_end(visit)
}

fn close_turn(visit: &mut Visit) -> Result<()> {
    // Git takes longer than all the rest and seldom finds anything, so the ledger is saved meanwhile.
    let (workspace, conversation) = (visit.workspace.clone(), visit.conversation.clone());
    let changed = std::thread::spawn(move || shell_changes::of_turn(&workspace, &conversation));
    if visit.conversation.turn_started.take().is_some() {
        visit.conversation.seen = visit.workspace.env.now();
    }
    visit.step(Visit::save_ledger);
    let paths = changed.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    if !paths.is_empty() {
        record_edits(visit, paths)?;
        visit.save_ledger()?;
    }
    Ok(())
}

pub fn notice_shell_changes(visit: &mut Visit) -> Result<()> {
    let paths = shell_changes::of_turn(&visit.workspace, &visit.conversation)?;
    record_edits(visit, paths)
}

fn record_edits(visit: &mut Visit, paths: Vec<String>) -> Result<()> {
    let (key, now) = (ids::random(), visit.workspace.env.now());
    let events = paths.into_iter().map(|path| host::event(&key, now, What::Edit { path })).collect();
    record::record(&visit.workspace, &mut visit.conversation, events).map(drop)
}
