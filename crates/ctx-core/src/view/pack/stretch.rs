//! What a pack takes or leaves as one: a short definition, or else a passage.

use std::ops::Range;

use super::Ranked;
use super::draft::Lines;
use super::rank::{Candidate, CodePassage};

/// A definition is taken whole if it has no more lines than this, and no more than one for so many tokens of budget.
const LONGEST_WHOLE: usize = 40;
const TOKENS_A_LINE: usize = 100;
/// So few imports cost no more than cutting them out would.
const FEW_IMPORT_LINES: u32 = 5;
/// Rough costs, for choosing. What is chosen is then counted.
pub const BYTES_A_TOKEN: f32 = 4.2;
/// Twice what an excerpt's markup takes, since each fragment also costs the reader.
const EXCERPT_TOKENS: f32 = 50.0;

pub struct Stretch {
    /// Places in the candidates, and in that one's passages.
    pub candidate: usize,
    pub passages: Range<usize>,
    pub lines: Lines,
    chance: f32,
    bytes: usize,
}

impl Stretch {
    /// File by file and in order, without the imports that have nothing to do with the task.
    pub fn all(ranked: &Ranked, budget: usize) -> Vec<Self> {
        let longest = LONGEST_WHOLE.min(budget / TOKENS_A_LINE) as u32;
        let mut all = Vec::new();
        for (candidate, Candidate { file, passages, .. }) in ranked.candidates.iter().enumerate() {
            if !ranked.allowed[*file] {
                continue;
            }
            let length = |passage: &CodePassage| passage.end + 1 - passage.start;
            let imports: u32 = passages.iter().filter(|passage| passage.is_imports).map(length).sum();
            let spares_imports = imports > FEW_IMPORT_LINES && !ranked.query.terms.is_empty();
            let mut place = 0;
            for definition in passages.chunk_by(|a, b| a.symbol.is_some() && a.symbol == b.symbol) {
                let is_short = definition.iter().map(length).sum::<u32>() <= longest;
                for run in definition.chunks(if is_short { definition.len() } else { 1 }) {
                    if !(spares_imports && run[0].is_imports && !run[0].touches_task()) {
                        all.push(Self {
                            candidate,
                            passages: place..place + run.len(),
                            lines: (run[0].start, run[run.len() - 1].end),
                            chance: run.iter().map(|passage| passage.chance).sum(),
                            bytes: run.iter().map(|passage| passage.bytes).sum(),
                        });
                    }
                    place += run.len();
                }
            }
        }
        all
    }

    pub fn worth(&self, excerpts_touched: u8) -> f32 {
        worth(self.chance, self.bytes, excerpts_touched)
    }

    pub fn holds(&self, line: u32) -> bool {
        (self.lines.0..=self.lines.1).contains(&line)
    }
}

/// The chance for each token. What lies between two excerpts joins them, which saves one.
pub fn worth(chance: f32, bytes: usize, excerpts_touched: u8) -> f32 {
    let tokens = bytes as f32 / BYTES_A_TOKEN + EXCERPT_TOKENS * (1.0 - f32::from(excerpts_touched));
    chance / tokens.max(0.1)
}
