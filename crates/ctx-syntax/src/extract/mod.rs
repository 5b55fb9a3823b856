//! Turns what a query captured into an outline, the same way for every language.

mod declarations;
mod fixtures;
mod lists;
mod markup;
mod occurrences;
mod presentation;
mod references;
mod scopes;
mod statements;
mod terms;
mod tokens;

pub(crate) use occurrences::words;
pub use occurrences::{Occurrence, Setting};
use rustc_hash::FxHashMap;

use crate::query::{Capture, Declaration, Mark, PARTS, Part, Query, Shape};
use crate::tree::{NodeId, ROOT, Tree};
use crate::{Language, NameIndex, Outline, SymbolIndex, Term, TermIndex};
use scopes::{Binding, Scope};

/// A shape or declaration, with the parts that its pattern captured.
#[derive(Clone, Copy)]
struct Fact<T> {
    role: T,
    node: NodeId,
    /// The root is never a part, so it stands for none.
    parts: [NodeId; PARTS],
}

impl<T> Fact<T> {
    fn part(&self, part: Part) -> Option<NodeId> {
        Some(self.parts[part as usize]).filter(|node| *node != ROOT)
    }
}

/// What is known about one node.
#[derive(Clone, Copy, Default)]
struct Notes {
    marks: u32,
    /// The nearest scope around the node.
    scope: NodeId,
    shape: Option<u32>,
    term: Option<TermIndex>,
}

pub(crate) struct Extractor<'a> {
    pub outline: Outline,
    language: Language,
    query: &'static Query,
    tree: Tree<'a>,
    notes: Vec<Notes>,
    shapes: Vec<Fact<Shape>>,
    scopes: FxHashMap<NodeId, Scope>,
    /// In source order, for each scope and name.
    bindings: FxHashMap<(NodeId, &'a str), Vec<Binding>>,
    /// The outermost node of each symbol.
    extents: FxHashMap<NodeId, SymbolIndex>,
    /// What the parameters that name a fixture hold.
    injected: FxHashMap<NodeId, TermIndex>,
    name_indexes: FxHashMap<&'a str, NameIndex>,
    term_indexes: FxHashMap<Term, TermIndex>,
    /// How many terms are being worked out inside one another.
    depth: u32,
}

impl<'a> Extractor<'a> {
    pub fn run(language: Language, source: &'a str) -> Self {
        let query = Query::of(language);
        let tree = Tree::parse(language, source, &query.named_kinds);
        let mut extractor = Self {
            outline: Outline { partial: tree.partial, ..Outline::default() },
            language,
            query,
            notes: vec![Notes::default(); tree.nodes.len()],
            tree,
            shapes: Vec::new(),
            scopes: FxHashMap::default(),
            bindings: FxHashMap::default(),
            extents: FxHashMap::default(),
            injected: FxHashMap::default(),
            name_indexes: FxHashMap::default(),
            term_indexes: FxHashMap::default(),
            depth: 0,
        };
        extractor.intern(Term::Unknown);
        let declarations = extractor.capture();
        extractor.find_scopes(&declarations);
        extractor.declare(&declarations);
        if language == Language::Python {
            extractor.find_fixtures();
        }
        extractor.find_references();
        if language.is_component() {
            extractor.read_markup();
        }
        extractor.outline.references.sort_by_key(|reference| (reference.line, reference.column));
        extractor
    }

    /// Runs the query. Marks and shapes are noted on their nodes; declarations are returned in source order.
    fn capture(&mut self) -> Vec<Fact<Declaration>> {
        let mut declarations = Vec::new();
        let finished = self.query.run(&self.tree, |captures| {
            let parts = || {
                let mut parts = [ROOT; PARTS];
                for (capture, node) in captures {
                    if let Capture::Part(part) = capture {
                        parts[*part as usize] = *node;
                    }
                }
                parts
            };
            for &(capture, node) in captures {
                let notes = &mut self.notes[node as usize];
                match capture {
                    Capture::Mark(mark) => notes.marks |= 1 << mark as u32,
                    Capture::Shape(role) if notes.shape.is_none() => {
                        notes.shape = Some(self.shapes.len() as u32);
                        self.shapes.push(Fact { role, node, parts: parts() });
                    }
                    Capture::Declaration(role) => declarations.push(Fact { role, node, parts: parts() }),
                    Capture::Shape(_) | Capture::Part(_) => {}
                }
            }
        });
        self.outline.partial |= !finished;
        declarations.sort_by_key(|fact| fact.node);
        declarations
    }

    fn has(&self, node: NodeId, mark: Mark) -> bool {
        self.notes[node as usize].marks & (1 << mark as u32) != 0
    }

    fn mark(&mut self, node: NodeId, mark: Mark) {
        self.notes[node as usize].marks |= 1 << mark as u32;
    }

    fn shape(&self, node: NodeId) -> Option<Fact<Shape>> {
        self.notes[node as usize].shape.map(|index| self.shapes[index as usize])
    }

    fn is_identifier(&self, node: NodeId) -> bool {
        self.has(node, Mark::Identifier) || self.has(node, Mark::TypeName)
    }

    fn name(&mut self, text: &'a str) -> NameIndex {
        *self.name_indexes.entry(text).or_insert_with(|| {
            self.outline.names.push(text.to_owned());
            self.outline.names.len() as NameIndex - 1
        })
    }

    fn intern(&mut self, term: Term) -> TermIndex {
        *self.term_indexes.entry(term).or_insert_with(|| {
            self.outline.terms.push(term);
            self.outline.terms.len() as TermIndex - 1
        })
    }
}
