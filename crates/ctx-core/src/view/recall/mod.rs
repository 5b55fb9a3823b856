//! What the prompt hook brings up unasked. Silence is the default: a prompt's wording, and then the subject in hand,
//! rule most prompts out before the index is opened.

mod answer;
mod card;
mod code;
pub mod elsewhere;
mod memories;
mod prompt;
mod told;
pub mod why;

pub use memories::memories;
pub use prompt::{Recalled, on_prompt};
pub use told::Told;

/// The most tokens for one prompt, and for all until a clear or compaction.
pub const PROMPT_TOKENS: usize = 300;
pub const WINDOW_TOKENS: usize = 3_000;
