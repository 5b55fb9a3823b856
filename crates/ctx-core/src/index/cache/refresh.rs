//! Finds the files that changed since the index last saw them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;

use super::listing::{Folder, path_from};
use super::{Index, Sql, View, database};
use crate::base::stamp::OpenFolder;

/// How many files one thread checks through one open folder.
const RUN: usize = 512;
/// Checking more takes longer than a search.
const MANY_FILES: usize = 8 * RUN;
/// Starting more threads takes longer than the check of a small store.
const MOST_CORES: usize = 4;
/// A hook looks only at journals that grew this lately. A conversation that wakes up later indexes its own.
const LIVE_SECONDS: i64 = 3 * 24 * 3600;

#[derive(Clone, Copy)]
pub enum Look<'a> {
    /// At every file.
    Thorough,
    /// At folders and live journals.
    Glance { except: Option<&'a Path> },
}

/// A file to read.
pub struct Stale {
    pub folder: i64,
    pub path: PathBuf,
}

/// Some files of one folder, with their names in one buffer.
struct FileBatch {
    folder: Folder,
    names: String,
    files: Vec<(Range<usize>, i64)>,
}

impl Index {
    /// Makes words current with every file, after a pull, a checkout or an edit.
    pub fn refresh(&self) -> Result<()> {
        self.hurry.set(None);
        self.mending(|| self.bring_up_to_date(Look::Thorough)).map(drop)
    }

    /// What `work` gives on the refreshed index. Proving that no file changed takes longer than a search, so `work`
    /// runs meanwhile, and once more if one did.
    pub(crate) fn refreshed<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        self.refreshed_but_for(&[], work)
    }

    /// The same with only a glance at some folders, whose files `work` checks by itself.
    pub(crate) fn refreshed_but_for<T>(&self, except: &[PathBuf], work: impl Fn() -> Result<T>) -> Result<T> {
        self.hurry.set(None);
        if !self.mending(|| self.bring_up_to_date(Look::Glance { except: None }))? {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let (queue, waiting) = mpsc::channel::<FileBatch>();
            let waiting = Mutex::new(waiting);
            let next = || waiting.lock().ok()?.recv().ok();
            let finds_change = || std::iter::from_fn(next).any(|run| !run.stale().is_empty());
            let (result, has_changed) = std::thread::scope(|scope| {
                // `work` keeps a core to itself, and this thread helps once it is done.
                let checkers: Vec<_> =
                    (1..cores.min(MOST_CORES)).map(|_| scope.spawn(finds_change)).collect();
                let queued = self.read(|view| {
                    let mut folders =
                        view.folders()?.into_iter().filter(|folder| !except.contains(&folder.path));
                    // The glance has just read those that are unsettled.
                    folders.try_for_each(|folder| {
                        batches(view, &folder, "stamp != 0", |run| drop(queue.send(run)))
                    })
                });
                drop(queue);
                let result = queued.and_then(|()| work());
                (result, finds_change() || checkers.into_iter().any(|checker| checker.join().unwrap_or(true)))
            });
            if !has_changed {
                return result;
            }
        }
        self.refresh()?;
        work()
    }

    /// For the catch-up process, whose usual cost must not grow with the history: among many files it looks at those of
    /// the folders that changed, and at all only if `is_due`.
    pub(crate) fn refresh_changed(&self, is_due: bool) -> Result<()> {
        let is_small = |view: &View| {
            Ok(view.db.value::<bool>("SELECT 1 FROM files LIMIT 1 OFFSET ?", [MANY_FILES as i64])?.is_none())
        };
        self.hurry.set(None);
        if is_due
            || self.read(is_small)?
            || self.mending(|| self.bring_up_to_date(Look::Glance { except: None }))?
        {
            self.refresh()?;
        }
        Ok(())
    }

    /// For hooks: checks only folder times and live journals, apart from `except`, and stops at the deadline. A note
    /// edited in place goes unseen. Returns whether work is left, for [`crate::base::background::start_catch_up`].
    pub fn refresh_quickly(&self, deadline: Instant, except: Option<&Path>) -> Result<bool> {
        self.hurry.set(Some(deadline));
        self.mending(|| self.bring_up_to_date(Look::Glance { except }))
    }

    /// For the rare work of a hook that must not go by a note as it was: checks every file, and stops at the deadline.
    pub fn refresh_until(&self, deadline: Instant) -> Result<bool> {
        self.hurry.set(Some(deadline));
        self.mending(|| self.bring_up_to_date(Look::Thorough))
    }

    /// Reads every file again. Each replaces its old version in one step, so others can search meanwhile.
    pub fn rebuild(&self) -> Result<()> {
        self.mending(|| {
            if !self.snapshot(is_sound)? {
                self.database.borrow_mut().replace()?;
            }
            // A real key is odd.
            let sql = "UPDATE sources SET key = 2 * source; UPDATE files SET stamp = 0;
                       UPDATE views SET settings = 0, records = 0;";
            self.write(|view| Ok(view.db.execute_batch(sql)?))
        })?;
        self.refresh()
    }

    /// Returns whether work is left.
    pub(super) fn bring_up_to_date(&self, look: Look) -> Result<bool> {
        let deadline = self.hurry.get();
        let attempt = || {
            self.copy_records()?;
            let is_hasty = deadline.is_some() && matches!(look, Look::Glance { .. });
            let (changed, has_skipped) = self.list_files(is_hasty && self.workspace.config.catch_up)?;
            let (stale, is_partial) = match look {
                Look::Thorough => (stale_among(&self.snapshot(all_files)?), false),
                Look::Glance { except } => {
                    let (mut stale, is_partial) =
                        self.snapshot(|view| self.stale_at_a_glance(view, &changed))?;
                    stale.retain(|file| Some(file.path.as_path()) != except);
                    (stale, is_partial)
                }
            };
            Ok(self.ingest(stale, deadline)? || is_partial || has_skipped)
        };
        match attempt() {
            Err(error) if deadline.is_some() && database::is_busy(&error) => Ok(true),
            Err(error)
                if deadline.is_none() && (database::is_unwritable(&error) || database::is_busy(&error)) =>
            {
                self.database.borrow_mut().move_to_memory()?;
                attempt()
            }
            result => result,
        }
    }

    /// The unread files, those of changed folders unless a hook has too many, and live journals; and whether more may have changed.
    fn stale_at_a_glance(&self, view: &View, changed: &[i64]) -> Result<(Vec<Stale>, bool)> {
        let sql = "SELECT folder, path, name FROM files INDEXED BY files_unread JOIN folders USING (folder)
                   WHERE files.view = ? AND files.stamp = 0 LIMIT ?";
        let mut stale = view.db.rows(sql, [view.id, RUN as i64], |row| {
            Ok(Stale { folder: row.get(0)?, path: path_from(row.get(1)?).join(row.get::<_, String>(2)?) })
        })?;
        let mut is_partial = stale.len() == RUN;
        let journals = self.journal_folder();
        for folder in view.folders()? {
            let since = match journals.as_ref() == Some(&folder.path) {
                true => chrono::Utc::now().timestamp() - LIVE_SECONDS,
                false if changed.contains(&folder.row) => i64::MIN,
                false => continue,
            };
            let mut runs = Vec::new();
            batches(view, &folder, &format!("modified >= {since} AND stamp != 0"), |run| runs.push(run))?;
            if self.hurry.get().is_some() {
                is_partial |= runs.len() > 1 && changed.contains(&folder.row);
                runs.truncate(1);
            }
            stale.extend(stale_among(&runs));
        }
        Ok((stale, is_partial))
    }
}

