//! What stands, worked out from items, events and records.

pub mod digest;
pub mod fold;
pub mod glimpse;
pub mod neighbours;
pub mod point;
pub mod standing;
pub mod title;
pub mod unfinished;
pub mod worktree;
