//! Pi: its tools. Its hooks are started by the extension in `hooks/pi.ts`.

mod adapter;
mod install;
mod transcript;
mod window;

use std::path::Path;

use super::{Tool, Use};
use crate::store::journal::What;

pub struct Pi;

fn tool_use(tool: &Tool) -> Use {
    match tool.name {
        "bash" => tool.input.get("command").string().map_or(Use::Other, Use::Run),
        "edit" | "write" => {
            // Pi takes `@file` for `file`.
            let path = tool.input.get("path").text();
            Use::Edit(Vec::from_iter(
                (!path.is_empty()).then(|| path.strip_prefix('@').unwrap_or(&path).into()),
            ))
        }
        _ => Use::Other,
    }
}

fn tool_events(tool: &Tool, cwd: &Path) -> Vec<What> {
    let result = tool.result.object();
    let has_failed = result.get("isError").is_true();
    match tool_use(tool) {
        Use::Run(command) => {
            let report = result.get("content").blocks_text();
            let (before, status) = report.rsplit_once('\n').unwrap_or(("", &report));
            let (ok, output) = match has_failed {
                false => (Some(true), &*report),
                true if status.starts_with("Command exited with code ") => (Some(false), before),
                true if status.starts_with("Command ") => (None, &*report),
                // It was refused, and never ran.
                true => return Vec::new(),
            };
            vec![What::Command { command, ok, output: output.to_owned() }]
        }
        Use::Edit(paths) if !has_failed => {
            let here = paths.into_iter().filter(|path| !path.starts_with("~/"));
            here.map(|path| What::Edit { path: cwd.join(path).to_string_lossy().into_owned() }).collect()
        }
        _ => Vec::new(),
    }
}
