//! Keeps the index's list of files, and its copy of the records, equal to what is on disk.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rusqlite::params;

use super::write::IndexWriter;
use super::{Index, Sql, View, hash};
use crate::Workspace;
use crate::base::stamp::{Stamp, UNKNOWN};
use crate::base::{denials, files};
use crate::store::records::{self, Records};
use crate::store::{journal, note};

/// Listing a folder of more files takes as long as the rest of a hook.
const LARGE: i64 = 512;

#[derive(Clone)]
pub struct Folder {
    pub row: i64,
    pub path: PathBuf,
    stamp: i64,
    listing: i64,
}

impl Index {
    /// Adds and removes files as the folders say, and returns the folders that changed. With `skips_large`, also whether
    /// one was left for later.
    pub(super) fn list_files(&self, skips_large: bool) -> Result<(Vec<i64>, bool)> {
        let (is_current, skipped) = self.snapshot(|view| {
            let mut changed = view.folders()?;
            changed.retain(|folder| Stamp::of(&folder.path).hash() != folder.stamp);
            let mut skipped = Vec::new();
            for folder in changed.iter().filter(|_| skips_large) {
                let sql = "SELECT folder FROM files WHERE folder = ? LIMIT 1 OFFSET ?";
                skipped.extend(view.db.value::<i64>(sql, [folder.row, LARGE])?);
            }
            Ok((view.setting("settings")? == self.settings() && changed.len() == skipped.len(), skipped))
        })?;
        // Listing under the lock keeps a slower process from undoing what a faster one found.
        let changed =
            if is_current { Vec::new() } else { self.write(|view| self.list_again(view, &skipped))? };
        Ok((changed, !skipped.is_empty()))
    }

    fn list_again(&self, view: &View, skipped: &[i64]) -> Result<Vec<i64>> {
        let start = SystemTime::now();
        let journals = self.journal_folder();
        let mut writer = IndexWriter::new(view);
        let mut needs_survey = view.setting("settings")? != self.settings();
        let mut changed = Vec::new();
        let folders = view.folders()?;
        for folder in &folders {
            let stamp = Stamp::of(&folder.path);
            if stamp.hash() == folder.stamp || skipped.contains(&folder.row) {
                continue;
            }
            changed.push(folder.row);
            // Saving a file by renaming changes the folder's time, but gives no reason to walk all the others.
            let listing = listing(&folder.path);
            let sql = "UPDATE folders SET stamp = ?, listing = ? WHERE folder = ?";
            view.db.run(sql, [stamp.settled(start), listing, folder.row])?;
            if listing != folder.listing && journals.as_ref() == Some(&folder.path) {
                set_files(&mut writer, folder.row, &files::list(&folder.path, "jsonl"))?;
            } else if listing != folder.listing {
                match self.plain_notes(&folder.path, &folders) {
                    Some(paths) => set_files(&mut writer, folder.row, &paths)?,
                    None => needs_survey = true,
                }
            }
        }
        if needs_survey {
            self.survey(&mut writer, folders, start)?;
        }
        writer.finish()?;
        Ok(changed)
    }

    /// The notes of a folder that has only plain files and known folders, so that no survey could find more.
    fn plain_notes(&self, folder: &Path, known: &[Folder]) -> Option<Vec<PathBuf>> {
        folder.symlink_metadata().ok().filter(|metadata| metadata.is_dir())?;
        let (mut notes, is_open) = (Vec::new(), note::open_to_agents(&self.workspace));
        for entry in std::fs::read_dir(folder).ok()? {
            let (file_type, path) = entry.and_then(|entry| Ok((entry.file_type()?, entry.path()))).ok()?;
            if file_type.is_file() {
                let source = note::classify_by_name(&self.workspace, &path);
                notes.extend(source.filter(&is_open).map(|source| source.path));
            } else if !file_type.is_dir()
                || !known.iter().any(|known| known.path == path && known.stamp == Stamp::of(&path).hash())
            {
                return None;
            }
        }
        Some(notes)
    }

