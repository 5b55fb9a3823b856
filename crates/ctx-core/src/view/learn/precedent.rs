//! The past efforts closest to a task, and how they turned out.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use ctx_text::redact::redact;
use ctx_text::text;
use serde::Serialize;

use super::lesson::{self, LessonKind};
use super::{observed, outcome, position};
use crate::index::cache::Index;
use crate::index::search::{self, Hit, Query};
use crate::index::{closeness, model};
use crate::store::note::{Kind, Note, Outcome, Role};
use crate::store::thread::Thread;
use crate::{Time, Workspace};

const EFFORTS: usize = 5;
const POINTS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Precedent {
    pub subject: String,
    /// How many of the efforts a person gave each outcome.
    pub tally: BTreeMap<Outcome, usize>,
    /// The same for the outcomes that were inferred.
    pub inferred: BTreeMap<Outcome, usize>,
    /// The closest first.
    pub efforts: Vec<Effort>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Effort {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub path: PathBuf,
    pub project: String,
    pub date: Option<Time>,
    pub outcome: Outcome,
    pub outcome_inferred: bool,
    pub worked: Vec<String>,
    pub failed: Vec<String>,
    pub decisions: Vec<String>,
    /// Edits that were taken back and commands that were fixed, with what the agent said.
    pub observed: Vec<String>,
}

/// The five closest efforts, or fewer if no more are close. The caller's own conversation is no precedent.
pub fn precedent(workspace: &Workspace, task: &str) -> Result<Precedent> {
    ensure!(!task.trim().is_empty(), "say what the task is: ctx plan precedent \"add rate limiting\"");
    let mut query = query(workspace, task);
    query.except_notes.extend(crate::store::thread::recent::caller(workspace).map(|caller| caller.id));
    let (hits, reverted) = std::thread::scope(|scope| {
        let reverted = scope.spawn(|| outcome::reverted_commits(workspace));
        (search::search(workspace, &query), reverted.join().unwrap_or_default())
    });
    assemble(workspace, &query.text, hits?, &reverted)
}

/// For hooks: from this project's index as far as it can be brought up to date by the deadline.
pub fn precedent_quickly(
    workspace: &Workspace,
    task: &str,
    thread: Option<String>,
    deadline: Instant,
) -> Result<Precedent> {
    let query = Query { quick: true, except_thread: thread, ..query(workspace, task) };
    let index = Index::open(workspace)?;
    index.refresh_until(deadline)?;
    let model = model::prepared(workspace);
    let hits = index.search(&query, model.map(|model| model.embed_limited(&query.text, 64)).as_ref())?;
    assemble(workspace, &query.text, hits, &HashSet::new())
}

fn query(workspace: &Workspace, task: &str) -> Query {
    let kinds = [Kind::Handoff, Kind::Ledger, Kind::Session, Kind::Learning];
    Query { limit: 6 * EFFORTS, filter: lesson::filter(workspace, &kinds), ..Query::new(redact(task)) }
}

fn assemble(
    workspace: &Workspace,
    task: &str,
    hits: Vec<Hit>,
    reverted: &HashSet<String>,
) -> Result<Precedent> {
    // A thread is one effort, except that each handoff with a grade of its own tells of one.
    let mut groups: Vec<Vec<Hit>> = Vec::new();
    let is_graded = |note: &Note| note.outcome != Outcome::Unknown;
    let scores = closeness::of_hits(task, &hits);
    for (hit, _) in hits.into_iter().zip(scores).filter(|(_, score)| *score >= closeness::RELATED) {
        let belongs = |group: &&mut Vec<Hit>| {
            hit.note.thread.is_some()
                && group[0].note.thread == hit.note.thread
                && !(is_graded(&hit.note) && group.iter().any(|known| is_graded(&known.note)))
        };
        match groups.iter_mut().find(belongs) {
            Some(group) => group.push(hit),
            None => groups.push(vec![hit]),
        }
    }
    let mut precedent = Precedent {
        subject: text::summary(task, 60),
        tally: BTreeMap::new(),
        inferred: BTreeMap::new(),
        efforts: Vec::new(),
    };
    let wanted = position::terms(task);
    for mut group in groups.into_iter().take(EFFORTS) {
        let mut notes: Vec<_> = group.iter_mut().map(|hit| std::mem::take(&mut hit.note)).collect();
        let thread = notes[0].thread.as_ref().and_then(|id| Thread::load(workspace, id).ok()?);
        // The person's grade, or an open step, may be in a note that the search passed over.
        let filter = search::Filter { thread: notes[0].thread.clone(), ..search::Filter::default() };
        let kin = if thread.is_some() { Index::open(workspace)?.notes(&filter, 20)? } else { Vec::new() };
        let open_steps = kin.iter().flat_map(|note| note.open_items(Role::Next)).count();
        if !notes.iter().any(is_graded) {
            notes.extend(kin.into_iter().find(is_graded));
        }
        notes.sort_by_key(|note| (!is_graded(note), note.kind));
        let lead = &notes[0];
        let outcome = match thread {
            _ if is_graded(lead) => lead.outcome,
            Some(thread) => outcome::of_thread(workspace, &thread, open_steps, reverted)?.unwrap_or_default(),
            None => Outcome::Unknown,
        };
        let outcome_inferred = outcome != Outcome::Unknown && !is_graded(lead);
        let tally = if outcome_inferred { &mut precedent.inferred } else { &mut precedent.tally };
        *tally.entry(outcome).or_default() += 1;
        let best = |mut points: Vec<String>| {
            let mut seen = HashSet::new();
            points.retain(|point| seen.insert(point.clone()));
            points.sort_by_cached_key(|point| position::terms(point).shared(&wanted) == 0);
            points.truncate(POINTS);
            points
        };
        let points = |role: Role| {
            best(
                notes
                    .iter()
                    .flat_map(|note| note.open_items(role))
                    .map(|item| text::summary(&item.text, 240))
                    .collect(),
            )
        };
        let conversations = notes.iter().filter(|note| note.kind == Kind::Session);
        let setbacks = conversations
            .flat_map(|note| observed::current(workspace, &note.id).lessons)
            .filter(|seen| matches!(seen.kind, LessonKind::Revert | LessonKind::Fix));
        precedent.efforts.push(Effort {
            id: lead.id.clone(),
            kind: lead.kind,
            title: text::summary(&lead.title, 100),
            path: lead.path.clone(),
            project: group[0].origin.clone(),
            date: lead.date,
            outcome,
            outcome_inferred,
            worked: points(Role::Worked),
            failed: points(Role::Failed),
            decisions: points(Role::Decision),
            observed: best(setbacks.map(|seen| text::summary(&seen.line(), 500)).collect()),
        });
    }
    Ok(precedent)
}

fn in_words(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Succeeded => "succeeded",
        Outcome::PartialPlus => "mostly succeeded",
        Outcome::PartialMinus => "mostly failed",
        Outcome::Failed => "failed",
        Outcome::Unknown => "ungraded",
    }
}

