//! One pass over a transcript, which stores what the journal lacks.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use anyhow::Result;
use chrono::TimeDelta;

use super::jobs;
use super::record::{HOOK_HEAD, HOOK_TAIL, REDELIVERY_REACH, Tally, length, notice};
use super::turns::{Opening, Turns};
use crate::base::lines;
use crate::capture::host::{Mark, RowSink, TranscriptReader};
use crate::store::journal::{self, Event, JournalWriter, Origin, What};
use crate::store::off::{self, OffFilter};
use crate::store::thread::Held;
use crate::{Time, Workspace};

/// Rows are written out of order by less than this. More means that the clock was set back.
const JITTER: TimeDelta = TimeDelta::seconds(2);

/// Which of a transcript's events a pass stores.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    All,
    /// Edits and commands.
    Work,
    /// Only rewinds and titles count, as the hooks have stored the rest.
    Shape,
}

pub(super) struct Pass<'a> {
    workspace: &'a Workspace,
    pub conversation: &'a mut Held,
    writer: JournalWriter<'a>,
    /// A copy, because after a failed pass the same rows are read again.
    awaited: Vec<String>,
    skip_copied: bool,
    wanted: Wanted,
    off: OffFilter,
    turns: Turns,
    /// The latest time so far, and the latest before the place where the next pass goes on.
    clock: Time,
    settled_clock: Time,
    tally: Tally,
}

impl<'a> Pass<'a> {
    pub fn open(workspace: &'a Workspace, conversation: &'a mut Held, wanted: Wanted) -> Result<Self> {
        let from = conversation.transcript.journal_offset.saturating_sub(REDELIVERY_REACH);
        let mut writer = JournalWriter::open(
            workspace,
            journal::path(workspace, &conversation.id),
            conversation.header(),
            from,
        )?;
        if let Some(parent) =
            conversation.forked_from.as_ref().filter(|_| conversation.transcript.offset == 0)
        {
            writer.know(&journal::path(workspace, parent), 0)?;
        }
        let skip_copied = conversation.forked_from.is_some();
        let awaited = conversation.transcript.awaited.clone();
        Ok(Self {
            off: OffFilter::load(workspace, &conversation.id)?,
            turns: Turns::new(conversation.turns_path(&workspace.env)),
            clock: conversation.transcript.clock,
            settled_clock: conversation.transcript.clock,
            workspace,
            conversation,
            writer,
            awaited,
            skip_copied,
            wanted,
            tally: Tally::default(),
        })
    }

    /// Reads a stretch that does not follow what was read before.
    pub fn read_apart(&mut self, path: &Path, range: Range<u64>, wanted: Wanted) -> Result<()> {
        let before = (self.wanted, self.clock, self.settled_clock);
        (self.wanted, self.clock) = (wanted, Time::default());
        self.off.turn_is_on();
        let read = self.read_on(path, range, true);
        (self.wanted, self.clock, self.settled_clock) = before;
        read.map(drop)
    }

