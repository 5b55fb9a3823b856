//! The one measure of how close two texts are: the chance, from 0 to 1, that they are about the same matter.

use ctx_text::terms::{Term, Terms};

use crate::index::search::Hit;

/// Worth a place in a list that the user asked for.
pub const RELATED: f32 = 0.25;
/// More likely the same matter than not: enough to group two texts, or to point from one to the other.
pub const SAME_MATTER: f32 = 0.5;
/// Enough to interrupt work under way.
pub const SURE: f32 = 0.7;
/// One text says the other again.
pub const RESTATED: f32 = 0.95;

/// What each sign adds to the log of the odds.
struct PairWeights {
    base: f32,
    meaning: f32,
    words: f32,
}

const WITH_MEANING: PairWeights = PairWeights { base: -6.0, meaning: 10.0, words: 4.0 };
const BY_WORDS: PairWeights = PairWeights { base: -3.5, meaning: 0.0, words: 9.0 };

/// Two short texts, by their terms and, where there is a model, the cosine of their vectors.
pub fn of_texts(one: &Terms, other: &Terms, cosine: Option<f32>) -> f32 {
    of_signs(shared_words(one, other, |_| 1.0), cosine)
}

/// For a caller that has its own [`shared_words`], or the mean of a group's.
pub fn of_signs(words: f32, cosine: Option<f32>) -> f32 {
    let weights = if cosine.is_some() { WITH_MEANING } else { BY_WORDS };
    chance(weights.base + weights.meaning * cosine.unwrap_or(0.0) + weights.words * words)
}

/// The cosine of two sets of terms, each term weighed as by its rarity.
pub fn shared_words(one: &Terms, other: &Terms, weight: impl Fn(Term) -> f32) -> f32 {
    let mass = |terms: &Terms| terms.iter().map(&weight).sum::<f32>();
    let shared: f32 = one.iter().filter(|term| other.has(*term)).map(&weight).sum();
    shared / (mass(one) * mass(other)).sqrt().max(f32::MIN_POSITIVE)
}

/// A prompt, and each hit of a search for it.
pub fn of_hits(prompt: &str, hits: &[Hit]) -> Vec<f32> {
    let terms = Terms::of(prompt);
    let of_hit = |hit: &Hit| {
        let words = shared_words(&terms, &Terms::of(&hit.passage), |_| 1.0);
        of_signs(words.max(hit.evidence.share), hit.evidence.cosine)
    };
    hits.iter().map(of_hit).collect()
}

fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
