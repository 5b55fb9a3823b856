//! Splits a message into sentences, rows and lines of code, and gives each a worth by where it stands.

use super::{LASTING, Piece};
use crate::lexicon::{Cue, Wording};
use crate::markdown::{self, Block, Line};
use crate::{prose, text};

/// A longer sentence is split at its clauses.
const LONG: usize = 320;
/// A longer line in bold is a sentence, not a title.
const LONGEST_TITLE: usize = 70;
const LONGEST_LAST_LIST: usize = 8;
const LONGEST_CODE: usize = 160;

// What a piece is worth, and what is added or taken for its place and wording.
const FIRST_OF_LINE: i16 = 20;
const LATER_IN_LINE: i16 = 14;
const CODE: i16 = 6;
const NESTED: i16 = -4;
const ROW: i16 = -3;
/// Each item of a list is worth one less than the one before, down to this.
const LATE_IN_LIST: i16 = -5;
/// The first three sentences outside lists.
const OPENING: [i16; 3] = [24, 11, 5];
const LAST_PARAGRAPH: i16 = 10;
const OWED: i16 = 10;
const REASONED: i16 = 6;
const SLIGHT: i16 = -20;
/// A line of a log or of data, in text that no agent marked as pasted.
const DATA: i16 = -12;
const PASTED: i16 = -30;

/// What later pieces may stand under.
#[derive(Clone, Copy)]
struct Label {
    piece: usize,
    is_owed: bool,
}

#[derive(Default)]
struct Splitter {
    pieces: Vec<Piece>,

    heading: Option<Label>,
    /// A sentence that ends in a colon, or a table's header.
    lead_in: Option<Label>,
    /// The item that a nested one belongs to.
    parent: Option<Label>,
    listed: i16,
    opened: usize,
}

pub fn of(message: &str, is_pasted: bool, lasts: &mut dyn FnMut(&str) -> bool) -> Vec<Piece> {
    let lines = markdown::lines(message);
    let says = |line: &&Line| line.block != Block::Fence && line.text.contains(char::is_alphanumeric);
    let (mut splitter, mut last_line) = (Splitter::default(), 0);
    for line in lines.iter().filter(says) {
        last_line = splitter.pieces.len();
        splitter.read(line, &mut |sentence| !is_pasted && lasts(sentence));
    }
    let mut pieces = splitter.pieces;
    let labels: Vec<_> = pieces.iter().map(|piece| piece.under.map(|under| under as usize)).collect();
    // A message ends with what is open: a question, or a list of what is left.
    let is_list = lines.iter().rfind(says).is_some_and(|line| line.block == Block::Item);
    let last_list = labels
        .get(last_line)
        .copied()
        .flatten()
        .filter(|label| is_list && pieces.len() - label < LONGEST_LAST_LIST);
    let last_sentences = last_line.max(pieces.len().saturating_sub(2));
    for (place, piece) in pieces.iter_mut().enumerate() {
        let is_last =
            if is_list { last_list.is_some() && labels[place] == last_list } else { place >= last_sentences };
        piece.worth += if is_last { LAST_PARAGRAPH } else { 0 };
    }
    // A closing lead-in announced the tool call that followed it.
    if let Some(last) = pieces.last_mut().filter(|last| last.text.ends_with(':') && last.worth < LASTING) {
        last.worth = 0;
    }
    for (place, label) in labels.into_iter().enumerate().rev() {
        if let Some(label) = label {
            pieces[label].worth = pieces[label].worth.max(pieces[place].worth);
        }
    }
    if is_pasted {
        pieces.iter_mut().for_each(|piece| (piece.worth, piece.is_pasted) = (piece.worth + PASTED, true));
    }
    if pieces.is_empty() && !message.trim().is_empty() {
        pieces.push(Piece { place: 0, worth: 0, is_pasted, under: None, text: text::summary(message, LONG) });
    }
    pieces
}

impl Splitter {
    fn read(&mut self, line: &Line, lasts: &mut dyn FnMut(&str) -> bool) {
        if line.is_code() {
            self.listed = self.listed.saturating_add(1);
            let worth = CODE - self.listed.min(CODE);
            self.push(
                format!("`{}`", text::summary(line.text, LONGEST_CODE)),
                worth,
                self.lead_in.or(self.heading),
            );
            return;
        }
        // Some agents draw a rule into a title.
        let words = text::one_line(&text::printable(&markdown::plain(line.text)).replace('─', ""));
        let is_bold = line.block == Block::Text
            && !words.starts_with('`')
            && line
                .text
                .strip_prefix("**")
                .and_then(|rest| rest.split_once("**"))
                .is_some_and(|(_, rest)| rest.len() < 2);
        if line.is_heading() || (is_bold && words.len() < LONGEST_TITLE) {
            let worth = if self.pieces.is_empty() { FIRST_OF_LINE + OPENING[0] } else { LATER_IN_LINE };
            let title = if words.ends_with([':', '.', '?', '!']) { words } else { words + ":" };
            (self.heading, self.lead_in, self.parent, self.listed) =
                (Some(self.push(title, worth, None)), None, None, 0);
        } else if matches!(line.block, Block::Header | Block::Row) {
            let row = format!("{};", text::summary(words.trim_matches(['|', ' ']), LONG));
            let label = self.lead_in.or(self.heading);
            self.listed = self.listed.saturating_add(1);
            match line.block {
                Block::Header => (self.lead_in, self.listed) = (Some(self.push(row, SLIGHT, label)), 0),
                _ => drop(self.push(row, FIRST_OF_LINE + ROW + LATE_IN_LIST.max(-self.listed), label)),
            }
        } else {
            self.prose(line, &words, lasts);
        }
    }

