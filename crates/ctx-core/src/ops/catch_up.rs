//! Bulk work: `ctx index`, and the one background process that hooks may start.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{after_turn, prune};
use crate::Workspace;
use crate::base::background;
use crate::index::cache::{Index, Stats};
use crate::index::model::{self, Availability};

/// How long one catch-up process works. The next hook starts another if work is left.
const TIME_BOX: Duration = Duration::from_secs(120);

/// A note that was edited in place, in a large store, may wait so long for recall to find its new words.
const CHECK_ALL_EVERY: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Downloading { done: u64, total: u64 },
    Embedding { done: u64, total: u64 },
}

#[derive(Debug)]
pub struct Updated {
    pub stats: Stats,
    pub meaning: Availability,
}

/// Downloads the model if it may, and returns once words and vectors are current, for the workspace and for the user
/// and shared scopes. Without the model, words still are.
pub fn update(workspace: &Workspace, rebuild: bool, progress: &mut dyn FnMut(Progress)) -> Result<Updated> {
    let indexes = own_indexes(workspace)?;
    for index in &indexes {
        if rebuild { index.rebuild() } else { index.refresh() }?;
    }
    let env = &workspace.env;
    let mut model =
        model::fetch(workspace, &mut |done, total| progress(Progress::Downloading { done, total }));
    let mut stats = Stats::default();
    for index in &indexes {
        if index.is_writable() {
            if let Ok(embedder) = &model {
                index.embed_pending(embedder, None, &mut |done, total| {
                    progress(Progress::Embedding { done, total })
                })?;
            }
            index.tidy(true)?;
        } else if model.is_ok() && index.has_pending()? {
            model = Err(Availability::Missing(format!("{} cannot be written now", env.cache().display())));
        }
        let more = index.stats()?;
        stats.notes += more.notes;
        stats.passages += more.passages;
        stats.unembedded += more.unembedded;
        stats.problems.extend(more.problems);
    }
    if indexes.iter().all(Index::is_writable) {
        prune::run(workspace)?;
    }
    Ok(Updated { stats, meaning: model.err().unwrap_or(Availability::Ready) })
}

/// The catch-up process. It lowers this process's priority, and ends it when its time is up.
pub fn run(workspace: &Workspace, only_turns: bool) -> Result<()> {
    let Some(lock) = background::lock(workspace)? else { return Ok(()) };
    // Any lower, and on a busy machine it would keep others waiting for the write lock.
    let _ = rustix::process::nice(10);
    // Every batch is a transaction, so stopping at any moment loses only that batch.
    std::thread::spawn(|| {
        std::thread::sleep(TIME_BOX + Duration::from_secs(10));
        std::process::exit(0);
    });
    let turns = after_turn::take_up(&workspace.env);
    let bulk = if only_turns { Ok(()) } else { work_in_bulk(workspace) };
    // A turn that ended meanwhile could start no process of its own.
    drop(lock);
    turns.and(bulk).and(after_turn::take_up(&workspace.env))
}

fn work_in_bulk(workspace: &Workspace) -> Result<()> {
    let deadline = Instant::now() + TIME_BOX;
    let completed = crate::capture::thread::recover::complete_recent(workspace);
    let indexes = own_indexes(workspace)?;
    let is_due = prune::is_due(&workspace.cache().join("checked"), CHECK_ALL_EVERY)?;
    indexes.iter().try_for_each(|index| index.refresh_changed(is_due))?;
    // First, because embedding an import can take all the time there is.
    let learnt = crate::view::learn::catch_up(workspace);
    let warmed = indexes
        .iter()
        .try_for_each(crate::view::recall::elsewhere::publish)
        .and(crate::view::pack::warm(workspace));
    let model = model::open(workspace);
    for index in &indexes {
        if let Ok(embedder) = &model {
            index.embed_pending(embedder, Some(deadline), &mut |_, _| {
                drop(after_turn::take_up(&workspace.env))
            })?;
        }
        index.tidy(false)?;
    }
    completed.and(learnt).and(warmed).and(prune::daily(workspace))
}

fn own_indexes(workspace: &Workspace) -> Result<Vec<Index>> {
    Ok(Index::open_personal(workspace)?.into_iter().chain([Index::open(workspace)?]).collect())
}
