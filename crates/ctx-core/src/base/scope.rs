//! The scopes that a note can be in, and their private folders.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ctx_code::Denied;

use crate::base::{denials, files};
use crate::{Env, Workspace};

ctx_text::named_enum!(Scope, "scope" { User = "user", Ambient = "ambient", Project = "project", Shared = "shared" });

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
    env.agent.is_present()
}

/// The workspace as an agent would see it, for text that is made to be given to one.
pub fn for_agent(workspace: &Workspace) -> Workspace {
    let mut workspace = workspace.clone();
    workspace.env.agent.is_caller = true;
    workspace
}

/// The files that agents' settings keep from them here.
pub fn denied(workspace: &Workspace) -> Result<Denied> {
    denials::of(&workspace.env, &workspace.root, workspace.repo.as_ref())
}

/// Refuses a path that is denied, by its own name or by that of the file behind it.
pub fn refuse_denied(workspace: &Workspace, denied: &Denied, path: &Path) -> Result<()> {
    let path = workspace.env.cwd.join(path);
    match denied.source(&path).or_else(|| denied.source(&files::resolve(&path))) {
        Some(source) => {
            bail!("{} is kept from agents by {}", workspace.relative(&path), workspace.relative(source))
        }
        None => Ok(()),
    }
}
