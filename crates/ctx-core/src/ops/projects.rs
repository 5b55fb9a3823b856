//! Naming, linking, splitting and forgetting projects.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ctx_text::text;

use crate::base::git::Repo;
use crate::base::project::{Parting, Project, Registry, Transfer};
use crate::base::scope::Scope;
use crate::base::signatures::SIGNATURES;
use crate::base::{files, ids};
use crate::store::{journal, thread, tombstone, transfer};
use crate::{Env, Time, Workspace};

/// Every project, once those whose checkouts have parted ways are split.
pub fn all(env: &Env) -> Result<Vec<Project>> {
    let mut registry = Registry::load(env)?;
    registry.review_all(env)?;
    if registry.transfers.is_empty() {
        return Ok(registry.projects);
    }
    transfer::finish(env, &registry)?;
    // Inside a sandbox nothing could be stored.
    let stored = Registry::load(env)?.projects;
    Ok(if stored.len() < registry.projects.len() { registry.projects } else { stored })
}

/// A project by its name in any letter case, the start of its id, or its folder.
pub fn find(env: &Env, reference: &str) -> Result<Project> {
    let folder = env.cwd.join(reference).canonicalize().unwrap_or_else(|_| env.cwd.join(reference));
    let is_named = |project: &Project| {
        project.name.to_lowercase() == reference.to_lowercase()
            || (!reference.is_empty() && project.root == folder)
    };
    let describe: fn(&Project) -> (&str, &str) =
        |project| (&project.id, project.root.to_str().unwrap_or_default());
    if let Some(project) =
        ids::resolve(reference, all(env)?, describe, is_named).context("several projects match")?
    {
        return Ok(project);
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
    if Repo::discover(&root).is_some_and(|repo| repo.worktree == root) {
        let project = Workspace::open(&env.at(&root))?.project.context("the repository has just gone")?;
        return name.map_or(Ok(project.clone()), |name| rename(env, &project, name));
    }
    Registry::update(env, |registry| {
        let known = registry.projects.iter().position(|project| project.root == root);
        let index = known.unwrap_or_else(|| registry.start(&root));
        if let Some(name) = name {
            registry.projects[index].name = free_name(registry, &registry.projects[index].id, name)?;
        }
        Ok(registry.projects[index].clone())
    })
}

/// Gives a project whose folder is gone the folder that it was moved to, or any project a clone that has its remote
/// again. The project that ctx has since taken that folder for is merged into it.
pub fn attach(env: &Env, project: &Project, folder: &Path) -> Result<Project> {
    let has_moved = !project.root.exists();
    let is_clone = || {
        let other = Workspace::open(&env.at(env.cwd.join(folder)))?.project.unwrap_or_default();
        anyhow::Ok(
            other.checkouts.iter().any(|one| project.checkouts.iter().any(|own| own.has_remote_of(one))),
        )
    };
    ensure!(
        has_moved || is_clone()?,
        "{} is still in {}; to share notes between two folders, use `ctx project link`",
        project.name,
        project.root.display()
    );
    let interim = add(env, folder, None)?;
    // What was set aside joins the folder's project, which stays what it is.
    if project.is_unsorted() {
        let mut joined = interim.clone();
        joined.links.extend(project.links.iter().cloned());
        let (moves, taker) =
            (moves(env, project, &interim)?, Workspace::open(&env.at(env.cwd.join(folder)))?);
        let taken: Vec<_> = moves.iter().map(|(_, to)| to.clone()).collect();
        let joined = merge(env, project, joined, moves)?;
        taken.iter().try_for_each(|path| taker.sign(path))?;
        project.links.iter().try_for_each(|other| taker.sign_link(other))?;
        return Ok(joined);
    }
    // It has been known again by itself.
    if interim.id == project.id {
        return Ok(interim);
    }
    let moves = moves(env, &interim, project)?;
    let mut moved = Project { id: project.id.clone(), name: project.name.clone(), ..interim.clone() };
    moved.links.extend(project.links.iter().cloned());
    if has_moved {
        let former = project.checkouts.first().map_or(&*project.root, |checkout| checkout.root());
        transfer::follow_move(&Workspace::of_project(env, &moved)?, former)?;
    } else {
        moved.root = project.root.clone();
        moved.git_dirs.splice(..0, project.git_dirs.iter().cloned());
        moved.checkouts.splice(..0, project.checkouts.iter().cloned());
    }
    merge(env, &interim, moved, moves)
}

/// Ends one project, whose files and links go to the other.
fn merge(env: &Env, ending: &Project, heir: Project, moves: Vec<(PathBuf, PathBuf)>) -> Result<Project> {
    Registry::update(env, |registry| {
        for (from, to) in moves {
            // Only a log can be there already, and the newer lines go last.
            let parts = [files::read(&to)?.unwrap_or_default(), files::read(&from)?.unwrap_or_default()];
            files::replace(&to, parts.concat())?;
            files::remove(&from)?;
        }
        remove_folders(env, ending)?;
        *entry(registry, &heir)? = heir.clone();
        registry.projects.retain(|known| known.id != ending.id);
        for Project { id, links, .. } in &mut registry.projects {
            links.iter_mut().filter(|link| **link == ending.id).for_each(|link| link.clone_from(&heir.id));
            links.retain(|link| link != id);
            links.sort();
            links.dedup();
        }
        entry(registry, &heir).cloned()
    })
}

/// Where each private file of one project goes in another's store. It refuses if a file would be lost.
fn moves(env: &Env, from: &Project, into: &Project) -> Result<Vec<(PathBuf, PathBuf)>> {
    [from, into].into_iter().try_for_each(|project| check_id(env, project))?;
    let (store, mut moves) = (from.store(env), Vec::new());
    for entry in walkdir::WalkDir::new(&store).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        let relative = entry.path().strip_prefix(&store)?;
        let to = into.store(env).join(relative);
        if relative.starts_with("recent") || relative.starts_with(SIGNATURES) || !to.exists() {
            moves.push((entry.into_path(), to));
            continue;
        }
        ensure!(
            files::read(entry.path())? == files::read(&to)?,
            "{} and {} differ; delete the one that you do not need, and run this again",
            entry.path().display(),
            to.display()
        );
    }
    Ok(moves)
}

