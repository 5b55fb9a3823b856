//! Bulk work: `ctx index`, and the one background process that hooks may start.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ctx_embed::Embedder;

use super::{Index, Stats};
use crate::{Workspace, files};

/// How long one catch-up process works. The next hook starts another if work is left.
const TIME_BOX: Duration = Duration::from_secs(120);
/// How many vectors of vanished texts are kept.
const SPARE_VECTORS: usize = 5000;

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Downloading { done: u64, total: u64 },
    Embedding { done: u64, total: u64 },
}

/// Whether search goes by meaning as well as by words.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Ready,
    /// The user turned it off.
    Off,
    /// What is missing, and what to do about it.
    Missing(String),
}

#[derive(Debug)]
pub struct Updated {
    pub stats: Stats,
    pub meaning: Meaning,
}

/// The model, unless it is turned off or absent. Never downloads it, but may take a moment to prepare it: a hook uses
/// [`Embedder::open_prepared`].
pub fn embedder(workspace: &Workspace) -> Result<Embedder, Meaning> {
    let env = &workspace.env;
    let model = env.model_dir();
    if !workspace.config.meaning {
        return Err(Meaning::Off);
    }
    if !ctx_embed::is_downloaded(&model) {
        return Err(Meaning::Missing(match env.given_model_dir {
            Some(_) => {
                format!("CTX_MODEL_DIR ({}) lacks model_quantized.onnx or tokenizer.json", model.display())
            }
            None if env.offline => {
                "the model is not downloaded; run `ctx index` without CTX_OFFLINE".to_owned()
            }
            None => "the model is not downloaded; run `ctx index`".to_owned(),
        }));
    }
    Embedder::open(&model, &env.model_cache()).map_err(|error| Meaning::Missing(format!("{error:#}")))
}

/// Downloads the model if it may, and returns once words and vectors are current, for the workspace and for the user
/// and shared scopes. Without the model, words still are.
pub fn update(workspace: &Workspace, rebuild: bool, progress: &mut dyn FnMut(Progress)) -> Result<Updated> {
    let indexes = own_indexes(workspace)?;
    for index in &indexes {
        if rebuild { index.rebuild() } else { index.refresh() }?;
    }
    let env = &workspace.env;
    let mut model = embedder(workspace);
    if matches!(model, Err(Meaning::Missing(_))) && !env.offline && env.given_model_dir.is_none() {
        let mut report = |done, total| progress(Progress::Downloading { done, total });
        model = match ctx_embed::download(&env.model_dir(), &mut report) {
            Ok(()) => embedder(workspace),
            Err(error) => Err(Meaning::Missing(format!("{error:#}"))),
        };
    }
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
            model = Err(Meaning::Missing(format!("{} cannot be written now", env.cache().display())));
        }
        let more = index.stats()?;
        stats.notes += more.notes;
        stats.passages += more.passages;
        stats.unembedded += more.unembedded;
        stats.problems.extend(more.problems);
    }
    Ok(Updated { stats, meaning: model.err().unwrap_or(Meaning::Ready) })
}

/// Starts `ctx catch-up` and leaves it running, unless the settings forbid it or one is at work.
pub fn start_catch_up(workspace: &Workspace) -> Result<()> {
    if !workspace.config.catch_up || !matches!(lock(workspace), Ok(Some(_))) {
        return Ok(());
    }
    let env = &workspace.env;
    let mut command = Command::new(env.bin_dir.join("ctx"));
    command.arg("catch-up").current_dir(&env.cwd).env("CTX_HOME", &env.store).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot start `ctx catch-up`")?;
    // A long-lived caller must reap it. A hook just exits.
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// The catch-up process. It lowers this process's priority, and ends it when its time is up.
pub fn catch_up(workspace: &Workspace) -> Result<()> {
    let Some(_lock) = lock(workspace)? else { return Ok(()) };
    // Any lower, and on a busy machine it would keep others waiting for the write lock.
    let _ = rustix::process::nice(10);
    let deadline = Instant::now() + TIME_BOX;
    // Every batch is a transaction, so stopping at any moment loses only that batch.
    std::thread::spawn(|| {
        std::thread::sleep(TIME_BOX + Duration::from_secs(10));
        std::process::exit(0);
    });
    let indexes = own_indexes(workspace)?;
    indexes.iter().try_for_each(Index::refresh)?;
    // First, because embedding an import can take all the time there is.
    let learnt = crate::learn::catch_up(workspace);
    let warmed =
        indexes.iter().try_for_each(crate::recall::elsewhere::publish).and(crate::pack::warm(workspace));
    let model = embedder(workspace);
    for index in &indexes {
        if let Ok(embedder) = &model {
            index.embed_pending(embedder, Some(deadline), &mut |_, _| {})?;
        }
        index.tidy(false)?;
    }
    learnt.and(warmed)
}

fn lock(workspace: &Workspace) -> Result<Option<files::Lock>> {
    files::try_lock(&workspace.env.cache().join("catch-up"))
}

fn own_indexes(workspace: &Workspace) -> Result<Vec<Index>> {
    Ok(Index::open_personal(workspace)?.into_iter().chain([Index::open(workspace)?]).collect())
}

impl Index {
    /// False inside an agent's sandbox, where changes last only as long as this value.
    pub fn is_writable(&self) -> bool {
        self.database.borrow().is_writable()
    }

    /// Refreshes the index and removes every trace of what is no longer in it: vectors, free pages and the log.
    pub fn scrub(&self) -> Result<()> {
        self.refresh()?;
        self.mending(|| {
            self.drop_unseen_sources()?;
            self.drop_unused_vectors(0)?;
            self.database.borrow().scrub()
        })
    }

    fn tidy(&self, is_thorough: bool) -> Result<()> {
        self.mending(|| {
            self.drop_lost_worktrees()?;
            if is_thorough || fastrand::u8(..32) == 0 {
                self.drop_unused_vectors(SPARE_VECTORS)?;
                // A term is looked up in every segment of the word index, so few are better.
                self.write(|view| {
                    Ok(view.db.execute_batch("INSERT INTO words (words) VALUES ('optimize')")?)
                })?;
            }
            Ok(())
        })
    }
}
