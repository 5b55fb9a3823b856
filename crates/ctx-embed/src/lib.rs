//! Text in, vectors out, with the sentence model all-MiniLM-L6-v2.
//!
//! ```no_run
//! use ctx_embed::{Embedder, cosine};
//!
//! let (model_dir, cache_dir) = ("cache/model".as_ref(), "cache".as_ref());
//! ctx_embed::download(model_dir, &mut |done, total| eprint!("\r{done} of {total} bytes"))?;
//! let embedder = Embedder::open(model_dir, cache_dir)?;
//! let closeness = cosine(&embedder.embed("the login fails"), &embedder.embed("cannot sign in"));
//! # anyhow::Ok(())
//! ```
//!
//! # Design
//!
//! Most callers are fresh processes that embed one prompt, and loading a model the usual way takes far
//! longer than running it. So nothing is loaded:
//!
//! - The published files (`download`, `model`) are converted once into a prepared file (`prepared`). It
//!   holds the vocabulary as an `fst` (`tokenizer`), and the weights in the order that they are used.
//! - Every weight matrix is cut into square int8 tiles, stored as this CPU's `rten-gemm` kernel wants them
//!   (`tile`). The `encoder` reads each in turn into one small buffer that stays in the CPU's cache. That
//!   takes few page faults and little memory, and unlike a mapping it survives the file being truncated.
//! - One text stays on one thread, and starts no thread pool (`one_thread`).
//!
//! Activations are quantised a token at a time (`rows`) and `attention` sees one text at a time, so a
//! vector never depends on the rest of its batch. Vectors from different CPUs may differ by rounding.

mod aligned;
mod attention;
mod download;
mod encoder;
mod model;
mod one_thread;
mod prepared;
mod rows;
mod signs;
mod staged;
#[cfg(test)]
mod tests;
mod tile;
mod tokenizer;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

pub use download::{download, is_downloaded};
use prepared::Prepared;
pub use signs::{Signs, sign_distances, signs};

pub const DIMENSIONS: usize = 384;

/// The longest text that the model reads, counting the two tokens that mark its ends.
pub const MAX_TOKENS: usize = 256;

/// The meaning of a text: the mean over its tokens, scaled to length 1.
pub type Vector = [f32; DIMENSIONS];

/// How close two vectors from an [`Embedder`] are, from -1 to 1.
pub fn cosine(a: &Vector, b: &Vector) -> f32 {
    rows::dot(a, b)
}

/// The model, ready to run. It is cheap to clone and can be shared between threads.
///
/// If the prepared file becomes unreadable while it is open, vectors are all zeros: close to nothing.
#[derive(Clone)]
pub struct Embedder {
    prepared: Arc<Prepared>,
}

impl Embedder {
    /// Opens the model in `model_dir`, first converting it into `cache_dir` unless a sound copy is there.
    pub fn open(model_dir: &Path, cache_dir: &Path) -> Result<Self> {
        let prepared = Prepared::open_or_convert(model_dir, cache_dir, || model::Model::read(model_dir))?;
        Ok(Self { prepared: Arc::new(prepared) })
    }

    /// Opens the model only if [`Embedder::open`] has converted it already. It never waits for a lock.
    pub fn open_prepared(model_dir: &Path, cache_dir: &Path) -> Option<Self> {
        Some(Self { prepared: Arc::new(Prepared::open(model_dir, cache_dir)?) })
    }

    /// Embeds the first [`MAX_TOKENS`] tokens of `text`.
    pub fn embed(&self, text: &str) -> Vector {
        self.embed_limited(text, MAX_TOKENS)
    }

    /// Embeds the first `max_tokens` tokens of `text`. The time taken grows in step with that number.
    pub fn embed_limited(&self, text: &str, max_tokens: usize) -> Vector {
        self.encode(vec![self.tokens(text, max_tokens)])[0]
    }

    /// Gives what [`Embedder::embed_limited`] would for each text, in less time and on all cores.
    pub fn embed_all(&self, texts: &[impl AsRef<str> + Sync], max_tokens: usize) -> Vec<Vector> {
        // Texts that share a batch share one reading of the weights, but the cores should finish together.
        let size = texts.len().div_ceil(2 * rayon::current_num_threads()).clamp(1, 16);
        let batches = texts
            .par_chunks(size)
            .map(|batch| batch.iter().map(|text| self.tokens(text.as_ref(), max_tokens)));
        batches.flat_map_iter(|tokens| self.encode(tokens.collect())).collect()
    }

    /// The ids of the tokens that the model reads for `text`: from two to [`MAX_TOKENS`] of them.
    pub fn tokens(&self, text: &str, max_tokens: usize) -> Vec<u32> {
        self.prepared.tokenizer.tokens(text, max_tokens.min(MAX_TOKENS))
    }

    fn encode(&self, texts: Vec<Vec<u32>>) -> Vec<Vector> {
        let prepared = Arc::clone(&self.prepared);
        one_thread::run(move || encoder::encode(&prepared, &texts))
    }
}