    /// Reads the lines that start in `range`, and returns where a later pass must go on.
    pub fn read_on(&mut self, path: &Path, range: Range<u64>, turn_is_over: bool) -> Result<u64> {
        let mut reader =
            TranscriptReader::new(self.conversation.host, &self.conversation.folder, self.skip_copied);
        reader.open(path);
        let (mut events, mut position, mut settled, mut stored) =
            (Vec::new(), range.start, range.start, Ok(()));
        let end = lines::forward(path, range.start, |line| {
            match line {
                Some(line) => reader.line(line, &mut events),
                None => self.tally.lines_too_long += 1,
            }
            // The true length of a skipped line is unknown here. Too early an offset only means reading again.
            position += line.map_or(lines::LINE_LIMIT, |line| line.len() as u64);
            stored = self.follow(reader.take_marks()).and_then(|()| self.store(&mut events));
            if reader.is_settled() && line.is_some_and(|line| line.ends_with(b"\n")) {
                (settled, self.settled_clock) = (position, self.clock);
            }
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

    /// Reads a whole conversation that is not in a file of its own.
    pub fn read_rows(&mut self, rows: impl FnOnce(RowSink) -> Result<()>) -> Result<()> {
        let mut reader =
            TranscriptReader::new(self.conversation.host, &self.conversation.folder, self.skip_copied);
        let mut events = Vec::new();
        rows(&mut |row| {
            reader.line(row, &mut events);
            self.follow(reader.take_marks()).and_then(|()| self.store(&mut events))
        })?;
        reader.finish(true, &mut events);
        self.store(&mut events)
    }

    /// Stores the tool calls that lie before an edge of a gap and have their results after it.
    pub fn read_work_across(&mut self, path: &Path, edge: u64) -> Result<()> {
        let counted = self.tally.lines_too_long;
        let around = edge.saturating_sub(lines::LINE_LIMIT + HOOK_HEAD)..edge + HOOK_HEAD;
        let read = self.read_apart(path, around, Wanted::Work);
        self.tally.lines_too_long = counted;
        read
    }

    /// A row's time, made to follow those before it.
    fn in_order(&mut self, at: Time) -> Time {
        let bookmark = &self.conversation.transcript;
        let was_set_back = at != Time::default() && at + JITTER < self.clock;
        self.clock = self.clock.max(at);
        // The hooks have dated the turn's request after all that they knew.
        if was_set_back && bookmark.hooked && bookmark.offset > 0 && self.clock >= bookmark.clock {
            return self.clock.max(self.conversation.seen);
        }
        if self.clock == Time::default() { self.conversation.started } else { self.clock }
    }

    fn follow(&mut self, marks: Vec<Mark>) -> Result<()> {
        if self.wanted == Wanted::Work {
            return Ok(());
        }
        for mark in marks {
            match mark {
                Mark::Turn { row, place, at } => {
                    let time = self.in_order(at.unwrap_or_default());
                    self.turns.start(&row, &place, time, at.is_some());
                }
                Mark::BackToOrdinal { ordinal, at } => {
                    let at = self.in_order(at);
                    self.turns.back_to_ordinal(ordinal, at);
                }
                Mark::BackByTurns { count, at } => {
                    let at = self.in_order(at);
                    self.turns.back_by(count, at);
                }
                Mark::CopiedFrom(session) => {
                    off::inherit(&self.workspace.env, &self.conversation.id, Some(&journal::id(&session)))?;
                    self.off = OffFilter::load(self.workspace, &self.conversation.id)?;
                }
                Mark::Entered(checkout) if self.conversation.checkouts.contains(&checkout) => {}
                Mark::Entered(checkout) => self.conversation.checkouts.push(checkout),
            }
        }
        Ok(())
    }

    fn store(&mut self, events: &mut Vec<Event>) -> Result<()> {
        for mut event in events.drain(..) {
            if self.wanted == Wanted::Work && !matches!(event.what, What::Edit { .. } | What::Command { .. })
            {
                continue;
            }
            let at = self.in_order(event.at);
            if event.at == Time::default() {
                event.at = at;
            }
            self.localise(&mut event.what);
            let is_opening = matches!(event.what, What::Request { .. } | What::Plan { .. });
            let is_old = self.conversation.transcript.stored_before.is_some_and(|time| event.at < time);
            let needs_fingerprint = is_opening || is_old || !self.awaited.is_empty();
            let fingerprint = needs_fingerprint.then(|| self.writer.fingerprint(&event.what)).flatten();
            let awaited = self.awaited.iter().position(|awaited| Some(awaited) == fingerprint.as_ref());
            match awaited.map(|index| self.awaited.remove(index)) {
                Some(_) if is_opening => self.off.turn_is_on(),
                Some(_) => {}
                None if self.off.admits(&mut event)? => {}
                None => continue,
            }
            event.at = at;
            let is_stored = awaited.is_some()
                || (is_old && (fingerprint.is_some() || self.conversation.host.habits().hooks_suffice));
            if is_opening {
                self.note_opening(&event, fingerprint, is_stored);
            }
            let is_wanted = self.wanted != Wanted::Shape || matches!(event.what, What::Title { .. });
            if is_wanted
                && !is_stored
                && jobs::is_own(self.workspace, self.conversation, &event)?
                && let Some(event) = self.writer.add(event)?
            {
                self.tally.events += 1;
                notice(self.workspace, self.conversation, &event)?;
            }
        }
        Ok(())
    }

    /// Adds what the conversation knows and a row does not.
    fn localise(&self, what: &mut What) {
        let conversation = &self.conversation;
        match what {
            What::Edit { path } => {
                let roots = conversation.checkouts.iter().chain(&conversation.former_folder);
                let shortest = roots
                    .filter_map(|root| Path::new(path).strip_prefix(root).ok())
                    .min_by_key(|rest| rest.as_os_str().len());
                if let Some(relative) = shortest {
                    *path = relative.to_string_lossy().into_owned();
                }
            }
            What::Request { origin, .. }
                if !conversation.host.habits().marks_scripted_rows && conversation.scripted_run =>
            {
                *origin = Origin::Scripted
            }
            _ => {}
        }
    }

    fn note_opening(&mut self, event: &Event, fingerprint: Option<String>, is_stored: bool) {
        let opening = Opening { id: event.id.clone(), fingerprint, at: event.at };
        if let (What::Request { origin, .. }, true) = (&event.what, is_stored) {
            let was_expected =
                event.what.fingerprint().is_some_and(|words| self.conversation.scheduled.contains(&words));
            if was_expected != (*origin == Origin::Scheduled) {
                self.turns.correct(opening.clone(), *origin);
            }
        }
        self.turns.open_with(opening);
    }

    /// `reached` is where the next pass goes on, if this one read on from the bookmark.
    pub fn finish(mut self, reached: Option<u64>) -> Result<Tally> {
        self.writer.flush()?;
        let journal_length = length(&journal::path(self.workspace, &self.conversation.id));
        let bookmark = &mut self.conversation.transcript;
        (bookmark.noticed, bookmark.awaited) = (journal_length, self.awaited);
        if let Some(reached) = reached {
            if bookmark.path.as_deref().is_some_and(|path| length(path) == reached) {
                bookmark.journal_offset = journal_length;
            }
            (bookmark.offset, bookmark.clock) = (reached, self.settled_clock);
        }
        self.turns.finish(self.workspace, self.conversation)?;
        Ok(self.tally)
    }
}
