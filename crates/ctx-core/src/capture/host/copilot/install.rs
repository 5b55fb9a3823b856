//! What ctx puts in Copilot CLI's settings. They have no lasting rules for commands, so its hooks decide.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Copilot, HOOKS_FILE, transcript};
use crate::Env;
use crate::base::document::Document;
use crate::capture::host::install::{Hooks, HooksSwitch, Installer, Site, SlashCommand, Wanted};

impl Installer for Copilot {
    fn hooks(&self) -> Hooks {
        Hooks::Listed { file: HOOKS_FILE, events: include_str!("../../../../hooks/copilot.json") }
    }

    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>> {
        let server = site.server("mcpServers", json!({"type": "stdio", "tools": ["*"]}));
        Ok(vec![(servers_file(&site.folder, site.project), Wanted::Entries(vec![server]))])
    }

    fn fit_hook(&self, site: &Site, event: &str, group: &mut Value) -> Result<()> {
        if event == "permissionRequest" && !(site.has_namesake)()? {
            group["matcher"] = json!("bash|ctx/.*");
        }
        Ok(())
    }

    fn command_files(&self, command: &SlashCommand) -> Vec<(PathBuf, String)> {
        command.as_users_skill().into_iter().collect()
    }

    fn servers(&self, _env: &Env, folder: &Path, project: Option<&Path>) -> Vec<Value> {
        let files =
            project.map(|root| root.join(".mcp.json")).into_iter().chain([servers_file(folder, project)]);
        files.map(|path| Document::peek(&path)["mcpServers"]["ctx"].clone()).collect()
    }

    fn hooks_switch(&self) -> Option<HooksSwitch> {
        let files = &["copilot/settings.local.json", "copilot/settings.json", "settings.json", HOOKS_FILE];
        Some(HooksSwitch { files, setting: "disableAllHooks", off: true })
    }

    fn disguise(&self, payload: &mut Value) {
        if payload["hook_event_name"] != "sessionStart" {
            payload["source"] = Value::Null;
        } else if payload["source"] == "clear" {
            payload["source"] = json!("new");
        }
    }

    fn is_planning(&self, env: &Env) -> bool {
        let session = env.agent.variable("COPILOT_AGENT_SESSION_ID");
        session.is_some_and(|session| {
            transcript::is_planning(&transcript::folder(env).join(session).join(transcript::NAME))
        })
    }
}

fn servers_file(folder: &Path, project: Option<&Path>) -> PathBuf {
    folder.join(if project.is_some() { "mcp.json" } else { "mcp-config.json" })
}
