//! What is wrong with the files that hold work items.

use std::collections::BTreeMap;
use std::fmt;

use ctx_text::text;

use super::Work;

const SHOWN: usize = 5;

/// Messages that each name a file and a cause.
#[derive(Debug, Default)]
pub struct Faults(pub Vec<String>);

impl Faults {
    pub(super) fn add_copies(&mut self, works: &[Work]) {
        let mut by_id = BTreeMap::<_, Vec<_>>::new();
        works.iter().for_each(|work| by_id.entry(&work.note.id).or_default().push(work));
        self.0.extend(by_id.values().filter(|works| works.len() > 1).map(|works| copied(works)));
    }
}

/// Each on a new line, so that they can follow another message.
impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().take(SHOWN).try_for_each(|fault| write!(f, "\n{}", text::printable(fault)))?;
        match self.0.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\nand {more} more"),
        }
    }
}

pub(super) fn copied(works: &[&Work]) -> String {
    let paths: Vec<_> = works.iter().map(|work| work.home.relative(&work.note.path)).collect();
    format!(
        "{} have the same id, {}; delete the `id` line of the copy, or name one by its path",
        text::printable(&paths.join(" and ")),
        works[0].note.id
    )
}
