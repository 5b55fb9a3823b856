//! One folder for each agent: its hook payloads and transcripts in, neutral events out, and how it is set up.
//!
//! A folder gives a value that is an [`Adapter`], a [`History`] and an [`Installer`]. They are three traits so that an
//! executable links only those that it asks for.

mod adapter;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod history;
pub mod install;
pub mod json;
pub mod launch;
mod opencode;
mod payload;
pub mod permissions;
mod pi;
mod plugin;
mod prompt;
mod reply;
mod transcript;
pub mod window;

pub use adapter::{Adapter, Habits, Rows, Usage};
pub use history::{History, RowSink, StoredConversation};
pub use payload::{Moment, Payload, Start, Tool, Use};
pub use prompt::request;
pub use reply::Reply;
pub use transcript::{Mark, TranscriptHead, TranscriptReader, origin, usage};

use crate::Time;
use crate::base::host::Host;
use crate::base::ids;
use crate::store::journal::{Event, Todo, TodoStatus, What};
use install::Installer;
use json::Json;

macro_rules! folders {
    ($($host:ident in $folder:ident,)+) => {
        impl Host {
            pub fn adapter(self) -> &'static dyn Adapter {
                match self { $(Self::$host => &$folder::$host),+ }
            }

            pub fn history(self) -> &'static dyn History {
                match self { $(Self::$host => &$folder::$host),+ }
            }

            pub fn installer(self) -> &'static dyn Installer {
                match self { $(Self::$host => &$folder::$host),+ }
            }

            pub fn habits(self) -> Habits {
                self.adapter().habits()
            }
        }
    };
}

folders! {
    Claude in claude,
    Codex in codex,
    Gemini in gemini,
    Copilot in copilot,
    Cursor in cursor,
    OpenCode in opencode,
    Pi in pi,
}

/// An event whose id is the same in a hook and in the transcript. `key` is the agent's id of the tool call or turn.
pub fn event(key: &str, at: Time, what: What) -> Event {
    let id = match &what {
        What::Edit { path } => ids::hash(&[key, path]),
        What::Title { text } => ids::hash(&["title", text]),
        What::Job { key, running, .. } => ids::hash(&["job", key, &running.to_string()]),
        what => ids::hash(&[key, &what.fingerprint().unwrap_or_default()]),
    };
    Event { id, at, what }
}

pub fn job_ended(key: &str) -> What {
    What::Job { key: key.to_owned(), text: String::new(), running: false }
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

/// The files that a patch in the format of `apply_patch` touches.
fn patched_paths(patch: &str) -> Vec<String> {
    let marks = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    let paths = patch.lines().filter_map(|line| marks.iter().find_map(|mark| line.strip_prefix(mark)));
    paths.map(|path| path.trim().to_owned()).collect()
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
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
