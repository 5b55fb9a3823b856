//! Texts as points that add up, so that the closeness of two groups costs no more than that of two texts.

use std::sync::LazyLock;

use ctx_embed::{DIMENSIONS, Vector, cosine};
use ctx_text::stop_words::StopWords;
use ctx_text::terms::{Term, Terms};
use rustc_hash::FxHashMap;

use crate::index::closeness;

/// The terms that tell one piece of advice from another.
pub fn terms(text: &str) -> Terms {
    static LIGHT: LazyLock<Terms> = LazyLock::new(|| Terms::all_of(StopWords::Advice.text()));
    Terms::all_of(&text[..text.floor_char_boundary(1_000)]).iter().filter(|term| !LIGHT.has(*term)).collect()
}

/// How rare each term is in a set of texts.
#[derive(Default)]
pub struct Rarity {
    pub counts: FxHashMap<Term, u32>,
    pub texts: u32,
}

impl Rarity {
    pub fn of(texts: &[Terms]) -> Self {
        let mut rarity = Self { texts: texts.len() as u32, ..Self::default() };
        texts.iter().flat_map(Terms::iter).for_each(|term| *rarity.counts.entry(term).or_default() += 1);
        rarity
    }

    /// Among a handful of texts every term is common, so the set is taken to be larger than it is.
    pub fn weight(&self, term: Term) -> f32 {
        const MORE_TEXTS: f32 = 199.0;
        const MORE_HOLDING: f32 = 1.5;
        let holding = self.counts.get(&term).copied().unwrap_or(0);
        ctx_text::terms::rarity(holding as f32 + MORE_HOLDING, self.texts as f32 + MORE_TEXTS)
    }
}

/// A text, or the sum of several.
#[derive(Clone)]
pub struct Position {
    pub meaning: Option<Vector>,
    /// Weighted terms, hashed into as many dimensions as a meaning has. The cosine of two is near their
    /// [`closeness::shared_words`].
    pub words: Vector,
    count: f32,
}

impl Position {
    pub fn new(terms: &Terms, meaning: Option<Vector>, rarity: &Rarity) -> Self {
        let mut words = [0.0; DIMENSIONS];
        for term in terms.iter() {
            // Three places each, so that two terms that collide in one still differ.
            for shift in [0, 11, 22] {
                let bits = term.rotate_right(shift) as usize & 0x3fffff;
                words[(bits >> 1) % DIMENSIONS] +=
                    rarity.weight(term).sqrt() * if bits & 1 == 0 { 1.0 } else { -1.0 };
            }
        }
        let length = cosine(&words, &words).sqrt().max(f32::MIN_POSITIVE);
        Self { meaning, words: words.map(|value| value / length), count: 1.0 }
    }

    /// By the mean signs of this point's texts and the other's.
    pub fn closeness(&self, other: &Self) -> f32 {
        let mean = |own: &Vector, theirs: &Vector| cosine(own, theirs) / (self.count * other.count);
        let meaning =
            self.meaning.as_ref().zip(other.meaning.as_ref()).map(|(own, theirs)| mean(own, theirs));
        closeness::of_signs(mean(&self.words, &other.words), meaning)
    }

    pub fn absorb(&mut self, other: &Self) {
        let add =
            |sum: &mut Vector, more: &Vector| sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        add(&mut self.words, &other.words);
        if let (Some(own), Some(other)) = (&mut self.meaning, &other.meaning) {
            add(own, other);
        }
        self.count += other.count;
    }
}
