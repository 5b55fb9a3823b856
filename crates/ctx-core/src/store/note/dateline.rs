//! The comment at the end of a ledger's line that says when it was written, and from which handoff.

use std::collections::HashMap;

use chrono::SecondsFormat;

use super::Note;
use crate::Time;
use crate::base::ids;

const OPEN: &str = " <!-- ";
const CLOSE: &str = " -->";
const FROM: &str = " from ";

pub fn render(date: Time, source: Option<&str>) -> String {
    let source = source
        .map(|source| FROM.to_owned() + &ctx_text::text::one_line(source).replace("-->", ""))
        .unwrap_or_default();
    format!("{OPEN}{}{source}{CLOSE}", date.to_rfc3339_opts(SecondsFormat::AutoSi, true))
}

/// The line without its dateline, and what that says.
pub fn split(line: &str) -> Option<(&str, Time, Option<&str>)> {
    let (words, said) = line.trim_end().strip_suffix(CLOSE)?.rsplit_once(OPEN)?;
    let (date, source) = said.split_once(FROM).map_or((said, None), |(date, source)| (date, Some(source)));
    Some((words, date.parse().ok()?, source))
}

/// Gives the items the dates and sources of their lines.
pub(super) fn apply(note: &mut Note, body: &str) {
    let mut known = HashMap::new();
    for (line, date, source) in body.lines().filter_map(split) {
        let words = line.trim_start_matches("- ");
        let (label, after) = words.split_once(": ").unwrap_or_default();
        known.insert((ids::item(&note.id, words), None), (date, source));
        known.extend(
            label.parse().ok().map(|role| ((ids::item(&note.id, after), Some(role)), (date, source))),
        );
    }
    for item in &mut note.items {
        if let Some((date, source)) =
            [Some(item.role), None].into_iter().find_map(|role| known.get(&(item.id.clone(), role)))
        {
            (item.date, item.source) = (Some(*date), source.map(str::to_owned));
        }
    }
}
