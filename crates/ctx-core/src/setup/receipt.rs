//! What `init` added, kept in the private store. It holds no copy of the user's settings, which may hold keys.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use similar::{DiffTag, capture_diff_slices};

use super::Target;
use crate::Env;
use crate::base::document::Document;
use crate::base::{files, ids};
use crate::capture::host::install::Addition;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub target: Target,
    pub files: BTreeMap<PathBuf, Written>,
    /// The folders that `init` created.
    pub folders: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Written {
    Whole { hash: String },
    Merged(Merged),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Merged {
    pub is_new_file: bool,
    pub entries: Vec<Addition>,
    /// The objects and lists that were created to hold the entries.
    pub containers: BTreeSet<Vec<String>>,
    pub respacing: Respacing,
}

/// Adding an entry may unfold a one-line list, which removing it does not fold again. These edits do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Respacing {
    /// The hash of the only text that they fit.
    fits: String,
    /// A range of characters, and what replaces it.
    edits: Vec<(usize, usize, String)>,
}

impl Merged {
    /// The file's text without what ctx added; `None` if nothing is left of a file that ctx created.
    pub fn undo(&self, path: &Path, text: &str) -> Result<Option<String>> {
        let stripped = self.strip(path, text)?;
        let is_empty = stripped.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        Ok((!(self.is_new_file && is_empty)).then(|| self.respacing.apply(stripped)))
    }

    pub fn strip(&self, path: &Path, text: &str) -> Result<String> {
        let mut document = Document::parse(path, text)?;
        for entry in &self.entries {
            entry.remove(&mut document);
        }
        self.prune(&mut document);
        Ok(document.to_string())
    }

    /// Removes the created containers that are empty, innermost first.
    pub fn prune(&self, document: &mut Document) {
        for keys in self.containers.iter().rev() {
            let value = document.get(keys);
            if value == serde_json::json!({}) || value == serde_json::json!([]) {
                document.remove(keys);
            }
        }
    }
}

impl Respacing {
    pub fn between(stripped: &str, original: &str) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (stripped.chars().collect(), original.chars().collect());
        let operations = capture_diff_slices(similar::Algorithm::Myers, &old, &new);
        let changes = operations.iter().map(|operation| operation.as_tag_tuple());
        let edits = changes.filter(|(tag, ..)| *tag != DiffTag::Equal);
        let edits = edits.map(|(_, from, to)| (from.start, from.end, new[to].iter().collect())).collect();
        Self { fits: hash(stripped), edits }
    }

    fn apply(&self, stripped: String) -> String {
        if self.fits != hash(&stripped) {
            return stripped;
        }
        let mut chars: Vec<_> = stripped.chars().collect();
        for (start, end, text) in self.edits.iter().rev() {
            chars.splice(*start..*end, text.chars());
        }
        chars.into_iter().collect()
    }
}

pub fn hash(text: &str) -> String {
    ids::hash(&[text])
}

pub fn load(env: &Env) -> Result<Vec<Receipt>> {
    Ok(files::read_json(&path(env))?.unwrap_or_default())
}

/// Replaces the receipt of the same target. The caller holds [`lock`].
pub fn save(env: &Env, receipt: &Receipt) -> Result<()> {
    let mut receipts = load(env)?;
    receipts.retain(|other| other.target != receipt.target);
    receipts.extend((!receipt.files.is_empty()).then(|| receipt.clone()));
    files::write_json(&path(env), &receipts)
}

pub fn lock(env: &Env) -> Result<files::Lock> {
    files::lock(&env.store.join("setup"))
}

fn path(env: &Env) -> PathBuf {
    env.store.join("setup/receipts.json")
}
