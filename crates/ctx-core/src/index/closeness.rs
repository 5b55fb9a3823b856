//! The one measure of how close two texts are: the chance, from 0 to 1, that they are about the same matter.

/// A set of signs, and what each adds to the log of the odds in each column. `tests/bench/closeness.py` fits them.
macro_rules! signs {
    ($set:ident: $($(#[$doc:meta])* $name:ident = $weights:expr,)*) => {
        #[derive(Clone, Debug, Default, serde::Serialize)]
        pub struct $set { $($(#[$doc])* $name: f32),* }

        impl $set {
            fn weighed(&self, column: usize) -> f32 {
                0.0 $(+ $weights[column] * self.$name)*
            }
        }
    };
}

mod code;
mod files;
mod occasion;
mod signs;

use ctx_text::terms::{Term, Terms};

use crate::index::search::Hit;

pub use code::Checkout;
pub use occasion::{Bearing, Occasion};

/// Worth naming beside something closer.
pub const POSSIBLE: f32 = 0.1;
/// Worth a place in a list that the user asked for.
pub const RELATED: f32 = 0.25;
/// More likely the same matter than not: enough to group two texts, or to point from one to the other.
pub const SAME_MATTER: f32 = 0.5;
/// Enough to interrupt work under way.
pub const SURE: f32 = 0.7;
/// One text says the other again.
pub const RESTATED: f32 = 0.9;

/// A note this much less close than the closest is on a neighbouring subject.
pub const NEAR: f32 = 0.15;

/// What each sign adds to the log of the odds. `tests/bench/closeness.py` fits them.
struct PairWeights {
    base: f32,
    meaning: f32,
    words: f32,
}

const WITH_MEANING: PairWeights = PairWeights { base: -5.26, meaning: 7.98, words: 4.0 };
const BY_WORDS: PairWeights = PairWeights { base: -5.57, meaning: 0.0, words: 11.54 };
/// Chosen on the plans that `tests/bench/learn.py` has for tuning.
const LEAD: f32 = 5.9;
const USUAL_LEAD: f32 = 0.1;
/// The cosine of two texts that have nothing to do with each other.
const UNRELATED: f32 = 0.2;

/// Two short texts, by their terms and, where there is a model, the cosine of their vectors.
pub fn of_texts(one: &Terms, other: &Terms, cosine: Option<f32>) -> f32 {
    of_signs(shared_words(one, other, |_| 1.0), cosine)
}

/// The same for a matter named in a few words, which a longer text is about if it has them all.
pub fn of_matter(matter: &Terms, text: &Terms, cosine: Option<f32>) -> f32 {
    if matter.is_within(text) { of_signs(1.0, cosine) } else { of_texts(matter, text, cosine) }
}

/// For a caller that has its own [`shared_words`], or the mean of a group's.
pub fn of_signs(words: f32, cosine: Option<f32>) -> f32 {
    chance(pair_odds(words, cosine))
}

/// The same for one of several texts, given the cosine of its best rival. Standing out from the others counts.
pub fn among_rivals(words: f32, cosine: f32, rival: Option<f32>) -> f32 {
    let lead = cosine - rival.unwrap_or(UNRELATED).max(UNRELATED);
    chance(pair_odds(words, Some(cosine)) + LEAD * (lead - USUAL_LEAD))
}

/// The best of many tries comes close by chance, so its odds are divided by their number.
pub fn best_of(closeness: f32, tries: f32) -> f32 {
    closeness / (closeness + (1.0 - closeness) * tries.max(1.0))
}

fn pair_odds(words: f32, cosine: Option<f32>) -> f32 {
    let weights = if cosine.is_some() { WITH_MEANING } else { BY_WORDS };
    weights.base + weights.meaning * cosine.unwrap_or(0.0) + weights.words * words
}

/// The cosine of two sets of terms, each term weighed as by its rarity.
pub fn shared_words(one: &Terms, other: &Terms, weight: impl Fn(Term) -> f32) -> f32 {
    let mass = |terms: &Terms| terms.iter().map(&weight).sum::<f32>();
    let shared: f32 = one.iter().filter(|term| other.has(*term)).map(&weight).sum();
    shared / (mass(one) * mass(other)).sqrt().max(f32::MIN_POSITIVE)
}

/// A prompt, and each hit of a search for it, in the search's order.
pub fn of_hits(prompt: &str, hits: &[Hit]) -> Vec<f32> {
    Occasion { prompt, ..Occasion::default() }.weigh(hits).iter().map(Bearing::closeness).collect()
}

/// The chance that at least one of several is about the matter.
fn of_any(each: impl IntoIterator<Item = f32>) -> f32 {
    1.0 - each.into_iter().map(|closeness| 1.0 - closeness).product::<f32>()
}

fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
