//! The word index: which passages hold a term, and how many do.
//!
//! FTS5 keeps no counts here. A term that a passage repeats is posted under a second token, which is enough for a
//! first, rough ranking that reads nothing but ids.

use std::fmt::Write;

use anyhow::Result;
use ctx_text::terms::Term;
use rusqlite::params;

use super::passage::PassageId;
use super::{Index, Sql, View};

impl Index {
    /// The number of passages, and how many of them hold each of these stems from [`ctx_text::words::terms`].
    pub fn frequencies(&self, stems: &[impl AsRef<str>]) -> Result<(usize, Vec<usize>)> {
        let terms: Vec<_> = stems.iter().map(|stem| ctx_text::terms::of_stem(stem.as_ref())).collect();
        self.read(|view| Ok((view.totals()?.0, view.frequencies(&terms)?)))
    }
}

impl View<'_> {
    /// The number of passages, and of terms in them all.
    pub fn totals(&self) -> Result<(usize, usize)> {
        let totals =
            self.db.row("SELECT passages, terms FROM totals", [], |row| <(i64, i64)>::try_from(row))?;
        Ok(totals.map_or((0, 0), |(passages, terms)| (passages as usize, terms as usize)))
    }

    pub fn frequencies(&self, terms: &[Term]) -> Result<Vec<usize>> {
        terms.iter().map(|term| Ok(self.usage(*term)?.map_or(0, |usage| usage.passages))).collect()
    }

    /// Visits up to `limit` passages that hold the term, with 2 for those that repeat it and 1 for the others.
    pub fn postings(
        &self,
        term: Term,
        mut limit: usize,
        mut visit: impl FnMut(PassageId, u32),
    ) -> Result<()> {
        for (count, suffix) in [(2, "x"), (1, "")] {
            let sql = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?";
            self.db.each(sql, params![format!("{term:x}{suffix}"), limit as i64], |row| {
                limit = limit.saturating_sub(1);
                visit(PassageId::from_posted(row.get_ref(0)?.as_i64()?), count);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Up to `limit` passages that hold every term.
    pub fn holding_all(&self, terms: &[Term], limit: usize) -> Result<Vec<PassageId>> {
        let each: Vec<_> = terms.iter().map(|term| format!("({term:x} OR {term:x}x)")).collect();
        let sql = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?";
        self.db.rows(sql, params![each.join(" AND "), limit as i64], |row| {
            row.get(0).map(PassageId::from_posted)
        })
    }
}

/// What FTS5 is given for a passage's sorted terms.
pub fn tokens(terms: &[Term]) -> String {
    let mut tokens = String::with_capacity(terms.len() * 10);
    for run in terms.chunk_by(Term::eq) {
        let _ = write!(tokens, "{:x}{} ", run[0], if run.len() > 1 { "x" } else { "" });
    }
    tokens
}
