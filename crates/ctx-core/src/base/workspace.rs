//! A folder seen as ctx sees it: its project or the ambient scope, its worktree and its settings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ctx_code::Worktree;

use crate::Env;
use crate::base::config::Config;
use crate::base::git::Repo;
use crate::base::project::{Project, Registry};
use crate::base::{denials, files, ids};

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
        Self::open_with(env, Config::load(env)?)
    }

    fn open_with(env: &Env, config: Config) -> Result<Self> {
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
        let config = if project.is_some() { config.with_repo(&root) } else { config };
        Ok(Self { env: env.at(cwd), project, root, repo, config })
    }

    /// `None`, with nothing registered or written, where the user has switched ctx off.
    pub fn open_if_on(env: &Env) -> Result<Option<Self>> {
        let config = Config::load(env)?;
        let is_on = config.is_on_in(&env.cwd.canonicalize().unwrap_or_else(|_| env.cwd.clone()));
        is_on.then(|| Self::open_with(env, config)).transpose()
    }

    /// Another registered project, even if its folder is gone.
    pub fn of_project(env: &Env, project: &Project) -> Result<Self> {
        let root = project.root.clone();
        let repo = Repo::discover(&root).filter(|repo| project.git_dirs.contains(&repo.common_dir));
        Ok(Self {
            env: env.at(&root),
            project: Some(project.clone()),
            config: Config::load(env)?.with_repo(&root),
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
        files::relative(&self.root, path)
    }

    /// Replaces a file of the worktree or of the private store.
    pub fn replace(&self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        files::replace_in(self.repo.as_ref().filter(|_| !path.starts_with(&self.env.store)), path, content)
    }

    /// What the code tools need of it. For an agent, that is without the files that are kept from agents.
    pub fn worktree(&self) -> Worktree {
        let denied = match self.env.agent.is_present() {
            true => denials::of(&self.env, &self.root, self.repo.as_ref()),
            false => Ok(Default::default()),
        };
        let problem = denied.as_ref().err().map(|error| format!("{error:#}"));
        Worktree {
            root: self.root.clone(),
            cwd: self.env.cwd.clone(),
            repo: self.repo.clone(),
            cache: self.cache().join("code").join(ids::hash(&[&self.root.to_string_lossy()])),
            private: self.env.store.clone(),
            excluded: self.config.pack_exclude.clone(),
            denied: denied.unwrap_or_default(),
            problem: problem.or(self.config.repo_problem.clone()),
        }
    }
}
