//! Agents' payloads and transcripts in, events out.

pub mod host;
pub mod import;
pub mod meter;
pub mod thread;
