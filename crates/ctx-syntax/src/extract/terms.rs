//! Expressions and types, cut down to terms.

use super::scopes::{Meaning, Scope};
use super::{Extractor, Fact};
use crate::query::{Declaration, Mark, Part, Shape};
use crate::tree::NodeId;
use crate::{SymbolIndex, Term, TermIndex};

pub(super) const UNKNOWN: TermIndex = 0;
/// Keeps the stack small on a chain of thousands of calls.
const MAX_DEPTH: u32 = 64;

impl<'a> Extractor<'a> {
    pub(super) fn term(&mut self, node: NodeId) -> TermIndex {
        if let Some(known) = self.notes[node as usize].term {
            return known;
        }
        if self.depth == MAX_DEPTH {
            return UNKNOWN;
        }
        // A variable that is defined by itself meets this and ends the cycle.
        self.notes[node as usize].term = Some(UNKNOWN);
        self.depth += 1;
        let term = match self.shape(node) {
            Some(shape) if shape.role != Shape::Call || !self.is_special_call(&shape) => {
                self.compound(&shape)
            }
            _ => self.leaf(node),
        };
        self.depth -= 1;
        *self.notes[node as usize].term.insert(term.unwrap_or(UNKNOWN))
    }

    /// `super()`, `vec![]` and a bare word that Ruby calls: their value does not come from their parts.
    fn is_special_call(&self, call: &Fact<Shape>) -> bool {
        self.has(call.node, Mark::Super)
            || self.has(call.node, Mark::Literal)
            || self.is_identifier(call.node)
    }

    fn compound(&mut self, shape: &Fact<Shape>) -> Option<TermIndex> {
        Some(match shape.role {
            Shape::Member | Shape::Path => self.named(shape)?,
            Shape::Call if shape.part(Part::Name).is_some() => {
                let callee = self.named(shape)?;
                self.wrap(Term::Call, callee)
            }
            Shape::Call => self.wrap_part(Term::Call, shape, Part::Inner)?,
            Shape::New | Shape::Instance => self.wrap_part(Term::Instance, shape, Part::Type)?,
            Shape::Element => self.wrap_part(Term::Element, shape, Part::Inner)?,
            Shape::Unwrap => self.wrap_part(Term::Unwrap, shape, Part::Inner)?,
            Shape::Same => self.term(shape.part(Part::Inner)?),
            Shape::List => {
                let element = self.term(shape.part(Part::Inner)?);
                self.intern(Term::List(element))
            }
            Shape::Generic => {
                let listed =
                    shape.part(Part::Arguments).into_iter().flat_map(|list| self.tree.children(list));
                let arguments: Vec<_> = listed
                    .chain(shape.part(Part::Argument))
                    .filter(|node| self.tree[*node].named && !self.has(*node, Mark::Ignore))
                    .take(2)
                    .collect();
                let base = self.term(shape.part(Part::Inner)?);
                arguments.into_iter().fold(base, |applied, argument| {
                    let argument = self.term(argument);
                    self.intern(Term::Generic(applied, argument))
                })
            }
            Shape::Pair => {
                let pair =
                    Term::Pair(self.term(shape.part(Part::Inner)?), self.term(shape.part(Part::Argument)?));
                self.intern(pair)
            }
            Shape::Prefixed => return None,
        })
    }

    /// The term that ends in the `@name` of a shape.
    pub(super) fn named(&mut self, shape: &Fact<Shape>) -> Option<TermIndex> {
        let name = shape.part(Part::Name)?;
        let Some(object) = shape.part(Part::Object) else { return Some(self.term(name)) };
        let (object, name) = (self.term(object), self.name(self.tree.text(name)));
        Some(self.intern(if shape.role == Shape::Path {
            Term::Path(object, name)
        } else {
            Term::Member(object, name)
        }))
    }

    fn leaf(&mut self, node: NodeId) -> Option<TermIndex> {
        let text = self.tree.text(node);
        if let Some(prefix) = self.prefix(node) {
            let (prefix, name) = (self.term(prefix), self.name(text));
            return Some(if text == "self" { prefix } else { self.intern(Term::Path(prefix, name)) });
        }
        if self.has(node, Mark::Root) {
            return Some(self.free_name(node));
        }
        if self.has(node, Mark::ThisType) {
            return self.this_type(node);
        }
        if self.has(node, Mark::This) || self.has(node, Mark::Super) {
            let wrapper = if self.has(node, Mark::This) { Term::Instance } else { Term::Super };
            let this = self.this_type(node)?;
            return Some(self.wrap(wrapper, this));
        }
        if self.has(node, Mark::Literal) {
            return Some(self.intern(Term::Builtin));
        }
        if !self.is_identifier(node) {
            return None;
        }
        Some(match self.look_up(node) {
            None | Some(Meaning::Global) => self.free_name(node),
            Some(Meaning::Symbol(symbol)) => self.intern(Term::Symbol(symbol)),
            Some(Meaning::Import(fact)) => self.imported(&fact),
            Some(Meaning::TypeParameter(bound)) => {
                self.mark(node, Mark::Local);
                self.term(bound?)
            }
            Some(Meaning::Variable { fact, pattern, name }) => {
                self.mark(node, Mark::Local);
                let whole = match self.held(&fact) {
                    UNKNOWN => self.injected.get(&name).copied().unwrap_or(UNKNOWN),
                    written => written,
                };
                self.part_of(whole, pattern, name)?
            }
        })
    }

