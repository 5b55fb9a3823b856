//! Codex: its tools.

mod adapter;
mod install;
mod instructions;
mod shell;
mod transcript;
mod trust;

use std::path::Path;

use super::json::Json;
use super::{Tool, Use, patched_paths, todos};
use crate::store::journal::What;

pub struct Codex;

pub fn tool_use(tool: &Tool) -> Use {
    let input = tool.input.object();
    match tool.name {
        "apply_patch" => {
            let patch = [tool.input, input.get("command"), input.get("input")]
                .into_iter()
                .find_map(Json::string)
                .unwrap_or_default();
            Use::Edit(patched_paths(&patch))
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
        _ if tool.name == "update_plan" => vec![todos(tool.input.get("plan"), "step")],
        _ if tool.name == "request_user_input" => {
            let answers = if tool.result.is_object() { tool.result } else { Json(&output) }.get("answers");
            let answered = |question: Json| {
                let chosen = answers.get(&question.get("id").text()).get("answers").items();
                let answer = chosen.into_iter().map(Json::text).collect::<Vec<_>>().join(", ");
                let question = question.get("question").string()?;
                (!answer.is_empty()).then_some(What::Answer { question, answer })
            };
            tool.input.get("questions").items().into_iter().filter_map(answered).collect()
        }
        // A hook's payload has no exit code, so commands are taken from the transcript, which does.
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
