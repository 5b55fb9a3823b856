//! A secret that the user gave is known by the words around it. The agent then repeats it without them.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use ctx_text::redact::{self, PRIVATE, SECRET};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Env;
use crate::base::files;

/// A shorter value recurs by chance, and a longer one is not repeated letter for letter.
const LENGTHS: RangeInclusive<usize> = 4..=200;
const MOST_VALUES: usize = 64;
/// Enough to tell a value from a conversation's other words, and too few to single it out of all possible ones.
const MARK_BITS: u32 = 20;

/// The values that were hidden in one conversation's requests.
pub struct Echoes {
    path: PathBuf,
    values: Vec<HiddenValue>,
}

#[derive(Serialize, Deserialize)]
struct HiddenValue {
    length: usize,
    salt: u32,
    mark: u64,
    is_private: bool,
}

impl HiddenValue {
    fn is(&self, text: &str) -> bool {
        text.len() == self.length && mark(text, self.salt) == self.mark
    }
}

fn mark(text: &str, salt: u32) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), salt.into()) >> (u64::BITS - MARK_BITS)
}

impl Echoes {
    pub fn load(env: &Env, conversation: &str) -> Self {
        let path = path(env, conversation);
        Self { values: files::read_json(&path).ok().flatten().unwrap_or_default(), path }
    }

    pub fn forget(env: &Env, conversation: &str) -> Result<()> {
        files::remove(&path(env, conversation))
    }

    /// The caller holds the conversation's lock.
    pub(super) fn learn(&mut self, request: &str) -> Result<()> {
        let known = self.values.len();
        for (text, marker) in redact::hidden_values(request).into_iter().take(MOST_VALUES) {
            if LENGTHS.contains(&text.len()) && !self.values.iter().any(|value| value.is(text)) {
                let (salt, is_private) = (fastrand::u32(..), marker == PRIVATE);
                self.values.push(HiddenValue {
                    length: text.len(),
                    salt,
                    mark: mark(text, salt),
                    is_private,
                });
            }
        }
        if self.values.len() == known {
            return Ok(());
        }
        self.values.drain(..self.values.len().saturating_sub(MOST_VALUES));
        files::replace_unsynced(&self.path, serde_json::to_vec(&self.values)?)
    }

    /// Hides each value that is not part of a longer word.
    pub fn hide_in(&self, text: &mut String) {
        let is_edge = |text: &str, at: usize| {
            let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
            text.is_char_boundary(at) && !(at > 0 && is_letter(at - 1) && is_letter(at))
        };
        for value in &self.values {
            let mut start = 0;
            while start + value.length <= text.len() {
                let end = start + value.length;
                if is_edge(text, start) && is_edge(text, end) && value.is(&text[start..end]) {
                    let marker = if value.is_private { PRIVATE } else { SECRET };
                    text.replace_range(start..end, marker);
                    start += marker.len();
                } else {
                    start += 1;
                }
            }
        }
    }
}

fn path(env: &Env, conversation: &str) -> PathBuf {
    env.store.join("conversations").join(conversation).join("hidden.json")
}
