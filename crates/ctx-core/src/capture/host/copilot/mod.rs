//! Copilot CLI: its tools and prompts.

mod adapter;
mod install;
mod transcript;

use std::path::Path;

use super::{Tool, Use, between, job_ended, patched_paths};
use crate::store::journal::What;

pub struct Copilot;

const HOOKS_FILE: &str = "hooks/ctx.json";

/// Hooks that it borrows from Claude Code are given that agent's names for its tools, and its own arguments.
fn tool_use(tool: &Tool) -> Use {
    let input = tool.input.object();
    match tool.name {
        "bash" | "powershell" | "Bash" => input.get("command").string().map_or(Use::Other, Use::Run),
        "str_replace_editor" | "Edit" if input.text("command") == "view" => Use::Other,
        "create" | "edit" | "str_replace_editor" | "apply_patch" | "Write" | "Edit" => {
            let patch = || tool.input.string().or_else(|| input.get("input").string()).unwrap_or_default();
            Use::Edit(input.get("path").string().map_or_else(|| patched_paths(&patch()), |path| vec![path]))
        }
        "exit_plan_mode" => input.get("summary").string().map_or(Use::Other, Use::SubmitPlan),
        _ => Use::Other,
    }
}

/// The result is the text for the model.
fn tool_events(tool: &Tool, cwd: &Path) -> Vec<What> {
    if tool.error.is_some() {
        return Vec::new();
    }
    let result = tool.result.text();
    // A shell's last line tells how the command stands.
    let (output, status) = result.trim_end().rsplit_once('\n').unwrap_or(("", result.trim_end()));
    let shell = between(status, "shellId: ", ">").and_then(|rest| rest.split(' ').next());
    let code = between(status, "with exit code ", ">");
    match tool_use(tool) {
        Use::Run(command) => {
            let job = shell.filter(|_| code.is_none());
            let job = job.map(|key| What::Job { key: key.to_owned(), text: command.clone(), running: true });
            let output = if code == Some("0") || job.is_some() { output } else { &result }.to_owned();
            [What::Command { command, ok: code.map(|code| code == "0"), output }]
                .into_iter()
                .chain(job)
                .collect()
        }
        Use::Edit(paths) => paths
            .into_iter()
            .map(|path| What::Edit { path: cwd.join(path).to_string_lossy().into_owned() })
            .collect(),
        Use::SubmitPlan(text) if result.starts_with("Plan approved") => vec![What::Plan { text }],
        Use::SubmitPlan(text) => vec![What::Proposal { text }],
        _ => match tool.name {
            "read_bash" if code.is_some() => shell.map(job_ended).into_iter().collect(),
            "stop_bash" => vec![job_ended(&tool.input.get("shellId").text())],
            "ask_user" | "AskUserQuestion" => answer(tool, &result).into_iter().collect(),
            _ => Vec::new(),
        },
    }
}

fn answer(tool: &Tool, result: &str) -> Option<What> {
    let question = ["message", "question"].into_iter().find_map(|key| tool.input.get(key).string())?;
    let answer =
        ["User responded:", "User selected:"].into_iter().find_map(|mark| result.strip_prefix(mark))?;
    Some(What::Answer { question, answer: answer.trim().to_owned() })
}
