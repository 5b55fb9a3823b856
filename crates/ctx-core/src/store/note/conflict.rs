//! Notes that a merge has left with conflict markers. Neither side may pass for the note.

use anyhow::{Result, bail};

use super::{Item, Note, Role};

pub fn opens(line: &str) -> bool {
    is_marker(line, '<')
}

pub fn divides(line: &str) -> bool {
    is_marker(line, '=') || is_marker(line, '|')
}

pub fn closes(line: &str) -> bool {
    is_marker(line, '>')
}

fn is_marker(line: &str, sign: char) -> bool {
    let rest = line.trim_start_matches(sign);
    line.len() - rest.len() >= 7 && rest.chars().next().is_none_or(char::is_whitespace)
}

/// The line, from 1, of the first marker. Markers in a block of code are only quoted.
pub fn first_line(text: &str) -> Option<usize> {
    if !text.contains("<<<<<<<") {
        return None;
    }
    let mut in_code = false;
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    let opening = lines.position(|line| {
        in_code ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        !in_code && opens(line)
    })?;
    lines.any(closes).then_some(opening + 1)
}

pub fn refuse(name: &str, text: &str) -> Result<()> {
    match first_line(text) {
        Some(line) => bail!("{}", message(name, line)),
        None => Ok(()),
    }
}

pub fn message(name: &str, line: usize) -> String {
    format!("{name} has conflict markers at line {line}; resolve the merge in that file")
}

/// The text without the markers and their second sides, from which to read the note's id.
pub fn first_side(text: &str) -> String {
    let (mut is_open, mut is_second) = (false, false);
    let is_kept = |line: &&str| {
        let was_second = is_second;
        is_open = (is_open || opens(line)) && !closes(line);
        is_second = is_open && (is_second || divides(line));
        !was_second && !is_second && !opens(line)
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

/// What every view shows in the note's place: its id, and the fault as its one blocker.
pub fn stand_in(note: Note, name: &str, line: usize, text: &str) -> Note {
    let message = message(name, line);
    let Note { id, kind, path, date, .. } = note;
    Note {
        title: format!("Unresolved conflict in {name}"),
        items: vec![Item::new(&id, Role::Blocker, &message)],
        text: format!("{message}\n\n{text}"),
        id,
        kind,
        path,
        date,
        ..Note::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFLICT: &str = "<<<<<<< HEAD\nours\n||||||| base\nold\n=======\ntheirs\n>>>>>>> other\n";

    #[test]
    fn only_a_whole_conflict_outside_code_counts() {
        assert_eq!(first_line(&format!("Title\r\n=======\r\n{}", CONFLICT.replace('\n', "\r\n"))), Some(3));
        for text in [&format!("```\n{CONFLICT}```\n"), "Title\n=======\n", "<<<<<<< alone\n", "a <<<<<<< b\n"]
        {
            assert_eq!(first_line(text), None, "{text}");
        }
    }

    #[test]
    fn the_first_side_is_what_was_there_before_the_merge() {
        let mut random = fastrand::Rng::with_seed(21);
        let pieces = [(CONFLICT, "ours\n"), ("=======\n", "=======\n"), ("text\n", "text\n"), ("\n", "\n")];
        for _ in 0..200 {
            let (merged, before): (String, String) = (0..8).map(|_| pieces[random.usize(..4)]).unzip();
            assert_eq!(first_side(&merged), before);
            assert_eq!(first_line(&merged).is_some(), merged != before);
        }
    }
}
