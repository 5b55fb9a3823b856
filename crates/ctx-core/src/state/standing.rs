//! Where a thread stands: its authored lines joined with what its journals show, as items. The brief, the ledger's
//! block, a handoff and a conversation's note are all views of this.

use std::path::Path;

use anyhow::Result;
use ctx_text::text;

use crate::Workspace;
use crate::state::digest::{self, Digest, drawn};
use crate::store::journal;
use crate::store::note::{Item, Kind, Note, Role, State};
use crate::store::records::Records;
use crate::store::thread::{Conversation, Thread, ledger};

#[derive(Debug)]
pub struct Standing {
    pub thread: Thread,
    pub digest: Digest,
    /// Written in the ledger, oldest first.
    pub authored: Vec<Item>,
    /// Drawn from the journals; within a role, in the order in which to show them.
    pub drawn: Vec<Item>,
}

impl Standing {
    pub fn of(workspace: &Workspace, thread: &Thread) -> Result<Self> {
        let digest = digest::of_thread(workspace, thread)?;
        let mut authored = ledger::items(workspace, thread)?;
        close_finished(&mut authored);
        let mut drawn = drawn::items(&thread.id, &digest);
        // A drawn item is also known, and so may have been closed, under the id of the conversation that it came from.

        let owners: Vec<_> = thread.spans.iter().map(|span| &span.conversation).chain([&thread.id]).collect();
        let ids = authored
            .iter()
            .chain(&drawn)
            .flat_map(|item| owners.iter().map(|owner| crate::base::ids::item(owner, &item.text)));
        let records = Records::load_for(workspace, ids);
        let stands = |item: &Item| {
            records.0.is_empty()
                || owners
                    .iter()
                    .all(|owner| records.of(&crate::base::ids::item(owner, &item.text)).next().is_none())
        };
        authored.retain(|item| (item.state == State::Open || item.role == Role::Done) && stands(item));
        drawn.retain(|item| stands(item) && !authored.iter().any(|written| written.id == item.id));
        Ok(Self { thread: thread.clone(), digest, authored, drawn })
    }

    pub fn authored(&self, role: Role) -> impl DoubleEndedIterator<Item = &str> {
        self.authored.iter().filter(move |item| item.role == role).map(|item| item.text.as_str())
    }

    pub fn drawn(&self, role: Role) -> impl DoubleEndedIterator<Item = &str> {
        self.drawn.iter().filter(move |item| item.role == role).map(|item| item.text.as_str())
    }

    pub fn goal(&self) -> Option<&str> {
        self.authored(Role::Goal).next_back().or_else(|| self.drawn(Role::Goal).next())
    }

    pub fn next_step(&self) -> Option<&str> {
        self.authored(Role::Next).chain(self.drawn(Role::Next)).next()
    }

    pub fn title(&self) -> String {
        text::summary(
            self.goal()
                .or(self.authored.first().map(|item| item.text.as_str()))
                .unwrap_or("(no request yet)"),
            80,
        )
    }

    /// Passages that say what the thread is about, the most telling first.
    pub fn subject(&self) -> Vec<String> {
        let digest = &self.digest;
        let latest = digest
            .turns
            .iter()
            .rev()
            .filter(|turn| turn.answering.is_none())
            .take(4)
            .map(|turn| turn.request.clone());
        let mut passages: Vec<_> = self
            .goal()
            .map(str::to_owned)
            .into_iter()
            .chain(digest.reply.iter().map(|reply| reply.text.clone()))
            .collect();
        passages.extend(latest);
        passages.extend(self.authored.iter().rev().take(30).map(|item| item.text.clone()));
        passages.extend(self.drawn(Role::Now).chain(self.drawn(Role::Next)).map(str::to_owned));
        passages.extend(digest.plan.iter().map(|plan| plan.text.clone()));
        passages.push(
            digest
                .files
                .keys()
                .filter_map(|path| Some(Path::new(path).file_stem()?.to_string_lossy()))
                .collect::<Vec<_>>()
                .join(" "),
        );
        passages
    }
}

/// Authored lines are never removed, so later ones close earlier ones: a step by being done, `Now` by the next `Now`.
fn close_finished(items: &mut [Item]) {
    let done: Vec<_> =
        items.iter().filter(|item| item.role == Role::Done).map(|item| item.id.clone()).collect();
    let last_now =
        items.iter().rposition(|item| item.role == Role::Now).map(|index| (index, items[index].id.clone()));
    for (index, item) in items.iter_mut().enumerate() {
        let is_passed = last_now
            .as_ref()
            .is_some_and(|(last, id)| index != *last && (item.role == Role::Now || item.id == *id));
        if matches!(item.role, Role::Now | Role::Next | Role::Blocker | Role::Question)
            && (done.contains(&item.id) || is_passed)
        {
            item.state = State::Closed;
        }
    }
}

/// A journal as a note of kind `session`, with the items drawn from it and no text.
pub fn session_note(workspace: &Workspace, path: &Path) -> Result<Note> {
    let header = journal::header(path)?;
    let id = journal::id(&header.session);
    let digest = digest::of_conversation(workspace, &id)?;
    let items = drawn::items(&id, &digest);
    let goal = items.iter().find(|item| item.role == Role::Goal).map(|item| item.text.as_str());
    let fields =
        [("host", header.host.to_string()), ("folder", header.folder.to_string_lossy().into_owned())];
    Ok(Note {
        kind: Kind::Session,
        title: text::summary(
            goal.or(digest.turns.first().map(|turn| turn.request.as_str())).unwrap_or("(no request)"),
            80,
        ),
        path: path.to_owned(),
        date: digest.active.or(Some(header.started)),
        branch: header.branch,
        thread: Conversation::load(&workspace.env, &id)
            .filter(|conversation| conversation.joined)
            .and_then(|conversation| conversation.thread),
        files: digest.files.into_keys().filter(|path| !path.starts_with('/')).collect(),
        fields: fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        items,
        id,
        ..Note::default()
    })
}
