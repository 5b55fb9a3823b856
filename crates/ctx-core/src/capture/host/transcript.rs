//! Reads any agent's transcript as events.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::json::Object;
use super::{Rows, Usage};
use crate::Time;
use crate::base::host::Host;
use crate::base::lines;
use crate::store::journal::Event;

/// Whose transcript a file is, and where the conversation happened.
#[derive(Clone, Debug, Default)]
pub struct TranscriptHead {
    pub host: Host,
    pub session: String,
    pub cwd: PathBuf,
    pub branch: Option<String>,
    pub started: Time,
    /// The conversation whose history this one starts with.
    pub forked_from: Option<String>,
    /// If set, `session` names the parent, and only the work counts, not the talk.
    pub is_subagent: bool,
    /// A program began it, as with `claude -p`.
    pub scripted: bool,
}

/// What a row says of the conversation's shape. `row` is the same each time that the row is read.
#[derive(Clone, Debug)]
pub enum Mark {
    /// A turn starts. One that starts at the place of an earlier turn takes back that turn and all since.
    Turn {
        row: String,
        place: String,
        at: Option<Time>,
    },
    /// The turns from this position in the history on are taken back.
    BackToOrdinal {
        ordinal: u64,
        at: Time,
    },
    BackByTurns {
        count: u64,
        at: Time,
    },
    /// The history is a copy of this session's.
    CopiedFrom(String),
    /// The agent works in this checkout from here on.
    Entered(PathBuf),
}

/// `None` if the file holds no conversation.
pub fn origin(path: &Path) -> Result<Option<TranscriptHead>> {
    const OPENING_LINES: usize = 2_000;
    let (mut found, mut seen) = (None, 0);
    lines::forward(path, 0, |line| {
        let line = String::from_utf8_lossy(line.unwrap_or_default());
        found = Object::records(line.trim_start_matches('\u{feff}')).iter().find_map(|row| {
            // The first agents' rows have the fewest marks of their own.
            Host::ALL.iter().rev().find_map(|host| host.adapter().origin(row, path))
        });
        seen += 1;
        if found.is_some() || seen == OPENING_LINES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    Ok(found)
}

/// The tokens in the window at the last reply in the last `reach` bytes, unless a compaction has come since.
pub fn usage(host: Host, path: &Path, reach: u64) -> Option<Usage> {
    let adapter = host.adapter();
    let (marks, read) = (adapter.usage_marks(), |row: &Object| adapter.usage_in_row(row));
    lines::backward(path, reach, |line| {
        marks.iter().find(|mark| memchr::memmem::find(line, mark.as_bytes()).is_some())?;
        Object::records(&String::from_utf8_lossy(line)).iter().rev().find_map(read)
    })
    .filter(|(tokens, _window)| *tokens > 0)
}

/// Turns the lines of an agent's history into events.
pub struct TranscriptReader(Box<dyn Rows>);

impl TranscriptReader {
    /// With `skip_copied`, history that a fork copied from its parent is passed over.
    pub fn new(host: Host, cwd: &Path, skip_copied: bool) -> Self {
        Self(host.adapter().rows(cwd, skip_copied))
    }

    pub fn open(&mut self, transcript: &Path) {
        self.0.open(transcript);
    }

    /// An event from a row that has no time gets the default one.
    pub fn line(&mut self, line: &[u8], events: &mut Vec<Event>) {
        // The check for valid text is several times faster than the repair.
        let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
        for row in Object::records(line.trim_start_matches('\u{feff}')) {
            let at = row.text("timestamp").parse().unwrap_or_default();
            self.0.row(&row, at, events);
        }
    }

    pub fn take_marks(&mut self) -> Vec<Mark> {
        self.0.take_marks()
    }

    pub fn is_settled(&self) -> bool {
        self.0.is_settled()
    }

    pub fn finish(mut self, turn_is_over: bool, events: &mut Vec<Event>) {
        self.0.finish(turn_is_over, events);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_damage_to_a_row_makes_a_reader_panic() {
        let rows = [
            r#"{"parentUuid":null,"type":"user","timestamp":"2027-01-01T00:00:00Z","message":{"content":"héllo <system-reminder>x</system-reminder>"}}"#,
            r#"{"type":"assistant","timestamp":"2027-01-01T00:00:00Z","message":{"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"ls"}}]}}"#,
            r#"{"timestamp":"2027-01-01T00:00:00Z","type":"response_item","payload":{"type":"function_call","name":"shell","arguments":"{\"command\":[\"é\"]}"}}"#,
            r#"{"id":"1","timestamp":"2027-01-01T00:00:00Z","type":"gemini","content":"好","toolCalls":[{"name":"replace","status":"success"}]}"#,
            r#"{"type":"session.info","data":{"infoType":"fork","message":"Forked from \"é\" (a) as \"b\" (c)."},"id":"1"}"#,
            r#"{"type":"hook.start","data":{"hookType":"postToolUse","input":{"timestamp":1,"toolName":"bash","toolArgs":{"command":"ls"},"toolResult":{"textResultForLlm":"é\n<shellId: 0 completed with exit code 0>"}}}}"#,
        ];
        let mut random = fastrand::Rng::with_seed(7);
        let mut events = Vec::new();
        for host in Host::ALL {
            let mut reader = TranscriptReader::new(*host, Path::new("/app"), false);
            for _ in 0..3_000 {
                let mut line = [(); 2].map(|()| rows[random.usize(..rows.len())]).concat().into_bytes();
                let start = random.usize(..line.len());
                let end = random.usize(start..line.len().min(start + 40));
                line.splice(start..end, [*random.choice(b"\"{}[]\\,:\xff\xc3").unwrap()]);
                reader.line(&line, &mut events);
            }
        }
        assert!(events.len() > 100, "undamaged neighbours are still read");
    }
}
