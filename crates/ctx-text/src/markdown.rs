//! The one reader of Markdown. pulldown-cmark says what each line is.
//!
//! People and agents are looser than CommonMark, so it is given a mended copy. The tests show what each mend is for.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

/// Each fence that is left open costs another parse.
const OPEN_FENCES: usize = 8;
/// A longer line over dashes is a sentence before a rule.
const UNDERLINED_TITLE: usize = 60;
/// A longer mark, such as `2026.`, is a year.
const LONGEST_MARK: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Block {
    Blank,
    Text,
    Heading(usize),
    /// The first line of a list item.
    Item,
    Header,
    Row,
    /// The line of dashes under a heading or a table's header.
    Underline,
    Rule,
    Fence,
    Code,
}

#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub block: Block,
    /// Where it is in the text, with its line end.
    pub place: Range<usize>,
    pub raw: &'a str,
    /// Without the margin and the marks of a quote, heading or list. For a fence, its language.
    pub text: &'a str,
}

impl Line<'_> {
    pub fn is_code(&self) -> bool {
        matches!(self.block, Block::Fence | Block::Code)
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.block, Block::Heading(_))
    }

    pub fn is_quoted(&self) -> bool {
        self.raw.trim_start().starts_with('>')
    }

    /// Lists nest by this alone, since few writers line an item up with the text of the one above.
    pub fn indent(&self) -> usize {
        indent(self.raw)
    }
}

/// Every line of the text.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let lines = placed_lines(text, 0).map(|(place, raw)| {
        let raw = raw.trim_end_matches(['\r', '\n']);
        let text = raw.trim_start_matches(|c: char| c == '>' || c.is_whitespace()).trim_end();
        Line { block: if text.is_empty() { Block::Blank } else { Block::Text }, place, raw, text }
    });
    let mut lines: Vec<_> = lines.collect();
    let mut open_fences = Vec::new();
    while let Some(open) = classify(&mut lines, &open_fences) {
        open_fences.push(open);
    }
    for line in &mut lines {
        line.text = match line.block {
            Block::Heading(_) => line.text.trim_start_matches('#').trim().trim_end_matches(" #"),
            Block::Item => line.text.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim()),
            Block::Fence => line.text.trim_start_matches(['`', '~']),
            _ => line.text,
        };
    }
    lines
}

/// The lines that are not in or around a fenced block.
pub fn outside_code(text: &str) -> impl Iterator<Item = Line<'_>> {
    lines(text).into_iter().filter(|line| !line.is_code())
}

/// The text of a line that is a list item.
pub fn list_item(line: &str) -> Option<&str> {
    lines(line).first().filter(|line| line.block == Block::Item && !line.is_quoted()).map(|line| line.text)
}

/// The first heading below the title that `is_wanted`, and the lines up to the next of the top two levels.
pub fn section<'a>(text: &'a str, is_wanted: impl Fn(&str) -> bool) -> Option<(Line<'a>, Vec<Line<'a>>)> {
    let mut lines = lines(text).into_iter();
    let heading = lines.find(|line| matches!(line.block, Block::Heading(2..)) && is_wanted(line.text))?;
    Some((heading, lines.take_while(|line| !matches!(line.block, Block::Heading(..=2))).collect()))
}

/// Each line from `start` on with its place, line end included.
pub fn placed_lines(text: &str, mut start: usize) -> impl Iterator<Item = (Range<usize>, &str)> {
    text[start..].split_inclusive('\n').map(move |line| {
        start += line.len();
        (start - line.len()..start, line)
    })
}

pub fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