    fn prose(&mut self, line: &Line, words: &str, lasts: &mut dyn FnMut(&str) -> bool) {
        let (is_item, is_nested) = (line.block == Block::Item, line.indent() > 1 && self.parent.is_some());
        let mut label = match (is_nested, is_item) {
            (true, _) => self.parent,
            (false, true) => self.lead_in.or(self.heading),
            (false, false) => {
                (self.lead_in, self.parent, self.listed) = (None, None, 0);
                self.heading
            }
        };
        let place = if is_nested { NESTED } else { 0 } + LATE_IN_LIST.max(-self.listed);
        self.listed = self.listed.saturating_add(i16::from(is_item && !is_nested));
        let mark = match line.raw.split_whitespace().next() {
            Some(mark) if is_item || line.is_quoted() => format!("{} ", &mark[..mark.floor_char_boundary(4)]),
            _ => String::new(),
        };
        for (number, sentence) in prose::split(words).flat_map(clauses).enumerate() {
            let wording = Wording::of(sentence);
            let mut worth = place + if number == 0 { FIRST_OF_LINE } else { LATER_IN_LINE };
            let is_data = is_data(sentence);
            if is_data {
                worth += DATA;
            } else if !is_item && wording.opens_with(Cue::Narration) {
                worth += SLIGHT;
            } else if !is_item && !is_nested {
                worth += OPENING.get(self.opened).unwrap_or(&0);
                // "Done." costs little, and leaves the telling to the next.
                self.opened += usize::from(wording.word_count() > 3);
            }
            if label.is_some_and(|label| label.is_owed) || wording.has(Cue::Owed) {
                worth += OWED;
            } else if wording.has(Cue::Reasoned) {
                worth += REASONED;
            }
            if !line.is_quoted() && !is_data && lasts(sentence) {
                worth = worth.max(0) + LASTING;
            }
            let pushed = self.push(
                if number == 0 { format!("{mark}{sentence}") } else { sentence.to_owned() },
                worth,
                label,
            );
            // After a cut, "that" would seem to mean something else.
            let points_back = wording
                .words()
                .next()
                .is_some_and(|first| Cue::Pointing.is(first) || Cue::PointingBack.is(first));
            if points_back && !is_item && pushed.piece > 0 {
                self.pieces[pushed.piece].under = Some(pushed.piece as u32 - 1);
            }
            if is_item && number == 0 {
                let item = Label { is_owed: false, ..pushed };
                (label, self.parent) = (Some(item), if is_nested { self.parent } else { Some(item) });
            } else if !is_item && !is_nested && sentence.ends_with([':', '：']) {
                self.lead_in = Some(pushed);
            }
        }
    }

    fn push(&mut self, text: String, worth: i16, label: Option<Label>) -> Label {
        let is_owed = text.len() < LONGEST_TITLE && text.ends_with(':') && Wording::of(&text).has(Cue::Owed);

        self.pieces.push(Piece {
            place: self.pieces.len() as u32,
            worth,
            is_pasted: false,
            under: label.map(|label| label.piece as u32),
            text,
        });
        Label { piece: self.pieces.len() - 1, is_owed }
    }
}

/// A sentence, or the parts of a long one: people type whole paragraphs without a full stop.
fn clauses(mut sentence: &str) -> impl Iterator<Item = &str> {
    let is_long = sentence.len() > LONG;
    std::iter::from_fn(move || {
        let head = &sentence[..sentence.floor_char_boundary(if is_long { LONG * 2 / 3 } else { LONG })];
        let after = |mark: &str| head.rfind(mark).filter(|at| *at > LONG / 6).map(|at| at + mark.len());
        let end = if head.len() == sentence.len() {
            None
        } else {
            ["; ", ", ", "，", " "].into_iter().find_map(after)
        };
        let clause;
        (clause, sentence) = sentence.split_at(end.unwrap_or(head.len()));
        (!clause.is_empty()).then_some(clause.trim_end())
    })
}

/// Whether under two thirds of it, outside code spans, is letters and spaces.
fn is_data(sentence: &str) -> bool {
    let outside = || sentence.split('`').step_by(2).flat_map(str::chars);
    let all = outside().count();
    all > 30 && 3 * outside().filter(|c| c.is_alphabetic() || *c == ' ').count() < 2 * all
}
