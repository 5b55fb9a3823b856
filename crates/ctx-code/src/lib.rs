//! A worktree's code index and graph: symbols, impact and rename. It knows nothing of notes or conversations.

pub mod graph;
pub mod index;
mod worktree;

pub use worktree::Worktree;
