//! How strongly a search hit bears on a text, on a scale that does not depend on the other hits.

use super::terms::Terms;
use crate::note::Kind;
use crate::search::Hit;
use crate::{Workspace, topic};

/// Enough for a list that the user asked for.
pub const ASKED: f32 = 0.45;
/// Enough to speak when a conversation takes up its first subject.
pub const OPENING: f32 = 0.6;
/// Enough to interrupt work under way.
pub const INTERRUPTING: f32 = 0.68;

/// Enough for an earlier decision to be put beside one that is being weighed.
pub const DECIDED: f32 = 0.6;
/// A note this much weaker than the best is on a neighbouring subject.
pub const NEAR: f32 = 0.1;

/// Whether the same words were said in several threads, as a saved prompt is. They then tell nothing of any one.
pub fn is_routine(related: &[super::Related]) -> bool {
    let is_echo = |hit: &&Hit| hit.note.kind == Kind::Session && hit.evidence.share >= 0.9;
    let echoes: Vec<_> = related.iter().map(|found| &found.hit).filter(is_echo).collect();
    let is_copy = |hit: &&&Hit| hit.passage == echoes[0].passage && hit.note.thread != echoes[0].note.thread;
    echoes.iter().filter(is_copy).count() >= 2
}

pub struct Subject {
    terms: Terms,
    branch: Option<String>,
}

impl Subject {
    pub fn of(workspace: &Workspace, text: &str) -> Self {
        Self {
            terms: Terms::of(text),
            branch: workspace.branch().filter(|name| topic::of_branch(name).is_some()),
        }
    }

    /// About the cosine, raised by shared rare words, by a title on the same subject and by the same feature branch.
    pub fn strength(&self, hit: &Hit) -> f32 {
        let (note, evidence) = (&hit.note, &hit.evidence);
        let heading = Terms::of(&format!("{} {}", note.title, note.stream.as_deref().unwrap_or_default()));
        let in_heading = self.terms.shared(&heading);
        let in_passage = self.terms.shared(&heading.union(&Terms::of(&hit.passage)));
        // One shared word is a coincidence, unless it is all that was asked.
        let depth = |shared: usize| (shared as f32 / self.terms.len().clamp(1, 3) as f32).min(1.0);
        let words =
            evidence.share.max(in_passage as f32 / self.terms.len().max(1) as f32) * depth(in_passage);
        let titled =
            depth(in_heading) * in_heading as f32 / self.terms.len().min(heading.len()).max(1) as f32;
        let matched = match evidence.cosine {
            Some(cosine) => cosine + 0.25 * words + 0.15 * titled,
            None => 0.85 * words + 0.35 * titled,
        };
        let on_branch = note.kind != Kind::Memory && self.branch.is_some() && note.branch == self.branch;
        matched + if on_branch { 0.1 } else { 0.0 } - if hit.is_superseded { 0.02 } else { 0.0 }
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
