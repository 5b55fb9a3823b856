//! What was decided on a matter, and how the thinking on it went.

use std::cmp::Reverse;

use anyhow::Result;
use ctx_text::terms::Terms;
use serde::Serialize;

use super::Topic;
use super::talk::{self, Exchange};
use crate::Workspace;
use crate::index::cache::Filter;
use crate::index::closeness;
use crate::index::related::{Related, Sources};
use crate::state::fold;
use crate::state::point::{self, Point};
use crate::store::memory;
use crate::store::note::{Item, Kind, Note, Role, State};

const THOUGHTS: &[Role] = &[Role::Decision, Role::Question, Role::Learning, Role::Worked, Role::Failed];
/// The most items of one note that are weighed.
const PER_NOTE: usize = 40;
/// How many decisions are listed when no matter is named.
const LATEST: usize = 15;

#[derive(Debug, Default, Serialize)]
pub struct Decisions {
    /// Newest first, superseded ones too.
    pub decisions: Vec<Point>,
    /// Rules, preferences and standing instructions that a new decision may go against.
    pub rules: Vec<Point>,
    /// Where it was discussed, the latest last.
    pub turns: Vec<Exchange>,
}

#[derive(Debug, Serialize)]
pub struct Recap {
    pub topic: Topic,
    /// Decisions, questions and insights, oldest first.
    pub line: Vec<Point>,
}

pub fn decisions(workspace: &Workspace, matter: &str) -> Result<Decisions> {
    Sources::read(workspace, |sources| {
        let mut found = weigh(sources, matter, closeness::RELATED)?;
        if found.decisions.is_empty()
            && let Some(topic) = super::find(sources, matter)?
        {
            found.decisions =
                line_of(&topic).into_iter().rev().filter(|point| point.role == Role::Decision).collect();
        }
        Ok(found)
    })
}

/// The latest written decisions on any matter.
pub fn latest(workspace: &Workspace) -> Result<Decisions> {
    let mut notes = Sources::read(workspace, |sources| {
        let mut notes = sources.index().items(&[Role::Decision], None, &Filter::default(), LATEST)?;
        notes.retain(|note| note.kind != Kind::Decision);
        for record in sources.newest(Filter { kinds: vec![Kind::Decision], ..Filter::default() }, LATEST)? {
            notes.push(with_own_statement(&record, "", fold::withdrawn_as(&record).is_some()));
        }
        Ok(notes)
    })?;
    notes.sort_by_key(|note| Reverse(note.date));
    let mut decisions = point::points(notes.iter());
    decisions.sort_by_key(|point| Reverse(point.date));
    decisions.truncate(LATEST);
    Ok(Decisions { decisions, ..Decisions::default() })
}

pub fn recap(workspace: &Workspace, name: &str) -> Result<Recap> {
    let topic = super::show(workspace, name)?;
    Ok(Recap { line: line_of(&topic), topic })
}

/// The topic's decisions, questions and insights, oldest first.
pub(crate) fn line_of(topic: &Topic) -> Vec<Point> {
    let line: Vec<_> = topic.points.iter().filter(|point| THOUGHTS.contains(&point.role)).cloned().collect();
    // Within a note, the order of writing is kept.
    let mut notes: Vec<_> = line.chunk_by(|a, b| a.note == b.note).map(<[Point]>::to_vec).collect();
    notes.iter_mut().filter(|points| points[0].kind == Kind::Ledger).for_each(|points| points.reverse());
    notes.into_iter().rev().flatten().map(|point| Point { origin: topic.origin.clone(), ..point }).collect()
}

