//! Topics as they emerge from the notes' streams, tags, branches and paths.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use ctx_text::terms::{Term, Terms};
use ctx_text::text;
use ctx_text::words::is_among;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Declared, Topic, declared};
use crate::Workspace;
use crate::index::cache::Filter;
use crate::index::related::Sources;
use crate::store::note::{Kind, Note, Role, branch_topic};

/// Folders, streams and tags that say where a thing is kept and not what it is about.
const PLACES: &str = "src lib app pkg cmd internal crates packages test tests docs doc main java general default misc \
    handoff handoffs plan plans implementation";

/// More notes than a hook reads.
const ON_ONE_CORE: usize = 512;

pub struct Catalog {
    /// Newest first.
    pub notes: Vec<Note>,
    pub entries: Vec<CatalogTopic>,
    headings: Vec<Terms>,
}

pub struct CatalogTopic {
    pub declared: Declared,
    /// Places in [`Catalog::notes`], ascending.
    pub notes: Vec<usize>,
}

impl Catalog {
    pub fn of(sources: &Sources) -> Result<Self> {
        let mut notes = sources.newest(Filter::default(), usize::MAX)?;
        notes.retain(|note| !matches!(note.kind, Kind::Memory | Kind::Rule));
        let mut labelled = BTreeMap::<String, Vec<usize>>::new();
        let mut placed = BTreeMap::<String, Vec<usize>>::new();
        for (place, note) in notes.iter().enumerate() {
            labels(note).for_each(|label| labelled.entry(label).or_default().push(place));
            placed.entry(main_folder(note).unwrap_or_default()).or_default().push(place);
        }
        // A folder that was touched once is not yet a topic.
        for (folder, places) in
            placed.into_iter().filter(|(name, places)| !name.is_empty() && places.len() > 1)
        {
            labelled.entry(folder).or_default().extend(places);
        }

        let headings: Vec<_> =
            notes.par_iter().with_min_len(ON_ONE_CORE).map(|note| Terms::all_of(&heading(note))).collect();
        let mut headed = FxHashMap::<Term, Vec<usize>>::default();
        for (place, heading) in headings.iter().enumerate() {
            heading.iter().for_each(|term| headed.entry(term).or_default().push(place));
        }
        let mut entries = Vec::new();
        for declared in declared::all(sources.workspace) {
            let phrases: Vec<_> = declared.words().map(Terms::all_of).collect();
            let is_about = |place: &usize| phrases.iter().any(|phrase| phrase.is_within(&headings[*place]));
            let mut notes: Vec<_> = (0..headings.len()).filter(is_about).collect();
            for word in declared.words().map(label) {
                notes.extend(labelled.get(&word).into_iter().flatten());
            }
            declared.names().for_each(|name| drop(labelled.remove(&label(name))));
            entries.push(CatalogTopic { declared, notes });
        }
        for (name, mut notes) in labelled {
            let phrase = Terms::all_of(&name);
            let fewest = phrase.iter().filter_map(|term| headed.get(&term)).min_by_key(|places| places.len());
            notes.extend(fewest.into_iter().flatten().filter(|place| phrase.is_within(&headings[**place])));
            entries.push(CatalogTopic { declared: Declared { name, ..Declared::default() }, notes });
        }
        let followers = Followers::of(&notes);
        for entry in &mut entries {
            entry.notes = followers.with(&entry.notes);
        }
        Ok(Self { notes, entries, headings })
    }

    /// The topic of the notes whose titles hold all these words: the one that they all name, or else one of their own.
    pub fn titled(&self, workspace: &Workspace, words: &str) -> Option<Topic> {
        let phrase = Terms::of(words);
        let places: Vec<_> =
            (0..self.notes.len()).filter(|place| phrase.is_within(&self.headings[*place])).collect();
        let name = labels(&self.notes[*places.first()?]).next();
        let is_common =
            |name: &String| places.iter().all(|place| labels(&self.notes[*place]).any(|own| own == *name));
        let has_name =
            |entry: &&CatalogTopic, name: &str| entry.declared.names().any(|known| label(known) == name);
        let named =
            name.filter(is_common).and_then(|name| self.entries.iter().find(|entry| has_name(entry, &name)));
        let own = CatalogTopic {
            declared: Declared { name: text::summary(words, 60), ..Declared::default() },
            notes: Followers::of(&self.notes).with(&places),
        };
        Some(self.topic(workspace, named.unwrap_or(&own)))
    }

