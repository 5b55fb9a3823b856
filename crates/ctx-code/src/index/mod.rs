//! The index of one worktree's files: their terms, outlines and names.
//!
//! [`CodeIndex::open`] brings it up to date. Reads never fail: what the database cannot give, because it is read-only,
//! damaged or was just changed by another process, is worked out from the file itself.

mod analysis;
mod classify;
mod mentions;
mod refresh;
pub(crate) mod source;
mod store;
pub mod terms;
#[cfg(test)]
mod tests;
mod tracked;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::{Context, Result};
use ctx_fs::files;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Worktree;
use analysis::{Analysis, Parse, Part};
use mentions::Mentions;
use source::Source;
use store::{Row, Store};

pub use ctx_syntax::{Language, Outline};

pub use classify::{MAX_FILE_BYTES, Purpose, Skip};
pub(crate) use walk::FOREIGN;
pub use walk::{Globs, MAX_FILES, globs, literal_glob};

/// So few are always asked for one by one.
const FEW_OUTLINES: usize = 200;

/// A place in [`CodeIndex::files`]. It means nothing to an index opened at another time.
pub type FileId = usize;

pub struct CodeIndex {
    root: PathBuf,
    store: Option<Store>,
    parse: Parse,
    files: Vec<File>,
    skipped: Vec<Skipped>,
    definitions: OnceLock<Vec<(u64, FileId)>>,
    mentions: OnceLock<Mentions>,
}

pub struct File {
    pub id: FileId,
    /// From the worktree's root, with `/` between folders.
    pub path: String,
    /// `None` for text that has no outline.
    pub language: Option<Language>,
    pub lines: u32,
    /// How many terms it has.
    pub length: u32,
    /// Unknown in an index that was opened as it is.
    pub modified: Option<SystemTime>,
    is_script: bool,
    row: Option<i64>,
    content: u64,
    purpose: OnceLock<Purpose>,
    unstored: OnceLock<Box<Analysis>>,
    outline: OnceLock<Box<Outline>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: Skip,
}

impl File {
    pub fn purpose(&self) -> Purpose {
        *self.purpose.get_or_init(|| Purpose::of_file(&self.path, self.is_script))
    }

    pub fn is_test(&self) -> bool {
        self.purpose() == Purpose::Test
    }

    /// Whether this is the text that was indexed.
    pub fn is_indexed_as(&self, text: &str) -> bool {
        analysis::content_hash(text) == self.content
    }
}

impl CodeIndex {
    /// The index of the files as they are now.
    pub fn open(worktree: &Worktree) -> Result<Self> {
        Self::open_reporting(worktree, &mut |_, _| {})
    }

    /// The same, telling `progress` how many bytes of the changed files are done, and how many there are.
    pub fn open_reporting(worktree: &Worktree, progress: &mut dyn FnMut(u64, u64)) -> Result<Self> {
        worktree.claim_cache();
        let (store, rows) = refresh::run(worktree, progress)?;
        Ok(Self::new(worktree, store, rows, ctx_syntax::parse))
    }

    /// The index as it was last left, for hooks: nothing is walked, parsed or written. `None` if it was never finished, or
    /// if what to leave out of it is unknown.
    pub fn open_as_is(worktree: &Worktree) -> Result<Option<Self>> {
        if worktree.problem.is_some() {
            return Ok(None);
        }
        let Some(store) = Store::open_to_read(&worktree.cache).filter(Store::is_complete) else {
            return Ok(None);
        };
        let Ok(mut rows) = store.rows() else { return Ok(None) };
        let excluded = globs(&worktree.excluded)?;
        rows.retain(|row| !excluded.is_match(&row.path));
        Ok(Some(Self::new(worktree, Some(store), rows, |_, _| Outline::default())))
    }

