//! The signs that a search hit is about the same matter as a prompt, and what each is worth.

use ctx_text::intent;
use ctx_text::terms::Terms;

use super::{Occasion, UNRELATED};
use crate::index::search::Hit;
use crate::store::note::{self, Kind, Note};

// With the model and without.
signs! {
    Signs:
    base = [-3.34, -1.96],
    /// The cosine of the first passage, which says what the note is about.
    opening = [10.39, 0.0],
    /// How far its best passage is ahead of the best from other work.
    lead = [4.11, 0.86],
    /// Its place in the search.
    place = [-0.99, -0.73],
    /// The share of the prompt's words that it has, with rare words counting most.
    words = [0.61, 2.85],
    /// The same, where it rests on a word or two. That is a coincidence, unless it is all that was asked.
    lone_word = [-13.69, -4.91],
    /// It has nearly all the words of a whole sentence.
    quoted = [8.61, 5.69],
    title = [0.0, 4.43],
    /// The identifiers that both name.
    names = [0.99, 1.15],
    /// How far the prompt falls short of a sentence, or goes beyond one.
    short = [-1.12, -1.54],
    long = [-1.25, -0.69],
    /// The more passages there are, the surer it is that one resembles any prompt.
    crowd = [-0.13, 0.0],
    /// The same again for a conversation, which mentions much in passing.
    talk_crowd = [-0.7, -0.7],
    /// Whether a conversation changed a file that is being edited now, or only others.
    in_hand = [0.8, 0.8],
    same_branch = [0.7, 0.7],
    superseded = [-0.2, -0.2],
}

/// So many shared words are no coincidence.
const SEVERAL: usize = 3;
/// The terms of an ordinary sentence.
const SENTENCE: f32 = 6.0;
const UNCROWDED: f32 = 100.0;

impl Signs {
    /// The chance that the hit is about the prompt's matter.
    pub fn chance(&self, hit: &Hit) -> f32 {
        super::chance(self.weighed(usize::from(hit.evidence.cosine.is_none())))
    }

    /// The hits come in the order of the search.
    pub fn of(occasion: &Occasion, hits: &[Hit]) -> Vec<Self> {
        let prompt = occasion.read();
        let (terms, names) = (Terms::of(&intent::gist(prompt)), intent::code_names(prompt));
        let depth = |shared: usize| (shared as f32 / terms.len().clamp(1, SEVERAL) as f32).min(1.0);
        let length = (terms.len().max(SEVERAL) as f32 / SENTENCE).ln();
        let on_branch = occasion.branch.as_ref().filter(|name| note::branch_topic(name).is_some());
        let of = |(place, hit): (usize, &Hit)| {
            let (note, evidence, heading) = (&hit.note, &hit.evidence, heading(&hit.note));
            let in_heading = terms.shared(&heading);
            let shared = terms.shared(&heading.union(&Terms::of(&hit.passage)));
            let is_named =
                |name: &&&str| hit.passage.contains(name.rsplit(['.', ':']).next().unwrap_or(name));
            let words = depth(shared) * evidence.share;
            let crowd = (evidence.among as f32 / UNCROWDED).ln().clamp(0.0, 3.0);
            let is_talk = note.kind == Kind::Session;
            Self {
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
                crowd,
                talk_crowd: if is_talk { crowd } else { 0.0 },
                in_hand: if is_talk { occasion.in_hand(&note.files) } else { 0.0 },
                same_branch: f32::from(
                    note.kind != Kind::Memory && on_branch.is_some() && note.branch.as_ref() == on_branch,
                ),
                superseded: f32::from(hit.is_superseded),
            }
        };
        hits.iter().enumerate().map(of).collect()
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
