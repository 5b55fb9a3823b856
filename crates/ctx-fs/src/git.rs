//! Finds a git repository without starting git, and runs git for everything else.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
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
    pub without_merges: bool,
    /// Listing each commit's files is most of the cost.
    pub without_paths: bool,
}

#[derive(Clone, Debug)]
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

    /// The same repository, in which git is stopped at the deadline.
    pub fn until(&self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self.clone() }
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
        first_line(&self.common_dir.join(reference))
            .or_else(|| self.line(["rev-parse", "--verify", "-q", "HEAD"]))
    }

    /// A git command for this worktree that takes no lock and reads paths literally.
    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command
            .args(["--no-optional-locks", "--literal-pathspecs", "-c", "core.quotepath=off", "-C"])
            .arg(&self.worktree);
        command
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE")
            .stdin(Stdio::null());
        command
    }

    /// What git prints.
    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        self.finish(self.command().args(args))
    }

    fn finish(&self, git: &mut Command) -> Result<String> {
        let child = git.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot run git")?;
        let output = match self.deadline {
            None => child.wait_with_output()?,
            Some(deadline) => {
                let (pid, (sender, receiver)) = (rustix::process::Pid::from_child(&child), mpsc::channel());
                std::thread::spawn(move || sender.send(child.wait_with_output()));
                let waited = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
                let stop = |_: &_| _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
                waited.inspect_err(stop).context("git took too long")??
            }
        };
        if !output.status.success() {
            bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The first line that git prints, if it succeeds.
    pub fn line(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<String> {
        self.run(args).ok()?.lines().next().map(str::to_owned)
    }

    /// The latest first. It fails before the first commit.
    pub fn log(&self, log: Log) -> Result<Vec<Commit>> {
        let mut git = self.command();
        git.args(["log", "-z", "--no-renames", "--no-show-signature", "--format=%x01%at %ct %h %s"]);
        git.arg(format!("--max-count={}", log.limit));
        git.args(log.since.map(|since| format!("--since=@{}", since.timestamp())));
        git.args(log.without_merges.then_some("--no-merges"));
        git.args((!log.without_paths).then_some("--name-only"));
        // A partial clone would otherwise go to the network for old trees.
        git.args(["HEAD", "--"]).args(log.paths).env("GIT_NO_LAZY_FETCH", "1");
        Ok(self.finish(&mut git)?.split('\x01').filter_map(Commit::parse).collect())
    }

    /// The paths that differ from the current commit, untracked ones included.
    pub fn dirty_paths(&self) -> Result<Vec<String>> {
        // One `git status` would look for untracked files only after it has checked the tracked ones.
        let (status, untracked) = std::thread::scope(|scope| {
            let untracked = scope.spawn(|| self.run(["ls-files", "-z", "--others", "--exclude-standard"]));
            let status = self.run([
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "--untracked-files=no",
                "--ignore-submodules",
            ]);
            anyhow::Ok((status?, untracked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
        })?;
        let changed = status.split('\0').filter_map(|entry| entry.get(3..));
        Ok(changed.chain(untracked.split_terminator('\0')).map(str::to_owned).collect())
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
