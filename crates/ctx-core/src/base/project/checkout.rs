//! One clone of a repository, and the marks by which it is known again.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::base::git::Repo;
use crate::base::ids;
use crate::base::stamp::Stamp;

/// A disk's clock lags behind the system's: by some milliseconds, or by up to this where it keeps whole seconds.
const DISK_CLOCK_LAG: TimeDelta = TimeDelta::seconds(1);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkout {
    pub id: String,
    /// Git's common folder, where it was last seen. Empty once another repository has taken that place.
    pub git_dir: PathBuf,
    /// Its worktrees by git's names for them, also those that have been removed.
    pub folders: BTreeMap<String, PathBuf>,
    /// By when another repository had taken its place.
    pub replaced: Option<Time>,
    /// Release 0.1.0 knew it, and did not note which checkout wrote a note or made a link.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_inherited: bool,
    /// A hash of its remote's address.
    pub(super) remote: Option<String>,
    pub(super) landmarks: Vec<String>,
    /// A hash of the common folder's inode and time of birth. A move keeps it, and a new clone does not.
    mark: String,
    /// A hash of the size and time of git's `config`, which a move to another disk and a container's mount keep too.
    copy_mark: String,
    /// The stamp of `config`. While it holds, this is the same repository with the same remote.
    stamp: String,
}

impl Checkout {
    /// Asks git.
    pub(super) fn examine(repo: &Repo) -> Self {
        let mut checkout = Self { id: ids::random(), ..Self::default() };
        checkout.refresh(repo);
        checkout
    }

    pub(super) fn refresh(&mut self, repo: &Repo) {
        let git_dir = &repo.common_dir;
        (self.stamp, self.mark, self.copy_mark) = (stamp(git_dir), mark(git_dir), copy_mark(git_dir));
        self.git_dir = git_dir.clone();
        for (name, folder) in repo.worktrees() {
            self.folders.entry(name).or_insert(folder);
        }
        // That git cannot answer is no sign that the remote has changed.
        if let Ok(remote) = repo.remote() {
            let remote = remote.map(|address| ids::hash(&[&address]));
            if remote != self.remote || self.landmarks.is_empty() {
                (self.remote, self.landmarks) = (remote, repo.landmarks());
            }
        }
    }

    /// Whether something is at its place that has to be looked at again.
    pub(super) fn has_changed(&self) -> bool {
        self.stamp != stamp(&self.git_dir) && Repo::at(&self.git_dir).is_some()
    }

    /// Whether the repository is in this very folder, wherever that is now.
    pub(super) fn has_folder_of(&self, repo: &Repo) -> bool {
        // Where the disk keeps no time of birth, a new folder may have been given a deleted one's inode.
        let is_new_folder = || match born(&repo.common_dir) {
            Some(_) => false,
            None if self.landmarks.is_empty() => self.git_dir != repo.common_dir,
            None => !repo.has_any(&self.landmarks),
        };
        self.mark == mark(&repo.common_dir) && !is_new_folder()
    }

    /// Whether the repository is a faithful copy of this one.
    pub(super) fn was_copied_to(&self, repo: &Repo) -> bool {
        self.copy_mark == copy_mark(&repo.common_dir) && repo.has_any(&self.landmarks)
    }

    /// Whether the repository at its place is still this one, though perhaps restored or cloned again.
    pub(super) fn is_still(&self, repo: &Repo) -> bool {
        let has_same_remote =
            || repo.remote().is_ok_and(|remote| remote.map(|address| ids::hash(&[&address])) == self.remote);
        self.stamp == stamp(&repo.common_dir)
            || self.has_folder_of(repo)
            || self.was_copied_to(repo)
            || (has_same_remote() && repo.has_any(&self.landmarks))
    }

    /// Whether both are clones of one remote. Two with none have nothing to hold them together.
    pub fn has_remote_of(&self, other: &Self) -> bool {
        self.remote.is_some() && self.remote == other.remote
    }

    /// When it was cloned or made, if it is still there to tell.
    pub fn began(&self) -> Option<Time> {
        let logged = Repo::at(&self.git_dir)?.began();
        logged.into_iter().chain(born(&self.git_dir).map(Time::from)).min()
    }

    /// The main worktree, if it has one.
    pub fn root(&self) -> &Path {
        self.folders.values().next().unwrap_or(&self.git_dir)
    }
}

pub(super) fn born(folder: &Path) -> Option<SystemTime> {
    folder.metadata().ok()?.created().ok()
}

/// The latest that a git folder can have come to its path: by being made there, or by a move of a folder above it.
pub(super) fn arrived_by(git_dir: &Path) -> Option<Time> {
    let changed = |folder: &Path| {
        let found = folder.symlink_metadata().ok()?;
        Time::from_timestamp(found.ctime(), found.ctime_nsec().try_into().ok()?)
    };
    // A move changes both the folder and the one that it enters.
    let moves =
        git_dir.ancestors().skip(1).filter_map(|folder| changed(folder).min(changed(folder.parent()?)));
    Some(moves.fold(born(git_dir)?.into(), Time::max) + DISK_CLOCK_LAG)
}

fn mark(git_dir: &Path) -> String {
    ids::hash(&[&format!("{:?}", (git_dir.metadata().map_or(0, |found| found.ino()), nanos(born(git_dir))))])
}

fn copy_mark(git_dir: &Path) -> String {
    let config = git_dir.join("config").metadata().ok();
    ids::hash(&[&format!("{:?}", config.map(|config| (config.len(), nanos(config.modified().ok()))))])
}

fn nanos(time: Option<SystemTime>) -> u128 {
    time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default().as_nanos()
}

fn stamp(git_dir: &Path) -> String {
    format!("{:x}", Stamp::of(&git_dir.join("config")).hash())
}
