//! The notes that may be recalled in a workspace, and how strongly each bears on a text.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use ctx_embed::{Embedder, Vector};
use ctx_text::intent;

use crate::Workspace;
use crate::index::cache::{Filter, Index};
use crate::index::closeness::{Bearing, Checkout, Occasion};
use crate::index::model;
use crate::index::search::{self, Hit, Query};
use crate::state::digest;
use crate::store::note::{self, Kind, Note};
use crate::store::thread;

/// A prompt states its subject early, and embedding takes time in step with length.
const EMBEDDED_TOKENS: usize = 48;
/// How many notes topics are drawn from, by a command and by a hook.
const NEWEST: usize = 3_000;
const NEWEST_IN_HOOK: usize = 300;
/// How many notes a prompt is weighed against.
const WEIGHED: usize = 8;

/// The indexes of the workspace, of the user and shared scopes and of linked projects; never of any other project.
pub struct Sources<'a> {
    pub workspace: &'a Workspace,
    indexes: Vec<Index>,
    /// The conversation that will read the result. What it has written itself is no news to it.
    reader: Option<Recipient>,
    embedder: OnceCell<Option<Embedder>>,
    last_embedded: RefCell<Option<(String, Vector)>>,
    is_behind: bool,
}

#[derive(Clone, Debug)]
pub struct Recipient {
    pub conversation: String,
    pub thread: Option<String>,
}

