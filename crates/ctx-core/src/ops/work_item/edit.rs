//! Adds, changes, finishes and moves work items.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use ctx_text::redact::redact;
use ctx_text::text;

use crate::Workspace;
use crate::base::{files, ids};
use crate::ops::share;
use crate::store::note::{self, Kind, Note, set_field};
use crate::store::outbox;
use crate::store::work::schedule::{Every, parse_day, today};
use crate::store::work::{Work, WorkStatus, document, locate};

/// What to set, in the user's words. `none` clears a parent, a due date or a recurrence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    pub title: Option<String>,
    pub status: Option<WorkStatus>,
    pub parent: Option<String>,
    pub due: Option<String>,
    pub every: Option<String>,
    /// New acceptance criteria.
    pub accept: Vec<String>,
    /// Criteria that are met, by number or by some of their words.
    pub check: Vec<String>,
    pub uncheck: Vec<String>,
    /// Entries for the log.
    pub notes: Vec<String>,
}

/// Adds an item to a project or to the ambient scope. In a project it goes in the repository, unless it is `private`.
pub fn add(home: &Workspace, private: bool, description: &str, change: &Change) -> Result<Work> {
    let note = Note {
        id: ids::random(),
        kind: Kind::Work,
        title: line(change.title.as_deref().unwrap_or_default(), "title")?,
        date: Some(home.env.now()),
        fields: [("status".to_owned(), WorkStatus::Open.to_string())].into(),
        ..Note::default()
    };
    let mut text = format!("{}\n# {}\n", note::render_front(&note), note.title);
    if !description.trim().is_empty() {
        text += &format!("\n{}\n", redact(description.trim()));
    }
    let path = folder(home, private)?.join(note::file_name(&note));
    let work = Work { note: Note { path, ..note }, home: home.clone() };
    apply(&work, &mut text, change)?;
    save(&work, &text)
}

pub fn update(work: &Work, change: &Change) -> Result<Work> {
    edit(work, |work, text| apply(work, text, change))
}

/// Marks the item done or, if it recurs, opens it afresh for its next turn.
pub fn finish(work: &Work, remark: Option<&str>) -> Result<Work> {
    edit(work, |work, text| {
        let today = today(&work.home.env);
        let mut change =
            Change { notes: remark.map(str::to_owned).into_iter().collect(), ..Change::default() };
        let Some(every) = work.field("every").filter(|_| !work.status().is_finished()) else {
            change.status = Some(WorkStatus::Done);
            return apply(work, text, &change);
        };
        let due = work.due().unwrap_or(today);
        let start = work.field("since").and_then(|day| day.parse().ok()).unwrap_or(due);
        let next = Every::parse(every)?.after(start, due.max(today)).context("it has no next turn")?;
        for (key, value) in [
            ("status", WorkStatus::Open.to_string()),
            ("due", next.to_string()),
            ("since", start.to_string()),
        ] {
            *text = set_field(text, key, &value);
        }
        document::untick_all(text);
        change.notes.push(format!("done, and due again on {next}"));
        apply(work, text, &change)
    })
}

/// Moves the item, and all that are under it, to a project or to the ambient scope. The item comes first in the result.
pub fn move_to(work: &Work, home: &Workspace, private: bool) -> Result<Vec<Work>> {
    ensure_ours(work)?;
    let folder = folder(home, private)?;
    ensure!(!work.note.path.starts_with(&folder), "{} is in {} already", work.note.id, home.name());
    let _lock = lock(work)?;
    let mut seen = HashSet::new();
    let (mut waiting, mut moving) = (vec![work.clone()], Vec::new());
    // All are read first, so that a file that cannot be moved leaves the rest where they are.
    while let Some(work) = waiting.pop() {
        if ensure_ours(&work).is_err()
            || work.note.path.starts_with(&folder)
            || !seen.insert(work.note.path.clone())
        {
            continue;
        }
        waiting.extend(work.children());
        // An id that came from the old path has to be written down.
        moving.push((set_field(&read(&work)?, "id", &work.note.id), work));
    }
    let mut moved = Vec::new();
    for (mut text, mut work) in moving {
        if work.home.id() != home.id() {
            document::log(&mut text, &format!("{}: moved to {}", today(&home.env), home.name()));
        }
        let to = folder.join(work.note.path.file_name().unwrap_or_default());
        share::move_file(home, &work.note.path, &to, &text)?;
        home.sign(&to)?;
        (work.note.path, work.home) = (to, home.clone());
        moved.push(with_text(&work, &text));
    }
    Ok(moved)
}

