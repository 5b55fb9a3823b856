//! How Gemini CLI's hooks, window and history behave.

use std::path::Path;

use serde_json::json;

use super::{Gemini, transcript};
use crate::Env;
use crate::capture::host::json::Object;
use crate::capture::host::reply::{fields, printed};
use crate::capture::host::{Adapter, Habits, Payload, Reply, Rows, Tool, TranscriptHead, Usage, Use, launch};
use crate::store::journal::What;

impl Adapter for Gemini {
    fn habits(&self) -> Habits {
        Habits {
            is_deaf_at_clear: true,
            is_silent_after_compaction: true,
            has_false_compactions: true,
            hooks_suffice: true,
            jobs_are_processes: true,
            ..Habits::default()
        }
    }

    fn render(&self, reply: &Reply, event_name: &str) -> String {
        let mut output = fields([
            ("decision", reply.ask.as_ref().map(|_| "ask".to_owned())),
            ("reason", reply.ask.clone()),
            ("systemMessage", reply.for_user()),
        ]);
        if let Some(context) = reply.for_model() {
            let specific = json!({"additionalContext": context, "hookEventName": event_name});
            output.insert("hookSpecificOutput".into(), specific);
        }
        printed(output)
    }

    fn is_scripted(&self, _env: &Env, _payload: &Payload) -> bool {
        launch::has_prompt_flag()
    }

    fn tool_use(&self, tool: &Tool) -> Use {
        super::tool_use(tool)
    }

    fn tool_events(&self, tool: &Tool, _cwd: &Path) -> Vec<What> {
        super::tool_events(tool)
    }

    fn origin(&self, row: &Object, path: &Path) -> Option<TranscriptHead> {
        transcript::origin(row, path)
    }

    fn rows(&self, _cwd: &Path, _skip_copied: bool) -> Box<dyn Rows> {
        Box::new(transcript::GeminiRows::default())
    }

    fn usage_marks(&self) -> &'static [&'static str] {
        &["\"tokens\":"]
    }

    fn usage_in_row(&self, row: &Object) -> Option<Usage> {
        transcript::usage(row)
    }

    fn known_points(&self) -> &'static [(u64, u64)] {
        &[(1_048_576, 524_288), (1_048_576, 1_000_000)]
    }
}
