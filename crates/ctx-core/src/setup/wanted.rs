//! What each of an agent's files should hold once ctx is installed.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::document::{Document, keys};
use super::entry::Addition;
use super::{Target, assets, claude_mod, namesake, permissions, registration};
use crate::Env;
use crate::base::host::Host;

pub enum Wanted {
    /// Added to a file that is the user's.
    Entries(Vec<Addition>),
    /// A file that is all ctx's.
    Whole(String),
}

pub fn files(env: &Env, target: &Target) -> Result<Vec<(PathBuf, Wanted)>> {
    let folder = target.folder(env);
    let ctx = match target.project {
        Some(_) => "ctx".to_owned(),
        None => env.bin_dir.join("ctx").to_string_lossy().into_owned(),
    };
    let server = |table: &str, more: Value| {
        let start = [("command".to_owned(), json!(ctx)), ("args".to_owned(), json!(["mcp"]))];
        let value = start
            .into_iter()
            .chain(more.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())))
            .collect();
        Addition::Command { keys: keys(&[table, "ctx"]), value }
    };
    // The plugin brings the skills, the commands and the MCP server itself.
    let by_plugin = target.is_the_users(env) && has_plugin(env, target.host);
    let mut settings = registration::entries(env, target)?;
    let mut files = Vec::new();
    match target.host {
        Host::Claude => {
            let approved = match by_plugin {
                true => Some("plugin_ctx_ctx"),
                false => (!namesake::exists(env, target)?).then_some("ctx"),
            };
            settings.extend(permissions::claude(approved));
            let value =
                json!({"type": "command", "command": format!("{} statusline", shlex::try_quote(&ctx)?)});
            let status_line = Addition::Command { keys: keys(&["statusLine"]), value };
            // A project's status line would hide each teammate's own.
            settings.extend(target.project.is_none().then_some(status_line));
            // The mod is each user's own choice.
            if target.project.is_none() {
                files.extend(
                    claude_mod::files(env, &ctx).into_iter().map(|(path, text)| (path, Wanted::Whole(text))),
                );
            }
            if !by_plugin {
                let server = server("mcpServers", json!({"type": "stdio"}));
                files.push((claude_servers_file(env, target), Wanted::Entries(vec![server])));
            }
        }
        Host::Codex => {
            if !by_plugin {
                // Codex starts a server with only the variables that are named.
                let passed = ["CTX_HOME", "CTX_MODEL_DIR", "CTX_OFFLINE", "XDG_DATA_HOME"];
                let server = server(
                    "mcp_servers",
                    json!({"default_tools_approval_mode": "approve", "env_vars": passed}),
                );
                files.push((folder.join("config.toml"), Wanted::Entries(vec![server])));
            }
            files.push((folder.join("rules/ctx.rules"), Wanted::Whole(permissions::codex())));
        }
        Host::Gemini => {
            settings.push(server("mcpServers", json!({})));
            // Gemini CLI does not read a project's policies.
            if target.project.is_none() {
                let policy = permissions::gemini(!namesake::exists(env, target)?);
                files.push((folder.join("policies/ctx.toml"), Wanted::Whole(policy)));
            }
        }
    }
    files.insert(0, (target.hooks_file(env), Wanted::Entries(settings)));
    if !by_plugin {
        let assets = assets::files(target.host)?.into_iter();
        files.extend(assets.map(|(path, text)| (folder.join(path), Wanted::Whole(text))));
    }
    Ok(files)
}

pub fn claude_servers_file(env: &Env, target: &Target) -> PathBuf {
    match &target.project {
        Some(root) => root.join(".mcp.json"),
        None if env.claude_dir == env.user_home.join(".claude") => env.user_home.join(".claude.json"),
        None => env.claude_dir.join(".claude.json"),
    }
}

/// Whether the user has enabled the ctx plugin in this agent.
pub fn has_plugin(env: &Env, host: Host) -> bool {
    let (path, table) = match host {
        Host::Claude => (env.claude_dir.join("settings.json"), "enabledPlugins"),
        Host::Codex => (env.codex_dir.join("config.toml"), "plugins"),
        Host::Gemini => return false,
    };
    let plugin = &Document::peek(&path)[table]["ctx@ctx"];
    *plugin == true || plugin["enabled"] == true
}
