//! What the prompt hook brings up unasked. Silence is the default: a prompt's wording, and then the subject in hand,
//! rule most prompts out before the index is opened.

mod answer;
mod code;
pub mod elsewhere;
mod intent;
mod memories;
mod prompt;
mod sources;
pub mod strength;
mod terms;
mod told;
pub mod why;

pub(crate) use intent::Intent;
pub use memories::memories;
pub use prompt::{Recalled, on_prompt};
pub use sources::{Reader, Related, Sources};
pub use terms::Terms;
pub use told::Told;

use crate::Workspace;
use crate::digest::{self, Digest};
use crate::thread::Span;

/// The most tokens for one prompt, for one that returns to a topic, and for all until a clear or compaction.
pub const PROMPT_TOKENS: usize = 300;
pub const RE_ENTRY_TOKENS: usize = 1_200;
pub const WINDOW_TOKENS: usize = 3_000;

fn digest_of(workspace: &Workspace, conversation: &str) -> anyhow::Result<Digest> {
    digest::of_spans(workspace, conversation, &[Span::whole(conversation)])
}
