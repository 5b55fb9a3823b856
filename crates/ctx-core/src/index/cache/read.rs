//! Notes and items as the index holds them, with their records applied. No file is touched.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use ctx_text::terms::Term;
use rusqlite::params;
use serde::Serialize;

use super::boilerplate::Alike;
use super::passage::PassageId;
use super::refresh::name_of;
use super::select::{VISIBLE, latest_in_series};
use super::{Filter, Index, Sql, View};
use crate::base::ids;
use crate::base::scope::Scope;
use crate::state::{fold, title};
use crate::store::note::{Item, Kind, Note, Role, State, is_stub};
use crate::store::records::Records;

/// What an id or a path stands for.
#[derive(Clone, Debug)]
pub struct Found {
    /// With its text, unless it is a conversation.
    pub note: Note,
    /// Set if the id is that of one of the note's items.
    pub item: Option<Item>,
    /// The project's name, or `ambient`, `user` or `shared`.
    pub origin: String,
}

impl Found {
    /// The id and the words of what was asked for.
    pub fn describe(&self) -> (&str, &str) {
        self.item.as_ref().map_or((&self.note.id, &self.note.title), |item| (&item.id, &item.text))
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    pub notes: usize,
    pub passages: usize,
    /// The passages that have no vector yet.
    pub unembedded: usize,
    /// Why each file that was refused was refused.
    pub problems: Vec<String>,
}

/// What holds for every note of a listing.
#[derive(Default)]
pub struct Memo {
    has_records: Cell<Option<bool>>,
    has_sequels: Cell<Option<bool>>,
    /// The latest date in each series of handoffs.
    latest: RefCell<HashMap<String, Option<i64>>>,
    pub(super) openings: RefCell<HashMap<Term, Alike>>,
}

pub struct SettledNote {
    pub note: Note,
    pub origin: String,
    /// Whether a later note has taken its place.
    pub is_superseded: bool,
}

impl Index {
    /// The note or item with this id, start of an id, or path. It is an error if several match.
    pub fn find(&self, reference: &str) -> Result<Option<Found>> {
        self.read(|view| view.find(reference.trim()))
    }

    /// The first `limit` notes that pass, newest first, with their items and without their text.
    pub fn notes(&self, filter: &Filter, limit: usize) -> Result<Vec<Note>> {
        self.read(|view| view.list(filter, &[], limit, |_| true))
    }

    /// The first `limit` notes, newest first, that have items of these roles and this state, holding only those items.
    pub fn items(
        &self,
        roles: &[Role],
        state: Option<State>,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Note>> {
        self.read(|view| {
            view.list(filter, roles, limit, |note| {
                note.items.retain(|item| {
                    roles.contains(&item.role) && state.is_none_or(|state| item.state == state)
                });
                !note.items.is_empty()
            })
        })
    }

    /// The text of the note with this whole id: for a conversation, what search reads of it.
    pub fn text(&self, id: &str) -> Result<Option<String>> {
        self.read(|view| {
            let sql = format!("SELECT note FROM notes WHERE id = ?2 AND {VISIBLE}");
            view.db.value(&sql, params![view.id, id])?.map(|row| view.text(row)).transpose()
        })
    }

    /// Each stream in lower case with its number of notes, most first.
    pub fn streams(&self) -> Result<Vec<(String, usize)>> {
        self.read(|view| view.label_counts("stream"))
    }

    /// Each tag in lower case with its number of notes, most first.
    pub fn tags(&self) -> Result<Vec<(String, usize)>> {
        self.read(|view| view.label_counts("tag"))
    }

    /// How many notes there are of each kind.
    pub fn kinds(&self) -> Result<BTreeMap<Kind, usize>> {
        self.read(|view| {
            let sql = format!("SELECT kind, count(*) FROM notes WHERE {} GROUP BY kind", view.visible()?);
            let counts =
                view.db.rows(&sql, [view.id], |row| Ok((row.get::<_, String>(0)?, row.get::<_, u32>(1)?)))?;
            counts.into_iter().map(|(kind, count)| Ok((kind.parse()?, count as usize))).collect()
        })
    }

    pub fn stats(&self) -> Result<Stats> {
        self.read(|view| {
            let notes: Option<u32> = view.db.value(&format!("SELECT count(*) FROM notes WHERE {}", view.visible()?), [view.id])?;
            let sql = "SELECT problem FROM sources JOIN files USING (source) WHERE problem IS NOT NULL AND view = ?";
            Ok(Stats {
                notes: notes.unwrap_or(0) as usize,
                passages: view.totals()?.0,
                unembedded: view.pending_passages(i64::MAX)?,
                problems: view.db.values(sql, [view.id])?,
            })
        })
    }
}

impl View<'_> {
    pub fn entry(&self, row: i64) -> Result<Option<SettledNote>> {
        let Some((mut note, scope)) = self.stored(row)? else { return Ok(None) };
        let records = match self.has_any(&self.memo.has_records, "SELECT 1 FROM records WHERE view = ?")? {
            true => self.records(note.items.iter().map(|item| item.id.as_str()).chain([note.id.as_str()]))?,
            false => Records::default(),
        };
        let mut is_superseded = fold::settle(&mut note, &records);
        if note.kind == Kind::Handoff {
            is_superseded |= self.supersede(&mut note)?;
        }
        if note.kind == Kind::Session
            && let Some(own) = self.own_words(row, &note.title)?
        {
            note.title = title::of_own_words(&own);
        }
        let is_personal = scope == Scope::User.as_str() || scope == Scope::Shared.as_str();
        let origin = if is_personal { scope } else { self.workspace.name().to_owned() };
        Ok(Some(SettledNote { note, origin, is_superseded }))
    }

