//! What a hook says back, in the form that each agent accepts.

use serde_json::{Map, json};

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
}

impl Reply {
    /// Empty when there is nothing to say, which every agent accepts.
    pub fn render(&self, host: Host, event_name: &str) -> String {
        if let Some(instructions) = &self.summariser {
            return instructions.clone();
        }
        let mut budget = ctx_text::budget::Budget::new(CONTEXT_LIMIT);
        let context: Vec<_> =
            self.context.iter().filter(|piece| budget.take(piece.len() + 1)).map(String::as_str).collect();
        let (mut reply, mut specific) = (Map::new(), Map::new());
        if !context.is_empty() {
            specific.insert("additionalContext".into(), json!(context.join("\n")));
        }
        if let Some(reason) = &self.ask {
            // Codex cannot ask from a hook, so there the call is refused with the reason.
            let (target, decision_key, reason_key, decision) = match host {
                Host::Claude => (&mut specific, "permissionDecision", "permissionDecisionReason", "ask"),
                Host::Codex => (&mut specific, "permissionDecision", "permissionDecisionReason", "deny"),
                Host::Gemini => (&mut reply, "decision", "reason", "ask"),
            };
            target.extend([(decision_key.into(), json!(decision)), (reason_key.into(), json!(reason))]);
        }
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), json!(event_name));
            reply.insert("hookSpecificOutput".into(), specific.into());
        }
        if !self.notices.is_empty() {
            reply.insert(
                "systemMessage".into(),
                json!(format!("ctx: {}", ctx_text::text::summary(&self.notices.join(" · "), 700))),
            );
        }
        if reply.is_empty() { String::new() } else { json!(reply).to_string() }
    }
}
