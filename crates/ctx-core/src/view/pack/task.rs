//! A bead or a work item as the subject of a pack.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ctx_text::{markdown, text};

use super::Packer;
use super::request::Task;
use crate::Workspace;
use crate::base::files;
use crate::base::scope;
use crate::index::search;
use crate::store::note::{self, Note};
use crate::store::work::{self, Faults, Tracker};

/// How many earlier notes on the task lend it their files.
const EARLIER_NOTES: usize = 10;
/// An epic is background, and must not drown the task.
const PARENT_CHARACTERS: usize = 400;

pub struct Assignment {
    pub id: String,
    /// Its title and acceptance criteria, for the reader.
    pub text: String,
    /// All of it and the start of its parent, for ranking.
    pub search_text: String,
    /// What earlier work on it changed.
    pub files: Vec<String>,
    /// Why the bead may not be as it stands now.
    pub fault: Option<String>,
}

pub fn load(packer: &Packer, task: &Task) -> Result<Assignment> {
    let workspace = &packer.workspace;
    let (note, parent, fault) = match task {
        Task::Bead(id) => {
            let (beads, faults) = beads(workspace, packer.in_hook)?;
            let note = find_bead(&beads, id, &faults)?.clone();
            let parent = beads.into_iter().find(|bead| note.fields.get("parent") == Some(&bead.id));
            (note, parent, faults.0.into_iter().next())
        }
        Task::Work(id) => {
            let note = work::find(&scope::for_agent(workspace), id)?;
            let parent = note.fields.get("parent").and_then(|parent| work::find(workspace, parent).ok());
            (note, parent, None)
        }
    };
    let criteria = section(&note, "acceptance");
    let mut search_text = format!("{}\n{criteria}\n{}", note.title, prose(&note));
    let mut text = note.title.clone();
    if !criteria.is_empty() {
        text += &format!(". Acceptance criteria: {}", text::one_line(&criteria));
    }
    if let Some(parent) = parent {
        text += &format!(" (part of {}: {})", parent.id, parent.title);
        search_text += &format!("\n{}\n{}", parent.title, text::clip(&prose(&parent), PARENT_CHARACTERS));
    }
    let files = [note.files.clone(), earlier_files(packer, &note.id)].concat();
    Ok(Assignment { id: note.id, text, search_text, files, fault })
}

/// The first bead whose whole id is in the prompt. Nothing is parsed unless a word of the prompt is some row's id.
pub fn named_in(workspace: &Workspace, prompt: &str, except: &[String]) -> Result<Option<String>> {
    let is_wanted = |word: &&str| {
        word.trim_matches('-').contains('-') && !except.iter().any(|packed| packed.eq_ignore_ascii_case(word))
    };
    let mut words: Vec<_> =
        id_words(prompt).filter(is_wanted).take(200).map(str::to_ascii_lowercase).collect();
    let Some(path) = (!words.is_empty()).then(|| beads_file(workspace)).flatten() else { return Ok(None) };
    let rows = files::read(&path)?.unwrap_or_default();
    let ids: Vec<_> = memchr::memmem::find_iter(&rows, b"\"id\"")
        .filter_map(|at| rows[at + 4..].split(|byte| *byte == b'"').nth(1))
        .collect();
    words.retain(|word| ids.iter().any(|id| id.eq_ignore_ascii_case(word.as_bytes())));
    let beads = if words.is_empty() {
        Vec::new()
    } else {
        beads(workspace, true).map(|(beads, _)| beads).unwrap_or_default()
    };
    let bead = words.iter().find_map(|word| beads.iter().find(|bead| bead.id.eq_ignore_ascii_case(word)));
    Ok(bead.map(|bead| bead.id.clone()))
}

fn id_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).map(|word| word.trim_matches('.'))
}

pub fn beads_file(workspace: &Workspace) -> Option<PathBuf> {
    Tracker::find(workspace).ok()??.export()
}

fn beads(workspace: &Workspace, in_hook: bool) -> Result<(Vec<Note>, Faults)> {
    let (workspace, mut faults) = (scope::for_agent(workspace), Faults::default());
    let missing = || format!("{} has no .beads folder; describe the task in words", workspace.root.display());
    let tracker = Tracker::find(&workspace)?.with_context(missing)?;
    let beads = if in_hook { tracker.read_export(&mut faults) } else { tracker.read(&mut faults) }?;
    Ok((beads, faults))
}

/// By its id, or by the start of it with or without the project's prefix.
fn find_bead<'a>(beads: &'a [Note], id: &str, faults: &Faults) -> Result<&'a Note> {
    crate::base::ids::resolve(id, beads, |bead| (&bead.id, &bead.title), |_| false)?
        .with_context(|| format!("no bead has the id `{id}`; see `ctx work list`{faults}"))
}

/// Without front matter and headings, whose words are the same in every task.
fn prose(note: &Note) -> String {
    let lines = markdown::lines(note::body(&note.text)).into_iter().filter(|line| !line.is_heading());
    lines.map(|line| line.raw).collect::<Vec<_>>().join("\n")
}

fn section(note: &Note, keyword: &str) -> String {
    let section = markdown::section(note::body(&note.text), |title| title.to_lowercase().contains(keyword));
    let lines = section.into_iter().flat_map(|(_, lines)| lines).take_while(|line| !line.is_heading());
    lines.map(|line| line.raw).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The files of the conversations, ledgers and handoffs that name the task.
fn earlier_files(packer: &Packer, id: &str) -> Vec<String> {
    let Some(index) = &packer.notes else { return Vec::new() };
    let query = search::Query { limit: 3 * EARLIER_NOTES, ..search::Query::new(id) };
    let names_it = |note: &Note| {
        let has_id = |text: &str| id_words(text).any(|word| word.eq_ignore_ascii_case(id));
        note.fields.values().any(|value| has_id(value))
            || index.text(&note.id).ok().flatten().is_some_and(|text| has_id(&text))
    };
    let notes = index.search(&query, None).unwrap_or_default().into_iter().map(|hit| hit.note);
    notes
        .filter(|note| !note.files.is_empty() && names_it(note))
        .take(EARLIER_NOTES)
        .flat_map(|note| note.files)
        .collect()
}
