//! Fills a conversation's journal: from hook payloads as things happen, and from the transcript for what they miss.

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{link, recover};
use crate::Workspace;
use crate::base::host::Host;
use crate::base::{files, lines};
use crate::capture::host::TranscriptReader;
use crate::store::journal::{self, Event, JournalWriter, What};
use crate::store::thread::{Conversation, Held};

/// How far back a hook looks for an event that is delivered twice.
const REDELIVERY_REACH: u64 = 32 << 10;
/// A hook reads this much of a transcript's start and end, and leaves a gap between them for `import`.
const HOOK_HEAD: u64 = 1 << 20;
const HOOK_TAIL: u64 = 11 << 20;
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
        path.clone(),
        conversation.header(),
        length(&path).saturating_sub(REDELIVERY_REACH),
    )?;
    let mut stored = Vec::new();
    for event in events {
        stored.extend(writer.add(event)?);
    }
    writer.flush()?;
    if changes_state {
        conversation.transcript.noticed = length(&path);
    }
    let awaited = &mut conversation.transcript.awaited;
    awaited.extend(stored.iter().filter_map(|event| event.what.fingerprint()));
    awaited.drain(..awaited.len().saturating_sub(AWAITED_LIMIT));
    for event in &stored {
        link::notice(workspace, conversation, event)?;
    }
    Ok(stored)
}

/// Reads what is new in the transcript, in a time that does not grow with its size.
pub fn catch_up(workspace: &Workspace, conversation: &mut Held) -> Result<Tally> {
    recover::run(workspace, conversation)?;
    // Gemini's hooks and transcript share no ids, and its hooks miss nothing.
    if std::mem::replace(&mut conversation.transcript.hooked, true) && conversation.host == Host::Gemini {
        return Ok(Tally::default());
    }
    let Some((path, unread)) = unread(conversation) else { return Ok(Tally::default()) };
    let mut pass = Pass::open(workspace, conversation)?;
    let mut from = unread.start;
    if unread.end - from > HOOK_HEAD + HOOK_TAIL {
        let reached = pass.read(&path, from..from + HOOK_HEAD, false)?;
        from = (unread.end - HOOK_TAIL).max(reached);
        pass.conversation.transcript.gaps.push(reached..from);
    }
    let reached = pass.read(&path, from..u64::MAX, false)?;
    pass.finish(reached)
}

/// Reads all that is unread of a transcript and of its subagents' transcripts, gaps included.
pub fn import(workspace: &Workspace, conversation: &mut Held, path: &Path) -> Result<Tally> {
    recover::run(workspace, conversation)?;
    let bookmark = &conversation.transcript;
    // Of a conversation that hooks follow, another copy of the transcript adds nothing.
    let is_copy = bookmark.hooked
        && bookmark.path.as_deref().is_some_and(|followed| followed.file_name() != path.file_name());
    if conversation.forgotten || is_copy || (bookmark.hooked && conversation.host == Host::Gemini) {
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
    let mut pass = Pass::open(workspace, conversation)?;
    for gap in gaps {
        pass.read(path, gap.clone(), true)?;
        pass.read_work_across(path, gap.start)?;
        pass.read_work_across(path, gap.end)?;
    }
    let reached = pass.read(path, from..u64::MAX, is_over)?;
    for subagent in files::list(&path.with_extension("").join("subagents"), "jsonl") {
        pass.read(&subagent, 0..u64::MAX, true)?;
    }
    pass.finish(reached)
}

/// Adds the work, and not the talk, of a subagent that has a transcript of its own.
pub fn import_subagent(workspace: &Workspace, parent: &mut Held, path: &Path) -> Result<Tally> {
    if parent.forgotten {
        return Ok(Tally::default());
    }
    parent.transcript.reset_journal();
    let mut pass = Pass::open(workspace, parent)?;
    pass.work_only = true;
    pass.read(path, 0..u64::MAX, true)?;
    pass.writer.flush()?;
    Ok(pass.tally)
}

fn unread(conversation: &Conversation) -> Option<(PathBuf, Range<u64>)> {
    let path = conversation.transcript.path.clone().filter(|_| !conversation.forgotten)?;
    let (offset, end) = (conversation.transcript.offset, length(&path));
    (end > 0 && end != offset).then_some((path, if end < offset { 0 } else { offset }..end))
}

pub fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

struct Pass<'a> {
    workspace: &'a Workspace,
    conversation: &'a mut Held,
    writer: JournalWriter,
    /// A copy, because after a failed pass the same rows are read again.
    awaited: Vec<String>,
    skip_copied: bool,
    work_only: bool,
    tally: Tally,
}

