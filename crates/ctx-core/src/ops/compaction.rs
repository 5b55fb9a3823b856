//! Decides whether ctx compacts a conversation, or leaves that to the agent.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::shim;
use crate::Env;
use crate::capture::host::window::WindowMessage;
use crate::store::savings::Savings;
use crate::store::thread::{Conversation, Held};
use crate::view::compaction::{self, Compacted, Summarised};

/// The most of the room that the result may fill.
const MOST_PERCENT: usize = 40;
/// An automatic compaction that frees less than this would come again at once.
const LEAST_SAVED_PERCENT: usize = 10;

ctx_text::named_enum!(CompactionTrigger, "trigger" {
    Manual = "manual",
    Auto = "auto",
    /// The agent would summarise ahead of time, and asks only whether it needs to.
    Ahead = "ahead",
});

#[derive(Debug, Deserialize)]
pub struct FullWindow {
    pub session: String,
    pub trigger: CompactionTrigger,
    /// What the user wants of a summary.
    #[serde(default)]
    pub instructions: String,
    /// The tokens at which the agent compacts.
    pub point: usize,
    /// The tokens of the system prompt and the tools.
    #[serde(default)]
    pub fixed: usize,
    pub messages: Vec<WindowMessage>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum CompactionAnswer<Form> {
    Done(Form),
    Declined { declined: &'static str },
}

/// Gives a new window.
pub fn compact(env: &Env, full: FullWindow) -> Result<CompactionAnswer<Compacted>> {
    decide(env, full, |conversation, messages, room| {
        let done = compaction::compact(conversation, messages, room);
        Attempt { before: done.before, after: done.after, is_empty: done.messages.is_empty(), done }
    })
}

/// Gives a text to stand for all of the messages.
pub fn summarise(env: &Env, full: FullWindow) -> Result<CompactionAnswer<Summarised>> {
    decide(env, full, |conversation, messages, room| {
        let done = compaction::summarise(conversation, messages, room);
        Attempt { before: done.before, after: done.after, is_empty: done.messages.is_empty(), done }
    })
}

/// A result, with the tokens before and after it.
struct Attempt<Form> {
    done: Form,
    before: usize,
    after: usize,
    is_empty: bool,
}

fn decide<Form>(
    env: &Env,
    mut full: FullWindow,
    attempt: fn(&str, &[WindowMessage], usize) -> Attempt<Form>,
) -> Result<CompactionAnswer<Form>> {
    let decline = |declined| Ok(CompactionAnswer::Declined { declined });
    let Some((workspace, conversation)) = shim::open(env, &full.session)? else {
        return decline("ctx is not recording this conversation");
    };
    if !workspace.config.instant_compaction {
        return decline("instant_compaction is off");
    }
    if !full.instructions.trim().is_empty() {
        return decline("the user gave instructions for a summary");
    }
    let Some(transcript) = conversation.transcript.path.as_ref().filter(|path| path.is_file()) else {
        return decline("there is no transcript to bring an output back from");
    };
    conversation.host.history().complete_window(transcript, &mut full.messages);
    let room = full.point.saturating_sub(full.fixed);
    let Attempt { done, before, after, is_empty } = attempt(&conversation.id, &full.messages, room);
    let saved = before.saturating_sub(after);
    if after > room / 100 * MOST_PERCENT {
        return decline("the result would fill too much of the room");
    }
    let is_futile = full.trigger != CompactionTrigger::Manual && saved * 100 < before * LEAST_SAVED_PERCENT;
    if is_empty || is_futile {
        return decline("there is too little to leave out");
    }
    if full.trigger != CompactionTrigger::Ahead {
        let mut conversation = Held::known(env, &conversation)?;
        conversation.instantly_saved = Some(saved as u64);
        conversation.save()?;
    }
    Ok(CompactionAnswer::Done(done))
}

/// Whether the compaction that has just ended was ctx's. It counts only now, since the agent may not have waited for it.
pub fn confirm(env: &Env, conversation: &mut Conversation) -> Result<bool> {
    let Some(saved) = conversation.instantly_saved.take() else { return Ok(false) };
    Savings::update(env, |savings| {
        savings.compactions += 1;
        savings.tokens_saved += saved;
        true
    })
}
