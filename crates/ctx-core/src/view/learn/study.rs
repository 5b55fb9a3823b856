//! The lessons in their groups, with what the user has decided on them and what the agent is told already.

use std::cell::OnceCell;

use anyhow::Result;
use ctx_embed::Embedder;

use super::cluster::Field;
use super::compound::{Conflict, Proposal, THREADS, proposal_id, rejection_target};
use super::lesson::{self, Depth, Lesson, LessonKind};
use super::meanings::meanings;
use super::negation::Stance;
use super::position::{self, Position};
use super::rules::{self, Rule};
use super::{ProposalKind, dead_ends, draft, instructions};
use crate::Workspace;
use crate::base::project::Registry;
use crate::base::scope::Scope;
use crate::index::cache::Index;
use crate::index::{closeness, model};
use crate::state::digest::cached;
use crate::store::records::{Records, Verdict};

/// Of a large group, only so many of the latest lessons are compared with anything.
const COMPARED: usize = 40;

pub struct Study {
    index: Index,
    pub embedder: Option<Embedder>,
    /// This workspace's lessons, and then those of the other projects.
    pub field: Field,
    /// How many of the lessons are this workspace's.
    pub own: usize,
    pub clusters: Vec<Vec<usize>>,
    pub records: Records,
    pub accepted: Vec<Rule>,
    pub depth: Depth,
    all_projects: bool,
    instructions: OnceCell<Vec<(Position, Stance)>>,
}

impl Study {
    /// Other projects' lessons count at [`Depth::All`], but their words are given only with `all_projects`.
    pub fn new(workspace: &Workspace, depth: Depth, all_projects: bool) -> Result<Self> {
        let embedder = model::open(workspace).ok();
        let read = |index: &Index| {
            let lessons = lesson::of_index(index, depth)?;
            let texts: Vec<_> = lessons.iter().map(|lesson| lesson.text.as_str()).collect();
            let shelf = if depth == Depth::All { "lesson" } else { "latest-lesson" };
            anyhow::Ok((meanings(index, embedder.as_ref(), &texts, shelf, None)?, lessons))
        };
        // The catch-up process has just brought the index up to date.
        let index = if depth == Depth::All { Index::current(workspace)? } else { Index::open(workspace)? };
        let (mut vectors, mut lessons) = read(&index)?;
        dead_ends::save(workspace, &lessons);
        let own = lessons.len();
        let projects =
            if depth == Depth::All { Registry::load(&workspace.env)?.projects } else { Vec::new() };
        for project in projects.iter().filter(|project| project.id != workspace.id()) {
            let theirs = || {
                let other = Workspace::of_project(&workspace.env, project)?;
                anyhow::ensure!(other.root.exists() && other.config.is_on_in(&other.root), "not in use");
                read(&Index::current(&other)?)
            };
            // Another project's trouble is reported there.
            let (more_vectors, more) = theirs().unwrap_or_default();
            vectors.extend(more_vectors);
            lessons.extend(more);
        }
        let accepted = rules::load(workspace)?;
        let judged = lessons.iter().map(|lesson| rejection_target(&lesson.id));
        let records = Records::load_for(workspace, judged.chain(accepted.iter().map(|rule| rule.id.clone())));
        let field = Field::new(lessons, vectors);
        let clusters = if depth == Depth::All { kept_clusters(workspace, &field) } else { field.clusters() };
        Ok(Self {
            index,
            embedder,
            field,
            own,
            clusters,
            records,
            accepted,
            depth,
            all_projects,
            instructions: OnceCell::new(),
        })
    }

    pub fn workspace(&self) -> &Workspace {
        self.index.workspace()
    }

    /// The members as this workspace may see them, oldest first.
    pub fn shown(&self, members: &[usize]) -> Vec<Lesson> {
        let show = |at: &usize| match *at < self.own || self.all_projects {
            true => self.field.lessons[*at].clone(),
            false => self.field.lessons[*at].without_words(),
        };
        let mut lessons: Vec<_> = members.iter().map(show).collect();
        lessons.sort_by_key(|lesson| lesson.date);
        lessons
    }

