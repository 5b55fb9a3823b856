//! Writes ctx's own Markdown.

use std::ops::Range;

use chrono::SecondsFormat;
use ctx_text::markdown::placed_lines;
use ctx_text::redact::redact;

use super::draft::field_name;
use super::front::{self, Layout};
use super::markdown::SUPERSEDED;
use super::{Item, Kind, Note, Outcome, Role, State, parse, status, yaml};

/// The headings of a handoff's quoted lines, which are not items.
pub const OBSERVED: &str = "Observed";
pub const SAID: &str = "Said";
pub const AS_WRITTEN: &str = "As written";

/// The heading under which ctx writes a role.
pub fn heading(role: Role) -> &'static str {
    match role {
        Role::Goal => "Goal",
        Role::Constraint => "Constraints",
        Role::Done => "Done",
        Role::Now => "Now",
        Role::Next => "Next",
        Role::Decision => "Key Decisions",
        Role::Question => "Open Questions",
        Role::Blocker => "Blockers",
        Role::Worked => "What Worked",
        Role::Failed => "What Failed",
        Role::Learning => "Learnings",
    }
}

/// The note as a file, redacted: front matter, then a section for each role. A note with no items gets its text.
pub fn render(note: &Note) -> String {
    let mut text = render_front(note);
    for role in Role::ALL {
        let lines: String =
            note.items.iter().filter(|item| item.role == *role).map(|item| bullet(note.kind, item)).collect();
        if !lines.is_empty() {
            text += &format!("\n## {}\n\n{lines}", heading(*role));
        }
    }
    let prose = front::body(&note.text).trim();
    if note.items.is_empty() && !prose.is_empty() {
        text += &format!("\n{}\n", redact(prose));
    }
    text
}

/// Only the front matter, for a caller that writes the body itself.
pub fn render_front(note: &Note) -> String {
    let scalar = |text: &str| yaml::quote(&redact(text));
    let list = |values: &[String]| {
        let values: Vec<_> = values.iter().map(|value| scalar(value)).collect();
        (!values.is_empty()).then(|| format!("[{}]", values.join(", ")))
    };
    let (outcome, is_graded) = (note.outcome, note.outcome != Outcome::Unknown);
    let known = [
        ("ctx", Some("1".to_owned())),
        // Unquoted, an id of digits alone would be a number to other readers.
        ("id", Some(if note.id.parse::<f64>().is_ok() { yaml::literal(&note.id) } else { scalar(&note.id) })),
        ("kind", Some(note.kind.to_string())),
        ("title", Some(&note.title).filter(|title| !title.is_empty()).map(|title| scalar(title))),
        ("date", note.date.map(|date| date.to_rfc3339_opts(SecondsFormat::Secs, true))),
        ("outcome", (is_graded || note.kind == Kind::Handoff).then(|| outcome.to_string())),
        ("topic", note.stream.as_deref().map(scalar)),
        ("tags", list(&note.tags)),
        ("branch", note.branch.as_deref().map(scalar)),
        ("thread", note.thread.as_deref().map(scalar)),
        ("continues", note.continues.as_deref().map(scalar)),
        ("files", list(&note.files)),
    ];
    let is_other = |key: &str| key != status::STUB && known.iter().all(|(known, _)| *known != key);
    let others = note.fields.iter().filter(|(key, _)| is_other(key));
    let lines = known.iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", value.as_ref()?)));
    let lines = lines.chain(others.map(|(key, value)| format!("{}: {}\n", yaml::quote(key), scalar(value))));
    format!("---\n{}---\n", lines.collect::<String>())
}

/// An item as plain Markdown if that reads back the same, and otherwise as a quoted string.
fn bullet(kind: Kind, item: &Item) -> String {
    let text = redact(&item.text);
    let line = |text: &str| match item.state {
        State::Open => format!("- {text}\n"),
        State::Closed => format!("- ~~{text}~~\n"),
        State::Superseded => format!("- ~~{text}~~{SUPERSEDED}\n"),
    };
    let plain = line(&text.replace('\n', "\n  ").replace("\n  \n", "\n\n"));
    let trial =
        parse("", kind, "".as_ref(), &format!("---\nctx: 1\n---\n## {}\n{plain}", heading(item.role)));
    let reads_back = matches!(&trial.items[..], [read] if (read.role, read.state, &*read.text) == (item.role, item.state, &*text));
    // An open comment is harmless alone, but a later item could close it.
    if reads_back && !text.contains("<!--") { plain } else { line(&yaml::literal(&text)) }
}

/// Changes or adds one line of the front matter or of a YAML note, and leaves every other byte alone.
/// Markdown that has no front matter gains one.
pub fn set_field(text: &str, key: &str, value: &str) -> String {
    let line_end =
        if text.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let entry = format!("{key}: {}", yaml::quote(value));
    if let Some(lines) = field_lines(text, key) {
        let end = text[..lines.end].trim_end_matches(['\r', '\n']).len();
        return [&text[..lines.start], &entry, &text[end..]].concat();
    }
    match field_regions(text).next() {
        Some(region) if text[..region.end].ends_with('\n') => {
            [&text[..region.end], &entry, line_end, &text[region.end..]].concat()
        }
        Some(_) => [text, line_end, &entry].concat(),
        None => {
            let (mark, body) = text.split_at(Layout::of(text).body);
            [mark, "---", line_end, &entry, line_end, "---", line_end, body].concat()
        }
    }
}

pub fn remove_field(text: &str, key: &str) -> String {
    let lines = field_lines(text, key).unwrap_or_default();
    [&text[..lines.start], &text[lines.end..]].concat()
}

/// The front matter, then the body if that is YAML too.
fn field_regions(text: &str) -> impl Iterator<Item = Range<usize>> {
    let Layout { front, body } = Layout::of(text);
    front.into_iter().chain(front::is_yaml(&text[body..]).then_some(body..text.len()))
}

/// The lines that hold a key and its value.
fn field_lines(text: &str, key: &str) -> Option<Range<usize>> {
    let is_key =
        |line: &str| yaml::split_key(line).is_some_and(|(found, _)| field_name(found) == field_name(key));
    field_regions(text).find_map(|region| {
        let mut lines = placed_lines(&text[..region.end], region.start);
        let (first, _) = lines.find(|(_, line)| is_key(line))?;
        let rest = lines.take_while(|(_, line)| line.starts_with([' ', '\t']) || line.starts_with("- "));
        Some(first.start..rest.last().map_or(first.end, |(last, _)| last.end))
    })
}
