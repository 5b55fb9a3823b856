//! What a model has in its window, in a form that is the same for every agent.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Time;

ctx_text::named_enum!(#[derive(Default)] Sender, "role" { #[default] User = "user", Assistant = "assistant" });

/// An assistant's message with no text and no calls is its thinking.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WindowMessage {
    pub role: Sender,
    #[serde(default)]
    pub text: String,
    #[serde(default)]
    pub calls: Vec<ToolCall>,
    #[serde(default)]
    pub results: Vec<ToolResult>,
    /// It stands in the user's place, and is not theirs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub notice: bool,
    /// The agent's own name for it.
    #[serde(default, skip_serializing)]
    pub id: String,
    #[serde(default, skip_serializing)]
    pub unseen: Unseen,
}

/// What goes to the model with a message, and is lost if the message is written anew.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Unseen {
    /// Those of images, attached files, a skill's text and the client's reminders.
    pub tokens: usize,
    pub has_image: bool,
    /// Prompts that arrived while a tool ran.
    pub prompts: Vec<String>,
    /// The same for all the messages that the model sent as one.
    pub reply: Option<String>,
    /// It only tells of an earlier compaction.
    pub is_spent: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub tool: String,
    pub input: Map<String, Value>,
    #[serde(default, skip_serializing)]
    pub purpose: CallPurpose,
}

ctx_text::named_enum!(#[derive(Default)] CallPurpose, "purpose" {
    #[default]
    Work = "work",
    /// A question or a plan for the user, or a call that they refused in their own words.
    Dialogue = "dialogue",
    /// It loads a skill or a tool.
    Load = "load",
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// That of its call.
    pub id: String,
    pub text: String,
    #[serde(default)]
    pub failed: bool,
}

/// A call as the transcript has it.
pub struct PastCall {
    pub call: ToolCall,
    pub result: ToolResult,
    /// When its turn began, when it was made, and when it ended.
    pub times: [Time; 3],
}
