//! OpenCode: its tools. Its hooks are started by the plug-in in `hooks/opencode.ts`.

mod adapter;
mod database;
mod install;
mod rows;

use std::path::Path;

use super::json::Json;
use super::{Tool, Use, patched_paths, todos};
use crate::store::journal::What;

pub struct OpenCode;

fn tool_use(tool: &Tool) -> Use {
    match tool.name {
        "bash" => tool.input.get("command").string().map_or(Use::Other, Use::Run),
        "edit" | "multiedit" | "write" => {
            Use::Edit(tool.input.get("filePath").string().into_iter().collect())
        }
        "apply_patch" => Use::Edit(patched_paths(&tool.input.get("patchText").text())),
        "plan_enter" => Use::StartPlanning,
        _ => Use::Other,
    }
}

/// Of a call that ran to its end.
fn tool_events(tool: &Tool, cwd: &Path) -> Vec<What> {
    let metadata = tool.result.get("metadata").object();
    match tool_use(tool) {
        Use::Run(command) => {
            let ok = metadata.get("exit").0.parse::<i64>().ok().map(|code| code == 0);
            // The output beside the metadata also holds what the hooks added to it.
            vec![What::Command { command, ok, output: metadata.text("output").into_owned() }]
        }
        Use::Edit(paths) => paths
            .into_iter()
            .map(|path| What::Edit { path: cwd.join(path).to_string_lossy().into_owned() })
            .collect(),
        _ if tool.name == "todowrite" => vec![todos(tool.input.get("todos"), "content")],
        _ if tool.name == "question" => {
            let answered = |(question, chosen): (Json, Json)| {
                let answer = chosen.items().into_iter().map(Json::text).collect::<Vec<_>>().join(", ");
                let question = question.get("question").string()?;
                (!answer.is_empty()).then_some(What::Answer { question, answer })
            };
            let questions = tool.input.get("questions").items().into_iter();
            questions.zip(metadata.get("answers").items()).filter_map(answered).collect()
        }
        _ => Vec::new(),
    }
}
