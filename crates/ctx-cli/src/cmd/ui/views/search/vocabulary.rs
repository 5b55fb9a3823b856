//! The words of the notes, for finishing one that is half typed: the index matches only whole words.

use std::collections::HashMap;

use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::index::cache::Filter;
use ctx_core::index::search;
use ctx_text::words;

/// Of older notes only the titles and items are read.
const WHOLE_NOTES: usize = 1000;
const SHORTEST_START: usize = 2;
const COMPLETIONS: usize = 3;

/// Each word with how often it occurs, in order.
#[derive(Default)]
pub struct Vocabulary(Vec<(String, usize)>);

impl Vocabulary {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let mut counts: HashMap<String, usize> = HashMap::new();
        let mut add = |text: &str| {
            words::split_and_whole(text, |word| match counts.get_mut(word) {
                Some(count) => *count += 1,
                None => drop(counts.insert(word.to_owned(), 1)),
            })
        };
        for index in search::indexes(workspace, false)? {
            index.refresh()?;
            for (place, note) in index.notes(&Filter::default(), usize::MAX)?.iter().enumerate() {
                add(&note.title);
                match place < WHOLE_NOTES {
                    true => add(&index.text(&note.id)?.unwrap_or_default()),
                    false => note.items.iter().for_each(|item| add(&item.text)),
                }
            }
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable();
        Ok(Self(counts))
    }

    /// The text, followed by the commonest words that its last may be the start of. A space ends a word.
    pub fn complete(&self, typed: &str) -> String {
        let mut last = String::new();
        words::split(typed, |word| word.clone_into(&mut last));
        let is_start = last.len() >= SHORTEST_START && typed.ends_with(char::is_alphanumeric);
        let first = self.0.binary_search_by(|(word, _)| word.cmp(&last));
        let (Err(first), true) = (first, is_start) else { return typed.to_owned() };
        let mut longer: Vec<_> =
            self.0[first..].iter().take_while(|(word, _)| word.starts_with(&last)).collect();
        longer.retain(|(word, _)| !words::is_stop_word(word));
        longer.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        longer.iter().take(COMPLETIONS).fold(typed.to_owned(), |text, (word, _)| format!("{text} {word}"))
    }
}
