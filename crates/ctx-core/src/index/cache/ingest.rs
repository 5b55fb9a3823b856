//! Reads changed files into the index in batches, newest first, holding the lock only to store each batch.

use std::cmp::Reverse;
use std::fs::File;
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result};
use rayon::prelude::*;
use rusqlite::params;

use super::passage::{self, Passage};
use super::refresh::{Stale, name_of};
use super::write::IndexWriter;
use super::{Index, Sql, View, hash, statement};
use crate::Workspace;
use crate::base::ids;
use crate::base::scope::Scope;
use crate::base::stamp::{Stamp, UNKNOWN};
use crate::base::{files, lines};
use crate::state::standing;
use crate::store::journal::{self, Event};
use crate::store::note::{self, Note};
use crate::store::records::Records;
use crate::store::thread::{self, Thread};
use crate::store::tombstone::ErasedStrings;

/// The bytes in one batch, and in a hook's. A longer journal is read in slices of that size.
const BATCH: u64 = 2 << 20;
const QUICK_BATCH: u64 = 32 << 10;
/// A hook leaves a larger note to the catch-up process.
const QUICK_NOTE_LIMIT: u64 = 512 << 10;

/// Gives the thread of a conversation.
type Holder<'a> = &'a dyn Fn(&str) -> Option<String>;

struct Job {
    file: Stale,
    stamp: Stamp,
    is_journal: bool,
    key: i64,
    /// How far the index has read this source, and the hash of what came before, if it has the source at all.
    known: Option<(u64, i64)>,
    content: Option<Content>,
    is_unfinished: bool,
}

/// What a file gave.
#[derive(Default)]
pub struct Content {
    pub notes: Vec<Indexed>,
    pub censored: bool,
    pub problem: Option<String>,
    /// The slice of a journal.
    pub from: u64,
    pub to: u64,
    pub tail: i64,
}

pub struct Indexed {
    pub note: Note,
    pub scope: Scope,
    /// Where a conversation took place.
    pub folder: Option<PathBuf>,
    pub passages: Vec<Passage>,
}

impl Index {
    /// Returns whether files are left.
    pub(super) fn ingest(&self, stale: Vec<Stale>, deadline: Option<Instant>) -> Result<bool> {
        let journals = self.journal_folder();
        let mut queue: Vec<_> = stale.into_iter().map(|file| (Stamp::of(&file.path), file)).collect();
        queue.sort_by(|a, b| (a.0.modified, &a.1.path).cmp(&(b.0.modified, &b.1.path)));
        let limit = if deadline.is_some() { QUICK_BATCH } else { BATCH };
        let workspace = &self.workspace;
        let holders = LazyLock::new(|| thread::holders(workspace));
        let holder = |conversation: &str| holders.get(conversation).cloned();
        let mut has_skipped = false;
        while !queue.is_empty() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let start = SystemTime::now();
            let (mut jobs, mut bytes) = (Vec::new(), 0);
            while bytes < limit
                && let Some((stamp, file)) = queue.pop()
            {
                let is_journal = file.path.parent() == journals.as_deref();
                if deadline.is_some() && !is_journal && stamp.size > QUICK_NOTE_LIMIT {
                    has_skipped = true;
                    continue;
                }
                bytes += stamp.size.max(1 << 10);
                jobs.push(Job {
                    file,
                    stamp,
                    is_journal,
                    key: 0,
                    known: None,
                    content: None,
                    is_unfinished: false,
                });
            }
            for_each(&mut jobs, |job| job.identify(workspace));
            let (tombstones, records) = self.snapshot(|view| {
                for job in &mut jobs {
                    job.known = view.source(job.key)?.map(|(_, known)| known);
                }
                Ok((view.setting("tombstones")?, view.tombstones()?))
            })?;
            for_each(&mut jobs, |job| job.read(workspace, &records, limit, &holder));
            self.write(|view| {
                // What was read before a tombstone came may hold the forgotten text.
                let is_outdated = view.setting("tombstones")? != tombstones;
                let mut writer = IndexWriter::new(view);
                for job in &mut jobs {
                    job.is_unfinished |= is_outdated || !job.store(&mut writer, start)?;
                }
                writer.finish()
            })?;
            jobs.sort_by_key(|job| Reverse(job.stamp.modified));
            queue.extend(jobs.into_iter().filter(|job| job.is_unfinished).map(|job| (job.stamp, job.file)));
        }
        Ok(has_skipped || !queue.is_empty())
    }
}

