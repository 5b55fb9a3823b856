//! What a hook says back, in the form that each agent accepts.

use serde_json::{Map, Value, json};

use crate::base::host::Host;

/// Claude Code takes 10,000 UTF-16 units from a hook and Codex as many bytes, so bytes are safe for both.
const CONTEXT_LIMIT: usize = 9_900;

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// For the model, most important first.
    pub context: Vec<String>,
    /// For the user; they share one line.
    pub notices: Vec<String>,
    /// For the model that writes a compaction's summary.
    pub summariser: Option<String>,
    /// Why the user must agree before this tool call runs.
    pub ask: Option<String>,
    /// The call may run unasked.
    pub approves: bool,
}

impl Reply {
    /// Empty when there is nothing to say, which every agent accepts.
    pub fn render(&self, host: Host, event_name: &str) -> String {
        host.adapter().render(self, event_name)
    }

    /// The pieces for the model that fit, as one text.
    pub(super) fn for_model(&self) -> Option<String> {
        let mut budget = ctx_text::budget::Budget::new(CONTEXT_LIMIT);
        let pieces: Vec<_> =
            self.context.iter().filter(|piece| budget.take(piece.len() + 1)).map(String::as_str).collect();
        (!pieces.is_empty()).then(|| pieces.join("\n"))
    }

    pub(super) fn for_user(&self) -> Option<String> {
        let line = ctx_text::text::summary(&self.notices.join(" · "), 700);
        (!self.notices.is_empty()).then(|| format!("ctx: {line}"))
    }

    /// The usual form, around `hookSpecificOutput`. `decision` is the agent's word for holding up a call.
    pub(super) fn nested(&self, event_name: &str, decision: &str) -> String {
        if let Some(instructions) = &self.summariser {
            return instructions.clone();
        }
        let mut specific = fields([
            ("additionalContext", self.for_model()),
            ("permissionDecision", self.ask.as_ref().map(|_| decision.to_owned())),
            ("permissionDecisionReason", self.ask.clone()),
        ]);
        let mut reply = Map::new();
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), json!(event_name));
            reply.insert("hookSpecificOutput".into(), specific.into());
        }
        reply.extend(fields([("systemMessage", self.for_user())]));
        printed(reply)
    }
}

/// Those that have a value. Agents drop a whole reply for one null.
pub(super) fn fields<const N: usize>(fields: [(&str, Option<String>); N]) -> Map<String, Value> {
    fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))).collect()
}

pub(super) fn printed(reply: Map<String, Value>) -> String {
    if reply.is_empty() { String::new() } else { Value::Object(reply).to_string() }
}
