//! The registry of projects, which gives each repository or named folder its lasting id.

mod checkout;
mod identity;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::base::git::Repo;
use crate::{Env, Time};

pub use checkout::Checkout;
pub use identity::replaced;

const VERSION: u32 = 1;
const UNSORTED: &str = " (unsorted)";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    pub id: String,
    pub name: String,
    /// The main worktree, or the folder named with `project add`.
    pub root: PathBuf,
    /// Git's common folder in each known clone. Empty for a plain folder.
    pub git_dirs: Vec<PathBuf>,
    /// The clones that ctx has examined, the oldest first.
    pub checkouts: Vec<Checkout>,
    /// A hash of the remote and the root commit, in a project from release 0.1.0.
    pub origin: Option<String>,
    /// The ids of the projects whose notes may be recalled here.
    pub links: Vec<String>,
}

impl Project {
    pub fn store(&self, env: &Env) -> PathBuf {
        env.store.join("projects").join(&self.id)
    }

    /// Whether it is a folder that was named with `project add`, and no repository.
    pub fn is_plain(&self) -> bool {
        self.git_dirs.is_empty() && self.checkouts.is_empty()
    }

    /// Whether it has no folder, and only holds what could be either's when two clones parted.
    pub fn is_unsorted(&self) -> bool {
        self.is_plain() && self.root.to_string_lossy().ends_with(UNSORTED)
    }

    pub fn checkout(&self, repo: &Repo) -> Option<&Checkout> {
        self.checkouts.iter().find(|known| known.git_dir == repo.common_dir)
    }

    /// Every folder in which its conversations take place, or did.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.checkouts.iter().flat_map(|known| known.folders.values()).chain([&self.root])
    }
}

/// History that has yet to follow a change of the registry.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Transfer {
    Moved { project: String, from: PathBuf, to: PathBuf },
    Parted { from: String, to: String, parting: Parting },
}

/// A project that leaves another takes what happened in its folders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parting {
    /// What began before this stays.
    pub since: Option<Time>,
    /// These go too, wherever they happened.
    pub threads: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Registry {
    version: u32,
    pub projects: Vec<Project>,
    /// The oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transfers: Vec<Transfer>,
}

impl Registry {
    /// Every operation passes through here, so this is also where a store from a newer ctx is refused.
    pub fn load(env: &Env) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let registry = files::read_json::<Self>(&path(env));
        let version = match &registry {
            Ok(registry) => registry.as_ref().map(|registry| registry.version),
            Err(_) => files::read_json::<Versioned>(&path(env))?.map(|found| found.version),
        };
        if let Some(version) = version.filter(|version| *version > VERSION) {
            bail!(NewerStore { store: env.store.clone(), version });
        }
        Ok(registry?.unwrap_or(Self { version: VERSION, projects: Vec::new(), transfers: Vec::new() }))
    }

    /// Changes the registry under its lock.
    pub fn update<T>(env: &Env, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = files::lock(&env.store)?;
        let mut registry = Self::load(env)?;
        let result = change(&mut registry)?;
        files::write_json(&path(env), &registry)?;
        Ok(result)
    }

    /// The project for what could be this one's or a former clone's. It is added if need be.
    pub fn unsorted(&mut self, of: &Project) -> &mut Project {
        let root = PathBuf::from(format!("{}{UNSORTED}", of.root.display()));
        let index = self.projects.iter().position(|known| known.root == root).unwrap_or_else(|| {
            let index = self.start(&root);
            self.projects[index].name = format!("{}-unsorted", of.name);
            index
        });
        &mut self.projects[index]
    }

    /// The innermost plain-folder project around a path.
    pub fn folder_project(&self, path: &Path) -> Option<&Project> {
        let around =
            self.projects.iter().filter(|project| project.is_plain() && path.starts_with(&project.root));
        around.max_by_key(|project| project.root.as_os_str().len())
    }
}

/// The store was written by a later release, so nothing in it may be touched.
#[derive(Debug)]
pub struct NewerStore {
    store: PathBuf,
    version: u32,
}

impl std::fmt::Display for NewerStore {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (store, version) = (self.store.display(), self.version);
        write!(
            f,
            "{store} was written by a newer ctx (format {version}; this one reads {VERSION}); upgrade ctx"
        )
    }
}

fn path(env: &Env) -> PathBuf {
    env.store.join("projects.json")
}
