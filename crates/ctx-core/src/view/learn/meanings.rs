//! The vectors of lessons and instructions.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use ctx_embed::{Embedder, MAX_TOKENS, Vector};
use rustc_hash::FxHashMap;

use crate::base::files;
use crate::index::cache::Index;

/// How many texts are embedded between two looks at the clock.
const HURRIED_BATCH: usize = 16;

/// The vector of each text: the index's if it has one, else from a cache of this module's, else made now. Each
/// `shelf` keeps only the vectors last asked for. Past the deadline no more are made.
pub fn meanings(
    index: &Index,
    embedder: Option<&Embedder>,
    texts: &[&str],
    shelf: &str,
    deadline: Option<Instant>,
) -> Result<Vec<Option<Vector>>> {
    const ENTRY: usize = 8 + size_of::<Vector>();
    let Some(embedder) = embedder else { return Ok(vec![None; texts.len()]) };
    let mut vectors = index.item_vectors(texts.iter().copied())?;
    let key = |at: usize| xxhash_rust::xxh3::xxh3_64(texts[at].as_bytes());
    let lacking: Vec<_> = (0..texts.len()).filter(|at| vectors[*at].is_none()).collect();

    let bytes = files::read(&cache(index, shelf)).ok().flatten().unwrap_or_default();
    let entries = bytes.as_chunks::<ENTRY>().0.iter().filter_map(|entry| entry.split_first_chunk());
    let mut known: FxHashMap<u64, Vector> = entries
        .map(|(key, vector)| {
            (u64::from_le_bytes(*key), std::array::from_fn(|at| f32::from_ne_bytes(vector.as_chunks().0[at])))
        })
        .collect();
    let missing: Vec<_> = lacking.iter().copied().filter(|at| !known.contains_key(&key(*at))).collect();
    let has_time = |_: &&[usize]| deadline.is_none_or(|deadline| Instant::now() < deadline);
    for batch in missing.chunks(deadline.map_or(usize::MAX, |_| HURRIED_BATCH)).take_while(has_time) {
        let made = embedder.embed_all(&Vec::from_iter(batch.iter().map(|at| texts[*at])), MAX_TOKENS);
        known.extend(batch.iter().map(|at| key(*at)).zip(made));
    }

    let mut kept = Vec::new();
    for at in lacking {
        let Some(&vector) = known.get(&key(at)) else { continue };
        vectors[at] = Some(vector);
        kept.extend(key(at).to_le_bytes().iter().chain(bytemuck::cast_slice(&vector)));
    }
    if kept != bytes {
        // Only a cache: a read-only store must not stop a reader.
        let _ = files::replace_unsynced(&cache(index, shelf), kept);
    }
    Ok(vectors)
}

/// Beside the digests, which `forget` clears.
fn cache(index: &Index, shelf: &str) -> PathBuf {
    crate::state::digest::cached::folder(index.workspace()).join(format!("{shelf}-vectors"))
}
