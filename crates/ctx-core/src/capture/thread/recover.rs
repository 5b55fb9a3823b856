//! Brings a conversation's state up to its journal.
//!
//! The journal is written first and the state last, so a hook that is killed or stopped at its deadline leaves the state
//! behind. A state file that is lost is the furthest case of the same.

use anyhow::Result;

use super::{link, record};
use crate::Workspace;
use crate::store::journal::{self, What};
use crate::store::thread::Held;

/// Enough to find the current task, in a time that does not grow with the journal.
const REACH: u64 = 1 << 20;

pub fn run(workspace: &Workspace, conversation: &mut Held) -> Result<()> {
    let path = journal::path(workspace, &conversation.id);
    let length = record::length(&path);
    if length <= conversation.transcript.noticed || conversation.forgotten {
        return Ok(());
    }
    let mut events = Vec::new();
    let from = conversation.transcript.noticed.max(length.saturating_sub(REACH));
    conversation.transcript.noticed = journal::read(&path, from, |event| events.push(event))?;
    if conversation.is_new() {
        // The hooks that store these also read the transcript up to them.
        let last =
            events.iter().rfind(|event| matches!(event.what, What::Request { .. } | What::Reply { .. }));
        conversation.transcript.stored_before = last.or(events.first()).map(|event| event.at);
        conversation.transcript.hooked |= conversation.host.habits().hooks_suffice;
        if let Some(thread) = link::holder(workspace, &conversation.id) {
            (conversation.thread, conversation.joined) = (Some(thread), true);
        }
    }
    conversation.transcript.awaited.extend(events.iter().filter_map(|event| event.what.fingerprint()));
    events.iter().try_for_each(|event| record::notice(workspace, conversation, event))
}
