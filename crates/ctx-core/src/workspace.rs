//! A folder seen as ctx sees it: its project or the ambient scope, its worktree and its settings.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Env;
use crate::config::Config;
use crate::git::Repo;
use crate::project::{Project, Registry};

#[derive(Clone, Debug)]
pub struct Workspace {
    pub env: Env,
    /// `None` in the ambient scope.
    pub project: Option<Project>,
    /// The worktree, the project's folder, or in the ambient scope the working folder. Canonical.
    pub root: PathBuf,
    pub repo: Option<Repo>,
    pub config: Config,
}

impl Workspace {
    pub fn open(env: &Env) -> Result<Self> {
        // An imported conversation may have happened in a folder that is gone.
        let cwd = env.cwd.canonicalize().unwrap_or_else(|_| env.cwd.clone());
        let registry = Registry::load(env)?;
        let folder_project = registry.folder_project(&cwd);
        let is_nearer =
            |repo: &Repo| folder_project.is_none_or(|project| repo.worktree.starts_with(&project.root));
        let repo = Repo::discover(&cwd).filter(is_nearer);
        let (project, root) = match (&repo, folder_project) {
            (Some(repo), _) => (Some(registry.repo_project(env, repo)?), repo.worktree.clone()),
            (None, Some(project)) => (Some(project.clone()), project.root.clone()),
            (None, None) => (None, cwd.clone()),
        };
        let config = Config::load(env, project.as_ref().map(|_| root.as_path()))?;
        Ok(Self { env: env.at(cwd), project, root, repo, config })
    }

    /// `None`, with nothing registered or written, where the user has switched ctx off.
    pub fn open_if_on(env: &Env) -> Result<Option<Self>> {
        let is_on =
            Config::load(env, None)?.is_on_in(&env.cwd.canonicalize().unwrap_or_else(|_| env.cwd.clone()));
        is_on.then(|| Self::open(env)).transpose()
    }

    /// Another registered project, even if its folder is gone.
    pub fn of_project(env: &Env, project: &Project) -> Result<Self> {
        let root = project.root.clone();
        let repo = Repo::discover(&root).filter(|repo| project.git_dirs.contains(&repo.common_dir));
        Ok(Self {
            env: env.at(&root),
            project: Some(project.clone()),
            config: Config::load(env, Some(&root))?,
            root,
            repo,
        })
    }

    pub fn id(&self) -> &str {
        self.project.as_ref().map_or("ambient", |project| &project.id)
    }

    pub fn name(&self) -> &str {
        self.project.as_ref().map_or("ambient", |project| &project.name)
    }

    /// The private notes of this project or of the ambient scope.
    pub fn store(&self) -> PathBuf {
        self.project
            .as_ref()
            .map_or_else(|| self.env.store.join("ambient"), |project| project.store(&self.env))
    }

    pub fn cache(&self) -> PathBuf {
        self.env.cache().join("projects").join(self.id())
    }

    pub fn branch(&self) -> Option<String> {
        self.repo.as_ref()?.branch()
    }

    /// The path as users know it: from the root if it is inside, else whole.
    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned()
    }
}
