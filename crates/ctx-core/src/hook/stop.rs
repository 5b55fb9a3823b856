//! The end of a turn, and of a conversation.

use anyhow::Result;

use super::learn;
use super::visit::Visit;
use crate::journal::What;
use crate::thread::{capture, shell_changes};
use crate::{host, ids};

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
    close_turn(visit)
}

pub fn session(visit: &mut Visit) -> Result<()> {
    if visit.conversation.ended.is_some() {
        return Ok(());
    }
    visit.catch_up();
    visit.conversation.ended = Some(visit.workspace.env.now());
    close_turn(visit)?;
    learn::at_end(visit)
}

fn close_turn(visit: &mut Visit) -> Result<()> {
    visit.step(notice_shell_changes);
    if visit.conversation.turn_started.take().is_some() {
        visit.conversation.seen = visit.workspace.env.now();
    }
    visit.conversation.save()?;
    visit.save_ledger().map(drop)
}

pub fn notice_shell_changes(visit: &mut Visit) -> Result<()> {
    let (key, now) = (ids::random(), visit.workspace.env.now());
    let paths = shell_changes::of_turn(&visit.workspace, &visit.conversation)?;
    let events = paths.into_iter().map(|path| host::event(&key, now, What::Edit { path })).collect();
    capture::record(&visit.workspace, &mut visit.conversation, events).map(drop)
}