impl Precedent {
    /// "auth: succeeded 3, failed 1".
    pub fn headline(&self) -> String {
        let graded = self.tally.iter().map(|(outcome, count)| format!("{} {count}", in_words(*outcome)));
        let inferred =
            self.inferred.iter().map(|(outcome, count)| format!("{} {count} (inferred)", in_words(*outcome)));
        let counts: Vec<_> = graded.chain(inferred).collect();
        format!(
            "{}: {}",
            self.subject,
            if counts.is_empty() { "no precedent".to_owned() } else { counts.join(", ") }
        )
    }

    /// A section to paste in a plan. `plan check` passes over it.
    pub fn markdown(&self) -> String {
        let mut page = format!("## Precedent\n\n{}\n", self.headline());
        for effort in &self.efforts {
            let inferred = if effort.outcome_inferred { ", inferred" } else { "" };
            let date = effort.date.map_or(String::new(), |date| date.format("%Y-%m-%d, ").to_string());
            let _ = write!(
                page,
                "\n- {} ({}{inferred}; {date}{})",
                effort.title,
                in_words(effort.outcome),
                effort.id
            );
            for (label, points) in [
                ("Worked", &effort.worked),
                ("Failed", &effort.failed),
                ("Decided", &effort.decisions),
                ("Seen", &effort.observed),
            ] {
                page.extend(points.iter().map(|point| format!("\n  - {label}: {point}")));
            }
        }
        page.trim_end().to_owned()
    }
}
