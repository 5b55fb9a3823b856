//! Draws items from a digest, for a thread in which nobody wrote a note.

use ctx_text::prose::{self, Wording};
use ctx_text::{markdown, text};

use super::{Digest, Said, Turn, excerpt, outline, request};
use crate::Time;
use crate::store::journal::TodoStatus;
use crate::store::note::{Item, Role};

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
    // The user's come first, but not so many that the agent's are crowded out.
    let choices = latest_first(&digest.choices);
    let (latest, older) = choices.split_at(choices.len().min(4));
    let reported = without_restatements(latest_first(&digest.decisions));
    let (latest_reported, older_reported) = reported.split_at(reported.len().min(2));
    add(Role::Decision, [latest, latest_reported, older].concat());
    add(Role::Decision, from(&digest.plan, Role::Decision));
    add(Role::Decision, older_reported.to_vec());
    add(Role::Decision, from(&digest.summary, Role::Decision));
    add(Role::Failed, latest_first(&digest.dead_ends));
    add(Role::Done, todos(TodoStatus::Completed).into_iter().rev().filter(|todo| !is_check(todo)).collect());
    add(
        Role::Done,
        digest.commits.iter().rev().map(|commit| format!("Committed: {}", commit.text)).collect(),
    );
    items
}

/// An agent that debugs proposes the same fix turn after turn.
fn without_restatements(mut texts: Vec<String>) -> Vec<String> {
    let mut seen: Vec<Vec<String>> = Vec::new();
    texts.truncate(12);
    // An earlier "the fix is" has usually been overtaken by the latest.
    let mut fixes = 0;
    texts.retain(|text| {
        let is_fix = text.starts_with("The fix");
        fixes += usize::from(is_fix);
        !is_fix || fixes == 1
    });
    texts.retain(|text| {
        let terms = prose::subject_terms(text);
        let is_new = seen.iter().all(|known| terms.len() < 4 || prose::share_in(&terms, known) < 0.7);
        seen.push(terms);
        is_new
    });
    texts
}

/// "Run lint and tests" is on most lists, and says nothing once it is done.
fn is_check(todo: &str) -> bool {
    let wording = Wording::of(todo);
    wording.opens_with(&["run", "verify", "lint", "test and", "final"])
        && wording.has(&["test", "tests", "lint", "verification"])
}

/// The aim of the plan that the work began with, or else the first request that names a subject.
fn goal(digest: &Digest) -> Option<String> {
    let is_only_a_rule = |turn: &Turn| {
        turn.request.len() < 80 && digest.instructions.iter().any(|said| said.text == turn.request)
    };
    let names_subject = |turn: &&Turn| {
        !prose::is_bare(&turn.request)
            && (!request::is_chore(&turn.request) || request::is_question(&turn.request))
            && !is_only_a_rule(turn)
    };
    let asked = || digest.turns.iter().filter(|turn| !request::is_small_talk(&turn.request));
    let first = asked().find(names_subject).or_else(|| asked().find(|turn| !prose::is_bare(&turn.request)));
    let is_earlier = |said: &&Said| first.is_none_or(|turn| said.at < turn.at);
    let summarised = digest
        .summary
        .iter()
        .filter(is_earlier)
        .map(|summary| outline::points(&summary.text, Role::Goal).join(" "));
    // Talk that changed nothing only led up to the plan. A plan made later is one part of the work.
    let began_work = |plan: &&Said| {
        !digest.files.iter().any(|(path, edited)| !path.starts_with('/') && edited.first < plan.at)
    };
    let planned = digest
        .plan
        .iter()
        .filter(|plan| is_earlier(plan) || began_work(plan))
        .map(|plan| outline::aim(&plan.text));
    let goal = planned
        .chain(summarised)
        .chain(first.map(|turn| asked_for(digest, turn)))
        .find(|goal| !goal.is_empty())?;
    Some(text::clip_middle(&goal, 600).into_owned())
}

/// A request without its "You are an expert…", after the slash command that it follows up.
fn asked_for(digest: &Digest, turn: &Turn) -> String {
    let words = text::one_line(&turn.request);
    let persona = prose::split(&words)
        .next()
        .filter(|first| first.len() < words.len() && first.starts_with("You are a"));
    let words = words[persona.map_or(0, str::len)..].trim_start();
    // "Look at <link>" says what the work is about only together with what was found there.
    let (places, rest): (Vec<_>, Vec<_>) =
        words.split(' ').partition(|word| word.trim_start_matches('/').contains('/'));
    let is_pointer = !places.is_empty() && prose::subject_terms(&rest.join(" ")).len() < 2;
    let found = turn.outcome.as_ref().filter(|found| is_pointer && !found.is_empty());
    let words = found.map_or(words.to_owned(), |found| format!("{words} → {}", excerpt::opening(found, 260)));
    match digest.turns.first().filter(|first| first.at < turn.at && first.request.starts_with('/')) {
        Some(command) => format!("{}, then: {words}", text::one_line(&command.request)),
        None => words,
    }
}

/// From the latest source that still speaks for the present: the closing reply, a summary or the plan.
fn next_steps(digest: &Digest) -> Vec<String> {
    let last_request = last_task(digest);
    let sources =
        [&digest.reply, &digest.summary].into_iter().flatten().filter(|said| Some(said.at) >= last_request);
    let Some(latest) = sources.max_by_key(|said| said.at) else { return unticked_steps(digest) };
    // What a reply offered is settled once the user has answered.
    if latest.text.ends_with('?')
        && digest.turns.iter().any(|turn| turn.at > latest.at && turn.answering.is_some())
    {
        return unticked_steps(digest);
    }
    let mut steps = outline::points(&latest.text, Role::Next);
    steps.retain(|step| !step.ends_with('?'));
    if steps.is_empty() {
        let is_step = |sentence: &&str| {
            !sentence.ends_with([':', '?']) && sentence.len() > 15 && Wording::of(sentence).announces_next()
        };
        steps = prose::sentences(&latest.text)
            .into_iter()
            .filter(is_step)
            .map(|step| text::summary(&markdown::plain(step), 240))
            .collect();
    }
    if steps.is_empty() { unticked_steps(digest) } else { steps }
}

/// When the user last asked for something new. A nod, "commit this" or "write a handoff" leaves the next steps as they were.
fn last_task(digest: &Digest) -> Option<Time> {
    digest
        .turns
        .iter()
        .rfind(|turn| turn.answering.is_none() && !request::is_chore(&turn.request))
        .map(|turn| turn.at)
}

/// Most plans never tick a box, so an unticked one is open work only beside a ticked one.
fn unticked_steps(digest: &Digest) -> Vec<String> {
    let lines = digest
        .plan
        .iter()
        .flat_map(|plan| plan.text.lines())
        .map(|line| markdown::without_list_mark(line.trim()));
    let is_ticked = lines.clone().any(|line| line.starts_with("[x]") || line.starts_with("[X]"));
    lines
        .filter_map(|line| line.strip_prefix("[ ]"))
        .filter(|_| is_ticked)
        .map(|step| text::summary(step, 200))
        .collect()
}

/// What the agent asked in its last reply, if the user has not spoken since.
pub fn question(digest: &Digest) -> Option<String> {
    let reply = digest.reply.as_ref().filter(|reply| {
        digest
            .turns
            .iter()
            .all(|turn| turn.at <= reply.at || (turn.answering.is_none() && request::is_chore(&turn.request)))
    })?;
    prose::sentences(&reply.text)
        .into_iter()
        .rev()
        .take(2)
        .find(|sentence| sentence.ends_with('?'))
        .map(|question| text::summary(question, 240))
}
