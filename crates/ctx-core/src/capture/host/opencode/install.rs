//! What ctx puts in OpenCode's folder. The plug-in adds the permissions and the MCP server as it loads, so none of
//! the user's files is changed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::OpenCode;
use crate::Env;
use crate::capture::host::install::{
    Hooks, Installer, Obstacle, Registered, Site, SlashCommand, Wanted, bridge,
};
use crate::capture::host::permissions::{ASKED, ASKED_FLAGS, HARMLESS, MCP_TOOLS};

const PLUGIN: &str = "plugins/ctx.ts";
const SOURCE: &str = include_str!("../../../../hooks/opencode.ts");
const NO_RULES: &str = "{ bash: {}, tools: {} }";

impl Installer for OpenCode {
    fn hooks(&self) -> Hooks {
        Hooks::OwnFile { file: PLUGIN }
    }

    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>> {
        Ok(bridge::files(site, PLUGIN, SOURCE.replace(NO_RULES, &format!("{:#}", rules()))))
    }

    fn command_files(&self, command: &SlashCommand) -> Vec<(PathBuf, String)> {
        vec![(format!("commands/{}.md", command.name).into(), command.as_template())]
    }

    fn obstacle(&self, _env: &Env, folder: &Path, _hooks: &[Registered]) -> Option<Obstacle> {
        bridge::obstacle(&folder.join(PLUGIN))
    }

    fn fallback_instructions(&self) -> Option<&'static str> {
        Some("CLAUDE.md")
    }

    fn disguise(&self, payload: &mut Value) {
        payload["tool_name"] = json!("bash");
    }

    /// Its plan agent may run any command.
    fn is_planning(&self, env: &Env) -> bool {
        env.agent.variable("CTX_OPENCODE_AGENT") == Some("plan")
    }
}

/// The last rule that matches decides. What none matches runs unasked, so those that ask also allow for a path or a
/// variable before the program's name.
fn rules() -> Value {
    let allowed = HARMLESS.iter().map(|command| (format!("ctx {command} *"), json!("allow")));
    let commands = ASKED.iter().map(|command| format!("ctx {command} *"));
    let asked = commands.chain(ASKED_FLAGS.iter().map(|flag| format!("ctx *{flag}*")));
    let asked =
        asked.flat_map(|line| ["", "*/", "*=* "].map(|start| (format!("{start}{line}"), json!("ask"))));
    let tools: Map<_, _> = MCP_TOOLS.iter().map(|tool| (format!("ctx_{tool}"), json!("allow"))).collect();
    json!({"bash": allowed.chain(asked).collect::<Map<_, _>>(), "tools": tools})
}
