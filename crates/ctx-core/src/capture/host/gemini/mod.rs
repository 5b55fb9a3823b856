//! Gemini CLI: its tools.

mod adapter;
mod history;
mod install;
mod transcript;

use super::{Tool, Use, between, todos};
use crate::store::journal::What;

pub struct Gemini;

pub fn tool_use(tool: &Tool) -> Use {
    match tool.name {
        "run_shell_command" => tool.input.get("command").string().map_or(Use::Other, Use::Run),
        "write_file" | "replace" => Use::Edit(tool.input.get("file_path").string().into_iter().collect()),
        "enter_plan_mode" => Use::StartPlanning,
        _ => Use::Other,
    }
}

pub fn tool_events(tool: &Tool) -> Vec<What> {
    let result = tool.result.object();
    match tool_use(tool) {
        Use::Run(command) => {
            let report = result
                .get("llmContent")
                .string()
                .or_else(|| result.get("output").string())
                .unwrap_or_default();
            // The report names the exit code only when it is not zero. Of a command that did not run to its end it
            // has no `Output:` field, but a sentence.
            let has_failed = report.lines().any(|line| {
                line.strip_prefix("Exit Code: ").is_some_and(|code| code != "0")
                    || line.strip_prefix("Signal: ").is_some_and(|signal| signal != "(none)")
            });
            let opening =
                report.lines().find(|line| !line.ends_with("untrusted_context>")).unwrap_or_default();
            let has_ended = ["Output:", "Command:"].iter().any(|field| opening.starts_with(field));
            let ok = if has_failed { Some(false) } else { has_ended.then_some(true) };
            let pid = between(opening, "(PID: ", ")").filter(|_| !has_ended);
            let job = pid.map(|pid| What::Job { key: pid.to_owned(), text: command.clone(), running: true });
            let lines = report
                .lines()
                .filter(|line| !line.ends_with("untrusted_context>") && !line.starts_with("Process Group"));
            let output = lines.collect::<Vec<_>>().join("\n").trim_start_matches("Output: ").to_owned();
            [What::Command { command, ok, output }].into_iter().chain(job).collect()
        }
        Use::Edit(paths) if !result.get("error").is_object() => {
            paths.into_iter().map(|path| What::Edit { path }).collect()
        }
        _ if tool.name == "write_todos" => vec![todos(tool.input.get("todos"), "description")],
        _ => Vec::new(),
    }
}
