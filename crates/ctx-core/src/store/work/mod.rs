//! Work items: one evolving Markdown file each, in a project or in the ambient scope.

pub mod document;
mod faults;
pub mod schedule;
mod tracker;

use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use serde::Serialize;

use crate::base::project::Registry;
use crate::base::scope::{self, Scope};
use crate::base::{files, ids};
use crate::store::note::{self, Kind, Note, Source};
use crate::store::records::Records;
use crate::{Time, Workspace};

pub use document::Criterion;
pub use faults::Faults;
pub use schedule::today;
pub use tracker::Tracker;

pub use crate::store::note::WorkStatus;

/// A work item or a bead, and the project or ambient scope that it is in.
#[derive(Clone, Debug)]
pub struct Work {
    pub note: Note,
    pub home: Workspace,
}

/// What `--json` gives for a work item.
#[derive(Debug, Serialize)]
pub struct WorkListing<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub status: WorkStatus,
    pub project: &'a str,
    pub path: &'a PathBuf,
    pub date: Option<Time>,
    pub parent: Option<&'a str>,
    pub due: Option<NaiveDate>,
    pub every: Option<&'a str>,
    pub acceptance: Vec<Criterion>,
}

impl Work {
    pub fn status(&self) -> WorkStatus {
        WorkStatus::of(&self.note)
    }

    pub fn field(&self, key: &str) -> Option<&str> {
        self.note.fields.get(key).map(String::as_str)
    }

    pub fn due(&self) -> Option<NaiveDate> {
        due_day(&self.note)
    }

    pub fn criteria(&self) -> Vec<Criterion> {
        document::criteria(&self.note.text)
    }

    /// "2 of 3 met", if it has acceptance criteria.
    pub fn progress(&self) -> Option<String> {
        let criteria = self.criteria();
        let met = criteria.iter().filter(|criterion| criterion.met).count();
        (!criteria.is_empty()).then(|| format!("{met} of {} met", criteria.len()))
    }

    pub fn is_private(&self) -> bool {
        self.note.path.starts_with(&self.home.env.store)
    }

    /// The items in the same place that name this one as their parent.
    pub fn children(&self) -> Vec<Work> {
        let mut works = read(&self.home, &mut Faults::default());
        works.retain(|work| work.field("parent") == Some(&self.note.id));
        works
    }

    pub fn listing(&self) -> WorkListing<'_> {
        let Note { id, title, path, date, .. } = &self.note;
        WorkListing {
            id,
            title,
            status: self.status(),
            project: self.home.name(),
            path,
            date: *date,
            parent: self.field("parent"),
            due: self.due(),
            every: self.field("every"),
            acceptance: self.criteria(),
        }
    }
}

/// The work of this project and of the ambient scope, or of every project, the most pressing first.
pub fn list(workspace: &Workspace, all_projects: bool) -> Result<(Vec<Work>, Faults)> {
    let mut homes = near(workspace);
    homes.extend(others(workspace, |_| all_projects)?);
    let mut faults = Faults::default();
    let mut works: Vec<_> = homes.iter().flat_map(|home| read(home, &mut faults)).collect();
    works.sort_by_cached_key(|work| {
        (work.status().is_finished(), work.due().unwrap_or(NaiveDate::MAX), work.status(), work.note.date)
    });
    Ok((works, faults))
}

/// The unfinished work of this project and of the ambient scope that is due today or overdue, earliest first. The day is
/// in `fields["due"]`. It runs in a hook, so it parses only files that have a due date, and leaves beads out.
pub fn due(workspace: &Workspace) -> Vec<Note> {
    let mut notes = Vec::new();
    for home in near(workspace) {
        let in_repo = crate::store::note::repo_folder(Kind::Work).filter(|_| home.project.is_some());
        let folders = in_repo.and_then(|folder| files::inside(&home.root, folder).ok());
        let folders = folders.into_iter().chain([note::private_folder(&home.store(), Kind::Work)]);
        let is_dated = |path: &PathBuf| {
            let is_note = path
                .symlink_metadata()
                .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= note::SIZE_LIMIT);
            is_note
                && files::read_text(path)
                    .ok()
                    .flatten()
                    .is_some_and(|text| text.to_ascii_lowercase().contains("\ndue:"))
        };
        let paths = folders.flat_map(|folder| files::list(&folder, "md")).filter(is_dated);
        let sources = paths.map(|path| Source { path, kind: Kind::Work, scope: Scope::Project });
        let mut found: Vec<_> =
            sources.flat_map(|source| note::read(&home, &source).unwrap_or_default()).collect();
        found.retain(|note| {
            !WorkStatus::of(note).is_finished() && due_day(note).is_some_and(|day| day <= today(&home.env))
        });
        notes.extend(remembered(&home, found));
    }
    notes.sort_by_cached_key(due_day);
    notes
}

