//! How Cursor's hooks behave.

use std::path::{Path, PathBuf};

use super::{Cursor, HOOKS_FILE};
use crate::base::client::Client;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::reply::{fields, printed};
use crate::capture::host::{Adapter, Habits, History, Payload, Reply, Rows, Start, Tool, Use};
use crate::store::journal::{Event, What};
use crate::{Env, Time};

impl Adapter for Cursor {
    fn habits(&self) -> Habits {
        Habits {
            shares_process: true,
            is_silent_after_compaction: true,
            leaves_consent_to_hooks: true,
            ..Habits::default()
        }
    }

    fn borrower(&self, _env: &Env, fields: &Object) -> Option<&'static str> {
        fields.get("cursor_version").string().map(|_| HOOKS_FILE)
    }

    fn normalise(&self, fields: &mut Object) {
        let names = [
            ("conversation_id", "session_id"),
            ("generation_id", "turn_id"),
            ("tool_output", "tool_response"),
            ("error_message", "error"),
            ("text", "last_assistant_message"),
        ];
        for (own, usual) in names {
            fields.alias(own, usual);
        }
        // A call that was refused or stopped has not failed.
        if fields.text("failure_type") == "permission_denied" || fields.get("is_interrupt").is_true() {
            fields.set("tool_name", Json::default());
        }
    }

    fn complete(&self, _env: &Env, payload: &mut Payload) {
        // The format of its transcripts is not documented.
        payload.transcript = None;
        // A user's hooks run in its own folder, and a command may run in any.
        let roots = payload.fields.get("workspace_roots").items();
        let roots: Vec<_> = roots.into_iter().filter_map(Json::string).map(PathBuf::from).collect();
        payload.cwd = roots.into_iter().next().or(payload.cwd.take());
        // It has no clear. A new chat in the same window is what takes its place.
        if payload.event_name.as_deref().is_some_and(|name| name.eq_ignore_ascii_case("sessionStart")) {
            payload.start = Start::Clear;
        }
    }

    fn intent(&self, payload: &Payload) -> Option<Use> {
        let is_shell = payload.event_name.as_deref() == Some("beforeShellExecution");
        is_shell.then(|| Use::Run(payload.fields.text("command").into_owned()))
    }

    fn tool_use(&self, tool: &Tool) -> Use {
        super::tool_use(tool)
    }

    fn tool_events(&self, tool: &Tool, cwd: &Path) -> Vec<What> {
        super::tool_events(tool, cwd)
    }

    /// Each event takes only its own fields, and only that before a shell command can ask.
    fn render(&self, reply: &Reply, event_name: &str) -> String {
        let held = |decision: &str| {
            let reason = || reply.ask.clone();
            let decision = reason().map(|_| decision.to_owned());
            fields([("permission", decision), ("user_message", reason()), ("agent_message", reason())])
        };
        let mut context = fields([("additional_context", reply.for_model())]);
        match event_name.to_ascii_lowercase().as_str() {
            "beforeshellexecution" => printed(held("ask")),
            "pretooluse" => printed(held("deny")),
            "sessionstart" | "posttooluse" => printed(context),
            "beforesubmitprompt" | "userpromptsubmit" if !context.is_empty() => {
                context.insert("continue".into(), true.into());
                printed(context)
            }
            _ => String::new(),
        }
    }

    fn client(&self, _env: &Env) -> Option<Client> {
        None
    }

    fn is_scripted(&self, _env: &Env, payload: &Payload) -> bool {
        payload.fields.get("is_background_agent").is_true()
    }

    fn rows(&self, _cwd: &Path, _skip_copied: bool) -> Box<dyn Rows> {
        Box::new(Cursor)
    }
}

impl Rows for Cursor {
    fn row(&mut self, _row: &Object, _at: Time, _events: &mut Vec<Event>) {}
}

impl History for Cursor {
    fn places(&self, _env: &Env) -> Vec<PathBuf> {
        Vec::new()
    }
}