    /// What a name in a pattern gets when the pattern is matched against `value`.
    fn part_of(&mut self, mut value: TermIndex, mut pattern: NodeId, name: NodeId) -> Option<TermIndex> {
        while pattern != name {
            let shape = self.shape(pattern)?;
            let holds_name =
                |part| shape.part(part).filter(|node| (*node..self.tree[*node].after).contains(&name));
            let (first, second) = (holds_name(Part::Inner), holds_name(Part::Argument));
            pattern = first.or(second)?;
            value = match shape.role {
                Shape::Unwrap => {
                    let wrapped = shape.part(Part::Object).map_or(value, |variant| self.term(variant));
                    self.wrap(Term::Unwrap, wrapped)
                }
                Shape::Pair if value != UNKNOWN => self.intern(Term::Nth(value, u8::from(first.is_none()))),
                _ => value,
            };
        }
        Some(value)
    }

    fn free_name(&mut self, node: NodeId) -> TermIndex {
        let name = self.name(self.tree.text(node));
        // The `Cart` of `Cart::total() {…}` cannot be looked up in the type that it is there to name.
        let position = self.tree.position(self.tree[node].start);
        let after_name = |index: &SymbolIndex| {
            let symbol = &self.outline.symbols[*index as usize];
            symbol.parent.is_some() || (symbol.line, symbol.column) < position
        };
        match self
            .language
            .has_implicit_members()
            .then(|| self.enclosing_symbol(node))
            .flatten()
            .filter(after_name)
        {
            Some(symbol) => self.intern(Term::Within(symbol, name)),
            None => self.intern(Term::Name(self.module_of(node).0, name)),
        }
    }

    /// The `a` of `use a::{b, c::d}`, for `b` and `c`.
    fn prefix(&self, node: NodeId) -> Option<NodeId> {
        let statement = self.tree.ancestors(node).take_while(|ancestor| self.has(*ancestor, Mark::Imports));
        let list =
            statement.filter_map(|ancestor| self.shape(ancestor)).find(|shape| shape.role == Shape::Prefixed);
        list?.part(Part::Object)
    }

    fn this_type(&mut self, node: NodeId) -> Option<TermIndex> {
        let mut scopes = self.scopes_around(node).map(|scope| self.scope(scope));
        let found = scopes.find(|scope| *scope != Scope::Block);
        drop(scopes);
        match found? {
            Scope::Type(symbol) => Some(self.intern(Term::Symbol(symbol))),
            Scope::Extension { target, .. } => Some(self.term(target)),
            // A method of an object literal, or one that is written outside its class.
            _ => self.outline.symbols[self.enclosing_symbol(node)? as usize].owner,
        }
    }

    /// What a variable or field holds, or a function returns. A written type counts for more than a value.
    pub(super) fn held(&mut self, fact: &Fact<Declaration>) -> TermIndex {
        let typed = self.wrap_part(Term::Instance, fact, Part::Type).filter(|term| *term != UNKNOWN);
        typed
            .or_else(|| fact.part(Part::Value).map(|value| self.term(value)))
            .or_else(|| self.wrap_part(Term::Element, fact, Part::Each))
            .unwrap_or(UNKNOWN)
    }

    pub(super) fn imported(&mut self, fact: &Fact<Declaration>) -> TermIndex {
        let Some(source) = fact.part(Part::Source) else {
            return fact.part(Part::Value).map_or(UNKNOWN, |path| self.term(path));
        };
        let source = self.name(self.unquoted(source));
        let module = self.intern(Term::Source(source));
        let name = match fact.part(Part::Name) {
            Some(name) => self.name(self.tree.text(name)),
            None if fact.role == Declaration::ImportDefault => self.name("default"),
            None => return module,
        };
        self.intern(Term::Member(module, name))
    }

    pub(super) fn unquoted(&self, node: NodeId) -> &'a str {
        self.tree.text(node).trim_matches(['"', '\'', '`', '<', '>'])
    }

    pub(super) fn wrap(&mut self, wrapper: fn(TermIndex) -> Term, inner: TermIndex) -> TermIndex {
        if inner == UNKNOWN { UNKNOWN } else { self.intern(wrapper(inner)) }
    }

    fn wrap_part<T>(
        &mut self,
        wrapper: fn(TermIndex) -> Term,
        fact: &Fact<T>,
        part: Part,
    ) -> Option<TermIndex> {
        let inner = self.term(fact.part(part)?);
        Some(self.wrap(wrapper, inner))
    }

    /// The name that an expression or type is known by: `c` in `a.b.c<T>`.
    pub(super) fn head(&self, mut node: NodeId) -> Option<NodeId> {
        while let Some(shape) = self.shape(node) {
            match shape.role {
                Shape::Member | Shape::Path => return shape.part(Part::Name),
                Shape::Same | Shape::Generic => node = shape.part(Part::Inner)?,
                _ => return None,
            }
        }
        self.is_identifier(node).then_some(node)
    }
}