/// A work item or a bead of this project, the ambient scope or a linked project, by its id, the start of its id or its path.
pub fn find(workspace: &Workspace, reference: &str) -> Result<Note> {
    Ok(locate(workspace, reference, false)?.note)
}

/// Like [`find`], with where it is, and if need be in every project.
pub fn locate(workspace: &Workspace, reference: &str, all_projects: bool) -> Result<Work> {
    let mut faults = Faults::default();
    let near: Vec<_> = near(workspace).iter().flat_map(|home| read(home, &mut faults)).collect();
    if let Some(work) = pick(workspace, near, reference)? {
        return Ok(work);
    }
    let is_linked =
        |id: &String| workspace.project.as_ref().is_some_and(|project| project.links.contains(id));
    let far = others(workspace, |id| all_projects || is_linked(id))?;
    let far = far.iter().flat_map(|home| read(home, &mut Faults::default())).collect();
    match pick(workspace, far, reference)? {
        Some(work) => Ok(work),
        None => bail!("no work item has the id {reference}; see `ctx work list`{faults}"),
    }
}

fn pick(workspace: &Workspace, works: Vec<Work>, reference: &str) -> Result<Option<Work>> {
    let path = workspace.env.cwd.join(reference).canonicalize().ok();
    let is_at_path = |work: &Work| path.is_some() && work.note.path.canonicalize().ok() == path;
    if let Some(work) = works.iter().find(|work| is_at_path(work)) {
        return Ok(Some(work.clone()));
    }
    let mut seen = std::collections::HashSet::new();
    let distinct = works.iter().filter(|work| seen.insert((work.home.id(), &work.note.id)));
    let Some(work) = ids::resolve(reference, distinct, |work| (&work.note.id, &work.note.title), |_| false)?
    else {
        return Ok(None);
    };
    let is_same = |other: &&Work| other.home.id() == work.home.id() && other.note.id == work.note.id;
    match works.iter().filter(is_same).collect::<Vec<_>>()[..] {
        [_] => Ok(Some(work.clone())),
        ref copies => bail!("{}", faults::copied(copies)),
    }
}

fn near(workspace: &Workspace) -> Vec<Workspace> {
    [workspace.clone()]
        .into_iter()
        .chain(workspace.project.as_ref().map(|_| scope::ambient(workspace)))
        .collect()
}

/// A project whose settings are broken does not hide the work of the rest.
fn others(workspace: &Workspace, is_wanted: impl Fn(&String) -> bool) -> Result<Vec<Workspace>> {
    let projects = Registry::load(&workspace.env)?.projects;
    let wanted = projects.iter().filter(|project| project.id != workspace.id() && is_wanted(&project.id));
    Ok(wanted.filter_map(|project| Workspace::of_project(&workspace.env, project).ok()).collect())
}

fn read(home: &Workspace, faults: &mut Faults) -> Vec<Work> {
    let mut notes = Vec::new();
    let is_item = |source: &Source| source.path.extension().is_none_or(|extension| extension != "jsonl");
    let sources = note::discover_kind(home, Kind::Work).into_iter().filter(is_item);
    let mut results: Vec<_> =
        sources.map(|source| note::read_with_faults(home, &source, &mut faults.0)).collect();
    if home.project.is_some() {
        results.extend(Tracker::find(home).transpose().map(|tracker| tracker?.read(faults)));
    }
    for result in results {
        match result {
            Ok(found) => notes.extend(found),
            Err(error) => faults.0.push(format!("{error:#}")),
        }
    }
    let works: Vec<_> =
        remembered(home, notes).into_iter().map(|note| Work { note, home: home.clone() }).collect();
    faults.add_copies(&works);
    works
}

/// Without what `forget` has hidden.
fn remembered(home: &Workspace, mut notes: Vec<Note>) -> Vec<Note> {
    if !notes.is_empty() {
        let records = Records::load(home);
        notes.retain(|note| !records.is_forgotten(&note.id));
    }
    notes
}

fn due_day(note: &Note) -> Option<NaiveDate> {
    Some(note::parse_date(note.fields.get("due")?)?.date_naive())
}
