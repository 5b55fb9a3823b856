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
    Text = 1.21,
    /// The same for the task's first words.
    TextHead = 1.13,
    /// The same for what the task writes as code.
    TextCode = 0.43,
    /// The task's terms in its path.
    Path = 0.25,
    PathHead = 1.08,
    /// How much of its name the task's words cover.
    Name = 0.04,
    NameHead = 0.53,
    /// It defines a symbol that the task names.
    Defines = 1.17,
    /// Commits with a similar subject changed it.
    SimilarCommits = 2.25,
    BestCommit = -0.08,
    /// How often it changed, with recent commits counting most.
    Churn = -0.32,
    RecentChurn = 0.20,
    /// The test of the same name matches the task.
    ItsTest = 0.19,
    /// The logarithm of its length.
    Size = -0.59,
    /// It changes together with the best files.
    ChangesWithBest = 1.65,
    /// The summed odds of its passages, as a logarithm.
    Passages = 0.76,
    BestPassage = -0.03,
    // Set by hand.
    /// The task gives its path, its module or a stack frame in it.
    Mentioned = 4.0,
    /// Earlier work on the task changed it.
    Touched = 3.0,
    /// It was written since the last commit.
    Recent = 0.7,
    /// It is a test, an example, a document or the like, and the task does not ask for one.
    Aside = -5.0,
    /// It is of the kind that the task asks for. Tests and documents are wordy, and must leave room for their subject.
    AskedFor = -1.0,
});

signals!(PassageSignals, OfPassage {
    /// BM25 of its text, as a share of the best.
    Text = 0.62,
    TextHead = -0.36,
    TextCode = 0.09,
    /// BM25 with terms weighed by their rarity in this file.
    TextInFile = 1.79,
    HeadInFile = 0.46,
    /// Its best single line.
    Line = 0.01,
    /// BM25 of the whole definition that it is part of.
    Definition = 0.28,
    DefinitionHead = 0.59,
    /// The text before it and after it.
    Before = 0.64,
    After = 0.56,
    Nearby = 1.73,
    /// The task's terms in the name of its definition.
    Name = 0.08,
    NameHead = 0.39,
    /// How much of that name they cover.
    NameCover = 0.39,
    /// The task names its definition.
    Named = 0.85,
    /// The task's terms in the name of its type.
    Container = 0.76,
    ContainerNamed = 0.50,
    /// The best passages use its definition.
    Callee = 0.37,
    /// It uses the definition of one of the best passages.
    Caller = -0.20,
    /// The logarithm of its lines that are not blank.
    Size = 0.68,
    DefinitionSize = -0.07,
    /// The share of its lines that are comments.
    Comment = -1.23,
    Function = 0.17,
    Type = -0.11,
    Imports = 0.56,
    /// It holds the head of its definition.
    Opens = -0.50,
    /// It is the end of its definition.
    Closes = 0.01,
    /// It is the comment at the top of the file.
    Preamble = -0.62,
    Test = -2.0,
    // Set by hand.
    /// A stack frame or a line number points at it.
    Pointed = 4.0,
});

/// Scales one signal so that its largest value is 1.
pub fn normalise<'a, S: Copy, T: IndexMut<S, Output = f32> + 'a>(
    sets: impl IntoIterator<Item = &'a mut T>,
    signals: &[S],
) {
    let mut sets: Vec<_> = sets.into_iter().collect();
    for &signal in signals {
        let best = sets.iter().map(|set| set[signal]).fold(f32::MIN_POSITIVE, f32::max);
        sets.iter_mut().for_each(|set| set[signal] /= best);
    }
}

/// How rare a term is that `found` of `total` texts have.
pub fn rarity(found: usize, total: usize) -> f32 {
    (1.0 + (total.saturating_sub(found) as f32 + 0.5) / (found as f32 + 0.5)).ln()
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
