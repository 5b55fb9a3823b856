//! Brings the index up to date with the worktree.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use ctx_fs::files;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::analysis::{self, Analysis};
use super::classify::{MAX_FILE_BYTES, Skip};
use super::source::Source;
use super::store::{Row, Store};
use super::walk::{self, Entry};
use crate::Worktree;

/// Files to a transaction. It bounds memory, the wait of other readers, and what an interruption loses.
const BATCH: usize = 256;

/// A row for every file as it is now. Those that could not be stored carry their analysis with them.
pub fn run(worktree: &Worktree, progress: &mut dyn FnMut(u64, u64)) -> Result<(Option<Store>, Vec<Row>)> {
    let folder = &worktree.cache;
    let entries = walk::entries(worktree)?;
    let (store, rows) = load(folder).unzip();
    let changes = Changes::between(rows.unwrap_or_default(), &entries);
    if changes.stale.is_empty() && changes.gone.is_empty() && store.as_ref().is_some_and(Store::is_complete) {
        return Ok((store, changes.current));
    }
    drop((store, changes));

    // Another process may have done the work while this one waited for the lock.
    let lock = wait_for_lock(folder);
    let (store, rows) = load(folder).unzip();
    let store = store.or_else(|| lock.as_ref().and_then(|_| Store::create(folder).ok()));
    let changes = Changes::between(rows.unwrap_or_default(), &entries);
    let rows = changes.apply(&worktree.root, store.as_ref().filter(|_| lock.is_some()), progress);
    Ok((store, rows))
}

fn load(folder: &Path) -> Option<(Store, Vec<Row>)> {
    let store = Store::open_to_read(folder)?;
    let rows = store.rows().ok()?;
    Some((store, rows))
}

/// Waits as long as another process indexes, as that is never slower than doing the same work beside it.
fn wait_for_lock(folder: &Path) -> Option<files::Lock> {
    loop {
        if let Some(lock) = files::try_lock(folder).ok()? {
            return Some(lock);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

struct Changes<'a> {
    current: Vec<Row>,
    /// New files, and changed ones with their old rows.
    stale: Vec<(&'a Entry, Option<Row>)>,
    gone: Vec<i64>,
}

impl<'a> Changes<'a> {
    fn between(rows: Vec<Row>, entries: &'a [Entry]) -> Self {
        let mut unmatched: FxHashMap<_, _> =
            entries.iter().map(|entry| (entry.path.as_str(), entry)).collect();
        let mut changes =
            Self { current: Vec::with_capacity(entries.len()), stale: Vec::new(), gone: Vec::new() };
        for row in rows {
            match unmatched.remove(row.path.as_str()) {
                Some(entry) if entry.stamp == row.stamp && row.stamp != 0 => {
                    changes.current.push(Row { modified: entry.modified, ..row })
                }
                Some(entry) => changes.stale.push((entry, Some(row))),
                None => changes.gone.extend(row.id),
            }
        }
        changes.stale.extend(unmatched.into_values().map(|entry| (entry, None)));
        changes
    }

    fn apply(self, root: &Path, mut store: Option<&Store>, progress: &mut dyn FnMut(u64, u64)) -> Vec<Row> {
        let Self { current: mut rows, mut stale, mut gone } = self;
        // With the largest first, no core is left alone with a long parse at the end.
        stale.sort_unstable_by_key(|(entry, _)| std::cmp::Reverse(entry.bytes));
        let work = |entry: &Entry| entry.bytes.min(MAX_FILE_BYTES);
        let (mut done, total) = (0, stale.iter().map(|(entry, _)| work(entry)).sum());
        let (sender, examined) = mpsc::sync_channel(BATCH);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                stale.into_iter().par_bridge().for_each(|(entry, old)| {
                    let old_id = old.as_ref().and_then(|old| old.id);
                    let _ = sender.send((examine(root, entry, old), old_id, work(entry)));
                });
            });
            loop {
                let start = rows.len();
                for (row, old_id, bytes) in examined.iter().take(BATCH) {
                    gone.extend(old_id.filter(|_| row.id.is_none()));
                    rows.push(row);
                    done += bytes;
                    progress(done, total);
                }
                store = store.filter(|store| store.checked(store.write(&gone, &mut rows[start..])).is_some());
                gone.clear();
                if rows.len() - start < BATCH {
                    break;
                }
            }
        });
        if let Some(store) = store.filter(|store| !store.is_complete()) {
            store.checked(store.mark_complete());
        }
        rows
    }
}

fn examine(root: &Path, entry: &Entry, old: Option<Row>) -> Row {
    let row =
        Row { path: entry.path.clone(), stamp: entry.stamp, modified: entry.modified, ..Row::default() };
    let source = match read(root, entry) {
        Ok(source) => source,
        Err(reason) => return Row { skipped: Some(reason), ..row },
    };
    let content = analysis::content_hash(&source.text);
    if let Some(old) = old.filter(|old| old.content == content && old.interpreter == source.interpreter) {
        return Row { stamp: entry.stamp, modified: entry.modified, ..old };
    }
    let analysis = Analysis::of(source.language(&entry.path), &source.text, ctx_syntax::parse);
    let (lines, length, interpreter) = (analysis.lines, analysis.length, source.interpreter);
    Row { content, lines, length, interpreter, unstored: Some(Box::new(analysis)), ..row }
}

fn read(root: &Path, entry: &Entry) -> Result<Source, Skip> {
    if let Some(reason) =
        entry.is_link.then_some(Skip::Link).or_else(|| Skip::by_name(&entry.path, entry.bytes))
    {
        return Err(reason);
    }
    let text = files::read_text(&root.join(&entry.path)).ok().flatten().ok_or(Skip::Unreadable)?;
    let source = Source::of(&entry.path, text).ok_or(Skip::Unreadable)?;
    if source.text.len() as u64 > MAX_FILE_BYTES {
        return Err(Skip::TooLarge);
    }
    Skip::by_text(&entry.path, &source.text).map_or(Ok(source), Err)
}
