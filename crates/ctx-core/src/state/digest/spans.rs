//! Keeps a digest with the offsets that it has reached, so that only new events are read.

use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Digest, cached};
use crate::Workspace;
use crate::base::ids;
use crate::store::journal::{self, Event};
use crate::store::thread::{Span, Thread};

/// Below this many new bytes, reading them again is cheaper than saving.
const WORTH_SAVING: u64 = 2 << 10;
/// Progress is saved this often, so that hooks that meet their deadline still get through a huge journal.
const STRETCH: usize = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
struct Cached {
    read: Vec<SpanOffset>,
    digest: Digest,
}

#[derive(Serialize, Deserialize)]
struct SpanOffset {
    span: Span,
    /// Changes when `forget` rewrites the journal.
    inode: u64,
    offset: u64,
}

fn of_spans(workspace: &Workspace, key: &str, spans: &[Span]) -> Result<Digest> {
    let name = format!("{}.digest", ids::hash(&[key]));
    let journals: Vec<_> =
        spans.iter().map(|span| (span, journal::path(workspace, &span.conversation))).collect();
    let is_current = |cached: &Cached| {
        cached.read.len() <= spans.len()
            && cached.read.iter().zip(&journals).all(|(read, (span, path))| {
                read.span == **span
                    && path.metadata().map_or(read.offset == 0, |found| {
                        found.ino() == read.inode && found.len() >= read.offset
                    })
            })
    };
    let mut cached = cached::load(workspace, &name).filter(is_current).unwrap_or_default();
    let mut new_bytes = 0;
    for (index, (span, path)) in journals.into_iter().enumerate() {
        let metadata = path.metadata().ok();
        if index == cached.read.len() {
            cached.read.push(SpanOffset {
                span: span.clone(),
                inode: metadata.as_ref().map_or(0, MetadataExt::ino),
                offset: 0,
            });
        }
        while metadata.as_ref().is_some_and(|metadata| metadata.len() > cached.read[index].offset) {
            let from = cached.read[index].offset;
            let reached = journal::read_some(&path, from, STRETCH, |event| {
                if span.holds(event.at) {
                    cached
                        .digest
                        .absorb(Event { at: event.at + TimeDelta::milliseconds(span.behind), ..event });
                }
            })?;
            cached.read[index].offset = reached;
            new_bytes += reached - from;
            if reached - from < STRETCH as u64 {
                break;
            }
            cached::save(workspace, &name, &cached);
        }
    }
    if new_bytes > WORTH_SAVING {
        cached::save(workspace, &name, &cached);
    }
    Ok(cached.digest)
}

pub fn of_thread(workspace: &Workspace, thread: &Thread) -> Result<Digest> {
    of_spans(workspace, &thread.id, &thread.spans)
}

pub fn of_conversation(workspace: &Workspace, id: &str) -> Result<Digest> {
    of_spans(workspace, id, &[Span::whole(id)])
}
