//! Reads the issues of beads as work notes.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use ctx_text::redact::redact;
use ctx_text::text;
use serde_json::Value;

use super::parse::{is_id, parse};
use super::{Item, Kind, Note, Role, SIZE_LIMIT, dates, status, yaml};
use crate::base::{files, lines};

const SECTIONS: &[(&str, &str)] = &[
    ("description", "Description"),
    ("design", "Design"),
    ("acceptance_criteria", "Acceptance Criteria"),
    ("notes", "Notes"),
    ("close_reason", "Why It Was Closed"),
];

/// A line that is no issue, such as a merge conflict's marker, is passed over. The last row with an id wins.
pub fn read(path: &Path) -> Result<Vec<Note>> {
    let mut notes = BTreeMap::new();
    lines::forward(path, 0, |line| {
        let line = line.filter(|line| line.len() as u64 <= SIZE_LIMIT);
        let row = line
            .and_then(|line| serde_json::from_str::<Value>(&files::decode(line)).ok())
            .unwrap_or_default();
        if let Some(id) = row["id"].as_str().filter(|id| is_id(id)) {
            let is_work =
                row["issue_type"] != "event" && row["type"] != "event" && row["status"] != "tombstone";
            notes.insert(id.to_owned(), is_work.then(|| note(id, &row, path)));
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
