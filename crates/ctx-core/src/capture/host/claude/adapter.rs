//! How Claude Code's hooks, window and history behave.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Claude, transcript, window};
use crate::base::client::Client;
use crate::base::env::Agent;
use crate::base::files;
use crate::base::host::Host;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::window::{PastCall, WindowMessage};
use crate::capture::host::{Adapter, Habits, History, Payload, Rows, Tool, TranscriptHead, Usage, Use};
use crate::store::journal::What;
use crate::store::thread::Meter;
use crate::{Env, Workspace};

/// What it keeps free below its `autoCompactWindow`.
const RESERVE: u64 = 33_000;
const LARGEST_WINDOW: u64 = 1_000_000;

impl Adapter for Claude {
    fn habits(&self) -> Habits {
        Habits {
            takes_summary_instructions: true,
            marks_scripted_rows: true,
            files_transcripts_by_folder: true,
            ..Habits::default()
        }
    }

    fn client(&self, env: &Env) -> Option<Client> {
        env.agent.pid.map_or_else(Client::parent, Client::with_pid)
    }

    fn is_scripted(&self, env: &Env, _payload: &Payload) -> bool {
        is_scripted(&env.agent)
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

    fn rows(&self, _cwd: &Path, skip_copied: bool) -> Box<dyn Rows> {
        Box::new(transcript::ClaudeRows::new(skip_copied))
    }

    fn usage_marks(&self) -> &'static [&'static str] {
        &["\"usage\":", "\"compact_boundary\""]
    }

    fn usage_in_row(&self, row: &Object) -> Option<Usage> {
        transcript::usage(row)
    }

    fn known_points(&self) -> &'static [(u64, u64)] {
        &[(200_000, 167_000), (1_000_000, 367_000), (1_000_000, 967_000)]
    }

    fn point_in(&self, window: u64) -> u64 {
        window.saturating_sub(RESERVE).max(window / 2)
    }

    fn window(&self, meter: &Meter) -> Option<u64> {
        let is_largest = meter.model.as_ref().is_some_and(|model| model.to_lowercase().ends_with("[1m]"));
        meter.window.or(is_largest.then_some(LARGEST_WINDOW))
    }

    /// Each setting comes from the nearest file that has it.
    fn compact_window(&self, workspace: &Workspace, _payload: &Payload, meter: &Meter) -> Option<u64> {
        let project = workspace.env.agent.project_dir.as_ref().unwrap_or(&workspace.root).join(".claude");
        let paths = [
            project.join("settings.local.json"),
            project.join("settings.json"),
            workspace.env.home_of(Host::Claude).join("settings.json"),
        ];
        let texts: Vec<_> = paths.iter().filter_map(|path| files::read_text(path).ok()?).collect();
        let layers: Vec<_> = texts.iter().map(|text| Json(text.trim())).collect();
        let setting = |keys: &[&str]| {
            let mut values = layers.iter().map(|layer| keys.iter().fold(*layer, |value, key| value.get(key)));
            values.find(|value| !value.0.is_empty())
        };
        if setting(&["autoCompactEnabled"]).is_some_and(|enabled| enabled.0 == "false") {
            // The room then ends with the model's own window.
            return meter.window.or(Some(LARGEST_WINDOW));
        }
        let model = meter.model.as_deref().unwrap_or_default();
        let of_model = |model| setting(&["modelSettings", model, "autoCompactWindow"]);
        let set = || {
            of_model(model).or(of_model(model.trim_end_matches("[1m]"))).or(setting(&["autoCompactWindow"]))
        };
        given_window(&workspace.env.agent).or_else(|| set()?.number())
    }

    fn set_point(&self, meter: &Meter) -> Option<u64> {
        let set = meter.compact_window?;
        Some(set.min(self.window(meter).unwrap_or(set)).saturating_sub(RESERVE).max(RESERVE))
    }
}

impl History for Claude {
    fn places(&self, env: &Env) -> Vec<PathBuf> {
        vec![env.home_of(Host::Claude).join("projects")]
    }

    fn complete_window(&self, transcript: &Path, messages: &mut [WindowMessage]) {
        window::complete(transcript, messages);
    }

    fn find_call(&self, transcript: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Result<Option<PastCall>> {
        window::find_call(transcript, is_wanted)
    }
}

/// An IDE or the desktop app drives Claude Code as a script does, but for somebody who types.
fn is_scripted(agent: &Agent) -> bool {
    let entrypoint = agent.variable("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default();
    let has_window = ["vscode", "jetbrains", "desktop"].iter().any(|host| entrypoint.contains(host));
    entrypoint == "sdk-cli" || (agent.variable("CLAUDE_CODE_SESSION_ATTENDED") == Some("0") && !has_window)
}

fn given_window(agent: &Agent) -> Option<u64> {
    agent.variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW")?.trim().parse().ok().filter(|tokens| *tokens > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(vars: &[(&str, &str)]) -> Agent {
        let vars = [vars, &[("HOME", "/home/dev")]].concat();
        let lookup = |name: &str| vars.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Env::new("/".into(), "ctx".into(), lookup).unwrap().agent
    }

    #[test]
    fn a_script_is_told_from_somebody_who_types() {
        let cases = [("sdk-cli", "1", true), ("sdk-ts", "0", true), ("", "0", true), ("cli", "1", false)];
        let hosted = [("claude-vscode", "0", false), ("claude-desktop", "0", false), ("", "", false)];
        for (entrypoint, attended, scripted) in cases.into_iter().chain(hosted) {
            let vars = [("CLAUDE_CODE_ENTRYPOINT", entrypoint), ("CLAUDE_CODE_SESSION_ATTENDED", attended)];
            assert_eq!(is_scripted(&agent(&vars)), scripted, "{vars:?}");
        }
    }

    #[test]
    fn the_compaction_window_is_a_number_of_tokens() {
        let window = |value| given_window(&agent(&[("CLAUDE_CODE_AUTO_COMPACT_WINDOW", value)]));
        assert_eq!(["150000", "0", "auto"].map(window), [Some(150_000), None, None]);
    }
}
