//! A window made small with no model: every word stays, and old tool traffic becomes a line for each call.

mod fade;
mod line;
mod part;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::Serialize;

use crate::capture::host::window::{CallPurpose, Sender, WindowMessage};
use part::{Part, Voice};

pub use line::{conversation_of_output, output_id};
pub use summary::{Summarised, summarise};

/// The latest calls keep their text, up to this share of the room.
const LATEST_PERCENT: usize = 3;
/// Old turns fade until the window is this full.
const FADE_PERCENT: usize = 35;

/// A message of the new window.
#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Placed {
    /// The message at this index, with all that goes with it.
    Kept {
        keep: usize,
    },
    Written(WindowMessage),
}

/// The tokens of the messages are estimates.
#[derive(Debug, Serialize)]
pub struct Compacted {
    pub messages: Vec<Placed>,
    pub before: usize,
    pub after: usize,
}

/// `room` is the tokens that the messages may have before the agent compacts.
pub fn compact(conversation: &str, messages: &[WindowMessage], room: usize) -> Compacted {
    let mut parts = part::split(messages);
    hold_turn_in_progress(&mut parts, messages);
    let (mut left, mut loaded) = (room / 100 * LATEST_PERCENT, HashSet::new());
    let mut is_latest = true;
    for part in parts.iter_mut().rev().filter(|part| !part.calls.is_empty()) {
        for (call, _) in
            part.calls.iter().filter(|(call, result)| call.purpose == CallPurpose::Load && !result.failed)
        {
            if loaded.insert((call.tool.clone(), call.input.clone())) {
                part.keeps_results = true;
            }
        }
        let source = &messages[part.source.clone()];
        let tokens = part.tokens(messages);
        is_latest &= part.keeps_results || tokens <= left;
        if part.keeps_results || (is_latest && source.iter().any(|message| message.unseen.has_image)) {
            part.keep_whole();
        }
        if is_latest {
            left = left.saturating_sub(part.tokens(messages));
        } else if !part.keeps_results {
            let has_image = source.iter().any(|message| message.unseen.has_image);
            part.calls
                .iter_mut()
                .for_each(|(call, result)| line::shorten(conversation, call, result, has_image));
            part.is_old = true;
        }
    }
    let mut parts = part::with_unseen_prompts(parts, messages);
    fade::to_fit(&mut parts, messages, room / 100 * FADE_PERCENT);
    Compacted {
        before: messages.iter().map(part::tokens).sum(),
        after: parts.iter().map(|part| part.tokens(messages)).sum(),
        messages: parts.iter().flat_map(|part| part.placed(messages)).collect(),
    }
}

/// The model has yet to read the last results, and the API wants the thinking that opened the turn and led to them.
fn hold_turn_in_progress(parts: &mut [Part], messages: &[WindowMessage]) {
    let start = parts.iter().rposition(|part| part.calls.is_empty()).map_or(0, |place| place + 1);
    let [first, ..] = &mut parts[start..] else { return };
    let is_thinking = |message: &WindowMessage| {
        message.role == Sender::Assistant && message.text.is_empty() && message.calls.is_empty()
    };
    first.keeps_own = first.voice == Voice::Agent && messages[first.source.clone()].iter().any(is_thinking);
    parts.last_mut().into_iter().for_each(Part::keep_whole);
}
