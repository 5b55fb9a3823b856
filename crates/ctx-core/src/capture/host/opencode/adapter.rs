//! How OpenCode's hooks and window behave.

use std::path::Path;

use super::OpenCode;
use super::rows::OpenCodeRows;
use crate::capture::host::{Adapter, Habits, Payload, Reply, Rows, Tool, Usage, Use, plugin};
use crate::store::journal::What;
use crate::store::thread::Meter;
use crate::{Env, Workspace};

impl Adapter for OpenCode {
    fn habits(&self) -> Habits {
        Habits { takes_summary_instructions: true, ..Habits::default() }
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

    fn rows(&self, _cwd: &Path, skip_copied: bool) -> Box<dyn Rows> {
        Box::new(OpenCodeRows::new(skip_copied))
    }

    fn usage_in_payload(&self, payload: &Payload) -> Option<Usage> {
        plugin::usage(payload)
    }

    /// The plug-in learns a model's limits only at the first request.
    fn compact_window(&self, _workspace: &Workspace, payload: &Payload, meter: &Meter) -> Option<u64> {
        plugin::compaction_point(payload).or(meter.compact_window)
    }
}