fn apply(work: &Work, text: &mut String, change: &Change) -> Result<()> {
    let today = today(&work.home.env);
    if let Some(title) = &change.title {
        document::retitle(text, &work.note.title, &line(title, "title")?);
    }
    let mut set = |key: &str, value: Option<String>| {
        *text = value.map_or_else(|| note::remove_field(text, key), |value| set_field(text, key, &value));
    };
    let given = |value: &String| {
        Some(value.trim().to_owned()).filter(|value| !value.is_empty() && !value.eq_ignore_ascii_case("none"))
    };
    if let Some(parent) = change.parent.as_ref().map(given) {
        set("parent", parent.map(|parent| parent_id(work, &parent)).transpose()?);
    }
    if let Some(every) = change.every.as_ref().map(given) {
        let first = every.as_deref().map(Every::parse).transpose()?.and_then(|every| every.first(today));
        if work.due().is_none() {
            set("due", first.map(|day| day.to_string()));
        }
        set("every", every.map(|every| every.to_lowercase()));
        set("since", None);
    }
    if let Some(due) = change.due.as_ref().map(given) {
        set("due", due.map(|due| parse_day(&due, today)).transpose()?.map(|day| day.to_string()));
        set("since", None);
    }
    let status = change.status.filter(|status| *status != work.status());
    if let Some(status) = status {
        set("status", Some(status.to_string()));
    }
    for criterion in &change.accept {
        document::add_criterion(text, &line(criterion, "criterion")?);
    }
    for (references, met) in [(&change.check, true), (&change.uncheck, false)] {
        references.iter().try_for_each(|reference| document::tick(text, reference, met))?;
    }
    for entry in change.notes.iter().cloned().chain(status.map(|status| status.as_str().replace('_', " "))) {
        document::log(text, &format!("{today}: {}", line(&entry, "note")?));
    }
    Ok(())
}

fn parent_id(work: &Work, reference: &str) -> Result<String> {
    let parent = locate(&work.home, reference, false)?.note.id;
    let mut seen = HashSet::new();
    let mut next = Some(parent.clone());
    while let Some(id) = next.filter(|id| seen.insert(id.clone())) {
        ensure!(id != work.note.id, "{reference} cannot be the parent: the item would be under itself");
        next = locate(&work.home, &id, false)
            .ok()
            .and_then(|mut ancestor| ancestor.note.fields.remove("parent"));
    }
    Ok(parent)
}

/// Changes the file as it is now, under its folder's lock.
fn edit(work: &Work, change: impl FnOnce(&Work, &mut String) -> Result<()>) -> Result<Work> {
    ensure_ours(work)?;
    let _lock = lock(work)?;
    let mut text = read(work)?;
    change(&with_text(work, &text), &mut text)?;
    save(work, &text)
}

fn save(work: &Work, text: &str) -> Result<Work> {
    match work.is_private() {
        true => outbox::save(&work.home, &work.note.path, text)?,
        false => work.home.replace(&work.note.path, text)?,
    }
    Ok(with_text(work, text))
}

fn with_text(work: &Work, text: &str) -> Work {
    Work { note: note::parse(&work.note.id, Kind::Work, &work.note.path, text), home: work.home.clone() }
}

/// The file's exact text, byte-order mark included, since it will be written back.
fn read(work: &Work) -> Result<String> {
    let name = work.home.relative(&work.note.path);
    let bytes = files::read(&work.note.path)?.with_context(|| format!("{name} is gone"))?;
    let text = String::from_utf8(bytes)
        .ok()
        .with_context(|| format!("{name} is not UTF-8; save it as that and try again"))?;
    note::conflict::refuse(&name, &text)?;
    Ok(text)
}

fn lock(work: &Work) -> Result<files::Lock> {
    files::lock(work.note.path.parent().unwrap_or(&work.home.root))
}

fn ensure_ours(work: &Work) -> Result<()> {
    if work.note.path.extension().is_some_and(|extension| extension == "jsonl") {
        bail!("{0} is a bead, which ctx only reads; change it with `bd update {0}`", work.note.id);
    }
    Ok(())
}

fn folder(home: &Workspace, private: bool) -> Result<PathBuf> {
    match note::repo_folder(Kind::Work).filter(|_| home.project.is_some() && !private) {
        Some(folder) => files::inside(&home.root, folder),
        None => Ok(note::private_folder(&home.store(), Kind::Work)),
    }
}

fn line(words: &str, noun: &str) -> Result<String> {
    let line = text::one_line(&redact(&text::printable(words)));
    ensure!(!line.is_empty(), "the {noun} is empty");
    Ok(line)
}
