//! The brief for coming back to a topic: its state, then the brief of its latest work.

use anyhow::Result;
use ctx_text::budget::{self, Section};

use super::Topic;
use crate::Workspace;
use crate::state::point::Point;
use crate::state::standing::Standing;
use crate::store::note::{Kind, Role, State};
use crate::store::thread::Thread;
use crate::view::brief;

/// At most `tokens`, not yet framed.
pub fn brief(workspace: &Workspace, topic: &Topic, tokens: usize) -> Result<String> {
    let (latest, resume) = latest_brief(workspace, topic, tokens)?;
    let is_told = |point: &&Point| latest.contains(&point.text[..point.text.floor_char_boundary(60)]);
    let list = |heading: &str, points: &mut dyn Iterator<Item = &Point>, rank: u32| {
        let lines =
            points.filter(|point| !is_told(point)).take(8).map(|point| format!("- {}", point.line(200)));
        Section::new(heading, (rank..).step_by(6).zip(lines))
    };
    let headline = format!("Back to the topic {}.", topic.headline(workspace.env.now()));

    let inner = latest.lines().filter(|line| !line.starts_with("<ctx-") && !line.starts_with("</ctx-"));
    let sections = [
        Section::new("", [(0, headline)]),
        Section::new("", inner.map(|line| (1, line.to_owned()))),
        list("Next, from earlier notes:", &mut topic.next_step.iter(), 5),
        list("Still open from earlier notes:", &mut topic.open_questions.iter(), 8),
        list("Decided earlier:", &mut topic.decisions.iter(), 8),
        list("Earlier dead ends:", &mut topic.with_role(Role::Failed), 14),
        list("Last insight:", &mut topic.last_insight.iter().filter(|point| point.role != Role::Failed), 12),
        Section::new(
            "Notes:",
            (10..).step_by(10).zip(topic.notes.iter().take(5).map(|note| format!("- {}", note.line()))),
        ),
        Section::new("", resume.map(|id| (0, format!("To carry it on, run `ctx resume {id}`.")))),
    ];
    Ok(budget::fit(&sections, tokens, budget::estimate_tokens))
}

/// The brief of the latest thread or note, and the id by which to resume it.
fn latest_brief(workspace: &Workspace, topic: &Topic, tokens: usize) -> Result<(String, Option<String>)> {
    // Another project's work cannot be checked against this repository, nor carried on in it.
    let Some(note) = topic.latest.as_ref().filter(|_| topic.origin.is_none()) else {
        return Ok(Default::default());
    };
    let is_stored = |id: &&String| note.kind != Kind::Handoff && crate::base::ids::is_own(id);
    let thread = note.thread.as_ref().filter(is_stored).map(|id| Thread::load(workspace, id)).transpose()?;
    if let Some(thread) = thread.flatten() {
        let standing = Standing::of(workspace, &thread)?;
        let audience = brief::Audience { limit: (tokens * 2).max(400), ..Default::default() };
        return Ok((brief::full(workspace, &standing, audience), Some(thread.id)));
    }
    let mut note = note.clone();
    let is_settled = |id: &str| topic.points.iter().any(|point| point.id == id && point.state != State::Open);
    note.items.retain(|item| item.role == Role::Done || !is_settled(&item.id));
    Ok((brief::of_note(workspace, &note), Some(note.id)))
}
