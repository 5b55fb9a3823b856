//! Tells whether a file or folder has changed, without reading it.

use std::fs::Metadata;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, Mode, OFlags, Stat};
use xxhash_rust::xxh3::xxh3_64;

/// The stamp that matches nothing.
pub const UNKNOWN: i64 = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    hash: i64,
    changed: Duration,
    pub modified: i64,
    pub size: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self::from_stat(rustix::fs::stat(path).ok())
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    fn from_stat(stat: Option<Stat>) -> Self {
        let Some(stat) = stat else { return Self { hash: 1, ..Self::default() } };
        let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
        Self::new(
            stat.st_mtime as i64,
            stat.st_mtime_nsec as u64,
            changed,
            stat.st_size as u64,
            stat.st_ino as u64,
        )
    }

    pub fn from_metadata(metadata: &Metadata) -> Self {
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        Self::new(metadata.mtime(), metadata.mtime_nsec() as u64, changed, metadata.len(), metadata.ino())
    }

    fn new(modified: i64, modified_nanos: u64, changed: Duration, size: u64, inode: u64) -> Self {
        let fields = [modified as u64, modified_nanos, changed.as_nanos() as u64, size, inode];
        Self { hash: xxh3_64(bytemuck::bytes_of(&fields)) as i64, changed, modified, size }
    }

    pub fn exists(self) -> bool {
        self.hash != 1
    }

    pub fn hash(self) -> i64 {
        self.hash
    }

    /// The hash to store for something read from `start` on. File times move in ticks, so what changed in the same
    /// tick could change again unseen.
    pub fn settled(self, start: SystemTime) -> i64 {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2000 } else { 12 });
        let changed = SystemTime::UNIX_EPOCH + self.changed;
        // A time far ahead comes from another machine's clock.
        let is_recent = changed + tick > start && changed < start + Duration::from_secs(60);
        if is_recent { UNKNOWN } else { self.hash }
    }
}

/// For the stamps of many files. It spares the kernel a walk of the whole path for each.
pub struct OpenFolder(Option<OwnedFd>);

impl OpenFolder {
    pub fn new(path: &Path) -> Self {
        Self(rustix::fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok())
    }

    pub fn stamp(&self, name: &str) -> Stamp {
        Stamp::from_stat(
            self.0.as_ref().and_then(|folder| rustix::fs::statat(folder, name, AtFlags::empty()).ok()),
        )
    }
}
