//! Removing what the index no longer needs.

use std::path::Path;

use anyhow::Result;

use super::write::IndexWriter;
use super::{Index, Sql};

/// How many vectors of vanished texts are kept.
const SPARE_VECTORS: usize = 5000;

impl Index {
    /// False inside an agent's sandbox, where changes last only as long as this value.
    pub fn is_writable(&self) -> bool {
        self.database.borrow().is_writable()
    }

    /// Refreshes the index and removes every trace of what is no longer in it: vectors, free pages and the log.
    pub fn scrub(&self) -> Result<()> {
        self.refresh()?;
        self.mending(|| {
            self.drop_what_others_saw()?;
            self.drop_unused_vectors(0)?;
            self.database.borrow().scrub()
        })
    }

    /// Has the next refresh read every file from its start. The vectors are kept.
    pub(crate) fn read_all_again(&self) -> Result<()> {
        self.mending(|| {
            self.write(|view| {
                let mut writer = IndexWriter::new(view);
                let sources = view.db.values("SELECT source FROM sources", [])?;
                sources.into_iter().try_for_each(|source| writer.remove_source(source))?;
                writer.finish()
            })
        })
    }

    /// Whether the file is the database or its log.
    pub(crate) fn owns_file(&self, path: &Path) -> bool {
        path.with_extension("") == self.database.borrow().path().with_extension("")
    }

    pub fn tidy(&self, is_thorough: bool) -> Result<()> {
        self.mending(|| {
            self.drop_lost_worktrees()?;
            if is_thorough || fastrand::u8(..32) == 0 {
                self.drop_unused_vectors(SPARE_VECTORS)?;
                // A term is looked up in every segment of the word index, so few are better.
                self.write(|view| {
                    Ok(view.db.execute_batch("INSERT INTO words (words) VALUES ('optimize')")?)
                })?;
            }
            Ok(())
        })
    }
}
