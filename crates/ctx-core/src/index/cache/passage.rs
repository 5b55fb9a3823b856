//! Cuts text into the passages that are ranked, and turns words into the hashes that stand for them.

use std::borrow::Cow;
use std::ops::Range;

use ctx_text::terms::{self, Term};
use ctx_text::{boilerplate, language};

use crate::store::journal::{Event, What};
use crate::store::note::Note;

/// A passage ends at a line once it would pass this many bytes, and at a heading once it has a third of them.
const SIZE: usize = 600;
/// Longer front matter is content, as in a YAML handoff.
const FRONT_MATTER_LIMIT: usize = 600;

/// The note, the position in it, and in four bits the square root of its number of terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PassageId(pub i64);

impl PassageId {
    pub fn new(note: i64, position: i64, terms: usize) -> Self {
        Self(note << 32 | position << 8 | ((terms as f32).sqrt().round() as i64).min(15))
    }

    /// The first and last id that a note's passages can have.
    pub fn span(note: i64) -> [i64; 2] {
        [note << 32, note << 32 | 0xffff_ffff]
    }

    pub fn note(self) -> i64 {
        self.0 >> 32
    }

    pub fn position(self) -> i64 {
        (self.0 & 0xffff_ffff) >> 8
    }

    /// About how many it has.
    pub fn terms(self) -> usize {
        (self.0 & 0xf).pow(2) as usize
    }

    /// The id with the position's high bits moved to the top. FTS5 stores the steps between the ids in a list, and
    /// these are half as long.
    pub fn posted(self) -> i64 {
        (self.position() >> 4) << 40 | self.note() << 8 | (self.position() & 0xf) << 4 | self.0 & 0xf
    }

    pub fn from_posted(id: i64) -> Self {
        let position = (id >> 40) << 4 | id >> 4 & 0xf;
        Self((id >> 8 & 0xffff_ffff) << 32 | position << 8 | id & 0xf)
    }
}

pub struct Passage {
    pub text: String,
    /// The bytes of front matter, which count as words but are neither embedded nor shown.
    pub skip: usize,
    /// Sorted, with repeats.
    pub terms: Vec<Term>,
    pub key: i64,
    pub date: i64,
}

pub fn of_note(note: &Note, text: &str) -> Vec<Passage> {
    let front = front_matter(text);
    let date = note.date.map_or(0, |date| date.timestamp());
    let passage = |range: Range<usize>| match range.start {
        0 => Passage::new(&note.title, &text[..front + range.end], front, date),
        _ => Passage::new(&note.title, &text[front..][range], 0, date),
    };
    cut(&text[front..]).into_iter().map(passage).collect()
}

/// A conversation wanders, so its title says nothing about one event.
pub fn of_event(text: &str, event: &Event) -> Vec<Passage> {
    let text = format!("{}\n\n", text.trim());
    let passage = |range| Passage::new("", &text[range], 0, event.at.timestamp());
    let mut passages: Vec<_> = cut(&text).into_iter().map(passage).collect();
    if matches!(event.what, What::Request { .. }) {
        passages[0].terms.push(boilerplate::opening(&text));
        passages[0].terms.sort_unstable();
    }
    passages
}

impl Passage {
    fn new(title: &str, text: &str, skip: usize, date: i64) -> Self {
        let meant = embedded_text(title, &text[skip..]);
        let mut terms = terms::in_order(&ctx_text::text::printable(&meant));
        terms.extend(terms::in_order(&text[..skip]));
        terms.extend(language::own_terms(&meant));
        terms.sort_unstable();
        Self { text: text.to_owned(), skip, terms, key: vector_key(&meant), date }
    }
}

/// What the model reads for a passage: the title gives it a subject.
pub fn embedded_text<'a>(title: &str, text: &'a str) -> Cow<'a, str> {
    let text = text.trim().trim_start_matches(['#', ' ']);
    if text.contains(title.trim_end_matches('…')) { text.into() } else { format!("{title}\n{text}").into() }
}

pub fn vector_key(text: &str) -> i64 {
    super::hash(text.as_bytes())
}

fn front_matter(text: &str) -> usize {
    let end = text.strip_prefix("---\n").and_then(|rest| rest.find("\n---\n")).map(|end| end + 9);
    end.filter(|end| *end <= FRONT_MATTER_LIMIT && text[*end..].trim().contains('\n')).unwrap_or(0)
}

/// Ranges that cover the text in order. There is always one.
fn cut(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let (mut start, mut end) = (0, 0);
    for piece in text.split_inclusive('\n').flat_map(pieces) {
        let size = end - start;
        let is_break = piece.starts_with('#') || size + piece.len() > SIZE;
        // A short end stays with what it follows.
        if is_break && size >= SIZE / 3 && text.len() - end >= SIZE / 6 && !piece.trim().is_empty() {
            ranges.push(start..end);
            start = end;
        }
        end += piece.len();
    }
    ranges.push(start..end);
    ranges
}

/// A line, or the parts of a long one: sentences where it has them, else words.
fn pieces(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = &line[..line.floor_char_boundary(SIZE)];
        let after = |mark: &str| head.rfind(mark).filter(|at| *at > SIZE / 3).map(|at| at + mark.len());
        let end =
            if head.len() == line.len() { None } else { [". ", "。", " "].into_iter().find_map(after) };
        let piece;
        (piece, line) = line.split_at(end.unwrap_or(head.len()));
        (!piece.is_empty()).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_comes_back_from_the_word_index() {
        for (note, position) in [(1, 0), (7, 15), (7, 16), (i32::MAX.into(), (1 << 24) - 1)] {
            let id = PassageId::from_posted(PassageId::new(note, position, 50).posted());
            assert_eq!((id.note(), id.position(), id.terms()), (note, position, 49));
        }
    }

    #[test]
    fn passages_are_the_whole_text_in_order() {
        let mut random = fastrand::Rng::with_seed(3);
        let parts = ["---\n", "# Title\n", "word ", "end. ", "\n", "登录。", "é", &"x".repeat(900)];
        for _ in 0..300 {
            let text: String =
                (0..random.usize(0..120)).map(|_| parts[random.usize(..parts.len())]).collect();
            let passages = of_note(&Note::default(), &text);
            assert_eq!(passages.iter().map(|passage| passage.text.as_str()).collect::<String>(), text);
            assert!(passages.iter().all(|passage| passage.text.len() - passage.skip < 2 * SIZE));
        }
    }
}
