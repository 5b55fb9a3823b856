//! Where things stand: the one view behind a bare `ctx`, `status`, `threads` and the daily and weekly review.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{NaiveDate, TimeDelta};
use ctx_text::redact::redact;
use ctx_text::terms::Terms;
use ctx_text::text;
use serde::Serialize;

use crate::base::files;
use crate::base::git::{Commit, Log};
use crate::index::cache::{Filter, Index};
use crate::store::note::{Kind, Outcome};
use crate::store::{queries, work};
use crate::view::topic::{self, Catalog, DORMANT_DAYS, DYING_DAYS, OpenThread, threads};
use crate::{Time, Workspace};

/// A thread idle for longer has been given up, and the daily review only counts it.
pub const ABANDONED_DAYS: i64 = 30;
const MOST_COMMITS: usize = 500;
const WEEK: TimeDelta = TimeDelta::days(7);

#[derive(Debug, Serialize)]
pub struct Review {
    pub project: String,
    /// Worked on in the last seven days.
    pub open: Vec<OpenThread>,
    pub due: Vec<Due>,
    pub dormant: Vec<OpenThread>,
    /// How many threads have been idle for over thirty days.
    pub abandoned: usize,
    #[serde(flatten)]
    pub weekly: Option<Weekly>,
}

#[derive(Debug, Serialize)]
pub struct Due {
    pub id: String,
    pub title: String,
    pub due: Option<NaiveDate>,
}

#[derive(Debug, Serialize)]
pub struct Weekly {
    /// The user's own commits of this week on this branch, the latest first.
    pub shipped: Vec<Shipped>,
    /// Idle for fourteen days or more.
    pub dying: Vec<OpenThread>,
    pub topics: Vec<Trend>,
    /// This week's handoffs by outcome.
    pub outcomes: BTreeMap<Outcome, usize>,
    pub repeated_queries: Vec<Repeated>,
}

#[derive(Debug, Serialize)]
pub struct Shipped {
    pub hash: String,
    pub date: Time,
    pub subject: String,
}

/// The notes on a topic.
#[derive(Debug, Serialize)]
pub struct Trend {
    pub name: String,
    pub this_week: usize,
    pub last_week: usize,
    /// Those of this week that were graded `FAILED` or `PARTIAL_MINUS`.
    pub setbacks: usize,
}

#[derive(Debug, Serialize)]
pub struct Repeated {
    pub text: String,
    pub times: usize,
    /// Whether the last asking found anything.
    pub found: bool,
}

pub fn review(workspace: &Workspace, weekly: bool) -> Result<Review> {
    let (all, weekly) = match weekly {
        true => topic::with_catalog(workspace, |index, all, catalog| {
            let dying = all.iter().filter(|thread| thread.idle_days >= DYING_DAYS).cloned().collect();
            Ok((all, Some(patterns(index, catalog, dying)?)))
        })?,
        false => (threads(workspace, 0)?, None),
    };
    let idle = |days: std::ops::RangeInclusive<i64>| {
        all.iter().filter(|thread| days.contains(&thread.idle_days)).cloned().collect::<Vec<_>>()
    };
    let due = work::due(workspace).into_iter().map(|note| Due {
        due: note.fields.get("due").and_then(|day| day.get(..10)?.parse().ok()),
        id: note.id,
        title: note.title,
    });
    Ok(Review {
        project: workspace.name().to_owned(),
        open: idle(0..=DORMANT_DAYS - 1),
        due: due.collect(),
        dormant: idle(DORMANT_DAYS..=ABANDONED_DAYS),
        abandoned: idle(ABANDONED_DAYS + 1..=i64::MAX).len(),
        weekly,
    })
}

/// The reviews of the ambient scope and of every project that has something to say.
pub fn everywhere(workspace: &Workspace, weekly: bool) -> Result<Vec<Review>> {
    let mut reviews = vec![review(&crate::base::scope::ambient(workspace), weekly)?];
    for project in crate::base::project::Registry::load(&workspace.env)?.projects {
        let mut own = review(&Workspace::of_project(&workspace.env, &project)?, weekly)?;
        // Ambient work is due everywhere, and is listed once.
        own.due.retain(|work| !reviews[0].due.iter().any(|ambient| ambient.id == work.id));
        reviews.push(own);
    }
    reviews.retain(|review| !review.is_empty());
    Ok(reviews)
}

impl Review {
    pub fn is_empty(&self) -> bool {
        let has_patterns =
            |weekly: &Weekly| weekly.shipped.len() + weekly.topics.len() + weekly.repeated_queries.len() > 0;
        self.open.len() + self.due.len() + self.dormant.len() + self.abandoned == 0
            && !self.weekly.as_ref().is_some_and(has_patterns)
    }
}

