//! Codex's tools.

pub mod transcript;

use std::path::Path;

use super::json::Json;
use super::{Tool, Use, todos};
use crate::store::journal::What;

pub fn tool_use(tool: &Tool) -> Use {
    let input = tool.input.object();
    match tool.name {
        "apply_patch" => {
            let patch = [tool.input, input.get("command"), input.get("input")]
                .into_iter()
                .find_map(Json::string)
                .unwrap_or_default();
            let marks = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
            let paths =
                patch.lines().filter_map(|line| marks.iter().find_map(|mark| line.strip_prefix(mark)));
            Use::Edit(paths.map(|path| path.trim().to_owned()).collect())
        }
        "Bash" | "exec_command" | "shell" | "shell_command" => input
            .get("cmd")
            .string()
            .or_else(|| command_line(input.get("command")))
            .map_or(Use::Other, Use::Run),
        _ => Use::Other,
    }
}

pub fn tool_events(tool: &Tool, cwd: &Path) -> Vec<What> {
    let output = tool.result.blocks_text();
    match tool_use(tool) {
        Use::Edit(paths) if output.contains("Success") => paths
            .into_iter()
            .map(|path| What::Edit { path: cwd.join(path).to_string_lossy().into_owned() })
            .collect(),
        // A hook's payload has no exit code, so commands are taken from the transcript, which does.
        Use::Run(command) if tool.name != "Bash" => {
            let (head, body) = output.split_once("Output:\n").unwrap_or(("", &output));
            let code = head.lines().find_map(|line| {
                line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
            });
            code.map(|code| What::Command { command, ok: Some(code == "0"), output: body.to_owned() })
                .into_iter()
                .collect()
        }
        _ if tool.name == "update_plan" => vec![todos(tool.input.get("plan"), "step")],
        _ => Vec::new(),
    }
}

/// A command given as text or as `[shell, "-lc", text]`.
fn command_line(command: Json) -> Option<String> {
    let words: Vec<_> = command.items().into_iter().map(Json::text).collect();
    match &words[..] {
        [] => command.string(),
        [_, flag, line] if flag.starts_with('-') && flag.ends_with('c') => Some(line.to_string()),
        words => Some(words.join(" ")),
    }
}
