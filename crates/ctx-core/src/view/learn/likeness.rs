//! How alike two short texts are, by meaning where there is a model and always by their words.

use std::path::PathBuf;

use anyhow::Result;
use ctx_embed::{DIMENSIONS, Embedder, Vector, cosine};
use ctx_text::terms::Term;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::files;
use crate::index::cache::Index;
use crate::store::note::{Item, Role};

/// What shared words add to the cosine of two meanings.
const WORDS_BESIDE_MEANING: f32 = 0.3;
/// Without a model, this puts the cosine of words on about the same scale.
const WORDS_ALONE: f32 = 1.9;

/// How rare each term is in a set of texts.
#[derive(Default)]
pub struct Rarity {
    counts: FxHashMap<Term, u32>,
    texts: u32,
}

impl Rarity {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a [Term]>) -> Self {
        let mut rarity = Self::default();
        for terms in texts {
            rarity.texts += 1;
            terms.iter().for_each(|term| *rarity.counts.entry(*term).or_default() += 1);
        }
        rarity
    }

    /// Adds so many texts, and how many of them hold each term.
    pub fn add(&mut self, texts: u32, counts: impl IntoIterator<Item = (Term, u32)>) {
        self.texts += texts;
        counts.into_iter().for_each(|(term, count)| *self.counts.entry(term).or_default() += count);
    }

    /// The weight, from 0 for a term that every text holds to 1 for one that none does.
    pub fn share(&self, term: Term) -> f32 {
        self.weight(term) / self.padded(0)
    }

    /// Among a handful of texts every term is common, so the set is taken to be larger than it is.
    fn padded(&self, holding: u32) -> f32 {
        const MORE_TEXTS: f32 = 199.0;
        const MORE_HOLDING: f32 = 1.5;
        ctx_text::terms::rarity(holding as f32 + MORE_HOLDING, self.texts as f32 + MORE_TEXTS)
    }

    pub fn weight(&self, term: Term) -> f32 {
        self.padded(self.counts.get(&term).copied().unwrap_or(0))
    }
}

/// A text, or the sum of several.
#[derive(Clone)]
pub struct Position {
    pub meaning: Option<Vector>,
    /// Weighted terms, hashed into as many dimensions as a meaning has.
    pub words: Vector,
    count: f32,
}

impl Position {
    pub fn new(terms: &[Term], meaning: Option<Vector>, rarity: &Rarity) -> Self {
        let mut words = [0.0; DIMENSIONS];
        for term in terms {
            // Three places each, so that two terms that collide in one still differ.
            for shift in [0, 11, 22] {
                let bits = term.rotate_right(shift) as usize & 0x3fffff;
                words[(bits >> 1) % DIMENSIONS] +=
                    rarity.weight(*term) * if bits & 1 == 0 { 1.0 } else { -1.0 };
            }
        }
        let length = cosine(&words, &words).sqrt().max(f32::MIN_POSITIVE);
        Self { meaning, words: words.map(|value| value / length), count: 1.0 }
    }

    /// The mean likeness of this point's texts to the other's. Above 0.6 they tend to say the same.
    pub fn likeness(&self, other: &Self) -> f32 {
        let words = cosine(&self.words, &other.words);
        let sum = match (&self.meaning, &other.meaning) {
            (Some(own), Some(other)) => cosine(own, other) + WORDS_BESIDE_MEANING * words,
            _ => WORDS_ALONE * words,
        };
        sum / (self.count * other.count)
    }

    pub fn absorb(&mut self, other: &Self) {
        let add =
            |sum: &mut Vector, more: &Vector| sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        add(&mut self.words, &other.words);
        if let (Some(own), Some(other)) = (&mut self.meaning, &other.meaning) {
            add(own, other);
        }
        self.count += other.count;
    }
}

/// The vector of each text: the index's if it has one, else from a cache of this module's, else made now.
pub fn meanings(index: &Index, embedder: Option<&Embedder>, texts: &[&str]) -> Result<Vec<Option<Vector>>> {
    const ENTRY: usize = 8 + size_of::<Vector>();
    let Some(embedder) = embedder else { return Ok(vec![None; texts.len()]) };
    let items: Vec<_> = texts.iter().map(|text| Item::new("", Role::Learning, *text)).collect();
    let mut vectors = index.item_vectors(&items)?;
    let key = |at: usize| xxhash_rust::xxh3::xxh3_64(texts[at].as_bytes());
    let lacking: Vec<_> = (0..texts.len()).filter(|at| vectors[*at].is_none()).collect();

    let bytes = files::read(&cache(index)).ok().flatten().unwrap_or_default();
    let entries = bytes.as_chunks::<ENTRY>().0.iter().filter_map(|entry| entry.split_first_chunk());
    let mut known: FxHashMap<u64, Vector> = entries
        .map(|(key, vector)| {
            (u64::from_le_bytes(*key), std::array::from_fn(|at| f32::from_ne_bytes(vector.as_chunks().0[at])))
        })
        .collect();
    let missing: Vec<_> = lacking.iter().copied().filter(|at| !known.contains_key(&key(*at))).collect();
    let embed =
        |batch: &[usize]| embedder.embed_batch(&batch.iter().map(|at| texts[*at]).collect::<Vec<_>>());
    let made: Vec<_> = missing.par_chunks(8).flat_map_iter(embed).collect();
    known.extend(missing.iter().map(|at| key(*at)).zip(made));

    let mut kept = Vec::new();
    for at in lacking {
        let vector = known[&key(at)];
        vectors[at] = Some(vector);
        kept.extend(key(at).to_le_bytes().iter().chain(bytemuck::cast_slice(&vector)));
    }
    if kept != bytes {
        // Only a cache: a read-only store must not stop a reader.
        let _ = files::replace_unsynced(&cache(index), kept);
    }
    Ok(vectors)
}

fn cache(index: &Index) -> PathBuf {
    crate::state::digest::cache_folder(index.workspace()).join("lesson-vectors")
}
