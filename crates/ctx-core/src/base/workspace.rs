//! A folder seen as ctx sees it: its project or the ambient scope, its worktree and its settings.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use ctx_code::Worktree;

use crate::base::config::Config;
use crate::base::git::Repo;
use crate::base::project::{self, Project, Registry};
use crate::base::{denials, files, ids};
use crate::{Env, Time};

#[derive(Clone, Debug)]
pub struct Workspace {
    pub env: Env,
    /// `None` in the ambient scope.
    pub project: Option<Project>,
    /// The worktree, the project's folder, or in the ambient scope the working folder. Canonical.
    pub root: PathBuf,
    pub repo: Option<Repo>,
    pub config: Config,
    /// The folder of the agent's own memory files, with which every note's path is compared.
    pub(crate) memory_folder: Looked<PathBuf>,
}

/// What is looked up once. A copy of the workspace, which may be for another folder or a later time, looks again.
#[derive(Debug, Default)]
pub(crate) struct Looked<T>(pub OnceLock<T>);

impl<T> Clone for Looked<T> {
    fn clone(&self) -> Self {
        Self(OnceLock::new())
    }
}

impl Workspace {
    /// The workspace of the working folder. [`Workspace::open`] also brings its history along.
    pub(crate) fn locate(env: &Env, registry: &mut Registry, config: Config) -> Result<Self> {
        // An imported conversation may have happened in a folder that is gone.
        let cwd = env.cwd.canonicalize().unwrap_or_else(|_| env.cwd.clone());
        let folder_project = registry.folder_project(&cwd).cloned();
        let is_nearer = |repo: &Repo| {
            folder_project.as_ref().is_none_or(|project| repo.worktree.starts_with(&project.root))
        };
        let repo = repo_around(env, &cwd).filter(is_nearer);
        let (project, root) = match (&repo, folder_project) {
            (Some(repo), _) => (Some(registry.repo_project(env, repo)?), repo.worktree.clone()),
            (None, Some(project)) => (Some(project.clone()), project.root.clone()),
            (None, None) => (None, cwd.clone()),
        };
        let config = if project.is_some() { config.with_repo(&root) } else { config };
        Ok(Self { env: env.at(cwd), project, root, repo, config, memory_folder: Looked::default() })
    }

    /// Whether ctx is off in the working folder, as far as can be told without its project.
    pub(crate) fn is_off(env: &Env, config: &Config) -> bool {
        let cwd = env.cwd.canonicalize().unwrap_or_else(|_| env.cwd.clone());
        let git_dirs = || Vec::from_iter(repo_around(env, &cwd).map(|repo| repo.common_dir));
        !config.enabled || config.off_in.iter().any(|off| reaches(off, &cwd, &git_dirs()))
    }

    /// The entry of `off_in` that switches ctx off here.
    pub fn off_folder(&self) -> Option<&Path> {
        self.config.off_in.iter().map(PathBuf::as_path).find(|off| self.is_reached_by(off))
    }

    /// Whether switching ctx off in that folder switches it off here.
    pub fn is_reached_by(&self, off: &Path) -> bool {
        let checkouts = self.project.iter().flat_map(|project| &project.checkouts);
        let present = checkouts.filter(|checkout| checkout.replaced.is_none());
        reaches(off, &self.env.cwd, &present.map(|checkout| checkout.git_dir.clone()).collect::<Vec<_>>())
    }

    /// Another registered project, even if its folder is gone.
    pub fn of_project(env: &Env, project: &Project) -> Result<Self> {
        let found = Repo::discover(&project.root);
        let repo = found.clone().filter(|repo| project.owns(repo));
        let is_taken = repo.is_none()
            && !project.is_plain()
            && found.is_some_and(|other| other.worktree == project.root);
        let root = if is_taken { project::replaced(&project.root) } else { project.root.clone() };
        Ok(Self {
            memory_folder: Looked::default(),
            env: env.at(&root),
            project: Some(project.clone()),
            config: Config::load(env)?.with_repo(&root),
            root,
            repo,
        })
    }

    /// Whether another project's repository was in this folder at that time. What was said here then is not this one's.
    pub fn was_anothers_at(&self, time: Time) -> Result<bool> {
        let others = Registry::load(&self.env)?.projects.into_iter().filter(|other| other.id != self.id());
        Ok(others.flat_map(|other| other.checkouts).any(|checkout| {
            checkout.replaced.is_some_and(|replaced| time < replaced)
                && checkout.folders.values().any(|folder| *folder == self.root)
        }))
    }

    pub fn id(&self) -> &str {
        self.project.as_ref().map_or("ambient", |project| &project.id)
    }

    pub fn name(&self) -> &str {
        self.project.as_ref().map_or("ambient", |project| &project.name)
    }

    /// The private notes of this project or of the ambient scope.
    pub fn store(&self) -> PathBuf {
        self.project.as_ref().map_or_else(|| self.env.ambient_store(), |project| project.store(&self.env))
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
        if path.starts_with(&self.env.store) {
            return files::replace(path, content);
        }
        let real = files::inside(&self.root, path).map_or(path.to_owned(), |path| files::resolve(&path));
        files::replace_in(self.repo.as_ref(), &real, content)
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

/// The repository of a canonical folder. One that keeps the home folder's dotfiles is not that of all that lies under it.
pub fn repo_around(env: &Env, folder: &Path) -> Option<Repo> {
    let repo = Repo::discover(folder)?;
    if repo.worktree == folder {
        return Some(repo);
    }
    let home = files::resolve(&env.user_home);
    (!(home.starts_with(&repo.worktree) && folder.starts_with(&home))).then_some(repo)
}

/// A folder that is off takes with it every checkout of the repositories in it, wherever that lies.
fn reaches(off: &Path, cwd: &Path, git_dirs: &[PathBuf]) -> bool {
    let is_checkout = |repo: Repo| repo.worktree == off && git_dirs.contains(&repo.common_dir);
    cwd.starts_with(off)
        || git_dirs.iter().any(|git_dir| git_dir.starts_with(off))
        || Repo::discover(off).is_some_and(is_checkout)
}
