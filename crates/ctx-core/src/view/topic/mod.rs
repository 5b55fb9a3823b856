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

use crate::Workspace;
use crate::index::cache::Index;
use crate::index::related::Sources;

pub(crate) use catalog::Catalog;
pub use declared::{Declared, add};
pub(crate) use lookup::{around, find, named_in};
pub(crate) use re_entry::brief as re_entry_brief;
pub use state::{Stage, Topic, TopicNote};
pub use threads::latest as latest_threads;
pub use threads::{DORMANT_DAYS, DYING_DAYS, OpenThread, idle_days, latest_handoff, threads};

/// The most tokens for coming back to a topic.
pub const RE_ENTRY_TOKENS: usize = 1_200;

/// The last visited topics of the workspace.
pub fn list(workspace: &Workspace, limit: usize) -> Result<Vec<Topic>> {
    Sources::read(workspace, |sources| Ok(Catalog::of(sources)?.topics(workspace, limit)))
}

/// The open threads, the last visited topics, and how many topics there are in all.
pub fn overview(workspace: &Workspace, limit: usize) -> Result<(Vec<OpenThread>, Vec<Topic>, usize)> {
    with_catalog(workspace, |_, threads, catalog| {
        Ok((threads, catalog.topics(workspace, limit), catalog.entries.len()))
    })
}

/// What `read` makes of the current index, the open threads and the topics.
pub(crate) fn with_catalog<T>(
    workspace: &Workspace,
    read: impl Fn(&Index, Vec<OpenThread>, &Catalog) -> Result<T>,
) -> Result<T> {
    let stored = threads::stored(workspace);
    Sources::read(workspace, |sources| {
        let open = threads::listed(sources.index(), &stored, None, |_| true)?;
        read(sources.index(), open, &Catalog::of(sources)?)
    })
}

/// The topic that the words stand for: by keyword, then with typos, then by meaning.
pub fn show(workspace: &Workspace, name: &str) -> Result<Topic> {
    Sources::read(workspace, |sources| find(sources, name))?.with_context(|| {
        format!("no topic or note is about `{}`; `ctx topic list` shows the topics", text::summary(name, 80))
    })
}

/// The re-entry brief of the topic that `name` stands for.
pub fn re_entry(workspace: &Workspace, name: &str) -> Result<Option<String>> {
    let Some(topic) = Sources::read(workspace, |sources| find(sources, name))? else { return Ok(None) };
    Ok(Some(text::framed("brief", &re_entry_brief(workspace, &topic, RE_ENTRY_TOKENS - 20)?)))
}
