//! Which project a checkout belongs to. When in doubt, two are kept apart.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::checkout::{arrived_by, born};
use super::{Checkout, Parting, Project, Registry, Transfer};
use crate::base::git::Repo;
use crate::base::{files, ids};
use crate::{Env, Time};

impl Registry {
    /// The repository's project, registered on first sight. Git runs only if a checkout is new or its settings have changed.
    pub fn repo_project(&mut self, env: &Env, repo: &Repo) -> Result<Project> {
        if let Some(project) = self.projects.iter().find(|project| project.knows(repo)) {
            return Ok(project.clone());
        }
        self.amend(env, |registry| {
            let index = registry.identify(env, repo);
            registry.projects[index].clone()
        })
    }

    /// Takes note of every checkout that has been replaced or given another remote.
    pub fn review_all(&mut self, env: &Env) -> Result<()> {
        if self.projects.iter().all(Project::is_current) {
            return Ok(());
        }
        self.amend(env, |registry| (0..registry.projects.len()).for_each(|index| registry.review(env, index)))
    }

    /// Notes a commit of a repository that had none when it was first seen.
    pub fn learn_origin(env: &Env, project: &Project, repo: &Repo) -> Result<()> {
        let Some(checkout) = project.checkout(repo).filter(|checkout| checkout.landmarks.is_empty()) else {
            return Ok(());
        };
        // Git writes this log with the first commit.
        let Some(head) = repo.common_dir.join("logs/HEAD").exists().then(|| repo.head()).flatten() else {
            return Ok(());
        };
        Self::update(env, |registry| {
            let all = registry.projects.iter_mut().flat_map(|project| &mut project.checkouts);
            all.filter(|known| known.id == checkout.id)
                .for_each(|known| known.landmarks = vec![head.clone()]);
            Ok(())
        })
    }

    /// Changes the stored registry and this copy; inside a sandbox, where the repository can still be read, only this copy.
    fn amend<T>(&mut self, env: &Env, change: impl Fn(&mut Self) -> T) -> Result<T> {
        match Self::update(env, |registry| Ok((change(registry), registry.clone()))) {
            Err(error) if files::is_read_only(&error) => Ok(change(self)),
            stored => stored.map(|(result, registry)| {
                *self = registry;
                result
            }),
        }
    }

    fn identify(&mut self, env: &Env, repo: &Repo) -> usize {
        let holder = |registry: &Self| {
            registry.projects.iter().position(|project| project.git_dirs.contains(&repo.common_dir))
        };
        if let Some(index) = holder(self) {
            self.review(env, index);
        }
        if holder(self).is_none() {
            let index = self.find_moved(repo).unwrap_or_else(|| self.admit(env, repo));
            self.review(env, index);
        }
        let index = holder(self).unwrap_or_else(|| self.admit(env, repo));
        self.note_worktree(index, repo);
        index
    }

    /// Looks again at the project's checkouts, and splits it if they no longer have one remote.
    fn review(&mut self, env: &Env, index: usize) {
        self.examine_old_entries(env, index);
        let all: Vec<_> = self.projects.iter().flat_map(|project| project.checkouts.clone()).collect();
        let project = &mut self.projects[index];
        for checkout in project.checkouts.iter_mut().filter(|known| known.has_changed()) {
            let is_another = |repo: &Repo| {
                !checkout.has_folder_of(repo) && all.iter().any(|other| other.has_folder_of(repo))
            };
            match Repo::at(&checkout.git_dir).filter(|repo| checkout.is_still(repo) && !is_another(repo)) {
                Some(repo) => checkout.refresh(&repo),
                // It keeps its marks, for it may have been moved out of the way.
                None => {
                    let taken = std::mem::take(&mut checkout.git_dir);
                    project.git_dirs.retain(|git_dir| *git_dir != taken);
                    checkout.replaced =
                        Some(arrived_by(&taken).map_or(env.now(), |time| time.min(env.now())));
                }
            }
        }
        while let Some(leaving) = self.projects[index].strays() {
            self.part(index, &leaving, Parting::default());
        }
        self.projects[index].settle_root();
    }

    /// Release 0.1.0 knew a checkout by its path alone.
    fn examine_old_entries(&mut self, env: &Env, index: usize) {
        let project = &mut self.projects[index];
        let first_used = born(&project.store(env)).map(Time::from);
        let mut newcomers = Vec::new();
        for repo in project.unexamined() {
            // A folder that is younger than the project and has another origin has taken the place of the project's own.
            let since = born(&repo.common_dir).map(Time::from).filter(|born| {
                // A restored copy is young too, but git's log says when it began.
                let is_copy =
                    |used: Time| repo.began().is_some_and(|began| began.timestamp() < used.timestamp());
                first_used.is_some_and(|used| used < *born && !is_copy(used))
            });
            let is_other = || {
                project
                    .origin
                    .as_ref()
                    .is_some_and(|origin| !old_origins(&repo, repo.root_commit()).contains(origin))
            };
            let mut checkout = Checkout::examine(&repo);
            checkout.is_inherited = true;
            if project.git_dirs.len() == 1 && since.is_some() && is_other() {
                newcomers.push((checkout.id.clone(), since));
            }
            project.checkouts.push(checkout);
        }
        for (id, since) in newcomers {
            self.part(index, &[id], Parting { since, ..Parting::default() });
        }
    }

