//! What it costs to leave the work in hand for another topic.

use anyhow::{Context, Result};
use ctx_text::terms::Terms;
use ctx_text::text;
use serde::Serialize;

use super::{Declared, Stage, Topic};
use crate::Workspace;
use crate::index::related::Sources;
use crate::state::standing::Standing;
use crate::state::unfinished;
use crate::store::note::{Item, Kind, Note, Role};

/// With this many loose ends, or days away from the new topic, that part of the cost is full.
const MOST_OPEN: f64 = 5.0;
const MOST_DAYS: f64 = 14.0;

#[derive(Debug, Serialize)]
pub struct Switch {
    pub from: String,
    pub to: String,
    /// From 0, for nothing to lose, to 1.
    pub cost: f64,
    pub factors: Factors,
    pub left_open: Vec<Item>,
    /// `None` for a new subject.
    pub topic: Option<Topic>,
}

/// Each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Factors {
    pub open_work: f64,
    pub stage: f64,
    pub time_away: f64,
    /// One less the share of concepts that the two have in common.
    pub distance: f64,
}

/// From the topic `from` or else from the current thread, or else from the topic last visited.
pub fn switch(workspace: &Workspace, to: &str, from: Option<&str>) -> Result<Switch> {
    let target = Sources::read(workspace, |sources| super::find(sources, to))?;
    let from = match (from, unfinished::current(workspace)?) {
        (Some(name), _) => super::show(workspace, name)?,
        (None, Some(thread)) => {
            return Ok(from_thread(workspace, &Standing::of(workspace, &thread)?, to, target));
        }
        (None, None) => {
            let is_other = |topic: &Topic| target.as_ref().is_none_or(|target| target.name != topic.name);
            let latest = super::list(workspace, 2)?
                .into_iter()
                .find(|topic| is_other(topic) && topic.visited.is_some());
            latest.context("there is no other work to leave; name a topic with --from")?
        }
    };
    let loose_ends = [Role::Now, Role::Next, Role::Blocker, Role::Question]
        .into_iter()
        .flat_map(|role| from.with_role(role));
    let left_open = loose_ends.map(|point| Item::new(&point.note, point.role, &point.text)).collect();
    Ok(weigh(&from, left_open, to, target))
}

pub(crate) fn from_thread(
    workspace: &Workspace,
    standing: &Standing,
    to: &str,
    target: Option<Topic>,
) -> Switch {
    let title = standing.title();
    let note = Note {
        id: standing.thread.id.clone(),
        kind: Kind::Handoff,
        title: title.clone(),
        files: standing.digest.files.keys().cloned().collect(),
        items: standing.written.clone(),
        ..Note::default()
    };
    let set = super::named_in(workspace, &title).and_then(|declared| declared.stage);
    let from = Topic::new(workspace, Declared { name: title, stage: set, ..Declared::default() }, [&note]);
    weigh(&from, standing.loose_ends(), to, target)
}

fn weigh(from: &Topic, left_open: Vec<Item>, to: &str, topic: Option<Topic>) -> Switch {
    let to = topic.as_ref().map_or_else(|| text::summary(to, 60), |topic| topic.name.clone());
    if to == from.name {
        return Switch {
            from: to.clone(),
            to,
            cost: 0.0,
            factors: Factors::default(),
            left_open: Vec::new(),
            topic,
        };
    }
    let (ours, theirs) = (from.concepts(), topic.as_ref().map_or_else(|| Terms::of(&to), Topic::concepts));
    // Two topics that share half of their words are as close as two topics get.
    let shared = 2.0 * ours.shared(&theirs) as f64 / ours.len().min(theirs.len()).max(1) as f64;
    let days = topic.as_ref().and_then(|topic| topic.days_since_visit);
    let factors = Factors {
        open_work: (left_open.len() as f64 / MOST_OPEN).min(1.0),
        stage: match from.stage {
            Stage::Exploring => 0.0,
            Stage::Crystallizing | Stage::Refining => 0.5,
            Stage::Executing => 1.0,
        },
        // A new subject has nothing to reload, but nothing to go on either.
        time_away: days.map_or(0.5, |days| (days as f64 / MOST_DAYS).min(1.0)),
        distance: 1.0 - shared.min(1.0),
    };
    let cost =
        0.4 * factors.open_work + 0.25 * factors.stage + 0.15 * factors.time_away + 0.2 * factors.distance;
    Switch { from: from.name.clone(), to, cost: (cost * 100.0).round() / 100.0, factors, left_open, topic }
}

impl Switch {
    pub fn level(&self) -> &'static str {
        match self.cost {
            ..0.35 => "low",
            ..0.65 => "medium",
            _ => "high",
        }
    }
}
