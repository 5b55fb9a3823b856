//! Brings a conversation's state up to its journal.
//!
//! The journal is written first and the state last, so a hook that is killed or stopped at its deadline leaves the state
//! behind. A state file that is lost is the furthest case of the same. No hook waits for the disk, so a power cut may also
//! leave the journal behind, and the transcript is then read again.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::record;
use crate::base::{client, files};
use crate::store::journal::{self, Event, What};
use crate::store::thread::{self, Bookmark, Conversation, Held, recent};
use crate::{Env, Time, Workspace};

/// Enough to find the current task, in a time that does not grow with the journal.
const REACH: u64 = 1 << 20;
/// A system keeps what was written in memory for less than this.
const WRITEBACK: Duration = Duration::from_secs(60);

pub fn run(workspace: &Workspace, conversation: &mut Held) -> Result<()> {
    let path = journal::path(workspace, &conversation.id);
    let length = record::length(&path);
    if conversation.forgotten {
        return Ok(());
    }
    if was_cut(&workspace.env, conversation, &path) {
        return read_again(conversation, &path);
    }
    if length <= conversation.transcript.noticed {
        conversation.transcript.noticed = length;
        return Ok(());
    }
    let mut events = Vec::new();
    let from = conversation.transcript.noticed.max(length.saturating_sub(REACH));
    conversation.transcript.noticed = journal::read(&path, from, |event| events.push(event))?;
    if conversation.is_new() {
        conversation.transcript.stored_before = stored_before(&events);
        conversation.transcript.hooked |= conversation.host.habits().hooks_suffice;
        if let Some(thread) = thread::holders(workspace).remove(&conversation.id) {
            (conversation.thread, conversation.joined) = (Some(thread), true);
        }
    }
    conversation.transcript.awaited.extend(events.iter().filter_map(|event| event.what.fingerprint()));
    events.iter().try_for_each(|event| record::notice(workspace, conversation, event))
}

/// Completes the journals of this worktree's recent conversations that are over: after a power cut, a killed terminal,
/// or more transcript than a hook had time for.
pub fn complete_recent(workspace: &Workspace) -> Result<()> {
    for known in recent::conversations(workspace) {
        let (bookmark, journal) = (&known.transcript, journal::path(workspace, &known.id));
        let Some(transcript) = bookmark.path.as_ref().filter(|path| path.is_file()) else { continue };
        let was_killed = known.ended.is_none() && bookmark.offset < record::length(transcript);
        let is_short = was_killed || !bookmark.gaps.is_empty() || was_cut(&workspace.env, &known, &journal);
        if is_short && journal.exists() && !known.is_live(workspace.env.now()) {
            let mut conversation = Held::known(&workspace.env, &known)?;
            record::import(workspace, &mut conversation, transcript)?;
            conversation.save()?;
        }
    }
    Ok(())
}

/// The hooks that store a request or a reply also read the transcript up to it.
fn stored_before(events: &[Event]) -> Option<Time> {
    let last = events.iter().rfind(|event| matches!(event.what, What::Request { .. } | What::Reply { .. }));
    last.or(events.first()).map(|event| event.at)
}

/// Whether a power cut has taken the journal's end, or left zeros there. What the user deletes by hand stays deleted.
fn was_cut(env: &Env, conversation: &Conversation, journal: &Path) -> bool {
    let Ok(found) = journal.metadata() else { return false };
    if found.len() < conversation.transcript.noticed {
        let Some((written, saved)) = found.modified().ok().zip(conversation.saved_at(env)) else {
            return false;
        };
        return written < saved + WRITEBACK && client::boot_time().is_some_and(|booted| written < booted);
    }
    let mut last = [1];
    let read = |file: File| file.read_exact_at(&mut last, found.len().saturating_sub(1));
    files::open(journal).and_then(read).is_ok() && last == [0]
}

fn read_again(conversation: &mut Held, journal: &Path) -> Result<()> {
    let mut events = Vec::new();
    let end =
        journal::read(journal, record::length(journal).saturating_sub(REACH), |event| events.push(event))?;
    let shares_no_ids = conversation.host.habits().hooks_suffice;
    conversation.transcript = Bookmark {
        path: conversation.transcript.path.take(),
        noticed: end,
        awaited: events.iter().filter_map(|event| event.what.fingerprint()).collect(),
        stored_before: if shares_no_ids {
            events.last().map(|event| event.at)
        } else {
            stored_before(&events)
        },
        hooked: !shares_no_ids,
        ..Bookmark::default()
    };
    Ok(())
}