    pub fn topic(&self, workspace: &Workspace, entry: &CatalogTopic) -> Topic {
        Topic::new(workspace, entry.declared.clone(), self.notes_of(entry))
    }

    /// The last visited first.
    pub fn topics(&self, workspace: &Workspace, limit: usize) -> Vec<Topic> {
        self.by_visit().par_iter().take(limit).map(|entry| self.topic(workspace, entry)).collect()
    }

    pub fn by_visit(&self) -> Vec<&CatalogTopic> {
        let visited = |entry| self.notes_of(entry).filter_map(|note| note.date).max();
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_cached_key(|entry| std::cmp::Reverse((visited(entry), entry.notes.len())));
        entries
    }

    pub fn notes_of<'a>(&'a self, entry: &'a CatalogTopic) -> impl Iterator<Item = &'a Note> {
        entry.notes.iter().map(|place| &self.notes[*place])
    }
}

/// A thread's conversations, ledger and handoffs are about the same thing.
struct Followers<'a> {
    notes: &'a [Note],
    by_thread: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Followers<'a> {
    fn of(notes: &'a [Note]) -> Self {
        let mut by_thread = FxHashMap::<_, Vec<_>>::default();
        // A thread may wander, so a note that names its own stream stays there.
        for (place, note) in notes.iter().enumerate().filter(|(_, note)| note.stream.is_none()) {
            note.thread.iter().for_each(|thread| by_thread.entry(thread.as_str()).or_default().push(place));
        }
        Self { notes, by_thread }
    }

    fn with(&self, places: &[usize]) -> Vec<usize> {
        let threads: FxHashSet<_> =
            places.iter().filter_map(|place| self.notes[*place].thread.as_deref()).collect();
        let mut all = places.to_vec();
        all.extend(threads.iter().filter_map(|thread| self.by_thread.get(thread)).flatten());
        all.sort_unstable();
        all.dedup();
        all
    }
}

fn heading(note: &Note) -> String {
    let goal = note.items.iter().find(|item| item.role == Role::Goal).map_or("", |item| &item.text);
    format!("{} {}", note.title, text::clip(goal, 200))
}

/// The topics that a note names itself, the most telling first.
pub fn labels(note: &Note) -> impl Iterator<Item = String> {
    let named = note.stream.iter().map(|stream| label(stream));
    let named = named.chain(note.branch.as_deref().and_then(branch_topic));
    let named = named.chain(note.tags.iter().map(|tag| label(tag)));
    named.filter(|name| !name.is_empty() && !is_among(name, PLACES))
}

fn label(name: &str) -> String {
    text::slug(name, 60)
}

/// The telling folder that holds most of the files that the work changed.
fn main_folder(note: &Note) -> Option<String> {
    let mut counts = HashMap::<&str, usize>::new();
    for path in &note.files {
        let is_telling = |folder: &&str| !folder.starts_with(['.', '_']) && !is_among(folder, PLACES);
        path.rsplit('/')
            .skip(1)
            .find(is_telling)
            .into_iter()
            .for_each(|name| *counts.entry(name).or_default() += 1);
    }
    let (folder, count) = counts.into_iter().max_by_key(|(folder, count)| (*count, *folder))?;
    (2 * count >= note.files.len()).then(|| label(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_and_folders_name_topics_unless_they_are_only_places() {
        assert_eq!(branch_topic("ana/feat/Rate_limits").as_deref(), Some("rate-limits"));
        assert_eq!(branch_topic("main"), None);
        let note =
            |files: &[&str]| Note { files: files.iter().map(|f| f.to_string()).collect(), ..Note::default() };
        assert_eq!(
            main_folder(&note(&["src/export/a.rs", "src/export/tests/b.rs", "x.md"])).unwrap(),
            "export"
        );
        assert_eq!(main_folder(&note(&["src/a.rs"])), None);
    }
}
