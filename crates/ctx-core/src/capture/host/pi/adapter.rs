//! How Pi's hooks, window and history behave.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Pi, transcript, window};
use crate::base::host::Host;
use crate::capture::host::json::Object;
use crate::capture::host::window::{PastCall, WindowMessage};
use crate::capture::host::{
    Adapter, Habits, History, Payload, Reply, Rows, Tool, TranscriptHead, Usage, Use, plugin,
};
use crate::store::journal::What;
use crate::store::thread::Meter;
use crate::{Env, Workspace};

impl Adapter for Pi {
    fn habits(&self) -> Habits {
        Habits { leaves_consent_to_hooks: true, ..Habits::default() }
    }

    fn tool_use(&self, tool: &Tool) -> Use {
        super::tool_use(tool)
    }

    fn tool_events(&self, tool: &Tool, cwd: &Path) -> Vec<What> {
        super::tool_events(tool, cwd)
    }

    fn render(&self, reply: &Reply, _event_name: &str) -> String {
        plugin::render(reply)
    }

    fn is_scripted(&self, _env: &Env, payload: &Payload) -> bool {
        plugin::is_scripted(payload)
    }

    fn origin(&self, row: &Object, _path: &Path) -> Option<TranscriptHead> {
        transcript::origin(row)
    }

    fn rows(&self, _cwd: &Path, skip_copied: bool) -> Box<dyn Rows> {
        Box::new(transcript::PiRows::new(skip_copied))
    }

    fn usage_in_payload(&self, payload: &Payload) -> Option<Usage> {
        plugin::usage(payload)
    }

    fn compact_window(&self, _workspace: &Workspace, payload: &Payload, _meter: &Meter) -> Option<u64> {
        plugin::compaction_point(payload)
    }
}

impl History for Pi {
    fn places(&self, env: &Env) -> Vec<PathBuf> {
        let named = env.agent.variable("PI_CODING_AGENT_SESSION_DIR").map(PathBuf::from);
        [env.home_of(Host::Pi).join("sessions")].into_iter().chain(named).collect()
    }

    fn complete_window(&self, _transcript: &Path, messages: &mut [WindowMessage]) {
        window::complete(messages);
    }

    fn find_call(&self, transcript: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Result<Option<PastCall>> {
        window::find_call(transcript, is_wanted)
    }
}
