//! The signs that a prompt's work lies in a file that past conversations changed, and what each is worth.
//!
//! Two tasks in one file may share few words, so the evidence of all the hits that changed a file is pooled.

use ctx_code::index::Purpose;
use ctx_text::terms::Terms;
use serde::Serialize;

use super::code::Checkout;
use super::{Occasion, chance};
use crate::index::search::Hit;
use crate::store::note::Kind;

// With the model and without, then the same where none of the files could be read.
signs! {
    FileSigns:
    base = [-1.74, -2.69, -1.3, -2.9],
    /// The prompt has its path.
    named = [0.66, 1.11, 1.12, 1.6],
    /// The prompt has the words of its path.
    path_words = [1.36, 1.88, 1.99, 2.42],
    /// The log of the share of the hits' say that is with those that changed it.
    backing = [1.04, 0.64, 1.28, 0.75],
    /// The log of their number.
    peers = [0.16, 0.97, 0.4, 1.42],
    recent = [1.19, 1.68, 0.11, 0.76],
    /// How much of the prompt's subject its text has, and how much less that is than the best file's.
    subject = [0.9, 0.0, 0.0, 0.0],
    behind = [-3.43, -4.31, 0.0, 0.0],
    /// The prompt's identifiers that its text has.
    names = [3.01, 3.46, 0.0, 0.0],
    /// It is no longer there, as a scratch file is not.
    gone = [-2.49, -2.57, 0.0, 0.0],
    /// Whether it is being edited now, or only others are.
    in_hand = [0.8, 0.8, 0.8, 0.8],
}

/// A hit with a score this much below the best has a third of its say.
const SAY_FALLS_BY: f32 = 0.05;
/// How many of a conversation's files are looked at, and how many of all are weighed.
const EACH: usize = 40;
const WEIGHED: usize = 10;
const RECENT_DAYS: f32 = 2.0;

/// A source file that some of the hits changed.
#[derive(Clone, Debug, Serialize)]
pub struct Changed {
    pub path: String,
    pub origin: String,
    pub signs: FileSigns,
    /// The chance that the prompt's work lies in it.
    pub chance: f32,
}

impl Changed {
    pub fn is_by(&self, hit: &Hit) -> bool {
        has_changed(hit, &self.origin, &self.path)
    }
}

fn has_changed(hit: &Hit, origin: &str, path: &str) -> bool {
    hit.note.kind == Kind::Session && hit.origin == origin && hit.note.files.iter().any(|own| own == path)
}

/// The likeliest first.
pub fn weigh(occasion: &Occasion, hits: &[Hit]) -> Vec<Changed> {
    let column = usize::from(hits.iter().all(|hit| hit.evidence.cosine.is_none()));
    let rank = |files: &mut Vec<Changed>, column| {
        files.iter_mut().for_each(|file| file.chance = chance(file.signs.weighed(column)));
        files.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    };
    let mut files = by_history(occasion, hits);
    rank(&mut files, 2 + column);
    files.truncate(WEIGHED);
    if occasion.checkout.as_ref().is_some_and(|checkout| read(checkout, occasion.read(), &mut files)) {
        rank(&mut files, column);
    }
    files
}

/// Only source files count, since work of every kind changes tests, settings and the changelog.
fn by_history(occasion: &Occasion, hits: &[Hit]) -> Vec<Changed> {
    let mut sources = Vec::new();
    for hit in hits.iter().filter(|hit| hit.note.kind == Kind::Session) {
        let own = hit.note.files.iter().filter(|path| Purpose::of(path) == Purpose::Source);
        sources.extend(own.take(EACH).map(|path| (&hit.origin, path)));
    }
    if sources.is_empty() {
        return Vec::new();
    }
    sources.sort_unstable();
    sources.dedup();
    let terms = Terms::of(occasion.read());
    // A module's name is its path, too.
    let paths = occasion.read().replace(['.', '\\'], "/").replace("::", "/");
    let say = |hit: &Hit| ((hit.score - hits[0].score) / SAY_FALLS_BY).exp();
    let all_say: f32 = hits.iter().map(say).sum();
    let of = |(origin, path): (&String, &String)| {
        let changers: Vec<_> = hits.iter().filter(|hit| has_changed(hit, origin, path)).collect();
        let name = short_name(path);
        let own = Terms::of(&name);
        let signs = FileSigns {
            base: 1.0,
            named: f32::from(name.contains('/') && paths.contains(&name)),
            path_words: terms.shared(&own) as f32 / own.len().max(2) as f32,
            backing: (changers.iter().map(|hit| say(hit)).sum::<f32>() / all_say).ln(),
            peers: (changers.len() as f32).ln(),
            recent: changers.iter().map(|hit| recency(occasion, hit)).fold(0.0, f32::max),
            in_hand: occasion.in_hand(std::slice::from_ref(path)),
            ..FileSigns::default()
        };
        Changed { path: path.clone(), origin: origin.clone(), signs, chance: 0.0 }
    };
    sources.into_iter().map(of).collect()
}

fn recency(occasion: &Occasion, hit: &Hit) -> f32 {
    let days =
        occasion.now.zip(hit.note.date).map(|(now, date)| (now - date).num_hours().max(0) as f32 / 24.0);
    days.map_or(0.0, |days| 1.0 / (1.0 + days / RECENT_DAYS))
}

/// Adds the signs of the files' text. Returns whether any could be read.
fn read(checkout: &Checkout, prompt: &str, files: &mut [Changed]) -> bool {
    if files.is_empty() {
        return false;
    }
    let mut reader = checkout.reader(prompt);
    let found: Vec<_> = files.iter().map(|file| reader.mentions(&file.origin, &file.path)).collect();
    let Some(best) = found.iter().flatten().map(|found| found.subject).reduce(f32::max) else { return false };
    for (Changed { signs, .. }, found) in files.iter_mut().zip(found) {
        match found {
            Some(found) => {
                (signs.subject, signs.behind, signs.names) =
                    (found.subject, best - found.subject, found.names)
            }
            None => signs.gone = 1.0,
        }
    }
    true
}

/// The last two parts of a path that tell it from others: `shop/cart` of `src/shop/cart/mod.rs`.
fn short_name(path: &str) -> String {
    let parts = path.rsplit_once('.').map_or(path, |(stem, _)| stem).split('/');
    let parts: Vec<_> = parts.filter(|part| !matches!(*part, "__init__" | "mod" | "index")).collect();
    parts[parts.len().saturating_sub(2)..].join("/")
}
