//! Writes ctx's own Markdown.

use super::Note;

pub fn render(note: &Note) -> String {
    let mut text = format!("---\nctx: 1\nid: {}\nkind: {}\ntitle: {}\n---\n", note.id, note.kind, note.title);
    for item in &note.items {
        text += &format!("\n## {}\n\n- {}\n", item.role, item.text);
    }
    text
}

/// Changes or adds one line of the front matter.
pub fn set_field(text: &str, key: &str, value: &str) -> String {
    match text.lines().find(|line| line.starts_with(&format!("{key}:"))) {
        Some(line) => text.replacen(line, &format!("{key}: {value}"), 1),
        None => text.replacen("---\n", &format!("---\n{key}: {value}\n"), 1),
    }
}
