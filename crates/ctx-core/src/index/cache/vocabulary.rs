//! Numbers terms in the order in which they came. Common ones come early, so a passage's terms take a third of the room
//! of their hashes.

use std::collections::hash_map::Entry;

use anyhow::Result;
use ctx_text::terms::Term;
use rusqlite::{Connection, params};
use rustc_hash::FxHashMap;

use super::{Sql, View};

/// It holds in one index, and for as long as a passage there has the term.
pub type TermNumber = u32;

#[derive(Clone, Copy)]
pub struct TermUsage {
    pub number: TermNumber,
    /// How many passages hold it.
    pub passages: usize,
}

impl View<'_> {
    pub fn usage(&self, term: Term) -> Result<Option<TermUsage>> {
        self.db.row("SELECT number, passages FROM terms WHERE term = ?", [term], |row| {
            Ok(TermUsage { number: row.get(0)?, passages: row.get::<_, u32>(1)? as usize })
        })
    }
}

/// The changes of one transaction, until [`Vocabulary::finish`].
#[derive(Default)]
pub struct Vocabulary {
    numbers: FxHashMap<Term, TermNumber>,
    /// Each term, and by how many more passages it is held.
    changes: FxHashMap<TermNumber, (Term, i64)>,
    last: Option<TermNumber>,
}

impl Vocabulary {
    /// Takes a passage's sorted terms, and gives them as they are stored.
    pub fn add(&mut self, view: &View, terms: &[Term]) -> Result<Vec<u8>> {
        let mut numbers = Vec::with_capacity(terms.len());
        for run in terms.chunk_by(Term::eq) {
            let number = self.number(view, run[0])?;
            self.changes.entry(number).or_insert((run[0], 0)).1 += 1;
            numbers.extend(std::iter::repeat_n(number, run.len()));
        }
        numbers.sort_unstable();
        let steps = numbers.iter().scan(0, |last, number| Some(number - std::mem::replace(last, *number)));
        Ok(postcard::to_stdvec(&Vec::from_iter(steps))?)
    }

    /// The reverse. Repeats are side by side.
    pub fn remove(&mut self, db: &Connection, stored: &[u8]) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        for run in decode(stored)?.chunk_by(TermNumber::eq) {
            let (term, change) = match self.changes.entry(run[0]) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let term = db.value("SELECT term FROM terms WHERE number = ?", [run[0]])?;
                    new.insert((term.ok_or(rusqlite::Error::QueryReturnedNoRows)?, 0))
                }
            };
            *change -= 1;
            terms.extend(std::iter::repeat_n(*term, run.len()));
        }
        Ok(terms)
    }

    fn number(&mut self, view: &View, term: Term) -> Result<TermNumber> {
        let new = match self.numbers.entry(term) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(new) => new,
        };
        if let Some(usage) = view.usage(term)? {
            return Ok(*new.insert(usage.number));
        }
        if self.last.is_none() {
            self.last = view.db.value("SELECT number FROM terms ORDER BY number DESC LIMIT 1", [])?;
        }
        Ok(*new.insert(*self.last.insert(self.last.unwrap_or(0) + 1)))
    }

    pub fn finish(self, db: &Connection) -> Result<()> {
        let mut changes: Vec<_> = self.changes.into_iter().filter(|(_, (_, change))| *change != 0).collect();
        changes.sort_unstable_by_key(|(_, (term, _))| *term);
        for (number, (term, change)) in changes {
            let sql = "INSERT INTO terms VALUES (?1, ?2, ?3) ON CONFLICT (term) DO UPDATE SET passages = passages + ?3";
            db.run(sql, params![term, number, change])?;
            if change < 0 {
                db.run("DELETE FROM terms WHERE term = ? AND passages <= 0", [term])?;
            }
        }
        Ok(())
    }
}

/// A passage's terms, sorted, with repeats.
pub fn decode(stored: &[u8]) -> Result<Vec<TermNumber>> {
    let (mut numbers, mut last) = (postcard::from_bytes::<Vec<TermNumber>>(stored)?, 0_u32);
    for number in &mut numbers {
        last = last.wrapping_add(*number);
        *number = last;
    }
    Ok(numbers)
}
