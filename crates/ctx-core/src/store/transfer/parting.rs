//! Divides a project's private files between it and the project that has left it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{in_folder, unsorted};
use crate::base::files;
use crate::base::project::{Checkout, Parting, Registry};
use crate::store::journal;
use crate::store::note::{self, Kind};
use crate::store::records::{self, Record, Verdict};
use crate::store::thread::{self, Conversation, Thread, ledger, recent};
use crate::{Time, Workspace};

pub(super) fn carry_out(from: &Workspace, to: &Workspace, parting: &Parting) -> Result<()> {
    let division = Division { from, to, parting, authors: from.authors()? };
    // Those that a stopped run has moved already still decide what goes with them.
    let (leaving, staying): (Vec<_>, Vec<_>) =
        thread::stored(from).partition(|thread| division.takes(thread));
    let threads: Vec<_> = leaving.iter().cloned().chain(thread::stored(to)).collect();
    division.move_conversations(&threads, &staying)?;
    division.move_notes(&threads, &staying)?;
    division.move_links()?;
    for thread in &leaving {
        let folder = division.place_of(&thread.folder);
        division.move_file(&ledger::path(from, thread))?;
        division.move_file(&thread.pack_snapshot(from))?;
        recent::note(&in_folder(to, &folder), &thread.id, thread.active(to))?;
        Thread { folder, ..thread.clone() }.save(to)?;
        thread.remove(from)?;
    }
    // It holds words of what has left, and is rebuilt.
    let _ = fs::remove_dir_all(from.cache());
    Ok(())
}

struct Division<'a> {
    from: &'a Workspace,
    to: &'a Workspace,
    parting: &'a Parting,
    authors: HashMap<String, Vec<String>>,
}

