//! What ctx puts in Gemini CLI's settings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::Gemini;
use crate::Env;
use crate::base::document::Document;
use crate::capture::host::install::{Hooks, HooksSwitch, Installer, Site, SlashCommand, Wanted};
use crate::capture::host::permissions::{ASKED, ASKED_FLAGS, HARMLESS, MCP_TOOLS};

const SETTINGS: &str = "settings.json";
/// A rule that names no modes would also lift plan mode's ban on the shell.
const MODES: &str = r#"modes = ["default", "autoEdit", "yolo"]"#;

impl Installer for Gemini {
    fn hooks(&self) -> Hooks {
        Hooks::Listed { file: SETTINGS, events: include_str!("../../../../hooks/gemini.json") }
    }

    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>> {
        let server = site.server("mcpServers", json!({}));
        let mut files = vec![(site.folder.join(SETTINGS), Wanted::Entries(vec![server]))];
        // It does not read a project's policies.
        if site.project.is_none() {
            files.push((
                site.folder.join("policies/ctx.toml"),
                Wanted::Whole(policy(!(site.has_namesake)()?)),
            ));
        }
        Ok(files)
    }

    fn command_files(&self, command: &SlashCommand) -> Vec<(PathBuf, String)> {
        let (description, prompt) =
            (command.description, command.body.trim_start().replace("$ARGUMENTS", "{{args}}"));
        let table = toml::toml! { description = description prompt = prompt };
        vec![(format!("commands/{}.toml", command.name).into(), table.to_string())]
    }

    fn servers(&self, _env: &Env, folder: &Path, _project: Option<&Path>) -> Vec<Value> {
        vec![Document::peek(&folder.join(SETTINGS))["mcpServers"]["ctx"].clone()]
    }

    fn hooks_switch(&self) -> Option<HooksSwitch> {
        Some(HooksSwitch { files: &[SETTINGS], setting: "hooksConfig.enabled", off: false })
    }

    fn disguise(&self, payload: &mut Value) {
        payload["tool_name"] = json!("run_shell_command");
    }
}

fn policy(approves_server: bool) -> String {
    let shell = |condition: String, decision: &str, priority: u32| {
        format!(
            "[[rule]]\ntoolName = \"run_shell_command\"\n{condition}\ndecision = \"{decision}\"\npriority = {priority}\n{MODES}\n"
        )
    };
    let prefixes = |commands: &[&str]| {
        format!(
            "commandPrefix = {}",
            json!(commands.iter().map(|command| format!("ctx {command}")).collect::<Vec<_>>())
        )
    };
    let mut rules = vec![
        shell(prefixes(HARMLESS), "allow", 100),
        shell(prefixes(ASKED), "ask_user", 900),
        shell(format!("commandRegex = 'ctx .*({})'", ASKED_FLAGS.join("|")), "ask_user", 900),
    ];
    if approves_server {
        let tools = json!(MCP_TOOLS);
        rules.push(format!(
            "[[rule]]\ntoolName = {tools}\nmcpName = \"ctx\"\ndecision = \"allow\"\npriority = 100\n{MODES}\n"
        ));
    }
    format!("# Written by `ctx init`.\n\n{}", rules.join("\n"))
}