/// The decisions, rules and turns that come as close to the matter as `least`.
pub(crate) fn weigh(sources: &Sources, matter: &str, least: f32) -> Result<Decisions> {
    let (workspace, terms, vector) = (sources.workspace, Terms::of(matter), sources.embed(matter));
    let mut related = sources.related(matter, vector.as_ref(), 8)?;
    let turns = talk::on(workspace, matter, &related, least);
    related.sort_by_key(|found| Reverse(found.hit.note.date));
    let mut bearing = Vec::new();
    let mut notes = Vec::new();
    for Related { hit, strength: of_note, .. } in &related {
        let note = with_own_statement(&hit.note, &hit.passage, hit.is_superseded);
        let is_weighed =
            |item: &&Item| matches!(item.role, Role::Constraint | Role::Decision | Role::Question);
        let items: Vec<_> = note.items.iter().filter(is_weighed).take(PER_NOTE).collect();
        for (item, own) in items.iter().zip(sources.item_vectors(hit, &items)?) {
            let cosine = vector.as_ref().zip(own).map(|(wanted, own)| ctx_embed::cosine(wanted, &own));
            let of_item = closeness::of_matter(&terms, &Terms::of(&item.text), cosine);
            // A handoff is about one thing, so its closeness speaks for its items.
            let is_backed = *of_note >= least && (item.id == note.id || of_item >= closeness::POSSIBLE);
            if of_item >= least || is_backed {
                bearing.push((item.id.clone(), (hit.origin != workspace.name()).then(|| hit.origin.clone())));
            }
        }
        notes.push(note);
    }
    let mut points = point::points(notes.iter());
    // What replaced a decision matters even if it is put in other words.
    let is_bearing = |point: &&Point| bearing.iter().any(|(id, _)| *id == point.id);
    let successors: Vec<_> =
        points.iter().filter(is_bearing).filter_map(|point| point.settled_by.clone()).collect();
    points.retain_mut(|point| {
        let found = bearing.iter().find(|(id, _)| *id == point.id);
        point.origin = found.and_then(|(_, origin)| origin.clone());
        found.is_some() || successors.contains(&point.id)
    });
    let is_rule = |point: &&Point| point.role == Role::Constraint && point.state == State::Open;
    let mut rules: Vec<_> = points.iter().filter(is_rule).cloned().collect();
    // A preference is short and often shares just one word with the question, as "never npm" does.
    for memory in memory::memories(workspace) {
        let own = Terms::of(&memory.text);
        let shared = terms.shared(&own);
        if shared > 0
            && 3 * shared >= terms.len().min(own.len())
            && !rules.iter().any(|rule| rule.id == memory.id)
        {
            let note = with_own_statement(&memory, &memory.text, false);
            rules.extend(note.items.iter().map(|item| Point::of(&note, item)));
        }
    }

    points.retain(|point| point.role == Role::Decision);
    Ok(Decisions { decisions: points, rules, turns })
}

/// A rule, a memory and a decision record are each one statement, whatever items they hold.
fn with_own_statement(note: &Note, passage: &str, is_superseded: bool) -> Note {
    let mut note = note.clone();
    let (role, text) = match note.kind {
        Kind::Memory => (Role::Constraint, passage),
        Kind::Rule => (Role::Constraint, note.title.as_str()),
        Kind::Decision => (Role::Decision, note.title.as_str()),
        _ => return note,
    };
    let chosen = note.items.iter().find(|item| item.role == Role::Decision).filter(|item| item.text != text);
    let text = chosen.map_or(text.to_owned(), |item| format!("{text}: {}", item.text));
    let state = if is_superseded { State::Superseded } else { State::Open };
    note.items = vec![Item { id: note.id.clone(), state, ..Item::new("", role, text) }];
    note
}

/// How a point is introduced in a line of thought.
pub fn verb(point: &Point) -> &'static str {
    match (point.role, point.state) {
        (Role::Decision, State::Open) => "Decided",
        (Role::Decision, _) if point.status.is_some() => "Not in force",
        (Role::Decision, _) => "Decided, since superseded",
        (Role::Question, State::Open) => "Open",
        (Role::Question, _) => "Asked, since answered",
        (Role::Failed, _) => "Failed",
        (Role::Worked, _) => "Worked",
        (Role::Next | Role::Now, _) => "Next",
        (Role::Blocker, _) => "Blocked by",
        (Role::Constraint, _) => "Rule",
        (Role::Goal, _) => "Goal",
        (Role::Done, _) => "Done",
        (Role::Learning, _) => "Learnt",
    }
}
