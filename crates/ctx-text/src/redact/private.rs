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
    let mut covered = 0;
    for start in open {
        if start >= covered
            && let Some(end) = unclosed_end(text, start)
        {
            spans.push(start..end);
            covered = end;
        }
    }
    spans
}

/// The words of a span, without its tags.
pub fn inside(span: &str) -> &str {
    let inner = &span[OPEN.len()..];
    inner
        .rsplit_once("</")
        .filter(|(_, tag)| tag.eq_ignore_ascii_case(&CLOSE[2..]))
        .map_or(inner, |(words, _)| words)
        .trim()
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

/// An unclosed span runs to the end of the text or, in source code, of its comment or string.
fn unclosed_end(text: &str, start: usize) -> Option<usize> {
    let inner = start + OPEN.len();
    let (before, after) = (line_before(text, start).trim_start(), line_from(text, inner));
    if is_talked_about(before, after) {
        return None;
    }
    if let Some(end) = comment_end(text, start, before, after) {
        let hidden = text[inner..end].trim_end();
        return (!hidden.is_empty()).then_some(inner + hidden.len());
    }
    let is_statement = after.trim_end().ends_with([';', ',', ')', '{']) && before.contains(['(', '=']);
    let string_end = after.find('"').filter(|_| is_statement && before.matches('"').count() % 2 == 1);
    Some(string_end.map_or(text.len(), |length| inner + length))
}

/// `None` if the tag is in no comment, or marks what follows the comment.
fn comment_end(text: &str, start: usize, before: &str, after: &str) -> Option<usize> {
    const BLOCK: usize = 2048;
    const DOCSTRING: &str = "\"\"\"";
    let above = &text[text.ceil_char_boundary(start.saturating_sub(BLOCK))..start];
    let below = &text[start..text.floor_char_boundary(start + BLOCK)];
    let is_open = |opener: &str, closer: &str| {
        (before.contains(opener) || before.starts_with('*')) && above.rfind(opener) > above.rfind(closer)
    };
    let block = [("/*", "*/"), ("<!--", "-->")].into_iter().find(|(opener, closer)| is_open(opener, closer));
    let docstring = (before.matches(DOCSTRING).count() == 1).then_some(DOCSTRING);
    if let Some(closer) = block.map(|(_, closer)| closer).or(docstring) {
        // In Markdown, a comment is the way to mark a span without showing the tag.
        let is_marker = before.trim_end().ends_with("<!--") && after.trim_start().starts_with("-->");
        return below.find(closer).filter(|_| !is_marker).map(|length| start + length);
    }
    let mark = ["//", "# ", "-- ", "; ", ";;", "% "].into_iter().find(|mark| before.starts_with(mark));
    let trails_code = || {
        let code = before.split_once(" // ").or(before.split_once(" # "));
        code.is_some_and(|(code, _)| code.contains(['=', '(', ';', '{', '}']) || code.ends_with(' '))
    };
    let mut lines = text[start..].split_inclusive('\n');
    let first = lines.next()?.len();
    let Some(mark) = mark else { return trails_code().then_some(start + first) };
    let is_heading = mark == "# " && lines.clone().next().is_some_and(|line| line.trim().is_empty());
    if after.trim().is_empty() && (is_heading || !before.contains(char::is_alphanumeric)) {
        return None;
    }
    let more = lines.take_while(|line| line.trim_start().starts_with(mark.trim_end()));
    Some(start + first + more.map(str::len).sum::<usize>())
}

/// Whether the sentence says that the tag is its subject: "the <private> element", "rename <private> to <internal>".
/// Any other wording may mark a secret.
fn is_talked_about(before: &str, after: &str) -> bool {
    const NOUNS: &str = "tag|tags|span|spans|marker|markers|element|elements";
    let before = before.rsplit(". ").next().unwrap_or(before);
    let after = after.split(". ").next().unwrap_or(after);
    let is_glued = after.starts_with(|c: char| !c.is_whitespace() && !",.?;)".contains(c));
    let next = after.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let names_markup = |part: &str| {
        let mut tags = part.split('<').skip(1).filter_map(|tag| Some(tag.split_once('>')?.0));
        part.split([' ', ',']).any(|word| is_one_of(word, "xml|html"))
            // ctx itself puts `<pasted>` around a paste.
            || tags.any(|name| name.chars().all(char::is_alphabetic) && !is_one_of(name, "pasted|private|"))
    };
    let holds_a_value = after.contains(|c: char| c.is_ascii_digit() || c == '@');
    !is_glued
        && (is_one_of(next, NOUNS)
            || (!before.is_empty() && !holds_a_value && (names_markup(before) || names_markup(after))))
}
