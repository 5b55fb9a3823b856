//! Fills a conversation's journal: from hook payloads as things happen, and from the transcript for what they miss.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::pass::{Pass, Wanted};
use super::{jobs, link, mirror, recover};
use crate::Workspace;
use crate::base::files;
use crate::capture::host::RowSink;
use crate::capture::host::json::Json;
use crate::store::journal::{self, Event, JournalWriter, What};
use crate::store::thread::{Conversation, Held};

/// How far back a hook looks for an event that is delivered twice.
pub(super) const REDELIVERY_REACH: u64 = 32 << 10;
/// A hook reads this much of a transcript's start and end, and leaves a gap between them for `import`.
pub(super) const HOOK_HEAD: u64 = 1 << 20;
pub(super) const HOOK_TAIL: u64 = 11 << 20;
const AWAITED_LIMIT: usize = 40;

/// What a pass over a transcript found.
#[derive(Debug, Default)]
pub struct Tally {
    pub events: usize,
    pub lines_too_long: usize,
}

/// Stores what a hook saw, and returns it as stored.
pub fn record(workspace: &Workspace, conversation: &mut Held, events: Vec<Event>) -> Result<Vec<Event>> {
    if events.is_empty() || conversation.forgotten {
        return Ok(Vec::new());
    }
    // Tool calls are many and leave the state as it is, so they are spared this.
    let changes_state = !conversation.joined || events.iter().any(|event| event.what.fingerprint().is_some());
    if changes_state {
        recover::run(workspace, conversation)?;
    }
    let path = journal::path(workspace, &conversation.id);
    let mut writer = JournalWriter::open(
        workspace,
        path.clone(),
        conversation.header(),
        length(&path).saturating_sub(REDELIVERY_REACH),
    )?;
    let mut stored = Vec::new();
    for event in events {
        if jobs::is_own(workspace, conversation, &event)? {
            stored.extend(writer.add(event)?);
        }
    }
    writer.flush()?;
    if changes_state {
        conversation.transcript.noticed = length(&path);
    }
    let awaited = &mut conversation.transcript.awaited;
    awaited.extend(stored.iter().filter_map(|event| event.what.fingerprint()));
    awaited.drain(..awaited.len().saturating_sub(AWAITED_LIMIT));
    for event in &stored {
        notice(workspace, conversation, event)?;
    }
    Ok(stored)
}

/// Keeps the conversation's state in step with an event of its journal.
pub(super) fn notice(workspace: &Workspace, conversation: &mut Held, event: &Event) -> Result<()> {
    match &event.what {
        What::Job { key, running: true, .. } => {
            let id = conversation.id.clone();
            conversation.jobs.insert(key.clone(), id);
        }
        What::Job { key, .. } => drop(conversation.jobs.remove(key)),
        // These say nothing of which thread the conversation is in.
        What::Title { .. } | What::Rewound { .. } | What::Interrupted => {}
        what => {
            if let What::Edit { path } = what {
                mirror::notice(workspace, conversation, path);
            }
            link::notice(workspace, conversation, event)?;
        }
    }
    Ok(())
}

/// Changes events that are already stored.
pub(super) fn amend(
    workspace: &Workspace,
    conversation: &mut Held,
    change: impl Fn(usize, &mut Event),
) -> Result<()> {
    let path = journal::path(workspace, &conversation.id);
    journal::rewrite(&path, change)?;
    conversation.transcript.reset_journal();
    conversation.transcript.noticed = length(&path);
    conversation.save()
}

/// Reads what is new in the transcript, in a time that does not grow with its size.
pub fn catch_up(workspace: &Workspace, conversation: &mut Held) -> Result<Tally> {
    recover::run(workspace, conversation)?;
    let is_covered = std::mem::replace(&mut conversation.transcript.hooked, true)
        && conversation.host.habits().hooks_suffice;
    let mut tally = Tally::default();
    if let Some((path, unread)) = unread(conversation) {
        // A transcript that was cut short is read anew, and so against the whole journal.
        if unread.start < conversation.transcript.offset {
            conversation.transcript.reset_journal();
        }
        let mut pass =
            Pass::open(workspace, conversation, if is_covered { Wanted::Shape } else { Wanted::All })?;
        let mut from = unread.start;
        if unread.end - from > HOOK_HEAD + HOOK_TAIL {
            let reached = pass.read_on(&path, from..from + HOOK_HEAD, false)?;
            from = (unread.end - HOOK_TAIL).max(reached);
            pass.conversation.transcript.gaps.push(reached..from);
        }
        let reached = pass.read_on(&path, from..u64::MAX, false)?;
        tally = pass.finish(Some(reached))?;
    }
    if let (Some(path), false) = (conversation.transcript.path.clone(), conversation.forgotten) {
        for later in
            conversation.host.adapter().later_transcripts(&path, &conversation.session, workspace.env.now())
        {
            let mut pass = Pass::open(workspace, conversation, Wanted::Shape)?;
            pass.read_apart(&later, 0..1, Wanted::Shape)?;
            pass.finish(None)?;
        }
    }
    Ok(tally)
}

