//! The changes that bring an agent's files to what ctx wants there, or back to what they were.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctx_text::text;

use super::entry::Presence;
use super::receipt::{self, Merged, Receipt, Respacing, Written};
use super::{Target, registration, target, wanted};
use crate::Env;
use crate::base::document::{self, Document};
use crate::base::files;
use crate::capture::host::install::{Addition, Wanted};

/// Nothing is written until [`Plan::apply`], so a file that does not parse leaves the whole agent untouched.
pub struct Plan {
    pub target: Target,
    pub changes: Vec<FileChange>,
    /// What is left as it is because it is the user's, and why.
    pub kept: Vec<(PathBuf, String)>,
    before: Receipt,
    after: Receipt,
}

pub struct FileChange {
    pub path: PathBuf,
    /// Such as "+ 9 hooks, 1 status line". Empty for a file that is all ctx's.
    pub summary: String,
    old: Option<String>,
    new: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FileAction {
    Create,
    Edit,
    Remove,
}

impl FileChange {
    pub fn action(&self) -> FileAction {
        match (&self.old, &self.new) {
            (None, _) => FileAction::Create,
            (_, None) => FileAction::Remove,
            _ => FileAction::Edit,
        }
    }
}

impl Plan {
    pub fn install(env: &Env, target: &Target) -> Result<Self> {
        ensure!(
            target.project.is_none() || !target.is_the_users(env),
            "the home folder is not a project; leave out --project"
        );
        for hook in registration::hooks(target.host) {
            let path = env.bin_dir.join(hook.program);
            ensure!(target::is_executable(&path), "{} is missing; install ctx again", path.display());
        }
        Self::towards(env, target, wanted::files(env, target)?)
    }

    pub fn uninstall(env: &Env, target: &Target) -> Result<Self> {
        Self::towards(env, target, Vec::new())
    }

    fn towards(env: &Env, target: &Target, wanted: Vec<(PathBuf, Wanted)>) -> Result<Self> {
        let before = find_receipt(env, target)?;
        let (changes, kept, after) = (Vec::new(), Vec::new(), before.clone());
        let mut plan = Self { target: target.clone(), changes, kept, before, after };
        plan.after.files.clear();
        let is_unwanted = |path: &&PathBuf| wanted.iter().all(|(wanted, _)| wanted != *path);
        let unwanted: Vec<_> = plan.before.files.keys().filter(is_unwanted).cloned().collect();
        let wanted = wanted.into_iter().map(|(path, content)| (path, Some(content)));
        for (path, content) in wanted.chain(unwanted.into_iter().map(|path| (path, None))) {
            if let Some(root) = target.project.as_ref().filter(|root| root.exists()) {
                files::inside(root, &path)?;
            }
            match (content, plan.before.files.get(&path).cloned()) {
                (Some(Wanted::Whole(text)), _) => plan.whole(path, Some(text))?,
                (Some(Wanted::Entries(entries)), Some(Written::Merged(had))) => {
                    plan.merge(path, &entries, had)?
                }
                (Some(Wanted::Entries(entries)), _) => plan.merge(path, &entries, Merged::default())?,
                (None, Some(Written::Merged(had))) => plan.unmerge(path, &had)?,
                (None, _) => plan.whole(path, None)?,
            }
        }
        Ok(plan)
    }

    fn whole(&mut self, path: PathBuf, new: Option<String>) -> Result<()> {
        let written = |text: &str| Written::Whole { hash: receipt::hash(text) };
        let (old, had) = (files::read_text(&path)?, self.before.files.get(&path));
        if old.as_deref().is_some_and(|old| had != Some(&written(old))) {
            // If the user's edit is undone, the file is ctx's again.
            self.after.files.extend(had.filter(|_| new.is_some()).map(|had| (path.clone(), had.clone())));
            if old != new {
                self.kept
                    .push((path, if had.is_some() { "you edited it" } else { "it is your own" }.to_owned()));
            }
            return Ok(());
        }
        self.after.files.extend(new.as_deref().map(|new| (path.clone(), written(new))));
        if old != new {
            self.changes.push(FileChange { path, summary: String::new(), old, new });
        }
        Ok(())
    }

    fn merge(&mut self, path: PathBuf, wanted: &[Addition], had: Merged) -> Result<()> {
        let old = document::read(&path)?;
        let mut document = Document::parse(&path, old.as_deref().unwrap_or_default())?;
        let original = old.as_deref().map(|old| had.undo(&path, old)).transpose()?.flatten();
        let original = if had.entries.is_empty() { old.clone() } else { original };
        let (still_wanted, outdated): (Vec<_>, Vec<_>) =
            had.entries.iter().partition(|entry| wanted.contains(entry));
        let removed: Vec<_> = outdated.into_iter().filter(|entry| entry.remove(&mut document)).collect();
        let mut merged = Merged {
            is_new_file: original.is_none(),
            containers: had.containers.clone(),
            ..Merged::default()
        };
        let mut added = Vec::new();
        for entry in wanted {
            match entry.presence(&document) {
                Presence::Present if still_wanted.contains(&entry) => {}
                Presence::Present => continue,
                Presence::Taken => {
                    self.kept.push((path.clone(), format!("your own {}", entry.noun())));
                    continue;
                }
                Presence::Absent | Presence::Broken => {
                    entry.remove(&mut document);
                    merged
                        .containers
                        .extend(entry.containers().into_iter().filter(|keys| document.get(keys).is_null()));
                    entry
                        .add(&mut document)
                        .with_context(|| format!("cannot understand {}", path.display()))?;
                    added.push(entry);
                }
            }
            merged.entries.push(entry.clone());
        }
        merged.prune(&mut document);
        let new = document.to_string();
        merged.respacing =
            Respacing::between(&merged.strip(&path, &new)?, original.as_deref().unwrap_or_default());
        self.after.files.insert(path.clone(), Written::Merged(merged));
        if !added.is_empty() || !removed.is_empty() {
            self.changes.push(FileChange { path, summary: summary(&added, &removed), old, new: Some(new) });
        }
        Ok(())
    }

