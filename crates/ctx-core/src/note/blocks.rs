//! Cuts Markdown into blocks, line by line, and forgives the indentation that a conforming parser would not.

use std::borrow::Cow;

pub enum Block<'a> {
    Heading(usize, &'a str),
    /// A list item's first line without its marker, and its other lines without their margin.
    Bullet(&'a str, Vec<&'a str>),
    Paragraph(Vec<&'a str>),
    /// The cells of a table's row, other than its header.
    Row(Vec<&'a str>),
    Code(&'a [&'a str]),
    /// A line that holds only an opening or closing tag, as compaction summaries have.
    Tag(&'a str),
    Rule,
}

/// `is_label` tells the lines that start a paragraph without a blank line before them.
pub fn split<'a>(lines: &'a [&'a str], is_label: impl Fn(&str) -> bool) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    let mut at = 0;
    // Each fence that is left open costs a search to the end.
    let mut searches_left = 8;
    while let Some(&raw) = lines.get(at) {
        let line = unquoted(raw);
        let next = lines.get(at + 1).map_or("", |next| next.trim());
        let start = at;
        at += 1;
        if line.is_empty() {
            continue;
        } else if let Some(length) = fenced(&lines[start..], &mut searches_left) {
            at = start + length;
            blocks.push(Block::Code(&lines[start + 1..at - 1]));
        } else if let Some((level, title)) = heading(line) {
            blocks.push(Block::Heading(level, title));
        } else if is_rule(line) {
            blocks.push(Block::Rule);
        } else if let Some(first) = bullet(line) {
            let mut rest = Vec::new();
            let mut after_blank = false;
            while let Some(&inner) = lines.get(at) {
                let is_deeper = indent(inner) > indent(raw);
                let is_wrapped =
                    || !after_blank && !starts_block(unquoted(inner)) && !is_label(unquoted(inner));
                after_blank = match inner.trim().is_empty() {
                    false if !is_deeper && !is_wrapped() => break,
                    is_blank => is_blank,
                };
                rest.push(dedent(inner, indent(raw) + 2));
                at += 1;
            }
            rest.truncate(rest.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1));
            blocks.push(Block::Bullet(first, rest));
        } else if line.starts_with('|') {
            if !is_table_rule(line) && !is_table_rule(next) {
                blocks.push(Block::Row(
                    line.split('|').map(str::trim).filter(|cell| !cell.is_empty()).collect(),
                ));
            }
        } else if let Some(name) = tag(line) {
            blocks.push(Block::Tag(name));
        } else if is_rule(next)
            && next.starts_with(['=', '-'])
            && line.len() < 60
            && !line.contains(": ")
            && !line.ends_with('.')
        {
            blocks.push(Block::Heading(if next.starts_with('=') { 1 } else { 2 }, line));
            at += 1;
        } else {
            let goes_on = |line: &&str| !line.is_empty() && !starts_block(line) && !is_label(line);
            let rest = lines[at..].iter().map(|line| unquoted(line)).take_while(goes_on);
            let paragraph: Vec<_> = [line].into_iter().chain(rest).collect();
            at = start + paragraph.len();
            blocks.push(Block::Paragraph(paragraph));
        }
    }
    blocks
}

/// The text without HTML comments. One that is quoted as code, or never closed, is text.
pub fn without_comments(text: &str) -> Cow<'_, str> {
    if !text.contains("<!--") {
        return Cow::Borrowed(text);
    }
    let last_close = text.rfind("-->").unwrap_or(0);
    let (mut kept, mut at, mut in_fence, mut in_code) = (String::new(), 0, false, false);
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        if (at == 0 || text[..at].ends_with('\n')) && fence(rest.trim_start_matches([' ', '\t'])).is_some() {
            in_fence = !in_fence;
        }
        if !in_fence && !in_code && at < last_close && rest.starts_with("<!--") {
            at += rest.find("-->").unwrap_or(0) + 3;
            continue;
        }
        in_code = c != '\n' && in_code != (c == '`');
        kept.push(c);
        at += c.len_utf8();
    }
    Cow::Owned(kept)
}

/// A list item's text.
pub fn bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - unnumbered.len() {
        0 => line.strip_prefix(['-', '*', '+', '•', '–']),
        1..=3 => unnumbered.strip_prefix(['.', ')']),
        _ => None,
    };
    let bare_box = || super::markdown::split_mark(line).0.map(|_| line);
    rest.filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
        .map(str::trim)
        .or_else(bare_box)
}

pub fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

fn dedent(line: &str, margin: usize) -> &str {
    let spaces = line.bytes().take(margin).take_while(|byte| *byte == b' ').count();
    if spaces == 0 { line.strip_prefix('\t').unwrap_or(line) } else { &line[spaces..] }
}

fn unquoted(line: &str) -> &str {
    line.trim_start_matches(|c: char| c == '>' || c.is_whitespace()).trim_end()
}

fn starts_block(line: &str) -> bool {
    line.starts_with('|')
        || is_rule(line)
        || fence(line).or(bullet(line)).or(tag(line)).is_some()
        || heading(line).is_some()
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_spaced =
        title.starts_with(char::is_whitespace) || (level > 1 && title.starts_with(char::is_alphabetic));
    ((1..=6).contains(&level) && is_spaced).then(|| (level, title.trim().trim_end_matches(" #")))
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && b"-=*_".iter().any(|mark| line.bytes().all(|byte| byte == *mark))
}

fn is_table_rule(line: &str) -> bool {
    line.starts_with('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c))
}

fn tag(line: &str) -> Option<&str> {
    let name = line.strip_prefix('<')?.strip_suffix('>')?;
    name.trim_start_matches('/').chars().all(|c| c.is_ascii_alphabetic() || c == '_').then_some(name)
}

/// The run of backticks or tildes that makes the text's first line a fence.
pub fn fence(text: &str) -> Option<&str> {
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = text.trim_start_matches(mark);
    let is_inline = || info.lines().next().is_some_and(|info| info.contains(mark));
    Some(&text[..text.len() - info.len()]).filter(|run| run.len() >= 3 && !is_inline())
}

/// How many lines a code block takes, fences included. A fence left open must not hide the rest of the note.
fn fenced(lines: &[&str], searches_left: &mut usize) -> Option<usize> {
    let open = fence(unquoted(lines[0])).filter(|_| *searches_left > 0)?;
    let closes = |line: &str| line.starts_with(open) && fence(line) == Some(line);
    let inner = lines[1..].iter().position(|line| closes(unquoted(line)));
    *searches_left -= usize::from(inner.is_none());
    Some(inner? + 2)
}
