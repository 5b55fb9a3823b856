//! The index's database.
//!
//! It uses a rollback journal, not a write-ahead log: that opens faster, and can be read where nothing can be written.
//! No transaction outlives a call, so a long-lived reader holds up nobody.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, params};
use xxhash_rust::xxh3::xxh3_64;

use super::analysis::{Analysis, Part};
use super::classify::Skip;
use super::source;

const SCHEMA: &str = include_str!("../../schema/code.sql");
/// Raise it whenever the same file would give other rows.
const FORMAT: u32 = 4;
const VERSION: u32 = FORMAT << 16 | ctx_syntax::VERSION;
const FILE_NAME: &str = "index.sqlite";
const COMPLETE: &str = "complete";

pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
}

#[derive(Default)]
pub struct Row {
    /// `None` until it is stored.
    pub id: Option<i64>,
    pub path: String,
    pub stamp: u64,
    pub content: u64,
    pub skipped: Option<Skip>,
    pub interpreter: Option<String>,
    pub lines: u32,
    pub length: u32,
    /// Not stored.
    pub modified: Option<SystemTime>,
    pub unstored: Option<Box<Analysis>>,
}

impl Store {
    /// `None` if there is no database of this version.
    pub fn open_to_read(folder: &Path) -> Option<Self> {
        // SQLite falls back to reading only, where it may not write.
        let store = Self::connect(folder, OpenFlags::SQLITE_OPEN_READ_WRITE).ok()?;
        let version: u32 =
            store.connection().pragma_query_value(None, "user_version", |row| row.get(0)).ok()?;
        (version == VERSION).then_some(store)
    }

    /// An empty database in place of whatever was there. The caller holds the folder's lock.
    pub fn create(folder: &Path) -> Result<Self> {
        for name in [FILE_NAME, &format!("{FILE_NAME}-journal")] {
            let _ = std::fs::remove_file(folder.join(name));
        }
        let store = Self::connect(folder, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        let script =
            format!("PRAGMA page_size = 16384; BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;");
        store.connection().execute_batch(&script)?;
        Ok(store)
    }

    fn connect(folder: &Path, flags: OpenFlags) -> rusqlite::Result<Self> {
        let path = folder.join(FILE_NAME);
        let mut connection = Connection::open_with_flags(&path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_handler(Some(|attempts| {
            std::thread::sleep(Duration::from_millis(1));
            attempts < 10_000
        }))?;
        // A power cut may damage an unsynced database, which the checksums notice.
        connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA mmap_size = 1073741824;")?;
        Ok(Self { path, connection: Mutex::new(connection) })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn rows(&self) -> Result<Vec<Row>> {
        let connection = self.connection();
        let mut select = connection
            .prepare("SELECT id, path, stamp, content, skipped, lines, length, interpreter FROM files")?;
        let rows = select.query_and_then([], |row| {
            Ok(Row {
                id: row.get(0)?,
                path: row.get(1)?,
                stamp: row.get::<_, i64>(2)? as u64,
                content: row.get::<_, i64>(3)? as u64,
                skipped: row.get_ref(4)?.as_str_or_null()?.map(str::parse).transpose()?,
                lines: row.get(5)?,
                length: row.get(6)?,
                interpreter: row.get(7)?,
                modified: None,
                unstored: None,
            })
        })?;
        rows.collect()
    }

    /// Drops the rows in `gone`, restamps the given rows that have an id, and stores the others, all or nothing.
    pub fn write(&self, gone: &[i64], rows: &mut [Row]) -> rusqlite::Result<()> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let run =
            |sql: &str, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
        for id in gone {
            run("DELETE FROM files WHERE id = ?", params![id])?;
            for part in Part::ALL {
                run(&format!("DELETE FROM {} WHERE file = ?", part.table()), params![id])?;
            }
        }
        let mut ids = Vec::with_capacity(rows.len());
        for row in &*rows {
            if let Some(id) = row.id {
                run("UPDATE files SET stamp = ? WHERE id = ?", params![row.stamp as i64, id])?;
                ids.push(id);
                continue;
            }
            let skipped = row.skipped.map(Skip::as_str);
            run(
                "INSERT INTO files (path, stamp, content, skipped, lines, length, interpreter) VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    row.path,
                    row.stamp as i64,
                    row.content as i64,
                    skipped,
                    row.lines,
                    row.length,
                    row.interpreter
                ],
            )?;
            let id = transaction.last_insert_rowid();
            ids.push(id);
            let Some(analysis) = &row.unstored else { continue };
            let language = source::language(&row.path, row.interpreter.as_deref());
            for part in Part::ALL.into_iter().filter(|part| part.applies_to(language)) {
                run(
                    &format!("INSERT INTO {} VALUES (?, ?)", part.table()),
                    params![id, seal(analysis.part(part))],
                )?;
            }
        }
        transaction.commit()?;
        for (row, id) in rows.iter_mut().zip(ids) {
            (row.id, row.unstored) = (Some(id), None);
        }
        Ok(())
    }

    pub fn part(&self, file: i64, part: Part) -> Option<Vec<u8>> {
        self.blob(&format!("SELECT data FROM {} WHERE file = ?", part.table()), &file)
    }

    /// Visits every file's part, stopping at any damage.
    pub fn scan(&self, part: Part, mut visit: impl FnMut(i64, &[u8])) {
        let connection = self.connection();
        let mut scan = || {
            let mut select = connection.prepare(&format!("SELECT file, data FROM {}", part.table()))?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                visit(row.get(0)?, unseal(row, 1)?);
            }
            Ok(())
        };
        self.checked(scan());
    }

