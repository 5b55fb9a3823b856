//! The commits from `HEAD` back: what each said, and which files it changed.

use ctx_code::index::CodeIndex;
use ctx_code::index::terms::{self, Term};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::git::{self, Log, Repo};

const MEMO: &str = "history";
const COMMITS: usize = 3000;
/// A commit that changes more files than this says little about any of them.
const MOST_FILES: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    head: String,
    pub paths: Vec<String>,
    /// Newest first.
    pub commits: Vec<PastCommit>,
}

#[derive(Serialize, Deserialize)]
pub struct PastCommit {
    /// Those of its subject, each once.
    pub terms: Vec<Term>,
    /// Places in [`History::paths`].
    pub files: Vec<u32>,
}

impl History {
    /// As it was last read, which costs no call to git.
    pub fn kept(index: &CodeIndex) -> Self {
        index.memo(MEMO).and_then(|data| postcard::from_bytes(&data).ok()).unwrap_or_default()
    }

    pub fn current(repo: Option<&Repo>, index: &CodeIndex) -> Self {
        let Some((repo, head)) = repo.and_then(|repo| Some((repo, repo.head()?))) else {
            return Self::default();
        };
        let kept = Self::kept(index);
        if kept.head == head {
            return kept;
        }
        let history = Self::of(
            head,
            &repo.log(Log { limit: COMMITS, without_merges: true, ..Log::default() }).unwrap_or_default(),
        );
        index.keep_memo(MEMO, &postcard::to_stdvec(&history).unwrap_or_default());
        history
    }

    fn of(head: String, log: &[git::Commit]) -> Self {
        let mut history = Self { head, ..Self::default() };
        let mut places = FxHashMap::default();
        for git::Commit { subject, paths, .. } in log {
            if paths.is_empty() || paths.len() > MOST_FILES {
                continue;
            }
            let mut commit = PastCommit { terms: Vec::new(), files: Vec::new() };
            terms::each(subject, |term| commit.terms.push(term));
            commit.terms.sort_unstable();
            commit.terms.dedup();
            for path in paths {
                commit.files.push(*places.entry(path).or_insert_with(|| {
                    history.paths.push(path.to_owned());
                    history.paths.len() as u32 - 1
                }));
            }
            history.commits.push(commit);
        }
        history
    }
}
