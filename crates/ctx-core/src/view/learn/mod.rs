//! Learning from outcomes: what failed once shapes the next plan and, once the user agrees, becomes a rule.
//!
//! Lessons are a view over notes and journals, and proposals a view over lessons, so `forget` removes both with their
//! source. Only what the user decided is stored: accepted rules, rejections and marks.

mod accept;
mod candidates;
mod check;
mod cluster;
mod compound;
pub(crate) mod dead_ends;
mod draft;
mod guard;
mod install;
mod instructions;
mod lesson;
mod meanings;
mod negation;
pub(crate) mod news;
mod observed;
mod outcome;
mod position;
mod precedent;
mod reworded;
pub(crate) mod rules;
mod steps;
mod study;
mod taboo;
mod unloaded;
mod upkeep;

use anyhow::Result;

use crate::Workspace;
use crate::index::cache::Index;

pub use accept::{Edits, accept, reject};
pub use candidates::{Candidates, candidates};
pub(crate) use check::check;
pub use check::{Checked, Finding, check_plan};
pub use compound::{Compounded, Conflict, Proposal, catch_up, compound, find_proposal};
pub use guard::Guard;
pub use install::RuleFile;
pub use lesson::{Lesson, LessonKind};
pub(crate) use precedent::precedent_quickly;
pub use precedent::{Effort, Precedent, precedent};
pub use rules::{Rule, mark, retire};
pub use taboo::{Against, Cited};
pub use unloaded::unloaded_rules;
pub use upkeep::{RuleReport, rules};

ctx_text::named_enum!(
    /// What a proposal becomes once it is accepted.
    ProposalKind, "kind" { Rule = "rule", Skill = "skill", Hook = "hook" }
);

ctx_text::named_enum!(Mark, "mark" { Helpful = "helpful", Harmful = "harmful" });

/// The workspace's newest lessons that pass, current with every file. It reads only as far back as it must.
pub fn lessons(workspace: &Workspace, limit: usize, passes: impl Fn(&Lesson) -> bool) -> Result<Vec<Lesson>> {
    const DAYS_BACK: [i64; 4] = [2, 8, 32, 128];
    let (index, now) = (Index::current(workspace)?, workspace.env.now());
    let starts = DAYS_BACK.map(|days| now - chrono::TimeDelta::days(days));
    let mut lessons = Vec::new();
    for since in starts.into_iter().filter(|_| limit < usize::MAX).map(Some).chain([None]) {
        lessons = lesson::of_index(&index, since.map_or(lesson::Depth::All, lesson::Depth::Since))?;
        dead_ends::save(workspace, &lessons);
        lessons.retain(|lesson| lesson.date >= since && passes(lesson));
        if lessons.len() >= limit {
            break;
        }
    }
    Ok(lessons.into_iter().rev().take(limit).collect())
}
