//! The scopes that a note can be in, and their private folders.

use std::path::PathBuf;

use anyhow::{Result, bail};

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
    env.agent.is_caller || env.agent.session.is_some()
}