/// The review in a few words, the first time that it is asked for on a day.
pub(crate) fn daily_summary(index: &Index, deadline: std::time::Instant) -> Result<Option<String>> {
    let workspace = index.workspace();
    let (marker, today) = (workspace.store().join("reviewed"), work::today(&workspace.env).to_string());
    if files::read_text(&marker)?.as_ref() == Some(&today) {
        return Ok(None);
    }
    files::replace_unsynced(&marker, today)?;
    index.refresh_until(deadline)?;
    let since = workspace.env.now() - chrono::TimeDelta::days(2 * ABANDONED_DAYS);
    let (idle, due) = (topic::idle_days(index, since, deadline)?, work::due(workspace));
    let open = idle.iter().filter(|days| **days < DORMANT_DAYS).count();
    let dormant = idle.iter().filter(|days| (DORMANT_DAYS..=ABANDONED_DAYS).contains(days)).count();
    let first_due = due.first().map(|note| text::summary(&note.title, 50));
    let parts = [
        (open > 0).then(|| text::count(open, "open thread")),
        (dormant > 0).then(|| text::count(dormant, "dormant thread")),
        first_due.map(|title| format!("{} due ({title})", text::count(due.len(), "work item"))),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    Ok((!parts.is_empty()).then(|| format!("{}; see `ctx review`", parts.join(", "))))
}

fn patterns(index: &Index, catalog: &Catalog, dying: Vec<OpenThread>) -> Result<Weekly> {
    let workspace = index.workspace();
    let week_start = workspace.env.now() - WEEK;
    let mut topics = Vec::new();
    for topic in catalog.by_visit() {
        let since = |start: Time| catalog.notes_of(topic).filter(move |note| note.date >= Some(start));
        let this_week = since(week_start).count();
        let last_week = since(week_start - WEEK).count() - this_week;
        let setbacks =
            since(week_start).filter(|note| matches!(note.outcome, Outcome::Failed | Outcome::PartialMinus));
        if this_week + last_week > 0 {
            topics.push(Trend {
                name: topic.declared.name.clone(),
                this_week,
                last_week,
                setbacks: setbacks.count(),
            });
        }
    }
    topics.sort_by_key(|trend| std::cmp::Reverse((trend.this_week, trend.last_week)));
    let mut outcomes = BTreeMap::new();
    let handoffs = Filter { kinds: vec![Kind::Handoff], since: Some(week_start), ..Filter::default() };
    for note in index.notes(&handoffs, usize::MAX)? {
        *outcomes.entry(note.outcome).or_default() += 1;
    }
    Ok(Weekly {
        shipped: shipped(workspace, week_start),
        dying,
        topics,
        outcomes,
        repeated_queries: repeated_queries(workspace, week_start)?,
    })
}

/// Nothing outside git, and before the first commit.
fn shipped(workspace: &Workspace, since: Time) -> Vec<Shipped> {
    let Some(repo) = &workspace.repo else { return Vec::new() };
    let author = repo.line(["config", "user.email"]);
    let log = Log {
        limit: MOST_COMMITS,
        since: Some(since),
        author: author.as_deref(),
        without_merges: true,
        without_paths: true,
        ..Log::default()
    };
    let shipped = |commit: Commit| Shipped {
        subject: text::summary(&redact(&commit.subject), 100),
        hash: commit.hash,
        date: commit.committed,
    };
    repo.log(log).unwrap_or_default().into_iter().map(shipped).collect()
}

/// What was looked up more than once, in nearly the same words, is worth writing down.
fn repeated_queries(workspace: &Workspace, since: Time) -> Result<Vec<Repeated>> {
    let mut groups: Vec<(Terms, Repeated)> = Vec::new();
    for asked in queries::list(workspace)?.into_iter().rev().filter(|asked| asked.at >= since) {
        let terms = Terms::all_of(&asked.text);
        match groups.iter_mut().find(|(known, _)| known.likeness(&terms) >= 0.6) {
            Some((_, group)) => group.times += 1,
            None => {
                groups.push((terms, Repeated { text: asked.text, times: 1, found: !asked.hits.is_empty() }))
            }
        }
    }
    let mut repeated: Vec<_> =
        groups.into_iter().map(|(_, group)| group).filter(|group| group.times > 1).collect();
    repeated.sort_by_key(|group| std::cmp::Reverse(group.times));
    Ok(repeated)
}
