//! The files that are the truth, read and written.

pub mod faults;
pub mod journal;
pub mod memory;
pub mod note;
pub mod off;
pub mod outbox;
pub mod queries;
pub mod records;
pub mod savings;
pub mod thread;
pub mod tombstone;
pub mod transfer;
pub mod ungraded;
pub mod work;
