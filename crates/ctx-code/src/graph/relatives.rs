//! Definitions that stand or fall together: overloads, overrides and implementations.

use ctx_syntax::{Language, SymbolKind};

use super::evaluate::{Space, Value};
use super::names::is_macro;
use super::paths::folder_of;
use super::{Family, Graph, Symbol, SymbolId};

impl<'a> Graph<'a> {
    /// Whether two definitions are one thing to those who use them: overloads, variants for different platforms, a
    /// prototype and its body, the parts of a class.
    pub(super) fn are_twins(&self, one: SymbolId, other: SymbolId) -> bool {
        let (first, second) = (self.symbol(one), self.symbol(other));
        if one == other || first.name != second.name || first.container != second.container {
            return one == other;
        }
        let same_scope =
            one.file == other.file && first.module == second.module && first.parent == second.parent;
        let is_placed = |symbol: &Symbol| !symbol.local || (same_scope && symbol.parent.is_some());
        let are_free = is_placed(first)
            && is_placed(second)
            && first.owner != Some(0)
            && self.family(one.file) == self.family(other.file);
        let same_folder = folder_of(self.path(one.file)) == folder_of(self.path(other.file));
        are_free
            && match self.family(one.file) {
                Family::Rust => {
                    same_scope
                        && first.contract == second.contract
                        && first.kind == second.kind
                        && is_macro(first) == is_macro(second)
                }
                Family::Go => {
                    same_folder && self.go_package_name(one.file) == self.go_package_name(other.file)
                }
                Family::ByName(Some(Language::C)) => {
                    same_scope
                        || ![first, second].iter().any(|symbol| {
                            symbol.container.is_none() && symbol.signature.starts_with("static ")
                        })
                }
                Family::ByName(Some(Language::Ruby | Language::Swift | Language::CSharp)) => {
                    same_scope || same_folder
                }
                _ => same_scope,
            }
    }

    /// The symbol and its twins.
    pub(super) fn twins(&self, id: SymbolId) -> Vec<SymbolId> {
        let name = &self.symbol(id).name;
        let files = match self.family(id.file) {
            Family::Go | Family::ByName(_) => self.definers(name, id.file),
            _ => vec![id.file],
        };
        self.named(name, files).into_iter().filter(|other| self.are_twins(id, *other)).collect()
    }

    /// The methods that this one overrides or implements.
    pub fn overridden_by(&self, method: SymbolId) -> Vec<SymbolId> {
        self.namesakes(method).into_iter().filter(|other| self.overrides(method, *other)).collect()
    }

    /// The methods that override or implement this one.
    pub fn overriding(&self, method: SymbolId) -> Vec<SymbolId> {
        self.namesakes(method).into_iter().filter(|other| self.overrides(*other, method)).collect()
    }

    fn namesakes(&self, method: SymbolId) -> Vec<SymbolId> {
        let symbol = self.symbol(method);
        if symbol.owner.is_none() {
            return Vec::new();
        }
        let files = self.definers(&symbol.name, method.file);
        self.searches.update(|searches| searches + files.len());
        let mut found = self.named(&symbol.name, files);
        found.retain(|other| *other != method && self.symbol(*other).owner.is_some());
        found
    }

    pub(super) fn overrides(&self, lower: SymbolId, upper: SymbolId) -> bool {
        let Some(base) = self.owner(upper) else { return false };
        match self.family(lower.file) {
            Family::Rust => {
                let contract = self.symbol(lower).contract.map(|contract| self.type_of(lower.file, contract));
                contract == Some(Value::Object(base))
            }
            Family::Go => self.owner(lower).is_some_and(|class| class != base && self.satisfies(class, base)),
            _ => self.owner(lower).is_some_and(|class| class != base && self.inherits(class, base)),
        }
    }

    pub(super) fn inherits(&self, class: SymbolId, ancestor: SymbolId) -> bool {
        self.lineage(class).into_iter().any(|known| self.are_twins(known, ancestor))
    }

    /// A type and all that it inherits from in the repository.
    pub(super) fn lineage(&self, class: SymbolId) -> Vec<SymbolId> {
        let mut lineage = vec![class];
        let mut next = 0;
        while let Some(&class) = lineage.get(next) {
            next += 1;
            for base in self.bases(class) {
                if let Value::Object(base) = base
                    && !lineage.contains(&base)
                {
                    lineage.push(base);
                }
            }
        }
        lineage
    }

    /// A Go type implements an interface by having its methods. Only their names are compared.
    fn satisfies(&self, class: SymbolId, interface: SymbolId) -> bool {
        let methods = |part: SymbolId| {
            self.symbols_in(part.file).filter(move |(_, method)| method.parent == Some(part.index))
        };
        self.symbol(interface).kind == SymbolKind::Interface
            && self.lineage(interface).into_iter().flat_map(methods).all(|(_, method)| {
                matches!(
                    self.type_member(class, &method.name, Space::Callee),
                    Some(Value::Symbol(_) | Value::Among(_))
                )
            })
    }
}