/// Reads all that is unread of a transcript and of its subagents' transcripts, gaps included.
pub fn import(workspace: &Workspace, conversation: &mut Held, path: &Path) -> Result<Tally> {
    recover::run(workspace, conversation)?;
    let bookmark = &conversation.transcript;
    // Of a conversation that hooks follow, another copy of the transcript adds nothing.
    let is_copy = bookmark.hooked
        && bookmark.path.as_deref().is_some_and(|followed| followed.file_name() != path.file_name());
    if conversation.forgotten || is_copy || (bookmark.hooked && conversation.host.habits().hooks_suffice) {
        return Ok(Tally::default());
    }
    if !bookmark.hooked || bookmark.path.is_none() {
        conversation.transcript.follow(path);
    }
    let unread = unread(conversation).map(|(_, unread)| unread);
    let gaps = std::mem::take(&mut conversation.transcript.gaps);
    if unread.is_none() && gaps.is_empty() {
        return Ok(Tally::default());
    }
    let from = unread.map_or(conversation.transcript.offset, |unread| unread.start);
    let is_over = !conversation.transcript.hooked || !conversation.is_live(workspace.env.now());
    conversation.transcript.reset_journal();
    let mut pass = Pass::open(workspace, conversation, Wanted::All)?;
    for gap in gaps {
        pass.read_apart(path, gap.clone(), Wanted::All)?;
        pass.read_work_across(path, gap.start)?;
        pass.read_work_across(path, gap.end)?;
    }
    let reached = pass.read_on(path, from..u64::MAX, is_over)?;
    for subagent in files::list(&path.with_extension("").join("subagents"), "jsonl") {
        pass.read_apart(&subagent, 0..u64::MAX, Wanted::Work)?;
    }
    pass.finish(Some(reached))
}

/// Adds the work, and not the talk, of a subagent that has a transcript of its own.
pub fn import_subagent(workspace: &Workspace, parent: &mut Held, path: &Path) -> Result<Tally> {
    if parent.forgotten {
        return Ok(Tally::default());
    }
    recover::run(workspace, parent)?;
    parent.transcript.reset_journal();
    let mut pass = Pass::open(workspace, parent, Wanted::Work)?;
    pass.read_apart(path, 0..u64::MAX, Wanted::Work)?;
    pass.finish(None)
}

/// Reads the rows that came with a payload. Unless `are_new`, the journal may hold them from long ago.
pub fn read_sent_rows(
    workspace: &Workspace,
    conversation: &mut Held,
    rows: &[Json],
    are_new: bool,
) -> Result<()> {
    if rows.is_empty() || conversation.forgotten {
        return Ok(());
    }
    if !are_new {
        conversation.transcript.reset_journal();
    }
    let mut pass = Pass::open(workspace, conversation, Wanted::All)?;
    pass.read_rows(|sink| rows.iter().try_for_each(|row| sink(row.0.as_bytes())))?;
    pass.finish(None)?;
    conversation.transcript.journal_offset = conversation.transcript.noticed;
    Ok(())
}

/// Reads a conversation that is in a database. Of a subagent's, only the work counts.
pub fn import_rows(
    workspace: &Workspace,
    conversation: &mut Held,
    is_subagent: bool,
    rows: impl FnOnce(RowSink) -> Result<()>,
) -> Result<Tally> {
    if conversation.forgotten || (conversation.transcript.hooked && conversation.host.habits().hooks_suffice)
    {
        return Ok(Tally::default());
    }
    recover::run(workspace, conversation)?;
    conversation.transcript.reset_journal();
    let mut pass = Pass::open(workspace, conversation, if is_subagent { Wanted::Work } else { Wanted::All })?;
    pass.read_rows(rows)?;
    pass.finish(None)
}

fn unread(conversation: &Conversation) -> Option<(PathBuf, Range<u64>)> {
    let path = conversation.transcript.path.clone().filter(|_| !conversation.forgotten)?;
    let (offset, end) = (conversation.transcript.offset, length(&path));
    (end > 0 && end != offset).then_some((path, if end < offset { 0 } else { offset }..end))
}

pub fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}
