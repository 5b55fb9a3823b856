//! One adapter for each agent: its hook payloads and transcripts in, neutral events out.

mod claude;
mod codex;
mod gemini;
pub mod json;
mod payload;
mod reply;
mod transcript;

pub use payload::{Moment, Payload, Start, Tool, Use};
pub use reply::Reply;
pub use transcript::{TranscriptHead, TranscriptReader, origin, usage};

use crate::Time;
use crate::base::ids;
use crate::store::journal::Origin;
use crate::store::journal::{Event, Todo, TodoStatus, What};
use json::Json;

/// An event whose id is the same in a hook and in the transcript. `key` is the agent's id of the tool call or turn.
pub fn event(key: &str, at: Time, what: What) -> Event {
    let id = match &what {
        What::Edit { path } => ids::hash(&[key, path]),
        what => ids::hash(&[key, &what.fingerprint().unwrap_or_default()]),
    };
    Event { id, at, what }
}

/// A whole to-do list whose entries keep their text under `text_key`.
fn todos(list: Json, text_key: &str) -> What {
    let todos = list.items().into_iter().enumerate().map(|(index, todo)| {
        let todo = todo.object();
        Todo {
            key: index.to_string(),
            text: todo.text(text_key).into_owned(),
            status: todo_status(&todo.text("status")),
        }
    });
    What::Todos { todos: todos.collect() }
}

fn todo_status(status: &str) -> TodoStatus {
    match status {
        "deleted" | "cancelled" => TodoStatus::Dropped,
        status => status.parse().unwrap_or(TodoStatus::Pending),
    }
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// What the user meant by a prompt, or `None` for text that a machine put in the user's place.
pub fn request(prompt: &str) -> Option<What> {
    const MACHINE: &[&str] = &[
        "<task-notification",
        "<local-command-",
        "<bash-",
        "<teammate-message",
        "<user-prompt-submit-hook",
        "<environment_context",
        "<user_instructions",
        "<turn_aborted",
        "<subagent_notification",
        "<session_context",
        "<ctx-",
        "<skill>",
        "[Request interrupted",
        "Caveat: The messages below",
        "Operation stopped by hook",
        "Stop hook feedback",
        "Unknown skill:",
        "Unknown slash command",
        "# AGENTS.md instructions",
        "This session is being continued",
    ];
    const ADDED: &[&str] =
        &["system-reminder", "ide_opened_file", "ide_selection", "system_instruction", "hook_context"];
    let mut text = prompt.to_owned();
    for tag in ADDED.iter().filter(|tag| prompt.contains(**tag)) {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), text.as_str());
        while let Some((before, (_, after))) =
            rest.split_once(&open).and_then(|(before, inner)| Some((before, inner.split_once(&close)?)))
        {
            kept += before;
            rest = after;
        }
        text = kept + rest;
    }
    let text = text.trim();
    if text.starts_with("<command-") {
        return claude::slash_command(text).map(|text| What::Request { text, origin: Origin::Typed });
    }
    if let Some(plan) = text.strip_prefix("Implement the following plan:") {
        let plan =
            plan.split("If you need specific details from before exiting plan mode").next().unwrap_or(plan);
        return Some(What::Plan { text: plan.trim().to_owned() });
    }
    let is_machine = text.is_empty() || MACHINE.iter().any(|start| text.starts_with(start));
    (!is_machine).then(|| What::Request { text: text.to_owned(), origin: Origin::Typed })
}

/// A compaction's summary without the agent's wrapping.
fn summary(raw: &str) -> What {
    let text =
        raw.rsplit_once("<summary>").or_else(|| raw.split_once("\nSummary:")).map_or(raw, |(_, text)| text);
    let ends = [
        "</summary>",
        "If you need specific details from before compaction",
        "Please continue the conversation from",
    ];
    let end = ends.into_iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len());
    What::Summary { text: text[..end].trim().to_owned() }
}

/// A tool call in a transcript, until its result comes.
struct PendingCall {
    id: String,
    name: String,
    input: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_users_words_from_machine_text() {
        let text = |prompt| request(prompt).map(|mut what| what.texts_mut()[0].clone());
        assert_eq!(text("<ide_opened_file>a.rs</ide_opened_file>\nfix <b> tags").unwrap(), "fix <b> tags");
        assert_eq!(text("<command-message>review</command-message><command-name>/review</command-name><command-args>12</command-args>").unwrap(), "/review 12");
        assert_eq!(text("<hook_context>brief</hook_context>\n\ngo on").unwrap(), "go on");
        assert_eq!(text("<command-name>/clear</command-name>"), None);
        assert_eq!(text("<task-notification>done</task-notification>"), None);
    }
}
