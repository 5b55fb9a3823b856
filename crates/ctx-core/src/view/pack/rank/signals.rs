//! The evidence for a file or a passage, and what each piece is worth.
//!
//! A score is the weighted sum of the signals, and is read as the logarithm of the odds that the task changes that
//! code. A passage's also has the output of a small network. `tests/bench/packs_fit.py` finds the weights from real
//! commits and bug reports. Those under "Set by hand" are for evidence that such tasks lack by construction.

use std::ops::{Index, IndexMut};

use super::network::NETWORK;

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

            pub fn weighted_sum(&self) -> f32 {
                self.0.iter().zip(Self::WEIGHTS).map(|(value, weight)| value * weight).sum()
            }

            /// Sets a signal, unless it is higher already.
            pub fn raise(&mut self, signal: $signal, value: f32) {
                self[signal] = self[signal].max(value);
            }

            pub fn raise_to(&mut self, other: &Self) {
                self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = own.max(other));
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
    /// BM25 of its text, as a share of the best. The next six overlap with it, so no weight means much alone.
    Text = -0.60,
    /// The same for what the task writes as code.
    TextCode = 0.49,
    /// For its prose.
    TextProse = 0.36,
    /// For its early words.
    TextEarly = 0.27,
    /// With rarity counted twice.
    TextRare = 1.14,
    /// It has the task's first words at all.
    HeadCover = 0.62,
    /// It has them often, however long it is.
    HeadCount = 0.63,
    /// The task's early words in its path.
    Path = 2.19,
    /// What the task writes as code, in its path.
    PathCode = -0.92,
    /// How much of the file's name the first words cover.
    NameHead = 0.39,
    /// It defines a symbol that the first words name.
    DefinesHead = 0.68,
    /// It defines a rare name in the task.
    DefinesRare = 0.57,
    /// The task gives a line of it. That is counted in `Mentioned`, its path and its passages, which is too often.
    Framed = -3.08,
    /// Commits with a similar subject changed it.
    SimilarCommits = 2.10,
    /// The logarithm of its length.
    Size = -0.78,
    /// The chance of the files that import it.
    Imported = 0.21,
    /// The chance of the other files in its folder.
    Folder = 0.74,
    /// It defines what the best passages of other files use.
    UsedByBest = 0.80,
    /// The summed odds of its passages, as a logarithm.
    Passages = 0.91,
    // Set by hand.
    /// The task gives its path, its module or a stack frame in it.
    Mentioned = 4.00,
    /// Earlier work on the task changed it.
    Touched = 3.00,
    /// It was written since the last commit. With no task, this counts for more and so do the last commits.
    Recent = 0.70,
    /// It is a test, an example, a document or the like, and the task does not ask for one.
    Aside = -5.00,
    /// It is of the kind that the task asks for. Tests and documents are wordy, and must leave room for their subject.
    AskedFor = -1.00,
});

signals!(PassageSignals, OfPassage {
    /// BM25 of its text, as a share of the best.
    Text = -0.07,
    /// BM25 with terms weighed by their rarity in this file.
    TextInFile = 0.26,
    /// The same for the task's first words.
    HeadInFile = 0.08,
    /// For its prose.
    ProseInFile = 0.42,
    /// For its early words.
    EarlyInFile = 0.20,
    /// Words that follow each other in the task share a line of it.
    Pairs = 0.41,
    /// The match of its best line, as a quoted message has.
    BestLine = -0.48,
    /// BM25 of the whole definition that it is part of.
    Definition = 0.35,
    /// The same for the task's first words.
    DefinitionHead = 0.65,
    /// The match of the passage before it.
    Before = 0.47,
    /// Of the passage after it.
    After = 0.47,
    /// Of the best passage around it, fading with distance.
    Nearby = 0.53,
    /// The task's first words in the name of its definition.
    NameHead = 0.28,
    /// How much of that name the whole task covers.
    NameCover = 0.61,
    /// The task names its definition.
    Named = 0.27,
    /// It is part of the definition of a rare name in the task.
    DefinesRare = -0.14,
    /// It uses a symbol that the task names.
    UsesNamed = 0.09,
    /// The best passages use its definition.
    UsedByBest = 0.55,
    /// It is a type's own text, such as its fields.
    Type = -0.32,
    /// How much of its type's name the task covers.
    Container = 0.61,
    /// The task names its type.
    ContainerNamed = 0.33,
    /// The logarithm of its lines that are not blank.
    Size = 0.39,
    /// The share of its lines that are comments.
    Comment = -0.31,
    /// It holds imports.
    Imports = -0.17,
    /// It holds the head of its definition.
    Opens = -0.61,
    /// It holds the end.
    Closes = 0.25,
    /// The logarithm of its definition's lines.
    DefinitionSize = -0.02,
    /// How far down its definition it starts, from 0 to 1.
    PlaceInDefinition = 0.25,
    /// The same for its file.
    PlaceInFile = 0.39,
    /// It is outside any definition.
    Loose = -0.50,
    /// Its definition is a member of a type.
    Member = -0.24,
    /// Its definition is a constant or a variable.
    Data = -0.13,
    /// How deeply its code is indented.
    Depth = 0.31,
    /// How many blocks its code opens.
    Blocks = 0.02,
    /// How much code it has.
    Code = -0.21,
    /// How many names it uses.
    References = 0.15,
    /// It is the comment at the top of the file.
    Preamble = -0.10,
    // Set by hand.
    /// It is a test, and the task does not ask for one.
    Test = -2.00,
    /// A stack frame or a line number points at it.
    Pointed = 6.00,
});

impl PassageSignals {
    /// The network lets one signal's worth depend on the others.
    pub fn score(&self) -> f32 {
        let [inputs @ .., biases, outputs] = &NETWORK;
        let mut units = *biases;
        for (value, weights) in self.0.iter().zip(inputs) {
            units.iter_mut().zip(weights).for_each(|(unit, weight)| *unit += value * weight);
        }
        self.weighted_sum()
            + units.iter().zip(outputs).map(|(unit, weight)| unit.max(0.0) * weight).sum::<f32>()
    }
}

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
