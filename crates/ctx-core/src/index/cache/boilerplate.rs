//! Finds the requests that open alike, so that what they all say can be set aside.

use anyhow::Result;
use ctx_text::boilerplate::{self, SHARED_BY};
use ctx_text::terms::Term;
use rusqlite::params;

use super::passage::PassageId;
use super::{Index, Sql, View};

/// How many requests are looked at, and how much of each is read.
const REQUESTS: usize = 24;
const PASSAGES: i64 = 6;
const BYTES: usize = 4_000;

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
            let others = view.opening_alike(boilerplate::opening(request), None)?;
            Ok(if others.len() < SHARED_BY { None } else { boilerplate::without(request, &others) })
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
        let opening = boilerplate::opening(opening);
        let others = self.opening_alike(opening, Some(note))?;
        if others.len() < SHARED_BY {
            return Ok(None);
        }
        let [first, last] = PassageId::span(note);
        let sql = "SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? LIMIT 1";
        let own = self.db.value(sql, params![format!("{opening:x}"), first, last])?;
        let own = own.map(|id| self.request_at(PassageId(id))).transpose()?;
        Ok(own.and_then(|own| boilerplate::without(&own, &others)))
    }

    /// One request from each of a few conversations.
    fn opening_alike(&self, opening: Term, except: Option<i64>) -> Result<Vec<String>> {
        if self.frequencies(&[opening])?[0] < SHARED_BY {
            return Ok(Vec::new());
        }
        let mut starts = self.holding_all(&[opening], REQUESTS)?;
        starts.retain(|start| Some(start.note()) != except);
        starts.dedup_by_key(|start| start.note());
        starts.into_iter().take(SHARED_BY + 1).map(|start| self.request_at(start)).collect()
    }

    /// The passages of one event have one date.
    fn request_at(&self, start: PassageId) -> Result<String> {
        let end = PassageId::new(start.note(), start.position() + PASSAGES, 0);
        let sql = "SELECT text FROM passages WHERE passage >= ?1 AND passage < ?2
                   AND date = (SELECT date FROM passages WHERE passage = ?1) ORDER BY passage";
        Ok(self.db.values::<String>(sql, [start.0, end.0])?.concat())
    }
}
