//! A worktree's code index and graph: symbols, impact, rename and move. It knows nothing of notes or conversations.

mod denied;
pub mod graph;
pub mod index;
mod worktree;

pub use denied::Denied;
pub use worktree::Worktree;
