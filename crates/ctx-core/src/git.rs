//! Finds a git repository without starting git, and runs git for everything else.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

#[derive(Clone, Debug)]
pub struct Repo {
    pub worktree: PathBuf,
    pub git_dir: PathBuf,
    /// Shared by all worktrees of the repository.
    pub common_dir: PathBuf,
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
            git_dir.join("HEAD").exists().then(|| Self { worktree: worktree.to_owned(), git_dir, common_dir })
        })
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
        let output = self.command().args(args).output().context("cannot run git")?;
        if !output.status.success() {
            bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The first line that git prints, if it succeeds.
    pub fn line(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<String> {
        self.run(args).ok()?.lines().next().map(str::to_owned)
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

fn first_line(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok()?.lines().next().map(str::to_owned)
}
