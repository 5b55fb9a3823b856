//! Which files mention a name.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::FileId;

/// Sorting every mention by name costs about as much as asking each file this many times.
const QUESTIONS_BEFORE_SORTING: usize = 48;

pub struct Mentions {
    /// Each file's sorted hashes.
    by_file: Vec<Vec<u64>>,
    by_name: OnceLock<Vec<(u64, FileId)>>,
    questions: AtomicUsize,
}

impl Mentions {
    pub fn new(by_file: Vec<Vec<u64>>) -> Self {
        Self { by_file, by_name: OnceLock::new(), questions: AtomicUsize::new(0) }
    }

    pub fn files(&self, name: u64) -> Vec<FileId> {
        let files = self.by_file.iter().enumerate();
        if self.questions.fetch_add(1, Ordering::Relaxed) < QUESTIONS_BEFORE_SORTING {
            return files.filter(|(_, names)| names.binary_search(&name).is_ok()).map(|(id, _)| id).collect();
        }
        let by_name = self.by_name.get_or_init(|| {
            let mut all =
                Vec::from_iter(files.flat_map(|(id, names)| names.iter().map(move |name| (*name, id))));
            all.sort_unstable();
            all
        });
        files_with(by_name, name)
    }
}

pub fn files_with(sorted: &[(u64, FileId)], name: u64) -> Vec<FileId> {
    let from = &sorted[sorted.partition_point(|(found, _)| *found < name)..];
    from.iter().take_while(|(found, _)| *found == name).map(|(_, id)| *id).collect()
}
