//! Password hashes, and private keys in PEM, OpenSSH, PGP and PuTTY form: whole, cut short, numbered by line, or inside
//! a string.

use std::ops::Range;

use super::shape::{self, looks_random};

/// An encoded line is at least this long, unless it is the last.
const LINE: usize = 40;
/// Room for headers such as `Proc-Type`, or for the quotes, escapes and numbers between two lines.
const GAP: usize = 160;

/// bcrypt and its relatives. `at` is inside the name of the method.
pub fn hash(text: &str, at: usize) -> Option<Range<usize>> {
    let start = text[..at - 1].rfind('$')?;
    const LONGEST: usize = 256;
    let line = &text[start..text.floor_char_boundary(start + LONGEST)];
    let hash = line.split(|c| !is_encoded(c) && !"$.,-".contains(c)).next()?;
    hash.split('$').any(looks_random).then_some(start..start + hash.len())
}

/// The key after or before the armour that ends at `end`. Nothing before `floor` is part of it.
pub fn armoured(text: &str, floor: usize, end: usize) -> Option<Range<usize>> {
    const DASHES: &str = "-----";
    let label = shape::line_before(text, end - DASHES.len()).rsplit(DASHES).next()?;
    match label.split(' ').next() {
        Some("BEGIN") => body(text, end),
        Some("END") if end > floor + GAP => {
            tail(text, floor, end.saturating_sub(label.len() + 2 * DASHES.len()))
        }
        _ => None,
    }
}

/// Code that only names the armour has nothing encoded after it.
pub fn body(text: &str, start: usize) -> Option<Range<usize>> {
    let window = |from: usize| &text[from..text.floor_char_boundary(from + GAP)];
    let mut span: Option<Range<usize>> = None;
    let mut at = start;
    loop {
        let armour = window(at).find("-----");
        let gap = &window(at)[..armour.unwrap_or(window(at).len())];
        let Some(line) = gap.split(|c| !is_encoded(c)).find(|run| run.len() >= LINE) else {
            let last = trim_breaks(gap);
            let is_short_key = !last.is_empty()
                && last.split("\\n").flat_map(str::lines).all(|line| line.trim().chars().all(is_encoded));
            let is_closed = armour.is_some_and(|armour| text[at + armour..].starts_with("-----END"));
            if is_closed && (span.is_some() || is_short_key) && !last.is_empty() {
                let from = at + gap.find(last)?;
                return Some(span.map_or(from, |span| span.start)..from + last.len());
            }
            return span;
        };
        let from = at + gap.find(line)?;
        let from = from + usize::from(text[..from].ends_with('\\'));
        at = text[from..].find(|c| !is_encoded(c)).map_or(text.len(), |length| from + length);
        span = Some(span.map_or(from, |span| span.start)..at);
    }
}

/// The end of a key whose start was cut off.
fn tail(text: &str, floor: usize, end: usize) -> Option<Range<usize>> {
    let before = text.get(floor..end)?.trim_end();
    let encoded =
        before.rsplit('\n').take_while(|line| !line.is_empty() && line.trim_end().chars().all(is_encoded));
    let length =
        encoded.map(|line| line.len() + 1).sum::<usize>().checked_sub(1).filter(|length| *length >= LINE)?;
    Some(floor + before.len() - length..floor + before.len())
}

fn trim_breaks(text: &str) -> &str {
    text.trim().trim_start_matches("\\n").trim_end_matches("\\n")
}

fn is_encoded(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}