    /// The project of the checkout that the repository was before it came to this place.
    fn find_moved(&mut self, repo: &Repo) -> Option<usize> {
        let find = |is_it: &dyn Fn(&Checkout) -> bool| {
            let mut projects = self.projects.iter().enumerate();
            projects.find_map(|(index, project)| Some((index, project.checkouts.iter().position(is_it)?)))
        };
        // While the original is still there, a copy is a checkout of its own.
        let has_left =
            |known: &Checkout| !Repo::at(&known.git_dir).is_some_and(|old| known.has_folder_of(&old));
        let (index, at) = find(&|known| known.has_folder_of(repo))
            .or_else(|| find(&|known| known.was_copied_to(repo) && has_left(known)))?;
        let project = &mut self.projects[index];
        let checkout = &mut project.checkouts[at];
        project.git_dirs.retain(|git_dir| *git_dir != checkout.git_dir);
        project.git_dirs.push(repo.common_dir.clone());
        checkout.replaced = None;
        checkout.refresh(repo);
        if let Some(main) = repo.worktrees().remove("") {
            self.move_folder(index, at, String::new(), main);
        }
        Some(index)
    }

    /// Gives a checkout that is new to ctx to the project of its other clones, or of its folder, or to a new one.
    fn admit(&mut self, env: &Env, repo: &Repo) -> usize {
        let mut new = Checkout::examine(repo);
        new.folders.insert(repo.worktree_name(), repo.worktree.clone());
        // Another clone's remote may have been renamed since ctx last ran in it. A hook has no time to ask git about all.
        let address = repo.remote().ok().flatten();
        let name = address.as_deref().and_then(|address| address.rsplit('/').next());
        let mentions_it = |git_dir: &PathBuf| {
            let config = || files::read_text(&git_dir.join("config")).ok().flatten().unwrap_or_default();
            name.is_some_and(|name| config().contains(name))
        };
        for index in 0..self.projects.len() {
            let project = &self.projects[index];
            let had_it = project.checkouts.iter().any(|known| known.has_remote_of(&new));
            if !project.is_current() && (had_it || project.git_dirs.iter().any(mentions_it)) {
                self.review(env, index);
            }
        }
        let index = self.project_of_clones(repo, &new).or_else(|| self.project_of_folder(repo, new.root()));
        let index = index.unwrap_or_else(|| self.start(new.root()));
        let project = &mut self.projects[index];
        project.git_dirs.push(repo.common_dir.clone());
        project.checkouts.push(new);
        project.settle_root();
        index
    }

    fn project_of_clones(&mut self, repo: &Repo, new: &Checkout) -> Option<usize> {
        let is_clone = |known: &Checkout| {
            let has_ours = || Repo::at(&known.git_dir).is_some_and(|theirs| theirs.has_any(&new.landmarks));
            known.has_remote_of(new) && (repo.has_any(&known.landmarks) || has_ours())
        };
        if let Some(index) = self.projects.iter().position(|project| project.checkouts.iter().any(is_clone)) {
            return Some(index);
        }
        // Of a checkout that has gone since release 0.1.0 last saw it, only its origin is known.
        let is_gone =
            |old: &Project| old.checkouts.is_empty() && old.origin.is_some() && old.unexamined().is_empty();
        let origins = self.projects.iter().any(is_gone).then(|| old_origins(repo, new.landmarks.clone()))?;
        let is_it = |old: &Project| {
            old.origin.as_ref().is_some_and(|origin| origins.contains(origin)) && is_gone(old)
        };
        let index = self.projects.iter().position(is_it)?;
        let project = &mut self.projects[index];
        project.git_dirs.clear();
        let (project, from, to) = (project.id.clone(), project.root.clone(), new.root().to_owned());
        self.transfers.push(Transfer::Moved { project, from, to });
        Some(index)
    }

    /// A plain folder keeps its project when `git init` runs in it, and not when a clone takes its place.
    fn project_of_folder(&mut self, repo: &Repo, root: &Path) -> Option<usize> {
        let index = self.projects.iter().position(|project| project.is_plain() && project.root == root)?;
        if repo.was_cloned() {
            self.projects[index].root = replaced(root);
            return None;
        }
        Some(index)
    }

    fn note_worktree(&mut self, index: usize, repo: &Repo) {
        let checkouts = &self.projects[index].checkouts;
        if let Some(at) = checkouts.iter().position(|known| known.git_dir == repo.common_dir) {
            self.move_folder(index, at, repo.worktree_name(), repo.worktree.clone());
        }
    }

