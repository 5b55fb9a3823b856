//! The body of a work item. Each edit changes only the lines that it is about.

use std::ops::Range;

use anyhow::{Result, bail};
use serde::Serialize;

const CRITERIA: &str = "Acceptance Criteria";
const LOG: &str = "Log";

#[derive(Clone, Debug, Serialize)]
pub struct Criterion {
    pub text: String,
    pub met: bool,
    /// Where the character in its box is, if it has a box.
    #[serde(skip)]
    tick: Option<Range<usize>>,
}

pub fn criteria(text: &str) -> Vec<Criterion> {
    let section = section(text, CRITERIA).unwrap_or_default();
    let criterion = |(place, line): (Range<usize>, &str)| {
        let rest = line.trim_start().strip_prefix(['-', '*', '+'])?.strip_prefix(' ')?;
        let inside = rest
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'))
            .filter(|(tick, _)| tick.chars().count() == 1);
        let at = place.end - rest.len() + 1;
        Some(Criterion {
            text: inside.map_or(rest, |(_, text)| text).trim().to_owned(),
            met: inside.is_some_and(|(tick, _)| tick.eq_ignore_ascii_case("x")),
            tick: inside.map(|(tick, _)| at..at + tick.len()),
        })
    };
    crate::note::lines_from(&text[..section.end], section.start).filter_map(criterion).collect()
}

/// Changes the title, and the heading too if it repeats the title.
pub fn retitle(text: &mut String, old: &str, new: &str) {
    let heading = format!("# {old}");
    let found = crate::note::lines_from(text, 0)
        .find(|(_, line)| line.trim_end() == heading)
        .map(|(place, _)| place.start);
    if let Some(start) = found {
        text.replace_range(start..start + heading.len(), &format!("# {new}"));
    }
    *text = crate::note::set_field(text, "title", new);
}

pub fn add_criterion(text: &mut String, criterion: &str) {
    append(text, CRITERIA, &format!("- [ ] {criterion}"));
}

pub fn log(text: &mut String, entry: &str) {
    append(text, LOG, &format!("- {entry}"));
}

/// Ticks or unticks the criterion with this number, from 1, or the one that holds these words.
pub fn tick(text: &mut String, reference: &str, met: bool) -> Result<()> {
    let criteria = criteria(text);
    let matches = |(index, criterion): &(usize, &Criterion)| match reference.parse::<usize>() {
        Ok(number) => number == index + 1,
        Err(_) => criterion.text.to_lowercase().contains(&reference.to_lowercase()),
    };
    match criteria.iter().enumerate().filter(matches).collect::<Vec<_>>()[..] {
        [(_, Criterion { tick: Some(tick), .. })] => {
            text.replace_range(tick.clone(), if met { "x" } else { " " })
        }
        [_] => bail!("criterion {reference} has no box; put `[ ]` before it in the file"),
        [] => bail!("no acceptance criterion matches `{reference}`; `ctx work show` lists them"),
        _ => bail!("several acceptance criteria match `{reference}`; give the number of one"),
    }
    Ok(())
}

pub fn untick_all(text: &mut String) {
    for tick in criteria(text).into_iter().rev().filter_map(|criterion| criterion.tick) {
        text.replace_range(tick, " ");
    }
}

fn append(text: &mut String, heading: &str, line: &str) {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if let Some(section) = section(text, heading) {
        let end = text[..section.end].trim_end().len();
        return text.insert_str(end, &format!("{line_end}{line}"));
    }
    // The log stays last.
    let before = heading_of(text, LOG).map_or(text.len(), |heading| heading.start);
    let end = text[..before].trim_end().len();
    text.insert_str(end, &["", "", &format!("## {heading}"), "", line].join(line_end));
}

fn heading_of(text: &str, heading: &str) -> Option<Range<usize>> {
    let is_it = |line: &str| {
        line.starts_with("##") && line.trim_start_matches('#').trim().eq_ignore_ascii_case(heading)
    };
    crate::note::lines_from(text, 0).find(|(_, line)| is_it(line)).map(|(place, _)| place)
}

/// The lines under a heading.
fn section(text: &str, heading: &str) -> Option<Range<usize>> {
    let start = heading_of(text, heading)?.end;
    let next = crate::note::lines_from(text, start)
        .find(|(_, line)| line.starts_with("## ") || line.starts_with("# "));
    Some(start..next.map_or(text.len(), |(place, _)| place.start))
}
