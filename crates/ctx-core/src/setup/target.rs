//! Where an agent keeps its settings.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{receipt, registration};
use crate::Env;
use crate::base::host::Host;
use crate::base::workspace::repo_around;
use crate::capture::host::install::{Hooks, Obstacle};

/// One agent's settings: the user's, or those of a project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub host: Host,
    pub project: Option<PathBuf>,
}

impl Target {
    pub fn user(host: Host) -> Self {
        Self { host, project: None }
    }

    /// The project around the working folder.
    pub fn project(env: &Env, host: Host) -> Self {
        Self { host, project: Some(project_root(env)) }
    }

    /// Every target with a receipt, and those in effect here that hold ctx's hooks without one.
    pub fn installed(env: &Env) -> Result<Vec<Self>> {
        let mut targets: Vec<_> = receipt::load(env)?.into_iter().map(|receipt| receipt.target).collect();
        for &host in Host::ALL {
            let project = Some(Self::project(env, host)).filter(|project| !project.is_the_users(env));
            for target in [Self::user(host)].into_iter().chain(project) {
                if !targets.contains(&target) && target.has_hooks(env) {
                    targets.push(target);
                }
            }
        }
        Ok(targets)
    }

    /// The agents that have a settings folder or are on the search path.
    pub fn agents(env: &Env, search_path: &[PathBuf]) -> Vec<Host> {
        let is_present = |host: &Host| {
            Self::user(*host).folder(env).is_dir()
                || find_program(search_path, host.profile().program).is_some()
        };
        Host::ALL.iter().copied().filter(is_present).collect()
    }

    pub fn agent_name(&self) -> &'static str {
        self.host.profile().title
    }

    pub fn applies_here(&self, env: &Env) -> bool {
        self.project.as_ref().is_none_or(|root| *root == project_root(env))
    }

    /// In the home folder, a project's settings would be the user's own.
    pub fn is_the_users(&self, env: &Env) -> bool {
        self.project.as_ref().is_none_or(|root| env.user_home.canonicalize().is_ok_and(|home| home == *root))
    }

    /// The command that installs this target.
    pub fn init_command(&self) -> String {
        format!("ctx init{} --host {}", if self.project.is_some() { " --project" } else { "" }, self.host)
    }

    pub(super) fn folder(&self, env: &Env) -> PathBuf {
        match &self.project {
            Some(root) => root.join(self.host.profile().project_folder),
            None => env.home_of(self.host).to_owned(),
        }
    }

    pub(super) fn hooks_file(&self, env: &Env) -> PathBuf {
        let (Hooks::Listed { file, .. } | Hooks::OwnFile { file }) = self.host.installer().hooks();
        self.folder(env).join(file)
    }

    pub(super) fn obstacle(&self, env: &Env) -> Option<Obstacle> {
        self.host.installer().obstacle(env, &self.folder(env), &registration::registered(env, self))
    }

    pub(super) fn has_hooks(&self, env: &Env) -> bool {
        !registration::registered(env, self).is_empty()
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.agent_name())?;
        self.project.iter().try_for_each(|root| write!(f, " in {}", root.display()))
    }
}

pub(super) fn project_root(env: &Env) -> PathBuf {
    let cwd = env.cwd.canonicalize().unwrap_or_else(|_| env.cwd.clone());
    repo_around(env, &cwd).map_or(cwd, |repo| repo.worktree)
}

pub fn find_program(search_path: &[PathBuf], name: &str) -> Option<PathBuf> {
    search_path.iter().map(|folder| folder.join(name)).find(|path| is_executable(path))
}

pub(super) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Whether any agent that starts in the working folder runs the hooks.
pub fn is_installed(env: &Env) -> Result<bool> {
    Ok(Target::installed(env)?.iter().any(|target| target.applies_here(env)))
}
