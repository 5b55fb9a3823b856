//! A message taken apart by its structure, so that it can be cut to any length. A point keeps the label that it stands
//! under, since "Missing:" and "Covered:" lists read alike without one, and every cut is marked.

mod pieces;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::lexicon::{Cue, Wording};
use crate::text;

pub const GAP: &str = "[…]";
/// A piece that does not fit is clipped, if this many characters of it do.
const LEAST_CLIP: usize = 70;
/// The worth of a sentence that may hold for long. It is above any other.
const LASTING: i16 = 100;
/// The most that an announcement of a tool call is worth.
const SLIGHTEST: i16 = 10;
/// Added for what frames a request of more bytes than this.
const FRAMING: i16 = 300;
const LONG_REQUEST: usize = 900;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Quote {
    pieces: Vec<Piece>,
    /// The number of pieces before any was dropped.
    whole: u32,
    gives_reason: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Piece {
    place: u32,
    /// A label is worth as much as the best point under it.
    worth: i16,
    is_pasted: bool,
    /// The place of the label that it stands under.
    under: Option<u32>,
    text: String,
}

impl Quote {
    /// What an agent wrote, or a plan.
    pub fn of(text: &str) -> Self {
        let gives_reason = Wording::of(&text[..text.floor_char_boundary(300)]).has(Cue::Reasoned);
        Self { gives_reason, ..Self::from(pieces::of(text, false, &mut |_| false)) }
    }

    /// A request. The typed sentences that `lasts` picks are the last to be cut.
    pub fn of_request(request: &str, mut lasts: impl FnMut(&str) -> bool) -> Self {
        let mut quote = Self::default();
        for (text, is_pasted) in crate::request::parts(request) {
            quote.join(&Self::from(pieces::of(text, is_pasted, &mut lasts)), i16::MIN);
        }
        // A long request may hold a paste that nothing marks. What it asks stands at its start, or in a question at its end.
        if quote.len() > LONG_REQUEST {
            let mut typed = quote.pieces.iter_mut().filter(|piece| !piece.is_pasted);
            let (first, last) =
                (typed.next(), typed.rev().take(3).find(|piece| piece.text.ends_with(['?', '？'])));
            first.into_iter().chain(last).for_each(|piece| piece.worth += FRAMING);
        }
        quote
    }

    fn from(pieces: Vec<Piece>) -> Self {
        Self { whole: pieces.len() as u32, pieces, gives_reason: false }
    }

    /// Adds what a later message says, without its announcements.
    pub fn append(&mut self, later: &Self) {
        self.join(later, SLIGHTEST);
    }

    fn join(&mut self, later: &Self, above: i16) {
        let start = self.whole;
        let moved = |piece: &Piece| Piece {
            place: start + piece.place,
            under: piece.under.map(|under| start + under),
            ..piece.clone()
        };
        self.pieces.extend(later.pieces.iter().filter(|piece| piece.worth > above).map(moved));
        self.whole += later.whole;
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// In bytes, as every length here.
    pub fn len(&self) -> usize {
        self.pieces.iter().map(Piece::len).sum()
    }

    /// The limit at which a cut has all its lasting sentences; zero if it has none.
    pub fn lasting_len(&self) -> usize {
        let needed = self.pieces.iter().filter(|piece| piece.worth >= LASTING).map(Piece::len);
        if self.pieces.iter().any(Piece::lasts) { needed.sum() } else { 0 }
    }

    /// Only the sentences that may hold for long.
    pub fn lasting(&self) -> Self {
        Self { pieces: self.pieces.iter().filter(|piece| piece.lasts()).cloned().collect(), ..*self }
    }

    /// Its typed words from their start, whatever their worth.
    pub fn start(&self, limit: usize) -> String {
        let in_order =
            |piece: &Piece| Piece { worth: -i16::from(piece.is_pasted), under: None, ..piece.clone() };
        Self { pieces: self.pieces.iter().map(in_order).collect(), ..*self }.cut(limit)
    }

    /// Whether it sounds as if it names a cause or a choice.
    pub fn gives_reason(&self) -> bool {
        self.gives_reason
    }

    /// Its first sentence or heading, of the typed words if there are any.
    pub fn opening(&self) -> &str {
        let first = self.pieces.iter().find(|piece| !piece.is_pasted).or(self.pieces.first());
        first.map_or("", |piece| piece.text.trim_end_matches(':'))
    }

    /// Its last sentence, where an agent asks or offers.
    pub fn ending(&self, limit: usize) -> String {
        let last = self.pieces.last().filter(|last| last.place + 1 == self.whole);
        let gap = if self.whole > 1 { GAP } else { "" };
        last.map_or_else(
            || GAP.to_owned(),
            |last| format!("{gap} {}", text::clip_middle(&last.text, limit)).trim_start().to_owned(),
        )
    }

    /// Drops for good what no cut to `limit` would show.
    pub fn shrink(&mut self, limit: usize) {
        if self.len() > limit {
            let kept = self.within(limit).into_iter();
            self.pieces = kept.map(|(piece, text)| Piece { text, ..piece.clone() }).collect();
        }
    }

    /// One line of about `limit` bytes.
    pub fn cut(&self, limit: usize) -> String {
        let (mut line, mut next, mut in_paste) = (String::new(), 0, false);
        let mut kept = self.within(limit);
        // A label with nothing left under it only raises a question.
        for place in (0..kept.len()).rev() {
            let label = kept[place].0;
            let is_followed = |(piece, _): &(&Piece, String)| {
                piece.under == Some(label.place)
                    || (piece.place == label.place + 1
                        && piece.under >= label.under
                        && !piece.text.ends_with(':'))
            };
            if kept.len() > 1
                && label.text.ends_with(':')
                && label.place + 1 < self.whole
                && label.worth < LASTING
                && place > 0
                && !kept[place + 1..].iter().any(is_followed)
            {
                kept.remove(place);
            }
        }
        for (piece, text) in kept {
            if in_paste && !piece.is_pasted {
                line.push('»');
            }
            if piece.place > next && !line.ends_with(GAP) {
                line.extend([" ", GAP]);
            }
            line.extend([if piece.is_pasted && !in_paste { " «pasted: " } else { " " }, &text]);
            (next, in_paste) = (piece.place + 1, piece.is_pasted);
        }
        if next < self.whole && !line.ends_with(GAP) {
            line.extend([" ", GAP]);
        }
        line.extend(in_paste.then_some('»'));
        line.trim_start().to_owned()
    }

    /// The pieces of most worth that fit, in their order.
    fn within(&self, limit: usize) -> Vec<(&Piece, String)> {
        let mut ranked: Vec<_> = self.pieces.iter().collect();
        ranked.sort_by_key(|piece| Reverse(piece.worth));
        let (mut kept, mut left) = (Vec::new(), limit);
        for piece in ranked {
            if piece.len() > left {
                // A sentence that nearly fits is worth more whole.
                if piece.len() / 2 < left && piece.len() - left < LEAST_CLIP {
                    kept.push((piece, piece.text.clone()));
                } else if left >= LEAST_CLIP || kept.is_empty() {
                    let characters =
                        piece.text[..piece.text.floor_char_boundary(left.max(LEAST_CLIP))].chars().count();
                    let clipped = text::clip(&piece.text, characters);
                    kept.push((
                        piece,
                        clipped
                            .strip_suffix('…')
                            .map_or(piece.text.clone(), |words| format!("{words} {GAP}")),
                    ));
                }
                break;
            }
            left -= piece.len();
            kept.push((piece, piece.text.clone()));
        }
        kept.sort_by_key(|(piece, _)| piece.place);
        kept
    }
}

impl Piece {
    fn lasts(&self) -> bool {
        (LASTING..2 * LASTING).contains(&self.worth) || self.worth >= FRAMING + LASTING
    }

    fn len(&self) -> usize {
        self.text.len() + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(word: &str) -> String {
        (1..9).map(|n| format!("- {word} route number {n}\n")).collect()
    }

    #[test]
    fn a_short_message_is_whole() {
        let reply = "## Done\nMoved it to [pool.rs](/home/a/pool.rs:12). **Two** ways:\n1. Poll\n2. Push\n```\nmake\n```";
        assert_eq!(Quote::of(reply).cut(500), "Done: Moved it to pool.rs. Two ways: 1. Poll 2. Push `make`");
    }

    #[test]
    fn a_point_keeps_its_label_and_a_gap_is_marked() {
        let reply = format!("Covered:\n{}\n**Not covered**\n{}\nAdd those?", list("billing"), list("admin"));
        let shown = Quote::of(&reply).cut(260);
        assert!(shown.starts_with("Covered: - billing route number 1"), "{shown}");
        assert!(shown.contains("[…] Not covered: - admin route") && shown.ends_with("Add those?"), "{shown}");
    }

    #[test]
    fn what_is_owed_outlasts_what_is_described() {
        let reply =
            format!("Added it.\n{}\nStill to do:\n- dashes\n- docs\n\nChanged:\n{}", list("a"), list("b"));
        let shown = Quote::of(&reply).cut(120);
        assert!(shown.contains("Still to do: - dashes - docs"), "{shown}");
    }

    #[test]
    fn a_lasting_clause_outlasts_the_run_on_sentence_around_it() {
        let filler = "the importer reads the rows one by one and it is slow on big files, ".repeat(12);
        let request = format!("{filler}no new deps obviously, {filler}");
        let shown = Quote::of_request(&request, |sentence| sentence.contains("no new")).cut(300);
        assert!(shown.contains("no new deps obviously"), "{shown}");
    }

    #[test]
    fn a_paste_is_marked_and_gives_way_to_typed_words() {
        let request = format!("why? <pasted>{}</pasted> be brief", "Never do this.\n".repeat(50));
        let shown = Quote::of_request(&request, |sentence| sentence.contains("Never")).cut(45);
        assert_eq!(shown, "why? «pasted: Never do this. […] Never do this.» be brief");
    }

    #[test]
    fn any_text_gives_one_bounded_line_and_shrinking_changes_no_shorter_cut() {
        const PARTS: &[&str] = &[
            "\n",
            "\n- ",
            "\n  1. ",
            "\n## ",
            "**",
            "|",
            "```",
            "[é](",
            ")",
            ": ",
            ". ",
            "? ",
            "词",
            "let me ",
            "word ",
            "<pasted>",
            "</pasted>",
            "still ",
            "\r",
            "\u{2028}",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let text: String = (0..random.usize(..400)).map(|_| PARTS[random.usize(..PARTS.len())]).collect();
            let mut quote = Quote::of_request(&text, |_| false);
            let shown = quote.cut(200);
            assert!(shown.len() < 1_500 && !shown.contains(['\n', '\r', '\u{2028}']), "{shown}");
            quote.shrink(900);
            assert_eq!(quote.cut(200), shown);
        }
    }
}
