//! Keeping track: topics and their state, open threads and lines of thought.
//!
//! Nothing here is a store. A topic is worked out from the notes each time, and only what the user says of one with
//! [`add`] is kept.

mod catalog;
mod declared;
mod lookup;
mod re_entry;
mod state;
pub mod switch;
pub mod talk;
pub mod thought;
mod threads;

use anyhow::{Context, Result};
use ctx_text::text;
use rayon::prelude::*;

use crate::Workspace;
use crate::index::related::Sources;

pub use declared::{Declared, add};
pub(crate) use lookup::{around, find, named_in};
pub(crate) use re_entry::brief as re_entry_brief;
pub use state::{Stage, Topic, TopicNote};
pub use threads::latest as latest_threads;
pub use threads::{DORMANT_DAYS, DYING_DAYS, OpenThread, idle_days, latest_handoff, threads};

/// The most tokens for coming back to a topic.
pub const RE_ENTRY_TOKENS: usize = 1_200;

/// Every topic of the workspace, the last visited first.
pub fn list(workspace: &Workspace) -> Result<Vec<Topic>> {
    let sources = Sources::current(workspace)?;
    let catalog = catalog::Catalog::of(&sources)?;
    let mut topics: Vec<_> =
        catalog.entries.par_iter().map(|entry| catalog.topic(workspace, entry)).collect();
    topics.sort_by_key(|topic| std::cmp::Reverse((topic.visited, topic.notes.len())));
    Ok(topics)
}

/// The topic that the words stand for: by keyword, then with typos, then by meaning.
pub fn show(workspace: &Workspace, name: &str) -> Result<Topic> {
    find(&Sources::current(workspace)?, name)?.with_context(|| {
        format!("no topic or note is about `{}`; `ctx topic list` shows the topics", text::summary(name, 80))
    })
}

/// The re-entry brief of the topic that `name` stands for.
pub fn re_entry(workspace: &Workspace, name: &str) -> Result<Option<String>> {
    let Some(topic) = find(&Sources::current(workspace)?, name)? else { return Ok(None) };
    Ok(Some(text::framed("brief", &re_entry_brief(workspace, &topic, RE_ENTRY_TOKENS - 20)?)))
}
