//! What changes things on request.

pub mod after_turn;
pub mod catch_up;
pub mod compaction;
pub mod dropped;
pub mod forget;
pub mod handoff;
pub mod projects;
mod prune;
pub mod resolve;
pub mod resume;
pub mod scribe;
pub mod share;
pub mod shim;
pub mod status;
pub mod threads;
pub mod work_item;
