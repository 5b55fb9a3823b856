//! The SQLite file: creating it, sharing it between processes, and doing without it when it is damaged or read-only.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, Transaction, TransactionBehavior,
};
use rustix::fs::Access;

use crate::base::files;

const VERSION: i64 = 8;
/// For bulk work. A hook is faster with few pages, since it touches less memory.
const WIDE_CACHE: &str = "PRAGMA cache_size = -12000";
/// The signs are read a page at a time, and passages fill larger pages better.
const PAGE_SIZE: u64 = 8192;
const SCHEMA: &str = include_str!("../../../schema/index.sql");
const PATIENCE: Duration = Duration::from_secs(10);
/// A process that finds no other one connected reads the whole log, so it is kept short.
const LOG_LIMIT: u64 = 256 << 10;

pub struct Database {
    connection: Connection,
    path: PathBuf,
    /// Tells whether another process has replaced the file already.
    inode: Option<u64>,
    mode: Mode,
    has_written: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Writable,
    ReadOnly,
    Memory,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("index.db");
        let may_write = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_ok();
        let is_writable = files::create_folder(folder).is_ok() && may_write(folder);
        let opened = match is_writable && (may_write(&path) || !path.exists()) {
            true => Self::open_writable(&path),
            false => Self::open_read_only(&path),
        };
        opened.with_context(|| format!("cannot open the index {}", path.display()))
    }

    fn open_writable(path: &Path) -> Result<Self> {
        // Switching a new file to WAL ignores the busy handler, and a file must not be paired with its successor's log.
        let _lock = files::lock(path.parent().unwrap_or(path))?;
        let connect = || Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
        if path.exists() {
            match connect().and_then(Self::if_current) {
                Ok(Some(database)) => return Ok(database),
                Err(error) if is_unwritable(&error) => return Self::open_read_only(path),
                Err(error) if !is_damage(&error) => return Err(error),
                _ => {}
            }
        }
        let create = || {
            remove(path)?;
            fs::File::create(path)?;
            let database = connect()?;
            // The schema goes into the file itself, not the log, so that its version can be read there.
            database.connection.execute_batch(&format!(
                "PRAGMA page_size = {PAGE_SIZE}; PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;
                 BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT; PRAGMA journal_mode = WAL;"
            ))?;
            database.if_current()?.context("the new index has no version")
        };
        create().or_else(|error| if is_unwritable(&error) { Self::in_memory(path) } else { Err(error) })
    }

    fn open_read_only(path: &Path) -> Result<Self> {
        match Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(Self::if_current) {
            Ok(Some(database)) => Ok(database),
            Err(error) if !error.is::<rusqlite::Error>() => Err(error),
            _ => Self::in_memory(path),
        }
    }

    fn in_memory(path: &Path) -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self::new(connection, path, Mode::Memory))
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // Else SQLite compiles a cached statement again whenever it is given other values.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // Some sandboxes refuse only the opening itself, upon which SQLite settles for reading.
        let mode = if connection.is_readonly(rusqlite::MAIN_DB)? { Mode::ReadOnly } else { Mode::Writable };
        let mut database = Self::new(connection, path, mode);
        database.wait_until(None)?;
        Ok(database)
    }

    fn new(connection: Connection, path: &Path, mode: Mode) -> Self {
        connection.set_prepared_statement_cache_capacity(64);
        Self { connection, path: path.to_owned(), inode: inode(path), mode, has_written: false }
    }

    /// `None` for an older index, which is to be replaced.
    fn if_current(self) -> Result<Option<Self>> {
        let version: i64 = self.connection.value("PRAGMA user_version", [])?.unwrap_or(0);
        ensure!(
            version <= VERSION,
            "it was written by a newer ctx (format {version}; this one reads {VERSION}); upgrade ctx"
        );
        // A short-lived reader pays more for fresh memory than for reading a page twice.
        self.connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = 32")?;
        Ok((version == VERSION).then_some(self))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_writable(&self) -> bool {
        self.mode == Mode::Writable
    }

    /// Starts again from an empty index, unless another process has done so since this one was opened.
    pub fn replace(&mut self) -> Result<()> {
        let path = self.path.clone();
        let was_writable = self.is_writable();
        // Keeping the old file open keeps its inode from being used again.
        let old = std::mem::replace(self, Self::in_memory(&path)?);
        if was_writable {
            let lock = files::lock(path.parent().unwrap_or(&path))?;
            if inode(&path) == old.inode {
                remove(&path)?;
            }
            drop((old, lock));
            *self = Self::open_writable(&path)?;
        }
        Ok(())
    }

    pub fn reader(&self) -> &Connection {
        &self.connection
    }

    pub fn write<T>(
        &mut self,
        deadline: Option<Instant>,
        write: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        if self.mode == Mode::ReadOnly {
            self.move_to_memory()?;
        }
        if !std::mem::replace(&mut self.has_written, true) {
            self.connection.execute_batch(WIDE_CACHE)?;
        }
        self.wait_until(deadline)?;
        let transact = || {
            let db = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
            let result = write(&db)?;
            db.commit()?;
            Ok(result)
        };
        let result = transact();
        self.wait_until(None)?;
        result
    }

    /// Goes on with a private copy, for when the file cannot be written.
    pub fn move_to_memory(&mut self) -> Result<()> {
        let mut copy = Connection::open_in_memory()?;
        copy.pragma_update(None, "page_size", PAGE_SIZE as i64)?;
        rusqlite::backup::Backup::new(&self.connection, &mut copy)?.run_to_completion(
            i32::MAX,
            Duration::from_millis(1),
            None,
        )?;
        *self = Self::new(copy, &self.path, Mode::Memory);
        Ok(())
    }

    /// Rewrites the file so that nothing deleted stays in it or in its log.
    pub fn scrub(&self) -> Result<()> {
        self.connection.execute_batch("INSERT INTO words (words) VALUES ('optimize'); VACUUM;")?;
        let is_busy = self.connection.value("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(true);
        ensure!(!is_busy, "another ctx process is reading {}; run the command again", self.path.display());
        Ok(())
    }

    /// SQLite's own handler backs off for so long that it starves a writer among many.
    fn wait_until(&mut self, deadline: Option<Instant>) -> Result<()> {
        let mut first_try = Instant::now();
        Ok(self.connection.busy_handler(Some(move |tries| {
            if tries == 0 {
                first_try = Instant::now();
            }
            std::thread::sleep(Duration::from_millis(1));
            Instant::now() < deadline.unwrap_or(first_try + PATIENCE)
        }))?)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let is_long = || fs::metadata(beside(&self.path, "-wal")).is_ok_and(|log| log.len() > LOG_LIMIT);
        if self.is_writable()
            && self.has_written
            && is_long()
            && self.connection.busy_timeout(Duration::ZERO).is_ok()
        {
            // If another process is in the way, a later one will do it.
            let _ = self.connection.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", []);
        }
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    path.with_extension(format!("db{suffix}"))
}

fn inode(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.ino())
}

fn remove(path: &Path) -> Result<()> {
    for file in ["", "-wal", "-shm"].map(|suffix| beside(path, suffix)).iter().filter(|file| file.exists()) {
        fs::remove_file(file).with_context(|| format!("cannot delete {}", file.display()))?;
    }
    Ok(())
}

fn code(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
}

pub fn is_busy(error: &anyhow::Error) -> bool {
    code(error) == Some(ErrorCode::DatabaseBusy)
}

/// Whether a full disk or a sandbox refused a write.
pub fn is_unwritable(error: &anyhow::Error) -> bool {
    use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
    matches!(code(error), Some(DiskFull | ReadOnly | CannotOpen | SystemIoFailure))
        || files::is_read_only(error)
        || error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == std::io::ErrorKind::StorageFull)
}

/// Whether the file holds something that ctx cannot have written.
pub fn is_damage(error: &anyhow::Error) -> bool {
    use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, Unknown};
    match code(error) {
        Some(code) => matches!(code, DatabaseCorrupt | NotADatabase | ConstraintViolation | Unknown),
        None => {
            error.is::<rusqlite::Error>()
                || error.is::<rusqlite::types::FromSqlError>()
                || error.is::<postcard::Error>()
        }
    }
}

/// Cached statements, in one call each.
pub trait Sql {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;
    fn each(&self, sql: &str, params: impl Params, visit: impl FnMut(&Row) -> Result<()>) -> Result<()>;
    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        map: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>>;

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        map: impl Fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| Ok(map(row).map(|row| rows.push(row))?))?;
        Ok(rows)
    }

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.row(sql, params, |row| row.get(0))
    }

    fn values<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn each(&self, sql: &str, params: impl Params, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut statement = self.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        map: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, map).optional()?)
    }
}
