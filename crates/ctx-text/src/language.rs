//! Word forms in the languages that share English's script. One word does not show which of them it is in, so a passage
//! is indexed under its own language's stems as well, and a query tries the languages that the index has.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use whatlang::{Detector, Lang};

use crate::terms::{self, Term};
use crate::words;

/// The start of a text is enough to tell its language.
const SAMPLE: usize = 300;
/// In English at least one word in so many is one of its own small words.
const ENGLISH_EVERY: usize = 8;
/// Code, paths and tables have a smaller share of letters and spaces.
const PROSE_SHARE: f32 = 0.85;
const LEAST_CONFIDENCE: f64 = 0.2;
/// Shorter words are grammar, or have no other form worth finding.
const SHORTEST: usize = 4;

#[derive(Clone, Copy)]
pub struct Tongue(Lang, Algorithm);

impl Tongue {
    pub const ALL: [Self; 13] = [
        Self(Lang::Dan, Algorithm::Danish),
        Self(Lang::Nld, Algorithm::Dutch),
        Self(Lang::Fin, Algorithm::Finnish),
        Self(Lang::Fra, Algorithm::French),
        Self(Lang::Deu, Algorithm::German),
        Self(Lang::Hun, Algorithm::Hungarian),
        Self(Lang::Ita, Algorithm::Italian),
        Self(Lang::Nob, Algorithm::Norwegian),
        Self(Lang::Por, Algorithm::Portuguese),
        Self(Lang::Ron, Algorithm::Romanian),
        Self(Lang::Spa, Algorithm::Spanish),
        Self(Lang::Swe, Algorithm::Swedish),
        Self(Lang::Tur, Algorithm::Turkish),
    ];

    /// `None` for English, for code and for other scripts.
    pub fn of(text: &str) -> Option<Self> {
        let sample = &text[..text.floor_char_boundary(SAMPLE)];
        let in_prose = sample.chars().filter(|c| c.is_alphabetic() || c.is_whitespace()).count();
        if reads_as_english(sample) || (in_prose as f32) < PROSE_SHARE * sample.chars().count() as f32 {
            return None;
        }
        let known = Self::ALL.iter().map(|tongue| tongue.0).chain([Lang::Eng]).collect();
        let found = Detector::with_allowlist(known).detect(sample)?;
        Self::ALL.into_iter().find(|own| own.0 == found.lang() && found.confidence() >= LEAST_CONFIDENCE)
    }

    /// The term that every passage in this language holds.
    pub fn marker(self) -> Term {
        self.term("")
    }

    /// A word's stem, kept apart from those of other languages. Accents are dropped last, since the endings have them.
    pub fn term(self, word: &str) -> Term {
        let word: String = word.to_lowercase().nfc().collect();
        let mut stem = format!("{}:", self.0.code());
        words::split(&Stemmer::create(self.1).stem(&word), |part| stem.push_str(part));
        terms::of_stem(&stem)
    }
}

/// What a text in one of these languages is indexed under, beside its usual terms.
pub fn own_terms(text: &str) -> Vec<Term> {
    let of =
        |tongue: Tongue| inflected(text).map(|word| tongue.term(word)).chain([tongue.marker()]).collect();
    Tongue::of(text).map_or_else(Vec::new, of)
}

/// The words that may have other forms.
pub fn inflected(text: &str) -> impl Iterator<Item = &str> {
    words::runs(text, &[]).map(|(_, word)| word).filter(|word| word.chars().count() >= SHORTEST)
}

pub fn reads_as_english(text: &str) -> bool {
    let (mut all, mut english) = (0, 0);
    for (_, word) in words::runs(text, &[]) {
        all += 1;
        // Most words of one or two letters are common in other languages too.
        english +=
            usize::from(matches!(word, "to" | "it" | "of") || (word.len() > 2 && words::is_stop_word(word)));
    }
    ENGLISH_EVERY * english >= all
}
