//! Groups the lines of a note into the chunks that may each be an item.

use ctx_text::markdown::{self, Block, Line};

pub enum Chunk<'a> {
    Heading(usize, &'a str),
    /// A list item's first line without its marker, and its other lines without their margin.
    Bullet(&'a str, Vec<&'a str>),
    Paragraph(Vec<&'a str>),
    /// The cells of a table's row, other than its header.
    Row(Vec<&'a str>),
    Code(Vec<&'a str>),
    /// A line that holds only an opening or closing tag, as compaction summaries have.
    Tag(&'a str),
    Rule,
}

/// `is_label` tells the lines that start a paragraph without a blank line before them.
pub fn split(text: &str, is_label: impl Fn(&str) -> bool) -> Vec<Chunk<'_>> {
    let goes_on = |line: &Line| {
        line.block == Block::Text && !is_box(line.text) && tag(line.text).is_none() && !is_label(line.text)
    };
    let mut lines = markdown::lines(text).into_iter().peekable();
    let mut chunks = Vec::new();
    while let Some(line) = lines.next() {
        chunks.push(match line.block {
            Block::Blank | Block::Header | Block::Underline => continue,
            Block::Heading(level) => Chunk::Heading(level, line.text),
            Block::Rule => Chunk::Rule,
            Block::Row => {
                Chunk::Row(line.text.split('|').map(str::trim).filter(|cell| !cell.is_empty()).collect())
            }
            Block::Fence | Block::Code => Chunk::Code(
                lines.by_ref().take_while(|line| line.block == Block::Code).map(|line| line.raw).collect(),
            ),
            Block::Text if !is_box(line.text) => match tag(line.text) {
                Some(name) => Chunk::Tag(name),
                None => {
                    let rest = std::iter::from_fn(|| lines.next_if(goes_on)).map(|line| line.text);
                    Chunk::Paragraph([line.text].into_iter().chain(rest).collect())
                }
            },
            Block::Item | Block::Text => {
                let mut rest: Vec<&str> = Vec::new();
                let is_blank = |raw: &str| raw.trim().is_empty();
                while let Some(inner) = lines.next_if(|inner| {
                    let is_wrapped = || {
                        !rest.last().is_some_and(|last| is_blank(last))
                            && (inner.block == Block::Blank || goes_on(inner))
                    };
                    is_blank(inner.raw)
                        || inner.indent() > line.indent()
                        || inner.block == Block::Code
                        || is_wrapped()
                }) {
                    rest.push(dedent(inner.raw, line.indent() + 2));
                }
                while rest.pop_if(|last| is_blank(last)).is_some() {}
                Chunk::Bullet(line.text, rest)
            }
        });
    }
    chunks
}

/// A list item's text. A box or its emoji needs no bullet before it.
pub fn bullet(line: &str) -> Option<&str> {
    markdown::list_item(line).or(is_box(line).then_some(line))
}

fn is_box(line: &str) -> bool {
    super::markdown::split_mark(line).0.is_some()
}

fn dedent(line: &str, margin: usize) -> &str {
    let spaces = line.bytes().take(margin).take_while(|byte| *byte == b' ').count();
    if spaces == 0 { line.strip_prefix('\t').unwrap_or(line) } else { &line[spaces..] }
}

fn tag(line: &str) -> Option<&str> {
    let name = line.strip_prefix('<')?.strip_suffix('>')?;
    name.trim_start_matches('/').chars().all(|c| c.is_ascii_alphabetic() || c == '_').then_some(name)
}
