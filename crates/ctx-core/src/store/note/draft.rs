//! A note as it is being read: what Markdown and YAML both add to.

use std::collections::HashSet;

use ctx_text::markdown::{Block, lines, without_bold};
use ctx_text::text;
use serde_json::Value;

use super::vocabulary::{self, Meaning};
use super::{Item, Kind, Note, Role, State, blocks, markdown, yaml};

/// In a list of maps, the keys that hold the statement itself.
const MAIN_KEYS: &str =
    "task|decision|question|finding|step|action|approach|what|title|text|item|summary|description";
/// A longer statement is cut short. The note's text still has all of it.
const ITEM_LIMIT: usize = 1000;

pub struct PartialNote {
    pub note: Note,
    /// Whether ctx wrote the file, in which case items keep their exact text.
    pub is_own: bool,
    seen_items: HashSet<(Role, String)>,
    seen_files: HashSet<String>,
}

impl PartialNote {
    pub fn new(note: Note, is_own: bool) -> Self {
        Self { note, is_own, seen_items: HashSet::new(), seen_files: HashSet::new() }
    }

    pub fn add(&mut self, role: Role, state: State, text: &str) {
        let text = if self.is_own { text.trim().to_owned() } else { tidy(text) };
        if !vocabulary::is_placeholder(&text, role) {
            self.add_exactly(role, state, text);
        }
    }

    pub fn add_exactly(&mut self, role: Role, state: State, text: String) {
        let item = Item { state, ..Item::new(&self.note.id, role, text) };
        if !self.seen_items.insert((role, item.id.clone())) {
            // A ledger's line that is written again counts from there.
            if !(self.is_own && self.note.kind == Kind::Ledger) {
                return;
            }
            self.note.items.retain(|known| known.role != role || known.id != item.id);
        }
        self.note.items.push(item);
    }

    /// The first value of a field wins.
    pub fn set(&mut self, key: &str, value: &str) {
        if !value.is_empty() && !self.note.fields.contains_key(key) {
            self.note.fields.insert(key.to_owned(), value.to_owned());
        }
    }

    /// Adds the path with which the text starts, if it does.
    pub fn add_file(&mut self, text: &str) {
        let text = text.trim_start_matches('*');
        let path = match text.strip_prefix('`') {
            _ if self.is_own => text,
            Some(quoted) => quoted.split('`').next().unwrap_or_default(),
            None => text.split_whitespace().next().unwrap_or_default().trim_end_matches(['*', ',', '.']),
        };
        let path = path.split(':').next().filter(|_| !self.is_own).unwrap_or(path).trim_start_matches("./");
        let is_path =
            self.is_own || (path.contains(['/', '.']) && !path.contains(['*', ' ']) && !path.ends_with("()"));
        if is_path && self.seen_files.insert(path.to_owned()) {
            self.note.files.push(path.to_owned());
        }
    }

    /// Takes in one key of front matter or of a YAML note.
    pub fn add_entry(&mut self, key: &str, value: &Value) {
        match vocabulary::of_name(key, self.note.kind) {
            Some(Meaning::Files) => self.add_files(value),
            Some(Meaning::Field("tags")) => self.add_tags(value),
            _ if self.is_own => self.set(&field_name(key), &yaml::flatten(value)),
            Some(Meaning::Field(name)) => self.set(name, &yaml::flatten(value)),
            // One word names the line of work, where a sentence gives the goal.
            _ if field_name(key) == "topic" && !yaml::flatten(value).contains(' ') => {
                self.set("topic", &yaml::flatten(value))
            }
            Some(Meaning::Items(role)) if field_name(key) != "root_cause" => self.add_value(role, value),
            Some(Meaning::State) if !value.is_object() => self.add_value(Role::Now, value),
            _ => {
                self.set(&field_name(key), &yaml::flatten(value));
                for (key, value) in value.as_object().into_iter().flatten() {
                    let meaning = vocabulary::of_name(key, self.note.kind);
                    if matches!(meaning, Some(Meaning::Items(_) | Meaning::Field("branch"))) {
                        self.add_entry(key, value);
                    }
                }
            }
        }
    }

    pub fn add_tags(&mut self, value: &Value) {
        let tags: Vec<_> = match value {
            Value::Array(tags) => tags.iter().map(yaml::flatten).collect(),
            other => yaml::flatten(other)
                .split(',')
                .map(|tag| tag.trim_matches([' ', '`', '#']).to_owned())
                .collect(),
        };
        self.note.tags.extend(tags.into_iter().filter(|tag| !tag.is_empty()));
    }

    fn add_files(&mut self, value: &Value) {
        match value {
            Value::Array(values) => values.iter().for_each(|value| self.add_files(value)),
            Value::Object(object) => {
                for (key, value) in object {
                    if key.contains(['/', '.']) { self.add_file(key) } else { self.add_files(value) }
                }
            }
            Value::String(path) => self.add_file(path),
            _ => {}
        }
    }

    fn add_value(&mut self, role: Role, value: &Value) {
        match value {
            Value::Array(values) => values.iter().for_each(|value| self.add_value(role, value)),
            Value::Object(object) => {
                let (files, entries): (Vec<_>, Vec<_>) =
                    object.iter().partition(|(key, _)| ctx_text::words::is_one_of(key, "file|files"));
                files.into_iter().filter(|_| role == Role::Done).for_each(|(_, value)| self.add_files(value));
                let is_main = |name: &str| entries.iter().position(|(key, _)| key.eq_ignore_ascii_case(name));
                let Some(main) = MAIN_KEYS.split('|').find_map(is_main) else {
                    for (key, value) in entries {
                        match value {
                            Value::Array(_) if !key.contains(' ') => self.add_value(role, value),
                            _ => self.add(role, State::Open, &yaml::labelled(key, value)),
                        }
                    }
                    return;
                };
                let others = entries.iter().enumerate().filter(|(index, _)| *index != main);
                let mut parts = vec![yaml::flatten(entries[main].1)];
                parts.extend(
                    others
                        .map(|(_, (key, value))| yaml::labelled(key, value))
                        .filter(|part| !part.is_empty()),
                );
                self.add(role, State::Open, &parts.join("; "));
            }
            other => {
                let text = yaml::flatten(other);
                if text.lines().any(|line| blocks::bullet(line).is_some()) {
                    markdown::read_section(self, role, &text);
                } else {
                    self.add(role, State::Open, &text);
                }
            }
        }
    }
}

pub fn field_name(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', ' '], "_")
}

/// One line, with nested list items joined and bold marks dropped.
fn tidy(text: &str) -> String {
    let mut line = String::new();
    let parts = lines(text).into_iter().filter(|part| part.block != Block::Fence).map(|part| part.raw.trim());
    for part in parts.filter(|part| !part.is_empty()) {
        let nested = blocks::bullet(part).filter(|_| !line.is_empty());
        let is_closed = line.trim_end_matches('*').ends_with([':', '：', '.', '。', ';']);
        line += if nested.is_some() && !is_closed { "; " } else { " " };
        line += nested.unwrap_or(part);
        if line.len() > 4 * ITEM_LIMIT {
            break;
        }
    }
    text::clip(&text::one_line(&without_bold(&line)), ITEM_LIMIT).into_owned()
}
