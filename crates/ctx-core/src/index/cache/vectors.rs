//! Makes the missing vectors of passages and items, and keeps them by a hash of their text.

use std::time::Instant;

use anyhow::{Result, ensure};
use ctx_embed::{DIMENSIONS, Embedder, MAX_TOKENS, Vector};
use rusqlite::params;
use rustc_hash::{FxHashMap, FxHashSet};

use super::passage::{self, PassageId};
use super::signs::Appender;
use super::{Index, Sql, View};

/// How many texts a core embeds between two writes.
const PER_CORE: usize = 24;
/// Between the sixteen levels of a dimension: a third of its usual size, which errs least. A cosine is then off by about 0.005.
const STEP: f32 = 0.017;

/// Two dimensions to a byte.
type Levels = [u8; DIMENSIONS / 2];

struct Pending {
    target: VectorOwner,
    key: i64,
    text: String,
}

enum VectorOwner {
    Passage(i64),
    /// Of this note.
    Item(i64),
}

impl Index {
    /// Embeds passages, newest first, and then items, until none is left or the deadline has passed. `progress` gets
    /// the numbers done and in all. Returns whether any is left.
    pub fn embed_pending(
        &self,
        embedder: &Embedder,
        deadline: Option<Instant>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<bool> {
        let total = self.read(|view| Ok(view.pending_passages(i64::MAX)? + view.pending_items()?))? as u64;
        let mut done = 0;
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            match self.mending(|| self.embed_batch(embedder, true))? {
                0 => return Ok(false),
                count => done += count as u64,
            }
            progress(done, total.max(done));
        }
        Ok(true)
    }

    /// Embeds the pending passages if there are at most `limit`. Returns whether every passage has its vector.
    pub fn embed_few(&self, embedder: &Embedder, limit: usize) -> Result<bool> {
        let mut left = self.read(|view| view.pending_passages(limit as i64 + 1))?;
        while (1..=limit).contains(&left) {
            let count = self.mending(|| self.embed_batch(embedder, false))?;
            left = if count == 0 { 0 } else { left.saturating_sub(count) };
        }
        Ok(left == 0)
    }

    /// How many passages lack their vectors.
    pub fn unembedded(&self) -> Result<usize> {
        self.read(|view| view.pending_passages(i64::MAX))
    }

    /// Whether any passage or item still lacks its vector.
    pub fn has_pending(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM unembedded";
        self.read(|view| Ok(view.pending_passages(1)? > 0 || view.db.value::<bool>(sql, [])?.is_some()))
    }

    /// The vector of each item, by its text. Only a decision, failure, success, learning, constraint or question has one, once
    /// [`Index::embed_pending`] has reached it.
    pub fn item_vectors<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Result<Vec<Option<Vector>>> {
        let mut keys: Vec<_> = texts.into_iter().map(passage::vector_key).zip(0..).collect();
        // In the order of the file, each of its pages is read once.
        keys.sort_unstable();
        self.read(|view| {
            let mut vectors = vec![None; keys.len()];
            for (key, place) in &keys {
                vectors[*place] = view.vector(*key)?;
            }
            Ok(vectors)
        })
    }

    fn embed_batch(&self, embedder: &Embedder, with_items: bool) -> Result<usize> {
        let mut vectors = FxHashMap::default();
        let pending = self.snapshot(|view| {
            let pending = view.pending(with_items)?;
            for entry in &pending {
                vectors.extend(view.vector(entry.key)?.map(|vector| (entry.key, vector)));
            }
            Ok(pending)
        })?;
        if pending.is_empty() {
            return Ok(0);
        }
        let mut seen = FxHashSet::default();
        let missing =
            pending.iter().filter(|entry| !vectors.contains_key(&entry.key) && seen.insert(entry.key));
        let missing: Vec<_> = missing.take(PER_CORE * rayon::current_num_threads()).collect();
        let made = embedder.embed_all(&Vec::from_iter(missing.iter().map(|entry| &entry.text)), MAX_TOKENS);
        let is_sound = made.iter().all(|vector| vector.iter().any(|value| *value != 0.0));
        ensure!(is_sound, "the model's weights changed while in use; run `ctx index` again");
        let made: FxHashMap<_, _> =
            missing.iter().map(|entry| entry.key).zip(made.iter().map(quantize)).collect();
        vectors.extend(made.iter().map(|(key, bytes)| (*key, restore(bytes))));

        self.write(|view| {
            let mut signs = Appender::open(view.db)?;
            let mut done = 0;
            for entry in &pending {
                let Some(vector) = vectors.get(&entry.key) else { continue };
                done += 1;
                // Another process may have embedded it meanwhile, or forgotten it.
                let is_wanted = match &entry.target {
                    VectorOwner::Passage(id) => {
                        let sql = "UPDATE passages SET block = ? WHERE passage = ? AND block IS NULL";
                        let is_wanted = view.db.run(sql, [signs.block, *id])? > 0;
                        if is_wanted {
                            signs.push(view.db, PassageId(*id), vector)?;
                        }
                        is_wanted
                    }
                    VectorOwner::Item(note) => {
                        view.db
                            .run("DELETE FROM unembedded WHERE note = ? AND key = ?", [*note, entry.key])?
                            > 0
                    }
                };
                if let Some(bytes) = made.get(&entry.key).filter(|_| is_wanted) {
                    view.db.run("INSERT OR IGNORE INTO vectors VALUES (?, ?)", params![entry.key, bytes])?;
                }
            }
            signs.finish(view.db)?;
            Ok(done)
        })
    }

