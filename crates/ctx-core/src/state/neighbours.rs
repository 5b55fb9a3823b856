//! The other live agents in a worktree, and the files that they have edited.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::Workspace;
use crate::base::host::Host;
use crate::base::{files, ids};
use crate::state::digest;
use crate::store::thread::{Conversation, Thread};

pub struct Neighbour {
    pub conversation: String,
    pub thread: Option<String>,
    pub host: Host,
    /// Those that it has not been seen to commit since.
    pub files: Vec<String>,
}

/// It holds an empty file for each conversation that has edited something, so that a hook finds them with one look.
fn folder(workspace: &Workspace) -> PathBuf {
    workspace.cache().join("editing").join(ids::hash(&[&workspace.root.to_string_lossy()]))
}

pub fn note_edit(workspace: &Workspace, conversation: &str) -> Result<()> {
    let mark = folder(workspace).join(conversation);
    if mark.exists() { Ok(()) } else { files::replace_unsynced(&mark, "") }
}

pub fn of(workspace: &Workspace, own: Option<&str>) -> Vec<Neighbour> {
    let neighbour = |mark: fs::DirEntry| {
        let id =
            mark.file_name().into_string().ok().filter(|id| ids::is_own(id) && Some(id.as_str()) != own)?;
        let live = Conversation::load(&workspace.env, &id).filter(|other| other.is_live(workspace.env.now()));
        let Some(other) = live else {
            let _ = fs::remove_file(mark.path());
            return None;
        };
        let digest = match other.thread.as_ref().and_then(|id| Thread::load(workspace, id).ok()?) {
            Some(thread) => digest::of_thread(workspace, &thread),
            None => digest::of_conversation(workspace, &id),
        };
        let digest = digest.ok()?;
        let committed = digest.commits.last().map(|commit| commit.at);
        let files = digest
            .own_files()
            .filter(|(_, edited)| Some(edited.last) > committed)
            .map(|(path, _)| path.clone());
        Some(Neighbour { conversation: id, thread: other.thread, host: other.host, files: files.collect() })
    };
    fs::read_dir(folder(workspace)).into_iter().flatten().flatten().filter_map(neighbour).collect()
}
