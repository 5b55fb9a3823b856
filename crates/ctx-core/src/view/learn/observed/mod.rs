//! Lessons that only the order of a conversation's events shows. What was seen is stated, and words are quoted.

mod fixes;
mod replies;
mod reverts;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ctx_text::{command, output};
use serde::{Deserialize, Serialize};

use super::lesson::LessonKind;
use crate::base::files;
use crate::state::digest::{self, commands::Run};
use crate::store::journal::{self, Event, What};
use crate::{Time, Workspace};

pub use fixes::Remedy;

/// Changes with what is observed.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");
/// A longer turn is read in parts, so that memory stays flat.
const TURN_EVENTS: usize = 2_000;
const KEPT: usize = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    pub at: Time,
    pub kind: LessonKind,
    /// What happened.
    pub seen: String,
    /// What the user or the agent said about it.
    pub quote: Option<String>,
    /// The same wherever the same thing happened, whatever was said.
    pub key: Option<String>,
    pub files: Vec<String>,
    pub remedy: Option<Remedy>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Observed {
    format: String,
    /// The journal's inode and length.
    stamp: (u64, u64),
    /// Oldest first.
    pub lessons: Vec<Observation>,
    /// The last time that all uncommitted work was thrown away.
    pub discarded: Option<Time>,
}

/// Beside the digests, because `forget` clears that folder whenever it changes a journal.
fn cache(workspace: &Workspace, conversation: &str) -> PathBuf {
    digest::cached::folder(workspace).join(format!("observed-{conversation}.json"))
}

fn stamp(journal: &Path) -> (u64, u64) {
    journal.metadata().map_or((0, 0), |metadata| (metadata.ino(), metadata.len()))
}

/// As [`current`] last left it, unless the journal has been rewritten since.
pub fn cached(workspace: &Workspace, conversation: &str) -> Observed {
    let is_sound = |known: &Observed| {
        known.format == FORMAT && known.stamp.0 == stamp(&journal::path(workspace, conversation)).0
    };
    files::read_json(&cache(workspace, conversation)).ok().flatten().filter(is_sound).unwrap_or_default()
}

/// Reads the journal only if it has changed.
pub fn current(workspace: &Workspace, conversation: &str) -> Observed {
    let (journal, known) = (journal::path(workspace, conversation), cached(workspace, conversation));
    if known.stamp == stamp(&journal) {
        return known;
    }
    let observed = read(&journal);
    // A journal that `forget` rewrote meanwhile must not be stored as it was.
    if observed.stamp.0 == stamp(&journal).0 {
        // Only a cache: a read-only store must not stop a reader.
        let json = serde_json::to_vec(&observed).unwrap_or_default();
        let _ = files::replace_unsynced(&cache(workspace, conversation), json);
    }
    observed
}

fn read(journal: &Path) -> Observed {
    let mut observed = Observed { format: FORMAT.to_owned(), stamp: stamp(journal), ..Observed::default() };
    let (mut fixes, mut reverts, mut replies) =
        (fixes::FixWatcher::default(), reverts::RevertWatcher::default(), replies::ReplyWatcher::default());
    let mut close = |turn: &mut Vec<Event>| {
        // What only the transcript knows arrives after what the hooks saw.
        turn.sort_by_key(|event| event.at);
        let lessons = &mut observed.lessons;
        lessons.extend(fixes.watch(turn).into_iter().chain(reverts.watch(turn)).chain(replies.watch(turn)));
        lessons.drain(..lessons.len().saturating_sub(KEPT));
        turn.clear();
    };
    let mut turn = Vec::new();
    // The index reports a journal that cannot be read.
    let _ = journal::read(journal, 0, |event| {
        if matches!(event.what, What::Request { .. }) || turn.len() == TURN_EVENTS {
            close(&mut turn);
        }
        turn.push(event);
    });
    close(&mut turn);
    observed.lessons.sort_by_key(|lesson| lesson.at);
    Observed { discarded: reverts.discarded, ..observed }
}

/// A command as it ran. A test has passed only if its runner says so.
fn run_of(event: &Event) -> Option<Run> {
    let What::Command { command, ok, output } = &event.what else { return None };
    let ok = if command::is_test(command) { output::test_result(command, *ok, output) } else { *ok };
    Some(Run { at: event.at, command: command.clone(), ok, output: output.clone() })
}

/// "a.py, b.py and 3 more".
fn named(files: &[String]) -> String {
    const NAMED: usize = 3;
    let more = if files.len() > NAMED { format!(" and {} more", files.len() - NAMED) } else { String::new() };
    files[..files.len().min(NAMED)].join(", ") + &more
}
