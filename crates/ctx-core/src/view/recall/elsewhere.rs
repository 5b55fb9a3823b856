//! Related work in projects that are not linked to this one. Only the user hears of it.
//!
//! One sorted file holds the hashed terms of every project's latest subjects, so a prompt costs a few binary searches
//! however many projects there are, and no word of another project is read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use ctx_text::terms::Terms;
use ctx_text::text;

use crate::base::files;
use crate::base::project::{Project, Registry};
use crate::index::cache::{Filter, Index};
use crate::store::note::{self, Kind};
use crate::{Env, Workspace};

const NOTES: usize = 80;
/// How many projects one start brings up to date.
const PER_START: usize = 2;

/// A term, the project, the subject, and how many terms that subject has.
type SubjectTerm = [u32; 4];

fn folder(env: &Env) -> PathBuf {
    env.cache().join("subjects")
}

fn key(text: &str) -> u32 {
    ctx_text::terms::of_stem(text)
}

/// Replaces a project's part of the summary with the subjects of its newest notes.
pub fn publish(index: &Index) -> Result<()> {
    let workspace = index.workspace();
    let Some(project) = workspace.project.as_ref().filter(|_| !index.is_personal()) else { return Ok(()) };
    let mut own: Vec<SubjectTerm> = Vec::new();
    for note in index
        .notes(&Filter::default(), NOTES)?
        .iter()
        .filter(|note| !matches!(note.kind, Kind::Ledger | Kind::Memory))
    {
        for name in [&note.title].into_iter().chain(&note.stream) {
            let (terms, subject) = (Terms::of(name), key(name));
            own.extend(terms.iter().map(|term| [term, key(&project.id), subject, terms.len() as u32]));
        }
    }
    let folder = folder(&workspace.env);
    let _lock = files::lock(&folder)?;
    let bytes = files::read(&folder.join("terms"))?.unwrap_or_default();
    let others = bytes.as_chunks::<16>().0.iter().map(|entry| bytemuck::cast::<_, SubjectTerm>(*entry));
    own.extend(others.filter(|entry| entry[1] != key(&project.id)));
    own.sort_unstable();
    own.dedup();
    files::replace_unsynced(&folder.join("terms"), bytemuck::cast_slice::<_, u8>(&own))?;
    files::replace_unsynced(&folder.join(&project.id), "")
}

/// Publishes the other projects that were last worked on, if their notes are newer than their summary.
pub fn catch_up(workspace: &Workspace, deadline: Instant) -> Result<()> {
    let env = &workspace.env;
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let changed = |project: &Project| {
        let store = project.store(env);
        let folders = [
            store.join("journals"),
            note::private_folder(&store, Kind::Handoff),
            project.root.join(".ctx/handoffs"),
            store,
        ];
        let latest = folders.iter().filter_map(|folder| modified(folder)).max();
        latest.filter(|_| latest >= modified(&folder(env).join(&project.id)))
    };
    let projects = Registry::load(env)?.projects.into_iter().filter(|project| project.id != workspace.id());
    let mut stale: Vec<_> = projects.filter_map(|project| Some((changed(&project)?, project))).collect();
    stale.sort_by_key(|(changed, _)| std::cmp::Reverse(*changed));
    for (_, project) in
        stale.iter().filter(|(_, project)| workspace.config.is_on_in(&project.root)).take(PER_START)
    {
        // Another project's broken settings are no fault of this one's hook.
        let Ok(other) = Workspace::of_project(env, project) else { continue };
        if Instant::now() < deadline {
            let index = Index::open(&other)?;
            index.refresh_quickly(deadline, None)?;
            publish(&index)?;
        }
    }
    Ok(())
}

/// A notice for the user, the first time that a prompt here meets a subject of an unlinked project.
pub fn notice(workspace: &Workspace, prompt: &Terms) -> Result<Option<String>> {
    let env = &workspace.env;
    let Ok(file) = std::fs::File::open(folder(env).join("terms")) else { return Ok(None) };
    // SAFETY: the file is only ever replaced whole, never changed in place.
    let Ok(mapped) = (unsafe { memmap2::Mmap::map(&file) }) else { return Ok(None) };
    let Ok(entries) = bytemuck::try_cast_slice::<u8, SubjectTerm>(&mapped) else { return Ok(None) };
    let links = workspace.project.iter().flat_map(|project| &project.links);
    let near: Vec<_> = links.map(|id| key(id)).chain([key(workspace.id())]).collect();
    let mut shared = HashMap::<[u32; 3], usize>::new();
    for term in prompt.iter() {
        let holding = entries[entries.partition_point(|entry| entry[0] < term)..]
            .iter()
            .take_while(|entry| entry[0] == term);
        for [_, project, subject, size] in holding.filter(|entry| !near.contains(&entry[1])) {
            *shared.entry([*project, *subject, *size]).or_default() += 1;
        }
    }
    let is_close = |([.., size], count): &([u32; 3], usize)| {
        *count >= 2
            && 2 * count >= prompt.len().min(*size as usize)
            && 3 * count >= prompt.len().max(*size as usize)
    };
    let best = shared.into_iter().filter(is_close).max_by_key(|(subject, count)| (*count, *subject));
    let Some(([found, ..], _)) = best else { return Ok(None) };
    let Some(project) = Registry::load(env)?.projects.into_iter().find(|project| key(&project.id) == found)
    else {
        return Ok(None);
    };
    let marker = workspace.store().join("mentioned").join(&project.id);
    if marker.exists() || !workspace.config.is_on_in(&project.root) {
        return Ok(None);
    }
    files::replace_unsynced(&marker, "")?;
    let name = text::summary(&project.name, 60);
    Ok(Some(match workspace.project {
        Some(_) => {
            let argument = shlex::try_quote(&name).unwrap_or_default();
            format!(
                "the project {name} has related work; `ctx project link {argument}` lets it be recalled here"
            )
        }
        None => format!("the project {name} has related work; `ctx query --all-projects` finds it"),
    }))
}
