//! A thread that is named after a request is named without the request's boilerplate, which only the index can tell.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use ctx_text::boilerplate;

use crate::Workspace;
use crate::base::lines;
use crate::index::cache::Index;
use crate::state::standing::Standing;
use crate::state::title;
use crate::store::journal::{self, Event, What};
use crate::store::thread::Thread;

/// How many of a thread's latest conversations are looked at, and how many events of one that is not indexed yet.
const CONVERSATIONS: usize = 3;
const EVENTS: usize = 50;

/// Opens the index when the first title is asked for.
pub struct Titles<'a> {
    workspace: &'a Workspace,
    index: OnceCell<Option<Index>>,
}

impl<'a> Titles<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, index: OnceCell::new() }
    }

    pub fn of(&self, standing: &Standing) -> String {
        if standing.is_titled_by_talk() {
            self.own(&standing.thread, &standing.title())
        } else {
            standing.title()
        }
    }

    /// For a title that is known already.
    pub fn own(&self, thread: &Thread, title: &str) -> String {
        let index = self.index.get_or_init(|| Index::open(self.workspace).ok());
        index.as_ref().and_then(|index| own(index, thread, title)).unwrap_or_else(|| title.to_owned())
    }
}

/// `None` if the title is no boilerplate.
pub fn own(index: &Index, thread: &Thread, title: &str) -> Option<String> {
    if !index.is_shared_opening(title) {
        return None;
    }
    let words = thread.spans.iter().rev().take(CONVERSATIONS).find_map(|span| {
        let unindexed = || index.own_words(&request(index.workspace(), &span.conversation, title)?).ok()?;
        index.own_words_in(&span.conversation, title).ok()?.or_else(unindexed)
    })?;
    Some(title::of_own_words(&words))
}

/// The early request that opens as the title does.
fn request(workspace: &Workspace, conversation: &str, title: &str) -> Option<String> {
    let (opening, mut found, mut seen) = (boilerplate::opening(title), None, 0);
    let visit = |line: Option<&[u8]>| {
        seen += 1;
        if let Ok(Event { what: What::Request { text, .. }, .. }) =
            serde_json::from_slice(line.unwrap_or_default())
            && boilerplate::opening(&text) == opening
        {
            found = Some(text);
        }
        if found.is_some() || seen > EVENTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    lines::forward(&journal::path(workspace, conversation), 0, visit).ok()?;
    found
}
