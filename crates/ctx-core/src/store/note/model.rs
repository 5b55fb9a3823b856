//! What a note is, whichever file it came from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_text::named_enum;
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::base::ids;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub path: PathBuf,
    pub date: Option<Time>,
    pub outcome: Outcome,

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
    /// When it was written, if its line says so.
    pub date: Option<Time>,
    /// The handoff that a ledger's line came from, or the scribe.
    pub source: Option<String>,
    /// What a question was closed with.
    pub answer: Option<String>,
    /// The item or note that was named as taking its place.
    pub settled_by: Option<String>,
}

impl Item {
    /// The source of the lines that the agent's model wrote when ctx asked it.
    pub const SCRIBE: &str = "the agent's scribe";

    pub fn is_scribed(&self) -> bool {
        self.source.as_deref() == Some(Self::SCRIBE)
    }

    pub fn new(note_id: &str, role: Role, text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            id: ids::item(note_id, &text),
            role,
            text,
            state: State::Open,
            date: None,
            source: None,
            answer: None,
            settled_by: None,
        }
    }

    /// "Question → answer", if it was answered.
    pub fn as_decision(&self) -> Option<Self> {
        let answer = self.answer.as_ref()?;
        let text = format!("{} → {answer}", ctx_text::text::summary(&self.text, 120));
        Some(Self { role: Role::Decision, text, state: State::Open, answer: None, ..self.clone() })
    }
}

impl Note {
    /// Its kind and day, with which every listing starts.
    pub fn facts(&self) -> Vec<String> {
        [self.kind.to_string()]
            .into_iter()
            .chain(self.date.map(|date| date.format("%Y-%m-%d").to_string()))
            .collect()
    }

    /// The items that stand, with each answered question as a decision.
    pub fn standing_items(&self) -> Vec<Item> {
        let items = self.items.iter().map(|item| item.as_decision().unwrap_or_else(|| item.clone()));
        items.filter(|item| item.state == State::Open).collect()
    }

    pub fn open_items(&self, role: Role) -> impl DoubleEndedIterator<Item = &Item> {
        self.items.iter().filter(move |item| item.role == role && item.state == State::Open)
    }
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

const TRUNKS: &[&str] = &["main", "master", "trunk", "develop", "development", "dev", "head"];

/// `ana/feat/rate-limits` is about `rate-limits`. A trunk is about nothing.
pub fn branch_topic(branch: &str) -> Option<String> {
    let name = ctx_text::text::slug(branch.rsplit('/').next()?, 60);
    (!name.is_empty() && !TRUNKS.contains(&name.as_str())).then_some(name)
}
