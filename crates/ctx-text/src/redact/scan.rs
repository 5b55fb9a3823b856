//! Finds every cue in one pass.

use std::sync::LazyLock;

use super::cues::{CUES, Cue};

const SLOT_BITS: u32 = 14;
/// What may follow a cue of two bytes.
const AFTER_SHORT_WORD: &[u8] = b" :=_\"'(,?>";

struct Entry {
    /// Of its first three bytes.
    slot: usize,
    word: &'static [u8],
    cue: Cue,
    starts_word: bool,
    ends_word: bool,
}

struct Index {
    /// Each slot's first entry, counted from one. Zero rules out nearly every place in a text.
    firsts: Box<[u16; 1 << SLOT_BITS]>,
    entries: Vec<Entry>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for &(cue, words) in CUES {
        for marked in words.split('|') {
            let word = marked.trim_matches(['^', '~']).as_bytes();
            let (starts_word, ends_word) = (marked.starts_with('^'), marked.ends_with('~'));
            for &third in word.get(2..3).unwrap_or(AFTER_SHORT_WORD) {
                entries.push(Entry {
                    slot: slot(&[word[0], word[1], third]),
                    word,
                    cue,
                    starts_word,
                    ends_word,
                });
            }
        }
    }
    entries.sort_by_key(|entry| entry.slot);
    let mut firsts = Box::new([0; _]);
    for (place, entry) in entries.iter().enumerate().rev() {
        firsts[entry.slot] = place as u16 + 1;
    }
    Index { firsts, entries }
});

/// The same for either case.
fn slot(bytes: &[u8]) -> usize {
    let folded = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | 0x20_2020;
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOT_BITS)) as usize
}

impl Entry {
    fn is_at(&self, bytes: &[u8], at: usize) -> bool {
        let (before, rest) = bytes.split_at(at);
        let Some((word, after)) = rest.split_at_checked(self.word.len()) else { return false };
        let is_inside = |last: &u8| {
            last.is_ascii_uppercase() || (last.is_ascii_lowercase() && word[0].is_ascii_lowercase())
        };
        word.eq_ignore_ascii_case(self.word)
            && !(self.starts_word && before.last().is_some_and(is_inside))
            && !(self.ends_word && after.first().is_some_and(u8::is_ascii_alphabetic))
    }
}

/// Calls `found` with each cue and where it ends, in the order of their starts.
pub fn each_cue(text: &str, mut found: impl FnMut(Cue, usize)) {
    let (Index { firsts, entries }, bytes) = (&*INDEX, text.as_bytes());
    let mut at = 0;
    while let Some(skipped) = bytes[at..].windows(3).position(|opening| firsts[slot(opening)] != 0) {
        at += skipped;
        let slot = slot(&bytes[at..]);
        let candidates =
            entries[usize::from(firsts[slot]) - 1..].iter().take_while(|entry| entry.slot == slot);
        for entry in candidates.filter(|entry| entry.is_at(bytes, at)) {
            found(entry.cue, at + entry.word.len());
        }
        at += 1;
    }
}
