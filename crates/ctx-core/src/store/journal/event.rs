//! The lines of a journal: a header, then events that are the same for every agent.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::base::host::Host;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// The format's version.
    pub journal: u32,
    pub host: Host,
    pub session: String,
    /// The worktree or, in the ambient scope, the folder. Paths in events start here.
    pub folder: PathBuf,
    pub branch: Option<String>,
    pub started: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// A hash of the agent's own ids, so that the event is stored once however it arrives.
    pub id: String,
    pub at: Time,
    #[serde(flatten)]
    pub what: What,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum What {
    /// A prompt. What was pasted into it, or added by an IDE, stands between `<pasted>` tags.
    Request {
        text: String,
        #[serde(default, skip_serializing_if = "Origin::is_typed")]
        origin: Origin,
    },
    /// The user's choice among options that the agent offered.
    Answer {
        question: String,
        answer: String,
    },
    /// The agent's closing words of a turn.
    Reply {
        text: String,
    },
    /// What the agent said between two tool calls.
    Remark {
        text: String,
    },
    Edit {
        path: String,
    },
    /// `ok` is absent when the agent does not tell. `output` is the telling part of it.
    Command {
        command: String,
        ok: Option<bool>,
        output: String,
    },
    /// A plan that the user accepted.
    Plan {
        text: String,
    },
    /// A plan that the agent has put to the user.
    Proposal {
        text: String,
    },
    /// The user stopped the turn.
    Interrupted,
    /// The whole to-do list.
    Todos {
        todos: Vec<Todo>,
    },
    /// A change to one to-do. Empty text keeps the earlier text.
    Todo {
        todo: Todo,
    },
    /// A compaction, with the agent's summary if it gives one.
    Summary {
        text: String,
    },
    /// A command or a subagent in the background, when it starts and when it ends.
    Job {
        key: String,
        text: String,
        running: bool,
    },
    /// The agent's own title for the conversation.
    Title {
        text: String,
    },
    /// What the user took back with a rewind. No view shows it.
    Rewound {
        was: Box<What>,
    },
}

ctx_text::named_enum!(
    /// Who sent a prompt, by the agent's own marks. Only typed words are the user's.
    #[derive(Default)]
    Origin, "origin" { #[default] Typed = "typed", Scheduled = "scheduled", Scripted = "scripted" }
);

impl Origin {
    pub fn is_typed(&self) -> bool {
        *self == Self::Typed
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub key: String,
    pub text: String,
    pub status: TodoStatus,
}

ctx_text::named_enum!(TodoStatus, "status" {
    Pending = "pending",
    InProgress = "in_progress",
    Completed = "completed",
    Dropped = "dropped",
});

impl What {
    /// The text by which search should find the event.
    pub fn searchable_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Request { text, .. }
            | Self::Reply { text }
            | Self::Plan { text }
            | Self::Summary { text } => Some(text.into()),
            Self::Answer { question, answer } => Some(format!("{question}\n{answer}").into()),
            Self::Command { command, ok: Some(false), output } => {
                Some(format!("$ {command}\n{output}").into())
            }
            _ => None,
        }
    }

    /// The same for two copies of what was said, even where the hook and the transcript space it differently.
    pub fn fingerprint(&self) -> Option<String> {
        let (kind, text) = match self {
            Self::Request { text, .. } => ("request", text),
            Self::Answer { question, .. } => ("answer", question),
            Self::Reply { text } => ("reply", text),
            Self::Remark { text } => ("remark", text),
            Self::Plan { text } => ("plan", text),
            Self::Proposal { text } => ("proposal", text),
            Self::Summary { text } => ("summary", text),
            _ => return None,
        };
        let words = text.split_ascii_whitespace().take(300);
        Some(crate::base::ids::hash(&[kind].into_iter().chain(words).collect::<Vec<_>>()))
    }

    /// Takes back words, a plan or a to-do. What was done stays done.
    pub fn rewind(&mut self) {
        if !matches!(self, Self::Edit { .. } | Self::Command { .. } | Self::Job { .. } | Self::Rewound { .. })
        {
            *self = Self::Rewound { was: Box::new(self.clone()) };
        }
    }

    /// Every piece of free text in the event.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Request { text, .. }
            | Self::Reply { text }
            | Self::Remark { text }
            | Self::Plan { text }
            | Self::Summary { text }
            | Self::Proposal { text }
            | Self::Job { text, .. }
            | Self::Title { text } => vec![text],
            Self::Rewound { was } => was.texts_mut(),
            Self::Answer { question, answer } => vec![question, answer],
            Self::Interrupted => Vec::new(),
            Self::Edit { path } => vec![path],
            Self::Command { command, output, .. } => vec![command, output],
            Self::Todos { todos } => todos.iter_mut().map(|todo| &mut todo.text).collect(),
            Self::Todo { todo } => vec![&mut todo.text],
        }
    }
}
