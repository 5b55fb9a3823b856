//! Adds and removes notes, keeping every table in step.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use ctx_text::terms::Term;
use rusqlite::params;
use rustc_hash::FxHashSet;

use super::ingest::{Content, Indexed};
use super::passage::{self, PassageId};
use super::signs::{self, Appender};
use super::vocabulary::Vocabulary;
use super::{Sql, View, postings};
use crate::state::fold;
use crate::store::note::{self, Kind, Note, Role};

/// The items that get a vector of their own.
const EMBEDDED_ROLES: [Role; 6] =
    [Role::Decision, Role::Failed, Role::Worked, Role::Learning, Role::Constraint, Role::Question];

/// Gathers what is cheaper to change once for a whole transaction, until [`IndexWriter::finish`].
pub struct IndexWriter<'a> {
    pub view: &'a View<'a>,
    vocabulary: Vocabulary,
    /// The passages to post, or to take out. FTS5 starts a new segment whenever an id is not the highest so far.
    posted: BTreeMap<i64, String>,
    unposted: BTreeMap<i64, String>,
    passages: i64,
    terms: i64,
    signs: Option<Appender>,
    removed_notes: FxHashSet<i64>,
    their_blocks: BTreeSet<i64>,
}

impl<'a> IndexWriter<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        Self {
            view,
            vocabulary: Vocabulary::default(),
            posted: BTreeMap::new(),
            unposted: BTreeMap::new(),
            passages: 0,
            terms: 0,
            signs: None,
            removed_notes: FxHashSet::default(),
            their_blocks: BTreeSet::new(),
        }
    }

    /// Stores a file's notes, or the next slice of a journal, and returns the source.
    pub fn add_content(&mut self, key: i64, known: Option<i64>, content: &Content) -> Result<i64> {
        let db = self.view.db;
        let sql = "INSERT INTO sources (key, offset, tail, censored, problem) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (key) DO UPDATE SET offset = ?2, tail = ?3, censored = ?4, problem = ?5";
        db.run(sql, params![key, content.to as i64, content.tail, content.censored, content.problem])?;
        let source = known.unwrap_or(db.last_insert_rowid());
        let mut continued = None;
        if known.is_some() {
            match content.from {
                0 => self.remove_notes(source)?,
                _ => continued = db.value("SELECT note FROM notes WHERE source = ?", [source])?,
            }
        }
        content.notes.iter().try_for_each(|indexed| self.add_note(source, continued, indexed))?;
        Ok(source)
    }

    fn add_note(&mut self, source: i64, continued: Option<i64>, indexed: &Indexed) -> Result<()> {
        let (db, note) = (self.view.db, &indexed.note);
        let mut first = 0;
        if let Some(row) = continued {
            self.remove_description(row)?;
            let sql =
                "SELECT passage FROM passages WHERE passage BETWEEN ? AND ? ORDER BY passage DESC LIMIT 1";
            first = db.value(sql, PassageId::span(row))?.map_or(0, |last| PassageId(last).position() + 1);
        }
        let (kind, scope, outcome) = (note.kind.as_str(), indexed.scope.as_str(), note.outcome.as_str());
        db.run(
            "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                continued,
                source,
                note.id,
                kind,
                scope,
                note.title,
                date(note),
                outcome,
                note::is_stub(note)
            ],
        )?;
        let row = db.last_insert_rowid();
        let folder = indexed.folder.as_ref().map(|folder| folder.to_string_lossy().into_owned());
        db.run("INSERT INTO bodies VALUES (?, ?)", params![row, postcard::to_stdvec(&(note, &folder))?])?;
        for (label, value) in labels(note, folder) {
            db.run("INSERT INTO labels VALUES (?, ?, ?, ?)", params![label, value, date(note), row])?;
        }
        let mut seen = FxHashSet::default();
        for item in note.items.iter().filter(|item| seen.insert(&item.id)) {
            let key = EMBEDDED_ROLES.contains(&item.role).then(|| passage::vector_key(&item.text));
            db.run("INSERT INTO items VALUES (?, ?, ?)", params![row, item.id, key])?;
            if let Some(key) = key
                && self.view.vector(key)?.is_none()
            {
                db.run("INSERT OR IGNORE INTO unembedded VALUES (?, ?, ?)", params![row, key, item.text])?;
            }
        }
        for (position, passage) in (first..).zip(&indexed.passages) {
            let id = PassageId::new(row, position, passage.terms.len());
            let terms = self.vocabulary.add(self.view, &passage.terms)?;
            let mut block = None;
            if let Some(vector) = self.view.vector(passage.key)? {
                let mut signs = self.signs.take().map_or_else(|| Appender::open(db), Ok)?;
                block = Some(signs.block);
                signs.push(db, id, &vector)?;
                self.signs = Some(signs);
            }
            db.run(
                "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![id.0, passage.date, block, passage.key, passage.skip as i64, terms, passage.text],
            )?;
            self.posted.insert(id.posted(), postings::tokens(&passage.terms));
            self.count(&passage.terms, 1);
        }
        Ok(())
    }

    pub fn remove_file(&mut self, folder: i64, name: &str) -> Result<()> {
        let sql = "DELETE FROM files WHERE folder = ? AND name = ? RETURNING source";
        let sources: Vec<Option<i64>> = self.view.db.values(sql, params![folder, name])?;
        sources.into_iter().flatten().try_for_each(|source| self.release(source))
    }

    /// Removes a source if no worktree has it any more.
    pub fn release(&mut self, source: i64) -> Result<()> {
        let is_used = self.view.db.value::<bool>("SELECT 1 FROM files WHERE source = ?", [source])?.is_some();
        if is_used { Ok(()) } else { self.remove_source(source) }
    }

    /// Files that still have this source will be read again.
    pub fn remove_source(&mut self, source: i64) -> Result<()> {
        self.remove_notes(source)?;
        self.view.db.run("UPDATE files SET stamp = 0, source = NULL WHERE source = ?", [source])?;
        self.view.db.run("DELETE FROM sources WHERE source = ?", [source]).map(drop)
    }

    fn remove_notes(&mut self, source: i64) -> Result<()> {
        let db = self.view.db;
        for note in db.values("SELECT note FROM notes WHERE source = ?", [source])? {
            self.remove_description(note)?;
            self.removed_notes.insert(note);
            let sql = "SELECT passage, block, terms FROM passages WHERE passage BETWEEN ? AND ?";
            db.each(sql, PassageId::span(note), |row| {
                let id = PassageId(row.get(0)?).posted();
                let terms = self.vocabulary.remove(db, row.get_ref(2)?.as_blob()?)?;
                self.their_blocks.extend(row.get::<_, Option<i64>>(1)?);
                if self.posted.remove(&id).is_none() {
                    self.unposted.insert(id, postings::tokens(&terms));
                }
                self.count(&terms, -1);
                Ok(())
            })?;
            db.run("DELETE FROM passages WHERE passage BETWEEN ? AND ?", PassageId::span(note))?;
        }
        Ok(())
    }

    /// Removes all of a note but its passages.
    fn remove_description(&self, row: i64) -> Result<()> {
        let db = self.view.db;
        if let Some(body) = db.value::<Vec<u8>>("SELECT body FROM bodies WHERE note = ?", [row])? {
            let (note, folder): (Note, _) = postcard::from_bytes(&body)?;
            for (label, value) in labels(&note, folder) {
                let sql = "DELETE FROM labels WHERE label = ? AND value = ? AND date = ? AND note = ?";
                db.run(sql, params![label, value, date(&note), row])?;
            }
        }
        for table in ["notes", "bodies", "items", "unembedded"] {
            db.run(&format!("DELETE FROM {table} WHERE note = ?"), [row])?;
        }
        Ok(())
    }

    fn count(&mut self, terms: &[Term], change: i64) {
        self.passages += change;
        self.terms += change * terms.len() as i64;
    }

    pub fn finish(self) -> Result<()> {
        let db = self.view.db;
        self.vocabulary.finish(db)?;
        if (self.passages, self.terms) != (0, 0) {
            db.run(
                "UPDATE totals SET passages = passages + ?, terms = terms + ?",
                [self.passages, self.terms],
            )?;
        }
        self.signs.map_or(Ok(()), |signs| signs.finish(db))?;
        for block in self.their_blocks {
            signs::remove(db, block, &self.removed_notes)?;
        }
        for (id, tokens) in self.unposted {
            db.run("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", params![id, tokens])?;
        }
        for (id, tokens) in self.posted {
            db.run("INSERT INTO words (rowid, terms) VALUES (?, ?)", params![id, tokens])?;
        }
        Ok(())
    }
}

fn date(note: &Note) -> i64 {
    note.date.map_or(0, |date| date.timestamp())
}

fn labels(note: &Note, folder: Option<String>) -> BTreeSet<(&'static str, String)> {
    let mut labels = BTreeSet::new();
    labels.extend(note.stream.iter().map(|stream| ("stream", stream.to_lowercase())));
    if note.kind == Kind::Handoff {
        labels.insert(("series", fold::series(note).filter(|_| !note::is_stub(note)).unwrap_or_default()));
    }
    labels.extend(note.tags.iter().map(|tag| ("tag", tag.to_lowercase())));
    labels.extend(note.thread.iter().map(|thread| ("thread", thread.clone())));
    labels.extend(note.continues.iter().map(|id| ("continues", id.clone())));
    labels.extend(note.files.iter().map(|file| ("file", file.clone())));
    labels.extend(note.items.iter().map(|item| ("role", item.role.to_string())));
    labels.extend(folder.map(|folder| ("folder", folder)));
    labels
}