    fn new(worktree: &Worktree, store: Option<Store>, mut rows: Vec<Row>, parse: Parse) -> Self {
        worktree.denied.retain(&worktree.root, &mut rows, |row| &row.path);
        rows.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let (mut files, mut skipped) = (Vec::with_capacity(rows.len()), Vec::new());
        for row in rows {
            match row.skipped {
                Some(reason) => skipped.push(Skipped { path: row.path, reason }),
                None => files.push(File {
                    id: files.len(),
                    language: source::language(&row.path, row.interpreter.as_deref()),
                    is_script: row.interpreter.is_some(),
                    path: row.path,
                    lines: row.lines,
                    length: row.length,
                    modified: row.modified,
                    row: row.id,
                    content: row.content,
                    purpose: OnceLock::new(),
                    unstored: row.unstored.map_or_else(OnceLock::new, OnceLock::from),
                    outline: OnceLock::new(),
                }),
            }
        }
        let root = worktree.root.clone();
        Self { root, store, parse, files, skipped, definitions: OnceLock::new(), mentions: OnceLock::new() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every indexed file, sorted by path.
    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id]
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    /// The files that were seen and left out, sorted by path. Ignored and denied files are not among them.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The file's text from disk, without a byte-order mark; of a notebook, only the cells. Secrets are still in it.
    pub fn text(&self, id: FileId) -> Result<String> {
        let path = files::inside(&self.root, &self.files[id].path)?;
        let text = files::read_text(&path)?.with_context(|| format!("{} is gone", path.display()))?;
        let source = Source::of(&self.files[id].path, text);
        Ok(source.with_context(|| format!("cannot understand {}", path.display()))?.text)
    }

    /// Whether the file was indexed as it is now. Only an index opened as it is has to read the file to tell.
    pub fn is_current(&self, id: FileId) -> bool {
        let file = &self.files[id];
        file.modified.is_some() || self.text(id).is_ok_and(|text| file.is_indexed_as(&text))
    }

    /// Loaded on first use. Empty for a file with no language.
    pub fn outline(&self, id: FileId) -> &Outline {
        self.files[id].outline.get_or_init(|| self.read(id, Part::Outline, analysis::outline))
    }

    /// Loads these files' outlines in one pass, if they are so many that this beats asking for each.
    pub fn expect_outlines(&self, files: impl IntoIterator<Item = FileId>) {
        let is_missing =
            |id: &FileId| self.files[*id].language.is_some() && self.files[*id].outline.get().is_none();
        let missing: FxHashSet<_> = files.into_iter().filter(is_missing).collect();
        if missing.len() > FEW_OUTLINES.max(self.files.len() / 4) {
            self.scan(Part::Outline, |id, data| {
                if missing.contains(&id) {
                    self.files[id].outline.get_or_init(|| analysis::outline(data));
                }
            });
        }
    }

    /// The files with a symbol of exactly this name, in order.
    pub fn files_defining(&self, name: &str) -> Vec<FileId> {
        let definitions = self.definitions.get_or_init(|| {
            let mut all = Vec::new();
            self.scan(Part::Definitions, |id, data| all.extend(analysis::names(data).map(|name| (name, id))));
            all.sort_unstable();
            all
        });
        mentions::files_with(definitions, analysis::name_hash(name))
    }

    /// The files whose outline has exactly this name among its names, symbols or imports, in order.
    pub fn files_mentioning(&self, name: &str) -> Vec<FileId> {
        let mentions = self.mentions.get_or_init(|| {
            let mut all = vec![Vec::new(); self.files.len()];
            self.scan(Part::Mentions, |id, data| all[id] = analysis::names(data).collect());
            Mentions::new(all)
        });
        mentions.files(analysis::name_hash(name))
    }

    /// For each of these distinct terms, the files that have it and how often.
    pub fn term_counts(&self, terms: &[terms::Term]) -> Vec<Vec<(FileId, u32)>> {
        let mut counts = vec![Vec::new(); terms.len()];
        let places: FxHashMap<_, _> = terms.iter().copied().zip(0..terms.len()).collect();
        // Nearly every term of a file is turned away by this one look-up.
        let mut sieve = vec![false; 1 << 16];
        terms.iter().for_each(|term| sieve[usize::from(*term as u16)] = true);
        self.scan(Part::Terms, |id, data| {
            for (term, count) in analysis::counts(data).filter(|(term, _)| sieve[usize::from(*term as u16)]) {
                if let Some(&place) = places.get(&term) {
                    counts[place].push((id, count));
                }
            }
        });
        counts
    }

    /// For each of the terms, the line of every occurrence in the file, in order.
    pub fn term_lines(&self, id: FileId, terms: &[terms::Term]) -> Vec<Vec<u32>> {
        let runs: Vec<_> = self
            .read(id, Part::Terms, |data| terms.iter().map(|term| analysis::run_of(data, *term)).collect());
        if runs.iter().all(Option::is_none) {
            return vec![Vec::new(); terms.len()];
        }
        let lines: Vec<u32> =
            self.read(id, Part::Positions, |data| postcard::from_bytes(data).unwrap_or_default());
        runs.into_iter().map(|run| run.and_then(|run| lines.get(run)).unwrap_or_default().to_vec()).collect()
    }

    /// A derived value that was kept with [`Self::keep_memo`].
    pub fn memo(&self, name: &str) -> Option<Vec<u8>> {
        self.store.as_ref()?.memo(name)
    }

    /// Keeps a derived value beside the index, if the store can be written.
    pub fn keep_memo(&self, name: &str, data: &[u8]) {
        if let Some(store) = &self.store {
            let _ = store.keep_memo(name, data);
        }
    }

    fn read<T>(&self, id: FileId, part: Part, decode: impl FnOnce(&[u8]) -> T) -> T {
        let file = &self.files[id];
        if !part.applies_to(file.language) {
            return decode(&[]);
        }
        let stored = || self.store.as_ref()?.part(file.row?, part);
        match file.unstored.get().is_none().then(stored).flatten() {
            Some(data) => decode(&data),
            None => {
                let analyse =
                    || Box::new(Analysis::of(file.language, &self.text(id).unwrap_or_default(), self.parse));
                decode(file.unstored.get_or_init(analyse).part(part))
            }
        }
    }

    fn scan(&self, part: Part, mut visit: impl FnMut(FileId, &[u8])) {
        let mut seen = vec![false; self.files.len()];
        if let Some(store) = &self.store {
            let by_row: FxHashMap<_, _> =
                self.files.iter().filter_map(|file| Some((file.row?, file.id))).collect();
            store.scan(part, |row, data| {
                if let Some(&id) = by_row.get(&row) {
                    seen[id] = true;
                    visit(id, data);
                }
            });
        }
        for id in (0..seen.len()).filter(|id| !seen[*id]) {
            self.read(id, part, |data| visit(id, data));
        }
    }
}
