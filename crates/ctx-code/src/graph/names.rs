//! What a name means at the top of a module.

use ctx_syntax::{ModuleIndex, Symbol, SymbolKind, Term};

use super::evaluate::{Space, Value};
use super::foreign::is_standard_macro;
use super::paths::folder_of;
use super::{Family, Graph, SymbolId};
use crate::index::FileId;

impl<'a> Graph<'a> {
    /// What a term that is one name means. `None` if nothing in scope has that name.
    pub(super) fn bare_name(&self, file: FileId, term: Term, space: Space) -> Option<Value<'a>> {
        let outline = self.outline(file);
        let (innermost, name) = match term {
            Term::Name(module, name) => return self.free_name(file, module, outline.name(name), space),
            Term::Within(index, name) if self.family(file) == Family::Python => {
                return Some(self.requested_fixture(SymbolId { file, index }, outline.name(name)));
            }
            Term::Within(symbol, name) => (symbol, outline.name(name)),
            _ => return None,
        };
        let around = std::iter::successors(Some(innermost), |index| outline.symbols[*index as usize].parent);
        let member = around.map(|index| SymbolId { file, index }).find_map(|id| {
            let class = if self.symbol(id).kind.is_type() { id } else { self.owner(id)? };
            // A constructor has the name of its class.
            if self.symbol(class).name == name {
                Some(Value::Symbol(class))
            } else {
                self.type_member(class, name, space)
            }
        });
        member.or_else(|| self.free_name(file, 0, name, space))
    }

    /// A name that no function around it defines. `None` if nothing in scope has it.
    pub(super) fn free_name(
        &self,
        file: FileId,
        module: ModuleIndex,
        name: &'a str,
        space: Space,
    ) -> Option<Value<'a>> {
        match self.family(file) {
            Family::Rust => self.exported(file, module, name, space).or_else(|| self.rust_crate(name)),
            Family::Python => self.exported(file, module, name, space),
            // `export * from` brings nothing into scope.
            Family::Script => self.declared(file, module, name, space),
            Family::Go => self
                .go_import(file, name)
                .or_else(|| self.in_package(folder_of(self.path(file)), name, Some(file)))
                .or_else(|| self.through_globs(file, module, name, space)),
            Family::ByName(_) => {
                self.defined_in(file, module, name, space).or_else(|| self.anywhere(file, name, space))
            }
        }
    }

    /// A name as other modules see it.
    pub(super) fn exported(
        &self,
        file: FileId,
        module: ModuleIndex,
        name: &'a str,
        space: Space,
    ) -> Option<Value<'a>> {
        self.declared(file, module, name, space).or_else(|| self.through_globs(file, module, name, space))
    }

    /// A name that the module itself spells out.
    fn declared(&self, file: FileId, module: ModuleIndex, name: &'a str, space: Space) -> Option<Value<'a>> {
        self.names.get((file, module, name, space), || {
            let has_modules = space == Space::Type && self.family(file) == Family::Rust;
            self.defined_in(file, module, name, space)
                .or_else(|| has_modules.then(|| self.rust_module(file, module, name)).flatten())
                .or_else(|| self.imported_as(file, module, name, space))
        })
    }

    fn defined_in(&self, file: FileId, module: ModuleIndex, name: &str, space: Space) -> Option<Value<'a>> {
        let mut found = self.named(name, [file]);
        found.retain(|id| is_top_level(self.symbol(*id)) && self.symbol(*id).module == module);
        if space == Space::Type && self.family(file) == Family::Rust {
            found.retain(|id| self.symbol(*id).kind.is_type());
        }
        found.retain(|id| !is_macro(self.symbol(*id)));
        self.choose(found, space)
    }

    /// Picks among the definitions of one name in one scope.
    pub(super) fn choose(&self, mut found: Vec<SymbolId>, space: Space) -> Option<Value<'a>> {
        let suits = |id: &SymbolId| match self.symbol(*id).kind {
            SymbolKind::Class => true,
            kind => kind.is_type() == (space == Space::Type),
        };
        if found.iter().any(suits) {
            found.retain(suits);
        }
        match self.family(found.first()?.file) {
            // A body says more than a prototype.
            Family::ByName(_) => found.sort_by_key(|id| self.symbol(*id).line == self.symbol(*id).end_line),
            // Overloads, and variants for other platforms, are one thing to their callers.
            Family::Python if self.symbol(found[0]).kind == SymbolKind::Function => {
                drop(found.drain(..found.len() - 1))
            }
            _ => found.dedup_by(|later, first| self.are_twins(*later, *first)),
        }
        Value::of(found)
    }

    fn imported_as(&self, file: FileId, module: ModuleIndex, name: &str, space: Space) -> Option<Value<'a>> {
        let imports = self.outline(file).imports.iter();
        let mut targets: Vec<_> = imports
            .filter(|import| import.name == name && import.module == module && !import.local)
            .map(|import| self.evaluate(file, import.target, space))
            .collect();
        let best =
            targets.iter().position(|target| target.is_known() && !matches!(target, Value::Foreign(_)));
        let best = best.or_else(|| targets.iter().position(Value::is_known));
        best.map(|index| targets.swap_remove(index))
    }

    fn through_globs(
        &self,
        file: FileId,
        module: ModuleIndex,
        name: &'a str,
        space: Space,
    ) -> Option<Value<'a>> {
        if name == "default" && self.family(file) == Family::Script {
            return None;
        }
        let mut modules = vec![(file, module)];
        let mut next = 0;
        while let Some(&(file, module)) = modules.get(next) {
            next += 1;
            for glob in
                self.outline(file).imports.iter().filter(|glob| glob.name == "*" && glob.module == module)
            {
                let found = match self.evaluate(file, glob.target, Space::Type) {
                    Value::Module(file, module) if !modules.contains(&(file, module)) => {
                        modules.push((file, module));
                        self.declared(file, module, name, space)
                    }
                    Value::Folder(folder) => self.in_package(folder, name, None),
                    _ => None,
                };
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }

    /// A name at the top of any file of a Go package.
    pub(super) fn in_package(&self, folder: &str, name: &str, from: Option<FileId>) -> Option<Value<'a>> {
        let is_visible = |file: &FileId| {
            let sees_tests = from.is_some_and(|from| self.path(from).ends_with("_test.go"));
            self.family(*file) == Family::Go
                && folder_of(self.path(*file)) == folder
                && (sees_tests || !self.path(*file).ends_with("_test.go"))
                && from.is_none_or(|from| self.go_package_name(from) == self.go_package_name(*file))
        };
        let mut found = self.named(name, self.index.files_defining(name).into_iter().filter(is_visible));
        found.retain(|id| is_top_level(self.symbol(*id)));
        found.sort_by_key(|id| Some(id.file) != from);
        self.choose(found, Space::Value)
    }

    /// `macro_rules!` is in scope by its place in the crate, not by a path.
    pub(super) fn rust_macro(&self, file: FileId, name: &str) -> Option<Value<'a>> {
        let mut found = self.named(name, self.definers(name, file));
        found.retain(|id| is_macro(self.symbol(*id)) && !self.symbol(*id).local);
        if found.iter().any(|id| id.file == file) || is_standard_macro(name) {
            found.retain(|id| id.file == file);
        }
        found.retain(|id| self.rust_root(id.file) == self.rust_root(file));
        self.choose(found, Space::Callee)
    }

    /// For languages whose imports are not followed: the nearest top-level definitions of the name.
    pub(super) fn anywhere(&self, file: FileId, name: &str, space: Space) -> Option<Value<'a>> {
        let import = self.outline(file).imports.iter().find(|import| import.name == name);
        let mut files = self.definers(name, file);
        // A Java package is a folder, which tells the library's `List` from the repository's.
        if let Some(import) = import.filter(|_| self.path(file).ends_with(".java")) {
            let package = import.source.replace('.', "/");
            files.retain(|file| self.path(*file).contains(&package));
        }
        let mut found = self.named(name, self.nearest(file, files));
        found.retain(|id| {
            let symbol = self.symbol(*id);
            is_top_level(symbol) || (!symbol.local && (symbol.kind.is_type() || import.is_some()))
        });
        self.choose(found, space)
    }
}

pub(super) fn is_top_level(symbol: &Symbol) -> bool {
    symbol.owner.is_none() && !symbol.local
}

pub(super) fn is_macro(symbol: &Symbol) -> bool {
    symbol.signature.starts_with("macro_rules")
}
