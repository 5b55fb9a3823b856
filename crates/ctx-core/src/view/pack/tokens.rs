//! Counts cl100k_base tokens exactly, without the time that it takes to load tiktoken.
//!
//! The vocabulary is turned once into a hash table in the cache, which later processes map as it is.

use std::ops::Deref;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use crate::Env;
use crate::base::files;

const ORDINARY_TOKENS: u32 = 100_256;
/// A slot holds the top of a token's hash, and in these low bits its rank. There are twice as many slots as ranks.
const RANK_BITS: u32 = 17;
const SLOTS: usize = 2 << RANK_BITS;
/// Merging takes quadratic time, so a longer run counts as one token a byte, which is never too few.
const LONGEST_PIECE: usize = 1024;
const REMEMBERED: usize = 4096;

pub struct Tokens {
    /// The slots, then their checksum.
    table: Box<dyn Deref<Target = [u8]> + Send + Sync>,
    /// The pieces counted lately, each as the top of its hash and its count. Code repeats itself, and the table is too
    /// large for the processor's cache.
    remembered: Box<[AtomicU64]>,
}

impl Tokens {
    fn new(table: impl Deref<Target = [u8]> + Send + Sync + 'static) -> Self {
        Self { table: Box::new(table), remembered: (0..REMEMBERED).map(|_| AtomicU64::new(0)).collect() }
    }

