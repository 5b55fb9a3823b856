//! Values that are secret by a heading above them: a table's column, or the data of a Kubernetes Secret.

use super::Spans;
use super::cues::Class;
use super::name::Name;
use super::shape::{self, is_password, is_phrase, is_stand_in, is_token, offset};

/// A manifest's data is looked for this far above its kind.
const MANIFEST: usize = 16_384;

/// The cells under `name` in CSV, a Markdown table or a database's output.
pub fn column(text: &str, name: &Name, spans: &mut Spans) -> Option<()> {
    let (before, after) = (shape::line_before(text, name.start), shape::line_from(text, name.end));
    let padding = [' ', '"', '*', '`'];
    let (left, right) = (before.trim_end_matches(padding), after.trim_start_matches(padding));
    let divider = [',', '|', '\t', ';'].into_iter().find(|c| left.ends_with(*c) || right.starts_with(*c))?;
    let is_heading =
        |part: &str| part.chars().all(|c| c.is_alphanumeric() || c == divider || " _-\"*`".contains(c));
    let is_list = divider == ',' && (before.starts_with([' ', '\t']) || after.trim_end().ends_with(','));
    if is_list || !is_heading(before) || !is_heading(after) {
        return None;
    }
    let place = before.matches(divider).count();
    let dividers = place + after.matches(divider).count();
    let is_rule = |row: &&str| !row.is_empty() && row.chars().all(|c| "-+|:= ".contains(c));
    let rows = text[name.end + after.len()..].lines().skip(1).filter(|row| !is_rule(row));
    for row in rows.take_while(|row| row.matches(divider).count() == dividers) {
        let cell = row.split(divider).nth(place)?.trim_matches(padding);
        let is_secret = match name.class {
            Class::Password => is_password(cell) || is_phrase(cell) || is_token(cell),
            Class::Token => is_token(cell),
            _ => false,
        };
        // A second heading has its own turn.
        if !is_secret && (cell.is_empty() || super::name::names_a_secret(cell)) {
            break;
        }
        spans.extend(is_secret.then(|| offset(text, cell)..offset(text, cell) + cell.len()));
    }
    Some(())
}

/// Every value under `data` or `stringData` in the YAML or JSON document that has `kind: Secret` at `at`.
/// Nothing before `floor` is part of it. Returns where it ends.
pub fn manifest(text: &str, floor: usize, at: usize, spans: &mut Spans) -> usize {
    let above = &text[text.ceil_char_boundary(at.saturating_sub(MANIFEST).max(floor))..at];
    let start = at - above.rsplit("\n---").next().unwrap_or(above).len();

    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let level = indent(shape::line_before(text, at));
    let mut is_data = false;
    for line in text[start..].lines().filter(|line| !line.trim().is_empty()) {
        let (key, value) = line.split_once(':').unwrap_or(("", line));
        if indent(line) <= level {
            let key = key.trim_matches([' ', '"', '-']);
            if (key == "kind" || line.starts_with("---")) && offset(text, line) > at {
                return offset(text, line);
            }
            is_data = matches!(key, "data" | "stringData");
        } else if is_data && !line.trim_start().starts_with('#') {
            let value = value.split(" #").next().unwrap_or(value).trim_matches([' ', '"', '\'', ',']);
            spans.extend(
                (!is_stand_in(value)).then(|| offset(text, value)..offset(text, value) + value.len()),
            );
        }
    }
    text.len()
}