    fn move_folder(&mut self, index: usize, checkout: usize, name: String, to: PathBuf) {
        let project = &mut self.projects[index];
        let from = project.checkouts[checkout].folders.insert(name, to.clone());
        if let Some(from) = from.filter(|from| *from != to) {
            // What another of its checkouts did at that path is set aside, until that one turns up.
            for (_, other) in project.checkouts.iter_mut().enumerate().filter(|(at, _)| *at != checkout) {
                for folder in other.folders.values_mut().filter(|folder| **folder == to) {
                    *folder = format!("{} ({})", to.display(), other.id).into();
                    let (project, from, to) = (project.id.clone(), to.clone(), folder.clone());
                    self.transfers.push(Transfer::Moved { project, from, to });
                }
            }
            if project.root == from {
                project.root = to.clone();
            }
            self.transfers.push(Transfer::Moved { project: project.id.clone(), from, to });
        }
    }

    /// Adds a project that is named after its folder.
    pub fn start(&mut self, root: &Path) -> usize {
        let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
        self.projects.push(Project { id: ids::random(), name, root: root.to_owned(), ..Project::default() });
        self.projects.len() - 1
    }

    /// Makes a new project of some of a project's checkouts, and returns its index. Their history follows.
    pub fn part(&mut self, index: usize, checkouts: &[String], parting: Parting) -> usize {
        let old = &mut self.projects[index];
        let leaving: Vec<_> = old.checkouts.extract_if(.., |known| checkouts.contains(&known.id)).collect();
        let is_leaving = |git_dir: &mut PathBuf| leaving.iter().any(|known| known.git_dir == *git_dir);
        let git_dirs = old.git_dirs.extract_if(.., is_leaving).collect();
        let (from, root) = (old.id.clone(), leaving.first().map_or(&*old.root, Checkout::root).to_owned());
        if old.checkouts.is_empty() {
            (old.root, old.origin) = (replaced(&old.root), None);
        }
        old.settle_root();
        let index = self.start(&root);
        let new = &mut self.projects[index];
        (new.git_dirs, new.checkouts) = (git_dirs, leaving);
        new.settle_root();
        self.transfers.push(Transfer::Parted { from, to: new.id.clone(), parting });
        index
    }
}

impl Project {
    fn knows(&self, repo: &Repo) -> bool {
        let has_worktree =
            |known: &Checkout| known.folders.get(&repo.worktree_name()) == Some(&repo.worktree);
        self.checkout(repo).is_some_and(has_worktree) && self.is_current()
    }

    /// Whether the repository is one of its own, and not another in the same place.
    pub fn owns(&self, repo: &Repo) -> bool {
        self.git_dirs.contains(&repo.common_dir)
            && self.checkout(repo).is_none_or(|known| known.is_still(repo))
    }

    fn is_current(&self) -> bool {
        !self.checkouts.iter().any(Checkout::has_changed) && self.unexamined().is_empty()
    }

    fn unexamined(&self) -> Vec<Repo> {
        let is_new = |git_dir: &&PathBuf| self.checkouts.iter().all(|known| known.git_dir != **git_dir);
        self.git_dirs.iter().filter(is_new).filter_map(|git_dir| Repo::at(git_dir)).collect()
    }

    /// The oldest checkout that is still there.
    fn first_present(&self) -> Option<&Checkout> {
        self.checkouts.iter().find(|known| Repo::at(&known.git_dir).is_some())
    }

    /// A group of checkouts whose remote is no longer that of the oldest.
    fn strays(&self) -> Option<Vec<String>> {
        let keeper = self.first_present().or(self.checkouts.first())?;
        let goes_with = |one: &Checkout, other: &Checkout| one.id == other.id || one.has_remote_of(other);
        let stray = self.checkouts.iter().find(|known| !goes_with(known, keeper))?;
        Some(
            self.checkouts
                .iter()
                .filter(|known| goes_with(known, stray))
                .map(|known| known.id.clone())
                .collect(),
        )
    }

    /// Its folder must never be one that another repository has taken.
    fn settle_root(&mut self) {
        let Some(known) = self.first_present().or(self.checkouts.first()) else { return };
        let is_displaced = known.git_dir.as_os_str().is_empty();
        // A repository whose git folder lies elsewhere may not yet have been seen in its worktree.
        if !known.folders.is_empty() {
            self.root = if is_displaced { replaced(known.root()) } else { known.root().to_owned() };
        }
    }
}

/// Stands for a folder whose path now belongs to something else.
pub fn replaced(root: &Path) -> PathBuf {
    format!("{} (replaced)", root.display()).into()
}

/// The hash of the remote and the root commit that release 0.1.0 kept, for each commit that may be the root.
fn old_origins(repo: &Repo, roots: impl IntoIterator<Item = String>) -> Vec<String> {
    let Some(remote) = repo.line(["ls-remote", "--get-url"]) else { return Vec::new() };
    let address = remote.rsplit("://").next().and_then(|rest| rest.rsplit('@').next()).unwrap_or_default();
    let address = address.trim_end_matches('/').trim_end_matches(".git").replace(':', "/");
    roots.into_iter().map(|root| ids::hash(&[&address, &root])).collect()
}