    pub fn is_complete(&self) -> bool {
        self.memo(COMPLETE).is_some()
    }

    pub fn mark_complete(&self) -> rusqlite::Result<()> {
        self.keep_memo(COMPLETE, &[])
    }

    pub fn memo(&self, name: &str) -> Option<Vec<u8>> {
        self.blob("SELECT data FROM memos WHERE name = ?", &name)
    }

    pub fn keep_memo(&self, name: &str, data: &[u8]) -> rusqlite::Result<()> {
        self.connection().execute("REPLACE INTO memos VALUES (?, ?)", params![name, seal(data)]).map(drop)
    }

    fn blob(&self, sql: &str, key: &dyn rusqlite::ToSql) -> Option<Vec<u8>> {
        let connection = self.connection();
        let select = connection.prepare_cached(sql);
        self.checked(
            select.and_then(|mut select| select.query_row([key], |row| Ok(unseal(row, 0)?.to_vec()))),
        )
    }

    /// Deletes a damaged database, so that the next open rebuilds it.
    pub fn checked<T>(&self, result: rusqlite::Result<T>) -> Option<T> {
        use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, ReadOnly};
        let is_damage = |error: &rusqlite::Error| {
            !matches!(error, rusqlite::Error::QueryReturnedNoRows)
                && !matches!(error.sqlite_error_code(), Some(CannotOpen | DatabaseBusy | DiskFull | ReadOnly))
        };
        if result.as_ref().is_err_and(is_damage) {
            let _ = std::fs::remove_file(&self.path);
        }
        result.ok()
    }
}

fn seal(data: &[u8]) -> Vec<u8> {
    [&xxh3_64(data).to_le_bytes(), data].concat()
}

fn unseal<'a>(row: &'a rusqlite::Row, column: usize) -> rusqlite::Result<&'a [u8]> {
    let sealed = row.get_ref(column)?.as_blob()?.split_first_chunk();
    let intact = sealed.filter(|(checksum, data)| u64::from_le_bytes(**checksum) == xxh3_64(data));
    Ok(intact.ok_or(rusqlite::Error::InvalidQuery)?.1)
}
