//! One bit for each dimension of each passage's vector, in blocks that a search by meaning scans whole.

use anyhow::Result;
use ctx_embed::{Signs, Vector, sign_distances, signs};
use rusqlite::{Connection, params};
use rustc_hash::FxHashSet;

use super::passage::PassageId;
use super::{Sql, View};

/// A passage's id and its signs.
const ENTRY: usize = 8 + size_of::<Signs>();
const BLOCK_ENTRIES: usize = 512;

impl View<'_> {
    /// About the `count` nearest passages among those admitted, each with a rough closeness, in no order.
    pub fn nearest(
        &self,
        vector: &Vector,
        count: usize,
        admits: impl Fn(PassageId) -> bool,
    ) -> Result<Vec<(f32, PassageId)>> {
        let wanted = signs(vector);
        let (mut nearest, mut farthest) = (Vec::<(u32, PassageId, Signs)>::new(), u32::MAX);
        self.db.each("SELECT entries FROM signs", [], |row| {
            let block = row.get_ref(0)?.as_blob()?;
            let distances = sign_distances(&wanted, &Vec::from_iter(entries(block).map(|(_, signs)| *signs)));
            for ((id, signs), distance) in entries(block).zip(distances) {
                if distance <= farthest && admits(id) {
                    nearest.push((distance, id, *signs));
                    if nearest.len() == 2 * count {
                        farthest = nearest.select_nth_unstable_by_key(count, |near| near.0).1.0;
                        nearest.truncate(count);
                    }
                }
            }
            Ok(())
        })?;
        // Weighing each sign by the query's own value orders them much better than counting does.
        let sums: Vec<[f32; 16]> = (vector.as_chunks::<4>().0.iter())
            .map(|four| {
                std::array::from_fn(|bits| (0..4).map(|bit| four[bit] * (bits >> bit & 1) as f32).sum())
            })
            .collect();
        let closeness = |signs: &Signs| {
            let pairs = signs.iter().zip(sums.as_chunks::<2>().0);
            pairs.map(|(byte, [low, high])| low[usize::from(byte & 15)] + high[usize::from(byte >> 4)]).sum()
        };
        Ok(nearest.iter().map(|(_, id, signs)| (closeness(signs), *id)).collect())
    }
}

/// The block that new signs go to, until [`Appender::finish`].
pub struct Appender {
    pub block: i64,
    entries: Vec<u8>,
}

impl Appender {
    pub fn open(db: &Connection) -> Result<Self> {
        let sql = "SELECT block, entries FROM signs ORDER BY block DESC LIMIT 1";
        let (block, entries) = db.row(sql, [], |row| <(i64, Vec<u8>)>::try_from(row))?.unwrap_or_default();
        let is_full = entries.len() >= BLOCK_ENTRIES * ENTRY;
        Ok(if is_full { Self { block: block + 1, entries: Vec::new() } } else { Self { block, entries } })
    }

    pub fn push(&mut self, db: &Connection, id: PassageId, vector: &Vector) -> Result<()> {
        self.entries.extend(id.0.to_le_bytes().into_iter().chain(signs(vector)));
        if self.entries.len() >= BLOCK_ENTRIES * ENTRY {
            save_block(db, self.block, &std::mem::take(&mut self.entries))?;
            self.block += 1;
        }
        Ok(())
    }

    pub fn finish(self, db: &Connection) -> Result<()> {
        save_block(db, self.block, &self.entries)
    }
}

/// Takes these notes' passages out of a block.
pub fn remove(db: &Connection, block: i64, notes: &FxHashSet<i64>) -> Result<()> {
    let bytes: Vec<u8> = db.value("SELECT entries FROM signs WHERE block = ?", [block])?.unwrap_or_default();
    let kept = entries(&bytes).filter(|(id, _)| !notes.contains(&id.note()));
    let kept: Vec<_> = kept.flat_map(|(id, signs)| id.0.to_le_bytes().into_iter().chain(*signs)).collect();
    save_block(db, block, &kept)
}

fn save_block(db: &Connection, block: i64, entries: &[u8]) -> Result<()> {
    match entries.is_empty() {
        true => db.run("DELETE FROM signs WHERE block = ?", [block]),
        false => db.run("INSERT OR REPLACE INTO signs VALUES (?, ?)", params![block, entries]),
    }
    .map(drop)
}

fn entries(block: &[u8]) -> impl Iterator<Item = (PassageId, &Signs)> {
    let entries = block.as_chunks::<ENTRY>().0.iter();
    entries.map(|entry| {
        let (id, signs) = entry.split_at(8);
        (PassageId(i64::from_le(bytemuck::pod_read_unaligned(id))), bytemuck::from_bytes(signs))
    })
}
