//! Small verdicts on notes and items that live in files of their own, so that the notes need no edit and clones merge.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::{files, ids};
use crate::store::note::Outcome;
use crate::store::outbox;
use crate::{Time, Workspace};

/// Where a repository keeps the records that were shared.
pub const SHARED: &str = ".ctx/records";
const SIZE_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The id of a note, an item or a proposal.
    pub target: String,
    pub at: Time,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Closed {
        answer: Option<String>,
    },
    Superseded {
        by: Option<String>,
    },
    /// A person's grade of a note that ctx does not edit.
    Outcome {
        outcome: Outcome,
    },
    /// A guess that stores of release 0.1.0 hold. No view shows it.
    InferredOutcome {
        outcome: Outcome,
    },
    Rejected,
    /// A tombstone. It holds no text.
    Forgotten,
}

/// Stores a verdict in the private store or, if `shared`, in the repository.
pub fn save(workspace: &Workspace, target: &str, verdict: Verdict, shared: bool) -> Result<()> {
    save_at(workspace, target, verdict, shared, workspace.env.now())
}

/// A verdict counts only for what was written before `at`.
pub fn save_at(workspace: &Workspace, target: &str, verdict: Verdict, shared: bool, at: Time) -> Result<()> {
    if verdict == Verdict::Forgotten {
        // What a killed writer has left may hold the text too.
        files::sweep(&workspace.env.store, usize::MAX)?;
        workspace.repo.iter().try_for_each(|repo| files::sweep(&repo.git_dir, 1))?;
    }
    let record = Record { target: target.to_owned(), at, verdict };
    let text = serde_json::to_string(&record)? + "\n";
    let name = format!("records/{}-{}.json", ids::hash(&[target]), ids::hash(&[&text]));
    match shared {
        true => workspace.replace(&files::inside(&workspace.root, format!(".ctx/{name}"))?, text),
        false => outbox::save(workspace, &workspace.store().join(name), &text),
    }
}

/// Removes the answers that private records hold for these items and for their copies, and leaves them closed.
pub fn erase_answers(workspace: &Workspace, items: &[&str]) -> Result<()> {
    let read = |path: PathBuf| Some((files::read_json::<Record>(&path).ok()??, path));
    let mut answered: Vec<_> =
        files::list(&workspace.store().join("records"), "json").into_iter().filter_map(read).collect();
    answered.retain(|(record, _)| matches!(record.verdict, Verdict::Closed { answer: Some(_) }));
    // An item's copies are closed at the same instant.
    let is_erased = |record: &Record| {
        answered.iter().any(|(own, _)| {
            items.contains(&own.target.as_str()) && (own.at, &own.verdict) == (record.at, &record.verdict)
        })
    };
    for (record, path) in answered.iter().filter(|(record, _)| is_erased(record)) {
        save_at(workspace, &record.target, Verdict::Closed { answer: None }, false, record.at)?;
        files::remove(path)?;
    }
    Ok(())
}

/// The folders that hold records. A record is never edited, so they change whenever the records do.
pub fn folders(workspace: &Workspace) -> Vec<PathBuf> {
    let shared = workspace.project.as_ref().and_then(|_| files::inside(&workspace.root, SHARED).ok());
    [workspace.store().join("records")].into_iter().chain(shared).collect()
}

fn paths(workspace: &Workspace) -> Vec<PathBuf> {
    folders(workspace).iter().flat_map(|folder| files::list(folder, "json")).collect()
}

/// Every record of a workspace, by target and oldest first.
#[derive(Debug, Default)]
pub struct Records(pub HashMap<String, Vec<Record>>);

impl Records {
    pub fn load(workspace: &Workspace) -> Self {
        Self::read(paths(workspace))
    }

    /// Only the records of these targets. A file's name starts with a hash of its target, so no other is opened.
    pub fn load_for(workspace: &Workspace, targets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut paths = paths(workspace);
        if !paths.is_empty() {
            let wanted: HashSet<_> =
                targets.into_iter().map(|target| ids::hash(&[target.as_ref()])).collect();
            paths.retain(|path| {
                let start = path.file_name().and_then(|name| name.to_str()?.split_once('-'));
                start.is_none_or(|(hash, _)| wanted.contains(hash))
            });
        }
        Self::read(paths)
    }

    fn read(paths: Vec<PathBuf>) -> Self {
        let regular = paths.into_iter().filter(|path| {
            path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= SIZE_LIMIT)
        });
        let mut records: Vec<Record> = regular.filter_map(|path| files::read_json(&path).ok()?).collect();
        records.sort_by_key(|record| record.at);
        let mut by_target = Self::default();
        for record in records {
            by_target.0.entry(record.target.clone()).or_default().push(record);
        }
        by_target
    }

    pub fn of(&self, target: &str) -> impl DoubleEndedIterator<Item = &Verdict> {
        self.0.get(target).into_iter().flatten().map(|record| &record.verdict)
    }

    pub fn is_forgotten(&self, target: &str) -> bool {
        self.of(target).any(|verdict| *verdict == Verdict::Forgotten)
    }
}
