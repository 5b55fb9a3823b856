//! Stored text, made printable and wrapped by columns.

use std::ops::Range;

use ctx_text::markdown::{self, Block};
use ctx_text::text;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::cmd::ui::look::{self, ACCENT, BOLD, DIM, MATCH, PLAIN};

/// More than this would take longer than a frame to wrap.
const MOST_CHARACTERS: usize = 100_000;

#[derive(Default)]
pub struct Page {
    paragraphs: Vec<Paragraph>,
    /// Words to highlight, in lower case.
    marks: Vec<String>,
    /// Each row on screen as a paragraph and a part of its text.
    rows: Vec<(usize, Range<usize>)>,
    width: usize,
}

struct Paragraph {
    /// A bullet or a line number. Later rows hang under the text.
    lead: Span<'static>,
    text: String,
    style: Style,
}

impl Page {
    pub fn title(self, title: &str) -> Self {
        self.text(&text::summary(title, 300), BOLD)
    }

    pub fn text(mut self, stored: &str, style: Style) -> Self {
        for line in text::clip_middle(stored, MOST_CHARACTERS).split('\n') {
            self.push(Span::raw(""), line, style);
        }
        self
    }

    pub fn led(mut self, lead: Span<'static>, stored: &str) -> Self {
        self.push(lead, &text::summary(stored, 4000), PLAIN);
        self
    }

    pub fn gap(self) -> Self {
        self.text("", PLAIN)
    }

    /// With headings, lists and code told apart.
    pub fn markdown(mut self, stored: &str) -> Self {
        for line in markdown::lines(&text::clip_middle(stored.trim(), MOST_CHARACTERS)) {
            let indent = " ".repeat(line.indent().min(8));
            match line.block {
                Block::Fence => {}
                Block::Blank if self.paragraphs.last().is_none_or(|last| last.style == ACCENT.bold()) => {}
                Block::Code => self.push(Span::styled("│ ", DIM), line.raw, PLAIN),
                Block::Heading(_) => self.push(Span::raw(""), line.text, ACCENT.bold()),
                Block::Item if !line.raw.trim_start().starts_with(char::is_numeric) => {
                    self.push(Span::styled(indent + "• ", DIM), line.text, PLAIN)
                }
                _ => self.push(Span::raw(indent), line.raw.trim_start(), PLAIN),
            }
        }
        self
    }

    /// With line numbers from `first`.
    pub fn code(mut self, first: u32, stored: &str) -> Self {
        for (number, line) in (first..).zip(text::clip(stored, MOST_CHARACTERS).lines()) {
            self.push(Span::styled(format!("{number:>4} "), DIM), line, PLAIN);
        }
        self
    }

    pub fn marking(self, marks: Vec<String>) -> Self {
        Self { marks, ..self }
    }

    fn push(&mut self, lead: Span<'static>, line: &str, style: Style) {
        let text = text::printable(line).trim_end().replace('\t', "    ");
        self.paragraphs.push(Paragraph { lead, text, style });
    }

    /// Wraps it, and returns how many rows it has.
    pub fn wrap(&mut self, width: usize) -> usize {
        if self.width != width {
            let rows = |(place, paragraph): (usize, &Paragraph)| {
                let parts = wrap(&paragraph.text, width.saturating_sub(paragraph.lead.width()));
                parts.into_iter().map(move |part| (place, part))
            };
            (self.rows, self.width) = (self.paragraphs.iter().enumerate().flat_map(rows).collect(), width);
        }
        self.rows.len()
    }

    /// The first of the rows that hold the most marked words.
    pub fn best_row(&self) -> usize {
        let held = |row: &usize| {
            let (place, part) = &self.rows[*row];
            let lower = self.paragraphs[*place].text[part.clone()].to_ascii_lowercase();
            self.marks.iter().filter(|mark| lower.contains(*mark)).count()
        };
        (0..self.rows.len()).rev().filter(|_| !self.marks.is_empty()).max_by_key(held).unwrap_or(0)
    }

    pub fn lines(&self, top: usize, count: usize) -> Vec<Line<'static>> {
        let line = |(place, part): &(usize, Range<usize>)| {
            let Paragraph { lead, text, style } = &self.paragraphs[*place];
            let lead = if part.start == 0 { lead.clone() } else { Span::raw(" ".repeat(lead.width())) };
            Line::from_iter([lead].into_iter().chain(Self::marked(&text[part.clone()], &self.marks, *style)))
        };
        self.rows.iter().skip(top).take(count).map(line).collect()
    }

    /// Printable text, with each word that starts with one of the marks highlighted.
    pub fn marked(text: &str, marks: &[String], style: Style) -> Vec<Span<'static>> {
        let (lower, mut is_marked) = (text.to_ascii_lowercase(), vec![false; text.len()]);
        for (start, mark) in marks.iter().flat_map(|mark| lower.match_indices(mark)) {
            let (before, after) = (&text[..start], &text[start + mark.len()..]);
            if !mark.is_ascii() {
                is_marked[start..start + mark.len()].fill(true);
            } else if !before.ends_with(|c: char| c.is_ascii_alphabetic())
                || text[start..].starts_with(char::is_uppercase)
            {
                is_marked
                    [start..start + mark.len() + after.bytes().take_while(u8::is_ascii_lowercase).count()]
                    .fill(true);
            }
        }
        let mut rest = text;
        let span = |run: &[bool]| {
            let part;
            (part, rest) = rest.split_at(run.len());
            Span::styled(part.to_owned(), if run[0] { MATCH } else { style })
        };
        is_marked.chunk_by(|a, b| a == b).map(span).collect()
    }
}

/// At least one part. It breaks at a space where one is near, and else anywhere, as scripts without spaces need.
fn wrap(text: &str, width: usize) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    loop {
        let rest = &text[start..];
        let fitting: usize = look::within(rest.graphemes(true), width).map(str::len).sum();
        let fitting = fitting.max(rest.graphemes(true).next().map_or(0, str::len));
        if fitting == rest.len() {
            parts.push(start..text.len());
            return parts;
        }
        let is_near = |space: &usize| !rest[..*space].trim().is_empty() && rest[*space..fitting].width() < 24;
        let end = if rest[fitting..].starts_with(' ') {
            fitting
        } else {
            rest[..fitting].rfind(' ').filter(is_near).unwrap_or(fitting)
        };
        parts.push(start..start + end);
        start = text.len() - rest[end..].trim_start_matches(' ').len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_wraps_within_its_width_and_loses_no_letter() {
        let bits = [
            "word",
            " ",
            "登录",
            "e\u{301}",
            "🧑‍🚀",
            "\t",
            "\n",
            "- ",
            "İ",
            "Word",
            "\x1b[2J",
            "\x07",
            "\u{9b}",
        ];
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let stored: String = (0..random.usize(..60)).map(|_| bits[random.usize(..bits.len())]).collect();
            let width = random.usize(12..50);
            let mut page = Page::default().markdown(&stored).marking(vec!["wor".into(), "登".into()]);
            let count = page.wrap(width);
            let lines: Vec<_> = page.lines(0, count).iter().map(Line::to_string).collect();
            assert!(
                lines.iter().all(|line| line.width() <= width && !line.contains(char::is_control)),
                "{lines:?}"
            );
            assert_eq!(letters(&lines.concat()), letters(&text::printable(&stored)));
        }
    }
}
