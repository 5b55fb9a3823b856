//! Compounding: lessons that keep coming back become proposals.

use std::cmp::Reverse;

use anyhow::{Result, bail};
use ctx_embed::Embedder;
use ctx_text::terms::Term;
use rayon::prelude::*;
use serde::Serialize;

use super::cluster::{ALIKE, Field};
use super::guard::Guard;
use super::instructions::{self, Instruction};
use super::lesson::{self, Lesson};
use super::likeness::{self, Position};
use super::upkeep::{self, RuleReport};
use super::{ProposalKind, draft, mined, news, rules, stance};
use crate::Workspace;
use crate::base::ids;
use crate::base::project::Registry;
use crate::base::scope::Scope;
use crate::index::cache::Index;
use crate::index::model;
use crate::store::records::{Records, Verdict};

/// In how many separate threads a lesson must be seen.
const THREADS: usize = 3;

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
    let embedder = model::open(workspace).ok();
    let (field, own) = field(workspace, embedder.as_ref())?;
    let clusters = field.clusters();
    let (records, accepted) = (Records::load(workspace), rules::load(workspace)?);
    let said = KnownInstructions::new(instructions::all(workspace));
    let is_settled = |members: &[usize]| {
        let is_rejected =
            |id: &str| records.of(&rejection_target(id)).any(|verdict| *verdict == Verdict::Rejected);
        let is_decided =
            |id: &&String| is_rejected(id) || accepted.iter().any(|rule| rule.sources.contains(id));
        // One lesson may have strayed from another cluster; two have not.
        members.iter().map(|at| &field.lessons[*at].id).filter(is_decided).nth(1).is_some()
    };
    let shown = |members: &[usize]| {
        let show = |at: &usize| match *at < own || all_projects {
            true => field.lessons[*at].clone(),
            false => field.lessons[*at].without_words(),
        };
        let mut lessons: Vec<_> = members.iter().map(show).collect();
        lessons.sort_by_key(|lesson| lesson.date);
        lessons
    };
    let judge = |members: &Vec<usize>| {
        let mut members = &members[..];
        let here = &members[..members.partition_point(|at| *at < own)];
        if here.is_empty() && !all_projects {
            return None;
        }
        // Projects may disagree; one project may not.
        if let Some(sides) = sides(&field, here) {
            return Some(Err(Conflict { sides: sides.map(|side| shown(&side)) }));
        }
        if here.len() < members.len() && sides(&field, members).is_some() {
            members = here;
        }
        let threads = field.threads(members);
        if threads < THREADS || is_settled(members) {
            return None;
        }
        let draft =
            draft::draft(&field, members, if here.is_empty() { members } else { here }, &workspace.root)?;
        if said.covers(&field, members, embedder.as_ref()) {
            return None;
        }
        let sources = shown(members);
        let is_local = workspace.project.is_some() && members.len() == here.len();
        Some(Ok(Proposal {
            id: ids::hash(&["proposal", &sources[0].id]),
            kind: draft.kind,
            text: draft.text,
            sources,
            threads,
            scope: if is_local { Scope::Project } else { Scope::User },
            paths: if is_local { draft.paths } else { Vec::new() },
            guard: draft.guard,
        }))
    };
    let mut compounded = Compounded { lessons: own, by_meaning: embedder.is_some(), ..Compounded::default() };
    for verdict in clusters.par_iter().filter_map(judge).collect::<Vec<_>>() {
        match verdict {
            Ok(proposal) => compounded.proposals.push(proposal),
            Err(conflict) => compounded.conflicts.push(conflict),
        }
    }
    compounded.proposals.sort_by_key(|proposal| Reverse(proposal.threads));
    let report = |rule| upkeep::report(workspace, rule, &field, &clusters, &records, shown);
    compounded.rules = accepted.into_iter().map(report).collect();
    if !all_projects {
        news::post(workspace, started, &compounded);
    }
    Ok(compounded)
}

/// The proposal with this id, or start of one.
pub fn find_proposal(workspace: &Workspace, reference: &str) -> Result<Proposal> {
    for all_projects in [false, true] {
        let proposals = compound(workspace, all_projects)?.proposals;
        if let Some(proposal) =
            ids::resolve(reference, proposals, |proposal| (&proposal.id, &proposal.text), |_| false)?
        {
            return Ok(proposal);
        }
    }
    bail!("no open proposal is `{reference}`; `ctx learnings compound` lists them")
}

