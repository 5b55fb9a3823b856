//! The registry of projects, which gives each repository or named folder its lasting id.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::Env;
use crate::base::git::Repo;
use crate::base::{files, ids};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    pub id: String,
    pub name: String,
    /// The main worktree, or the folder named with `project add`.
    pub root: PathBuf,
    /// Git's common folder in each known clone. Empty for a plain folder.
    pub git_dirs: Vec<PathBuf>,
    /// A hash of the remote and the root commit, by which a moved or second clone is known.
    pub origin: Option<String>,
    /// The ids of the projects whose notes may be recalled here.
    pub links: Vec<String>,
}

impl Project {
    pub fn store(&self, env: &Env) -> PathBuf {
        env.store.join("projects").join(&self.id)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Registry {
    version: u32,
    pub projects: Vec<Project>,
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
        Ok(registry?.unwrap_or(Self { version: VERSION, projects: Vec::new() }))
    }

    /// Changes the registry under its lock.
    pub fn update<T>(env: &Env, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = files::lock(&env.store)?;
        let mut registry = Self::load(env)?;
        let result = change(&mut registry)?;
        files::write_json(&path(env), &registry)?;
        Ok(result)
    }

    /// The innermost plain-folder project around a path.
    pub fn folder_project(&self, path: &Path) -> Option<&Project> {
        let around = self
            .projects
            .iter()
            .filter(|project| project.git_dirs.is_empty() && path.starts_with(&project.root));
        around.max_by_key(|project| project.root.as_os_str().len())
    }

    /// The repository's project, registered on first sight.
    pub fn repo_project(&self, env: &Env, repo: &Repo) -> Result<Project> {
        if let Some(project) =
            self.projects.iter().find(|project| project.git_dirs.contains(&repo.common_dir))
        {
            return Ok(project.clone());
        }
        let root = match repo.common_dir.parent() {
            Some(main_worktree) if repo.common_dir.ends_with(".git") => main_worktree.to_owned(),
            _ => repo.worktree.clone(),
        };
        let new = Project {
            id: ids::random(),
            name: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            root,
            git_dirs: vec![repo.common_dir.clone()],
            origin: origin(repo),
            links: Vec::new(),
        };
        match Self::update(env, |registry| Ok(registry.adopt(new.clone()))) {
            // Inside a sandbox the repository's own notes and code can still be read.
            Err(error) if files::is_read_only(&error) => Ok(new),
            registered => registered,
        }
    }

    fn adopt(&mut self, new: Project) -> Project {
        let git_dir = &new.git_dirs[0];
        let same = |known: &&mut Project| {
            known.git_dirs.contains(git_dir)
                || (known.origin.is_some() && known.origin == new.origin)
                || (known.git_dirs.is_empty() && known.root == new.root)
        };
        let Some(known) = self.projects.iter_mut().find(same) else {
            self.projects.push(new.clone());
            return new;
        };
        // A path that a clone has left may be taken by an unrelated repository.
        known.git_dirs.retain(|known_dir| known_dir != git_dir && known_dir.exists());
        known.git_dirs.push(git_dir.clone());
        if !known.root.exists() {
            known.root = new.root;
        }
        known.clone()
    }

    /// Notes the remote of a repository that had none, or no commit, when it was first seen.
    pub fn learn_origin(env: &Env, project: &Project, repo: &Repo) -> Result<()> {
        let has_remote = || {
            std::fs::read_to_string(repo.common_dir.join("config"))
                .is_ok_and(|text| text.contains("[remote "))
        };
        let Some(origin) = (project.origin.is_none() && has_remote()).then(|| origin(repo)).flatten() else {
            return Ok(());
        };
        Self::update(env, |registry| {
            if let Some(known) = registry.projects.iter_mut().find(|known| known.id == project.id) {
                known.origin = Some(origin);
            }
            Ok(())
        })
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

fn origin(repo: &Repo) -> Option<String> {
    let remote = repo.line(["ls-remote", "--get-url"]).filter(|url| url != "origin")?;
    let root_commit = repo.line(["rev-list", "--max-parents=0", "--first-parent", "HEAD"])?;
    // The same remote is spelled differently over SSH and HTTPS, and may hold a password.
    let address = remote.rsplit("://").next()?.rsplit('@').next()?.replace(':', "/");
    Some(ids::hash(&[address.trim_end_matches('/').trim_end_matches(".git"), &root_commit]))
}
