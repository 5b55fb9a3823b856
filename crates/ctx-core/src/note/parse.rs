//! Turns a note's text into its fields and items.

use std::path::Path;

use super::{Item, Kind, Note, Role};

/// Reads any text as a note, redacted. An id in the front matter wins over `id`.
pub fn parse(id: &str, kind: Kind, path: &Path, text: &str) -> Note {
    let text = crate::redact::redact(text).into_owned();
    let mut note = Note { id: id.to_owned(), kind, path: path.to_owned(), ..Note::default() };
    let mut role: Option<Role> = None;
    for line in text.lines() {
        if let Some(title) = line.strip_prefix("# ").or(line.strip_prefix("title: ")) {
            note.title = title.to_owned();
        } else if let Some(id) = line.strip_prefix("id: ") {
            note.id = id.to_owned();
        } else if let Some(heading) = line.strip_prefix("## ") {
            role = Role::ALL.iter().copied().find(|role| heading.to_lowercase().contains(role.as_str()));
        } else if let Some(item) = line.strip_prefix("- ") {
            let labelled = item.split_once(": ").and_then(|(label, text)| Some((label.parse().ok()?, text)));
            if let Some((role, text)) = labelled.or(role.map(|role| (role, item))) {
                note.items.push(Item::new(&note.id, role, text));
            }
        }
    }
    note.text = text;
    note
}