    fn list(
        &self,
        filter: &Filter,
        roles: &[Role],
        limit: usize,
        keep: impl Fn(&mut Note) -> bool,
    ) -> Result<Vec<Note>> {
        let (mut notes, mut rows) = (Vec::new(), Vec::new());
        let load = |rows: &mut Vec<i64>, notes: &mut Vec<Note>| {
            // In the order of the file, each of its pages is read once.
            let mut places: Vec<_> = (0..rows.len()).collect();
            places.sort_unstable_by_key(|place| rows[*place]);
            let mut loaded: Vec<_> = rows.iter().map(|_| None).collect();
            for place in places {
                loaded[place] = self.entry(rows[place])?.map(|entry| entry.note);
            }
            rows.clear();
            notes.extend(loaded.into_iter().flatten().filter_map(|mut note| keep(&mut note).then_some(note)));
            anyhow::Ok(())
        };
        self.select(filter, roles, true, |row| {
            rows.extend((notes.len() < limit).then_some(row));
            if notes.len() + rows.len() == limit {
                load(&mut rows, &mut notes)?;
            }
            Ok(notes.len() < limit)
        })?;
        load(&mut rows, &mut notes)?;
        Ok(notes)
    }

    /// The note as its file has it, and its scope.
    fn stored(&self, row: i64) -> Result<Option<(Note, String)>> {
        let sql = "SELECT body, scope FROM notes JOIN bodies USING (note) WHERE note = ?";
        let Some((body, scope)) = self.db.row(sql, [row], |row| <(Vec<u8>, String)>::try_from(row))? else {
            return Ok(None);
        };
        let mut note: Note = postcard::from_bytes(&body)?;
        note.path = self.workspace.root.join(&note.path);
        Ok(Some((note, scope)))
    }

    fn supersede(&self, note: &mut Note) -> Result<bool> {
        let mut is_continued = false;
        if self.has_any(&self.memo.has_sequels, "SELECT 1 FROM labels WHERE label = 'continues' AND ?")? {
            let sql = format!(
                "SELECT 1 FROM labels CROSS JOIN notes USING (note)
                 WHERE label = 'continues' AND value = ?2 AND id != ?2 AND kind = 'handoff' AND NOT stub AND {VISIBLE}"
            );
            is_continued = self.db.value::<bool>(&sql, params![self.id, note.id])?.is_some();
        }
        let is_overtaken = fold::series(note).map_or(Ok(false), |series| self.is_overtaken(note, series))?;
        Ok(fold::settle_handoff(note, is_continued, is_overtaken))
    }