impl Division<'_> {
    /// Whether the folder is the new project's. One checkout may lie inside another.
    fn has_left(&self, folder: &Path) -> bool {
        let nearest = |workspace: &Workspace| {
            let folders = workspace.project.iter().flat_map(|project| project.folders());
            folders.filter(|own| folder.starts_with(own)).map(|own| own.as_os_str().len()).max()
        };
        nearest(self.to) > nearest(self.from)
    }

    fn place_of(&self, folder: &Path) -> PathBuf {
        if self.has_left(folder) { folder.to_owned() } else { self.to.root.clone() }
    }

    fn is_late(&self, time: Time) -> bool {
        self.parting.since.is_none_or(|since| since <= time)
    }

    fn takes(&self, thread: &Thread) -> bool {
        self.parting.threads.contains(&thread.id)
            || (self.has_left(&thread.folder) && self.is_late(thread.created))
    }

    fn move_conversations(&self, threads: &[Thread], staying: &[Thread]) -> Result<()> {
        let named: Vec<_> =
            threads.iter().filter(|thread| self.parting.threads.contains(&thread.id)).collect();
        let is_named = |id: &str| {
            named.iter().any(|thread| thread.holds(id)) && !staying.iter().any(|thread| thread.holds(id))
        };
        let folders: BTreeSet<_> = self.to.project.iter().flat_map(|project| project.folders()).collect();
        for folder in folders {
            let recent = recent::conversations(&in_folder(self.from, folder));
            for known in recent.iter().rev().filter(|known| self.is_late(known.started)) {
                recent::note(&in_folder(self.to, folder), &known.id, known.seen)?;
            }
        }
        if !named.is_empty() {
            let settle = |known: &mut Conversation| known.folder = self.place_of(&known.folder);
            thread::change_conversations(&self.from.env, |known| is_named(&known.id), settle)?;
        }
        for path in files::list(&journal::folder(self.from), "jsonl") {
            let id = path.file_stem().unwrap_or_default().to_string_lossy();
            let Ok(header) = journal::header(&path) else { continue };
            // The header has the folder as it was called before any move.
            let folder = Conversation::load(&self.from.env, &id).map_or(header.folder, |known| known.folder);
            if is_named(&id) || (self.has_left(&folder) && self.is_late(header.started)) {
                self.move_file(&path)?;
            }
        }
        Ok(())
    }

    /// A note goes with its thread, or with the checkout in which it was written.
    fn move_notes(&self, threads: &[Thread], staying: &[Thread]) -> Result<()> {
        let is_signed = |path: &Path| self.authors_of(path).first().is_some_and(|id| self.is_leaving(id));
        let (ledgers, records) = (ledger::folder(self.from), self.from.store().join("records"));
        let entries = walkdir::WalkDir::new(self.from.store()).min_depth(2).into_iter().flatten();
        let paths: Vec<_> = entries.map(|entry| entry.into_path()).filter(|path| path.is_file()).collect();
        let is_authored = |path: &Path| {
            path.starts_with(self.from.store().join("topics"))
                || note::classify_by_name(self.from, path).is_some_and(|source| source.kind != Kind::Session)
        };
        let mut moved_ids = HashSet::new();
        for path in paths.iter().filter(|path| !path.starts_with(&ledgers) && !path.starts_with(&records)) {
            let note = read_note(path)?;
            let is_ours = match note.thread.as_ref() {
                Some(id) if threads.iter().any(|thread| thread.id == *id) => true,
                // Only one checkout was there at a time, so the date tells.
                _ if self.parting.since.is_some() && self.is_only_checkout() => {
                    note.date.is_some_and(|date| self.is_late(date))
                }
                _ => is_signed(path),
            };
            if is_ours {
                self.move_file(path)?;
                self.to.sign(&self.in_new_store(path)?)?;
                moved_ids.extend(note.items.into_iter().map(|item| item.id));
            } else if is_authored(path)
                && !staying.iter().any(|thread| note.thread.as_ref() == Some(&thread.id))
                && self.could_be_eithers(path, note.date)
            {
                self.set_aside(path)?;
            }
        }
        for thread in threads {
            moved_ids.extend(
                ledger::read(self.from, thread).unwrap_or_default().items.into_iter().map(|item| item.id),
            );
        }
        for path in files::list(&records, "json") {
            let Ok(Some(mut record)) = files::read_json::<Record>(&path) else { continue };
            if let Verdict::Closed { answer: answer @ Some(_) } = &mut record.verdict {
                if moved_ids.contains(&record.target) || is_signed(&path) {
                    self.move_file(&path)?;
                    continue;
                }
                *answer = None;
                if self.could_be_eithers(&path, Some(record.at)) {
                    self.set_aside(&path)?;
                    for side in [self.from, self.to] {
                        records::save_at(side, &record.target, record.verdict.clone(), false, record.at)?;
                    }
                    continue;
                }
            }
            // What was forgotten, closed or rejected stays so on both sides.
            files::replace(&self.in_new_store(&path)?, serde_json::to_string(&record)? + "\n")?;
        }
        Ok(())
    }

    /// A link goes with the checkout in which it was last made, both ways.
    fn move_links(&self) -> Result<()> {
        let (env, from) = (&self.from.env, self.from.id());
        let projects = Registry::load(env)?.projects;
        let has_link = |reader: &str, read: &str| {
            projects.iter().any(|known| known.id == reader && known.links.iter().any(|id| id == read))
        };
        for other in projects.iter().filter(|other| has_link(from, &other.id) || has_link(&other.id, from)) {
            let path = self.from.link_path(&other.id);
            let heir = if self.authors_of(&path).last().is_some_and(|id| self.is_leaving(id)) {
                self.to.sign_link(&other.id)?;
                self.to.id().to_owned()
            } else if self.could_be_eithers(&path, None) {
                unsorted::open(self.from, self.to)?.id
            } else {
                continue;
            };
            Registry::update(env, |registry| {
                for known in &mut registry.projects {
                    if known.id == from {
                        known.links.retain(|id| *id != other.id);
                    } else if known.id == other.id {
                        known.links.iter_mut().filter(|id| *id == from).for_each(|id| id.clone_from(&heir));
                    } else if known.id == heir && has_link(from, &other.id) {
                        known.links.push(other.id.clone());
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn leaving(&self) -> impl Iterator<Item = &Checkout> {
        self.to.project.iter().flat_map(|project| &project.checkouts)
    }

    fn is_leaving(&self, checkout: &str) -> bool {
        self.leaving().any(|known| known.id == checkout)
    }

    fn authors_of(&self, path: &Path) -> &[String] {
        self.authors.get(&self.from.signature_of(path)).map_or(&[], Vec::as_slice)
    }

    /// Whether release 0.1.0 wrote the file when both sides were there to have done so.
    fn could_be_eithers(&self, path: &Path, written: Option<Time>) -> bool {
        let was_there = |known: &Checkout| {
            known.is_inherited
                && known
                    .began()
                    .zip(written)
                    .is_none_or(|(began, written)| began.timestamp() <= written.timestamp())
        };
        self.authors_of(path).is_empty() && !self.is_only_checkout() && self.leaving().any(was_there)
    }

    fn set_aside(&self, path: &Path) -> Result<()> {
        let store = unsorted::open(self.from, self.to)?.store(&self.from.env);
        rename(path, &store.join(path.strip_prefix(self.from.store())?))
    }

    fn is_only_checkout(&self) -> bool {
        self.from.project.as_ref().is_some_and(|project| project.checkouts.is_empty())
    }

    fn in_new_store(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.to.store().join(path.strip_prefix(self.from.store())?))
    }

    fn move_file(&self, path: &Path) -> Result<()> {
        rename(path, &self.in_new_store(path)?)
    }
}

fn rename(path: &Path, target: &Path) -> Result<()> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    files::create_folder(target.parent().unwrap_or(target))
        .and_then(|()| fs::rename(path, target))
        .with_context(|| format!("cannot move {}", path.display()))
}

/// Empty for a file that is no note.
fn read_note(path: &Path) -> Result<note::Note> {
    if path.extension().is_none_or(|extension| extension != "md") {
        return Ok(note::Note::default());
    }
    Ok(note::parse("", Kind::Handoff, path, &files::read_text(path)?.unwrap_or_default()))
}
