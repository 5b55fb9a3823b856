//! What a listing needs of a thread. It is cached, so that naming a thread reads neither its digest nor its ledger.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Instant, SystemTime};

use anyhow::Result;
use chrono::TimeDelta;
use chrono::serde::ts_nanoseconds;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::base::stamp::{OpenFolder, Stamp, UNKNOWN};
use crate::state::digest::cached;
use crate::state::standing::{self, Standing};
use crate::store::note::Item;
use crate::store::thread::{self, Thread, ledger};
use crate::store::{journal, records};
use crate::{Time, Workspace};

/// So many of a thread's last edited files are checked.
const CHECKED_FILES: usize = 100;
/// Until so many threads have changed, reading those is cheaper than saving them all.
const WORTH_SAVING: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Glimpse {
    stamp: u64,
    /// The stamps of the records, if the thread has a line that one could close.
    records: Option<[i64; 2]>,
    /// The handoff that its agent wrote as a file, with its stamp.
    handoff: Option<(PathBuf, i64)>,
    pub title: String,
    #[serde(with = "ts_nanoseconds")]
    pub active: Time,
    pub next_step: Option<String>,
    /// Its written steps, questions and blockers.
    pub open: Vec<Item>,
    pub(super) is_scripted: bool,
    pub(super) is_work: bool,
    pub(super) edited: Vec<LastEdit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LastEdit {
    pub path: String,
    /// A commit of the file after this has the thread's edits.
    #[serde(with = "ts_nanoseconds")]
    pub at: Time,
}

/// A thread in the one file that holds them all.
#[derive(Serialize, Deserialize)]
struct Listed {
    stamp: i64,
    thread: Thread,
    glimpse: Option<Glimpse>,
}

/// One whose ledger cannot be read is left out.
pub fn of(workspace: &Workspace, threads: impl IntoIterator<Item = Thread>) -> Vec<(Thread, Glimpse)> {
    let watched = Watched::new(workspace);
    let glimpse = |thread| Some((Glimpse::of(&watched, &thread).ok()?, thread));
    threads.into_iter().filter_map(glimpse).map(|(glimpse, thread)| (thread, glimpse)).collect()
}

/// Every thread that passes, less those that would have to be read after the deadline.
pub fn of_all(
    workspace: &Workspace,
    passes: impl Fn(&Thread) -> bool + Sync,
    deadline: Option<Instant>,
) -> Vec<(Thread, Glimpse)> {
    let (start, watched, changes) = (SystemTime::now(), Watched::new(workspace), AtomicUsize::new(0));
    let threads = OpenFolder::new(&thread::folder(workspace));
    let (ids, known) =
        rayon::join(|| thread::ids(workspace), || cached::load::<Vec<Listed>>(workspace, "all.glimpse"));
    let known = known.unwrap_or_default();
    let listed: FxHashSet<_> = known.iter().map(|one| one.thread.id.as_str()).collect();
    let new: Vec<_> = ids.into_iter().filter(|id| !listed.contains(id.as_str())).collect();
    let read = |id: &str| {
        changes.fetch_add(1, Ordering::Relaxed);
        let stamp = threads.stamp(&thread::file_name(id)).settled(start);
        Some(Listed { stamp, thread: Thread::load(workspace, id).ok()??, glimpse: None })
    };
    let renew = |one: Listed| {
        let is_current =
            one.stamp != UNKNOWN && one.stamp == threads.stamp(&thread::file_name(&one.thread.id)).hash();
        if is_current { Some(one) } else { read(&one.thread.id) }
    };
    let glance = |mut one: Listed| {
        let is_current = |glimpse: &Glimpse| glimpse.is_current(watched.stamp(&one.thread), watched.records);
        if passes(&one.thread) && !one.glimpse.as_ref().is_some_and(is_current) {
            changes.fetch_add(1, Ordering::Relaxed);
            let has_time = deadline.is_none_or(|deadline| Instant::now() < deadline);
            one.glimpse = has_time.then(|| Glimpse::of(&watched, &one.thread).ok()).flatten();
        }
        one
    };
    let all: Vec<_> = known
        .into_par_iter()
        .filter_map(renew)
        .chain(new.par_iter().filter_map(|id| read(id)))
        .map(glance)
        .collect();
    if changes.into_inner() > WORTH_SAVING {
        cached::save(workspace, "all.glimpse", &all);
    }
    all.into_iter()
        .filter(|one| passes(&one.thread))
        .filter_map(|one| Some((one.thread, one.glimpse?)))
        .collect()
}

impl Glimpse {
    pub(super) fn has_loose_ends(&self) -> bool {
        self.next_step.is_some() || !self.open.is_empty()
    }

    fn is_current(&self, stamp: u64, records: [i64; 2]) -> bool {
        self.stamp == stamp
            && self.records.is_none_or(|known| known == records)
            && self.handoff.as_ref().is_none_or(|(path, known)| Stamp::of(path).hash() == *known)
    }

    fn of(watched: &Watched, thread: &Thread) -> Result<Self> {
        let Watched { workspace, records, .. } = *watched;
        let (stamp, name) = (watched.stamp(thread), format!("{}.glimpse", thread.id));
        if let Some(cached) =
            cached::load::<Self>(workspace, &name).filter(|cached| cached.is_current(stamp, records))
        {
            return Ok(cached);
        }
        let standing = Standing::of(workspace, thread)?;
        let digest = &standing.digest;
        // Git counts in whole seconds, so a commit that was seen to follow an edit may be dated before it.
        let committed = digest.commits.last().map(|commit| commit.at);
        let slack = |last: Time| TimeDelta::seconds(i64::from(committed >= Some(last)));
        let mut edited: Vec<_> = digest
            .own_files()
            .map(|(path, edited)| LastEdit { path: path.clone(), at: edited.last - slack(edited.last) })
            .collect();
        edited.sort_by_key(|edit| Reverse(edit.at));
        edited.truncate(CHECKED_FILES);
        let stamped = |path: PathBuf| (path.clone(), Stamp::of(&path).hash());
        let glimpse = Self {
            stamp,
            records: (!standing.written.is_empty()).then_some(records),
            handoff: standing::handoff_file(workspace, digest).map(|(_, source)| stamped(source.path)),
            title: standing.title(),
            active: thread.active(workspace),
            next_step: standing.next_step().map(str::to_owned),
            open: standing.loose_ends(),
            is_scripted: digest.is_scripted(),
            is_work: standing.is_work(),
            edited,
        };
        cached::save(workspace, &name, &glimpse);
        Ok(glimpse)
    }
}

/// What tells whether a glimpse is current.
struct Watched<'a> {
    workspace: &'a Workspace,
    journals: OpenFolder,
    ledgers: OpenFolder,
    records: [i64; 2],
}

impl<'a> Watched<'a> {
    fn new(workspace: &'a Workspace) -> Self {
        let records = [workspace.store().join("records"), workspace.root.join(records::SHARED)];
        Self {
            workspace,
            journals: OpenFolder::new(&journal::folder(workspace)),
            ledgers: OpenFolder::new(&ledger::folder(workspace)),
            records: records.map(|folder| Stamp::of(&folder).hash()),
        }
    }

    fn stamp(&self, thread: &Thread) -> u64 {
        let names = thread.spans.iter().rev().take(3).map(|span| journal::file_name(&span.conversation));
        let journals = names.map(|name| self.journals.stamp(&name));
        let stamps = journals.chain([ledger::stamp(self.workspace, &self.ledgers, thread)]);
        let mut bytes = postcard::to_stdvec(&thread.spans).unwrap_or_default();
        bytes.extend(stamps.flat_map(|stamp| stamp.hash().to_le_bytes()));
        xxhash_rust::xxh3::xxh3_64(&bytes)
    }
}
