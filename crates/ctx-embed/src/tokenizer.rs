//! BERT's uncased WordPiece tokenizer, over a vocabulary that needs no parsing.
//!
//! Unlike the published tokenizer, it reads `[SEP]` and the like in a text as ordinary words.

use std::collections::BTreeMap;

use fst::raw::{Fst, Output};
use unicode_categories::UnicodeCategories;
use unicode_normalization::UnicodeNormalization;

const UNKNOWN: u32 = 100;
const START: u32 = 101;
const END: u32 = 102;

/// A longer word is one unknown token.
const MAX_WORD_CHARS: usize = 100;

/// Bounds the work on a huge text that yields few tokens, such as blank space or one endless word.
const MAX_TEXT_BYTES: usize = 1 << 16;

pub struct Tokenizer {
    vocabulary: Fst<Vec<u8>>,
}

impl Tokenizer {
    /// Builds the bytes that [`Tokenizer::new`] takes.
    pub fn compile(vocabulary: &BTreeMap<String, u64>) -> fst::Result<Vec<u8>> {
        Ok(Fst::from_iter_map(vocabulary.iter().map(|(piece, &id)| (piece, id)))?.into_inner())
    }

    pub fn new(compiled: Vec<u8>) -> fst::Result<Self> {
        Ok(Self { vocabulary: Fst::new(compiled)? })
    }

    /// The start and end marks count towards `max_tokens`, and are there however low it is.
    pub fn tokens(&self, text: &str, max_tokens: usize) -> Vec<u32> {
        let limit = max_tokens.max(2) - 1;
        let mut tokens = vec![START];
        let mut word = String::new();
        for character in fold(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)]) {
            let stands_alone = is_punctuation(character) || is_ideograph(character);
            if !stands_alone && !character.is_whitespace() {
                word.push(character);
                continue;
            }
            self.push_word(&word, &mut tokens);
            word.clear();
            if stands_alone {
                self.push_word(character.encode_utf8(&mut [0; 4]), &mut tokens);
            }
            if tokens.len() >= limit {
                break;
            }
        }
        self.push_word(&word, &mut tokens);
        tokens.truncate(limit);
        tokens.push(END);
        tokens
    }

    fn push_word(&self, word: &str, tokens: &mut Vec<u32>) {
        let before = tokens.len();
        if word.chars().count() > MAX_WORD_CHARS || self.push_pieces(word.as_bytes(), tokens).is_none() {
            tokens.truncate(before);
            tokens.push(UNKNOWN);
        }
    }

    fn push_pieces(&self, mut rest: &[u8], tokens: &mut Vec<u32>) -> Option<()> {
        let mut marker: &[u8] = b"";
        while !rest.is_empty() {
            let (length, id) = self.longest_piece(marker, rest)?;
            tokens.push(id);
            (marker, rest) = (b"##", &rest[length..]);
        }
        Some(())
    }

    /// The length and id of the longest start of `text` that, after `marker`, is in the vocabulary.
    fn longest_piece(&self, marker: &[u8], text: &[u8]) -> Option<(usize, u32)> {
        let (mut node, mut output, mut longest) = (self.vocabulary.root(), Output::zero(), None);
        for (index, &byte) in marker.iter().chain(text).enumerate() {
            let Some(edge) = node.find_input(byte) else { break };
            let transition = node.transition(edge);
            (node, output) = (self.vocabulary.node(transition.addr), output.cat(transition.out));
            if node.is_final() && index >= marker.len() {
                longest = Some((index + 1 - marker.len(), output.cat(node.final_output()).value() as u32));
            }
        }
        longest
    }
}

/// Drops invisible characters and accents, and lowers the case. ASCII never needs the Unicode tables.
fn fold(text: &str) -> impl Iterator<Item = char> {
    let is_visible = |character: &char| match character {
        '\t' | '\n' | '\r' | ' '..='~' => true,
        &other => other != char::REPLACEMENT_CHARACTER && !other.is_other(),
    };
    text.chars()
        .filter(is_visible)
        .nfd()
        .filter(|character| character.is_ascii() || !character.is_mark_nonspacing())
        .flat_map(char::to_lowercase)
}

fn is_punctuation(character: char) -> bool {
    if character.is_ascii() { character.is_ascii_punctuation() } else { character.is_punctuation() }
}

/// The ranges are those of the published tokenizer.
fn is_ideograph(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x20000..=0x2A6DF
            | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF
            | 0x2F800..=0x2FA1F
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: [&str; 12] =
        ["un", "unab", "##able", "##le", "cafe", "a", "##a", "#", "[", "]", "sep", "日"];

    fn tokenizer() -> Tokenizer {
        let vocabulary = PIECES.iter().zip(0..).map(|(piece, id)| (piece.to_string(), id)).collect();
        Tokenizer::new(Tokenizer::compile(&vocabulary).unwrap()).unwrap()
    }

    #[track_caller]
    fn check(text: &str, max_tokens: usize, expected: &str) {
        let tokens = tokenizer().tokens(text, max_tokens);
        let [START, inner @ .., END] = &tokens[..] else { panic!("{tokens:?} lacks its marks") };
        let pieces: Vec<_> = inner.iter().map(|&id| *PIECES.get(id as usize).unwrap_or(&"?")).collect();
        assert_eq!(pieces.join(" "), expected);
    }

    #[test]
    fn takes_the_longest_piece_and_gives_up_on_whole_words() {
        check("unable aable unx a", 99, "unab ##le a ##able ? a");
    }

    #[test]
    fn ignores_case_accents_and_invisible_characters() {
        check("\u{feff}CAFÉ\r\ncafe\u{301}\u{a0}ca\0\u{200b}fe", 99, "cafe cafe cafe");
    }

    #[test]
    fn punctuation_and_ideographs_stand_alone() {
        check("a日本a…a", 99, "a 日 ? a ? a");
    }

    #[test]
    fn markers_in_a_text_stay_text() {
        check("[SEP] ##a", 99, "[ sep ] # # a");
    }

    #[test]
    fn a_word_past_the_longest_is_unknown() {
        check(&"a".repeat(MAX_WORD_CHARS), 4, "a ##a");
        check(&format!("{} un", "a".repeat(MAX_WORD_CHARS + 1)), 99, "? un");
    }

    #[test]
    fn the_end_of_a_huge_text_is_never_read() {
        check(&format!("a {} un", "é".repeat(MAX_TEXT_BYTES)), 99, "a ?");
    }

    #[test]
    fn a_limit_only_cuts_the_tokens_short() {
        let (tokenizer, mut random) = (tokenizer(), fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let part = |_| match random.u8(..4) {
                0 => random.char(..).to_string(),
                1 => " ".to_owned(),
                _ => random.choice(PIECES).unwrap().replace("##", ""),
            };
            let text: String = (0..20).map(part).collect();
            let (all, limit) = (tokenizer.tokens(&text, 999), random.usize(..20));
            let kept = all.len().min(limit.max(2)) - 1;
            assert_eq!(tokenizer.tokens(&text, limit), [&all[..kept], &[END]].concat(), "{text:?}");
        }
    }
}
