//! Another program's MCP server that is also called `ctx`. Agents approve tools by the server's name alone.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Target;
use super::receipt::{self, Written};
use crate::Env;
use crate::base::project::Registry;
use crate::capture::host::install::{Addition, fallback};

/// Whether there is one wherever the target's permissions apply.
pub fn exists(env: &Env, target: &Target) -> Result<bool> {
    let projects = match &target.project {
        Some(root) => vec![root.clone()],
        None => {
            let known = Registry::load(env)?.projects.into_iter().map(|project| project.root);
            known.chain(Target::project(env, target.host).project).collect()
        }
    };
    let mut servers = Vec::new();
    for project in projects.into_iter().map(Some).chain([None]) {
        let target = Target { host: target.host, project };
        servers.extend(target.host.installer().servers(env, &target.folder(env), target.project.as_deref()));
    }
    let mut written = Vec::new();
    for file in receipt::load(env)?.into_iter().flat_map(|receipt| receipt.files.into_values()) {
        let Written::Merged(merged) = file else { continue };
        written.extend(merged.entries.into_iter().filter_map(|entry| match entry {
            Addition::Command { value, .. } => Some(value["command"].clone()),
            _ => None,
        }));
    }
    let is_ours = |server: &Value| {
        let command = server["command"].as_str().unwrap_or_default();
        let is_this_program = command == "ctx"
            || written.contains(&server["command"])
            || (command.ends_with("/ctx") && Path::new(command).with_file_name("ctx-session-start").exists());
        let args = &server["args"];
        let serves = args[0] == "mcp" && (args[1].is_null() || args[1] == "--folder");
        (is_this_program && serves) || fallback::is_wrapped_server(server)
    };
    Ok(servers.iter().any(|server| !server.is_null() && !is_ours(server)))
}
