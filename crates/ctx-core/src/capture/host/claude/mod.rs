//! Claude Code: its tools and commands.

mod adapter;
mod install;
mod queue;
mod shim;
mod transcript;
mod window;

use super::json::Json;
use super::{Tool, Use, between, job_ended, todo_status, todos};
use crate::store::journal::{Todo, What};

pub struct Claude;

pub fn tool_use(tool: &Tool) -> Use {
    let field = |key| tool.input.get(key).string();
    match tool.name {
        "Bash" | "PowerShell" => field("command").map_or(Use::Other, Use::Run),
        "Write" | "Edit" | "MultiEdit" => Use::Edit(field("file_path").into_iter().collect()),
        "NotebookEdit" => Use::Edit(field("notebook_path").into_iter().collect()),
        "ExitPlanMode" => {
            tool.result.get("plan").string().or_else(|| field("plan")).map_or(Use::Other, Use::SubmitPlan)
        }
        "EnterPlanMode" => Use::StartPlanning,
        _ => Use::Other,
    }
}

pub fn tool_events(tool: &Tool) -> Vec<What> {
    if let Some(error) = tool.error {
        return match (error.split_once("the user said:"), tool_use(tool)) {
            // The client writes these words itself when the user would rather talk than choose.
            (Some((_, words)), _) if words.contains("Questions asked:") => Vec::new(),
            (Some((_, words)), _) => {
                super::request(words.split("\n\nNote: ").next().unwrap_or(words)).into_iter().collect()
            }
            // Any other error means that the command was refused or interrupted, not that it failed.
            (None, Use::Run(command))
                if error.starts_with("Exit code") || error.starts_with("Command timed out") =>
            {
                vec![What::Command { command, ok: Some(false), output: error.to_owned() }]
            }
            _ => Vec::new(),
        };
    }
    match tool_use(tool) {
        Use::Run(command) => {
            let result = tool.result.object();
            let job = result.get("backgroundTaskId").string();
            // The client reports as a success some exit codes that it takes for harmless.
            let is_unclear = job.is_some()
                || tool.input.get("run_in_background").is_true()
                || result.get("interrupted").is_true()
                || result.get("returnCodeInterpretation").string().is_some();
            let job = job.map(|key| What::Job { key, text: command.clone(), running: true });
            let output = [result.text("stdout"), result.text("stderr")].join("\n");
            [What::Command { command, ok: (!is_unclear).then_some(true), output }]
                .into_iter()
                .chain(job)
                .collect()
        }
        Use::Edit(paths) => paths.into_iter().map(|path| What::Edit { path }).collect(),
        Use::SubmitPlan(text) => vec![What::Plan { text }],
        _ => bookkeeping_events(tool),
    }
}

fn bookkeeping_events(tool: &Tool) -> Vec<What> {
    let todo = |key: Json| {
        let input = tool.input.object();
        let status = todo_status(&input.text("status"));
        let key = key.0.trim_matches('"').to_owned();
        vec![What::Todo { todo: Todo { key, text: input.text("subject").into_owned(), status } }]
    };
    match tool.name {
        "TodoWrite" => vec![todos(tool.input.get("todos"), "content")],
        "TaskCreate" => todo(tool.result.get("task").get("id")),
        "TaskUpdate" if tool.input.get("status").string().is_some() => todo(tool.input.get("taskId")),
        "Agent" | "Task" => launched_subagent(tool.result).into_iter().collect(),
        "TaskStop" | "KillShell" | "KillBash" => ["task_id", "shell_id"]
            .iter()
            .filter_map(|key| tool.input.get(key).string())
            .map(|key| job_ended(&key))
            .collect(),
        "AskUserQuestion" => {
            let answers = tool.result.get("answers").object().0.into_iter();
            answers
                .map(|(question, answer)| What::Answer {
                    question: question.into_owned(),
                    answer: answer.text().into_owned(),
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

fn launched_subagent(result: Json) -> Option<What> {
    if !result.0.contains(r#""async_launched""#) {
        return None;
    }
    let result = result.object();
    Some(What::Job {
        key: result.get("agentId").string()?,
        text: result.get("description").string()?,
        running: true,
    })
}

/// The end of the background job that a notification tells of. One with no status is only news from it.
fn notified_end(text: &str) -> Option<What> {
    let notice = text.trim_start().strip_prefix("<task-notification>")?;
    between(notice, "<status>", "</status>").filter(|status| *status != "running")?;
    between(notice, "<task-id>", "</task-id>").map(job_ended)
}

/// A command as the user typed it, if it is one that the model answers. Built-in ones lead with their name.
pub fn slash_command(row: &str) -> Option<String> {
    let name =
        between(row, "<command-name>", "</command-name>").filter(|_| row.starts_with("<command-message>"))?;
    Some(
        format!("{name} {}", between(row, "<command-args>", "</command-args>").unwrap_or_default())
            .trim()
            .to_owned(),
    )
}

pub fn tokens(usage: Json) -> Option<u64> {
    let usage = usage.get("iterations").items().pop().unwrap_or(usage).object();
    let parts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    Some(parts.into_iter().filter_map(|part| usage.get(part).number()).fold(0, u64::saturating_add))
        .filter(|total| *total > 0)
}