    /// Drops the vectors of texts that are gone, if there are more than `spare`. Some are worth keeping for the next
    /// checkout.
    pub(super) fn drop_unused_vectors(&self, spare: usize) -> Result<()> {
        let unused = "FROM vectors WHERE key NOT IN (SELECT key FROM passages UNION ALL SELECT key FROM items WHERE key)";
        let count: Option<u32> =
            self.snapshot(|view| view.db.value(&format!("SELECT count(*) {unused}"), []))?;
        if count.unwrap_or(0) as usize > spare {
            self.write(|view| view.db.run(&format!("DELETE {unused}"), []))?;
        }
        Ok(())
    }
}

impl View<'_> {
    pub fn vector(&self, key: i64) -> Result<Option<Vector>> {
        let bytes = self.db.value("SELECT vector FROM vectors WHERE key = ?", [key])?;
        Ok(bytes.as_ref().map(restore))
    }

    /// That of a note's first passage.
    pub fn first_vector(&self, note: i64) -> Result<Option<Vector>> {
        let sql = "SELECT key FROM passages WHERE passage BETWEEN ? AND ? ORDER BY passage LIMIT 1";
        self.db.value(sql, PassageId::span(note))?.map_or(Ok(None), |key| self.vector(key))
    }

    pub(super) fn pending_passages(&self, limit: i64) -> Result<usize> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM passages WHERE block IS NULL LIMIT ?)";
        Ok(self.db.value::<u32>(sql, [limit])?.unwrap_or(0) as usize)
    }

    fn pending_items(&self) -> Result<usize> {
        Ok(self.db.value::<u32>("SELECT count(*) FROM unembedded", [])?.unwrap_or(0) as usize)
    }

    fn pending(&self, with_items: bool) -> Result<Vec<Pending>> {
        let sql = "SELECT passage, key, skip, text, iif(kind = 'session', '', title)
                   FROM passages CROSS JOIN notes ON note = passage >> 32
                   WHERE block IS NULL ORDER BY passages.date DESC LIMIT 512";
        let passages = self.db.rows(sql, [], |row| {
            let (skip, text, title): (u32, String, String) = (row.get(2)?, row.get(3)?, row.get(4)?);
            let text =
                passage::embedded_text(&title, text.get(skip as usize..).unwrap_or(&text)).into_owned();
            Ok(Pending { target: VectorOwner::Passage(row.get(0)?), key: row.get(1)?, text })
        })?;
        if !passages.is_empty() || !with_items {
            return Ok(passages);
        }
        self.db.rows("SELECT note, key, text FROM unembedded LIMIT 512", [], |row| {
            Ok(Pending { target: VectorOwner::Item(row.get(0)?), key: row.get(1)?, text: row.get(2)? })
        })
    }
}

fn quantize(vector: &Vector) -> Levels {
    let level = |value: f32| ((value / STEP).floor().clamp(-8.0, 7.0) + 8.0) as u8;
    std::array::from_fn(|at| level(vector[at]) | level(vector[at + DIMENSIONS / 2]) << 4)
}

fn restore(bytes: &Levels) -> Vector {
    let mut vector = [0.0; DIMENSIONS];
    let (low, high) = vector.split_at_mut(DIMENSIONS / 2);
    for ((byte, low), high) in bytes.iter().zip(low).zip(high) {
        (*low, *high) = (f32::from(byte & 15) - 7.5, f32::from(byte >> 4) - 7.5);
    }
    let scale = ctx_embed::cosine(&vector, &vector).sqrt().recip();
    vector.map(|value| value * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_vector_keeps_its_signs_and_its_direction() {
        let mut random = fastrand::Rng::with_seed(6);
        let vector: Vector = std::array::from_fn(|_| (0..4).map(|_| random.f32() - 0.5).sum());
        let vector = vector.map(|value| value / ctx_embed::cosine(&vector, &vector).sqrt());
        let stored = restore(&quantize(&vector));
        assert!(ctx_embed::cosine(&vector, &stored) > 0.99);
        assert_eq!(ctx_embed::signs(&vector), ctx_embed::signs(&stored));
    }
}
