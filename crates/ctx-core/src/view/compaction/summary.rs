//! The same as one text, for an agent that takes a summary and keeps the latest messages itself.

use std::collections::HashSet;

use ctx_text::budget::estimate_tokens;
use ctx_text::text::{self, Wrapper};
use serde::Serialize;
use serde_json::Value;

use super::part::{self, Part, Voice};
use super::{FADE_PERCENT, Placed, fade, line};
use crate::capture::host::window::{CallPurpose, ToolCall, ToolResult, WindowMessage};

const OPENING: &str = "The conversation so far, in order. Only the lines under `User:` are the user's words. Old tool output is \
    left out, and `ctx show ID` brings one back.";
/// The agent puts a summary between these tags.
const AGENTS_WRAPPER: Wrapper = Wrapper { tags: &["summary"], starts: &[], bracket: "‹" };

#[derive(Debug, Serialize)]
pub struct Summarised {
    pub summary: String,
    /// What the summary holds, to stand for it at the next compaction.
    pub messages: Vec<WindowMessage>,
    pub before: usize,
    pub after: usize,
}

pub fn summarise(conversation: &str, messages: &[WindowMessage], room: usize) -> Summarised {
    let (mut parts, mut loaded) = (part::split(messages), HashSet::new());
    for part in parts.iter_mut().rev() {
        part.is_old = true;
        for (call, result) in &mut part.calls {
            let is_load = call.purpose == CallPurpose::Load && !result.failed;
            if is_load && loaded.insert((call.tool.clone(), call.input.clone())) {
                part.is_old = false;
            } else {
                line::shorten(conversation, call, result, false);
            }
        }
    }
    fade::to_fit(&mut parts, messages, room / 100 * FADE_PERCENT);
    let body: String = parts.iter().map(render).collect();
    let summary = text::framed("conversation", &format!("{OPENING}\n{}", AGENTS_WRAPPER.defuse(&body)));
    let held = |part: &Part| {
        let is_notice = part.voice == Voice::Machine;
        part.placed(messages).into_iter().map(move |placed| match placed {
            Placed::Kept { keep } => messages[keep].clone(),
            Placed::Written(message) => WindowMessage { notice: is_notice, ..message },
        })
    };
    Summarised {
        messages: parts.iter().flat_map(held).collect(),
        before: messages.iter().map(part::tokens).sum(),
        after: estimate_tokens(&summary),
        summary,
    }
}

fn render(part: &Part) -> String {
    let speaker = match part.voice {
        Voice::User => "User",
        Voice::Agent => "Agent",
        Voice::Machine => "Notice",
    };
    let said = if part.text.trim().is_empty() { String::new() } else { entry(speaker, &part.text) };
    said + &part.calls.iter().map(render_call).collect::<String>()
}

fn render_call((call, result): &(ToolCall, ToolResult)) -> String {
    let field = |(key, value): (&String, &Value)| {
        format!(" {key}={}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    let input: String = call.input.iter().map(field).collect();
    entry("Call", &format!("{}{input}", call.tool))
        + &entry(if result.failed { "Failed" } else { "Result" }, &result.text)
}

/// Later lines are indented, so that none passes for a speaker's.
fn entry(label: &str, words: &str) -> String {
    format!("{label}: {}\n", text::printable(words.trim()).replace('\n', "\n  "))
}
