//! The symbols that differ between a revision and the working tree.

use std::cell::LazyCell;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use ctx_fs::files;
use ctx_syntax::{Language, Outline, Symbol};
use ctx_text::redact;
use rayon::prelude::*;
use similar::{DiffOp, DiffTag, TextDiff};

use super::revision::{ChangedFile, changed_files};
use super::{Item, Step, whole_file};
use crate::Worktree;
use crate::graph::meaning::Meaning;
use crate::graph::{Graph, SymbolId, SymbolKind};
use crate::index::source::Source;
use crate::index::{self, CodeIndex, FileId, MAX_FILE_BYTES, Skip};

/// A definition that the revision has and the working tree does not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Removed {
    name: String,
    is_member: bool,
    family: Language,
    pub qualified_name: String,
    pub kind: SymbolKind,
    pub path: String,
    pub line: u32,
}

/// What has happened in one file.
enum Difference {
    Whole(FileId),
    /// In a symbol, or at the top level.
    Edited(FileId, Option<u32>),
    Removed(Removed),
}

pub(super) fn since(graph: &Graph, worktree: &Worktree, revision: &str) -> Result<Vec<Item>> {
    let index = graph.index;
    let excluded = index::globs(&worktree.excluded)?;
    // The index has already left out what may not be shown, but it knows nothing of a deleted file.
    let is_deleted = |path: &str| {
        !worktree.root.join(path).exists()
            && Skip::by_name(path, 0).is_none()
            && !excluded.is_match(path)
            && !worktree.withholds(path)
    };
    let changed = changed_files(worktree, revision, &|path| index.find(path).is_some() || is_deleted(path))?;
    let differences: Vec<_> =
        changed.into_par_iter().map(|file| compare(index, file)).collect::<Result<_>>()?;
    let mut differences = Vec::from_iter(differences.into_iter().flatten());
    // The search may stop early, and the users of a new file have mostly changed themselves.
    differences.sort_by_key(|difference| matches!(difference, Difference::Whole(_)));
    let mut items = Vec::new();
    for difference in differences {
        match difference {
            Difference::Whole(file) => items.extend(whole_file(graph, file)),
            Difference::Edited(file, symbol) => {
                items.push(Item::at(graph, file, symbol.map(|index| SymbolId { file, index })));
            }
            Difference::Removed(removed) => items.push(Item::Removed(removed)),
        }
    }
    Ok(items)
}

fn compare(index: &CodeIndex, ChangedFile { path, old }: ChangedFile) -> Result<Vec<Difference>> {
    let file = index.find(&path);
    let old = old.and_then(|old| Source::of(&path, files::decode(&old)));
    let old = old.filter(|old| old.text.len() as u64 <= MAX_FILE_BYTES);
    let language = match file {
        Some(file) => index.file(file).language,
        None => old.as_ref().and_then(|old| old.language(&path)),
    };
    let Some(language) = language else {
        return Ok(Vec::from_iter(file.map(|file| Difference::Edited(file, None))));
    };
    let nothing = Outline::default();
    let now = file.map_or(&nothing, |file| index.outline(file));
    let Some(old) = old else { return Ok(Vec::from_iter(file.map(Difference::Whole))) };
    let new = file.map(|file| index.text(file)).transpose()?.unwrap_or_default();
    let (old_lines, new_lines) = (Vec::from_iter(old.text.lines()), Vec::from_iter(new.lines()));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_lines, &new_lines);
    let changes = || diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
    let was = match changes().any(|change| filled(&old_lines, change.old_range()).next().is_some()) {
        true => ctx_syntax::parse(language, &without_unchanged(&old_lines, diff.ops(), now)),
        false => Outline::default(),
    };

    // The symbols that gained or lost a line with something on it.
    let mut edited = Vec::new();
    for change in changes() {
        edited.extend(filled(&new_lines, change.new_range()).map(|line| now.symbol_at(line)));
        let mut losers =
            Vec::from_iter(filled(&old_lines, change.old_range()).map(|line| was.symbol_at(line)));
        losers.dedup();
        for loser in losers {
            let Some(name) = loser.map(|symbol| was.symbols[symbol as usize].qualified_name()) else {
                edited.push(None);
                continue;
            };
            let namesakes = now.symbols.iter().zip(0..).filter(|(symbol, _)| symbol.qualified_name() == name);
            let nearest =
                namesakes.min_by_key(|(symbol, _)| symbol.line.abs_diff(change.new_range().start as u32));
            edited.extend(nearest.map(|(_, symbol)| Some(symbol)));
        }
    }
    edited.dedup();
    let edited = edited.into_iter().filter_map(|symbol| Some(Difference::Edited(file?, symbol)));

    let survives =
        |old: &Symbol| now.symbols.iter().any(|new| new.name == old.name && new.container == old.container);
    let public = LazyCell::new(|| redact::redact(&old.text));
    let gone = was
        .symbols
        .iter()
        .filter(|symbol| !symbol.local && !survives(symbol) && public.contains(&symbol.name));
    let removed = gone.map(|symbol| {
        Difference::Removed(Removed {
            name: symbol.name.clone(),
            is_member: symbol.owner.is_some(),
            family: language.family(),
            qualified_name: symbol.qualified_name(),
            kind: symbol.kind,
            path: path.clone(),
            line: symbol.line,
        })
    });
    Ok(edited.chain(removed).collect())
}

/// The numbers of those lines that are not blank.
fn filled(lines: &[&str], indexes: Range<usize>) -> impl Iterator<Item = u32> {
    indexes.filter(|index| !lines[*index].trim().is_empty()).map(|index| index as u32 + 1)
}

/// The old text with blank lines for the outermost definitions that have not changed, since parsing is most of the cost.
fn without_unchanged(old_lines: &[&str], diff: &[DiffOp], now: &Outline) -> String {
    let mut lines = old_lines.to_vec();
    for same in diff.iter().filter(|change| change.tag() == DiffTag::Equal) {
        let (old, new) = (same.old_range(), same.new_range());
        for symbol in now.symbols.iter().filter(|symbol| symbol.parent.is_none() && !symbol.local) {
            let (first, end) = (symbol.start_line as usize - 1, symbol.end_line as usize);
            // What it has lost at either end would lie just outside it.
            let (above, below) = (new.start..first, end..new.end);
            let is_apart = |around: Range<usize>| {
                around.map(|line| old_lines[line - new.start + old.start]).any(|line| !line.trim().is_empty())
            };
            let is_last = old.end == old_lines.len();
            if new.start <= first
                && end <= new.end
                && (old.start == 0 || is_apart(above))
                && (is_last || is_apart(below))
            {
                let own = first - new.start + old.start..end - new.start + old.start;
                if !old_lines[own.start].starts_with(char::is_whitespace) {
                    lines[own].fill("");
                }
            }
        }
    }
    lines.join("\n")
}

impl Removed {
    /// The uses of its name that no longer lead anywhere.
    pub fn users(&self, graph: &Graph) -> Vec<Step> {
        let mut steps = Vec::new();
        for file in graph.index.files_mentioning(&self.name) {
            if graph.index.file(file).language.map(Language::family) != Some(self.family) {
                continue;
            }
            let outline = graph.outline(file);
            for reference in
                outline.references.iter().filter(|reference| outline.name(reference.name) == self.name)
            {
                if matches!(graph.meaning(file, reference), Meaning::Unsure(_)) {
                    let from = reference.from.map(|index| SymbolId { file, index });
                    steps.push(Step {
                        item: Item::at(graph, file, from),
                        line: reference.line,
                        relation: reference.kind,
                        guess: self.is_member,
                    });
                }
            }
        }
        steps
    }
}
