//! The evidence for a file or a passage, and what each piece is worth.
//!
//! A score is the weighted sum of the signals, and is read as the logarithm of the odds that the task changes that
//! code. `tests/bench/packs.py fit` finds the weights from real commits. Those under "Set by hand" are for evidence
//! that such tasks lack by construction.

use std::ops::{Index, IndexMut};

macro_rules! signals {
    ($set:ident, $signal:ident { $($(#[$meta:meta])* $name:ident = $weight:expr,)+ }) => {
        #[derive(Clone, Copy)]
        pub enum $signal { $($(#[$meta])* $name),+ }

        #[derive(Clone, Copy, serde::Serialize)]
        #[serde(into = "Vec<f32>")]
        pub struct $set([f32; Self::NAMES.len()]);

        impl $set {
            pub const NAMES: &[&str] = &[$(stringify!($name)),+];
            pub const WEIGHTS: &[f32] = &[$($weight),+];
            pub const NONE: Self = Self([0.0; Self::NAMES.len()]);

            pub fn score(&self) -> f32 {
                self.0.iter().zip(Self::WEIGHTS).map(|(value, weight)| value * weight).sum()
            }
        }

        impl From<$set> for Vec<f32> {
            fn from(set: $set) -> Self {
                set.0.to_vec()
            }
        }

        impl Index<$signal> for $set {
            type Output = f32;

            fn index(&self, signal: $signal) -> &f32 {
                &self.0[signal as usize]
            }
        }

        impl IndexMut<$signal> for $set {
            fn index_mut(&mut self, signal: $signal) -> &mut f32 {
                &mut self.0[signal as usize]
            }
        }
    };
}

signals!(FileSignals, OfFile {
    /// BM25 of its text, as a share of the best.
    Text = 0.82,
    /// The same for the task's first words.
    TextHead = 1.34,
    /// The same for what the task writes as code.
    TextCode = 0.17,
    /// The task's terms in its path.
    Path = 1.24,
    /// Its first words in the path.
    PathHead = 0.83,
    /// How much of the file's name those words cover.
    NameHead = 0.35,
    /// It defines a symbol that the task names.
    Defines = 1.07,
    /// Commits with a similar subject changed it.
    SimilarCommits = 2.47,
    /// The logarithm of its length.
    Size = -0.79,
    /// It changes together with the best files.
    ChangesWithBest = 0.29,
    /// The chance of the other files in its folder.
    Folder = 1.13,
    /// It defines what the best passages of other files use.
    UsedByBest = 0.86,
    /// The summed odds of its passages, as a logarithm.
    Passages = 0.96,
    // Set by hand.
    /// The task gives its path, its module or a stack frame in it.
    Mentioned = 4.0,
    /// Earlier work on the task changed it.
    Touched = 3.0,
    /// It was written since the last commit. With no task, this counts for more and so do the last commits.
    Recent = 0.7,
    /// It is a test, an example, a document or the like, and the task does not ask for one.
    Aside = -5.0,
    /// It is of the kind that the task asks for. Tests and documents are wordy, and must leave room for their subject.
    AskedFor = -1.0,
});

signals!(PassageSignals, OfPassage {
    /// BM25 of its text, as a share of the best.
    Text = 0.59,
    /// BM25 with terms weighed by their rarity in this file.
    TextInFile = 2.08,
    /// The same for the task's first words.
    HeadInFile = 0.09,
    /// BM25 of the whole definition that it is part of.
    Definition = -0.15,
    /// The same for the task's first words.
    DefinitionHead = 0.78,
    /// The match of the passage before it.
    Before = 0.85,
    /// Of the passage after it.
    After = 0.61,
    /// Of the best passage around it, fading with distance.
    Nearby = 1.26,
    /// The task's first words in the name of its definition.
    NameHead = 0.51,
    /// How much of that name the whole task covers.
    NameCover = 0.29,
    /// The task names its definition.
    Named = 0.76,
    /// It is part of the definition of a rare name in the task.
    DefinesRare = 0.46,
    /// It uses a symbol that the task names.
    UsesNamed = 0.36,
    /// The best passages use its definition.
    UsedByBest = 0.90,
    /// It is a type's own text, such as its fields.
    Type = -0.22,
    /// How much of its type's name the task covers.
    Container = 0.68,
    /// The task names its type.
    ContainerNamed = 0.48,
    /// The logarithm of its lines that are not blank.
    Size = 0.58,
    /// The share of its lines that are comments.
    Comment = -1.19,
    /// It holds imports.
    Imports = 0.64,
    /// It holds the head of its definition.
    Opens = -0.46,
    /// It is the comment at the top of the file.
    Preamble = -0.47,
    // Set by hand.
    /// It is a test, and the task does not ask for one.
    Test = -2.0,
    /// A stack frame or a line number points at it.
    Pointed = 6.0,
});

/// How rare a term is that `found` of `total` texts have.
pub fn rarity(found: usize, total: usize) -> f32 {
    ctx_text::terms::rarity(found as f32, total.max(found) as f32)
}

/// BM25's weight for `count` occurrences in a text that is `length` times as long as usual.
pub fn saturate(count: f32, length: f32) -> f32 {
    count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length))
}

/// The logarithm of the summed odds.
pub fn log_sum(scores: impl Iterator<Item = f32> + Clone) -> f32 {
    let best = scores.clone().fold(f32::MIN, f32::max);
    best + scores.map(|score| (score - best).exp()).sum::<f32>().ln()
}
