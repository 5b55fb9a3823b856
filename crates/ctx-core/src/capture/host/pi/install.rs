//! What ctx puts in Pi's folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::Pi;
use crate::Env;
use crate::capture::host::install::{
    Hooks, INSTANT_COMPACTION, Installer, Obstacle, Registered, Site, SlashCommand, Wanted, bridge,
};

const EXTENSION: &str = "extensions/ctx.ts";

impl Installer for Pi {
    fn hooks(&self) -> Hooks {
        Hooks::OwnFile { file: EXTENSION }
    }

    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>> {
        Ok(bridge::files(site, EXTENSION, include_str!("../../../../hooks/pi.ts").to_owned()))
    }

    fn command_files(&self, command: &SlashCommand) -> Vec<(PathBuf, String)> {
        vec![(format!("prompts/{}.md", command.name).into(), command.as_template())]
    }

    fn obstacle(&self, _env: &Env, folder: &Path, _hooks: &[Registered]) -> Option<Obstacle> {
        bridge::obstacle(&folder.join(EXTENSION))
    }

    fn fallback_instructions(&self) -> Option<&'static str> {
        Some("CLAUDE.md")
    }

    fn disguise(&self, payload: &mut Value) {
        payload["tool_name"] = json!("bash");
    }

    fn offers(&self) -> &'static [(&'static str, &'static str)] {
        &[INSTANT_COMPACTION]
    }
}
