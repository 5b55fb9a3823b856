//! Picks the few passages of an index that are worth an exact score.
//!
//! Three cheap passes nominate them: the lists of the query's rarest terms, the signs of the vectors, and the literals.

use anyhow::Result;
use ctx_embed::Vector;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Query;
use super::literal::{Literal, folded};
use super::rank::Weights;
use crate::index::cache::passage::PassageId;
use crate::index::cache::{Selection, Sql, View};

/// So that one long conversation cannot crowd out the other notes.
const PER_NOTE: usize = 3;

/// How much a search reads.
struct Allowance {
    postings: usize,
    /// The passages that each pass nominates.
    nominees: usize,
    /// The passages that are read to look for a literal.
    literal_reads: usize,
}

struct Picker<'a> {
    view: &'a View<'a>,
    selection: Selection,
    /// Which notes this worktree has, as far as asked; `None` if it has them all.
    visible: Option<FxHashMap<i64, bool>>,
    effort: Allowance,
    picked: FxHashSet<PassageId>,
}

pub fn candidates(
    view: &View,
    query: &Query,
    weights: &Weights,
    frequencies: &[usize],
    literals: &[Literal],
    vector: Option<&Vector>,
) -> Result<Vec<PassageId>> {
    let selection = view.selection(&query.filter, &query.except_notes, query.except_thread.as_deref())?;
    let nominees = query.limit.saturating_mul(PER_NOTE + 1).min(1 << 20);
    let effort = match query.quick {
        true => Allowance { postings: 6000, nominees: (query.limit * PER_NOTE).max(24), literal_reads: 8 },
        false => {
            // A filter may let through only notes that the rarest terms miss.
            let postings = (20_000.0 / selection.share(view)?).min(300_000.0) as usize;
            Allowance { postings, nominees: nominees.max(60), literal_reads: 2000 }
        }
    };
    let visible = view.has_other_worktrees()?.then(FxHashMap::default);
    let mut picker = Picker { view, selection, visible, effort, picked: FxHashSet::default() };
    picker.by_words(weights, frequencies)?;
    if let Some(vector) = vector {
        let near = view.nearest(vector, picker.effort.nominees * 8, |id| picker.selection.admits(id))?;
        picker.take_best(near)?;
    }
    for literal in literals.iter().filter(|literal| !query.quick || !literal.terms.is_empty()) {
        let is_rare = |term| weights.position(term).is_some_and(|position| frequencies[position] < 200);
        if !query.quick || literal.terms.iter().any(is_rare) {
            picker.by_literal(literal)?;
        }
    }
    let mut picked: Vec<_> = picker.picked.into_iter().collect();
    picked.sort_unstable();
    Ok(picked)
}

impl Picker<'_> {
    fn by_words(&mut self, weights: &Weights, frequencies: &[usize]) -> Result<()> {
        let mut rarest: Vec<_> = (0..frequencies.len()).filter(|term| frequencies[*term] > 0).collect();
        rarest.sort_by_key(|term| frequencies[*term]);
        let mut left = self.effort.postings;
        let mut scores = Vec::new();
        for term in rarest {
            // Part of a list would favour the passages that happen to come first, so it is a last resort.
            if frequencies[term] > left && scores.len() >= self.effort.nominees {
                break;
            }
            self.view.postings(weights.terms[term], left, |id, count| {
                if self.selection.admits(id) {
                    scores.push((weights.bm25(term, count as usize, id.terms()), id));
                }
            })?;
            // Finding a list costs about as much as reading this many entries.
            left = left.saturating_sub(frequencies[term] + 100);
            if left == 0 {
                break;
            }
        }
        // A stable sort merges the lists, which are each in order already.
        scores.sort_by_key(|(_, id)| *id);
        scores.dedup_by(|next, kept| {
            kept.0 += if next.1 == kept.1 { next.0 } else { 0.0 };
            next.1 == kept.1
        });
        self.take_best(scores)
    }

    fn by_literal(&mut self, literal: &Literal) -> Result<()> {
        let ids = match literal.terms.is_empty() {
            // Only punctuation or stop words: nothing but reading the passages can find those.
            true => {
                let longest =
                    literal.text.split([' ', '\'']).max_by_key(|part| part.len()).unwrap_or_default();
                let sql = "SELECT passage FROM passages WHERE instr(lower(text), ?) LIMIT 50000";
                self.view.db.rows(sql, [longest], |row| row.get(0).map(PassageId))?
            }
            false => self.view.holding_all(&literal.terms, self.effort.literal_reads)?,
        };
        let mut notes = FxHashSet::default();
        for id in ids {
            if self.selection.admits(id) && !notes.contains(&id.note()) && self.sees(id.note())? {
                let text =
                    self.view.db.value::<String>("SELECT text FROM passages WHERE passage = ?", [id.0])?;
                if text.is_some_and(|text| literal.is_in(&folded(&text))) {
                    self.picked.insert(id);
                    notes.insert(id.note());
                }
            }
            if notes.len() >= self.effort.nominees / 2 {
                break;
            }
        }
        Ok(())
    }

    fn take_best(&mut self, mut scored: Vec<(f32, PassageId)>) -> Result<()> {
        let best_first = |a: &(f32, PassageId), b: &(f32, PassageId)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        let mut taken = FxHashMap::<i64, usize>::default();
        let mut left = self.effort.nominees;
        let mut rest = &mut scored[..];
        while !rest.is_empty() && left > 0 {
            let count = rest.len().min(4 * self.effort.nominees);
            rest.select_nth_unstable_by(count - 1, best_first);
            let best;
            (best, rest) = rest.split_at_mut(count);
            best.sort_unstable_by(best_first);
            for (_, id) in best {
                let of_note = taken.entry(id.note()).or_default();
                if left > 0 && *of_note < PER_NOTE && self.sees(id.note())? {
                    self.picked.insert(*id);
                    *of_note += 1;
                    left -= 1;
                }
            }
        }
        Ok(())
    }

    fn sees(&mut self, note: i64) -> Result<bool> {
        let Some(visible) = &mut self.visible else { return Ok(true) };
        if let Some(known) = visible.get(&note) {
            return Ok(*known);
        }
        Ok(*visible.entry(note).or_insert(self.view.sees(note)?))
    }
}