/// On all cores, if there is enough to do.
fn for_each(jobs: &mut [Job], work: impl Fn(&mut Job) + Sync + Send) {
    if jobs.len() > 2 { jobs.par_iter_mut().for_each(work) } else { jobs.iter_mut().for_each(work) }
}

impl Job {
    fn identify(&mut self, workspace: &Workspace) {
        let path = &self.file.path;
        self.stamp = Stamp::of(path);
        let mut identity = portable(workspace, path).as_os_str().as_encoded_bytes().to_vec();
        if !self.is_journal {
            let content =
                (self.stamp.size <= note::SIZE_LIMIT && path.is_file()).then(|| files::read(path).ok()?);
            match content.flatten() {
                // Every turn rewrites a ledger's generated block, which is not indexed.
                Some(ledger) if path.starts_with(crate::store::thread::ledger::folder(workspace)) => {
                    identity.extend(note::clean(&files::decode(&ledger)).bytes())
                }
                content => identity.extend(content.unwrap_or_else(|| self.stamp.hash().to_le_bytes().into())),
            }
        }
        self.key = hash(&identity);
    }

    fn read(&mut self, workspace: &Workspace, records: &Records, limit: u64, holder: Holder) {
        let content = match self.is_journal {
            _ if !self.stamp.exists() => return,
            true => self.read_journal(workspace, records, limit, holder),
            false if self.known.is_some() => return,
            false => read_notes(workspace, &self.file.path, records),
        };
        let problem = |error| Content { problem: Some(format!("{error:#}")), ..Content::default() };
        self.content = Some(content.unwrap_or_else(problem));
    }

