//! Draws items from a digest, for a thread in which nobody wrote a note.

use super::prose::{self, Wording};
use super::{Digest, Said, Turn, outline};
use crate::journal::TodoStatus;
use crate::note::{Item, Role};
use crate::text;

/// Within a role, what matters most for carrying on comes first.
pub fn items(note_id: &str, digest: &Digest) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let mut add = |role, texts: Vec<String>| {
        for item in
            texts.into_iter().filter(|text| !text.is_empty()).map(|text| Item::new(note_id, role, text))
        {
            if !items
                .iter()
                .any(|known| known.id == item.id && (known.role == role || known.role == Role::Constraint))
            {
                items.push(item);
            }
        }
    };
    let latest_first = |list: &[Said]| list.iter().rev().map(|said| said.text.clone()).collect::<Vec<_>>();
    let todos = |status| {
        digest
            .todos
            .iter()
            .filter(|todo| todo.status == status)
            .map(|todo| text::summary(&todo.text, 200))
            .collect::<Vec<_>>()
    };
    let from = |source: &Option<Said>, role| {
        source.as_ref().map(|said| outline::points(&said.text, role)).unwrap_or_default()
    };

    add(Role::Goal, goal(digest).into_iter().collect());
    add(Role::Constraint, latest_first(&digest.instructions));
    add(Role::Constraint, from(&digest.plan, Role::Constraint));
    add(Role::Now, todos(TodoStatus::InProgress));
    add(Role::Next, todos(TodoStatus::Pending));
    add(Role::Next, next_steps(digest));
    add(Role::Question, question(digest).into_iter().collect());
    add(Role::Decision, latest_first(&digest.choices));
    add(Role::Decision, from(&digest.plan, Role::Decision));
    add(Role::Decision, latest_first(&digest.decisions));
    add(Role::Decision, from(&digest.summary, Role::Decision));
    add(Role::Failed, latest_first(&digest.dead_ends));
    add(Role::Done, todos(TodoStatus::Completed).into_iter().rev().collect());
    add(
        Role::Done,
        digest.commits.iter().rev().map(|commit| format!("Committed: {}", commit.text)).collect(),
    );
    items
}

/// The accepted plan's aim, or else the first request that names a subject.
fn goal(digest: &Digest) -> Option<String> {
    let names_subject = |turn: &&Turn| {
        let words = turn
            .request
            .strip_prefix('/')
            .map_or(turn.request.as_str(), |command| command.split_once(' ').unwrap_or_default().1);
        !prose::is_bare(&turn.request) && !prose::subject_terms(words).is_empty()
    };
    let first = digest
        .turns
        .iter()
        .find(names_subject)
        .or(digest.turns.iter().find(|turn| !prose::is_bare(&turn.request)));
    let is_earlier = |said: &&Said| first.is_none_or(|turn| said.at < turn.at);
    let summarised = digest
        .summary
        .iter()
        .filter(is_earlier)
        .map(|summary| outline::points(&summary.text, Role::Goal).join(" "));
    let planned = digest.plan.iter().filter(is_earlier).map(|plan| outline::aim(&plan.text));
    let goal = planned
        .chain(summarised)
        .chain(first.map(|turn| text::one_line(&turn.request)))
        .find(|goal| !goal.is_empty())?;
    Some(text::clip_middle(&goal, 600).into_owned())
}

/// From the latest source that still speaks for the present: the closing reply, a summary or the plan.
fn next_steps(digest: &Digest) -> Vec<String> {
    let last_request = digest.turns.iter().rev().find(|turn| turn.answering.is_none()).map(|turn| turn.at);
    let sources =
        [&digest.reply, &digest.summary].into_iter().flatten().filter(|said| Some(said.at) >= last_request);
    let Some(latest) = sources.max_by_key(|said| said.at) else { return unticked_steps(digest) };
    let mut steps = outline::points(&latest.text, Role::Next);
    if steps.is_empty() {
        let is_step = |sentence: &&str| {
            !sentence.ends_with([':', '?']) && sentence.len() > 15 && Wording::of(sentence).announces_next()
        };
        steps = prose::sentences(&latest.text)
            .into_iter()
            .filter(is_step)
            .map(|step| text::summary(&step.replace("**", ""), 240))
            .collect();
    }
    if steps.is_empty() { unticked_steps(digest) } else { steps }
}

/// Most plans never tick a box, so an unticked one is open work only beside a ticked one.
fn unticked_steps(digest: &Digest) -> Vec<String> {
    let lines = digest
        .plan
        .iter()
        .flat_map(|plan| plan.text.lines())
        .map(|line| prose::without_list_mark(line.trim()));
    let is_ticked = lines.clone().any(|line| line.starts_with("[x]") || line.starts_with("[X]"));
    lines
        .filter_map(|line| line.strip_prefix("[ ]"))
        .filter(|_| is_ticked)
        .map(|step| text::summary(step, 200))
        .collect()
}

/// What the agent asked in its last reply, if the user has not spoken since.
fn question(digest: &Digest) -> Option<String> {
    let reply =
        digest.reply.as_ref().filter(|reply| digest.turns.last().is_none_or(|turn| turn.at <= reply.at))?;
    prose::sentences(&reply.text)
        .into_iter()
        .rev()
        .take(2)
        .find(|sentence| sentence.ends_with('?'))
        .map(|question| text::summary(question, 240))
}
