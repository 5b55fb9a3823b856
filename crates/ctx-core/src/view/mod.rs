//! Text for a reader.

pub mod brief;
pub mod compaction;
pub mod conversation;
pub mod learn;
pub mod pack;
pub mod recall;
pub mod review;
pub mod topic;
