//! Checks what a thread remembers against the worktree as it is now.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use ctx_text::text;

use super::Audience;
use super::files::some_of;
use crate::base::git::{Commit, Repo};
use crate::state::digest::Edited;
use crate::state::neighbours::{self, Neighbour};
use crate::state::standing::Standing;
use crate::state::worktree::{self, MOST_PATHS, UNSEEN, commits, covers};
use crate::store::note::Note;
use crate::{Time, Workspace};

/// Formatters and the agent's last tool may touch a file just after the last event.
const SLACK: TimeDelta = TimeDelta::seconds(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Uncommitted,
    Committed,
    /// Deleted or reverted. A warning names it, so the lists of files do not.
    Gone,
}

#[derive(Debug, Default)]
pub struct Checked {
    pub fates: BTreeMap<String, Fate>,
    pub warnings: Vec<String>,
    /// Why git gave no answer.
    pub failure: Option<String>,
}

pub fn run(workspace: &Workspace, standing: &Standing, audience: Audience) -> Checked {
    let mut checked = Checked::default();
    let files: Vec<_> = standing.digest.own_files().collect();
    let (was, is) = (&standing.thread.branch, workspace.branch());
    if standing.thread.folder != workspace.root {
        checked.warnings.push(format!("This work was done in {}.", standing.thread.folder.display()));
    } else if let Some(was) = was.as_ref().filter(|_| *was != is && workspace.repo.is_some()) {
        checked.warnings.push(format!(
            "This work was on branch {was}; you are now on {}.",
            is.as_deref().unwrap_or("a detached head")
        ));
    } else if let Some(active) = standing.digest.active.filter(|_| !files.is_empty()) {
        let repo = workspace.repo.as_ref().map(|repo| repo.until(audience.deadline));
        check_files(
            workspace,
            repo,
            &standing.thread.id,
            &files[..files.len().min(MOST_PATHS)],
            active,
            &mut checked,
        );
    }
    checked.warnings.extend(overlaps(workspace, standing, audience.conversation));
    checked
}

fn check_files(
    workspace: &Workspace,
    repo: Option<Repo>,
    thread: &str,
    files: &[(&String, &Edited)],
    active: Time,
    checked: &mut Checked,
) {
    let paths: Vec<_> = files.iter().map(|(path, _)| path.as_str()).collect();
    let since = files.iter().map(|(_, edited)| edited.first).min().unwrap_or(active) - TimeDelta::hours(1);
    let asked = repo.map(|repo| worktree::history(workspace, &repo, thread, since, &paths));
    let (status, commits) = asked
        .transpose()
        .unwrap_or_else(|error| {
            checked.failure =
                Some(format!("Not checked against git: {}.", text::summary(&error.to_string(), 160)));
            None
        })
        .map(|history| (history.status, history.commits))
        .unzip();
    let commits = commits.unwrap_or_default();
    let mut found: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (path, edited) in files {
        let modified = workspace
            .root
            .join(path)
            .symlink_metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
            .map(Time::from);
        let code = status
            .as_ref()
            .map(|status| status.iter().find(|(listed, _)| covers(listed, path) || covers(path, listed)));
        let touching: Vec<_> =
            commits.iter().filter(|commit| commit.paths.iter().any(|own| covers(path, own))).collect();
        // A change made through the shell is noticed only when the turn ends, which may be after its commit.
        let is_own_work = |commit: &&&Commit| {
            commit.committed >= edited.first - SLACK
                || modified.is_none_or(|modified| modified <= commit.committed + SLACK)
        };
        let latest = touching.first().filter(is_own_work);
        let is_touched_since = modified.is_some_and(|modified| modified > active + SLACK);
        let (fate, warning) = match (code, latest) {
            (_, Some(commit))
                if reverts(commit) && commit.committed >= edited.last - SLACK && code.flatten().is_none() =>
            {
                (
                    Some(Fate::Gone),
                    Some(format!(
                        "Reverted{} by {}",
                        if modified.is_none() { " and deleted" } else { "" },
                        label(commit)
                    )),
                )
            }
            _ if modified.is_none() => (Some(Fate::Gone), Some("Deleted, no longer there".to_owned())),
            (None | Some(Some((_, UNSEEN))), _) => {
                (None, is_touched_since.then(|| "Changed since".to_owned()))
            }
            (Some(Some(_)), _) => {
                (Some(Fate::Uncommitted), is_touched_since.then(|| "Changed since".to_owned()))
            }
            (Some(None), Some(commit)) if commit.committed <= active + SLACK => (Some(Fate::Committed), None),
            (Some(None), Some(commit))
                if touching.get(1).is_some_and(|earlier| earlier.committed >= edited.last - SLACK) =>
            {
                (Some(Fate::Committed), Some(format!("Changed again in {}", label(commit))))
            }
            (Some(None), Some(commit)) => {
                (Some(Fate::Committed), Some(format!("Committed in {}", label(commit))))
            }
            (Some(None), None) => {
                (Some(Fate::Gone), Some("Reverted or stashed, no change is left".to_owned()))
            }
        };
        checked.fates.extend(fate.map(|fate| ((*path).clone(), fate)));
        if let Some(warning) = warning {
            found.entry(warning).or_default().push(path);
        }
    }
    checked
        .warnings
        .extend(found.into_iter().rev().map(|(warning, paths)| format!("{warning}: {}", some_of(&paths, 8))));
}

fn label(commit: &Commit) -> String {
    format!("{} \"{}\"", commit.hash, text::summary(&ctx_text::redact::redact(&commit.subject), 70))
}

fn reverts(commit: &Commit) -> bool {
    commit.subject.to_lowercase().starts_with("revert")
}

/// The other live agents in this worktree that have edited the same files.
fn overlaps(workspace: &Workspace, standing: &Standing, reader: Option<&str>) -> Vec<String> {
    let overlap = |other: Neighbour| {
        let shared: Vec<_> = other
            .files
            .iter()
            .filter(|path| standing.digest.files.contains_key(*path))
            .map(String::as_str)
            .collect();
        (!shared.is_empty() && other.thread.as_ref() != Some(&standing.thread.id))
            .then(|| format!("Another live agent ({}) is also editing: {}", other.host, some_of(&shared, 6)))
    };
    neighbours::of(workspace, reader).into_iter().filter_map(overlap).collect()
}

/// What has happened to a note's files since it was written.
pub fn since_note(workspace: &Workspace, note: &Note) -> Vec<String> {
    let is_inside = |path: &&str| crate::base::files::inside(&workspace.root, path).is_ok();
    let paths: Vec<_> = note.files.iter().map(String::as_str).filter(is_inside).take(MOST_PATHS).collect();
    let gone: Vec<_> = paths.iter().copied().filter(|path| !workspace.root.join(path).exists()).collect();
    let mut warnings: Vec<_> = (!gone.is_empty())
        .then(|| format!("Not in this worktree: {}", some_of(&gone, 8)))
        .into_iter()
        .collect();
    if let Some((repo, date)) = workspace.repo.as_ref().zip(note.date).filter(|_| !paths.is_empty()) {
        for commit in commits(repo, date, &paths).unwrap_or_default().iter().take(4) {
            let changed: Vec<_> =
                commit.paths.iter().map(String::as_str).filter(|path| !path.is_empty()).collect();
            warnings.push(format!(
                "{} {}: {}",
                if reverts(commit) { "Reverted by" } else { "Changed in" },
                label(commit),
                some_of(&changed, 5)
            ));
        }
    }
    warnings
}
