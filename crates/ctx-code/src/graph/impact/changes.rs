//! The symbols that differ between a revision and the working tree.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use ctx_fs::files;
use ctx_syntax::{Language, Outline};
use ctx_text::redact;
use similar::{DiffTag, TextDiff};

use super::{Item, Step, whole_file};
use crate::Worktree;
use crate::graph::meaning::Meaning;
use crate::graph::{Graph, SymbolId, SymbolKind, shown};
use crate::index::{FileId, MAX_FILE_BYTES};

/// A definition that the revision has and the working tree does not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Removed {
    name: String,
    is_member: bool,
    pub qualified_name: String,
    pub kind: SymbolKind,
    pub path: String,
    pub line: u32,
}

pub(super) fn since(graph: &Graph, worktree: &Worktree, revision: &str) -> Result<Vec<Item>> {
    let repo = worktree
        .repo
        .as_ref()
        .context("there is no diff outside a git repository; name a symbol or a file")?;
    let mut paths = BTreeSet::from_iter(repo.dirty_paths()?);
    // Against a branch, only what happened on this side counts. Before the first commit, everything is new.
    let base = repo.line(["merge-base", "--end-of-options", revision, "HEAD"]);
    match &base {
        Some(base) => {
            let names = repo.run(["diff", "--name-only", "--no-renames", "-z", base, "HEAD", "--"])?;
            paths.extend(names.split_terminator('\0').map(str::to_owned));
        }
        None => anyhow::ensure!(
            revision == "HEAD",
            "git knows no revision `{}` that shares history with HEAD; name a branch, tag or commit",
            shown(revision)
        ),
    }
    let mut items = Vec::new();
    for path in paths {
        let file = graph.index.find(&path);
        let is_deleted = !worktree.root.join(&path).exists() && !redact::is_secret_file(path.as_ref());
        let Some(language) = Language::of(path.as_ref()).filter(|_| file.is_some() || is_deleted) else {
            items.extend(file.map(Item::TopLevel));
            continue;
        };
        let old = base.as_ref().and_then(|base| repo.file_at(base, &path).ok());
        let Some(old) = old.filter(|old| old.len() as u64 <= MAX_FILE_BYTES).map(|old| files::decode(&old))
        else {
            items.extend(file.into_iter().flat_map(|file| whole_file(graph, file)));
            continue;
        };
        let old_outline = ctx_syntax::parse(language, &old);
        let public = redact::redact(&old);
        if let Some(file) = file {
            items.extend(edited(graph, file, &old, &old_outline)?);
        }
        let survives = |name: &str| {
            file.is_some_and(|file| graph.symbols_in(file).any(|(_, now)| now.qualified_name() == name))
        };
        let gone =
            old_outline.symbols.iter().filter(|symbol| !symbol.local && !survives(&symbol.qualified_name()));
        items.extend(gone.filter(|symbol| public.contains(&symbol.name)).map(|symbol| {
            Item::Removed(Removed {
                name: symbol.name.clone(),
                is_member: symbol.owner.is_some(),
                qualified_name: symbol.qualified_name(),
                kind: symbol.kind,
                path: path.clone(),
                line: symbol.line,
            })
        }));
    }
    Ok(items)
}

/// The symbols that gained or lost a line with something on it.
fn edited(graph: &Graph, file: FileId, old: &str, old_outline: &Outline) -> Result<Vec<Item>> {
    let new = graph.index.text(file)?;
    let (old_lines, new_lines) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_lines, &new_lines);
    let mut items = Vec::new();
    for change in diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal) {
        for index in change.new_range().filter(|index| !new_lines[*index].trim().is_empty()) {
            items.push(Item::at(graph, file, graph.symbol_at(file, index as u32 + 1)));
        }
        for index in change.old_range().filter(|index| !old_lines[*index].trim().is_empty()) {
            let Some(was) = old_outline.symbol_at(index as u32 + 1) else {
                items.push(Item::TopLevel(file));
                continue;
            };
            let name = old_outline.symbols[was as usize].qualified_name();
            let now = graph.symbols_in(file).filter(|(_, symbol)| symbol.qualified_name() == name);
            let now = now.min_by_key(|(_, symbol)| symbol.line.abs_diff(change.new_range().start as u32));
            items.extend(now.map(|(id, _)| Item::at(graph, file, Some(id))));
        }
        items.dedup();
    }
    Ok(items)
}

impl Removed {
    /// The uses of its name that no longer lead anywhere.
    pub fn users(&self, graph: &Graph) -> Vec<Step> {
        let family = Language::of(self.path.as_ref()).map(Language::family);
        let mut steps = Vec::new();
        for file in graph.index.files_mentioning(&self.name) {
            if graph.index.file(file).language.map(Language::family) != family {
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
