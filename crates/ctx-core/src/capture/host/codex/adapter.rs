//! How Codex's hooks, window and history behave.

use std::path::{Path, PathBuf};

use super::{Codex, transcript};
use crate::base::client::Client;
use crate::base::host::Host;
use crate::capture::host::json::Object;
use crate::capture::host::{
    self, Adapter, Habits, History, Payload, Reply, Rows, Start, Tool, TranscriptHead, Usage, Use, launch,
};
use crate::store::journal::What;
use crate::{Env, Time};

impl Adapter for Codex {
    fn habits(&self) -> Habits {
        Habits { shares_process: true, withholds_summary: true, ..Habits::default() }
    }

    /// It cannot ask from a hook, so the call is refused with the reason.
    fn render(&self, reply: &Reply, event_name: &str) -> String {
        reply.nested(event_name, "deny")
    }

    fn client(&self, _env: &Env) -> Option<Client> {
        None
    }

    fn is_scripted(&self, _env: &Env, payload: &Payload) -> bool {
        // A rollout names only how it began.
        let head = || host::origin(payload.transcript.as_ref()?).ok()?;
        (payload.start() == Start::Fresh && head().is_some_and(|head| head.scripted))
            || launch::client_arguments().iter().any(|word| word == "exec")
    }

    /// It names the rollout that a rewind starts only at the next prompt, which may never come.
    fn later_transcripts(&self, path: &Path, session: &str, now: Time) -> Vec<PathBuf> {
        transcript::later_rollouts(path, session, now)
    }

    fn tool_use(&self, tool: &Tool) -> Use {
        super::tool_use(tool)
    }

    fn tool_events(&self, tool: &Tool, cwd: &Path) -> Vec<What> {
        super::tool_events(tool, cwd)
    }

    fn origin(&self, row: &Object, _path: &Path) -> Option<TranscriptHead> {
        transcript::origin(row)
    }

    fn rows(&self, cwd: &Path, _skip_copied: bool) -> Box<dyn Rows> {
        Box::new(transcript::CodexRows::new(cwd))
    }

    fn usage_marks(&self) -> &'static [&'static str] {
        &["\"token_count\"", "\"token_usage_record\"", "\"compacted\""]
    }

    fn usage_in_row(&self, row: &Object) -> Option<Usage> {
        transcript::usage(row)
    }

    fn known_points(&self) -> &'static [(u64, u64)] {
        &[(258_400, 244_800), (950_000, 900_000)]
    }
}

impl History for Codex {
    fn places(&self, env: &Env) -> Vec<PathBuf> {
        ["sessions", "archived_sessions"].map(|name| env.home_of(Host::Codex).join(name)).into()
    }
}