impl<'a> Pass<'a> {
    fn open(workspace: &'a Workspace, conversation: &'a mut Held) -> Result<Self> {
        let from = conversation.transcript.journal_offset.saturating_sub(REDELIVERY_REACH);
        let mut writer =
            JournalWriter::open(journal::path(workspace, &conversation.id), conversation.header(), from)?;
        if let Some(parent) =
            conversation.forked_from.as_ref().filter(|_| conversation.transcript.offset == 0)
        {
            writer.know(&journal::path(workspace, parent), 0)?;
        }
        let skip_copied = conversation.forked_from.is_some();
        let awaited = conversation.transcript.awaited.clone();
        Ok(Self {
            workspace,
            conversation,
            writer,
            awaited,
            skip_copied,
            work_only: false,
            tally: Tally::default(),
        })
    }

    /// Reads the lines that start in `range`, and returns where a later pass must go on.
    fn read(&mut self, path: &Path, range: Range<u64>, turn_is_over: bool) -> Result<u64> {
        let mut reader =
            TranscriptReader::new(self.conversation.host, &self.conversation.folder, self.skip_copied);
        let (mut events, mut position, mut settled, mut stored) =
            (Vec::new(), range.start, range.start, Ok(()));
        let end = lines::forward(path, range.start, |line| {
            match line {
                Some(line) => reader.line(line, &mut events),
                None => self.tally.lines_too_long += 1,
            }
            // The true length of a skipped line is unknown here. Too early an offset only means reading again.
            position += line.map_or(lines::LINE_LIMIT, |line| line.len() as u64);
            if reader.is_settled() && line.is_some_and(|line| line.ends_with(b"\n")) {
                settled = position;
            }
            stored = self.store(&mut events);
            if stored.is_ok() && position < range.end {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        stored?;
        // A call that never got its result must not hold the bookmark back for ever.
        let reached = if reader.is_settled() || turn_is_over || end - settled.min(end) > HOOK_TAIL / 2 {
            end
        } else {
            settled
        };
        reader.finish(turn_is_over, &mut events);
        self.store(&mut events)?;
        Ok(reached)
    }

    /// Stores the tool calls that lie before an edge of a gap and have their results after it.
    fn read_work_across(&mut self, path: &Path, edge: u64) -> Result<()> {
        let counted = self.tally.lines_too_long;
        self.work_only = true;
        let read =
            self.read(path, edge.saturating_sub(lines::LINE_LIMIT + HOOK_HEAD)..edge + HOOK_HEAD, true);
        (self.work_only, self.tally.lines_too_long) = (false, counted);
        read.map(drop)
    }

    fn store(&mut self, events: &mut Vec<Event>) -> Result<()> {
        for mut event in events
            .drain(..)
            .filter(|event| !self.work_only || matches!(event.what, What::Edit { .. } | What::Command { .. }))
        {
            if let (What::Edit { path }, Some(former)) = (&mut event.what, &self.conversation.former_folder)
                && let Ok(relative) = Path::new(path).strip_prefix(former)
            {
                *path = relative.to_string_lossy().into_owned();
            }
            let is_old = self.conversation.transcript.stored_before.is_some_and(|time| event.at < time);
            let fingerprint =
                if self.awaited.is_empty() && !is_old { None } else { self.writer.fingerprint(&event.what) };
            if let Some(index) = self.awaited.iter().position(|awaited| Some(awaited) == fingerprint.as_ref())
            {
                self.awaited.remove(index);
            } else if !(is_old && fingerprint.is_some())
                && let Some(event) = self.writer.add(event)?
            {
                self.tally.events += 1;
                link::notice(self.workspace, self.conversation, &event)?;
            }
        }
        Ok(())
    }

    fn finish(mut self, reached: u64) -> Result<Tally> {
        self.writer.flush()?;
        let journal_length = length(&journal::path(self.workspace, &self.conversation.id));
        let bookmark = &mut self.conversation.transcript;
        if bookmark.path.as_deref().is_some_and(|path| length(path) == reached) {
            bookmark.journal_offset = journal_length;
        }
        (bookmark.offset, bookmark.noticed, bookmark.awaited) = (reached, journal_length, self.awaited);
        Ok(self.tally)
    }
}
