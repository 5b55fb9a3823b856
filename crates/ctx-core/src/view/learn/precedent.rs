//! The past efforts closest to a task, and how they turned out.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use ctx_text::redact::redact;
use ctx_text::text;
use serde::Serialize;

use super::lesson::{self, is_no_failure};
use super::{mined, outcome};
use crate::index::cache::Index;
use crate::index::model;
use crate::index::search::{self, Hit, Query};
use crate::store::note::{Kind, Note, Outcome, Role};
use crate::store::thread::Thread;
use crate::{Time, Workspace};

const EFFORTS: usize = 5;
const POINTS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Precedent {
    pub subject: String,
    /// How many of the efforts had each outcome.
    pub tally: BTreeMap<Outcome, usize>,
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
}

/// The five closest efforts, or fewer if no more are close. The caller's own conversation is no precedent.
pub fn precedent(workspace: &Workspace, task: &str) -> Result<Precedent> {
    ensure!(!task.trim().is_empty(), "say what the task is: ctx plan precedent \"add rate limiting\"");
    let mut query = query(workspace, task);
    query.except_notes.extend(crate::store::thread::recent::caller(workspace).map(|caller| caller.id));
    let hits = search::search(workspace, &query)?;
    assemble(workspace, &query.text, hits, &outcome::reverted_commits(workspace))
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
    index.refresh_quickly(deadline, None)?;
    let model = model::prepared(workspace);
    let hits = index.search(&query, model.map(|model| model.embed_limited(&query.text, 64)).as_ref())?;
    assemble(workspace, &query.text, hits, &HashSet::new())
}

fn query(workspace: &Workspace, task: &str) -> Query {
    let kinds = [Kind::Handoff, Kind::Ledger, Kind::Session, Kind::Learning];
    Query { limit: 6 * EFFORTS, filter: lesson::filter(workspace, &kinds), ..Query::new(redact(task)) }
}

fn is_close(hit: &Hit) -> bool {
    let evidence = hit.evidence;
    match evidence.cosine {
        Some(cosine) => cosine + 0.4 * evidence.share >= 0.45,
        None => evidence.share >= 0.5 || (evidence.terms >= 2 && evidence.share >= 0.2),
    }
}

fn assemble(
    workspace: &Workspace,
    task: &str,
    hits: Vec<Hit>,
    reverted: &HashSet<String>,
) -> Result<Precedent> {
    // A thread is one effort, except that each handoff with a grade of its own tells of one.
    let mut groups: Vec<Vec<Hit>> = Vec::new();
    let is_graded = |note: &Note| note.outcome != Outcome::Unknown && !note.outcome_inferred;
    for hit in hits.into_iter().filter(is_close) {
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
    let mut precedent =
        Precedent { subject: text::summary(task, 60), tally: BTreeMap::new(), efforts: Vec::new() };
    let wanted = super::stance::terms(task);
    for mut group in groups.into_iter().take(EFFORTS) {
        let mut notes: Vec<_> = group.iter_mut().map(|hit| std::mem::take(&mut hit.note)).collect();
        let thread = notes[0].thread.as_ref().and_then(|id| Thread::load(workspace, id).ok()?);
        // The person's grade may be on a handoff that the search passed over.
        if let Some(thread) = thread.as_ref().filter(|_| !notes.iter().any(is_graded)) {
            let filter = search::Filter { thread: Some(thread.id.clone()), ..search::Filter::default() };
            notes.extend(Index::open(workspace)?.notes(&filter, 20)?.into_iter().find(is_graded));
        }
        notes.sort_by_key(|note| (!is_graded(note), note.kind));
        let lead = &notes[0];
        let inferred = match thread.filter(|_| !is_graded(lead)) {
            Some(thread) => outcome::of_thread(workspace, &thread, &mined::Journals::new(), reverted)?,
            None => None,
        };
        let points = |role: Role| {
            // An agent's passing remarks name many decisions, and few that matter.
            let telling = notes.iter();
            let items =
                telling.flat_map(|note| note.open_items(role)).filter(|item| !is_no_failure(&item.text));
            let mut seen = HashSet::new();
            let mut points: Vec<_> = items
                .map(|item| text::summary(&item.text, 240))
                .filter(|point| seen.insert(point.clone()))
                .collect();
            points.sort_by_cached_key(|point| {
                !super::stance::terms(point).iter().any(|term| wanted.contains(term))
            });
            points.truncate(POINTS);
            points
        };
        let outcome = inferred.unwrap_or(lead.outcome);
        *precedent.tally.entry(outcome).or_default() += 1;
        precedent.efforts.push(Effort {
            id: lead.id.clone(),
            kind: lead.kind,
            title: text::summary(&lead.title, 100),
            path: lead.path.clone(),
            project: group[0].origin.clone(),
            date: lead.date,
            outcome,
            outcome_inferred: outcome != Outcome::Unknown && !is_graded(lead),
            worked: points(Role::Worked),
            failed: points(Role::Failed),
            decisions: points(Role::Decision),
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
        let counts: Vec<_> =
            self.tally.iter().map(|(outcome, count)| format!("{} {count}", in_words(*outcome))).collect();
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
            for (label, points) in
                [("Worked", &effort.worked), ("Failed", &effort.failed), ("Decided", &effort.decisions)]
            {
                page.extend(points.iter().map(|point| format!("\n  - {label}: {point}")));
            }
        }
        page.trim_end().to_owned()
    }
}
