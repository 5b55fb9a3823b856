//! Where a thread stands: the written lines that hold, and what its journals show. The brief, the ledger's block and a
//! handoff are all views of this.

use std::path::Path;

use anyhow::Result;
use ctx_text::text;

use crate::base::{files, ids};
use crate::state::digest::{self, Digest};
use crate::state::{fold, title};
use crate::store::journal;
use crate::store::note::{self, Item, Kind, Note, Role};
use crate::store::records::Records;
use crate::store::thread::{Conversation, Thread, ledger};
use crate::{Time, Workspace};

pub const LOOSE_ENDS: &[Role] = &[Role::Now, Role::Next, Role::Question, Role::Blocker];

#[derive(Debug)]
pub struct Standing {
    pub thread: Thread,
    pub digest: Digest,
    /// The lines that stand, oldest first within a role. A question that was answered is a decision.
    pub written: Vec<Item>,
    /// The ledger's lines under headings of the writer's own, each with its heading.
    pub aside: Vec<(String, String)>,
}

impl Standing {
    pub fn of(workspace: &Workspace, thread: &Thread) -> Result<Self> {
        let digest = digest::of_thread(workspace, thread)?;
        let mut ledger = ledger::read(workspace, thread)?;
        let aside = ledger::aside(&ledger);
        ledger.items.extend(handed_off_by_file(workspace, thread, &digest, &ledger.items));
        // An answer may have been recorded only for the handoff's copy of a question.
        let copy = |item: &Item| thread.handoff.as_ref().map(|handoff| ids::item(handoff, &item.text));
        let mut records = Records::load_for(
            workspace,
            ledger.items.iter().flat_map(|item| copy(item).into_iter().chain([item.id.clone()])),
        );
        for item in ledger.items.iter().filter(|item| matches!(item.role, Role::Question | Role::Blocker)) {
            if let Some(copied) = copy(item).and_then(|copy| records.0.remove(&copy)) {
                records.0.entry(item.id.clone()).or_default().extend(copied);
            }
        }
        fold::settle(&mut ledger, &records);
        Ok(Self { thread: thread.clone(), digest, written: ledger.standing_items(), aside })
    }

    pub fn written(&self, role: Role) -> impl DoubleEndedIterator<Item = &Item> {
        self.written.iter().filter(move |item| item.role == role)
    }

    pub fn loose_ends(&self) -> Vec<Item> {
        self.written.iter().filter(|item| LOOSE_ENDS.contains(&item.role)).cloned().collect()
    }

    /// The first written step or, without one, the first open to-do.
    pub fn next_step(&self) -> Option<&str> {
        let written = self.written(Role::Next).chain(self.written(Role::Now)).map(|item| item.text.as_str());
        written.chain(self.digest.open_todos().map(|todo| todo.text.as_str())).next()
    }

    pub fn title(&self) -> String {
        let written = |item: &Item| match item.text.split_once(title::BEFORE_GOAL) {
            Some((title, _)) if item.is_scribed() => text::summary(title, title::LENGTH),
            _ => text::summary(&item.text, title::LENGTH),
        };
        (self.written(Role::Goal).next().map(written))
            .or_else(|| title::of(&self.digest))
            .or_else(|| self.written.first().map(written))
            .unwrap_or_else(|| "(no request yet)".to_owned())
    }

    /// Whether it has no goal, plan or commit to be named after.
    pub fn is_titled_by_talk(&self) -> bool {
        self.written(Role::Goal).next().is_none() && title::observed(&self.digest).is_none()
    }

    /// Whether it is more than a question or two.
    pub fn is_work(&self) -> bool {
        let digest = &self.digest;
        !(self.written.is_empty()
            && digest.files.is_empty()
            && digest.todos.is_empty()
            && digest.plan.is_none())
            || digest.turns().iter().filter(|turn| !turn.is_short).count() > 2
    }