/// Gives each line its block. Stops at a fence that is left open, and returns its line: it must not hide the rest.
fn classify(lines: &mut [Line], open_fences: &[usize]) -> Option<usize> {
    let (mut mended, mut starts) = (String::new(), Vec::with_capacity(lines.len()));
    let mut in_table = false;
    for (number, line) in lines.iter_mut().enumerate() {
        starts.push(mended.len());
        // A table needs no blank line between it and a list.
        if line.text.starts_with('|') && !std::mem::replace(&mut in_table, true) {
            mended.push('\n');
        }
        in_table &= line.text.starts_with('|');
        mend(if open_fences.contains(&number) { "text" } else { line.text }, &mut mended);
        line.block = match line.text {
            "" => Block::Blank,
            text if text.starts_with('|') => Block::Row,
            _ => Block::Text,
        };
    }
    // The added line shows whether a fence at the very end is closed.
    let end = mended.len();
    mended.push_str("\ntext");
    let line_at = |offset: usize| starts.partition_point(|start| *start <= offset) - 1;
    for (event, range) in Parser::new_ext(&mended, Options::ENABLE_TABLES).into_offset_iter() {
        if !matches!(event, Event::Start(_) | Event::Rule) || range.start >= end {
            continue;
        }
        let (first, last) = (line_at(range.start), line_at(range.end - 1));
        let text = lines[first].text;
        match event {
            _ if !matches!(lines[first].block, Block::Text | Block::Row) => {}
            Event::Rule => lines[first].block = Block::Rule,
            Event::Start(Tag::Item)
                if text.find(char::is_whitespace).unwrap_or(text.len()) <= LONGEST_MARK =>
            {
                lines[first].block = Block::Item
            }
            Event::Start(Tag::CodeBlock(_)) if range.end > end && open_fences.len() < OPEN_FENCES => {
                return Some(first);
            }
            Event::Start(Tag::CodeBlock(_)) => {
                lines[first..last].iter_mut().for_each(|line| line.block = Block::Code);
                (lines[first].block, lines[last].block) = (Block::Fence, Block::Fence);
            }
            Event::Start(Tag::Heading { level, .. }) => {
                let is_title = text.len() < UNDERLINED_TITLE && !text.contains(": ") && !text.ends_with('.');
                if first == last || (last == first + 1 && is_title && lines[last].text.len() >= 3) {
                    lines[last].block = Block::Underline;
                    lines[first].block = Block::Heading(level as usize);
                } else {
                    lines[last].block = Block::Rule;
                }
            }
            Event::Start(Tag::Table(_)) if text.starts_with('|') => {
                (lines[first].block, lines[first + 1].block) = (Block::Header, Block::Underline)
            }
            _ => {}
        }
    }
    None
}

/// Adds a line, which has no margin, as CommonMark needs it.
fn mend(line: &str, mended: &mut String) {
    let title = line.trim_start_matches('#');
    let (lead, rest) = if let Some(item) = line.strip_prefix(['•', '–']) {
        ("-", item)
    } else if line.starts_with("##") && title.starts_with(char::is_alphabetic) {
        mended.push_str(&line[..line.len() - title.len()]);
        (" ", title)
    } else if line.starts_with('<') {
        ("text", line)
    } else if line.starts_with(|c: char| c.is_ascii_digit()) {
        ("\n", line)
    } else {
        ("", line)
    };
    // A lone carriage return would end the line for the parser alone.
    mended.extend([lead, rest.split('\r').next().unwrap_or_default(), "\n"]);
}

/// What stands between backticks.
pub fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    let parser = text.contains('`').then(|| Parser::new(text).into_offset_iter());
    let spans = parser.into_iter().flatten().filter(|(event, _)| matches!(event, Event::Code(_)));
    spans.map(|(_, range)| text[range].trim_matches('`'))
}

/// Without bold marks and link targets.
pub fn plain(text: &str) -> String {
    let (mut plain, mut copied) = (String::new(), 0);
    for (event, range) in
        text.contains("](").then(|| Parser::new(text).into_offset_iter()).into_iter().flatten()
    {
        if matches!(event, Event::Start(Tag::Link { dest_url, .. }) if dest_url.contains('/'))
            && let Some((words, _)) =
                text[range.clone()].strip_prefix('[').and_then(|link| link.rsplit_once("]("))
            && range.start >= copied
        {
            plain.extend([&text[copied..range.start], words]);
            copied = range.end;
        }
    }
    without_bold(&(plain + &text[copied..]))
}

