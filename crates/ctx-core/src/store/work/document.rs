//! The body of a work item. Each edit changes only the lines that it is about.

use std::ops::Range;

use anyhow::{Result, bail};
use ctx_text::markdown::{self, Block, Line};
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
    let criterion = |line: Line| {
        let inside = line
            .text
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'))
            .filter(|(tick, _)| tick.chars().count() == 1);
        let at = line.place.start + line.raw.trim_end().len() - line.text.len() + 1;
        Criterion {
            text: inside.map_or(line.text, |(_, text)| text).trim().to_owned(),
            met: inside.is_some_and(|(tick, _)| tick.eq_ignore_ascii_case("x")),
            tick: inside.map(|(tick, _)| at..at + tick.len()),
        }
    };
    let lines = section(text, CRITERIA).into_iter().flat_map(|(_, lines)| lines);
    lines.filter(|line| line.block == Block::Item).map(criterion).collect()
}

/// Changes the title, and the heading too if it repeats the title.
pub fn retitle(text: &mut String, old: &str, new: &str) {
    let heading = format!("# {old}");
    let found = markdown::placed_lines(text, 0)
        .find(|(_, line)| line.trim_end() == heading)
        .map(|(place, _)| place.start);
    if let Some(start) = found {
        text.replace_range(start..start + heading.len(), &format!("# {new}"));
    }
    *text = crate::store::note::set_field(text, "title", new);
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
    if let Some((heading, lines)) = section(text, heading) {
        let end = text[..lines.last().unwrap_or(&heading).place.end].trim_end().len();
        return text.insert_str(end, &format!("{line_end}{line}"));
    }
    // The log stays last.
    let before = section(text, LOG).map_or(text.len(), |(heading, _)| heading.place.start);
    let end = text[..before].trim_end().len();
    text.insert_str(end, &["", "", &format!("## {heading}"), "", line].join(line_end));
}

fn section<'a>(text: &'a str, heading: &str) -> Option<(Line<'a>, Vec<Line<'a>>)> {
    markdown::section(text, |title| title.eq_ignore_ascii_case(heading))
}
