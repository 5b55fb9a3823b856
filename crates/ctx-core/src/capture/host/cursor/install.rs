//! What ctx puts in Cursor's settings.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::{Cursor, HOOKS_FILE};
use crate::capture::host::install::{Hooks, Installer, Site, SlashCommand, Wanted};

impl Installer for Cursor {
    fn hooks(&self) -> Hooks {
        Hooks::Listed { file: HOOKS_FILE, events: include_str!("../../../../hooks/cursor.json") }
    }

    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>> {
        // It does not start a server in the workspace's folder.
        let args = json!(["mcp", "--folder", "${workspaceFolder}"]);
        let server = site.server("mcpServers", json!({"type": "stdio", "args": args}));
        Ok(vec![(site.folder.join("mcp.json"), Wanted::Entries(vec![server]))])
    }

    fn command_files(&self, command: &SlashCommand) -> Vec<(PathBuf, String)> {
        command.as_users_skill().into_iter().collect()
    }
}
