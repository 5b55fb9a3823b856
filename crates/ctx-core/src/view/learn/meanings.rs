//! The vectors of lessons and instructions.

use std::path::PathBuf;

use anyhow::Result;
use ctx_embed::{Embedder, MAX_TOKENS, Vector};
use rustc_hash::FxHashMap;

use crate::base::files;
use crate::index::cache::Index;
use crate::store::note::{Item, Role};

/// The vector of each text: the index's if it has one, else from a cache of this module's, else made now. Each
/// `shelf` keeps only the vectors last asked for.
pub fn meanings(
    index: &Index,
    embedder: Option<&Embedder>,
    texts: &[&str],
    shelf: &str,
) -> Result<Vec<Option<Vector>>> {
    const ENTRY: usize = 8 + size_of::<Vector>();
    let Some(embedder) = embedder else { return Ok(vec![None; texts.len()]) };
    let items: Vec<_> = texts.iter().map(|text| Item::new("", Role::Learning, *text)).collect();
    let mut vectors = index.item_vectors(&items)?;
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
    let made = embedder.embed_all(&Vec::from_iter(missing.iter().map(|at| texts[*at])), MAX_TOKENS);
    known.extend(missing.iter().map(|at| key(*at)).zip(made));

    let mut kept = Vec::new();
    for at in lacking {
        let vector = known[&key(at)];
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