    /// The index knows dates to the second. Within one, the later path is the later handoff.
    fn is_overtaken(&self, note: &Note, series: String) -> Result<bool> {
        let latest = match self.memo.latest.borrow_mut().entry(series.clone()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                *new.insert(self.db.value(&latest_in_series("?2"), params![self.id, series])?)
            }
        };
        let own = note.date.map_or(0, |date| date.timestamp());
        if latest != Some(own) || is_stub(note) {
            return Ok(latest.is_some_and(|latest| latest > own || is_stub(note)));
        }
        let sql = format!(
            "SELECT note FROM labels CROSS JOIN notes USING (note)
             WHERE label = 'series' AND value = ?2 AND labels.date = ?3 AND id != ?4 AND {VISIBLE} ORDER BY note DESC"
        );
        for row in self.db.values(&sql, params![self.id, series, own, note.id])? {
            if self.stored(row)?.is_some_and(|(rival, _)| (rival.date, &rival.path) > (note.date, &note.path))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the query gives any row. It is run once in a snapshot.
    fn has_any(&self, known: &Cell<Option<bool>>, sql: &str) -> Result<bool> {
        if known.get().is_none() {
            known.set(Some(self.db.value::<bool>(sql, [self.id])?.is_some()));
        }
        Ok(known.get() == Some(true))
    }

    pub(super) fn records<'a>(&self, targets: impl IntoIterator<Item = &'a str>) -> Result<Records> {
        let mut records = Records::default();
        for target in targets {
            let sql = "SELECT json FROM records WHERE view = ? AND target = ?";
            if let Some(json) = self.db.value::<String>(sql, params![self.id, target])? {
                records.0.insert(target.to_owned(), serde_json::from_str(&json)?);
            }
        }
        Ok(records)
    }

    fn text(&self, note: i64) -> Result<String> {
        let sql = "SELECT text FROM passages WHERE passage BETWEEN ? AND ? ORDER BY passage";
        Ok(self.db.values::<String>(sql, PassageId::span(note))?.concat())
    }

    fn label_counts(&self, label: &str) -> Result<Vec<(String, usize)>> {
        let sql = format!(
            "SELECT value, count(*) FROM labels CROSS JOIN notes USING (note) WHERE label = ?2 AND {VISIBLE}
             GROUP BY value ORDER BY 2 DESC, 1"
        );
        self.db.rows(&sql, params![self.id, label], |row| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize)))
    }

    fn find(&self, reference: &str) -> Result<Option<Found>> {
        let mut matches = self.with_id(reference, false)?;
        if matches.is_empty() {
            matches = self.at_path(Path::new(reference))?;
        }
        if matches.is_empty() && reference.len() >= ids::SHORTEST {
            matches = self.with_id(&reference.to_lowercase(), true)?;
        }
        let mut found = Vec::new();
        for (row, item) in matches.iter().take(6) {
            if let Some(SettledNote { note, origin, .. }) = self.entry(*row)? {
                // A step that was done and is to be done again has one id twice.
                let same = note.items.iter().filter(|known| Some(&known.id) == item.as_ref());
                let item = same.min_by_key(|known| known.state != State::Open).cloned();
                found.push(Found { note, item, origin });
            }
        }
        let Some(mut found) = ids::resolve(reference, found, Found::describe, |_| true)? else {
            return Ok(None);
        };
        if found.note.kind != Kind::Session {
            found.note.text = self.text(matches[0].0)?;
        }
        Ok(Some(found))
    }

    /// Notes, and items with their notes. Copies of a note count once.
    fn with_id(&self, id: &str, is_prefix: bool) -> Result<Vec<(i64, Option<String>)>> {
        let sql = format!(
            "SELECT min(note), NULL FROM notes WHERE id BETWEEN ?2 AND ?3 AND {VISIBLE} GROUP BY id UNION ALL
             SELECT min(note), items.id FROM items CROSS JOIN notes USING (note)
             WHERE items.id BETWEEN ?2 AND ?3 AND {VISIBLE} GROUP BY items.id"
        );
        let last = if is_prefix { format!("{id}{}", char::MAX) } else { id.to_owned() };
        self.db.rows(&sql, params![self.id, id, last], |row| row.try_into())
    }

    fn at_path(&self, path: &Path) -> Result<Vec<(i64, Option<String>)>> {
        let mut paths = vec![self.workspace.env.cwd.join(path), self.workspace.root.join(path)];
        paths.extend(paths[0].canonicalize());
        for path in paths {
            let Some(folder) = self.folder_row(path.parent().unwrap_or(&path))? else { continue };
            let sql = "SELECT note, NULL FROM files JOIN notes USING (source) WHERE folder = ? AND name = ?";
            let rows = self.db.rows(sql, params![folder, name_of(&path)], |row| row.try_into())?;
            if !rows.is_empty() {
                return Ok(rows);
            }
        }
        Ok(Vec::new())
    }
}
