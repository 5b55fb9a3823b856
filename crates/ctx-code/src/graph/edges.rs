//! From references to edges, in either direction.

use ctx_syntax::{Reference, Term};

use super::evaluate::{Space, Value};
use super::meaning::Meaning;
use super::{Definition, EdgeKind, Family, Graph, SymbolId, SymbolKind, shown};
use crate::index::FileId;

/// A reference at one place, and the symbol that it means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    /// `None` at the top level of the file.
    pub from: Option<SymbolId>,
    pub to: SymbolId,
    pub kind: EdgeKind,
    /// Matched by name, because scope and imports did not settle it.
    pub guess: bool,
}

/// Where a name is defined and who calls it.
pub struct Located {
    pub id: SymbolId,
    pub definition: Definition,
    /// One edge a caller: sure ones first, tests last.
    pub callers: Vec<Edge>,
}

/// An edge as it is shown to a user or an agent.
#[derive(Debug, serde::Serialize)]
pub struct Link {
    pub file_path: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub from_symbol: Option<String>,
    #[serde(rename = "type")]
    pub kind: EdgeKind,
    pub to_symbol: String,
    pub to_file_path: String,
    pub to_line: u32,
    pub guess: bool,
}

impl<'a> Graph<'a> {
    /// Every edge that starts in a file, in source order.
    pub fn edges_in(&self, file: FileId) -> Vec<Edge> {
        self.outline(file).references.iter().flat_map(|reference| self.edges_of(file, reference)).collect()
    }

    /// What a symbol calls, extends, implements and uses, in source order. Its members' edges are included.
    pub fn edges_from(&self, id: SymbolId) -> Vec<Edge> {
        let symbol = self.symbol(id);
        self.edges_between(id.file, symbol.start_line, symbol.end_line)
    }

    /// The edges that start on lines `first` to `last` of a file.
    pub fn edges_between(&self, file: FileId, first: u32, last: u32) -> Vec<Edge> {
        let references = &self.outline(file).references;
        let from_first = &references[references.partition_point(|reference| reference.line < first)..];
        let within = from_first.iter().take_while(|reference| reference.line <= last);
        within.flat_map(|reference| self.edges_of(file, reference)).collect()
    }

    /// Every edge that ends at a symbol, also under another name that an import gives it.
    pub fn edges_to(&self, id: SymbolId) -> Vec<Edge> {
        self.edges_to_from_nearest(id, usize::MAX)
    }

    /// As [`Self::edges_to`], but reads at most `max_files` of the files that mention the name, the closest first.
    pub fn edges_to_from_nearest(&self, id: SymbolId, mut max_files: usize) -> Vec<Edge> {
        let symbol = self.symbol(id);
        let is_target = |other: SymbolId| self.are_twins(id, other);
        let mut edges = Vec::new();
        // Each name for the symbol, with the file that gives it.
        let mut names = vec![(symbol.name.as_str(), id.file)];
        let requested = self.fixture(id).map(|fixture| self.outline(id.file).name(fixture.name));
        names.extend(requested.filter(|name| *name != symbol.name).map(|name| (name, id.file)));
        let mut next = 0;
        while let Some(&(name, giver)) = names.get(next) {
            next += 1;
            let mut files = if symbol.local && symbol.owner.is_none() {
                vec![id.file]
            } else {
                self.index.files_mentioning(name)
            };
            files.retain(|file| self.family(*file) == self.family(id.file));
            self.sort_by_closeness(giver, &mut files);
            files.truncate(max_files);
            max_files -= files.len();
            self.searches.update(|searches| searches + files.len());
            self.index.expect_outlines(files.iter().copied());
            for file in files {
                let outline = self.outline(file);
                let Some(wanted) = outline.names.iter().position(|known| known == name) else { continue };
                let references =
                    outline.references.iter().filter(|reference| reference.name as usize == wanted);
                edges.extend(
                    references
                        .flat_map(|reference| self.edges_of(file, reference))
                        .filter(|edge| is_target(edge.to)),
                );
                for import in outline.imports.iter().filter(|import| import.name != name) {
                    let (Term::Member(_, last) | Term::Path(_, last) | Term::Name(_, last)) =
                        outline.term(import.target)
                    else {
                        continue;
                    };
                    if last as usize == wanted
                        && names.iter().all(|(known, _)| *known != import.name)
                        && matches!(self.evaluate(file, import.target, Space::Value), Value::Symbol(found) if is_target(found))
                    {
                        names.push((&import.name, file));
                    }
                }
            }
        }
        edges.sort_by_key(|edge| (edge.file, edge.line, edge.column));
        edges.dedup_by_key(|edge| (edge.file, edge.line, edge.column));
        edges
    }

    /// The definitions of a name and their callers, reading at most `max_files` files for each.
    pub fn locate(&self, name: &str, max_definitions: usize, max_files: usize) -> Vec<Located> {
        let mut definitions = self.definitions(name);
        definitions.dedup_by(|later, first| self.are_twins(*later, *first));
        let located = |id| {
            let mut callers = self.edges_to_from_nearest(id, max_files);
            callers.retain(|edge| edge.kind != EdgeKind::Imports && edge.from != Some(id));
            let is_test = |edge: &Edge| {
                edge.from.map_or(self.index.file(edge.file).is_test(), |from| self.is_test(from))
            };
            callers.sort_by_key(|edge| (edge.guess, is_test(edge), edge.file, edge.from));
            callers.dedup_by_key(|edge| (edge.file, edge.from));
            Located { id, definition: self.describe(id), callers }
        };
        definitions.into_iter().take(max_definitions).map(located).collect()
    }

    pub fn link(&self, edge: &Edge) -> Link {
        let name = |id| self.shown_name(id);
        Link {
            file_path: shown(self.path(edge.file)),
            line: edge.line,
            column: edge.column + 1,
            from_symbol: edge.from.map(name),
            kind: edge.kind,
            to_symbol: name(edge.to),
            to_file_path: shown(self.path(edge.to.file)),
            to_line: self.symbol(edge.to).line,
            guess: edge.guess,
        }
    }

    fn edges_of(&self, file: FileId, reference: &Reference) -> Vec<Edge> {
        let edge = |to, guess| Edge {
            file,
            line: reference.line,
            column: reference.column,
            from: reference.from.map(|index| SymbolId { file, index }),
            to,
            kind: self.relation(file, reference, to),
            guess,
        };
        match self.meaning(file, reference) {
            Meaning::Sure(to) => vec![edge(to, false)],
            Meaning::Unsure(candidates) => candidates.into_iter().map(|to| edge(to, true)).collect(),
            Meaning::Other => Vec::new(),
        }
    }

    /// C# and Swift list a base class and interfaces alike.
    fn relation(&self, file: FileId, reference: &Reference, to: SymbolId) -> EdgeKind {
        let is_from_class = || {
            reference
                .from
                .is_some_and(|index| self.symbol(SymbolId { file, index }).kind == SymbolKind::Class)
        };
        let implements = reference.kind == EdgeKind::Extends
            && matches!(self.family(file), Family::ByName(_))
            && self.symbol(to).kind == SymbolKind::Interface
            && is_from_class();
        if implements { EdgeKind::Implements } else { reference.kind }
    }
}