    fn survey(&self, writer: &mut IndexWriter, known: Vec<Folder>, start: SystemTime) -> Result<()> {
        let view = writer.view;
        let survey = match self.personal {
            true => note::survey_personal(&self.workspace.env),
            false => note::survey(&self.workspace),
        };
        let mut found: HashMap<_, _> =
            survey.folders.into_iter().map(|folder| (folder, Vec::new())).collect();
        found.extend(self.journal_folder().map(|folder| (folder.clone(), files::list(&folder, "jsonl"))));
        for source in survey.sources {
            if let Some(paths) = source.path.parent().and_then(|folder| found.get_mut(folder)) {
                paths.push(source.path);
            }
        }
        for folder in known {
            let paths = found.remove(&folder.path);
            set_files(writer, folder.row, paths.as_deref().unwrap_or_default())?;
            if paths.is_none() {
                view.db.run("DELETE FROM folders WHERE folder = ?", [folder.row])?;
            }
        }
        for (folder, paths) in found {
            let (listing, stamp) = (listing(&folder), Stamp::of(&folder).settled(start));
            let listing = if stamp == UNKNOWN { UNKNOWN } else { listing };
            let sql = "INSERT INTO folders (view, path, stamp, listing) VALUES (?, ?, ?, ?)";
            view.db.run(sql, params![view.id, folder.as_os_str().as_bytes(), stamp, listing])?;
            set_files(writer, view.db.last_insert_rowid(), &paths)?;
        }
        view.db.run("UPDATE views SET settings = ? WHERE view = ?", [self.settings(), view.id])?;
        Ok(())
    }

    /// Copies the records if they changed, and has every source that a tombstone touches read again.
    pub(super) fn copy_records(&self) -> Result<()> {
        if self.personal {
            return Ok(());
        }
        let start = SystemTime::now();
        let stamps: Vec<_> =
            records::folders(&self.workspace).iter().map(|folder| Stamp::of(folder)).collect();
        let hashes: Vec<_> = stamps.iter().map(|stamp| stamp.settled(start)).collect();
        let stamp = if hashes.contains(&UNKNOWN) { UNKNOWN } else { hash(bytemuck::cast_slice(&hashes)) };
        if stamp != UNKNOWN && self.snapshot(|view| view.setting("records"))? == stamp {
            return Ok(());
        }
        self.write(|view| {
            let records = Records::load(&self.workspace);
            view.db.run("DELETE FROM records WHERE view = ?", [view.id])?;
            for (target, records) in &records.0 {
                let json = serde_json::to_string(records)?;
                view.db.run("INSERT INTO records VALUES (?, ?, ?)", params![view.id, target, json])?;
            }
            let forgotten: Vec<_> = records.0.keys().filter(|target| records.is_forgotten(target)).collect();
            let tombstones = forgotten.iter().fold(0, |sum: i64, id| sum.wrapping_add(hash(id.as_bytes())));
            if tombstones != view.setting("tombstones")? {
                let mut sources: Vec<i64> = view.db.values("SELECT source FROM sources WHERE censored", [])?;
                for id in forgotten {
                    let sql = "SELECT source FROM notes WHERE id = ?1 OR note IN (SELECT note FROM items WHERE id = ?1)";
                    sources.extend(view.db.values::<i64>(sql, [id])?);
                }
                let mut writer = IndexWriter::new(view);
                sources.into_iter().try_for_each(|source| writer.remove_source(source))?;
                writer.finish()?;
            }
            view.db.run("UPDATE views SET records = ?, tombstones = ? WHERE view = ?", [stamp, tombstones, view.id])?;
            Ok(())
        })
    }

