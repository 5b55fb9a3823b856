//! Suggests the project that a piece of work belongs to.

use std::collections::HashSet;

use anyhow::Result;
use ctx_text::{text, words};

use crate::Workspace;
use crate::base::project::{Project, Registry};
use crate::base::{files, scope};
use crate::index::search::{self, Hit, Query};

/// Below this, by words or by meaning, a match is a coincidence.
const LEAST_FIT: f32 = 0.4;
/// How much of a README describes the project.
const README_START: usize = 2000;

#[derive(Clone, Debug)]
pub struct ProjectMatch {
    pub project: Project,
    pub reason: String,
}

/// The project that the words name, or whose notes or README fit them best. An agent hears only of its own project and
/// of those linked to it.
pub fn suggest(workspace: &Workspace, description: &str) -> Result<Option<ProjectMatch>> {
    let env = &workspace.env;
    let mut projects = Registry::load(env)?.projects;
    if scope::is_agent(env) {
        projects.retain(|project| {
            workspace
                .project
                .as_ref()
                .is_some_and(|own| own.id == project.id || own.links.contains(&project.id))
        });
    }
    if projects.is_empty() {
        return Ok(None);
    }
    let hits = search::search(
        workspace,
        &Query { all_projects: !scope::is_agent(env), limit: 30, ..Query::new(description) },
    )?;
    let terms: HashSet<_> = words::terms(description).into_iter().collect();
    let fit = |project: Project| {
        let is_its = |hit: &&Hit| {
            hit.origin == project.name
                && (hit.note.path.starts_with(&project.root) || hit.note.path.starts_with(project.store(env)))
        };
        let by_notes = hits.iter().filter(is_its).map(|hit| {
            let by_words =
                if hit.evidence.terms >= 2 || hit.evidence.exact { hit.evidence.share } else { 0.0 };
            (
                by_words.max(hit.evidence.cosine.unwrap_or(0.0)),
                format!("it has the note \"{}\"", text::summary(&hit.note.title, 60)),
            )
        });
        let name = words::terms(&project.name);
        let by_name = (!name.is_empty() && name.iter().all(|term| terms.contains(term)))
            .then(|| (0.9, "the item names it".to_owned()));
        let by_readme = (readme_share(&project, &terms), "its README uses the same words".to_owned());
        let (fit, reason) =
            by_notes.chain(by_name).chain([by_readme]).max_by(|one, other| one.0.total_cmp(&other.0))?;
        (fit >= LEAST_FIT).then_some((fit, ProjectMatch { project, reason }))
    };
    Ok(projects
        .into_iter()
        .filter_map(fit)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, best)| best))
}

fn readme_share(project: &Project, terms: &HashSet<String>) -> f32 {
    let readme = files::inside(&project.root, "README.md")
        .and_then(|path| files::read_text(&path))
        .ok()
        .flatten()
        .unwrap_or_default();
    let known: HashSet<_> =
        words::terms(&readme[..readme.floor_char_boundary(README_START)]).into_iter().collect();
    match terms.intersection(&known).count() {
        0 | 1 => 0.0,
        // Every word counts the same here, so it must not outweigh a note that matches on rare ones.
        shared => 0.8 * shared as f32 / terms.len() as f32,
    }
}
