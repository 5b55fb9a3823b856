//! Finds a git repository without starting git, and runs git for everything else.

mod marks;
mod runner;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use chrono::{DateTime, Utc};

#[derive(Clone, Debug)]
pub struct Repo {
    pub worktree: PathBuf,
    pub git_dir: PathBuf,
    /// Shared by all worktrees of the repository.
    pub common_dir: PathBuf,
    deadline: Option<Instant>,
}

/// Which commits to list, from `HEAD` back.
#[derive(Clone, Copy, Default)]
pub struct Log<'a> {
    pub limit: usize,
    pub since: Option<DateTime<Utc>>,
    /// Only those that touch these, if any are given.
    pub paths: &'a [&'a str],
    /// Only those by an author whose name or address holds this.
    pub author: Option<&'a str>,
    /// Only those whose message holds one of these, if any are given.
    pub saying: &'a [String],
    pub without_merges: bool,
    /// Listing each commit's files is most of the cost.
    pub without_paths: bool,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Commit {
    /// Abbreviated.
    pub hash: String,
    pub authored: DateTime<Utc>,
    pub committed: DateTime<Utc>,
    pub subject: String,
    pub paths: Vec<String>,
}

impl Repo {
    /// The repository around a canonical path.
    pub fn discover(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|worktree| {
            let dot_git = worktree.join(".git");
            let git_dir = match fs::metadata(&dot_git).ok()?.is_dir() {
                true => dot_git,
                false => {
                    worktree.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?).canonicalize().ok()?
                }
            };
            let common_dir = match first_line(&git_dir.join("commondir")) {
                Some(common) => git_dir.join(common).canonicalize().ok()?,
                None => git_dir.clone(),
            };
            git_dir.join("HEAD").exists().then(|| Self {
                worktree: worktree.to_owned(),
                git_dir,
                common_dir,
                deadline: None,
            })
        })
    }

    /// The same repository, in which git is stopped at the deadline, if one is given.
    pub fn until(&self, deadline: impl Into<Option<Instant>>) -> Self {
        Self { deadline: deadline.into().or(self.deadline), ..self.clone() }
    }

    /// `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        let branch = first_line(&self.git_dir.join("HEAD"))?.strip_prefix("ref: refs/heads/")?.to_owned();
        // A repository that keeps its references in a reftable has this placeholder in HEAD.
        if branch == ".invalid" { self.line(["symbolic-ref", "--short", "HEAD"]) } else { Some(branch) }
    }

    /// The current commit; `None` before the first one.
    pub fn head(&self) -> Option<String> {
        let head = first_line(&self.git_dir.join("HEAD"))?;
        let Some(reference) = head.strip_prefix("ref: ") else { return Some(head) };
        let packed = || {
            let all = fs::read_to_string(self.common_dir.join("packed-refs")).ok()?;
            Some(all[..all.find(&format!(" {reference}\n"))?].rsplit('\n').next()?.to_owned())
        };
        first_line(&self.common_dir.join(reference))
            .or_else(packed)
            .or_else(|| self.line(["rev-parse", "--verify", "-q", "HEAD"]))
    }

    /// What git prints. The arguments start with its verb. The index is never refreshed, so `diff --name-only` also
    /// lists files that were only touched: ask `status` what has changed.
    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        Ok(String::from_utf8_lossy(&runner::output(self, args, None)?).into_owned())
    }

    /// The contents of these objects, in order, from one run of git. `None` for one that the repository lacks.
    pub fn contents(&self, objects: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        let input = objects.iter().map(|object| format!("{object}\n")).collect();
        let output = runner::output(self, ["cat-file", "--batch=%(objectsize)"], Some(input))?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (head, tail) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
            rest = &tail[1..];
            let (content, tail) = rest.split_at_checked(str::from_utf8(head).ok()?.parse().ok()?)?;
            rest = tail.get(1..)?;
            Some(content.to_vec())
        };
        Ok(objects.iter().map(|_| next()).collect())
    }

    /// The first line that git prints, if it succeeds.
    pub fn line(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<String> {
        self.run(args).ok()?.lines().next().map(str::to_owned)
    }

    /// The latest first. It fails before the first commit.
    pub fn log(&self, log: Log) -> Result<Vec<Commit>> {
        let mut args = ["log", "-z", "--no-renames", "--format=%x01%at %ct %h %s"].map(String::from).to_vec();
        args.push(format!("--max-count={}", log.limit));
        args.extend(log.since.map(|since| format!("--since=@{}", since.timestamp())));
        args.push("--fixed-strings".to_owned());
        args.extend(log.author.map(|author| format!("--author={author}")));
        args.extend(log.saying.iter().map(|words| format!("--grep={words}")));
        args.extend(log.without_merges.then(|| "--no-merges".to_owned()));
        args.extend((!log.without_paths).then(|| "--name-only".to_owned()));
        args.extend(["HEAD", "--"].iter().chain(log.paths).map(|arg| (*arg).to_owned()));
        Ok(self.run(args)?.split('\x01').filter_map(Commit::parse).collect())
    }

    /// What `git status` lists with these options, under these paths or any: each path with the first letter of its state.
    pub fn status(&self, options: &[&str], under: &[&str]) -> Result<Vec<(String, char)>> {
        let args = ["status", "--porcelain", "-z", "--no-renames"];
        let status = self.run(args.iter().chain(options).chain(&["--"]).chain(under))?;
        Ok(status
            .split('\0')
            .filter_map(|entry| Some((entry.get(3..)?.to_owned(), entry.chars().next()?)))
            .collect())
    }

    /// The tracked files under these paths, or under any, that differ from the current commit.
    pub fn edited_paths(&self, under: &[&str]) -> Result<Vec<String>> {
        Ok(self.status(&["-uno", "--ignore-submodules"], under)?.into_iter().map(|(path, _)| path).collect())
    }

    /// The paths that differ from the current commit, untracked ones included.
    pub fn dirty_paths(&self) -> Result<Vec<String>> {
        // One `git status` would look for untracked files only after it has checked the tracked ones.
        std::thread::scope(|scope| {
            let untracked = scope.spawn(|| self.run(["ls-files", "-z", "--others", "--exclude-standard"]));
            let mut paths = self.edited_paths(&[])?;
            let untracked = untracked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            paths.extend(untracked.split_terminator('\0').map(str::to_owned));
            Ok(paths)
        })
    }
}

impl Commit {
    fn parse(entry: &str) -> Option<Self> {
        let mut fields = entry.split('\0');
        let mut head = fields.next()?.splitn(4, ' ');
        let mut time = || DateTime::from_timestamp(head.next()?.parse().ok()?, 0);
        let (authored, committed) = (time()?, time()?);
        let paths = fields.map(|path| path.trim_start_matches('\n')).filter(|path| !path.is_empty());
        let (hash, subject) = (head.next()?.to_owned(), head.next()?.to_owned());
        Some(Self { hash, authored, committed, subject, paths: paths.map(str::to_owned).collect() })
    }
}

fn first_line(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok()?.lines().next().map(str::to_owned)
}
