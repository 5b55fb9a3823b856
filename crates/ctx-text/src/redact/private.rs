//! What the user marked with `<private>`, told apart from code and prose that only mention the tag.

use super::Spans;
use super::shape::{line_before, line_from};
use crate::words::is_one_of;

const OPEN: &str = "<private>";
const CLOSE: &str = "</private>";

pub fn find(text: &str) -> Spans {
    let is_at = |at: usize, tag: &str| {
        text.as_bytes()
            .get(at..at + tag.len())
            .is_some_and(|found| found.eq_ignore_ascii_case(tag.as_bytes()))
    };
    let (mut spans, mut open) = (Vec::new(), Vec::new());
    for at in memchr::memchr_iter(b'<', text.as_bytes()) {
        if is_at(at, OPEN) && !is_quoted(text, at, OPEN) && !is_type(text, at) {
            open.push(at);
        } else if is_at(at, CLOSE) && !is_quoted(text, at, CLOSE) {
            spans.extend(open.pop().map(|start| start..at + CLOSE.len()));
        }
    }
    for start in open {
        let span = unclosed_end(text, start).map(|end| start..end);
        let is_last = span.as_ref().is_some_and(|span| span.end == text.len());
        spans.extend(span);
        if is_last {
            break;
        }
    }
    spans
}

/// The tag alone between two quotes.
fn is_quoted(text: &str, at: usize, tag: &str) -> bool {
    ['`', '"', '\'']
        .into_iter()
        .any(|quote| text[..at].ends_with(quote) && text[at + tag.len()..].starts_with(quote))
        && !text[at + tag.len() + 1..].starts_with(char::is_alphanumeric)
}

/// `Key<Private>`.
fn is_type(text: &str, at: usize) -> bool {
    text[at..].starts_with("<Private>")
        && text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == ':')
}

/// An unclosed span runs to the end of the text, but in source code only to the end of its string or comment.
fn unclosed_end(text: &str, start: usize) -> Option<usize> {
    let inner = start + OPEN.len();
    let (before, after) = (line_before(text, start).trim_start(), line_from(text, inner));
    let next_word =
        after.strip_prefix(' ').and_then(|after| after.split(|c: char| !c.is_alphanumeric()).next());
    if next_word.is_some_and(|word| is_one_of(word, "tag|tags|span|spans|marker|markers")) {
        return None;
    }
    let is_statement = after.trim_end().ends_with([';', ',', ')', '{']) && before.contains(['(', '=']);
    let string_end = after.find('"').filter(|_| is_statement && before.matches('"').count() % 2 == 1);
    let is_remark = before.starts_with("//") && before.contains(char::is_alphabetic);
    Some(string_end.or(is_remark.then_some(after.len())).map_or(text.len(), |length| inner + length))
}
