//! The signs that a search hit is about the same matter as a prompt, and what each is worth.

use std::cell::LazyCell;

use ctx_code::index::Purpose;
use ctx_text::intent;
use ctx_text::terms::Terms;
use serde::Serialize;

use crate::Time;
use crate::index::search::Hit;
use crate::store::note::{self, Kind, Note};

macro_rules! signs {
    ($($(#[$doc:meta])* $name:ident = $weights:expr,)*) => {
        #[derive(Clone, Debug, Default, Serialize)]
        pub struct Signs { $($(#[$doc])* $name: f32),* }

        impl Signs {
            fn weighed(&self, column: usize) -> f32 {
                0.0 $(+ $weights[column] * self.$name)*
            }
        }
    };
}

// What each sign adds to the log of the odds: for a note with the model and without, then the same for a conversation,
// which mentions much in passing. `tests/bench/closeness.py` fits all but the last three.
signs! {
    base = [-3.38, -1.67, -2.37, -3.1],
    /// The cosine of the first passage, which says what the note is about.
    opening = [10.91, 0.0, 4.16, 0.0],
    /// How far its best passage is ahead of the best from other work.
    lead = [3.33, 2.56, 4.86, 1.7],
    /// Its place in the search.
    place = [-1.1, -0.74, -0.27, -0.44],
    /// The share of the prompt's words that it has, with rare words counting most.
    words = [0.74, 2.77, 0.0, 1.78],
    /// The same, where it rests on a word or two. That is a coincidence, unless it is all that was asked.
    lone_word = [-12.32, -5.2, -3.64, -0.41],
    /// It has nearly all the words of a whole sentence.
    quoted = [6.14, 1.5, 6.16, 4.23],
    title = [0.88, 4.46, 0.0, 1.46],
    /// The identifiers that both name.
    names = [2.96, 2.86, 0.12, 0.16],
    /// How far the prompt falls short of a sentence, or goes beyond one.
    short = [-1.47, -2.17, -0.93, 0.0],
    long = [-1.18, -0.91, -0.94, -0.72],
    /// The more passages there are, the surer it is that one resembles any prompt.
    crowd = [-0.28, 0.0, -0.31, -0.02],
    recent = [0.0, 0.0, 0.38, 1.95],
    /// The prompt has the path of a source file that it changed.
    file_named = [0.0, 0.0, 1.4, 1.61],
    /// The prompt has the words of such a path.
    file_words = [0.0, 0.0, 0.0, 0.96],
    /// The same, as far as the best hits changed that file.
    file_backed = [0.0, 0.0, 3.1, 2.18],
    /// The other hits that changed one of its source files.
    file_peers = [0.0, 0.0, 1.11, 1.96],
    /// Whether it changed a file that is being edited now, or only others.
    same_files = [0.0, 0.0, 0.8, 0.8],
    same_branch = [0.7, 0.7, 0.7, 0.7],
    superseded = [-0.2, -0.2, -0.2, -0.2],
}

/// So many shared words are no coincidence.
const SEVERAL: usize = 3;
/// The terms of an ordinary sentence.
const SENTENCE: f32 = 6.0;
/// The cosine of two texts that have nothing to do with each other.
const UNRELATED: f32 = 0.2;
/// A hit with a score this much below the best has a third of its say in which files matter.
const SAY_FALLS_BY: f32 = 0.05;
const UNCROWDED: f32 = 100.0;
const RECENT_DAYS: f32 = 2.0;
/// How much of a prompt is read for paths and identifiers.
const READ_BYTES: usize = 4_000;
const READ_FILES: usize = 40;

/// A prompt, and what is known of where it was made.
#[derive(Default)]
pub struct Occasion<'a> {
    pub prompt: &'a str,
    /// The files that its conversation has edited.
    pub edited: Vec<String>,
    pub branch: Option<String>,
    pub now: Option<Time>,
}

impl Signs {
    pub fn closeness(&self, hit: &Hit) -> f32 {
        let column =
            2 * usize::from(hit.note.kind == Kind::Session) + usize::from(hit.evidence.cosine.is_none());
        super::chance(self.weighed(column))
    }
}

impl Occasion<'_> {
    /// The hits come in the order of the search.
    pub fn signs(&self, hits: &[Hit]) -> Vec<Signs> {
        let prompt = &self.prompt[..self.prompt.floor_char_boundary(READ_BYTES)];
        let (terms, names) = (Terms::of(&intent::gist(prompt)), intent::code_names(prompt));
        let files = file_signs(prompt, hits);
        let depth = |shared: usize| (shared as f32 / terms.len().clamp(1, SEVERAL) as f32).min(1.0);
        let length = (terms.len().max(SEVERAL) as f32 / SENTENCE).ln();
        let on_branch = self.branch.as_ref().filter(|name| note::branch_topic(name).is_some());
        let of = |(place, (hit, files)): (usize, (&Hit, Signs))| {
            let (note, evidence, heading) = (&hit.note, &hit.evidence, heading(&hit.note));
            let in_heading = terms.shared(&heading);
            let shared = terms.shared(&heading.union(&Terms::of(&hit.passage)));
            let is_named =
                |name: &&&str| hit.passage.contains(name.rsplit(['.', ':']).next().unwrap_or(name));
            let days =
                self.now.zip(note.date).map(|(now, date)| (now - date).num_hours().max(0) as f32 / 24.0);
            let words = depth(shared) * evidence.share;
            Signs {
                base: 1.0,
                opening: evidence.opening.or(evidence.cosine).unwrap_or(0.0),
                lead: lead(hit, hits),
                place: (place as f32).ln_1p(),
                words,
                quoted: words.powi(3) * (terms.len() as f32 / SENTENCE).min(1.0),
                lone_word: (1.0 - depth(shared)) * evidence.share,
                title: depth(in_heading) * in_heading as f32 / terms.len().min(heading.len()).max(1) as f32,
                names: (names.iter().filter(is_named).count() as f32).ln_1p(),
                short: (-length).max(0.0),
                long: length.max(0.0),
                crowd: (evidence.among as f32 / UNCROWDED).ln().clamp(0.0, 3.0),
                recent: days.map_or(0.0, |days| 1.0 / (1.0 + days / RECENT_DAYS)),
                same_files: match note.files.iter().any(|path| self.edited.contains(path)) {
                    true => 1.0,
                    false => -f32::from(!self.edited.is_empty()),
                },
                same_branch: f32::from(
                    note.kind != Kind::Memory && on_branch.is_some() && note.branch.as_ref() == on_branch,
                ),
                superseded: f32::from(hit.is_superseded),
                ..files
            }
        };
        hits.iter().zip(files).enumerate().map(of).collect()
    }
}

fn heading(note: &Note) -> Terms {
    let name = if note.kind == Kind::Session { None } else { note.path.file_stem() };
    let (name, stream) =
        (name.unwrap_or_default().to_string_lossy(), note.stream.as_deref().unwrap_or_default());
    Terms::of(&format!("{} {name} {stream}", note.title))
}

/// How far a hit is ahead of its best rival. The notes of one thread or stream tell one story, and are no rivals.
fn lead(hit: &Hit, hits: &[Hit]) -> f32 {
    let level = |other: &Hit| hit.evidence.cosine.and(other.evidence.cosine).unwrap_or(other.evidence.share);
    let is_rival = |other: &&Hit| {
        // Words and cosines are on different scales, and a new passage has no vector yet.
        let compares = hit.evidence.cosine.is_none() || other.evidence.cosine.is_some();
        let (own, other) = (&hit.note, &other.note);
        compares
            && own.id != other.id
            && (own.thread.is_none() || own.thread != other.thread)
            && (own.stream.is_none() || own.stream != other.stream)
    };
    level(hit) - hits.iter().filter(is_rival).map(level).fold(UNRELATED, f32::max)
}

/// Only source files count, since work of every kind changes tests, settings and the changelog.
fn file_signs(prompt: &str, hits: &[Hit]) -> Vec<Signs> {
    let terms = LazyCell::new(|| Terms::of(prompt));
    // A module's name is its path, too.
    let paths = LazyCell::new(|| prompt.replace(['.', '\\'], "/").replace("::", "/"));
    let say = |hit: &Hit| ((hit.score - hits[0].score) / SAY_FALLS_BY).exp();
    let all_say: f32 = hits.iter().map(say).sum();
    let of = |hit: &Hit| {
        let mut signs = Signs::default();
        for path in hit.note.files.iter().filter(|path| Purpose::of(path) == Purpose::Source).take(READ_FILES)
        {
            let (name, changers) =
                (short_name(path), hits.iter().filter(|other| other.note.files.contains(path)));
            let own = Terms::of(&name);
            let words = terms.shared(&own) as f32 / own.len().max(2) as f32;
            let backing = changers.clone().map(say).sum::<f32>() / all_say;
            signs.file_named = signs.file_named.max(f32::from(name.contains('/') && paths.contains(&name)));
            signs.file_words = signs.file_words.max(words);
            signs.file_backed = signs.file_backed.max(words * backing.sqrt());
            signs.file_peers = signs.file_peers.max((changers.count() as f32).ln());
        }
        signs
    };
    hits.iter().map(of).collect()
}

/// The last two parts of a path that tell it from others: `shop/cart` of `src/shop/cart/mod.rs`.
fn short_name(path: &str) -> String {
    let parts = path.rsplit_once('.').map_or(path, |(stem, _)| stem).split('/');
    let parts: Vec<_> = parts.filter(|part| !matches!(*part, "__init__" | "mod" | "index")).collect();
    parts[parts.len().saturating_sub(2)..].join("/")
}
