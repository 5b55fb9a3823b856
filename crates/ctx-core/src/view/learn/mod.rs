//! Learning from outcomes: what failed once shapes the next plan and, once the user agrees, becomes a rule.
//!
//! Lessons are a view over notes and journals, and proposals a view over lessons, so `forget` removes both with their
//! source. Only what the user decided is stored: accepted rules, rejections and marks.

mod accept;
mod check;
mod cluster;
mod compound;
pub(crate) mod dead_ends;
mod draft;
mod fixes;
mod guard;
mod install;
mod instructions;
mod judge;
mod lesson;
mod likeness;
mod mined;
pub(crate) mod news;
mod outcome;
mod precedent;
pub(crate) mod rules;

mod stance;
mod steps;
mod upkeep;

use anyhow::Result;
use ctx_text::shell;
use ctx_text::words::is_among;

use crate::Workspace;
use crate::index::cache::Index;

pub use accept::{Edits, accept, reject};
pub(crate) use check::check_quickly;
pub use check::{Against, Finding, check_plan};
pub use compound::{Compounded, Conflict, Proposal, compound, find_proposal};
pub use guard::Guard;
pub use install::RuleFile;
pub use lesson::{Lesson, LessonKind};
pub(crate) use precedent::precedent_quickly;
pub use precedent::{Effort, Precedent, precedent};
pub use rules::{Rule, mark, retire};
pub use upkeep::{RuleReport, rules};

ctx_text::named_enum!(
    /// What a proposal becomes once it is accepted.
    ProposalKind, "kind" { Rule = "rule", Skill = "skill", Hook = "hook" }
);

ctx_text::named_enum!(Mark, "mark" { Helpful = "helpful", Harmful = "harmful" });

/// The workspace's lessons, newest first and current with every file.
pub fn lessons(workspace: &Workspace) -> Result<Vec<Lesson>> {
    let mut lessons = gather(&Index::current(workspace)?)?;
    lessons.reverse();
    Ok(lessons)
}

/// The catch-up process's share: gathers lessons, infers outcomes and looks for new proposals.
pub fn catch_up(workspace: &Workspace) -> Result<()> {
    compound(workspace, false).map(drop)
}

/// The lessons of a current index, oldest first. On the way it grades ungraded threads and arms the dead ends.
fn gather(index: &Index) -> Result<Vec<Lesson>> {
    let workspace = index.workspace();
    let mined = mined::all(workspace);
    let lessons = lesson::of_index(index, &mined, usize::MAX)?;
    // Inside an agent's sandbox nothing can be stored, and the catch-up process does it later.
    if index.is_writable() {
        outcome::record(index, &mined)?;
        dead_ends::save(workspace, &lessons)?;
    }
    Ok(lessons)
}
