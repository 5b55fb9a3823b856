//! Finds the front matter in a note's text.

use std::ops::Range;

use ctx_text::markdown::placed_lines;

use super::{GENERATED, yaml};

/// Where the parts of a text lie, in bytes.
pub struct Layout {
    /// The lines between the dashes.
    pub front: Option<Range<usize>>,
    pub body: usize,
}

impl Layout {
    pub fn of(text: &str) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut lines = placed_lines(text, start).skip_while(|(_, line)| line.trim().is_empty());
        let none = Self { front: None, body: start };
        let Some((opening, _)) = lines.next().filter(|(_, line)| line.trim() == "---") else { return none };
        let mut has_key = false;
        let mut after_blank = false;
        for (range, line) in lines {
            let front = Some(opening.end..range.start);
            match line.trim_end() {
                "---" | "..." if has_key || range.start == opening.end => {
                    return Self { front, body: range.end };
                }
                // The closing dashes are missing, or the opening ones were a rule.
                "---" => return none,
                line if (line.starts_with("## ") && after_blank) || line.starts_with(GENERATED[0]) => {
                    return if has_key { Self { front, body: range.start } } else { none };
                }
                line => {
                    has_key |= yaml::split_key(line.trim_start()).is_some();
                    after_blank = line.is_empty();
                }
            }
        }
        if has_key { Self { front: Some(opening.end..text.len()), body: text.len() } } else { none }
    }
}

/// The text after the front matter.
pub fn body(text: &str) -> &str {
    &text[Layout::of(text).body..]
}

/// Whether the text is keys in lower case with their values, and no prose.
pub fn is_yaml(text: &str) -> bool {
    let is_key = |line: &str| {
        yaml::split_key(line).is_some_and(|(key, _)| !key.contains(|c: char| c.is_uppercase() || c == ' '))
    };
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.next().is_some_and(is_key)
        && lines.all(|line| is_key(line) || line.starts_with([' ', '\t', '-', ']']) || line.starts_with("# "))
}
