//! Which declaration a name means, as far as one file can tell.

use super::{Extractor, Fact};
use crate::query::{Declaration, Mark, Part, Shape};
use crate::tree::{NodeId, ROOT};
use crate::{Language, ModuleIndex, SymbolIndex, SymbolKind};

/// Names in scopes nested deeper than this are looked up at the top of the file.
const MAX_NESTING: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// The file, or a module in it.
    Module {
        index: ModuleIndex,
        test: bool,
    },
    Type(SymbolIndex),
    Extension {
        target: NodeId,
        contract: Option<NodeId>,
    },
    Block,
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub meaning: Meaning,
    /// The byte from which it is visible.
    pub from: u32,
    /// Visible before that too, when nothing else is.
    pub hoisted: bool,
    /// A member of a type is not visible inside that type's methods.
    pub member: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Symbol(SymbolIndex),
    Import(Fact<Declaration>),
    Variable { fact: Fact<Declaration>, pattern: NodeId, name: NodeId },
    TypeParameter(Option<NodeId>),
    Global,
}

impl<'a> Extractor<'a> {
    /// Notes each node's scope, and lets what is inside an import statement know that it is.
    pub(super) fn find_scopes(&mut self, declarations: &[Fact<Declaration>]) {
        for fact in declarations {
            match fact.role {
                Declaration::Definition(SymbolKind::Variable | SymbolKind::Constant) => {}
                Declaration::Definition(_)
                | Declaration::Method
                | Declaration::Extension
                | Declaration::Module => {
                    self.mark(fact.node, Mark::Scope);
                }
                _ => {}
            }
        }
        self.scopes.insert(ROOT, Scope::Module { index: 0, test: false });
        for node in 1..self.tree.nodes.len() {
            let parent = self.tree.nodes[node].parent;
            let opens = self.has(parent, Mark::Scope) && !self.has(parent, Mark::Open);
            self.notes[node].scope = if opens { parent } else { self.scope_of(parent) };
            if self.has(parent, Mark::Imports) {
                self.mark(node as NodeId, Mark::Imports);
            }
        }
    }

    pub(super) fn scope_of(&self, node: NodeId) -> NodeId {
        self.notes[node as usize].scope
    }

    pub(super) fn scope(&self, scope: NodeId) -> Scope {
        self.scopes.get(&scope).copied().unwrap_or(Scope::Block)
    }

    /// From the innermost scope around a node out to the file.
    pub(super) fn scopes_around(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let outer = |scope: &NodeId| (*scope != ROOT).then(|| self.scope_of(*scope));
        std::iter::successors(Some(self.scope_of(node)), outer).take(MAX_NESTING)
    }

    /// The module around a node, and whether it holds tests.
    pub(super) fn module_of(&self, node: NodeId) -> (ModuleIndex, bool) {
        let module = |scope| match self.scope(scope) {
            Scope::Module { index, test } => Some((index, test)),
            _ => None,
        };
        if self.outline.modules.is_empty() { None } else { self.scopes_around(node).find_map(module) }
            .unwrap_or_default()
    }

    pub(super) fn bind(&mut self, scope: NodeId, name: &'a str, binding: Binding) {
        self.bindings.entry((scope, name)).or_default().push(binding);
    }

    pub(super) fn is_global(&self, scope: NodeId, name: &'a str) -> bool {
        let first = self.bindings.get(&(scope, name)).and_then(|bindings| bindings.first());
        first.is_some_and(|binding| matches!(binding.meaning, Meaning::Global))
    }

    /// Binds every name in a pattern, such as `x`, `Some(x)` or `{ a, b: [c] }`.
    pub(super) fn bind_pattern(&mut self, pattern: NodeId, fact: Fact<Declaration>, hoisted: bool) {
        let given =
            [Part::Type, Part::Value, Part::Each, Part::After].into_iter().filter_map(|part| fact.part(part));
        let from = given.chain([fact.node]).map(|node| self.tree[node].end).max().unwrap_or_default();
        let mut node = pattern;
        while node < self.tree[pattern].after {
            let is_place = self
                .shape(node)
                .is_some_and(|shape| !matches!(shape.role, Shape::Same | Shape::Unwrap | Shape::Pair));
            if is_place || self.has(node, Mark::Expression) {
                node = self.tree[node].after;
                continue;
            }
            let (name, scope) = (self.tree.text(node), self.scope_of(node));
            // In a Rust pattern, a capital letter is the sign of a constant or a variant.
            let is_constant = self.language == Language::Rust && name.starts_with(char::is_uppercase);
            if self.has(node, Mark::Identifier)
                && !(self.has(node, Mark::Claimed) || self.has(node, Mark::Ignore) || is_constant)
                && !self.is_global(scope, name)
            {
                let meaning = Meaning::Variable { fact, pattern, name: node };
                let member = matches!(self.scopes.get(&scope), Some(Scope::Type(_)));
                self.bind(scope, name, Binding { meaning, from, hoisted, member });
                self.mark(node, Mark::Claimed);
                self.mark(node, Mark::Local);
            }
            node += 1;
        }
    }

    /// The declaration of an identifier. Definitions and imports at the top of a module are left to the graph.
    pub(super) fn look_up(&self, node: NodeId) -> Option<Meaning> {
        let (name, offset, innermost) = (self.tree.text(node), self.tree[node].start, self.scope_of(node));
        let wants_type = self.has(node, Mark::TypeName);
        for scope in self.scopes_around(node) {
            let Some(bindings) = self.bindings.get(&(scope, name)) else { continue };
            let fits = |binding: &&Binding| {
                let is_value = match binding.meaning {
                    Meaning::Variable { .. } => true,
                    Meaning::Symbol(symbol) => !self.outline.symbols[symbol as usize].kind.is_type(),
                    _ => false,
                };
                // In the type `P.Row`, no variable or type parameter `P` hides the namespace.
                let is_namespace = || self.tree.kind(self.tree[node].parent) == "nested_type_identifier";
                let is_hider = is_value || matches!(binding.meaning, Meaning::TypeParameter(_));
                !((wants_type && is_value) || (is_hider && is_namespace()))
                    && (!binding.member || scope == innermost)
            };
            let (before, after) =
                bindings.split_at(bindings.partition_point(|binding| binding.from <= offset));
            let latest = before.iter().rev().take(MAX_NESTING).find(fits);
            let hoisted = || after.iter().take(MAX_NESTING).filter(fits).find(|binding| binding.hoisted);
            match latest.or_else(hoisted).map(|binding| binding.meaning) {
                None | Some(Meaning::Global) => {}
                found => return found,
            }
        }
        None
    }
}