    fn here<'a>(&self, members: &'a [usize]) -> &'a [usize] {
        &members[..members.partition_point(|at| *at < self.own)]
    }

    /// Projects may disagree; one project may not.
    pub fn conflict(&self, members: &[usize]) -> Option<Conflict> {
        Some(Conflict { sides: self.sides(self.here(members))?.map(|side| self.shown(&side)) })
    }

    /// The group as a proposal, if it comes from enough threads and is still news.
    pub fn propose(&self, mut members: &[usize], least_threads: usize) -> Result<Option<Proposal>> {
        let (workspace, here) = (self.workspace(), self.here(members));
        if here.len() < members.len() && self.sides(members).is_some() {
            members = here;
        }
        let threads = self.field.threads(members);
        if (here.is_empty() && !self.all_projects)
            || threads < least_threads
            || self.is_decided(members)
            || self.is_told(members)?
        {
            return Ok(None);
        }
        let draft =
            draft::draft(&self.field, members, if here.is_empty() { members } else { here }, &workspace.root);
        let sources = self.shown(members);
        // A few quotes are too little to limit a rule or to arm a guard by.
        let is_proven = threads >= THREADS;
        let is_local = workspace.project.is_some() && members.len() == here.len();
        Ok(Some(Proposal {
            id: proposal_id(&sources[0]),
            kind: if is_proven { draft.kind } else { ProposalKind::Rule },
            text: draft.text,
            sources,
            threads,
            scope: if is_local { Scope::Project } else { Scope::User },
            paths: if is_local && is_proven { draft.paths } else { Vec::new() },
            guard: draft.guard,
        }))
    }

    fn is_decided(&self, members: &[usize]) -> bool {
        let is_decided = |id: &&String| {
            self.records.of(&rejection_target(id)).any(|verdict| *verdict == Verdict::Rejected)
                || self.accepted.iter().any(|rule| rule.sources.contains(id))
        };
        // One lesson may have strayed from another group; two have not.
        members.iter().map(|at| &self.field.lessons[*at].id).filter(is_decided).count()
            >= members.len().min(2)
    }

    /// Whether one of the agent's instructions says what the group does.
    fn is_told(&self, members: &[usize]) -> Result<bool> {
        if self.instructions.get().is_none() {
            let said = instructions::all(self.workspace());
            let texts: Vec<_> =
                said.iter().map(|said| said.text.trim_start_matches(draft::FAILED_BEFORE)).collect();
            let vectors = meanings(&self.index, self.embedder.as_ref(), &texts, "instruction", None)?;
            let placed = texts.iter().zip(vectors).map(|(text, vector)| {
                (Position::new(&position::terms(text), vector, &self.field.rarity), Stance::of(text))
            });
            self.instructions.get_or_init(|| placed.collect());
        }
        let sum = self.field.sum(members);
        let close = self.instructions.get().into_iter().flatten();
        let mut close = close.filter(|(point, _)| sum.closeness(point) >= closeness::SURE);
        Ok(close.any(|(_, said)| self.stances(members).iter().all(|(_, own)| !own.opposes(said))))
    }

    /// Only what is written as a choice or as advice takes a side.
    fn stances(&self, members: &[usize]) -> Vec<(usize, Stance)> {
        let latest = members.iter().rev().take(COMPARED).map(|at| (*at, &self.field.lessons[*at]));
        let sided = latest.filter(|(_, lesson)| lesson.is_item() && lesson.kind != LessonKind::Failed);
        sided.map(|(at, lesson)| (at, Stance::of(&lesson.text))).collect()
    }

    /// The two camps of a group in which one thread asks for what another shuns.
    fn sides(&self, members: &[usize]) -> Option<[Vec<usize>; 2]> {
        let (stances, lessons) = (self.stances(members), &self.field.lessons);
        stances.iter().find_map(|(at, own)| {
            let opposed: Vec<_> =
                stances.iter().filter(|(_, other)| own.opposes(other)).map(|(at, _)| *at).collect();
            let is_dispute = opposed.iter().any(|other| lessons[*other].thread != lessons[*at].thread);
            is_dispute
                .then(|| [members.iter().copied().filter(|at| !opposed.contains(at)).collect(), opposed])
        })
    }
}

/// Grouping takes longest, and a user who goes through the proposals asks for the same groups again and again.
fn kept_clusters(workspace: &Workspace, field: &Field) -> Vec<Vec<usize>> {
    const NAME: &str = "lesson-groups";
    let fingerprint = field.fingerprint();
    match cached::load::<(u64, _)>(workspace, NAME) {
        Some((known, clusters)) if known == fingerprint => clusters,
        _ => {
            let clusters = field.clusters();
            cached::save(workspace, NAME, &(fingerprint, &clusters));
            clusters
        }
    }
}
