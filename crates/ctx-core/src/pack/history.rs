//! The commits from `HEAD` back: what each said, and which files it changed.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::code::CodeIndex;
use crate::code::terms::{self, Term};
use crate::git::Repo;

const MEMO: &str = "history";
const COMMITS: usize = 3000;
/// A commit that changes more files than this says little about any of them.
const MOST_FILES: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    head: String,
    pub paths: Vec<String>,
    /// Newest first.
    pub commits: Vec<Commit>,
}

#[derive(Serialize, Deserialize)]
pub struct Commit {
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
        let history = Self::parse(head, &log(repo));
        index.keep_memo(MEMO, &postcard::to_stdvec(&history).unwrap_or_default());
        history
    }

    fn parse(head: String, log: &str) -> Self {
        let mut history = Self { head, ..Self::default() };
        let mut places = FxHashMap::default();
        for entry in log.split('\0') {
            let Some((subject, paths)) = entry.split_once('\n') else { continue };
            let paths: Vec<_> = paths.lines().filter(|path| !path.is_empty()).collect();
            if paths.is_empty() || paths.len() > MOST_FILES {
                continue;
            }
            let mut commit = Commit { terms: Vec::new(), files: Vec::new() };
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

/// Empty if git fails: a pack is still useful without history.
fn log(repo: &Repo) -> String {
    let mut git = repo.command();
    git.args(["log", "--no-merges", "--no-renames", "--no-show-signature", "--name-only", "--format=%x00%s"]);
    // A partial clone would otherwise go to the network for old trees.
    git.arg(format!("-n{COMMITS}")).args(["HEAD", "--"]).env("GIT_NO_LAZY_FETCH", "1");
    git.output().map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}