/// A record on a lesson's own id would close the item.
pub fn rejection_target(lesson: &str) -> String {
    ids::hash(&["rejected", lesson])
}

/// This workspace's lessons, and how many they are, followed by those of the other projects.
fn field(workspace: &Workspace, embedder: Option<&Embedder>) -> Result<(Field, usize)> {
    let meanings = |index: &Index, lessons: &[Lesson]| {
        likeness::meanings(
            index,
            embedder,
            &lessons.iter().map(|lesson| lesson.text.as_str()).collect::<Vec<_>>(),
        )
    };
    let index = Index::current(workspace)?;
    let mut lessons = super::gather(&index)?;
    let mut vectors = meanings(&index, &lessons)?;
    let own = lessons.len();
    for project in
        Registry::load(&workspace.env)?.projects.iter().filter(|project| project.id != workspace.id())
    {
        let theirs = || {
            let other = Workspace::of_project(&workspace.env, project)?;
            anyhow::ensure!(other.root.exists() && other.config.is_on_in(&other.root), "not in use");
            let index = Index::current(&other)?;
            let lessons = lesson::of_index(&index, &mined::all(&other), usize::MAX)?;
            Ok((meanings(&index, &lessons)?, lessons))
        };
        // Another project's trouble is reported there.
        let (more_vectors, more) = theirs().unwrap_or_default();
        vectors.extend(more_vectors);
        lessons.extend(more);
    }
    Ok((Field::new(lessons, vectors), own))
}

/// The two camps of a cluster in which one thread asks for what another shuns.
fn sides(field: &Field, members: &[usize]) -> Option<[Vec<usize>; 2]> {
    const COMPARED: usize = 40;

    let stances: Vec<_> =
        members.iter().rev().take(COMPARED).map(|at| (*at, field.lessons[*at].position())).collect();
    stances.iter().find_map(|(at, own)| {
        let opposed: Vec<_> =
            stances.iter().filter(|(_, other)| stance::oppose(own, other)).map(|(at, _)| *at).collect();
        let is_dispute =
            opposed.iter().any(|other| field.lessons[*other].thread != field.lessons[*at].thread);
        is_dispute.then(|| [members.iter().copied().filter(|at| !opposed.contains(at)).collect(), opposed])
    })
}

/// The standing instructions, with their terms.
struct KnownInstructions(Vec<(Instruction, Vec<Term>)>);

impl KnownInstructions {
    fn new(instructions: Vec<Instruction>) -> Self {
        Self(
            instructions
                .into_iter()
                .map(|said| (stance::terms(&said.text), said))
                .map(|(terms, said)| (said, terms))
                .collect(),
        )
    }

    /// Whether an instruction says what the cluster does. Only the few that share most words with it are embedded.
    fn covers(&self, field: &Field, members: &[usize], embedder: Option<&Embedder>) -> bool {
        const EMBEDDED: usize = 4;
        let members = &members[members.len().saturating_sub(20)..];
        let overlap = |terms: &[Term]| {
            let shared = members
                .iter()
                .flat_map(|at| &field.terms[*at])
                .filter(|term| terms.binary_search(term).is_ok());
            shared.map(|term| field.rarity.weight(*term)).sum::<f32>() / (terms.len() as f32 + 4.0).sqrt()
        };
        let mut candidates: Vec<_> = self
            .0
            .iter()
            .map(|said| (overlap(&said.1), said))
            .filter(|(overlap, _)| *overlap > 0.0)
            .collect();
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.into_iter().take(EMBEDDED).any(|(_, (said, terms))| {
            let text = said.text.trim_start_matches(draft::FAILED_BEFORE);
            let point = Position::new(terms, embedder.map(|embedder| embedder.embed(text)), &field.rarity);
            let closest = members.iter().map(|at| field.points[*at].likeness(&point)).fold(0.0, f32::max);
            let parts = super::check::stance_of_instruction(&said.text);
            (field.sum(members).likeness(&point) >= ALIKE || closest >= ALIKE + 0.1)
                && !members.iter().any(|at| stance::oppose(&parts, &field.lessons[*at].position()))
        })
    }
}
