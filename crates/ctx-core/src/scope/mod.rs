//! What belongs to the user rather than to one conversation: memories, shared notes, work items and projects.

mod memory;
pub mod projects;
mod share;
pub mod work;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use memory::{Remembered, memories, remember};
pub use share::{Published, Shared, publish, share};
pub(crate) use share::{copies, copy_id};

use crate::note::{self, Kind, Note, Scope};
use crate::{Env, Workspace, text};

/// The private folder of a scope.
pub fn store(workspace: &Workspace, scope: Scope) -> Result<PathBuf> {
    Ok(match scope {
        Scope::User => workspace.env.user_store(),
        Scope::Shared => workspace.env.shared_store(),
        Scope::Ambient => ambient(workspace).store(),
        Scope::Project if workspace.project.is_some() => workspace.store(),
        Scope::Project => bail!("this folder is in no project; make it one with `ctx project add`"),
    })
}

/// The ambient scope, wherever the workspace is.
pub fn ambient(workspace: &Workspace) -> Workspace {
    Workspace { project: None, repo: None, ..workspace.clone() }
}

/// Whether an agent runs the command, so that a model reads what it prints.
pub fn is_agent(env: &Env) -> bool {
    env.agent.session.is_some()
}

fn file_name(note: &Note) -> String {
    format!("{}-{}.md", text::slug(&note.title, 40), note.id).trim_start_matches('-').to_owned()
}

fn private_path(store: &Path, note: &Note) -> PathBuf {
    note::private_folder(store, note.kind).join(file_name(note))
}

/// The repository's folder for a kind of note, if it has one.
fn repo_folder(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Handoff => Some(".ctx/handoffs"),
        Kind::Plan => Some(".ctx/plans"),
        Kind::Work => Some(".ctx/work"),
        _ => None,
    }
}

/// Moves a file, also to another disk. If the old one cannot be removed, the new one does not stay.
fn move_file(workspace: &Workspace, from: &Path, to: &Path, text: &str) -> Result<()> {
    anyhow::ensure!(to.symlink_metadata().is_err(), "{} exists already", to.display());
    crate::files::replace_in(workspace, to, text)?;
    std::fs::remove_file(from).or_else(|error| {
        std::fs::remove_file(to)?;
        Err(anyhow::Error::new(error).context(format!("cannot move {}", from.display())))
    })
}
