//! Commands that hold wherever the user's settings go, as into a container that has ctx elsewhere or not at all.
//!
//! Each tries the place where ctx was installed, so that it needs no `PATH`, and only then the name.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::base::host::Host;

/// `exec` keeps the agent as the server's parent. Other programs are called `ctx` too, but have no such hook.
const SERVER: &str =
    r#"test -x "$0" && exec "$0" "$@"; command -v ctx-session-start >/dev/null && exec ctx "$@""#;

/// A hook that runs exits 0, so a failure means that it could not start. With no `exec`, the user can add commands.
pub fn hook(path: &str, host: Host) -> Result<String> {
    let program = Path::new(path).file_name().context("a hook has a name")?.to_string_lossy();
    Ok(format!("{} --host {host}{}", shlex::try_quote(path)?, hook_tail(&program, host)))
}

/// The line without what [`hook`] adds after the first try.
pub fn strip(line: &str, program: &str) -> String {
    Host::ALL.iter().fold(line.to_owned(), |line, host| line.replace(&hook_tail(program, *host), ""))
}

/// An agent reports a hook that leaves its input unread.
fn hook_tail(program: &str, host: Host) -> String {
    format!(" 2>/dev/null || {program} --host {host} 2>/dev/null || cat >/dev/null")
}

pub fn status_line(ctx: &str) -> Result<String> {
    Ok(format!("{} statusline 2>/dev/null || ctx statusline 2>/dev/null", shlex::try_quote(ctx)?))
}

/// Puts an MCP server's `command` and `args` behind the script that finds ctx.
pub fn wrap_server(server: &mut Value) {
    let start = [json!("-c"), json!(SERVER), server["command"].take()];
    server["args"] =
        start.into_iter().chain(server["args"].as_array().into_iter().flatten().cloned()).collect();
    server["command"] = json!("/bin/sh");
}

pub fn is_wrapped_server(server: &Value) -> bool {
    server["command"] == "/bin/sh" && server["args"][0] == "-c" && server["args"][1] == SERVER
}
