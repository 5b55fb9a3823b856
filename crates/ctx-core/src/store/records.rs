//! Small verdicts on notes and items that live in files of their own, so that the notes need no edit and clones merge.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::{files, ids};
use crate::store::note::Outcome;
use crate::store::outbox;
use crate::{Time, Workspace};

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
    /// What the evidence suggests. A person's grade always wins.
    InferredOutcome {
        outcome: Outcome,
    },
    Rejected,
    /// A tombstone. It holds no text.
    Forgotten,
}

/// Stores a verdict in the private store or, if `shared`, in the repository.
pub fn save(workspace: &Workspace, target: &str, verdict: Verdict, shared: bool) -> Result<()> {
    if verdict == Verdict::Forgotten {
        // What a killed writer has left may hold the text too.
        files::sweep(&workspace.env.store, usize::MAX)?;
        workspace.repo.iter().try_for_each(|repo| files::sweep(&repo.git_dir, 1))?;
    }
    let record = Record { target: target.to_owned(), at: workspace.env.now(), verdict };
    let text = serde_json::to_string(&record)? + "\n";
    let name = format!("records/{}-{}.json", ids::hash(&[target]), ids::hash(&[&text]));
    match shared {
        true => workspace.replace(&files::inside(&workspace.root, format!(".ctx/{name}"))?, text),
        false => outbox::save(workspace, &workspace.store().join(name), &text),
    }
}

/// Removes the answers that private records hold for these items, and leaves them closed.
pub fn erase_answers(workspace: &Workspace, items: &[&str]) -> Result<()> {
    for path in files::list(&workspace.store().join("records"), "json") {
        let Ok(Some(Record { target, verdict: Verdict::Closed { answer: Some(_) }, .. })) =
            files::read_json(&path)
        else {
            continue;
        };
        if items.contains(&target.as_str()) {
            save(workspace, &target, Verdict::Closed { answer: None }, false)?;
            files::remove(&path)?;
        }
    }
    Ok(())
}

/// The folders that hold records. A record is never edited, so they change whenever the records do.
pub fn folders(workspace: &Workspace) -> Vec<PathBuf> {
    let shared = workspace.project.as_ref().and_then(|_| files::inside(&workspace.root, ".ctx/records").ok());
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

    /// Gives a note the outcome and item states that its records say, and drops its forgotten items.
    pub fn apply(&self, note: &mut crate::store::note::Note) {
        use crate::store::note::State;
        for verdict in self.of(&note.id) {
            match *verdict {
                Verdict::Outcome { outcome } => (note.outcome, note.outcome_inferred) = (outcome, false),
                Verdict::InferredOutcome { outcome }
                    if note.outcome == Outcome::Unknown || note.outcome_inferred =>
                {
                    (note.outcome, note.outcome_inferred) = (outcome, true)
                }
                _ => {}
            }
        }
        note.items.retain(|item| !self.is_forgotten(&item.id));
        for item in &mut note.items {
            for verdict in self.of(&item.id) {
                match verdict {
                    Verdict::Closed { .. } => item.state = State::Closed,
                    Verdict::Superseded { .. } => item.state = State::Superseded,
                    _ => {}
                }
            }
        }
    }
}
