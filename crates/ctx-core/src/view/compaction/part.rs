//! A window as a list of parts, each of which can be kept, written anew or left out without parting a call from its result.

use std::ops::Range;

use ctx_text::budget::estimate_tokens;
use serde_json::Value;

use super::Placed;
use crate::capture::host;
use crate::capture::host::window::{Sender, ToolCall, ToolResult, WindowMessage};

/// What the API adds around a message, and around a call or a result.
const MESSAGE_TOKENS: usize = 4;
const BLOCK_TOKENS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Voice {
    User,
    Agent,
    /// A notice or a summary that stands in the user's place.
    Machine,
}

/// A prompt, or one reply of the model with the results of its calls.
#[derive(Clone, Debug)]
pub struct Part {
    pub source: Range<usize>,
    pub voice: Voice,
    pub text: String,
    pub calls: Vec<(ToolCall, ToolResult)>,
    /// Whether the speaker's messages stay as the agent has them, and whether those with the results do.
    pub keeps_own: bool,
    pub keeps_results: bool,
    /// Its calls are down to a line each.
    pub is_old: bool,
}

pub fn split(messages: &[WindowMessage]) -> Vec<Part> {
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(first) = messages.get(start) {
        let is_prompt = first.role == Sender::User && first.results.is_empty();
        let source = start..start + if is_prompt { 1 } else { reply_length(&messages[start..]) };
        start = source.end;
        if !is_prompt {
            parts.push(Part::reply(source, messages));
        } else if !first.unseen.is_spent {
            let prompt = Part::prompt(&first.text);
            let voice = if first.notice { Voice::Machine } else { prompt.voice };
            parts.push(Part { source, voice, keeps_own: true, ..prompt });
        }
    }
    parts
}

/// How many messages the reply at the start takes. Results may come between the calls of one reply.
fn reply_length(messages: &[WindowMessage]) -> usize {
    let (mut awaited, mut has_results) = (0, false);
    let belongs = |message: &&WindowMessage| {
        let is_same = message.unseen.reply.is_some() && message.unseen.reply == messages[0].unseen.reply;
        let belongs = match message.role {
            Sender::Assistant => !has_results || awaited > 0 || is_same,
            Sender::User => !message.results.is_empty(),
        };
        awaited = (awaited + message.calls.len()).saturating_sub(message.results.len());
        has_results |= !message.results.is_empty();
        belongs
    };
    messages.iter().take_while(belongs).count()
}

/// What was said beside a result must outlive it, so it becomes a part of its own.
pub fn with_unseen_prompts(parts: Vec<Part>, messages: &[WindowMessage]) -> Vec<Part> {
    let mut all = Vec::new();
    for part in parts {
        let lost = messages[part.source.clone()].iter().filter(|message| !part.keeps(message));
        let prompts: Vec<_> = lost
            .flat_map(|message| {
                let beside = (message.role == Sender::User).then_some(&message.text);
                beside.into_iter().chain(&message.unseen.prompts)
            })
            .filter(|prompt| !prompt.trim().is_empty())
            .map(|prompt| Part::prompt(prompt))
            .collect();
        all.push(part);
        all.extend(prompts);
    }
    all
}

impl Part {
    fn prompt(text: &str) -> Self {
        Self {
            source: 0..0,
            voice: if host::request(text).is_some() { Voice::User } else { Voice::Machine },
            text: text.to_owned(),
            calls: Vec::new(),
            keeps_own: false,
            keeps_results: false,
            is_old: false,
        }
    }

    fn reply(source: Range<usize>, messages: &[WindowMessage]) -> Self {
        let own = &messages[source.clone()];
        let said =
            own.iter().filter(|message| message.role == Sender::Assistant && !message.text.trim().is_empty());
        let text = said.map(|message| message.text.as_str()).collect::<Vec<_>>().join("\n\n");
        let with_result = |call: &ToolCall| {
            let given = own.iter().flat_map(|message| &message.results).find(|result| result.id == call.id);
            let none = || ToolResult { id: call.id.clone(), text: "[no result]".to_owned(), failed: true };
            (call.clone(), given.cloned().unwrap_or_else(none))
        };
        let calls = own.iter().flat_map(|message| &message.calls).map(with_result).collect();
        Self { source, voice: Voice::Agent, text, calls, ..Self::prompt("") }
    }

    pub fn keep_whole(&mut self) {
        (self.keeps_own, self.keeps_results) = (true, true);
    }

    fn keeps(&self, message: &WindowMessage) -> bool {
        if message.results.is_empty() { self.keeps_own } else { self.keeps_results }
    }

    pub fn placed(&self, messages: &[WindowMessage]) -> Vec<Placed> {
        let kept = self.source.clone().filter(|index| self.keeps(&messages[*index]));
        let mut placed: Vec<_> = kept.map(|keep| Placed::Kept { keep }).collect();
        let (calls, results): (Vec<_>, Vec<_>) = self.calls.iter().cloned().unzip();
        let has_content = !self.text.is_empty() || !calls.is_empty();
        if has_content && !self.keeps_own {
            let role = if self.voice == Voice::Agent { Sender::Assistant } else { Sender::User };
            placed.push(Placed::Written(WindowMessage {
                role,
                text: self.text.clone(),
                calls,
                ..Default::default()
            }));
        }
        if !self.keeps_results && !results.is_empty() {
            placed.push(Placed::Written(WindowMessage { results, ..Default::default() }));
        }
        placed
    }

    pub fn tokens(&self, messages: &[WindowMessage]) -> usize {
        let of = |placed: &Placed| match placed {
            Placed::Kept { keep } => tokens(&messages[*keep]),
            Placed::Written(message) => tokens(message),
        };
        self.placed(messages).iter().map(of).sum()
    }
}

pub fn tokens(message: &WindowMessage) -> usize {
    let field = |(key, value): (&String, &Value)| {
        MESSAGE_TOKENS
            + estimate_tokens(key)
            + value.as_str().map_or_else(|| estimate_tokens(&value.to_string()), estimate_tokens)
    };
    let calls = message.calls.iter().map(|call| BLOCK_TOKENS + call.input.iter().map(field).sum::<usize>());
    let results = message.results.iter().map(|result| BLOCK_TOKENS + estimate_tokens(&result.text));
    MESSAGE_TOKENS
        + estimate_tokens(&message.text)
        + message.unseen.tokens
        + calls.chain(results).sum::<usize>()
}
