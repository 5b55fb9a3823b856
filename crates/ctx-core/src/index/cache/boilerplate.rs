//! Finds the requests that open alike, so that what they all say can be set aside.

use std::collections::hash_map::Entry;

use anyhow::Result;
use ctx_text::boilerplate::{self, SHARED_BY};
use ctx_text::terms::Term;

use super::passage::PassageId;
use super::vocabulary::{self, TermNumber};
use super::{Index, Sql, View};

/// How many requests are looked at, and how much of each is read.
const REQUESTS: usize = 24;
const PASSAGES: i64 = 6;
const BYTES: usize = 4_000;

/// The requests that have one opening.
#[derive(Default)]
pub struct Alike {
    number: TermNumber,
    /// One from each of a few conversations, with its note.
    requests: Vec<(i64, String)>,
}

impl Index {
    /// Whether several requests open with these words. A damaged index knows of none.
    pub fn is_shared_opening(&self, words: &str) -> bool {
        let counts = self.snapshot(|view| view.frequencies(&[boilerplate::opening(words)]));
        counts.is_ok_and(|counts| counts[0] >= SHARED_BY)
    }

    /// A new request without its boilerplate, if it has any and anything else.
    pub fn own_words(&self, request: &str) -> Result<Option<String>> {
        let request = &request[..request.floor_char_boundary(BYTES)];
        self.read(|view| {
            let without = |others: &[&str], _| Ok(boilerplate::without(request, others));
            view.among_alike(boilerplate::opening(request), None, without)
        })
    }

    /// The same for the start of a conversation's first request that opens with these words.
    pub fn own_words_in(&self, conversation: &str, opening: &str) -> Result<Option<String>> {
        self.read(|view| {
            let row = view.db.value("SELECT note FROM notes WHERE id = ?", [conversation])?;
            row.map_or(Ok(None), |row| view.own_words(row, opening))
        })
    }
}

impl View<'_> {
    pub(super) fn own_words(&self, note: i64, opening: &str) -> Result<Option<String>> {
        self.among_alike(boilerplate::opening(opening), Some(note), |others, number| {
            let sql = "SELECT passage, terms FROM passages WHERE passage BETWEEN ? AND ? ORDER BY passage";
            let mut statement = self.db.prepare_cached(sql)?;
            let mut rows = statement.query(PassageId::span(note))?;
            while let Some(row) = rows.next()? {
                if vocabulary::decode(row.get_ref(1)?.as_blob()?)?.binary_search(&number).is_ok() {
                    return Ok(boilerplate::without(&self.request_at(PassageId(row.get(0)?))?, others));
                }
            }
            Ok(None)
        })
    }

    /// What `own` makes of the other conversations' requests that open so, if there are enough.
    fn among_alike(
        &self,
        opening: Term,
        except: Option<i64>,
        own: impl FnOnce(&[&str], TermNumber) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        let mut known = self.memo.openings.borrow_mut();
        let alike = match known.entry(opening) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.opening_alike(opening)?),
        };
        let others = alike.requests.iter().filter(|(note, _)| Some(*note) != except);
        let others: Vec<_> = others.map(|(_, request)| request.as_str()).take(SHARED_BY + 1).collect();
        if others.len() < SHARED_BY { Ok(None) } else { own(&others, alike.number) }
    }

    fn opening_alike(&self, opening: Term) -> Result<Alike> {
        let Some(usage) = self.usage(opening)?.filter(|usage| usage.passages >= SHARED_BY) else {
            return Ok(Alike::default());
        };
        let mut starts = self.holding_all(&[opening], REQUESTS)?;
        starts.sort_unstable();
        starts.dedup_by_key(|start| start.note());
        let requests =
            starts.into_iter().take(SHARED_BY + 2).map(|start| Ok((start.note(), self.request_at(start)?)));
        Ok(Alike { number: usage.number, requests: requests.collect::<Result<_>>()? })
    }

    /// The passages of one event have one date.
    fn request_at(&self, start: PassageId) -> Result<String> {
        let end = PassageId::new(start.note(), start.position() + PASSAGES, 0);
        let sql = "SELECT text FROM passages WHERE passage >= ?1 AND passage < ?2
                   AND date = (SELECT date FROM passages WHERE passage = ?1) ORDER BY passage";
        Ok(self.db.values::<String>(sql, [start.0, end.0])?.concat())
    }
}
