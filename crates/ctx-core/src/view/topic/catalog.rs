//! Topics as they emerge from the notes' streams, tags, branches and paths.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use ctx_text::terms::{Term, Terms};
use ctx_text::text;
use ctx_text::words::is_among;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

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
        for entry in &mut entries {
            entry.notes = with_their_threads(&notes, &entry.notes);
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
            notes: with_their_threads(&self.notes, &places),
        };
        Some(self.topic(workspace, named.unwrap_or(&own)))
    }

    pub fn topic(&self, workspace: &Workspace, entry: &CatalogTopic) -> Topic {
        Topic::new(workspace, entry.declared.clone(), entry.notes.iter().map(|place| &self.notes[*place]))
    }
}

/// A thread's conversations, ledger and handoffs are about the same thing.
fn with_their_threads(notes: &[Note], places: &[usize]) -> Vec<usize> {
    let mut threads: Vec<_> = places.iter().filter_map(|place| notes[*place].thread.as_ref()).collect();
    threads.sort_unstable();
    // A thread may wander, so a note that names its own stream stays there.
    let follows = |note: &Note| {
        note.stream.is_none() && note.thread.as_ref().is_some_and(|id| threads.binary_search(&id).is_ok())
    };
    let mut all: Vec<_> = (0..notes.len()).filter(|place| follows(&notes[*place])).collect();
    all.extend(places);
    all.sort_unstable();
    all.dedup();
    all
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
