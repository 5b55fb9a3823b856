//! Passwords that a command or a call is given with no name of their own.

use std::ops::Range;

use super::Spans;
use super::cues::Class;
use super::name::Name;
use super::pieces::pieces;
use super::shape::{
    self, has_both_cases, is_numbered, is_password, is_stand_in, is_strong_password, is_token,
};

/// A command or a statement is read for this many bytes after its cue.
const STATEMENT: usize = 256;
/// And for this many words.
const REACH: usize = 14;

/// `htpasswd -b users ann …`, `smtp.login("me", "…")`, "log in as admin / …".
pub fn find(text: &str, at: usize, spans: &mut Spans) {
    let (before, line) = (shape::line_before(text, at), shape::line_from(text, at));
    let after = &line[..line.floor_char_boundary(STATEMENT)];
    if after.starts_with(['@', '/', '.', '-', '_']) {
        return;
    }
    if before.ends_with(['(', '=']) || after.starts_with('(') {
        for (place, span) in strings(after, at).enumerate() {
            let string = &text[span.clone()];
            // The first is the user or the host.
            let is_chosen =
                place > 0 && (is_numbered(string) || (has_both_cases(string) && is_password(string)));
            spans.extend((is_chosen || is_strong_password(string)).then_some(span));
        }
        return;
    }
    spans.extend(piped_in(text, at));
    // A sentence about logging in also names commits and ids.
    let is_sentence = ["in", "into", "on"].iter().any(|end| before.to_ascii_lowercase().ends_with(end));
    let whole_words = if after.len() < line.len() { after.rfind(' ').unwrap_or(0) } else { after.len() };
    let mut previous = if before.ends_with("/ ") { "/" } else { "" };
    for piece in pieces(text, at..at + whole_words).take(REACH) {
        if piece.is_code() && piece.raw != "<<<" && !is_strong_password(piece.text) {
            break;
        }
        let is_argument = previous.is_empty() || !(is_sentence || previous.ends_with(':'));
        let is_secret = (is_argument && is_token(piece.text)) || (previous == "/" && is_password(piece.text));
        spans.extend(piece.strong_password().or_else(|| is_secret.then(|| piece.span())));
        previous = piece.raw;
    }
}

/// In `echo … | docker login --password-stdin`, what is echoed is the secret, whatever it looks like.
fn piped_in(text: &str, at: usize) -> Option<Range<usize>> {
    let before = shape::line_before(text, at);
    let echoed = ["echo -n ", "echo ", "printf '%s' ", "printf "]
        .iter()
        .find_map(|echo| Some(before.find(echo)? + echo.len()))?;
    let value = shape::value_at(text, at - before.len() + echoed, "|")?;
    let is_piped = value.after.trim_start_matches(['"', '\'', ' ']).starts_with('|') && value.span.end < at;
    let password = value.text.split_once(':').map_or(value.text, |(_, password)| password);
    (is_piped && password.len() >= 4 && !is_stand_in(password) && !password.contains(' '))
        .then(|| value.span.end - password.len()..value.span.end)
}

/// `INSERT INTO users (name, password) VALUES ('ann', '…')`, `get("#password").type("…")`.
pub fn in_later_string(text: &str, name: &Name) -> Option<Range<usize>> {
    let line = shape::line_from(text, name.end);
    if name.class != Class::Password || line.starts_with("()") {
        return None;
    }
    let line = &line[..line.floor_char_boundary(STATEMENT)];
    let opening = line.find('(')?;
    strings(&line[opening..], name.end + opening).find(|span| is_strong_password(&text[span.clone()]))
}

/// The insides of the quoted strings in a line that starts at `start`.
fn strings(line: &str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let mut quotes = line.match_indices(['"', '\'']).map(move |(at, _)| start + at);
    std::iter::from_fn(move || Some(quotes.next()? + 1..quotes.next()?))
}
