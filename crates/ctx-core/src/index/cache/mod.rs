//! The index: a SQLite cache of every note and journal, which catches up with the files by itself.
//!
//! Open one, bring it up to date with [`Index::refresh`] or [`Index::refresh_quickly`], then read or search it. If its
//! file is damaged it is rebuilt, and if it cannot be written the changes go to a copy in memory.

mod boilerplate;
mod database;
mod ingest;
mod listing;
pub(crate) mod passage;
pub(crate) mod postings;
mod read;
mod recheck;
mod refresh;
mod select;
mod signs;

pub(crate) mod statement;
mod upkeep;
mod vectors;
pub(crate) mod vocabulary;
mod write;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use rusqlite::Connection;

use crate::Workspace;
use database::Database;
use refresh::Look;

pub(crate) use database::Sql;
pub(crate) use read::SettledNote;
pub use read::{Found, Stats};
pub use select::Filter;
pub(crate) use select::Selection;

pub struct Index {
    workspace: Workspace,
    /// Whether it holds the user and shared scopes instead of the workspace's own notes.
    personal: bool,
    database: RefCell<Database>,
    view: Cell<Option<i64>>,
    /// The deadline of the last quick refresh, which also bounds a repair.
    hurry: Cell<Option<Instant>>,
    was_replaced: Cell<bool>,
    /// Of the transaction under way.
    memo: RefCell<read::Memo>,
}

/// One worktree's side of the database, inside a transaction.
pub(crate) struct View<'a> {
    pub db: &'a Connection,
    pub id: i64,
    pub workspace: &'a Workspace,
    memo: &'a read::Memo,
}

pub(crate) struct Frozen<'a>(&'a Index);

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        // It fails only if a repair has ended the transaction already.
        let _ = self.0.database.borrow().reader().execute_batch("ROLLBACK");
    }
}

impl Index {
    /// The index of the workspace's project, or of the ambient scope, as it was last left.
    pub fn open(workspace: &Workspace) -> Result<Self> {
        Self::open_in(workspace.cache(), workspace, false)
    }

    /// The index of the user and shared scopes, or `None` while there are no such notes.
    pub fn open_personal(workspace: &Workspace) -> Result<Option<Self>> {
        let env = &workspace.env;
        let exists = env.user_store().exists() || env.shared_store().exists();
        exists.then(|| Self::open_in(env.cache().join("personal"), workspace, true)).transpose()
    }

    /// Opens the workspace's index and refreshes it.
    pub fn current(workspace: &Workspace) -> Result<Self> {
        let index = Self::open(workspace)?;
        index.refresh()?;
        Ok(index)
    }

    fn open_in(folder: PathBuf, workspace: &Workspace, personal: bool) -> Result<Self> {
        Ok(Self {
            database: RefCell::new(Database::open(&folder)?),
            workspace: workspace.clone(),
            personal,
            view: Cell::new(None),
            hurry: Cell::new(None),
            was_replaced: Cell::new(false),
            memo: RefCell::default(),
        })
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn is_personal(&self) -> bool {
        self.personal
    }

    /// Whether damage has been met since it was opened.
    pub(crate) fn was_replaced(&self) -> bool {
        self.was_replaced.get()
    }

    /// Reads from one snapshot, after a repair if need be.
    pub(crate) fn read<T>(&self, read: impl Fn(&View) -> Result<T>) -> Result<T> {
        self.mending(|| self.snapshot(&read))
    }

    /// Makes every read see the same state, whatever other processes write, until the value is dropped.
    pub(crate) fn freeze(&self) -> Result<Option<Frozen<'_>>> {
        let database = self.database.borrow();
        let begin = || {
            self.memo.take();
            database.reader().execute_batch("BEGIN").map(|()| Frozen(self))
        };
        Ok(database.reader().is_autocommit().then(begin).transpose()?)
    }

    /// Runs `work`, and again on a rebuilt database if it meets damage.
    fn mending<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let result = match work() {
            Err(error) if database::is_damage(&error) => {
                self.database.borrow_mut().replace()?;
                self.view.set(None);
                self.was_replaced.set(true);
                let look = self.hurry.get().map_or(Look::Thorough, |_| Look::Glance { except: None });
                self.bring_up_to_date(look).and_then(|_| work())
            }
            result => result,
        };
        match result {
            Err(error) if error.is::<rusqlite::Error>() => Err(error)
                .with_context(|| format!("cannot use the index {}", self.database.borrow().path().display())),
            result => result,
        }
    }

    fn snapshot<T>(&self, read: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        let _frozen = self.freeze()?;
        let database = self.database.borrow();
        let db = database.reader();
        if self.view.get().is_none() {
            self.view.set(db.value("SELECT view FROM views WHERE root = ?", [self.root()])?);
        }
        read(&View {
            db,
            id: self.view.get().unwrap_or(0),
            workspace: &self.workspace,
            memo: &self.memo.borrow(),
        })
    }

    fn write<T>(&self, write: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.database.borrow_mut().write(self.hurry.get(), |db| {
            db.run("INSERT OR IGNORE INTO views (root) VALUES (?)", [self.root()])?;
            let id = db.value("SELECT view FROM views WHERE root = ?", [self.root()])?.unwrap_or(0);
            self.view.set(None);
            write(&View { db, id, workspace: &self.workspace, memo: &Default::default() })
        })
    }

    /// What tells this view from the others. Outside a project every folder sees the same notes.
    fn root(&self) -> &[u8] {
        let has_worktrees = self.workspace.project.is_some() && !self.personal;
        if has_worktrees { self.workspace.root.as_os_str().as_encoded_bytes() } else { b"" }
    }
}

/// A hash as SQLite stores it. Always odd.
fn hash(bytes: &[u8]) -> i64 {
    (xxhash_rust::xxh3::xxh3_64(bytes) | 1) as i64
}
