//! How Copilot CLI's hooks, window and history behave.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Copilot, HOOKS_FILE, transcript};
use crate::Env;
use crate::base::client::Client;
use crate::base::host::Host;
use crate::capture::host::json::Object;
use crate::capture::host::reply::{fields, printed};
use crate::capture::host::{
    self, Adapter, Habits, History, Payload, Reply, Rows, Start, Tool, TranscriptHead, Usage, Use, launch,
    permissions,
};
use crate::store::journal::{self, What};
use crate::store::thread::{Conversation, recent};

impl Adapter for Copilot {
    fn habits(&self) -> Habits {
        Habits { is_silent_after_compaction: true, leaves_consent_to_hooks: true, ..Habits::default() }
    }

    /// Only its hooks get the variable, and Claude Code dates no payload.
    fn borrower(&self, env: &Env, fields: &Object) -> Option<&'static str> {
        let is_sender =
            env.agent.variable("COPILOT_PROJECT_DIR").is_some() && !fields.get("timestamp").0.is_empty();
        is_sender.then_some(HOOKS_FILE)
    }

    fn normalise(&self, fields: &mut Object) {
        let names = [
            ("sessionId", "session_id"),
            ("agentId", "agent_id"),
            ("toolName", "tool_name"),
            ("toolArgs", "tool_input"),
            ("toolInput", "tool_input"),
        ];
        for (own, usual) in names {
            fields.alias(own, usual);
        }
        let results = [("toolResult", "textResultForLlm"), ("tool_result", "text_result_for_llm")];
        let mut texts = results.into_iter().map(|(result, text)| fields.get(result).get(text));
        if let Some(text) = texts.find(|text| !text.0.is_empty()) {
            fields.set("tool_response", text);
        }
    }

    fn complete(&self, env: &Env, payload: &mut Payload) {
        payload.key = transcript::hook_key(payload.fields.get("timestamp"));
        if payload.fields.text("hookName") == "permissionRequest" {
            payload.event_name = Some("PermissionRequest".into());
        } else if payload.fields.get("agentName").string().is_some() {
            payload.event_name = Some("SubagentStart".into());
        }
        let folder = |session: &str| transcript::folder(env).join(session);
        let latest = || recent::of_client(env, Client::parent()?).into_iter().next();
        let is_known = || Conversation::load(env, &journal::id(&payload.session)).is_some();
        match &*payload.fields.text("source") {
            // A clear is told from a start only by the process, which has had a conversation.
            "new" if latest().is_some() => payload.start = Start::Clear,
            "resume" if is_fork(&folder(&payload.session)) => payload.start = Start::Fork,
            // A subagent has a session of its own and no folder. Borrowed hooks are not told whose it is.
            "" if payload.from_subagent || !folder(&payload.session).exists() && !is_known() => {
                let parent = payload.fields.get("parentAgentId").string().filter(|id| folder(id).exists());
                if let Some(parent) = parent.or_else(|| Some(latest()?.session)) {
                    (payload.session, payload.from_subagent) = (parent, true);
                }
            }
            _ => {}
        }
        payload.transcript = Some(folder(&payload.session).join(transcript::NAME));
    }

    fn await_reply(&self, payload: &Payload) {
        if let (Some(path), Some(key)) = (&payload.transcript, &payload.key) {
            transcript::await_hook(path, key);
        }
    }

    fn tool_use(&self, tool: &Tool) -> Use {
        super::tool_use(tool)
    }

    fn tool_events(&self, tool: &Tool, cwd: &Path) -> Vec<What> {
        super::tool_events(tool, cwd)
    }

    /// A hook's approval would outrank the user's own `--deny-tool`, so with one it gives none.
    fn approves(&self, payload: &Payload) -> bool {
        let is_harmless = match payload.tool_use() {
            Use::Run(line) => permissions::is_harmless(&line),
            _ => {
                let name = payload.fields.text("tool_name");
                name.strip_prefix("ctx/").is_some_and(|tool| permissions::MCP_TOOLS.contains(&tool))
            }
        };
        is_harmless && !denies_ctx(&launch::client_arguments())
    }

    fn render(&self, reply: &Reply, _event_name: &str) -> String {
        let notice =
            reply.for_user().map(|line| format!("{}\n", json!({"type": "progress", "message": line})));
        let output = fields([
            ("additionalContext", reply.for_model()),
            ("permissionDecision", reply.ask.as_ref().map(|_| "ask".to_owned())),
            ("permissionDecisionReason", reply.ask.clone()),
            ("behavior", reply.approves.then(|| "allow".to_owned())),
        ]);
        notice.unwrap_or_default() + &printed(output)
    }

    fn is_scripted(&self, _env: &Env, _payload: &Payload) -> bool {
        launch::has_prompt_flag()
    }

    fn origin(&self, row: &Object, path: &Path) -> Option<TranscriptHead> {
        transcript::origin(row, path)
    }

    fn rows(&self, cwd: &Path, _skip_copied: bool) -> Box<dyn Rows> {
        Box::new(transcript::CopilotRows::new(cwd))
    }

    fn usage_marks(&self) -> &'static [&'static str] {
        &["\"session.usage_record\"", "\"session.compaction_complete\""]
    }

    fn usage_in_row(&self, row: &Object) -> Option<Usage> {
        transcript::usage(row)
    }

    /// Its window is the model's limit for a prompt. It starts to compact in the background at four fifths of that.
    fn point_in(&self, window: u64) -> u64 {
        window / 5 * 4
    }
}

impl History for Copilot {
    fn places(&self, env: &Env) -> Vec<PathBuf> {
        vec![transcript::folder(env)]
    }
}

fn is_fork(folder: &Path) -> bool {
    let head = host::origin(&folder.join(transcript::NAME)).ok().flatten();
    head.is_some_and(|head| head.host == Host::Copilot && head.forked_from.is_some())
}

/// Whether a `--deny-tool` names the whole shell, or anything of ctx's.
fn denies_ctx(arguments: &[String]) -> bool {
    let mut is_denial = false;
    let mut rules = arguments.iter().filter_map(|word| {
        if word.starts_with('-') {
            is_denial = word.starts_with("--deny-tool");
        }
        is_denial.then(|| word.trim_start_matches("--deny-tool").trim_start_matches('='))
    });
    rules.any(|rules| {
        rules
            .split(',')
            .any(|rule| rule.contains("ctx") || ["shell", "shell()", "shell(*)"].contains(&rule.trim()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_denial_is_found_in_any_form() {
        let denies = |line| denies_ctx(&shlex::split(line).unwrap());
        assert!(denies("copilot --deny-tool=shell") && denies("copilot --deny-tool write 'shell(ctx:*)'"));
        assert!(denies("copilot --deny-tool 'write, ctx(record)'"));
        assert!(!denies("copilot --deny-tool 'shell(git push)' --allow-tool shell -i ctx"));
    }
}