    /// Drops what only worktrees that are gone could see.
    pub(super) fn drop_lost_worktrees(&self) -> Result<()> {
        self.write(|view| {
            let mut writer = IndexWriter::new(view);
            let sql = "SELECT view, root FROM views WHERE view != ?";
            for (lost, root) in
                view.db.rows(sql, [view.id], |row| Ok((row.get::<_, i64>(0)?, row.get(1)?)))?
            {
                if !path_from(root).exists() {
                    for folder in view.db.values("SELECT folder FROM folders WHERE view = ?", [lost])? {
                        set_files(&mut writer, folder, &[])?;
                    }
                    for table in ["folders", "records", "views"] {
                        view.db.run(&format!("DELETE FROM {table} WHERE view = ?"), [lost])?;
                    }
                }
            }
            writer.finish()
        })
    }

    /// Drops the names, records and versions that other worktrees have seen, some of which are outdated. They will
    /// look again.
    pub(super) fn drop_what_others_saw(&self) -> Result<()> {
        self.write(|view| {
            for table in ["files", "folders", "records"] {
                view.db.run(&format!("DELETE FROM {table} WHERE view != ?"), [view.id])?;
            }
            view.db
                .run("UPDATE views SET settings = ?1, records = ?1 WHERE view != ?2", [UNKNOWN, view.id])?;
            let sql = "SELECT source FROM sources EXCEPT SELECT source FROM files";
            let mut writer = IndexWriter::new(view);
            view.db.values(sql, [])?.into_iter().try_for_each(|source| writer.remove_source(source))?;
            writer.finish()
        })
    }

    pub(super) fn journal_folder(&self) -> Option<PathBuf> {
        (!self.personal).then(|| journal::folder(&self.workspace))
    }

    fn settings(&self) -> i64 {
        let folders = if self.personal { &[][..] } else { &self.workspace.config.note_folders };
        let Workspace { env, root, repo, project, .. } = &self.workspace;
        let has_files = project.is_some() && !self.personal;
        let denials = has_files.then(|| denials::fingerprint(env, root, repo.as_ref()));
        hash(format!("{:?} {:?} {folders:?} {denials:?}", env.store, env.agent_homes).as_bytes())
    }
}

impl View<'_> {
    pub(super) fn folders(&self) -> Result<Vec<Folder>> {
        self.db.rows("SELECT folder, path, stamp, listing FROM folders WHERE view = ?", [self.id], |row| {
            Ok(Folder {
                row: row.get(0)?,
                path: path_from(row.get(1)?),
                stamp: row.get(2)?,
                listing: row.get(3)?,
            })
        })
    }

    pub(super) fn folder_row(&self, path: &Path) -> Result<Option<i64>> {
        let sql = "SELECT folder FROM folders WHERE view = ? AND path = ?";
        self.db.value(sql, params![self.id, path.as_os_str().as_bytes()])
    }

    pub(super) fn setting(&self, name: &str) -> Result<i64> {
        Ok(self.db.value(&format!("SELECT {name} FROM views WHERE view = ?"), [self.id])?.unwrap_or(UNKNOWN))
    }
}

pub fn path_from(bytes: Vec<u8>) -> PathBuf {
    OsStr::from_bytes(&bytes).into()
}

/// Makes these the folder's files. New ones are left to be read.
fn set_files(writer: &mut IndexWriter, folder: i64, paths: &[PathBuf]) -> Result<()> {
    let view = writer.view;
    let mut names: HashSet<_> = paths.iter().filter_map(|path| path.file_name()?.to_str()).collect();
    let known: Vec<String> = view.db.values("SELECT name FROM files WHERE folder = ?", [folder])?;
    for name in known.iter().filter(|name| !names.remove(name.as_str())) {
        writer.remove_file(folder, name)?;
    }
    for name in names {
        view.db
            .run("INSERT INTO files (folder, name, view) VALUES (?, ?, ?)", params![folder, name, view.id])?;
    }
    Ok(())
}

/// A hash of the folder's names, in any order, and of the identity of what is not a plain file.
fn listing(folder: &Path) -> i64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.fold(1, |sum, entry| {
        let is_file = entry.file_type().is_ok_and(|file_type| file_type.is_file());
        let identity = if is_file { 0 } else { entry.ino() as i64 };
        sum.wrapping_add(hash(entry.file_name().as_bytes()) ^ identity)
    })
}
