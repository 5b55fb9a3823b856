//! Symbols, fields, imports and local variables.

use super::scopes::{Binding, Meaning, Scope};
use super::terms::UNKNOWN;
use super::{Extractor, Fact};
use crate::query::{Declaration, Mark, Part};
use crate::tree::NodeId;
use crate::{Base, Field, Import, Language, Module, ModuleIndex, Symbol, SymbolIndex, SymbolKind, Term};

/// What needs a term, and so has to wait until every name is bound.
enum Pending {
    Symbol(SymbolIndex),
    Field(SymbolIndex),
    Import,
    Extension,
}

impl<'a> Extractor<'a> {
    pub(super) fn declare(&mut self, declarations: &[Fact<Declaration>]) {
        let pending: Vec<_> =
            declarations.iter().filter_map(|fact| Some((self.introduce(*fact)?, fact))).collect();
        self.bindings.values_mut().for_each(|bindings| bindings.sort_by_key(|binding| binding.from));
        for (pending, fact) in pending {
            match pending {
                Pending::Symbol(symbol) => self.complete_symbol(symbol, fact),
                Pending::Field(owner) => self.complete_field(owner, fact),
                Pending::Import => self.complete_import(fact),
                Pending::Extension => {
                    if let (Some(child), Some(parent)) = (fact.part(Part::Type), fact.part(Part::Contract)) {
                        let base = Base { child: self.term(child), parent: self.term(parent) };
                        self.outline.bases.push(base);
                    }
                }
            }
        }
    }

    fn introduce(&mut self, fact: Fact<Declaration>) -> Option<Pending> {
        let scope = self.scope_of(fact.node);
        let everywhere = |meaning| Binding { meaning, from: 0, hoisted: true, member: false };
        match fact.role {
            Declaration::Definition(kind) => return self.define(fact, kind),
            Declaration::Method => return self.define(fact, SymbolKind::Function),
            Declaration::Extension => {
                let (target, contract) = (fact.part(Part::Type)?, fact.part(Part::Contract));
                self.scopes.insert(fact.node, Scope::Extension { target, contract });
                return Some(Pending::Extension);
            }
            Declaration::Module => self.define_module(&fact, fact.part(Part::Name)?),
            Declaration::Field => {
                fact.part(Part::Name).into_iter().for_each(|name| self.mark(name, Mark::Claimed));
                return self.enclosing_type(fact.node).map(Pending::Field);
            }
            Declaration::Local => self.bind_pattern(fact.node, fact, false),
            Declaration::Hoisted => self.bind_pattern(fact.node, fact, true),
            Declaration::TypeParameter => {
                // A later bound, as in a `where` clause, does not replace the first one.
                let name = self.tree.text(fact.node);
                let is_bounded =
                    |binding: &Binding| matches!(binding.meaning, Meaning::TypeParameter(Some(_)));
                if !self.bindings.get(&(scope, name)).is_some_and(|known| known.iter().any(is_bounded)) {
                    self.bind(scope, name, everywhere(Meaning::TypeParameter(fact.part(Part::Type))));
                }
            }
            Declaration::Global => self.bind(scope, self.tree.text(fact.node), everywhere(Meaning::Global)),
            Declaration::ExportDefault => return Some(Pending::Import),
            Declaration::Import | Declaration::ImportAll | Declaration::ImportDefault => {
                let binder = fact.part(Part::Alias).or(fact.part(Part::Name));
                if let Some(binder) = binder.filter(|_| !matches!(self.scope(scope), Scope::Module { .. })) {
                    self.bind(scope, self.tree.text(binder), everywhere(Meaning::Import(fact)));
                }
                if let Some(alias) = fact.part(Part::Alias) {
                    self.mark(alias, Mark::Claimed);
                    self.mark(alias, Mark::Local);
                }
                if let Some(source) = fact.part(Part::Source) {
                    let names = (source..self.tree[source].after).chain(fact.part(Part::Name));
                    names.for_each(|node| self.mark(node, Mark::Claimed));
                }
                return Some(Pending::Import);
            }
        }
        None
    }

    fn define(&mut self, fact: Fact<Declaration>, mut kind: SymbolKind) -> Option<Pending> {
        let name_node = fact.part(Part::Name).filter(|name| !self.has(*name, Mark::Claimed))?;
        let name = self.tree.text(name_node);
        let scope_node = self.scope_of(fact.node);
        let scope = self.scope(scope_node);
        if name.is_empty()
            || name == "_"
            || self.has(name_node, Mark::Ignore)
            || self.is_global(scope_node, name)
        {
            return None;
        }
        if kind == SymbolKind::Variable && name.len() > 1 && !name.contains(char::is_lowercase) {
            kind = SymbolKind::Constant;
        }
        let hoisted = matches!(self.language.family(), Language::Python | Language::TypeScript);
        match (scope, kind) {
            (Scope::Block, SymbolKind::Variable) => {
                self.bind_pattern(name_node, fact, hoisted);
                return None;
            }
            (Scope::Type(owner), SymbolKind::Variable) => {
                self.bind_pattern(name_node, fact, false);
                self.mark(name_node, Mark::Claimed);
                return Some(Pending::Field(owner));
            }
            _ => {}
        }
        self.mark(name_node, Mark::Claimed);
        self.mark(name_node, Mark::Defined);

        let index = self.outline.symbols.len() as SymbolIndex;
        let look = self.present(&fact, name_node);
        let parent = self.enclosing_symbol(look.outer);
        let (module, in_tests) = self.module_of(fact.node);
        let (line, column) = self.tree.position(self.tree[name_node].start);
        self.outline.symbols.push(Symbol {
            name: name.to_owned(),
            kind,
            line,
            column,
            start_line: look.start_line,
            end_line: self.tree.last_line(look.outer).max(line),
            signature: look.signature,
            documentation: look.documentation,
            parent,
            container: None,
            owner: None,
            contract: None,
            value: UNKNOWN,
            module,
            local: scope == Scope::Block,
            test: look.test
                || in_tests
                || parent.is_some_and(|parent| self.outline.symbols[parent as usize].test),
        });
        self.extents.insert(look.outer, index);
        if kind.is_type() {
            self.scopes.insert(fact.node, Scope::Type(index));
        }
        let meaning = Meaning::Symbol(index);
        match scope {
            Scope::Block if fact.role != Declaration::Method => {
                self.bind(scope_node, name, Binding { meaning, from: 0, hoisted: true, member: false });
            }
            Scope::Type(_) if self.language == Language::Python => {
                let from = self.tree[fact.node].end;
                self.bind(scope_node, name, Binding { meaning, from, hoisted: false, member: true });
            }
            _ => {}
        }
        Some(Pending::Symbol(index))
    }

