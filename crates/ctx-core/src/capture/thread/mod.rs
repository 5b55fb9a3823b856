//! Fills a conversation's journal and finds its thread.

pub mod link;
pub mod record;
pub mod recover;
pub mod shell_changes;
mod subject;