/// Also drops a mark whose partner was cut off, and leaves code and globs.
pub fn without_bold(text: &str) -> String {
    let pieces = text.split('`').enumerate().map(|(index, piece)| match index % 2 {
        0 if !piece.contains("/**") && !piece.contains("**/") => piece.replace("**", ""),
        _ => piece.to_owned(),
    });
    pieces.collect::<Vec<_>>().join("`")
}

/// The text without HTML comments. One that is quoted as code, or never closed, is text.
pub fn without_comments(text: &str) -> Cow<'_, str> {
    if !text.contains("<!--") {
        return Cow::Borrowed(text);
    }
    let (mut kept, mut copied) = (String::new(), 0);
    let last_close = text.rfind("-->").unwrap_or(0);
    for line in outside_code(text) {
        let code: Vec<_> = code_spans(line.text).map(|span| span.as_bytes().as_ptr_range()).collect();
        for (at, opening) in line.raw.match_indices("<!--") {
            let at = line.place.start + at;
            let is_code = || {
                code.get(code.partition_point(|span| span.end <= opening.as_ptr()))
                    .is_some_and(|span| span.contains(&opening.as_ptr()))
            };
            if (copied..last_close).contains(&at) && !is_code() {
                kept.push_str(&text[copied..at]);
                copied = at + text[at..].find("-->").unwrap_or(0) + 3;
            }
        }
    }
    Cow::Owned(kept + &text[copied..])
}

/// A fence that nothing in the content can close.
pub fn fence_for(content: &str) -> String {
    "`".repeat(content.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1)
}

pub fn without_list_mark(line: &str) -> &str {
    list_item(line).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mend_reads_what_commonmark_does_not() {
        let outline = |text: &str| {
            let starts = Parser::new(text).filter_map(|event| match event {
                Event::Start(Tag::Item) => Some(Block::Item),
                Event::Start(Tag::Heading { level, .. }) => Some(Block::Heading(level as usize)),
                _ => None,
            });
            starts.collect::<Vec<_>>()
        };
        for (text, expected) in [
            ("Next:\n\n    - indented", vec![Block::Item]),
            ("• pasted", vec![Block::Item]),
            ("##Next", vec![Block::Heading(2)]),
            ("<summary>\n1. In a tag", vec![Block::Item]),
            ("Steps:\n2. The second", vec![Block::Item]),
            ("```sh\nleft open\n## Next", vec![Block::Heading(2)]),
            ("It is done.\n---", vec![]),
            ("2026. A good year", vec![]),
        ] {
            let read = lines(text).into_iter().filter(|line| line.block == Block::Item || line.is_heading());
            assert_eq!(read.map(|line| line.block).collect::<Vec<_>>(), expected, "{text}");
            assert_ne!(outline(text), expected, "{text}");
        }
    }

    #[test]
    fn lines_lose_their_marks() {
        let text = "Title\n===\n> 1) one\n| a |\n|---|\n| b |\n~~~sh\n# c\n~~~";
        let shown: Vec<_> =
            lines(text).iter().map(|line| format!("{:?} {}", line.block, line.text)).collect();
        assert_eq!(
            shown.join(", "),
            "Heading(1) Title, Underline ===, Item one, Header | a |, Underline |---|, Row | b |, Fence sh, Code # c, Fence "
        );
        assert_eq!(without_comments("a<!-- b\n\nc --> `<!-- d -->`"), "a `<!-- d -->`");
    }

    #[test]
    fn lines_cover_any_text() {
        let pieces = [
            "\n", "\n", "\r", "- ", "1. ", "#", "```", "|", "-", "=", ">", " ", "é", "<!--", "-->",
            "[a](/b)", "•",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5_000 {
            let text: String =
                (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(lines(&text).into_iter().map(|line| &text[line.place]).collect::<String>(), text);
            assert!(plain(&text).len().max(without_comments(&text).len()) <= text.len());
        }
    }
}