    fn read_journal(
        &mut self,
        workspace: &Workspace,
        records: &Records,
        limit: u64,
        holder: Holder,
    ) -> Result<Content> {
        let path = &self.file.path;
        let header = journal::header(path)?;
        if records.is_forgotten(&journal::id(&header.session)) {
            return Ok(Content { censored: true, ..Content::default() });
        }
        let mut note = standing::session_note(workspace, path, holder)?;
        let forgotten = take_forgotten(&mut note, records);
        let from =
            self.known.filter(|(offset, known)| tail(path, *offset) == *known).map_or(0, |known| known.0);
        let (mut passages, mut bytes) = (Vec::new(), 0);
        let to = lines::forward(path, from, |line| {
            let line = line.filter(|line| line.ends_with(b"\n")).unwrap_or_default();
            if let Ok(event) = serde_json::from_slice::<Event>(line)
                && let Some(text) = event.what.searchable_text()
            {
                passages.extend(passage::of_event(&statement::without(&text, &forgotten), &event));
            }
            bytes += line.len() as u64;
            if bytes < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        self.is_unfinished = bytes >= limit;
        let scope = if workspace.project.is_some() { Scope::Project } else { Scope::Ambient };
        Ok(Content {
            notes: vec![Indexed { note, scope, folder: Some(header.folder), passages }],
            censored: !forgotten.is_empty(),
            problem: None,
            from,
            to,
            tail: tail(path, to),
        })
    }

    /// Returns false if another process got in between, so that the file must be read again.
    fn store(&self, writer: &mut IndexWriter, start: SystemTime) -> Result<bool> {
        let view = writer.view;
        let (folder, name) = (self.file.folder, name_of(&self.file.path));
        let now = Stamp::of(&self.file.path);
        if !now.exists() {
            return writer.remove_file(folder, name).map(|()| true);
        }
        if !self.is_journal && now != self.stamp {
            return Ok(false);
        }
        let stored = view.source(self.key)?;
        let source = match (&self.content, stored) {
            (_, Some((source, _))) if !self.is_journal => source,
            (Some(content), _) if !self.is_journal || stored.map(|stored| stored.1) == self.known => {
                writer.add_content(self.key, stored.map(|stored| stored.0), content)?
            }
            _ => return Ok(false),
        };
        let stamp = match self.is_journal {
            true if self.is_unfinished => UNKNOWN,
            // A journal cannot change without changing its size.
            true => self.stamp.hash(),
            false => self.stamp.settled(start),
        };
        let sql = "SELECT source FROM files WHERE folder = ? AND name = ?";
        let earlier = view.db.value::<Option<i64>>(sql, params![folder, name])?.flatten();
        let sql =
            "INSERT OR REPLACE INTO files SELECT folder, ?, view, ?, ?, ? FROM folders WHERE folder = ?";
        view.db.run(sql, params![name, stamp, self.stamp.modified, source, folder])?;
        earlier.into_iter().chain([source]).try_for_each(|source| writer.release(source))?;
        Ok(true)
    }
}

impl View<'_> {
    fn source(&self, key: i64) -> Result<Option<(i64, (u64, i64))>> {
        let sql = "SELECT source, offset, tail FROM sources WHERE key = ?";
        self.db.row(sql, [key], |row| Ok((row.get(0)?, (row.get::<_, i64>(1)? as u64, row.get(2)?))))
    }

    fn tombstones(&self) -> Result<Records> {
        let sql = "SELECT target FROM records WHERE view = ? AND json LIKE '%\"forgotten\"%'";
        self.records(self.db.values::<String>(sql, [self.id])?.iter().map(String::as_str))
    }
}

fn read_notes(workspace: &Workspace, path: &Path, records: &Records) -> Result<Content> {
    let source = note::classify_by_name(workspace, path)
        .with_context(|| format!("{} is not a note", path.display()))?;
    let (mut content, erased) = (Content::default(), ErasedStrings::load(&workspace.env)?);
    for mut note in note::read(workspace, &source)? {
        if records.is_forgotten(&note.id) {
            content.censored = true;
            continue;
        }
        let forgotten = take_forgotten(&mut note, records);
        content.censored |= !forgotten.is_empty();
        let mut text = statement::without(&std::mem::take(&mut note.text), &forgotten).into_owned();
        if !path.starts_with(&workspace.env.store) {
            let items = note.items.iter_mut().flat_map(|item| item.answer.iter_mut().chain([&mut item.text]));
            let labels = note.tags.iter_mut().chain(&mut note.stream).chain(note.fields.values_mut());
            erased.erase_from(items.chain(labels).chain([&mut note.title, &mut text]));
        }
        let passages = passage::of_note(&note, &text);
        let folder = (source.scope == Scope::Ambient).then(|| made_in(workspace, &note)).flatten();
        note.path = portable(workspace, &note.path).to_owned();
        content.notes.push(Indexed { note, scope: source.scope, folder, passages });
    }
    Ok(content)
}

/// The folder in which a note of the ambient scope was written.
fn made_in(workspace: &Workspace, note: &Note) -> Option<std::path::PathBuf> {
    let thread = || Thread::load(workspace, note.thread.as_ref().filter(|id| ids::is_own(id))?).ok()?;
    note.fields.get("folder").map(Into::into).or_else(|| Some(thread()?.folder))
}

/// Removes the note's forgotten items, and returns their texts.
fn take_forgotten(note: &mut Note, records: &Records) -> Vec<String> {
    let forgotten = note.items.extract_if(.., |item| records.is_forgotten(&item.id));
    let texts: Vec<_> = forgotten.map(|item| item.text).collect();
    note.title = statement::without(&note.title, &texts).into_owned();
    texts
}

/// The path as every worktree knows it.
fn portable<'a>(workspace: &Workspace, path: &'a Path) -> &'a Path {
    if path.starts_with(&workspace.env.store) {
        path
    } else {
        path.strip_prefix(&workspace.root).unwrap_or(path)
    }
}

fn tail(path: &Path, offset: u64) -> i64 {
    let mut bytes = vec![0; offset.min(256) as usize];
    let start = offset - bytes.len() as u64;
    File::open(path).and_then(|file| file.read_exact_at(&mut bytes, start)).map_or(UNKNOWN, |()| hash(&bytes))
}