/// Makes a folder a project of its own, out of the one that it was in, and returns both. The folder is a checkout, or any
/// folder inside a project's. With `since`, older history stays behind. The named threads go along in any case.
pub fn split(
    env: &Env,
    folder: &Path,
    since: Option<Time>,
    threads: &[String],
) -> Result<(Project, Project)> {
    let folder =
        env.cwd.join(folder).canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let repo = Repo::discover(&folder);
    // By way of the repository's own folder, since one in the home folder does not claim those under it.
    let old = Workspace::open(&env.at(repo.as_ref().map_or(&folder, |repo| &repo.worktree)))?;
    let project = old.project.as_ref().with_context(|| format!("{} is in no project", folder.display()))?;
    let find = |reference: &String| {
        let thread = thread::find(&old, reference)?.map(|thread| thread.id);
        thread.with_context(|| format!("{} has no thread {reference}; see `ctx ledger list`", project.name))
    };
    let parting = Parting { since, threads: threads.iter().map(find).collect::<Result<_>>()? };
    let checkout = repo.filter(|repo| repo.worktree == folder).and_then(|repo| project.checkout(&repo));
    let (new, registry) = Registry::update(env, |registry| {
        let index = registry.projects.iter().position(|known| known.id == project.id);
        let index = index.context("the project has just been forgotten")?;
        let new = if let Some(checkout) = checkout {
            ensure!(
                project.checkouts.len() > 1 || since.is_some(),
                "{} has no other checkout; to leave its older history behind, add --since DATE",
                project.name
            );
            registry.part(index, std::slice::from_ref(&checkout.id), parting)
        } else {
            let is_taken = registry.projects.iter().any(|known| known.root == folder);
            ensure!(!is_taken, "{} is a project of its own already", folder.display());
            let new = registry.start(&folder);
            let (from, to) = (project.id.clone(), registry.projects[new].id.clone());
            registry.transfers.push(Transfer::Parted { from, to, parting });
            new
        };
        Ok((registry.projects[new].clone(), registry.clone()))
    })?;
    transfer::finish(env, &registry)?;
    Ok((project.clone(), new))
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
    let here = Workspace::open(env)?;
    for (one, another) in [(project, other), (other, project)] {
        workspace(&here, one)?.sign_link(&another.id)?;
    }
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
    check_id(env, project)?;
    let store = project.store(env);
    let ids_in = |folder: &str, extension| -> Vec<String> {
        let paths = files::list(&store.join(folder), extension);
        paths.iter().filter_map(|path| Some(path.file_stem()?.to_string_lossy().into_owned())).collect()
    };
    let (journals, threads) = (ids_in("journals", "jsonl"), ids_in("threads", "json"));
    journals.iter().try_for_each(|id| tombstone::mark_forgotten(env, id))?;
    journals.iter().try_for_each(|id| journal::Echoes::forget(env, id))?;
    thread::clear_words(env, |conversation| {
        journals.contains(&conversation.id)
            || conversation.folder == project.root
            || conversation.thread.as_ref().is_some_and(|id| threads.contains(id))
    })?;
    Registry::update(env, |registry| {
        remove_folders(env, project)?;
        registry.projects.retain(|known| known.id != project.id);
        registry.projects.iter_mut().for_each(|known| known.links.retain(|id| *id != project.id));
        Ok(())
    })?;
    files::sweep(&env.store, usize::MAX)
}

/// The id becomes a path to delete, and the registry can be edited by hand.
fn check_id(env: &Env, project: &Project) -> Result<()> {
    let is_plain = !project.id.is_empty() && project.id.chars().all(|c| c.is_ascii_alphanumeric());
    let registry = env.store.join("projects.json");
    ensure!(is_plain, "the id of {} is damaged; mend it in {}", project.name, registry.display());
    Ok(())
}

fn remove_folders(env: &Env, project: &Project) -> Result<()> {
    for folder in [project.store(env), env.cache().join("projects").join(&project.id)] {
        match std::fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).with_context(|| format!("cannot erase {}", folder.display()));
            }
            _ => {}
        }
    }
    Ok(())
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
        let moved = format!(", or run `ctx project attach {}` where it has moved to", other.id);
        let moved = if other.root.exists() { "" } else { &moved };
        bail!("the project in {} is called {name} already; choose another name{moved}", other.root.display());
    }
    Ok(name)
}