    fn define_module(&mut self, fact: &Fact<Declaration>, name: NodeId) {
        let (parent, in_tests) = self.module_of(fact.node);
        let inline = fact.part(Part::Body).is_some();
        self.mark(name, Mark::Claimed);
        self.name(self.tree.text(name));
        self.outline.modules.push(Module { name: self.tree.text(name).to_owned(), parent, inline });
        let index = self.outline.modules.len() as ModuleIndex;
        self.scopes
            .insert(fact.node, Scope::Module { index, test: in_tests || self.present(fact, name).test });
    }

    fn complete_symbol(&mut self, index: SymbolIndex, fact: &Fact<Declaration>) {
        let (kind, parent) =
            (self.outline.symbols[index as usize].kind, self.outline.symbols[index as usize].parent);
        let (written_owner, contract) = match self.scope(self.scope_of(fact.node)) {
            Scope::Extension { target, contract } => (Some(target), contract),
            _ => (fact.part(Part::Owner), None),
        };
        let holder = parent.map(|parent| (parent, &self.outline.symbols[parent as usize]));
        let (owner, container) = match (written_owner, holder, self.scope(self.scope_of(fact.node))) {
            (Some(node), ..) => {
                let container = self.head(node).map(|name| self.tree.text(name).to_owned());
                (Some(self.term(node)), container)
            }
            (None, Some((parent, symbol)), scope)
                if matches!(scope, Scope::Type(_))
                    || (scope != Scope::Block && fact.role == Declaration::Method) =>
            {
                let container = symbol.name.clone();
                (Some(self.intern(Term::Symbol(parent))), Some(container))
            }
            _ => ((fact.role == Declaration::Method).then_some(UNKNOWN), None),
        };
        let value = match fact.part(Part::Type) {
            Some(aliased) if kind.is_type() => self.term(aliased),
            _ => self.held(fact),
        };
        let contract = contract.map(|node| self.term(node));
        let symbol = &mut self.outline.symbols[index as usize];
        (symbol.owner, symbol.container, symbol.contract, symbol.value) = (owner, container, contract, value);
    }

    fn complete_field(&mut self, owner: SymbolIndex, fact: &Fact<Declaration>) {
        let name = fact.part(Part::Name).map_or("0", |name| self.tree.text(name));
        let field = Field { owner, name: self.name(name), value: self.held(fact) };
        self.outline.fields.push(field);
    }

    fn complete_import(&mut self, fact: &Fact<Declaration>) {
        let target = self.imported(fact);
        let binder = fact.part(Part::Alias).or(fact.part(Part::Name)).map(|node| self.tree.text(node));
        let name = match (fact.role, binder) {
            (Declaration::ImportAll, _) | (_, Some(".")) => "*",
            (Declaration::ExportDefault, _) => "default",
            (_, binder) => binder.unwrap_or_default(),
        };
        // The graph finds re-exports through the names that a file mentions.
        self.name(name);
        if fact.part(Part::Source).is_some() {
            let default = fact.part(Part::Alias).filter(|_| fact.role == Declaration::ImportDefault);
            if let Some(node) = fact.part(Part::Name).or(default) {
                self.notes[node as usize].term = Some(target);
                self.mark(node, Mark::Imports);
                self.mark(node, Mark::Referenced);
            }
        }
        self.outline.imports.push(Import {
            name: name.to_owned(),
            source: fact.part(Part::Source).map_or("", |source| self.unquoted(source)).to_owned(),
            target,
            line: self.tree.first_line(fact.node),
            module: self.module_of(fact.node).0,
            local: !matches!(self.scope(self.scope_of(fact.node)), Scope::Module { .. }),
        });
    }

    pub(super) fn enclosing_symbol(&self, node: NodeId) -> Option<SymbolIndex> {
        self.tree.ancestors(node).take(1000).find_map(|ancestor| self.extents.get(&ancestor).copied())
    }

    pub(super) fn enclosing_type(&self, node: NodeId) -> Option<SymbolIndex> {
        self.scopes_around(node).find_map(|scope| match self.scope(scope) {
            Scope::Type(symbol) => Some(symbol),
            _ => None,
        })
    }
}
