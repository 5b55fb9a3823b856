//! The files of what was worked out from journals. `forget` clears their folder.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Workspace;
use crate::base::files;

/// Changes with what a digest or a glimpse holds, and with how lessons are grouped.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "/6");

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.cache().join("digests")
}

pub fn load<T: DeserializeOwned>(workspace: &Workspace, name: &str) -> Option<T> {
    let bytes = files::read(&folder(workspace).join(name)).ok()??;
    let (sum, bytes) = bytes.split_first_chunk()?;
    (*sum == checksum(bytes)).then(|| postcard::from_bytes(bytes).ok())?
}

/// Only a cache: a read-only store must not stop a reader.
pub fn save(workspace: &Workspace, name: &str, value: &impl Serialize) {
    if let Ok(bytes) = postcard::to_stdvec(value) {
        let _ =
            files::replace_unsynced(&folder(workspace).join(name), [&checksum(&bytes), &bytes[..]].concat());
    }
}

/// It fails for a damaged file, and for one in another format.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    xxhash_rust::xxh3::xxh3_64_with_seed(bytes, xxhash_rust::xxh3::xxh3_64(FORMAT.as_bytes())).to_le_bytes()
}
