//! What tells one repository from another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::{Repo, first_line};

/// Finding the root walks the whole history, for which a hook cannot always wait.
const ROOT_PATIENCE: Duration = Duration::from_millis(300);

impl Repo {
    /// The repository whose common folder this is, if it is still there.
    pub fn at(common_dir: &Path) -> Option<Self> {
        (common_dir.is_absolute() && common_dir.join("HEAD").exists()).then(|| Self {
            worktree: main_worktree(common_dir).unwrap_or(common_dir).to_owned(),
            git_dir: common_dir.to_owned(),
            common_dir: common_dir.to_owned(),
            deadline: None,
        })
    }

    /// Git's name for this worktree; empty for the main one.
    pub fn worktree_name(&self) -> String {
        let name = self.git_dir.strip_prefix(self.common_dir.join("worktrees"));
        name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
    }

    /// The worktrees that git knows of, by name.
    pub fn worktrees(&self) -> BTreeMap<String, PathBuf> {
        let entries = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let linked = entries.filter_map(|entry| {
            let dot_git = entry.path().join(first_line(&entry.path().join("gitdir"))?);
            Some((entry.file_name().into_string().ok()?, crate::files::resolve(dot_git.parent()?)))
        });
        let main = main_worktree(&self.common_dir).map(|main| (String::new(), main.to_owned()));
        linked.chain(main).collect()
    }

    /// The address of `origin`, or else of the first remote, spelled the same for SSH and HTTPS and without a password.
    pub fn remote(&self) -> Result<Option<String>> {
        let listed = self.run(["remote", "-v"])?;
        let remotes = || listed.lines().filter_map(|line| line.rsplit_once(" (fetch)")?.0.split_once('\t'));
        let chosen = remotes().find(|(name, _)| *name == "origin").or_else(|| remotes().next());
        Ok(chosen.map(|(_, url)| address(url, &self.worktree)))
    }

    pub fn root_commit(&self) -> Option<String> {
        self.line(["rev-list", "--max-parents=0", "--first-parent", "HEAD"])
    }

    /// A few commits by which another clone can be known to share this one's history.
    pub fn landmarks(&self) -> Vec<String> {
        let tips = self.run(["rev-list", "--no-walk", "--max-count=2", "--remotes"]).unwrap_or_default();
        let root = self.until(Instant::now() + ROOT_PATIENCE).root_commit();
        // The oldest commit of a shallow clone still names its parents.
        let oldest = root.as_ref().filter(|_| self.common_dir.join("shallow").exists());
        let oldest =
            oldest.and_then(|oldest| self.run(["cat-file", "commit", oldest]).ok()).unwrap_or_default();
        let header = oldest.lines().take_while(|line| !line.is_empty());
        let others = header.filter_map(|line| line.strip_prefix("parent ")).chain(tips.lines());
        let mut commits: Vec<_> =
            root.into_iter().chain(self.head()).chain(others.map(str::to_owned)).collect();
        commits.dedup();
        commits
    }

    pub fn has_any(&self, commits: &[String]) -> bool {
        let is_hash = |commit: &&String| commit.chars().all(|c| c.is_ascii_hexdigit());
        commits.iter().filter(is_hash).any(|commit| self.run(["cat-file", "-e", commit]).is_ok())
    }

    /// The time of the oldest entry in its log of checkouts.
    pub fn began(&self) -> Option<DateTime<Utc>> {
        let first = first_line(&self.common_dir.join("logs/HEAD"))?;
        DateTime::from_timestamp(first.split('\t').next()?.rsplit(' ').nth(1)?.parse().ok()?, 0)
    }

    /// Whether it began as a clone, and so in an empty folder.
    pub fn was_cloned(&self) -> bool {
        first_line(&self.common_dir.join("logs/HEAD")).is_some_and(|first| first.contains("\tclone: "))
    }
}

fn main_worktree(common_dir: &Path) -> Option<&Path> {
    common_dir.parent().filter(|_| common_dir.ends_with(".git"))
}

fn address(url: &str, worktree: &Path) -> String {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (host, path) = url.split_once('/').unwrap_or((url, ""));
    let address = match host {
        "" | "." | ".." => crate::files::resolve(&worktree.join(url)).to_string_lossy().into_owned(),
        _ => {
            let host = host.rsplit_once('@').map_or(host, |(_, host)| host);
            format!("{}/{path}", host.trim_end_matches(":22").replace(':', "/"))
        }
    };
    address.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_remote_agree() {
        let address = |url| address(url, Path::new("/nowhere/app"));
        for url in [
            "git@example.com:shop/app.git",
            "https://dev:word@example.com/shop/app/",
            "ssh://git@example.com:22/shop/app.git",
        ] {
            assert_eq!(address(url), "example.com/shop/app");
        }
        assert_eq!(address("file:///nowhere/app/.git"), address("/nowhere/app"));
        assert_ne!(address("/nowhere/a@x/app"), address("/nowhere/b@x/app"));
    }
}
