//! Takes history to where the registry says that it now belongs. Every step can be done twice, so the next process
//! finishes what a stopped one began.

mod parting;
pub mod unsorted;

use std::path::Path;

use anyhow::Result;

use crate::base::config::Config;
use crate::base::project::{Registry, Transfer};
use crate::base::{files, ids};
use crate::store::journal;
use crate::store::thread::{self, Thread, recent};
use crate::{Env, Workspace};

impl Workspace {
    /// The workspace of the working folder, with all of its history in place.
    pub fn open(env: &Env) -> Result<Self> {
        Self::open_with(env, Config::load(env)?)
    }

    /// `None`, with nothing registered or written, where the user has switched ctx off.
    pub fn open_if_on(env: &Env) -> Result<Option<Self>> {
        let config = Config::load(env)?;
        if Self::is_off(env, &config) {
            return Ok(None);
        }
        Ok(Some(Self::open_with(env, config)?).filter(|workspace| workspace.off_folder().is_none()))
    }

    fn open_with(env: &Env, config: Config) -> Result<Self> {
        let mut registry = Registry::load(env)?;
        let mut workspace = Self::locate(env, &mut registry, config)?;
        let concerns_it = |transfer: &Transfer| match transfer {
            Transfer::Moved { project, .. } => project == workspace.id(),
            Transfer::Parted { from, to, .. } => from == workspace.id() || to == workspace.id(),
        };
        if registry.transfers.iter().any(concerns_it) {
            finish(env, &registry)?;
            // Its links may have gone with the other side.
            let settled = Registry::load(env)?.projects.into_iter().find(|known| known.id == workspace.id());
            if let Some((own, settled)) = workspace.project.as_mut().zip(settled) {
                own.links = settled.links;
            }
        }
        Ok(workspace)
    }
}

/// Carries out the registry's waiting transfers. Inside a sandbox they are left to the next hook.
pub fn finish(env: &Env, registry: &Registry) -> Result<()> {
    if registry.transfers.is_empty() {
        return Ok(());
    }
    let finish = || {
        let _lock = files::lock(&env.store.join("projects"))?;
        let registry = Registry::load(env)?;
        for transfer in &registry.transfers {
            carry_out(env, &registry, transfer)?;
            Registry::update(env, |registry| {
                registry.transfers.remove(0);
                Ok(())
            })?;
        }
        Ok(())
    };
    match finish() {
        Err(error) if files::is_read_only(&error) => Ok(()),
        finished => finished,
    }
}

fn carry_out(env: &Env, registry: &Registry, transfer: &Transfer) -> Result<()> {
    let workspace = |id: &str| {
        let project = registry.projects.iter().find(|project| project.id == id);
        project.map(|project| Workspace::of_project(env, project)).transpose()
    };
    match transfer {
        Transfer::Moved { project, from, to } => {
            workspace(project)?.map_or(Ok(()), |workspace| follow_move(&in_folder(&workspace, to), from))
        }
        Transfer::Parted { from, to, parting } => match (workspace(from)?, workspace(to)?) {
            (Some(from), Some(to)) => parting::carry_out(&from, &to, parting),
            _ => Ok(()),
        },
    }
}

fn in_folder(workspace: &Workspace, folder: &Path) -> Workspace {
    Workspace { root: folder.to_owned(), ..workspace.clone() }
}

/// Carries the threads and conversations of a folder that was moved over to the workspace's.
pub fn follow_move(workspace: &Workspace, from: &Path) -> Result<()> {
    if from == workspace.root {
        return Ok(());
    }
    // A worktree inside the folder has moved with it.
    let new_place = |folder: &Path| {
        let place: std::path::PathBuf =
            workspace.root.join(folder.strip_prefix(from).ok()?).components().collect();
        (folder == from || (!folder.exists() && place.exists())).then_some(place)
    };
    let mut recent = recent::conversations(&in_folder(workspace, from));
    recent.retain(|known| known.folder == from);
    for (thread, active) in thread::list(workspace).iter().rev() {
        let Some(place) = new_place(&thread.folder) else { continue };
        recent::note(&in_folder(workspace, &place), &thread.id, *active)?;
        Thread::update(workspace, &thread.id, |thread| thread.folder = place)?;
    }
    recent.iter().rev().try_for_each(|known| recent::note(workspace, &known.id, known.seen))?;
    // Another project may have been at the same path, as in a container.
    let is_own =
        |id: &str| journal::path(workspace, id).exists() || recent.iter().any(|known| known.id == id);
    thread::change_conversations(
        &workspace.env,
        |conversation| new_place(&conversation.folder).is_some() && is_own(&conversation.id),
        |conversation| {
            conversation.folder = new_place(&conversation.folder).unwrap_or(workspace.root.clone())
        },
    )?;
    // Whatever comes to the old path next must not be offered them.
    files::remove(&workspace.store().join("recent").join(ids::hash(&[&from.to_string_lossy()])))
}
