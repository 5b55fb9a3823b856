//! The forward pass of the six-layer BERT encoder.

use std::io;

use crate::aligned::AlignedRows;
use crate::attention::attend;
use crate::model::{HIDDEN_SLICES, LAYERS};
use crate::prepared::{Prepared, Steps};
use crate::rows::{self, Affine};
use crate::tile::{BLOCK_ROWS, Block, Scratch, Tile};
use crate::{DIMENSIONS, Vector};

/// Tokens that share one reading of the weights. More would push their activations out of the cache.
const GROUP_TOKENS: usize = 512;

const ZEROS: Vector = [0.0; DIMENSIONS];

pub fn encode(prepared: &Prepared, mut texts: &[Vec<u32>]) -> Vec<Vector> {
    let mut encoder = Encoder::new();
    let mut vectors = Vec::with_capacity(texts.len());
    while !texts.is_empty() {
        let mut tokens = 0;
        let overflow = texts.iter().position(|text| {
            tokens += text.len();
            tokens > GROUP_TOKENS
        });
        let group;
        (group, texts) = texts.split_at(overflow.unwrap_or(texts.len()));
        vectors.extend(encoder.encode(prepared, group).unwrap_or_else(|_| vec![ZEROS; group.len()]));
    }
    vectors
}

/// Buffers that are reused from one step to the next. Each has a row for every token of the group.
struct Encoder {
    linear: Linear,
    states: AlignedRows<f32>,
    queries: AlignedRows<f32>,
    keys: AlignedRows<f32>,
    values: AlignedRows<f32>,
}

impl Encoder {
    fn new() -> Self {
        let linear = Linear { tile: Tile::blank(), affine: [ZEROS; 2], scratch: Scratch::default() };
        Self {
            linear,
            states: AlignedRows::default(),
            queries: AlignedRows::default(),
            keys: AlignedRows::default(),
            values: AlignedRows::default(),
        }
    }

    fn encode(&mut self, prepared: &Prepared, texts: &[Vec<u32>]) -> io::Result<Vec<Vector>> {
        let mut tokens = 0;
        let spans: Vec<Span> = texts
            .iter()
            .map(|text| {
                tokens += text.len();
                tokens - text.len()..tokens
            })
            .collect();
        for buffer in [&mut self.states, &mut self.queries, &mut self.keys, &mut self.values] {
            buffer.set_len(tokens);
        }
        for (text, span) in texts.iter().zip(&spans) {
            prepared.look_up(text, &mut self.states[span.clone()])?;
        }
        let steps = &mut prepared.steps();
        self.normalize(steps)?;
        for _ in 0..LAYERS {
            self.add_attention(steps, &spans)?;
            self.normalize(steps)?;
            self.add_feed_forward(steps)?;
            self.normalize(steps)?;
        }
        Ok(spans.into_iter().map(|span| rows::pool(&self.states[span])).collect())
    }

    fn add_attention(&mut self, steps: &mut Steps, spans: &[Span]) -> io::Result<()> {
        let input = self.linear.quantize(&self.states);
        for projection in [&mut self.queries, &mut self.keys, &mut self.values] {
            self.linear.load(steps)?;
            for (block, output) in input.iter().zip(projection.chunks_mut(BLOCK_ROWS)) {
                self.linear.set(block, output);
            }
        }
        for span in spans {
            attend(&mut self.queries[span.clone()], &self.keys[span.clone()], &self.values[span.clone()]);
        }
        let mixed = self.linear.quantize(&self.queries);
        self.linear.load(steps)?;
        self.linear.add_all(&mixed, &mut self.states);
        Ok(())
    }

    /// The wide hidden layer is never held whole: each slice of it goes up and straight back down.
    fn add_feed_forward(&mut self, steps: &mut Steps) -> io::Result<()> {
        let input = self.linear.quantize(&self.states);
        for _ in 0..HIDDEN_SLICES {
            self.linear.load(steps)?;
            let mut hidden = Vec::with_capacity(input.len());
            for (block, states) in input.iter().zip(self.states.chunks(BLOCK_ROWS)) {
                let spare = &mut self.queries[..states.len()];
                self.linear.set(block, spare);
                rows::gelu(spare);
                hidden.extend(self.linear.quantize(spare));
            }
            self.linear.load(steps)?;
            self.linear.add_all(&hidden, &mut self.states);
        }
        Ok(())
    }

    fn normalize(&mut self, steps: &mut Steps) -> io::Result<()> {
        let mut affine = [ZEROS; 2];
        steps.read_affine(&mut affine)?;
        rows::layer_norm(&mut self.states, &affine);
        Ok(())
    }
}

/// The rows of one text.
type Span = std::ops::Range<usize>;

/// The tile that was read last, with its scales and biases, which start on a cache line.
#[repr(C, align(64))]
struct Linear {
    affine: Affine,
    tile: Tile,
    scratch: Scratch,
}

impl Linear {
    fn load(&mut self, steps: &mut Steps) -> io::Result<()> {
        steps.read_tile(&mut self.tile)?;
        steps.read_affine(&mut self.affine)
    }

    fn quantize(&mut self, rows: &[Vector]) -> Vec<Block> {
        rows.chunks(BLOCK_ROWS).map(|rows| self.tile.quantize(rows, &mut self.scratch)).collect()
    }

    fn set(&mut self, input: &Block, output: &mut [Vector]) {
        output.as_flattened_mut().fill(0.0);
        self.tile.add_product(input, &self.affine, output, &mut self.scratch);
    }

    fn add_all(&mut self, input: &[Block], output: &mut [Vector]) {
        for (block, output) in input.iter().zip(output.chunks_mut(BLOCK_ROWS)) {
            self.tile.add_product(block, &self.affine, output, &mut self.scratch);
        }
    }
}
