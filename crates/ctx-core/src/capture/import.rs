//! Turns past transcripts into journals, by the path that hooks use to fill their gaps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::base::host::Host;
use crate::capture::host::{self, StoredConversation, TranscriptHead};
use crate::capture::thread::{jobs, mirror, record};
use crate::store::records::Records;
use crate::store::thread::{Conversation, Held, recent};
use crate::store::{journal, off};
use crate::{Env, Workspace};

/// More would add memory and little speed: the disk and the store's locks are shared.
const MOST_THREADS: usize = 4;

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    /// Conversations that gained events.
    pub conversations: usize,
    pub events: usize,
    pub files: usize,
    pub bytes: u64,
    /// The names of the projects that gained conversations.
    pub projects: Vec<String>,
    pub problems: Vec<String>,
    /// One workspace for each index that has something new.
    #[serde(skip)]
    pub workspaces: Vec<Workspace>,
}

#[derive(Debug)]
pub struct Transcript {
    pub path: PathBuf,
    pub bytes: u64,
    source: Source,
}

#[derive(Debug)]
enum Source {
    /// If a conversation is expected, it is a problem that there is none.
    Lines { is_expected: bool },
    /// One conversation of a database.
    Stored(StoredConversation),
    /// Why a database cannot be read, which keeps no other file from being imported.
    Unreadable(String),
}

impl Transcript {
    /// `None` for a file of something else, of which the agents' folders hold many.
    fn head(&self, env: &Env, is_alone: bool) -> Result<Option<TranscriptHead>> {
        let mut head = match &self.source {
            Source::Stored(stored) => stored.head.clone(),
            Source::Unreadable(cause) => bail!("{cause}"),
            Source::Lines { is_expected } => match host::origin(&self.path)? {
                Some(head) => head,
                None if *is_expected || is_alone => {
                    bail!("{} holds no conversation of a known agent", self.path.display())
                }
                None => return Ok(None),
            },
        };
        if !head.cwd.is_absolute() {
            head.cwd = head.host.history().find_folder(env, &self.path).unwrap_or(head.cwd);
        }
        Ok(Some(head))
    }
}

/// The transcripts under the paths or, with none, in the agents' usual folders.
pub fn find(env: &Env, paths: &[PathBuf]) -> Result<Vec<Transcript>> {
    for path in paths {
        ensure!(path.exists(), "{} does not exist", path.display());
    }
    let usual: Vec<_> = Host::ALL.iter().flat_map(|host| host.history().places(env)).collect();
    let entries = (if paths.is_empty() { &usual[..] } else { paths })
        .iter()
        .flat_map(|path| walkdir::WalkDir::new(env.cwd.join(path)).sort_by_file_name());
    let mut transcripts = Vec::new();
    for entry in entries.flatten().filter(|entry| entry.path().is_file()) {
        let (is_named, path) = (entry.depth() == 0, entry.into_path());
        let is_lines = path.extension().is_some_and(|found| found == "jsonl");
        let is_expected = is_named || Host::ALL.iter().any(|host| host.history().is_database(&path));
        if !is_lines && !is_expected {
            continue;
        }
        let Ok(bytes) = path.metadata().map(|metadata| metadata.len()) else { continue };
        let file = |bytes, source| Transcript { path: path.clone(), bytes, source };
        let mut databases = Host::ALL.iter().filter_map(|host| host.history().in_database(&path).transpose());
        match if is_lines { None } else { databases.next() } {
            Some(Ok(stored)) => transcripts
                .extend(stored.into_iter().map(|stored| file(stored.bytes, Source::Stored(stored)))),
            Some(Err(error)) => transcripts.push(file(bytes, Source::Unreadable(format!("{error:#}")))),
            None => transcripts.push(file(bytes, Source::Lines { is_expected })),
        }
    }
    Ok(transcripts)
}

