//! Naming, linking and forgetting projects.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::git::Repo;
use crate::note::Scope;
use crate::project::{Project, Registry};
use crate::{Env, Workspace, files, ids, text, thread};

/// A project by its name in any letter case, the start of its id, or its folder.
pub fn find(env: &Env, reference: &str) -> Result<Project> {
    let registry = Registry::load(env)?;
    let folder = env.cwd.join(reference).canonicalize().unwrap_or_else(|_| env.cwd.join(reference));
    let tests: [&dyn Fn(&Project) -> bool; 3] = [
        &|project| project.name.to_lowercase() == reference.to_lowercase(),
        &|project| reference.len() >= 3 && project.id.starts_with(reference),
        &|project| !reference.is_empty() && project.root == folder,
    ];
    for test in tests {
        match &registry.projects.iter().filter(|project| test(project)).collect::<Vec<_>>()[..] {
            [] => {}
            [project] => return Ok((*project).clone()),
            several => {
                let each: Vec<_> = several
                    .iter()
                    .map(|project| format!("{} ({})", project.id, project.root.display()))
                    .collect();
                bail!("several projects match {reference}; use an id: {}", each.join(", "));
            }
        }
    }
    // A worktree, or a repository that ctx has not run in yet.
    let unseen = (!reference.is_empty() && folder.join(".git").exists())
        .then(|| Workspace::open(&env.at(folder)))
        .transpose()?;
    unseen
        .and_then(|workspace| workspace.project)
        .with_context(|| format!("no project is called {reference}; see `ctx project list`"))
}

/// The project's workspace: the caller's own, which may be a second worktree, if it is the same project.
pub fn workspace(here: &Workspace, project: &Project) -> Result<Workspace> {
    if here.id() == project.id { Ok(here.clone()) } else { Workspace::of_project(&here.env, project) }
}

/// Makes a folder a project, or names the project that it is.
pub fn add(env: &Env, folder: &Path, name: Option<&str>) -> Result<Project> {
    let root =
        env.cwd.join(folder).canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    ensure!(root.is_dir(), "{} is not a folder", folder.display());
    if let Some(repo) = Repo::discover(&root).filter(|repo| repo.worktree == root) {
        let project = Registry::load(env)?.repo_project(env, &repo)?;
        return name.map_or(Ok(project.clone()), |name| rename(env, &project, name));
    }
    Registry::update(env, |registry| {
        let known = registry.projects.iter().position(|project| project.root == root);
        let index = known.unwrap_or_else(|| {
            let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
            registry.projects.push(Project { id: ids::random(), name, root, ..Project::default() });
            registry.projects.len() - 1
        });
        if let Some(name) = name {
            registry.projects[index].name = free_name(registry, &registry.projects[index].id, name)?;
        }
        Ok(registry.projects[index].clone())
    })
}

pub fn rename(env: &Env, project: &Project, name: &str) -> Result<Project> {
    Registry::update(env, |registry| {
        let name = free_name(registry, &project.id, name)?;
        let project = entry(registry, project)?;
        project.name = name;
        Ok(project.clone())
    })
}

/// Lets the notes of `other` be recalled in `project` and, if `both_ways`, the reverse.
pub fn link(env: &Env, project: &Project, other: &Project, both_ways: bool) -> Result<()> {
    ensure!(project.id != other.id, "{} cannot be linked to itself", project.name);
    Registry::update(env, |registry| {
        for (reader, read) in
            [(project, other), (other, project)].into_iter().take(if both_ways { 2 } else { 1 })
        {
            let links = &mut entry(registry, reader)?.links;
            if !links.contains(&read.id) {
                links.push(read.id.clone());
            }
        }
        Ok(())
    })
}

/// Removes the links both ways, and tells whether there was one.
pub fn unlink(env: &Env, project: &Project, other: &Project) -> Result<bool> {
    Registry::update(env, |registry| {
        let mut was_linked = false;
        for (reader, read) in [(project, other), (other, project)] {
            was_linked |= entry(registry, reader)?.links.extract_if(.., |id| *id == read.id).count() > 0;
        }
        Ok(was_linked)
    })
}

/// Erases the project's private notes, journals and index, and takes it off the list. Its own folder is not touched.
pub fn forget(env: &Env, project: &Project) -> Result<()> {
    // The id becomes a path to delete, and the registry can be edited by hand.
    let is_plain = !project.id.is_empty() && project.id.chars().all(|c| c.is_ascii_alphanumeric());
    ensure!(
        is_plain,
        "the id of {} is damaged; mend it in {}",
        project.name,
        env.store.join("projects.json").display()
    );
    let store = project.store(env);
    for journal in files::list(&store.join("journals"), "jsonl") {
        let id = journal.file_stem().unwrap_or_default().to_string_lossy();
        mark_forgotten(env, &id)?;
        thread::clear_words(env, &id)?;
    }
    Registry::update(env, |registry| {
        for folder in [store, env.cache().join("projects").join(&project.id)] {
            match std::fs::remove_dir_all(&folder) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(error).with_context(|| format!("cannot erase {}", folder.display()));
                }
                _ => {}
            }
        }
        registry.projects.retain(|known| known.id != project.id);
        registry.projects.iter_mut().for_each(|known| known.links.retain(|id| *id != project.id));
        Ok(())
    })?;
    files::sweep(&env.store, usize::MAX)
}

pub(crate) fn mark_forgotten(env: &Env, journal_id: &str) -> Result<()> {
    files::replace_unsynced(&tombstone(env, journal_id), "")
}

/// Whether a conversation, by its journal's id, was erased. No import or hook may bring it back.
pub fn was_forgotten(env: &Env, journal_id: &str) -> bool {
    tombstone(env, journal_id).exists()
}

/// It lies outside the project's store, because the project gets a new id if ctx runs there again.
fn tombstone(env: &Env, journal_id: &str) -> std::path::PathBuf {
    env.store.join("forgotten").join(journal_id)
}

fn entry<'a>(registry: &'a mut Registry, project: &Project) -> Result<&'a mut Project> {
    let known = registry.projects.iter_mut().find(|known| known.id == project.id);
    known.with_context(|| format!("{} is no longer a project; see `ctx project list`", project.name))
}

fn free_name(registry: &Registry, id: &str, name: &str) -> Result<String> {
    let name = text::one_line(&text::printable(name));
    ensure!((1..=80).contains(&name.chars().count()), "a project's name has 1 to 80 characters");
    ensure!(name.parse::<Scope>().is_err(), "{name} is the name of a scope; choose another");
    let is_taken = |other: &&Project| other.id != id && other.name.to_lowercase() == name.to_lowercase();
    if let Some(other) = registry.projects.iter().find(is_taken) {
        bail!("the project in {} is called {name} already; choose another name", other.root.display());
    }
    Ok(name)
}
