//! What ctx puts in Gemini CLI's settings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::Gemini;
use crate::Env;
use crate::base::document::Document;
use crate::base::host::Host;
use crate::capture::host::install::{
    Hooks, HooksSwitch, Installer, Obstacle, Policy, Registered, Site, SlashCommand, Wanted,
};
use crate::capture::host::permissions::{ASKED, ASKED_FLAGS, HARMLESS, MCP_TOOLS};

const SETTINGS: &str = "settings.json";
const SYSTEM: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/GeminiCli" } else { "/etc/gemini-cli" };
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

    fn policy(&self, env: &Env) -> Policy {
        let given = |name| env.agent.variable(name).map(PathBuf::from);
        let managed =
            given("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| Path::new(SYSTEM).join(SETTINGS));
        let defaults = given("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
            .unwrap_or_else(|| managed.with_file_name("system-defaults.json"));
        Policy { managed: vec![managed], defaults: vec![defaults], locks: &[] }
    }

    /// Any of its settings files can turn a hook off by name.
    fn obstacle(&self, env: &Env, folder: &Path, hooks: &[Registered]) -> Option<Obstacle> {
        let Policy { managed, defaults, .. } = self.policy(env);
        let own =
            [folder, &env.cwd.join(".gemini"), env.home_of(Host::Gemini)].map(|folder| folder.join(SETTINGS));
        own.into_iter().chain(managed).chain(defaults).find_map(|path| {
            let settings = Document::peek(&path);
            let mut names = settings["hooksConfig"]["disabled"].as_array()?.iter();
            let name = names.find(|name| hooks.iter().any(|hook| hook.handler["name"] == **name))?;
            let what = format!("`hooksConfig.disabled` in {} turns {name} off", path.display());
            Some(Obstacle { what, fix: "Take ctx's hooks off that list." })
        })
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