    fn unmerge(&mut self, path: PathBuf, had: &Merged) -> Result<()> {
        let Some(old) = document::read(&path)? else { return Ok(()) };
        let mut document = Document::parse(&path, &old)?;
        let removed: Vec<_> = had.entries.iter().filter(|entry| entry.remove(&mut document)).collect();
        let stays = |entry: &&Addition| {
            !removed.contains(entry)
                && !matches!(entry, Addition::Version { .. })
                && !matches!(entry.presence(&document), Presence::Absent)
        };
        for entry in had.entries.iter().filter(stays) {
            self.kept.push((path.clone(), format!("the {} that you changed", entry.noun())));
        }
        if !removed.is_empty() {
            let new = had.undo(&path, &old)?;
            self.changes.push(FileChange { path, summary: summary(&[], &removed), old: Some(old), new });
        }
        Ok(())
    }

    /// If a write fails, the receipt still covers the ones before it.
    pub fn apply(&self, env: &Env) -> Result<()> {
        let _lock = receipt::lock(env)?;
        let mut receipt = self.before.clone();
        // Proves that the receipt can be kept before anything depends on it.
        receipt::save(env, &receipt)?;
        let applied = self.changes.iter().try_for_each(|change| {
            change.apply(&mut receipt.folders, self.target.host.installer().is_private(&change.path))?;
            receipt.files.extend(
                self.after.files.get(&change.path).map(|written| (change.path.clone(), written.clone())),
            );
            anyhow::Ok(())
        });
        if applied.is_ok() {
            receipt.files = self.after.files.clone();
        }
        // Only an empty folder can be removed.
        receipt.folders =
            receipt.folders.into_iter().rev().filter(|folder| fs::remove_dir(folder).is_err()).collect();
        receipt::save(env, &receipt).and(applied)
    }

    /// What the user must still do once an installation is applied.
    pub fn next_steps(&self, env: &Env) -> Vec<String> {
        let (target, mut steps) = (&self.target, Vec::new());
        let agent = target.agent_name();
        if let Some(obstacle) = target.obstacle(env) {
            steps.push(obstacle.fix.to_owned());
        } else if !self.changes.is_empty() {
            steps.push(format!("Restart {agent} if it is running."));
        }
        if target.project.is_some() && !self.changes.is_empty() {
            steps.push(format!(
                "Approve the project's settings when {agent} asks. Commit them to share the set-up."
            ));
        }
        steps
    }
}

impl FileChange {
    fn apply(&self, created: &mut BTreeSet<PathBuf>, is_private: bool) -> Result<()> {
        let path = &self.path;
        let context = || format!("cannot change {}", path.display());
        let current = if self.summary.is_empty() { files::read_text(path)? } else { document::read(path)? };
        ensure!(current == self.old, "{} changed meanwhile; run the command again", path.display());
        let Some(new) = &self.new else {
            return fs::remove_file(document::real_path(path)).with_context(context);
        };
        let folder = path.parent().with_context(context)?;
        created.extend(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned));
        fs::create_dir_all(folder).with_context(context)?;
        document::write(path, new)?;
        if self.old.is_none() && is_private {
            fs::set_permissions(path, fs::Permissions::from_mode(0o600)).with_context(context)?;
        }
        Ok(())
    }
}

/// Hooks with no receipt came from another machine or a store that is gone. Whatever is as ctx writes it is then ctx's.
fn find_receipt(env: &Env, target: &Target) -> Result<Receipt> {
    if let Some(receipt) = receipt::load(env)?.into_iter().find(|receipt| receipt.target == *target) {
        return Ok(receipt);
    }
    let mut receipt = Receipt { target: target.clone(), files: Default::default(), folders: BTreeSet::new() };
    if !target.has_hooks(env) {
        return Ok(receipt);
    }
    let agent_folder = target.folder(env);
    for (path, content) in wanted::files(env, target)? {
        let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&agent_folder));
        receipt.folders.extend(folders.map(Path::to_owned));
        let written = match content {
            Wanted::Whole(text) => Written::Whole { hash: receipt::hash(&text) },
            Wanted::Entries(entries) => {
                let containers = entries.iter().flat_map(Addition::containers).collect();
                Written::Merged(Merged { is_new_file: true, entries, containers, ..Merged::default() })
            }
        };
        receipt.files.insert(path, written);
    }
    Ok(receipt)
}

fn summary(added: &[&Addition], removed: &[&Addition]) -> String {
    let describe = |(verb, entries): (&str, &[&Addition])| {
        let kinds =
            entries.chunk_by(|a, b| a.noun() == b.noun()).map(|kind| text::count(kind.len(), kind[0].noun()));
        (!entries.is_empty()).then(|| format!("{verb} {}", kinds.collect::<Vec<_>>().join(", ")))
    };
    [("-", removed), ("+", added)].into_iter().filter_map(describe).collect::<Vec<_>>().join("; ")
}
