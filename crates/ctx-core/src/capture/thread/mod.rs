//! Fills a conversation's journal and finds its thread.

pub mod fall;
pub mod jobs;
pub mod link;
pub mod mirror;
mod pass;
pub mod record;
pub mod recover;
pub mod shell_changes;
mod subject;
mod turns;
