//! What ctx puts in Claude Code's settings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Claude, shim};
use crate::base::document::{Document, keys};
use crate::base::host::Host;
use crate::base::{denials, lines};
use crate::capture::host::install::{
    Addition, Check, Hooks, HooksLock, HooksSwitch, Installer, Policy, Site, Wanted, fallback,
};
use crate::capture::host::permissions::{ASKED, ASKED_FLAGS, HARMLESS, MCP_TOOLS};
use crate::{Env, Workspace};

const SETTINGS: &str = "settings.json";
/// How far from its end a transcript is searched for the mode, which it states at every prompt.
const MODE_REACH: u64 = 4 << 20;

impl Installer for Claude {
    fn hooks(&self) -> Hooks {
        Hooks::Listed { file: SETTINGS, events: include_str!("../../../../hooks/claude.json") }
    }

    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>> {
        let approved = match site.by_plugin {
            true => Some("plugin_ctx_ctx"),
            false => (!(site.has_namesake)()?).then_some("ctx"),
        };
        let (mut settings, mut files) = (permissions(approved), Vec::new());
        // A project's status line would hide each teammate's own, and the mod is each user's own choice.
        if site.project.is_none() {
            let ctx = site.program("ctx");
            let value = json!({"type": "command", "command": fallback::status_line(&ctx)?});
            settings.push(Addition::Command { keys: keys(&["statusLine"]), value });
            files.extend(
                shim::files(site.env, &ctx).into_iter().map(|(path, text)| (path, Wanted::Whole(text))),
            );
        }
        if !site.by_plugin {
            let server = site.server("mcpServers", json!({"type": "stdio"}));
            files.push((servers_file(site.env, site.project), Wanted::Entries(vec![server])));
        }
        files.push((site.folder.join(SETTINGS), Wanted::Entries(settings)));
        Ok(files)
    }

    fn has_plugin(&self, env: &Env) -> bool {
        let plugin = &Document::peek(&env.home_of(Host::Claude).join(SETTINGS))["enabledPlugins"]["ctx@ctx"];
        *plugin == true || plugin["enabled"] == true
    }

    fn servers(&self, env: &Env, _folder: &Path, project: Option<&Path>) -> Vec<Value> {
        let settings = Document::peek(&servers_file(env, project));
        // A user's servers for one project are in the user's file.
        let local = settings["projects"].as_object().into_iter().flat_map(|projects| projects.values());
        local.chain([&settings]).map(|scope| scope["mcpServers"]["ctx"].clone()).collect()
    }

    fn is_private(&self, path: &Path) -> bool {
        path.ends_with(".claude.json")
    }

    fn hooks_switch(&self) -> Option<HooksSwitch> {
        Some(HooksSwitch { files: &["settings.local.json", SETTINGS], setting: "disableAllHooks", off: true })
    }

    fn policy(&self, env: &Env) -> Policy {
        let locks = &[
            HooksLock { setting: "allowManagedHooksOnly", spares_plugins: false },
            HooksLock { setting: "strictPluginOnlyCustomization", spares_plugins: true },
        ];
        Policy { managed: denials::claude_managed(env), defaults: Vec::new(), locks }
    }

    fn checks(&self, workspace: &Workspace) -> Vec<Check> {
        shim::check(workspace).into_iter().collect()
    }

    fn offers(&self) -> &'static [(&'static str, &'static str)] {
        &shim::OFFERS
    }

    fn step_for_offers(&self, env: &Env) -> Option<&'static str> {
        let step = "Run `ctx init --host claude` to install the mod that instant_compaction and scribe need.";
        (env.home_of(Host::Claude).exists() && !shim::is_installed(env)).then_some(step)
    }

    /// Claude Code applies its `allow` rules in plan mode too, and tells its mode only in the transcript.
    fn is_planning(&self, env: &Env) -> bool {
        let Some(session) = &env.agent.session else { return false };
        let projects =
            std::fs::read_dir(env.home_of(Host::Claude).join("projects")).into_iter().flatten().flatten();
        let mut transcripts = projects.map(|project| project.path().join(format!("{session}.jsonl")));
        let says = |line: &[u8]| {
            let may_say = [&b"permissionMode"[..], b"plan_mode"].map(|word| memchr::memmem::find(line, word));
            may_say.iter().flatten().next()?;
            let row: Value = serde_json::from_slice(line).ok()?;
            match row["attachment"]["type"].as_str() {
                Some("plan_mode" | "plan_mode_reentry") => Some(true),
                Some("plan_mode_exit") => Some(false),
                _ => row["permissionMode"].as_str().map(|mode| mode == "plan"),
            }
        };
        transcripts.find_map(|path| lines::backward(&path, MODE_REACH, says)).unwrap_or(false)
    }
}

fn servers_file(env: &Env, project: Option<&Path>) -> PathBuf {
    let home = env.home_of(Host::Claude);
    match project {
        Some(root) => root.join(".mcp.json"),
        // An old name, which it still prefers.
        None if home.join(".config.json").exists() => home.join(".config.json"),
        // Also when the variable names the usual folder.
        None if env.agent.variable("CLAUDE_CONFIG_DIR").is_some() => home.join(".claude.json"),
        None => env.user_home.join(".claude.json"),
    }
}

/// `ask` wins over `allow`. `mcp_server` is the name of the server to approve.
fn permissions(mcp_server: Option<&str>) -> Vec<Addition> {
    let allowed = HARMLESS.iter().map(|command| format!("Bash(ctx {command} *)"));
    let tools = mcp_server
        .into_iter()
        .flat_map(|server| MCP_TOOLS.iter().map(move |tool| format!("mcp__{server}__{tool}")));
    let allowed = allowed.chain(tools).map(|rule| ("allow", rule));
    let flags = ASKED_FLAGS.iter().map(|flag| format!("Bash(ctx *{flag}*)"));
    let asked =
        ASKED.iter().map(|command| format!("Bash(ctx {command} *)")).chain(flags).map(|rule| ("ask", rule));
    allowed
        .chain(asked)
        .map(|(list, rule)| Addition::Rule { list: keys(&["permissions", list]), rule })
        .collect()
}
