//! What a note is, whichever file it came from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Time, ids};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub path: PathBuf,
    pub date: Option<Time>,
    pub outcome: Outcome,
    pub outcome_inferred: bool,
    /// The line of work that the note belongs to: its topic, subfolder or session name.
    pub stream: Option<String>,
    pub tags: Vec<String>,
    pub branch: Option<String>,
    pub thread: Option<String>,
    /// The id of the handoff whose `now` and `next` this one supersedes.
    pub continues: Option<String>,
    /// The files that the work changed, from the project's root.
    pub files: Vec<String>,
    pub items: Vec<Item>,
    /// Other front matter, such as `status`, `due` or `bead`.
    pub fields: BTreeMap<String, String>,
    /// The whole text, redacted. Empty for a session, whose text is read from its journal.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: String,
    pub role: Role,
    pub text: String,
    pub state: State,
}

impl Item {
    pub fn new(note_id: &str, role: Role, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { id: ids::item(note_id, &text), role, text, state: State::Open }
    }
}

impl Note {
    pub fn open_items(&self, role: Role) -> impl DoubleEndedIterator<Item = &Item> {
        self.items.iter().filter(move |item| item.role == role && item.state == State::Open)
    }
}

/// An enum whose variants have one name in files, JSON and arguments. It parses in any letter case.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident, $noun:literal { $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$variant_meta])* #[serde(rename = $text)] $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                let wanted = text.trim().replace(['-', ' '], "_");
                let found = Self::ALL.iter().copied().find(|known| known.as_str().eq_ignore_ascii_case(&wanted));
                found.ok_or_else(|| anyhow::anyhow!("unknown {} `{text}`; use one of {}", $noun, [$($text),+].join(", ")))
            }
        }
    };
}

named_enum!(#[derive(Default)] Kind, "kind" {
    #[default]
    Handoff = "handoff",
    Plan = "plan",
    Ledger = "ledger",
    Learning = "learning",
    Decision = "decision",
    Work = "work",
    Memory = "memory",
    Rule = "rule",
    Session = "session",
});

named_enum!(Role, "role" {
    Goal = "goal",
    Constraint = "constraint",
    Done = "done",
    Now = "now",
    Next = "next",
    Decision = "decision",
    Question = "question",
    Blocker = "blocker",
    Worked = "worked",
    Failed = "failed",
    Learning = "learning",
});

named_enum!(State, "state" { Open = "open", Closed = "closed", Superseded = "superseded" });

named_enum!(#[derive(Default)] Outcome, "outcome" {
    Succeeded = "SUCCEEDED",
    PartialPlus = "PARTIAL_PLUS",
    PartialMinus = "PARTIAL_MINUS",
    Failed = "FAILED",
    #[default]
    Unknown = "UNKNOWN",
});

named_enum!(Scope, "scope" { User = "user", Ambient = "ambient", Project = "project", Shared = "shared" });
