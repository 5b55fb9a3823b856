//! A conversation's journal: what the hooks saw, redacted, as versioned JSON Lines.

mod echoes;
mod event;
mod writer;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::Workspace;
use crate::base::{files, ids, lines};

pub use echoes::Echoes;
pub use event::{Event, Header, Origin, Todo, TodoStatus, VERSION, What};
pub use writer::JournalWriter;

const FOLDER: &str = "journals";

/// The id of a conversation, which is also that of its journal as a note.
pub fn id(session: &str) -> String {
    ids::hash(&["session", session])
}

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.store().join(FOLDER)
}

pub fn path(workspace: &Workspace, id: &str) -> PathBuf {
    path_in(&workspace.store(), id)
}

/// The same in the private store of any project.
pub fn path_in(store: &Path, id: &str) -> PathBuf {
    store.join(FOLDER).join(file_name(id))
}

pub fn file_name(id: &str) -> String {
    format!("{id}.jsonl")
}

pub fn header(path: &Path) -> Result<Header> {
    let mut header: Option<Header> = None;
    lines::forward(path, 0, |line| {
        header = line.and_then(|line| serde_json::from_slice(line).ok());
        ControlFlow::Break(())
    })?;
    let header = header.with_context(|| format!("{} is not a journal", path.display()))?;
    ensure!(header.journal <= VERSION, "{} was written by a newer ctx; upgrade ctx", path.display());
    Ok(header)
}

/// Visits the events from `offset` on, and returns the offset to go on from. A line torn by a crash is passed over.
pub fn read(path: &Path, offset: u64, visit: impl FnMut(Event)) -> Result<u64> {
    read_some(path, offset, usize::MAX, visit)
}

/// Like [`read`], but stops after about so many bytes.
pub fn read_some(path: &Path, offset: u64, mut bytes: usize, mut visit: impl FnMut(Event)) -> Result<u64> {
    lines::forward(path, offset, |line| {
        bytes = bytes.saturating_sub(line.map_or(0, <[u8]>::len));
        if let Some(event) =
            line.filter(|line| line.ends_with(b"\n")).and_then(|line| serde_json::from_slice(line).ok())
        {
            visit(event);
        }
        if bytes > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })
}

/// Replaces the journal in one step. `change` gets each event with its index. The caller holds the conversation's lock.
pub fn rewrite(path: &Path, change: impl Fn(usize, &mut Event)) -> Result<()> {
    files::replace_with(path, |file| {
        let (mut written, mut index) = (writeln!(file, "{}", serde_json::to_string(&header(path)?)?), 0);
        read(path, 0, |mut event| {
            change(index, &mut event);
            index += 1;
            if written.is_ok() {
                written = serde_json::to_writer(&mut *file, &event)
                    .map_err(Into::into)
                    .and_then(|()| file.write_all(b"\n"));
            }
        })?;
        Ok(written?)
    })
}

/// When the last event happened.
pub fn last_activity(path: &Path) -> Option<crate::Time> {
    lines::backward(path, 1 << 20, |line| serde_json::from_slice::<Event>(line).ok()).map(|event| event.at)
}