/// Imports each conversation into the project where it happened, or into `into`. `progress` is told the bytes done.
pub fn run(
    env: &Env,
    transcripts: &[Transcript],
    into: Option<&Workspace>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Imported> {
    off::note_settings(env)?;
    let mut report = Imported::default();
    // A fork or a subagent is imported after the conversation that it leans on.
    let mut rounds: [BTreeMap<String, Vec<(&Transcript, TranscriptHead)>>; 3] = Default::default();
    for transcript in transcripts {
        match transcript.head(env, transcripts.len() == 1) {
            Ok(Some(origin)) => {
                let round = if origin.is_subagent { 2 } else { usize::from(origin.forked_from.is_some()) };
                rounds[round].entry(origin.session.clone()).or_default().push((transcript, origin));
                continue;
            }
            Ok(None) => {}
            Err(error) => report.problems.push(format!("{error:#}")),
        }
        progress(transcript.bytes);
    }
    let report = Mutex::new(report);
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    for round in rounds {
        pool.install(|| {
            round.into_values().par_bridge().for_each(|copies| {
                let imported = import_conversation(env, &copies, into, progress);
                let mut report = report.lock().expect("no holder panics");
                report.files += copies.len();
                report.bytes += copies.iter().map(|(transcript, _)| transcript.bytes).sum::<u64>();
                match imported {
                    Ok(Some((workspace, tally))) => report.add(workspace, &tally, &copies[0]),
                    Ok(None) => {}
                    Err(error) => report.problems.push(format!("{}: {error:#}", copies[0].0.path.display())),
                }
            })
        });
    }
    let mut report = report.into_inner().expect("no holder panics");
    report.projects.sort();
    Ok(report)
}

impl Imported {
    fn add(
        &mut self,
        workspace: Workspace,
        tally: &record::Tally,
        (transcript, origin): &(&Transcript, TranscriptHead),
    ) {
        self.events += tally.events;
        self.conversations += usize::from(tally.events > 0 && !origin.is_subagent);
        if tally.lines_too_long > 0 {
            self.problems.push(format!(
                "{}: skipped {} over the limit of 32 MB",
                transcript.path.display(),
                ctx_text::text::count(tally.lines_too_long, "line")
            ));
        }
        if tally.events > 0 && !self.workspaces.iter().any(|known| known.id() == workspace.id()) {
            self.projects.push(workspace.name().to_owned());
            self.workspaces.push(workspace);
        }
    }
}

fn import_conversation(
    env: &Env,
    copies: &[(&Transcript, TranscriptHead)],
    into: Option<&Workspace>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Option<(Workspace, record::Tally)>> {
    let origin = &copies[0].1;
    let id = journal::id(&origin.session);
    let known = Conversation::load(env, &id);
    let workspace = match (&known, into) {
        _ if crate::store::tombstone::was_forgotten(env, &id) => None,
        (Some(known), _) => Workspace::open_if_on(&env.at(&known.folder))?,
        _ if origin.is_subagent => None,
        (None, Some(into)) => Some(into.clone()),
        (None, None) => {
            ensure!(
                origin.cwd.is_absolute(),
                "it does not say where it took place; import it from there with --here"
            );
            Workspace::open_if_on(&env.at(&origin.cwd))?
        }
    };
    let is_placed =
        |workspace: &Workspace| (known.is_none() && into.is_some()) || journal::path(workspace, &id).exists();
    let workspace = match workspace {
        Some(workspace) if !is_placed(&workspace) && workspace.was_anothers_at(origin.started)? => {
            ensure!(
                known.is_some(),
                "its folder may have held another repository then; import it from its project with --here"
            );
            None
        }
        workspace => workspace,
    };
    let Some(workspace) = workspace
        .filter(|workspace| known.is_some() || !Records::load_for(workspace, [&id]).is_forgotten(&id))
    else {
        progress(copies.iter().map(|(transcript, _)| transcript.bytes).sum());
        return Ok(None);
    };
    let mut conversation = Held::take(env, &id, || Ok(new_conversation(&workspace, origin)))?;
    let (is_new, mut total) = (conversation.is_new(), record::Tally::default());
    // In order, and the longest copy first, so that the shorter ones add nothing.
    let mut copies: Vec<_> = copies.iter().collect();
    copies.sort_by_key(|(transcript, origin)| (origin.started, std::cmp::Reverse(transcript.bytes)));
    for (transcript, origin) in copies {
        let path = &transcript.path;
        let tally = match &transcript.source {
            Source::Stored(stored) => {
                record::import_rows(&workspace, &mut conversation, origin.is_subagent, |sink| {
                    origin.host.history().database_rows(path, &stored.key, sink)
                })
            }
            _ if origin.is_subagent => record::import_subagent(&workspace, &mut conversation, path),
            _ => record::import(&workspace, &mut conversation, path),
        }?;
        (total.events, total.lines_too_long) =
            (total.events + tally.events, total.lines_too_long + tally.lines_too_long);
        progress(transcript.bytes);
    }
    if let Some(active) =
        journal::last_activity(&journal::path(&workspace, &id)).filter(|_| !conversation.transcript.hooked)
    {
        if (is_new || total.events > 0) && !conversation.scripted {
            recent::note(&workspace, &id, active)?;
        }
        (conversation.seen, conversation.ended) = (active, Some(active));
        jobs::end_all(&workspace, &mut conversation, active)?;
    }
    conversation.save()?;
    mirror::update(&workspace, &conversation)?;
    Ok(Some((workspace, total)))
}

fn new_conversation(workspace: &Workspace, origin: &TranscriptHead) -> Conversation {
    let parent = origin
        .forked_from
        .as_ref()
        .and_then(|session| Conversation::load(&workspace.env, &journal::id(session)));
    let parent = parent.filter(|parent| parent.folder == workspace.root);
    // Paths in a transcript from another machine, or from a worktree that is gone, start where it began.
    let is_here = origin.cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(&workspace.root));
    Conversation {
        former_folder: (!is_here).then(|| former_root(workspace, &origin.cwd)),
        branch: origin.branch.clone().or_else(|| workspace.branch()),
        scripted: origin.scripted,
        scripted_run: origin.scripted,
        started: origin.started,
        seen: origin.started,
        ended: Some(origin.started),
        forked_from: parent.as_ref().map(|parent| parent.id.clone()),
        thread: parent.and_then(|parent| parent.thread),
        ..Conversation::new(workspace, origin.host, &origin.session)
    }
}

/// The part of a former working folder that stood for the project's root: the rest must still be a folder in it.
fn former_root(workspace: &Workspace, cwd: &Path) -> PathBuf {
    let is_root =
        |ancestor: &&Path| cwd.strip_prefix(ancestor).is_ok_and(|rest| workspace.root.join(rest).is_dir());
    cwd.ancestors().filter(is_root).last().unwrap_or(cwd).to_owned()
}
