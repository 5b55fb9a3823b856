//! Compounding: lessons that keep coming back become proposals.

use std::cmp::Reverse;

use anyhow::{Result, bail};
use serde::Serialize;

use super::guard::Guard;
use super::lesson::{Depth, Lesson};
use super::study::Study;
use super::upkeep::{self, RuleReport};
use super::{ProposalKind, candidates, news};
use crate::Workspace;
use crate::base::ids;
use crate::base::scope::Scope;

/// In how many separate threads a lesson must be seen.
pub const THREADS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Proposal {
    pub id: String,
    pub kind: ProposalKind,
    /// The draft. A skill's is a title and numbered steps.
    pub text: String,
    /// Oldest first.
    pub sources: Vec<Lesson>,
    pub threads: usize,
    /// `user` if the lesson was seen in several projects, or in none.
    pub scope: Scope,
    /// Globs that limit a rule; none if it holds everywhere.
    pub paths: Vec<String>,
    /// What a hook would ask about. A rule may have one too, for the user who would rather make it a hook.
    pub guard: Option<Guard>,
}

/// Lessons about one thing that disagree. The user settles it with `ctx resolve` on the side that is wrong.
#[derive(Clone, Debug, Serialize)]
pub struct Conflict {
    pub sides: [Vec<Lesson>; 2],
}

#[derive(Debug, Default, Serialize)]
pub struct Compounded {
    /// Those seen in most threads first.
    pub proposals: Vec<Proposal>,
    pub conflicts: Vec<Conflict>,
    /// The accepted rules, with how they have fared.
    pub rules: Vec<RuleReport>,
    /// How many lessons this workspace has.
    pub lessons: usize,
    pub by_meaning: bool,
}

/// Other projects' lessons count towards this project's, but their words are given only with `all_projects`.
pub fn compound(workspace: &Workspace, all_projects: bool) -> Result<Compounded> {
    let started = workspace.env.now();
    let compounded = of_study(&Study::new(workspace, Depth::All, all_projects)?)?;
    if !all_projects {
        news::post(workspace, started, &compounded);
    }
    Ok(compounded)
}

/// The catch-up process's share: it looks for new proposals among this workspace's latest lessons.
pub fn catch_up(workspace: &Workspace) -> Result<()> {
    let started = workspace.env.now();
    news::post(workspace, started, &of_study(&Study::new(workspace, Depth::Latest, false)?)?);
    Ok(())
}

fn of_study(study: &Study) -> Result<Compounded> {
    let mut compounded =
        Compounded { lessons: study.own, by_meaning: study.embedder.is_some(), ..Compounded::default() };
    for members in &study.clusters {
        match study.conflict(members) {
            Some(conflict) => compounded.conflicts.push(conflict),
            None => compounded.proposals.extend(study.propose(members, THREADS)?),
        }
    }
    compounded.proposals.sort_by_key(|proposal| Reverse(proposal.threads));
    compounded.rules = upkeep::reports(study);
    Ok(compounded)
}

/// The proposal or candidate with this id, or start of one.
pub fn find_proposal(workspace: &Workspace, reference: &str) -> Result<Proposal> {
    for all_projects in [false, true] {
        let study = Study::new(workspace, Depth::All, all_projects)?;
        let mut proposals = Vec::new();
        for members in candidates::ranked(&study) {
            let may_be =
                |at: &usize| proposal_id(&study.field.lessons[*at]).starts_with(&reference.to_lowercase());
            if members.iter().any(may_be) {
                proposals.extend(study.propose(&members, 1)?);
            }
        }
        if let Some(proposal) =
            ids::resolve(reference, proposals, |proposal| (&proposal.id, &proposal.text), |_| false)?
        {
            return Ok(proposal);
        }
    }
    bail!(
        "no open proposal is `{reference}`; `ctx learnings compound` and `ctx learnings list --candidates` list them"
    )
}

/// A proposal is named after its oldest lesson.
pub fn proposal_id(oldest: &Lesson) -> String {
    ids::hash(&["proposal", &oldest.id])
}

/// A record on a lesson's own id would close the item.
pub fn rejection_target(lesson: &str) -> String {
    ids::hash(&["rejected", lesson])
}
