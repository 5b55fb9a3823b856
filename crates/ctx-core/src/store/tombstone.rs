//! Marks the conversations and the strings that were erased, and holds no text of either.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use crate::Env;
use crate::base::{files, ids};

/// What stands in the place of an erased string.
pub const FORGOTTEN: &str = "[forgotten]";
/// The base of the rolling sum.
const BASE: u16 = 263;

pub(crate) fn mark_forgotten(env: &Env, journal_id: &str) -> Result<()> {
    files::replace_unsynced(&folder(env).join(journal_id), "")
}

/// Whether a conversation, by its journal's id, was erased. No import or hook may bring it back.
pub fn was_forgotten(env: &Env, journal_id: &str) -> bool {
    folder(env).join(journal_id).exists()
}

/// It lies outside the project's store, because the project gets a new id if ctx runs there again.
pub(crate) fn folder(env: &Env) -> PathBuf {
    env.store.join("forgotten")
}

/// The strings that were erased, known well enough to find them again.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ErasedStrings(Vec<ErasedString>);

#[derive(Debug, Serialize, Deserialize)]
struct ErasedString {
    length: usize,
    /// Spares nearly every place in a text the slow hash.
    sum: u16,
    salt: String,
    sha256: Vec<u8>,
}

impl ErasedStrings {
    pub fn load(env: &Env) -> Result<Self> {
        Ok(files::read_json(&Self::path(env))?.unwrap_or_default())
    }

    pub(crate) fn add(env: &Env, text: &str) -> Result<()> {
        let _lock = files::lock(&folder(env))?;
        let mut known = Self::load(env)?;
        let folded = folded(text);
        if !known.0.iter().any(|string| string.is(folded.as_bytes())) {
            known.0.push(ErasedString::new(folded.as_bytes()));
        }
        files::replace(&Self::path(env), serde_json::to_string(&known)?)
    }

    pub fn erase_from<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        for text in texts {
            for string in &self.0 {
                for place in string.places(&folded(text)).into_iter().rev() {
                    text.replace_range(place, FORGOTTEN);
                }
            }
        }
    }

    fn path(env: &Env) -> PathBuf {
        folder(env).join("strings.json")
    }
}

impl ErasedString {
    fn new(bytes: &[u8]) -> Self {
        let salt = ids::random();
        Self { length: bytes.len(), sum: bytes.iter().fold(0, roll), sha256: salted(&salt, bytes), salt }
    }

    fn is(&self, bytes: &[u8]) -> bool {
        salted(&self.salt, bytes) == self.sha256
    }

    fn places(&self, text: &str) -> Vec<Range<usize>> {
        let (bytes, weight) = (text.as_bytes(), BASE.wrapping_pow(self.length as u32));
        let (mut places, mut sum) = (Vec::<Range<usize>>::new(), 0);
        for (at, byte) in bytes.iter().enumerate() {
            sum = roll(sum, byte);
            let Some(start) = (at + 1).checked_sub(self.length) else { continue };
            if start > 0 {
                sum = sum.wrapping_sub(weight.wrapping_mul(bytes[start - 1].into()));
            }
            let is_free = places.last().is_none_or(|last| last.end <= start);
            if sum == self.sum && is_free && self.is(&bytes[start..=at]) {
                places.push(start..at + 1);
            }
        }
        places
    }
}

fn roll(sum: u16, byte: &u8) -> u16 {
    sum.wrapping_mul(BASE).wrapping_add((*byte).into())
}

fn salted(salt: &str, bytes: &[u8]) -> Vec<u8> {
    digest(&SHA256, &[salt.as_bytes(), bytes].concat()).as_ref().to_vec()
}

/// In lower case and with line breaks as spaces. Every character stays at its offset.
pub(crate) fn folded(text: &str) -> String {
    let fold = |c: char| match c.is_ascii_whitespace() {
        true => ' ',
        false => c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c),
    };
    text.chars().map(fold).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_found_by_its_hash_wherever_a_plain_search_finds_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word =
            |length| -> String { (0..length).map(|_| ['a', 'b', 'я', ' '][random.usize(..4)]).collect() };
        for round in 0..300 {
            let (string, text) = (word(1 + round % 5), word(round));
            let mut erased = text.to_uppercase();
            ErasedStrings(vec![ErasedString::new(string.as_bytes())]).erase_from([&mut erased]);
            assert_eq!(erased.to_lowercase(), text.replace(&string, FORGOTTEN));
        }
    }
}
