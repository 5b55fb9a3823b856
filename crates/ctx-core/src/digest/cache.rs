//! Keeps a digest with the offsets that it has reached, so that only new events are read.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Digest;
use crate::thread::Span;
use crate::{Workspace, files, ids, journal};

/// Below this many new bytes, reading them again is cheaper than saving.
const WORTH_SAVING: u64 = 24 << 10;

#[derive(Default, Serialize, Deserialize)]
struct Cached {
    release: String,
    read: Vec<Progress>,
    digest: Digest,
}

#[derive(Serialize, Deserialize)]
struct Progress {
    span: Span,
    /// Changes when `forget` rewrites the journal.
    inode: u64,
    offset: u64,
}

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.cache().join("digests")
}

pub fn of_spans(workspace: &Workspace, key: &str, spans: &[Span]) -> Result<Digest> {
    let cache = folder(workspace).join(format!("{}.json", ids::hash(&[key])));
    let journals: Vec<_> =
        spans.iter().map(|span| (span, journal::path(workspace, &span.conversation))).collect();
    let is_current = |cached: &Cached| {
        cached.release == env!("CARGO_PKG_VERSION")
            && cached.read.len() <= spans.len()
            && cached.read.iter().zip(&journals).all(|(read, (span, path))| {
                read.span == **span
                    && path.metadata().map_or(read.offset == 0, |found| {
                        found.ino() == read.inode && found.len() >= read.offset
                    })
            })
    };
    let mut cached = files::read_json(&cache).ok().flatten().filter(is_current).unwrap_or_default();
    let mut new_bytes = 0;
    for (index, (span, path)) in journals.into_iter().enumerate() {
        let metadata = path.metadata().ok();
        if index == cached.read.len() {
            cached.read.push(Progress {
                span: span.clone(),
                inode: metadata.as_ref().map_or(0, MetadataExt::ino),
                offset: 0,
            });
        }
        let Cached { read, digest, .. } = &mut cached;
        let from = read[index].offset;
        if metadata.is_some_and(|metadata| metadata.len() > from) {
            let reached = journal::read(&path, from, |event| {
                if span.holds(event.at) {
                    digest.absorb(event);
                }
            })?;
            read[index].offset = reached;
            new_bytes += reached - from;
        }
    }
    if new_bytes > WORTH_SAVING {
        cached.release = env!("CARGO_PKG_VERSION").to_owned();
        // Only a cache: a read-only store must not stop a reader.
        let _ = files::replace_unsynced(&cache, serde_json::to_vec(&cached)?);
    }
    Ok(cached.digest)
}