    /// Passages that say what the thread is about, the most telling first.
    pub fn subject(&self) -> Vec<String> {
        const PASSAGE: usize = 1_800;
        let turns = self.digest.turns();
        let requests = || turns.iter().filter(|turn| !turn.is_short).map(|turn| turn.words.cut(PASSAGE));
        let goal =
            self.written(Role::Goal).next().map(|goal| goal.text.clone()).or_else(|| requests().next());
        let reply = turns.iter().rev().find_map(|turn| turn.reply()).map(|reply| reply.cut(2 * PASSAGE));
        let mut passages: Vec<_> = goal.into_iter().chain(reply).chain(requests().rev().take(4)).collect();
        passages.push(self.title());
        passages.extend(self.written.iter().rev().take(30).map(|item| item.text.clone()));
        passages.extend(self.digest.open_todos().map(|todo| todo.text.clone()));
        passages.extend(self.digest.plan.iter().map(|plan| plan.text.clone()));
        let stems =
            self.digest.files.keys().filter_map(|path| Some(Path::new(path).file_stem()?.to_string_lossy()));
        passages.push(stems.collect::<Vec<_>>().join(" "));
        passages
    }
}

/// The last handoff that the agent wrote as a file, and when.
pub(super) fn handoff_file(workspace: &Workspace, digest: &Digest) -> Option<(Time, note::Source)> {
    let notes = digest
        .files
        .iter()
        .filter(|(path, _)| [".md", ".yaml", ".yml"].iter().any(|end| path.ends_with(end)));
    let sources = notes.filter_map(|(path, edited)| {
        Some((edited.last, note::classify_by_name(workspace, &workspace.root.join(path))?))
    });
    sources.filter(|(_, source)| source.kind == Kind::Handoff).max_by_key(|(date, _)| *date)
}

/// Its lines, where the ledger has nothing later in their place.
fn handed_off_by_file(workspace: &Workspace, thread: &Thread, digest: &Digest, ledger: &[Item]) -> Vec<Item> {
    let Some((date, source)) = handoff_file(workspace, digest) else { return Vec::new() };
    // A file that is gone or cannot be read is named among the thread's files, and says nothing.
    let read = || {
        note::classify(workspace, &source.path)?;
        files::inside(&workspace.root, &source.path).ok()?;
        let text = files::decode(&files::read_within(&source.path, note::SIZE_LIMIT).ok()??);
        let is_whole = note::conflict::first_line(&text).is_none();
        is_whole
            .then(|| note::parse(&note::id_of(workspace, &source.path), Kind::Handoff, &source.path, &text))
    };
    let Some(handoff) = read() else { return Vec::new() };
    let is_overtaken = |item: &Item| {
        let replaces = |line: &Item| {
            line.role == item.role && (matches!(line.role, Role::Goal | Role::Now) || line.source.is_some())
        };
        let own = ids::item(&thread.id, &item.text);
        ledger.iter().filter(|line| !line.is_scribed()).any(|line| {
            line.id == own || (item.role != Role::Decision && replaces(line) && line.date > Some(date))
        })
    };
    let source = Some(workspace.relative(&handoff.path));
    let items = handoff.items.into_iter().filter(|item| !is_overtaken(item));
    items.map(|item| Item { date: Some(date), source: source.clone(), ..item }).collect()
}

/// A journal as a note of kind `session`. It has no items, since nothing in it was written down, and no text.
/// `holder` gives the thread of a conversation whose state is gone.
pub fn session_note(
    workspace: &Workspace,
    path: &Path,
    holder: impl Fn(&str) -> Option<String>,
) -> Result<Note> {
    let header = journal::header(path)?;
    let id = journal::id(&header.session);
    let digest = digest::of_conversation(workspace, &id)?;
    let fields =
        [("host", header.host.to_string()), ("folder", header.folder.to_string_lossy().into_owned())];
    Ok(Note {
        kind: Kind::Session,
        title: title::of(&digest).unwrap_or_else(|| "(no request)".to_owned()),
        path: path.to_owned(),
        date: digest.active.or(Some(header.started)),
        branch: header.branch,
        thread: Conversation::load(&workspace.env, &id)
            .map_or_else(|| holder(&id), |conversation| conversation.thread.filter(|_| conversation.joined)),
        files: digest.files.into_keys().filter(|path| !path.starts_with('/')).collect(),
        fields: fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        id,
        ..Note::default()
    })
}