/// Whether the file is whole and its tables agree.
fn is_sound(view: &View) -> Result<bool> {
    let agrees = "SELECT passages = (SELECT count(*) FROM passages) AND passages = (SELECT count(*) FROM passages
                  JOIN notes ON note = passage >> 32 JOIN bodies USING (note) JOIN sources USING (source)) FROM totals";
    let check = view.db.value::<String>("PRAGMA quick_check(1)", [])?;
    Ok(check.as_deref() == Some("ok") && view.db.value(agrees, [])? == Some(true))
}

fn all_files(view: &View) -> Result<Vec<FileBatch>> {
    let mut runs = Vec::new();
    view.folders()?.iter().try_for_each(|folder| batches(view, folder, "true", |run| runs.push(run)))?;
    Ok(runs)
}

fn stale_among(runs: &[FileBatch]) -> Vec<Stale> {
    match runs.iter().map(|run| run.files.len()).sum::<usize>() > MANY_FILES {
        true => runs.par_iter().flat_map_iter(FileBatch::stale).collect(),
        false => runs.iter().flat_map(FileBatch::stale).collect(),
    }
}

/// Hands over the folder's files that meet a condition.
fn batches(view: &View, folder: &Folder, condition: &str, mut take: impl FnMut(FileBatch)) -> Result<()> {
    let empty = || FileBatch { folder: folder.clone(), names: String::new(), files: Vec::new() };
    let mut run = empty();
    view.db.each(
        &format!("SELECT name, stamp FROM files WHERE folder = ? AND {condition}"),
        [folder.row],
        |row| {
            if run.files.len() == RUN {
                take(std::mem::replace(&mut run, empty()));
            }
            let start = run.names.len();
            run.names.push_str(row.get_ref(0)?.as_str()?);
            run.files.push((start..run.names.len(), row.get(1)?));
            Ok(())
        },
    )?;
    take(run);
    Ok(())
}

impl FileBatch {
    fn stale(&self) -> Vec<Stale> {
        let folder = OpenFolder::new(&self.folder.path);
        let files = self.files.iter().map(|(name, known)| (&self.names[name.clone()], *known));
        let changed = files.filter(|(name, known)| folder.stamp(name).hash() != *known);
        changed
            .map(|(name, _)| Stale { folder: self.folder.row, path: self.folder.path.join(name) })
            .collect()
    }
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
