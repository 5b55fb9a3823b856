//! Cursor: its tools. All of this folder follows its documentation, as its client cannot be run against a mock model.

mod adapter;
mod install;

use std::path::Path;

use super::json::Json;
use super::{Tool, Use};
use crate::store::journal::What;

pub struct Cursor;

const HOOKS_FILE: &str = "hooks.json";

fn tool_use(tool: &Tool) -> Use {
    let field = |key| tool.input.get(key).string();
    match tool.name {
        "Shell" => field("command").map_or(Use::Other, Use::Run),
        // The arguments of these are not documented. An edit that is missed here is found through git at the stop.
        "Write" | "Delete" => Use::Edit(field("file_path").or_else(|| field("path")).into_iter().collect()),
        _ => Use::Other,
    }
}

fn tool_events(tool: &Tool, cwd: &Path) -> Vec<What> {
    match (tool_use(tool), tool.error) {
        (Use::Run(command), Some(error)) => {
            vec![What::Command { command, ok: Some(false), output: error.to_owned() }]
        }
        (Use::Run(command), None) => {
            // The result is JSON inside a string.
            let text = tool.result.text();
            let result = Json(text.trim()).object();
            let code = result.get("exitCode").0;
            let parts = ["stdout", "stderr", "output"].into_iter().filter_map(|key| result.get(key).string());
            let output = parts.collect::<Vec<_>>().join("\n");
            vec![What::Command { command, ok: code.parse::<i64>().ok().map(|code| code == 0), output }]
        }
        (Use::Edit(paths), None) => paths
            .into_iter()
            .map(|path| What::Edit { path: cwd.join(path).to_string_lossy().into_owned() })
            .collect(),
        _ => Vec::new(),
    }
}
