//! Cuts a pack into pages that each reach a model whole.

use anyhow::{Context, Result};

use super::model::{Dependency, Excerpt, LeftOut, Pack, PackNote, PackSymbol, Page, Snippet, Suggestion};
use super::request::Format;

/// Of longer output from a command, Claude Code's model sees only the first 2,000 characters. Its limit of 30,000 is
/// the lowest of any agent's, in a shell or over MCP. No text has more characters than bytes.
pub const PAGE_BYTES: usize = 29_000;
/// The task may be a whole log, and JSON repeats it on every page.
const QUERY_CHARACTERS: usize = 500;
/// An excerpt that fits no page is cut into parts of this size, which still fit when every byte is escaped.
const PART_BYTES: usize = PAGE_BYTES / 4;

enum Piece {
    Task(String),
    Omission(String),
    LeftOut(LeftOut),
    Note(PackNote),
    File(Excerpt),
    Config(Snippet),
    Doc(Snippet),
    Symbol(PackSymbol),
    Dependency(Dependency),
    Suggestion(Suggestion),
}

impl Pack {
    /// The page of this number, from 1. `how_to_get` tells the reader what to do for another.
    pub fn into_page(
        self,
        number: usize,
        format: Format,
        how_to_get: impl Fn(usize) -> String,
    ) -> Result<Self> {
        let pages = self.pages(format, how_to_get);
        let count = ctx_text::text::count(pages.len(), "page");
        let page = pages.into_iter().zip(1..).find_map(|(page, its)| (its == number).then_some(page));
        page.with_context(|| format!("this pack has {count}, so there is no page {number}"))
    }

    /// Itself, if it fits. The first page has the notes, what was left out and the likeliest files.
    fn pages(mut self, format: Format, how_to_get: impl Fn(usize) -> String) -> Vec<Self> {
        if self.render(format).len() <= PAGE_BYTES {
            return vec![self];
        }
        let pieces = self.take_pieces();
        self.clip_query();
        self.page = Some(Page { number: 999, count: 999, next: Some(how_to_get(999)) });
        let blank = self.render(format).len();
        let room = PAGE_BYTES - blank;
        let size = |piece: &Piece| {
            let mut alone = self.clone();
            alone.put(piece);
            alone.render(format).len() - blank
        };
        let (mut pages, mut left) = (Vec::new(), 0);
        for piece in pieces {
            for part in if size(&piece) <= room { vec![piece] } else { piece.cut() } {
                let size = size(&part);
                if size > left || pages.is_empty() {
                    pages.push(self.clone());
                    left = room;
                }
                left = left.saturating_sub(size);
                pages.last_mut().expect("there is a page").put(&part);
            }
        }
        let count = pages.len();
        for (page, number) in pages.iter_mut().zip(1..) {
            page.page = Some(Page { number, count, next: (number < count).then(|| how_to_get(number + 1)) });
        }
        if pages.is_empty() { vec![Self { page: None, ..self }] } else { pages }
    }

    pub(super) fn clip_query(&mut self) {
        self.query =
            self.query.as_ref().map(|query| ctx_text::text::clip(query, QUERY_CHARACTERS).to_string());
    }

    fn take_pieces(&mut self) -> Vec<Piece> {
        (self.task.take().into_iter().map(Piece::Task))
            .chain(self.omissions.drain(..).map(Piece::Omission))
            .chain(self.left_out.drain(..).map(Piece::LeftOut))
            .chain(self.notes.drain(..).map(Piece::Note))
            .chain(self.files.drain(..).map(Piece::File))
            .chain(self.config.drain(..).map(Piece::Config))
            .chain(self.docs.drain(..).map(Piece::Doc))
            .chain(self.symbols.drain(..).map(Piece::Symbol))
            .chain(self.dependencies.drain(..).map(Piece::Dependency))
            .chain(self.suggested.drain(..).map(Piece::Suggestion))
            .collect()
    }

    fn put(&mut self, piece: &Piece) {
        match piece {
            Piece::Task(task) => self.task = Some(task.clone()),
            Piece::Omission(line) => self.omissions.push(line.clone()),
            Piece::LeftOut(file) => self.left_out.push(file.clone()),
            Piece::Note(note) => self.notes.push(note.clone()),
            Piece::File(excerpt) => self.files.push(excerpt.clone()),
            Piece::Config(snippet) => self.config.push(snippet.clone()),
            Piece::Doc(snippet) => self.docs.push(snippet.clone()),
            Piece::Symbol(symbol) => self.symbols.push(symbol.clone()),
            Piece::Dependency(edge) => self.dependencies.push(edge.clone()),
            Piece::Suggestion(file) => self.suggested.push(file.clone()),
        }
    }
}

impl Piece {
    fn cut(self) -> Vec<Self> {
        let snippets = |whole: &Snippet, piece: fn(Snippet) -> Self| {
            let part = |(line_start, line_end, content): (u32, u32, &str)| {
                piece(Snippet { path: whole.path.clone(), content: content.to_owned(), line_start, line_end })
            };
            parts(&whole.content, whole.line_start).into_iter().map(part).collect()
        };
        match self {
            Self::File(mut whole) => {
                let text = std::mem::take(&mut whole.content);
                let part = |(line_start, line_end, content): (u32, u32, &str)| {
                    let (tokens, content) = (whole.tokens * content.len() / text.len(), content.to_owned());
                    Self::File(Excerpt {
                        content,
                        line_start,
                        line_end,
                        tokens,
                        excerpt_only: true,
                        ..whole.clone()
                    })
                };
                parts(&text, whole.line_start).into_iter().map(part).collect()
            }
            Self::Config(whole) => snippets(&whole, Self::Config),
            Self::Doc(whole) => snippets(&whole, Self::Doc),
            short => vec![short],
        }
    }
}

/// Runs of whole lines, each with its first and last number. A longer line goes on in the next part, under its number.
fn parts(mut text: &str, mut first: u32) -> Vec<(u32, u32, &str)> {
    let mut parts = Vec::new();
    loop {
        let most = text.floor_char_boundary(PART_BYTES);
        let line_break = text[..most].rfind('\n').filter(|_| most < text.len());
        let (part, rest) = text.split_at(line_break.unwrap_or(most));
        let last = first + part.matches('\n').count() as u32;
        parts.push((first, last, part));
        (text, first) = match rest.strip_prefix('\n') {
            Some(rest) => (rest, last + 1),
            None if rest.is_empty() => return parts,
            None => (rest, last),
        };
    }
}
