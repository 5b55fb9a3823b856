//! The scribe: when to ask the agent's own model where the work stands, and what becomes of its answer.

mod answer;

use std::ops::ControlFlow;

use anyhow::Result;
use chrono::TimeDelta;
use ctx_text::redact::PRIVATE;
use ctx_text::text;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{shim, threads};
use crate::base::lines;
use crate::state::standing::Standing;
use crate::store::note::Item;
use crate::store::savings::{Savings, Spent};
use crate::store::thread::{Conversation, Held, Thread};
use crate::store::tombstone::ErasedStrings;
use crate::store::{journal, off};
use crate::{Env, Time, Workspace};

const PROMPT: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/scribe-question.txt"));
const PAUSE: TimeDelta = TimeDelta::minutes(10);
/// A later answer may no longer be true.
const PATIENCE: TimeDelta = TimeDelta::minutes(2);
/// Much work is so many edits since the last question, or a turn this long.
const MANY_EDITS: u32 = 5;
const LONG_TURN_SECONDS: f64 = 180.0;
/// How many written lines the question quotes, and how much of each.
const QUOTED_LINES: usize = 40;
const QUOTED_LINE: usize = 300;

#[derive(Debug, Deserialize)]
pub struct TurnEnd {
    pub session: String,
    /// Whether the model's prompt cache still holds the conversation.
    pub warm: bool,
    #[serde(default)]
    pub seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct ScribeQuestion {
    pub prompt: String,
    /// It comes back with the answer.
    pub ticket: Ticket,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ticket {
    thread: String,
    asked: Time,
}

#[derive(Debug, Deserialize)]
pub struct ScribeAnswer {
    pub session: String,
    pub ticket: Ticket,
    #[serde(default)]
    pub text: String,
    #[serde(default)]
    pub tokens: Spent,
}

/// The question, if one is due. It counts against the limits from now on, whatever becomes of it.
pub fn ask(env: &Env, turn: &TurnEnd) -> Result<Option<ScribeQuestion>> {
    let Some((workspace, conversation, thread)) = open(env, &turn.session)? else { return Ok(None) };
    let (now, limit) = (env.now(), workspace.config.scribe_daily_limit);
    if !turn.warm || !is_allowed(&Savings::load(env), now, limit) {
        return Ok(None);
    }
    let standing = Standing::of(&workspace, &thread)?;
    let since = conversation.scribe_asked.unwrap_or(conversation.started);
    let edits: u32 =
        standing.digest.turns().iter().filter(|turn| turn.at >= since).map(|turn| turn.edits).sum();
    let has_committed = standing.digest.commits.iter().any(|commit| commit.at >= since);
    if !(has_committed || edits >= MANY_EDITS || turn.seconds >= LONG_TURN_SECONDS)
        || has_private_words(&workspace, &conversation)?
    {
        return Ok(None);
    }
    let is_first = Savings::update(env, |savings| {
        let is_allowed = is_allowed(savings, now, limit);
        if is_allowed {
            savings.scribe_asked.retain(|asked| now - *asked < TimeDelta::days(1));
            savings.scribe_asked.push(now);
            savings.scribe_questions += 1;
        }
        is_allowed
    })?;
    if !is_first {
        return Ok(None);
    }
    let mut conversation = Held::known(env, &conversation)?;
    conversation.scribe_asked = Some(now);
    conversation.save()?;
    Ok(Some(ScribeQuestion { prompt: prompt(&standing), ticket: Ticket { thread: thread.id, asked: now } }))
}

/// Whether the answer was written down.
pub fn take_answer(env: &Env, ScribeAnswer { session, ticket, text, tokens }: ScribeAnswer) -> Result<bool> {
    Savings::update(env, |savings| savings.scribe_tokens.add(tokens))?;
    let Some((workspace, conversation, thread)) = open(env, &session)? else { return Ok(false) };
    let is_awaited = thread.id == ticket.thread
        && conversation.scribe_asked == Some(ticket.asked)
        && env.now() - ticket.asked <= PATIENCE;
    match answer::lines(&text) {
        Some(mut lines) if is_awaited => {
            ErasedStrings::load(env)?.erase_from(lines.iter_mut().map(|(_, words)| words));
            threads::write_scribed(&workspace, &thread, &lines).map(|()| true)
        }
        _ => Ok(false),
    }
}

/// The model would retell what was said while ctx was off, so such a conversation has no scribe.
fn open(env: &Env, session: &str) -> Result<Option<(Workspace, Conversation, Thread)>> {
    let Some((workspace, conversation)) = shim::open(env, session)? else { return Ok(None) };
    if !workspace.config.scribe
        || !conversation.joined
        || conversation.scripted_run
        || off::has_missed(env, &conversation.id)?
    {
        return Ok(None);
    }
    let thread = conversation.thread.as_ref().map(|id| Thread::load(&workspace, id)).transpose()?.flatten();
    Ok(thread.filter(|thread| thread.done.is_none()).map(|thread| (workspace, conversation, thread)))
}

/// A question dated after `now` was asked before the clock was set back.
fn is_allowed(savings: &Savings, now: Time, daily_limit: usize) -> bool {
    let within = |span| savings.scribe_asked.iter().filter(|asked| (now - **asked).abs() < span).count();
    within(PAUSE) == 0 && within(TimeDelta::days(1)) < daily_limit
}

/// The model has seen them, and could retell them in words that no redaction would know.
fn has_private_words(workspace: &Workspace, conversation: &Conversation) -> Result<bool> {
    let mut found = false;
    for id in [&conversation.id].into_iter().chain(&conversation.forked_from) {
        let path = journal::path(workspace, id);
        if path.exists() {
            lines::forward(&path, 0, |line| {
                found |= memmem::find(line.unwrap_or_default(), PRIVATE.as_bytes()).is_some();
                if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
    }
    Ok(found)
}

fn prompt(standing: &Standing) -> String {
    let (own, others): (Vec<_>, Vec<_>) = standing.written.iter().partition(|item| item.is_scribed());
    let list = |heading: &str, items: &[&Item]| {
        let line = |item: &&Item| format!("\n- {}: {}", item.role, text::summary(&item.text, QUOTED_LINE));
        let lines: String = items[items.len().saturating_sub(QUOTED_LINES)..].iter().map(line).collect();
        if lines.is_empty() {
            lines
        } else {
            format!("\n{}\n", text::framed("notes", &format!("{heading}{lines}")))
        }
    };
    PROMPT.to_owned()
        + &list("Your earlier notes. Your answer replaces them, so repeat those that still hold:", &own)
        + &list("Notes that stay whatever you answer. Do not repeat them in your lists:", &others)
}