    pub fn load(env: &Env) -> Result<Self> {
        let path = env.cache().join("cl100k-1.table");
        // SAFETY: the file is only ever replaced by a rename, never changed in place.
        let mapped = std::fs::File::open(&path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        if let Some(table) = mapped.ok().filter(|table| is_intact(table)) {
            return Ok(Self::new(table));
        }
        let table = build_table()?;
        // In a read-only store it is built again next time.
        let _ = files::replace_unsynced(&path, &table);
        Ok(Self::new(table))
    }

    pub fn count(&self, mut text: &str) -> usize {
        let mut count = 0;
        while !text.is_empty() {
            let (piece, rest) = text.split_at(first_piece(text));
            count += self.count_piece(piece.as_bytes());
            text = rest;
        }
        count
    }

    fn count_piece(&self, piece: &[u8]) -> usize {
        if piece.len() == 1 || piece.len() > LONGEST_PIECE {
            return piece.len();
        }
        let hash = xxh3_64(piece);
        let (slot, top) = (&self.remembered[hash as usize % REMEMBERED], hash >> RANK_BITS << RANK_BITS);
        let mut count = slot.load(Relaxed) ^ top;
        if count >> RANK_BITS != 0 {
            count = self.encode(piece) as u64;
            slot.store(top | count, Relaxed);
        }
        count as usize
    }

    /// Byte-pair encoding: merges the neighbours that make the lowest-ranked token, until none make one.
    fn encode(&self, piece: &[u8]) -> usize {
        if self.rank(piece).is_some() {
            return 1;
        }
        let mut cuts: Vec<_> = (0..=piece.len()).collect();
        let merged = |cuts: &[usize], at: usize| self.rank(&piece[cuts[at]..*cuts.get(at + 2)?]);
        let mut ranks: Vec<_> = (0..piece.len()).map(|at| merged(&cuts, at)).collect();
        while let Some((_, at)) = ranks.iter().enumerate().filter_map(|(at, rank)| Some(((*rank)?, at))).min()
        {
            cuts.remove(at + 1);
            ranks.remove(at + 1);
            (at.saturating_sub(1)..=at).for_each(|at| ranks[at] = merged(&cuts, at));
        }
        ranks.len()
    }

    fn rank(&self, token: &[u8]) -> Option<u32> {
        let hash = xxh3_64(token);
        let slots = self.table.as_chunks().0;
        let taken = probes(hash).map(|at| u64::from_le_bytes(slots[at])).take_while(|slot| *slot != 0);
        taken
            .map(|slot| slot ^ (hash >> RANK_BITS << RANK_BITS))
            .find(|rank| rank >> RANK_BITS == 0)
            .map(|rank| rank as u32)
    }
}

fn probes(hash: u64) -> impl Iterator<Item = usize> {
    (0..SLOTS).map(move |step| (hash as usize).wrapping_add(step) % SLOTS)
}

fn build_table() -> Result<Vec<u8>> {
    let encoding = tiktoken_rs::cl100k_base()?;
    let mut slots = vec![0_u64; SLOTS];
    for rank in 0..ORDINARY_TOKENS {
        let hash = xxh3_64(&encoding.decode_bytes(&[rank])?);
        let free = probes(hash).find(|at| slots[*at] == 0).expect("there are more slots than tokens");
        slots[free] = hash >> RANK_BITS << RANK_BITS | u64::from(rank);
    }
    let mut table: Vec<_> = slots.into_iter().flat_map(u64::to_le_bytes).collect();
    table.extend(xxh3_64(&table).to_le_bytes());
    Ok(table)
}

fn is_intact(table: &[u8]) -> bool {
    table.len() == SLOTS * 8 + 8 && table[SLOTS * 8..] == xxh3_64(&table[..SLOTS * 8]).to_le_bytes()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Number,
    Space,
    Other,
}

#[inline]
fn class(c: char) -> Class {
    match c {
        'a'..='z' | 'A'..='Z' => Class::Letter,
        '0'..='9' => Class::Number,
        ' ' | '\t'..='\r' => Class::Space,
        '\0'..='\x7f' => Class::Other,
        _ => class_beyond_ascii(c),
    }
}

fn class_beyond_ascii(c: char) -> Class {
    // The standard library's classes are wider than these categories, and follow another version of Unicode.
    static LETTER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{L}").expect("the pattern is valid"));
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{N}").expect("the pattern is valid"));
    let is = |category: &LazyLock<Regex>| category.is_match(c.encode_utf8(&mut [0; 4]));
    match c {
        c if c.is_alphabetic() && is(&LETTER) => Class::Letter,
        c if c.is_numeric() && is(&NUMBER) => Class::Number,
        c if c.is_whitespace() => Class::Space,
        _ => Class::Other,
    }
}

/// The length of the first match of cl100k_base's pattern, whose alternatives are tried here in order:
/// `'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s`
fn first_piece(text: &str) -> usize {
    const BREAKS: [char; 2] = ['\r', '\n'];
    let run_from = |start: usize, of: Class| {
        text[start..].find(|c| class(c) != of).map_or(text.len(), |end| start + end)
    };
    let mut chars = text.chars();
    let first = chars.next().unwrap_or(' ');
    let second = chars.next().map(class);
    if first == '\'' {
        let starts = |ending: &&str| {
            text.get(1..=ending.len()).is_some_and(|found| found.eq_ignore_ascii_case(ending))
        };
        if let Some(ending) = ["s", "ſ", "d", "m", "t", "ll", "ve", "re"].into_iter().find(starts) {
            return 1 + ending.len();
        }
    }
    let punctuation_from =
        |start| text.len() - text[run_from(start, Class::Other)..].trim_start_matches(BREAKS).len();
    match class(first) {
        Class::Letter => run_from(0, Class::Letter),
        Class::Number => {
            text.chars().take(3).take_while(|c| class(*c) == Class::Number).map(char::len_utf8).sum()
        }
        _ if second == Some(Class::Letter) && !BREAKS.contains(&first) => {
            run_from(first.len_utf8(), Class::Letter)
        }
        Class::Other => punctuation_from(0),
        Class::Space if first == ' ' && second == Some(Class::Other) => punctuation_from(1),
        Class::Space => match run_from(0, Class::Space) {
            end if end == text.len() => end,
            end => match text[..end].rfind(BREAKS) {
                Some(last_break) => last_break + 1,
                None => text.floor_char_boundary(end - 1).max(first.len_utf8()),
            },
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_as_tiktoken_does() {
        let tokens = Tokens::new(build_table().unwrap());
        let reference = tiktoken_rs::cl100k_base().unwrap();
        #[rustfmt::skip]
        let bits = [
            " ", "  ", "\t", "\n", "\r\n", "\u{a0}", "\u{2028}", "\u{85}", "\u{b}", "\u{1c}", "'", "s", "ſ", "LL", "re", "don't",
            "parseHTTP", "_", "12345", "Ⅷ", "½", "٣", "é", "e\u{301}", "हिन्दी", "登录", "🧑‍🚀", "=>", "});", "=====", "<|endoftext|>",
        ];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let mut text = String::new();
            for _ in 0..random.usize(..12) {
                match random.u8(..8) {
                    0 => text.push(random.char('\0'..'\u{20000}')),
                    _ => text.push_str(bits[random.usize(..bits.len())]),
                }
            }
            assert_eq!(tokens.count(&text), reference.count_ordinary(&text), "{text:?}");
        }
        let source = include_str!("tokens.rs");
        assert_eq!(tokens.count(source), reference.count_ordinary(source));
        let rule = "=".repeat(5000);
        assert!(tokens.count(&rule) >= reference.count_ordinary(&rule));
    }
}
