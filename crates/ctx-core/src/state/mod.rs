//! What stands, worked out from items, events and records.

pub mod answers;
pub mod digest;
pub mod lineage;
pub mod settle;
pub mod standing;
pub mod unfinished;
