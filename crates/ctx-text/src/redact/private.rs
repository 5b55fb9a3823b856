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

/// An unclosed span runs to the end of the text or, in source code, of its string.
fn unclosed_end(text: &str, start: usize) -> Option<usize> {
    let inner = start + OPEN.len();
    let (before, after) = (line_before(text, start).trim_start(), line_from(text, inner));
    if is_in_comment(text, start, before) || is_talked_about(before, after) {
        return None;
    }
    let is_statement = after.trim_end().ends_with([';', ',', ')', '{']) && before.contains(['(', '=']);
    let string_end = after.find('"').filter(|_| is_statement && before.matches('"').count() % 2 == 1);
    Some(string_end.map_or(text.len(), |length| inner + length))
}

fn is_in_comment(text: &str, start: usize, before: &str) -> bool {
    const BLOCK: usize = 2048;
    let above = &text[text.ceil_char_boundary(start.saturating_sub(BLOCK))..start];
    let is_in_block = before.starts_with('*') && above.rfind("/*") > above.rfind("*/");
    is_in_block
        || ["//", "# ", "-- ", ";", "% "].iter().any(|mark| before.starts_with(mark))
        || before == "#"
        || [" // ", " # ", "/* ", "/** ", "<!--", "\"\"\""].iter().any(|mark| before.contains(mark))
        || before.ends_with("/*")
}

/// Whether the tag is a word of its sentence: "the <private> element", "rename <private> to <internal>".
fn is_talked_about(before: &str, after: &str) -> bool {
    const NOUNS: &str = "tag|tags|span|spans|marker|markers|element|elements|node|nodes|block|blocks|section|sections|field|attribute";
    const ARTICLES: &str = "the|a|an|each|every|any|no";
    /// No remark starts with one of these.
    const JOINTS: &str = "is|are|was|has|and|or|to|in|inside|into|from|with|of|as|mean|means|does|should";
    if after.starts_with(|c: char| !c.is_whitespace() && !",.?:;)".contains(c)) {
        return false;
    }
    let next = after.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let is_about_markup = [before, after].iter().any(|part| {
        let part = part.to_ascii_lowercase();
        part.contains("xml")
            || part.contains("html")
            || part
                .split('<')
                .skip(1)
                .any(|tag| tag.split_once('>').is_some_and(|(name, _)| name.chars().all(char::is_alphabetic)))
    });
    is_one_of(next, NOUNS)
        || (!before.is_empty()
            && (is_one_of(previous, ARTICLES)
                || is_one_of(next, JOINTS)
                || is_about_markup
                || after.starts_with([',', '.', '?', ')'])))
}
