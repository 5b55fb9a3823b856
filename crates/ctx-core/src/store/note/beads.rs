//! Reads the issues of beads as work notes.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use ctx_text::redact::redact;
use ctx_text::text;
use serde_json::Value;

use super::parse::{is_id, parse};
use super::places::BEADS;
use super::{Item, Kind, Note, Role, SIZE_LIMIT, conflict, dates, status, yaml};
use crate::base::{files, lines};

const SECTIONS: &[(&str, &str)] = &[
    ("description", "Description"),
    ("design", "Design"),
    ("acceptance_criteria", "Acceptance Criteria"),
    ("notes", "Notes"),
    ("close_reason", "Why It Was Closed"),
];

/// The export in a repository.
pub(super) fn read(path: &Path, faults: &mut Vec<String>) -> Result<Vec<Note>> {
    read_rows(path, BEADS, path, faults)
}

/// The rows in `file`, which messages call `name`, as notes at `path`.
///
/// The last row with an id wins, unless it is one side of a merge conflict. `faults` is told what cannot be read.
pub fn read_rows(file: &Path, name: &str, path: &Path, faults: &mut Vec<String>) -> Result<Vec<Note>> {
    let mut notes = BTreeMap::new();
    let (mut number, mut open_conflict, mut disputed) = (0, None, Vec::new());
    lines::forward(file, 0, |line| {
        number += 1;
        let mut fault = |cause: &str| faults.push(format!("line {number} of {name} is left out: {cause}"));
        let Some(line) = line.filter(|line| line.len() as u64 <= SIZE_LIMIT).map(files::decode) else {
            fault("it is over the limit of 8 MB");
            return ControlFlow::Continue(());
        };
        match serde_json::from_str::<Value>(&line) {
            Ok(ref row) if let Some(id) = row["id"].as_str().filter(|id| is_id(id)) => {
                let is_work =
                    row["issue_type"] != "event" && row["type"] != "event" && row["status"] != "tombstone";
                notes.insert(id.to_owned(), is_work.then(|| note(id, row, path)));
                if open_conflict.is_some() {
                    disputed.push(id.to_owned());
                }
            }
            // Beads also exports rows that are no issues.
            Ok(row) if row.is_object() && row["id"].is_null() => {}
            Ok(_) => fault("it has no usable id"),
            Err(_) if conflict::opens(&line) => {
                open_conflict = Some(number);
                faults.push(conflict::message(name, number));
            }
            Err(_)
                if conflict::closes(&line)
                    && let Some(opened) = open_conflict.take() =>
            {
                for id in disputed.drain(..) {
                    let note =
                        Note { id: id.clone(), kind: Kind::Work, path: path.to_owned(), ..Note::default() };
                    notes.insert(id, Some(conflict::stand_in(note, name, opened, "")));
                }
            }
            Err(_) if conflict::divides(&line) || line.trim().is_empty() => {}
            Err(error) => fault(&format!("it is not valid JSON at column {}", error.column())),
        }
        ControlFlow::Continue(())
    })?;
    Ok(notes.into_values().flatten().collect())
}

fn note(id: &str, row: &Value, path: &Path) -> Note {
    let field = |key: &str| redact(&yaml::flatten(&row[key])).into_owned();
    let title = text::one_line(&field("title"));
    let mut text = format!("# {title}\n");
    for (key, heading) in SECTIONS.iter().filter(|(key, _)| !field(key).is_empty()) {
        text += &format!("\n## {heading}\n\n{}\n", field(key));
    }
    let mut note = parse(id, Kind::Work, path, &text);
    note.items.retain(|item| item.role != Role::Goal);
    note.items.insert(0, Item::new(id, Role::Goal, &title));
    note.title = title;
    note.date = ["updated_at", "created_at"].into_iter().find_map(|key| dates::parse_date(&field(key)));
    note.tags = field("labels").split(", ").filter(|label| !label.is_empty()).map(str::to_owned).collect();

    let targets = |kind: &str| {
        let dependencies = row["dependencies"].as_array().into_iter().flatten();
        let ids = dependencies.filter(|dependency| dependency["type"] == kind);
        ids.filter_map(|dependency| dependency["depends_on_id"].as_str())
            .filter(|id| is_id(id))
            .collect::<Vec<_>>()
    };
    let parent = targets("parent-child").first().copied().or(id.rsplit_once('.').map(|(parent, _)| parent));
    let fields = [
        ("bead", id.to_owned()),
        ("status", field("status")),
        ("priority", field("priority")),
        ("type", field("issue_type")),
        ("due", field("due_at")),
        ("parent", parent.unwrap_or_default().to_owned()),
        ("depends_on", targets("blocks").join(", ")),
    ];
    note.fields = fields
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| (key.to_owned(), value))
        .collect();
    status::close_finished_work(&mut note);
    note
}
