//! Quotes that may hold a lesson, in groups, for an agent or the user to put into words.

use std::cmp::Reverse;

use anyhow::Result;
use ctx_text::lexicon::{Cue, Wording};
use ctx_text::text;

use super::compound::Proposal;
use super::lesson::{Depth, Lesson, LessonKind};
use super::study::Study;
use crate::Workspace;

/// In characters: about what an agent's shell shows whole.
const BUDGET: usize = 8_000;
/// What a line takes besides its words.
const LINE: usize = 50;
const QUOTES: usize = 5;
const QUOTE_LENGTH: usize = 300;

pub struct Candidates {
    /// The likeliest first, each with its latest few sources.
    pub groups: Vec<Proposal>,
    pub has_more: bool,
}

/// The first `limit` groups or, without one, those that fit the budget.
pub fn candidates(workspace: &Workspace, limit: Option<usize>) -> Result<Candidates> {
    let study = Study::new(workspace, Depth::All, false)?;
    let (mut groups, mut spent) = (Vec::new(), 0);
    for members in ranked(&study) {
        let Some(mut group) = study.propose(&members, 1)? else { continue };
        group.sources.retain(|lesson| !lesson.text.is_empty());
        group.sources.drain(..group.sources.len().saturating_sub(QUOTES));
        for lesson in &mut group.sources {
            lesson.text = text::summary(&lesson.text, QUOTE_LENGTH);
        }
        spent +=
            LINE + group.sources.iter().map(|lesson| LINE + lesson.line().chars().count()).sum::<usize>();
        if limit.map_or(spent > BUDGET, |limit| groups.len() == limit) {
            return Ok(Candidates { groups, has_more: true });
        }
        groups.push(group);
    }
    Ok(Candidates { groups, has_more: false })
}

/// Every group that spans threads or was observed. What was written only once is no candidate: it has its words.
pub(super) fn ranked(study: &Study) -> Vec<Vec<usize>> {
    let field = &study.field;
    let mut is_alone = vec![true; field.lessons.len()];
    study.clusters.iter().flatten().for_each(|at| is_alone[*at] = false);
    let alone = (0..study.own).filter(|at| is_alone[*at]).map(|at| vec![at]);
    let mut groups: Vec<_> = study.clusters.iter().cloned().chain(alone).collect();
    groups.retain(|members| {
        let is_observed = members.iter().any(|at| !field.lessons[*at].is_item());
        (is_observed || field.threads(members) > 1) && study.conflict(members).is_none()
    });
    groups.sort_by_cached_key(|members| {
        let lessons = || members.iter().map(|at| &field.lessons[*at]);
        let promise = lessons().map(promise).max().unwrap_or(0) + field.threads(members);
        Reverse((promise, lessons().map(|lesson| lesson.date).max()))
    });
    groups
}

/// What speaks for a lesson, each sign counting as much as one more thread.
fn promise(lesson: &Lesson) -> usize {
    let wording = Wording::of(&lesson.text);
    let is_cued = lesson.is_users() && (wording.has(Cue::Lasting) || wording.has(Cue::Negation));
    match lesson.kind {
        LessonKind::Revert | LessonKind::Fix => 2,
        kind => usize::from(kind == LessonKind::Redone) + usize::from(is_cued),
    }
}