impl Recipient {
    pub fn of(conversation: &thread::Conversation) -> Self {
        Self { conversation: conversation.id.clone(), thread: conversation.thread.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Related {
    pub hit: Hit,
    /// Its [closeness](crate::index::closeness) to the text.
    pub strength: f32,
    pub bearing: Bearing,
}

impl Related {
    pub fn new(hit: Hit, bearing: Bearing) -> Self {
        Self { hit, strength: bearing.closeness(), bearing }
    }
}

impl<'a> Sources<'a> {
    /// For commands: what `read` gives on the indexes when they are current with every file.
    pub fn read<T>(workspace: &'a Workspace, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        let sources = Self::open(workspace, None)?;
        sources.indexes[1..].iter().try_for_each(Index::refresh)?;
        sources.index().refreshed(|| read(&sources))
    }

    /// For hooks: as current as they can be made by the deadline.
    pub fn quick(workspace: &'a Workspace, reader: Recipient, deadline: Instant) -> Result<Self> {
        let journal = crate::store::journal::path(workspace, &reader.conversation);
        let mut sources = Self::open(workspace, Some(reader))?;
        for index in &sources.indexes {
            sources.is_behind |= index.refresh_quickly(deadline, Some(&journal))?;
        }
        Ok(sources)
    }

    /// Like [`Self::quick`], and embeds the text on another core meanwhile.
    pub fn quick_for(
        text: &str,
        workspace: &'a Workspace,
        reader: Recipient,
        deadline: Instant,
    ) -> Result<(Self, Option<Vector>)> {
        let embed = || {
            model::prepared(workspace)
                .map(|embedder| (embedder.embed_limited(text, EMBEDDED_TOKENS), embedder))
        };
        std::thread::scope(|scope| {
            let embedding = scope.spawn(embed);
            let mut sources = Self::quick(workspace, reader, deadline)?;
            let (vector, embedder) =
                embedding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unzip();
            sources.embedder = embedder.into();
            sources.last_embedded = vector.map(|vector| (text.to_owned(), vector)).into();
            Ok((sources, vector))
        })
    }

    fn open(workspace: &'a Workspace, reader: Option<Recipient>) -> Result<Self> {
        let indexes = search::indexes(workspace, false)?;
        Ok(Self {
            workspace,
            indexes,
            reader,
            embedder: OnceCell::new(),
            last_embedded: RefCell::new(None),
            is_behind: false,
        })
    }

    /// The workspace's own index.
    pub fn index(&self) -> &Index {
        &self.indexes[0]
    }

    /// Whether files are unread.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Whether the catch-up process has vectors to make.
    pub fn lacks_vectors(&self) -> Result<bool> {
        let Workspace { config, env, .. } = self.workspace;
        if !config.meaning || !ctx_embed::is_downloaded(&env.model_dir()) {
            return Ok(false);
        }
        for index in &self.indexes {
            if (index.is_personal() || index.workspace().id() == self.workspace.id())
                && index.has_pending()?
            {
                return Ok(true);
            }
        }
        Ok(self.embedder().is_none())
    }

    pub fn has_embedded(&self) -> bool {
        self.last_embedded.borrow().is_some()
    }

    /// `None` without the model.
    pub fn embed(&self, text: &str) -> Option<Vector> {
        let mut last = self.last_embedded.borrow_mut();
        if last.as_ref().is_none_or(|(known, _)| known != text) {
            *last = Some((text.to_owned(), self.embedder()?.embed_limited(text, EMBEDDED_TOKENS)));
        }
        last.as_ref().map(|(_, vector)| *vector)
    }

    fn embedder(&self) -> Option<&Embedder> {
        let open = || match self.reader {
            Some(_) => model::prepared(self.workspace),
            None => model::open(self.workspace).ok(),
        };
        self.embedder.get_or_init(open).as_ref()
    }

    /// The notes nearest to the text, strongest first. The weakest may have nothing to do with it.
    pub fn related(&self, text: &str, vector: Option<&Vector>, limit: usize) -> Result<Vec<Related>> {
        self.weigh(text, self.nearest(text, vector, limit)?, None)
    }

    /// The same for a whole prompt, given the vector of its gist. Words that many requests share are set aside.
    pub fn for_prompt(&self, prompt: &str, vector: Option<Vector>) -> Result<Vec<Related>> {
        let own = self.index().own_words(prompt)?;
        let prompt = own.as_deref().unwrap_or(prompt);
        let gist = intent::gist(prompt);
        let vector = if own.is_some() { self.embed(&gist) } else { vector };
        self.weigh(prompt, self.nearest(&gist, vector.as_ref(), WEIGHED)?, Some(Checkout(self.index())))
    }

    fn nearest(&self, text: &str, vector: Option<&Vector>, limit: usize) -> Result<Vec<Hit>> {
        let query = Query {
            limit,
            filter: self.visible(Filter::default()),
            except_notes: self.reader.iter().map(|reader| reader.conversation.clone()).collect(),
            except_thread: self.reader.as_ref().and_then(|reader| reader.thread.clone()),
            quick: self.reader.is_some(),
            ..Query::new(text)
        };
        let mut hits = match (vector, self.reader.is_none().then(|| self.embedder()).flatten()) {
            (Some(vector), Some(embedder)) => {
                search::rank_embedded(&self.indexes, &query, vector, embedder)?.0
            }
            _ => search::rank(&self.indexes, &query, vector)?,
        };
        if query.quick && self.reread_edited(&mut hits) {
            hits = search::rank(&self.indexes, &query, vector)?;
            self.reread_edited(&mut hits);
        }
        hits.retain(|hit| self.says_something(&hit.note));
        hits.iter_mut().for_each(|hit| name_by_goal(&mut hit.note));
        Ok(hits)
    }

    /// Drops the hits whose notes were edited since they were indexed, and tells whether there were any.
    fn reread_edited(&self, hits: &mut Vec<Hit>) -> bool {
        hits.extract_if(.., |hit| self.reread_if_edited(&hit.note)).count() > 0
    }

    fn reread_if_edited(&self, note: &Note) -> bool {
        note.kind != Kind::Session
            && self.indexes.iter().any(|index| index.recheck(&note.path).unwrap_or(true))
    }

    fn weigh(&self, prompt: &str, hits: Vec<Hit>, checkout: Option<Checkout>) -> Result<Vec<Related>> {
        let edited = match &self.reader {
            Some(reader) if hits.iter().any(|hit| hit.note.kind == Kind::Session) => {
                digest::of_conversation(self.workspace, &reader.conversation)?.files.into_keys().collect()
            }
            _ => Vec::new(),
        };
        let (branch, now) = (self.workspace.branch(), Some(self.workspace.env.now()));
        let bearings = Occasion { prompt, edited, branch, now, checkout }.weigh(&hits);
        let mut related: Vec<_> =
            hits.into_iter().zip(bearings).map(|(hit, bearing)| Related::new(hit, bearing)).collect();
        related.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        Ok(related)
    }

    /// The workspace's own newest notes that pass.
    pub fn newest(&self, filter: Filter, limit: usize) -> Result<Vec<Note>> {
        let most = if self.reader.is_some() { NEWEST_IN_HOOK } else { NEWEST };
        let (filter, limit) = (self.visible(filter), limit.min(most));
        let mut notes = self.index().notes(&filter, limit)?;
        if self.reader.is_some() && notes.iter().filter(|note| self.reread_if_edited(note)).count() > 0 {
            notes = self.index().notes(&filter, limit)?;
        }
        notes.retain(|note| self.says_something(note) && !self.is_readers(note));
        notes.iter_mut().for_each(name_by_goal);
        Ok(notes)
    }

    /// The vectors that the index has for a note's items.
    pub fn item_vectors(&self, hit: &Hit, items: &[&note::Item]) -> Result<Vec<Option<Vector>>> {
        let is_personal = ["user", "shared"].contains(&hit.origin.as_str());
        let has_it = |index: &&Index| match index.is_personal() {
            true => is_personal,
            false => index.workspace().name() == hit.origin,
        };
        self.indexes
            .iter()
            .find(has_it)
            .unwrap_or(self.index())
            .item_vectors(items.iter().map(|item| &*item.text))
    }

    /// Unasked, an ambient conversation is recalled only in its own folder.
    fn visible(&self, filter: Filter) -> Filter {
        let is_confined = self.reader.is_some() && self.workspace.project.is_none();
        Filter { folder: is_confined.then(|| self.workspace.root.clone()), ..filter }
    }

    fn is_readers(&self, note: &Note) -> bool {
        self.reader.as_ref().is_some_and(|reader| {
            note.id == reader.conversation || (note.thread.is_some() && note.thread == reader.thread)
        })
    }

    fn says_something(&self, note: &Note) -> bool {
        let is_own_ledger = note.kind == Kind::Ledger && note.path.starts_with(&self.workspace.env.store);
        if !is_own_ledger {
            return !note::is_stub(note);
        }
        let is_from_here = |folder: &Path| {
            let thread = thread::Thread::load(self.workspace, &note.id).ok().flatten();
            thread.is_some_and(|thread| thread.folder == folder)
        };
        !note.items.is_empty() && self.visible(Filter::default()).folder.is_none_or(|own| is_from_here(&own))
    }
}

/// A thread's ledger is named after its first words and its id. That is no topic, and its goal is a better title.
fn name_by_goal(note: &mut Note) {
    let Some(id) = note.thread.as_deref().map(crate::base::ids::short) else { return };
    let Some(name) = note.stream.take_if(|name| note.kind == Kind::Ledger && name.ends_with(id)) else {
        return;
    };
    if note.title == name {
        let goal = note.items.iter().rfind(|item| item.role == note::Role::Goal);
        let words = name.trim_end_matches(id).replace('-', " ");
        note.title = ctx_text::text::summary(goal.map_or(&words, |goal| &goal.text), 80);
    }
}
