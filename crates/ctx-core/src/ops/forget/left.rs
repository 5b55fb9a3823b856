//! Finds what still says what a forgotten statement said.

use anyhow::Result;
use ctx_text::words;

use crate::Workspace;
use crate::base::files;
use crate::index::cache::statement;
use crate::store::records::Records;
use crate::store::{journal, note};

/// How many conversations are named for having only some of its words.
const MOST_PARTLY: usize = 5;

#[derive(Debug, Default)]
pub struct Left {
    /// The ids of notes and conversations that have the whole statement.
    pub whole: Vec<String>,
    /// The ids of other conversations that have one of its words, those with the rarest first.
    pub partly: Vec<String>,
}

pub fn of(workspace: &Workspace, statement: &str) -> Result<Left> {
    let mut left = Left::default();
    let records = Records::load(workspace);
    let sources = note::discover(workspace).into_iter().chain(note::survey_personal(&workspace.env).sources);
    for note in sources.flat_map(|source| note::read(workspace, &source).unwrap_or_default()) {
        let hidden = note.items.iter().filter(|item| records.is_forgotten(&item.id));
        let text = statement::without(&note.text, &Vec::from_iter(hidden.map(|item| item.text.clone())));
        if !records.is_forgotten(&note.id) && statement::is_in(&text, statement) {
            left.whole.push(note.id.clone());
        }
    }
    let is_telling = |word: &String| word.chars().count() > 3 && !words::terms(word).is_empty();
    let telling = words::runs(statement, &[]).map(|(_, word)| word.to_lowercase()).filter(is_telling);
    let mut holders: Vec<(String, Vec<String>)> = telling.map(|word| (word, Vec::new())).collect();
    for path in files::list(&journal::folder(workspace), "jsonl") {
        let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        journal::read(&path, 0, |mut event| {
            for text in event.what.texts_mut() {
                let (text, mut has_all) = (text.to_lowercase(), true);
                for (word, ids) in &mut holders {
                    if !text.contains(word.as_str()) {
                        has_all = false;
                    } else if ids.last() != Some(&id) {
                        ids.push(id.clone());
                    }
                }
                if has_all && left.whole.last() != Some(&id) && statement::is_in(&text, statement) {
                    left.whole.push(id.clone());
                }
            }
        })?;
    }
    holders.sort_by_key(|(_, ids)| ids.len());
    for id in holders.into_iter().flat_map(|(_, ids)| ids) {
        if left.partly.len() < MOST_PARTLY && !left.whole.contains(&id) && !left.partly.contains(&id) {
            left.partly.push(id);
        }
    }
    Ok(left)
}
