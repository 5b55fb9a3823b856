//! How strongly a search hit bears on a text, on a scale that does not depend on the other hits.

use ctx_text::terms::Terms;

use super::Related;
use crate::index::search::Hit;
use crate::store::note::{self, Kind, Note};
use crate::{Time, Workspace};

/// Enough for a list that the user asked for.
pub const ASKED: f32 = 0.5;
/// Enough to speak when a conversation takes up its first subject.
pub const OPENING: f32 = 0.5;
/// Enough to interrupt work under way.
pub const INTERRUPTING: f32 = 0.55;

/// Enough for an earlier decision to be put beside one that is being weighed.
pub const DECIDED: f32 = 0.6;
/// A note this much weaker than the best is on a neighbouring subject.
pub const NEAR: f32 = 0.1;

/// Whether the same words were said in several threads, as a saved prompt is. They then tell nothing of any one.
pub fn is_routine(related: &[Related]) -> bool {
    let is_echo = |hit: &&Hit| hit.note.kind == Kind::Session && hit.evidence.share >= 0.9;
    let echoes: Vec<_> = related.iter().map(|found| &found.hit).filter(is_echo).collect();
    let is_copy = |hit: &&&Hit| hit.passage == echoes[0].passage && hit.note.thread != echoes[0].note.thread;
    echoes.iter().filter(is_copy).count() >= 2
}

/// What else is known when nobody has asked.
pub struct Circumstances<'a> {
    pub terms: &'a Terms,
    /// The files that this conversation has edited.
    pub edited: &'a [String],
    /// In the workspace's index.
    pub passages: usize,
    pub now: Time,
}

/// The strength of this note shows how close a note comes by chance.
const BY_CHANCE: usize = 3;

impl Circumstances<'_> {
    /// Lowers each strength by the doubt that is left, and sorts them again. They must come strongest first.
    pub fn discount(&self, related: &mut [Related]) {
        let chance = related.get(BY_CHANCE).map_or(0.0, |found| found.strength).max(0.3);
        // From a few conversations to a few dozen, it becomes certain that some passage resembles any prompt.
        let crowding = ((self.passages as f32 / 100.0).ln() / 30_f32.ln()).clamp(0.0, 1.0);
        for found in related.iter_mut() {
            let doubt = self.doubt(&found.hit.note, found.strength - chance);
            found.strength -= 0.4 * (chance - 0.3) + crowding * doubt;
        }
        related.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    }

    /// A note is about what it says, but a conversation mentions much in passing. It is trusted as far as it stands out,
    /// is recent, and did real work on files that the prompt names or that are being edited now.
    fn doubt(&self, note: &Note, lead: f32) -> f32 {
        if note.kind != Kind::Session {
            return 0.0;
        }
        let days = note.date.map_or(f32::MAX, |date| (self.now - date).num_hours().max(0) as f32 / 24.0);
        let names: Vec<_> =
            note.files.iter().filter_map(|path| path.rsplit('/').next()?.split('.').next()).collect();
        let same_files = match note.files.iter().any(|path| self.edited.contains(path)) {
            true => 0.2,
            false if self.edited.is_empty() => 0.0,
            false => -0.12,
        };
        let trust = 0.8 * (lead - 0.15).max(0.0)
            + 0.2 / (1.0 + days / 2.0)
            + 0.1 * (note.files.len() as f32).ln_1p().min(2.7)
            + 0.1 * self.terms.shared(&Terms::of(&names.join(" "))).min(2) as f32
            + same_files;
        (0.66 - trust).max(0.0)
    }
}

pub struct Subject {
    terms: Terms,
    branch: Option<String>,
}

impl Subject {
    pub fn of(workspace: &Workspace, text: &str) -> Self {
        Self {
            terms: Terms::of(text),
            branch: workspace.branch().filter(|name| note::branch_topic(name).is_some()),
        }
    }

    /// About the cosine, raised by shared rare words, by a title on the same subject and by the same feature branch.
    pub fn strength(&self, hit: &Hit) -> f32 {
        let (note, evidence) = (&hit.note, &hit.evidence);
        let name = note
            .path
            .file_stem()
            .filter(|_| note.kind != Kind::Session)
            .unwrap_or_default()
            .to_string_lossy();
        let heading =
            Terms::of(&format!("{} {name} {}", note.title, note.stream.as_deref().unwrap_or_default()));
        let in_heading = self.terms.shared(&heading);
        let in_passage = self.terms.shared(&heading.union(&Terms::of(&hit.passage)));
        // One shared word is a coincidence, unless it is all that was asked.
        let depth = |shared: usize| (shared as f32 / self.terms.len().clamp(1, 3) as f32).min(1.0);
        // Rare words weigh most, but among few notes any word that none of them has looks rare.
        let counted = in_passage as f32 / self.terms.len().max(1) as f32;
        let words = (0.7 * evidence.share + 0.3 * counted) * depth(in_passage);
        let titled =
            depth(in_heading) * in_heading as f32 / self.terms.len().min(heading.len()).max(1) as f32;
        let matched = match evidence.cosine {
            // The same words with another meaning, as in "port it to Windows" beside "the app's window".
            Some(cosine) if cosine < 0.2 => cosine,
            Some(cosine) => cosine + 0.45 * words + 0.18 * titled,
            None => 0.85 * words + 0.3 * titled,
        };
        let on_branch = note.kind != Kind::Memory && self.branch.is_some() && note.branch == self.branch;
        matched + if on_branch { 0.08 } else { 0.0 } - if hit.is_superseded { 0.02 } else { 0.0 }
    }
}

/// The same scale for one item.
pub fn of_item(wanted: &Terms, text: &str, cosine: Option<f32>) -> f32 {
    let own = Terms::of(text);
    let shared = wanted.shared(&own) as f32;
    let fewer = wanted.len().min(own.len()).max(1) as f32;
    let words = shared / fewer * (shared / wanted.len().clamp(1, 2) as f32).min(1.0);
    cosine.map_or(0.95 * words, |cosine| cosine + 0.3 * words)
}
