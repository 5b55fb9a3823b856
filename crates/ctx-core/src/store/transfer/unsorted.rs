//! What could be either's when two clones part. It waits in a project of its own, which reaches neither.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::Workspace;
use crate::base::files;
use crate::base::project::{Project, Registry};

/// Exists until the user has been told, and holds the id of the unsorted project.
fn untold(workspace: &Workspace) -> PathBuf {
    workspace.store().join("unsorted")
}

pub(super) fn open(staying: &Workspace, leaving: &Workspace) -> Result<Project> {
    let project = staying.project.as_ref().context("only a project can be split")?;
    let unsorted = Registry::update(&staying.env, |registry| Ok(registry.unsorted(project).clone()))?;
    [staying, leaving].into_iter().try_for_each(|side| files::replace(&untold(side), &unsorted.id))?;
    Ok(unsorted)
}

/// Tells the user once on each side.
pub fn announce(workspace: &Workspace) -> Option<String> {
    let id = files::read_text(&untold(workspace)).ok()??;
    files::remove(&untold(workspace)).ok()?;
    let unsorted = Registry::load(&workspace.env).ok()?.projects.into_iter().find(|known| known.id == id)?;
    unsorted.is_unsorted().then(|| {
        format!(
            "two clones have parted, and notes or links that could be either's are set aside; to take them, run `ctx project attach {id}`"
        )
    })
}
