//! The names that the definition uses, which its new module must have and its old one may no longer need.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use ctx_syntax::anatomy::{Condition, Form, Item, List, Taken};

use super::Mover;
use super::definition::export;
use super::imports::Import;
use crate::graph::evaluate::{Space, Value};
use crate::graph::names::is_top_level;
use crate::graph::paths::name_of;
use crate::graph::{SymbolId, shown};

impl Mover<'_, '_> {
    /// In the order of the old module's imports, and then by name.
    pub(super) fn needed_names(&self) -> Vec<String> {
        let is_for_types = |name: &str| self.guard_of(name).is_some();
        let uses = self
            .inner_uses()
            .filter(|found| !found.is_quoted || is_for_types(&found.name) || self.is_in_type_string(found));
        let mut names = BTreeSet::from_iter(uses.map(|found| found.name.as_str()));
        // JSX may be compiled to calls of `React`.
        names.extend(self.has_markup().then_some("React"));
        let guards = Vec::from_iter(names.iter().filter_map(|name| self.guard_of(name)));
        names.extend(guards.into_iter().filter_map(|test| test.split('.').next()));
        names.remove(self.name);
        let mut names = Vec::from_iter(names.into_iter().map(str::to_owned));
        names.sort_by_key(|name| {
            self.home.bindings().position(|(_, item)| item.given == *name).unwrap_or(usize::MAX)
        });
        names
    }

    /// The test of `TYPE_CHECKING` under which the old module imports or defines a name.
    fn guard_of(&self, name: &str) -> Option<&str> {
        let home = &self.home;
        let imported =
            home.bindings().filter(|(_, item)| item.given == name).find_map(|(list, _)| {
                match &list.setting {
                    Condition::Checking(test) => Some(&home.text[test.clone()]),
                    _ => None,
                }
            });
        let defined = || {
            let (test, _) =
                home.text[home.definitions(name).next()?.code..].strip_prefix("if ")?.split_once(':')?;
            (test.ends_with("TYPE_CHECKING") && !test.contains(' ')).then_some(test)
        };
        imported.or_else(defined)
    }

    /// Whether one branch of an `if` or `try` is all that gives the old module this name.
    fn is_conditional(&self, name: &str) -> bool {
        let home = &self.home;
        let is_branching =
            |code: usize| ["if ", "try:"].iter().any(|start| home.text[code..].starts_with(start));
        let symbols = self
            .graph
            .symbols_in(self.id.file)
            .filter(|(_, symbol)| symbol.name == name && is_top_level(symbol));
        let imports = Vec::from_iter(home.bindings().filter(|(_, item)| item.given == name));
        symbols.count() + imports.len() == 1
            && home.definitions(name).all(|statement| is_branching(statement.code))
            && imports.iter().all(|(list, _)| list.setting != Condition::Always)
    }

    pub(super) fn bring_needs(&mut self) -> Result<()> {
        let futures = Vec::from_iter(self.home.bindings().filter(|(_, item)| item.source == "__future__"));
        for (list, item) in futures {
            if self.target.bindings().all(|(_, known)| known.given != item.given) {
                self.target.add_import(None, Import::like(list, item, item.source.clone()));
            }
        }
        for name in self.needed_names() {
            let imports = self.home.bindings().filter(|(_, item)| item.given == name);
            let imports = Vec::from_iter(imports.map(|(list, item)| (list.clone(), item.clone())));
            let is_optional = imports.iter().any(|(list, _)| list.setting == Condition::Sometimes);
            if is_optional || self.home.definitions(&name).next().is_some() {
                self.import_from_home(&name)?;
            } else if imports.is_empty() {
                self.bring_unlisted(&name)?;
            } else {
                imports.iter().try_for_each(|(list, item)| self.carry_import(list, item))?;
            }
        }
        Ok(())
    }

    fn import_from_home(&mut self, name: &str) -> Result<()> {
        let is_variable = self.home.anatomy.uses.iter().any(|found| found.name == name && found.is_assigned);
        let is_written = self.inner_uses().any(|found| found.name == name && found.is_assigned);
        // Only an ES module's importers see a new value.
        let is_live = !self.is_python && !self.home.style.is_common;
        ensure!(
            !is_written && (!is_variable || is_live),
            "it shares the variable `{name}`, which is assigned to, with its module"
        );
        let is_type = !self.is_python
            && self.inner_uses().filter(|found| found.name == name).all(|found| found.is_type);
        let source = self.specifiers.spell(&self.target, &self.home.path, None)?;
        let mut import = Import::named(name, source, self.target.style.import_form(), is_type);
        if self.is_conditional(name) {
            let problem = || format!("it needs `{name}`, which its module has only under a condition");
            import.guard = Some(self.guard_of(name).with_context(problem)?.to_owned());
        }
        export(&mut self.home, name);
        self.give_target(import)
    }

    fn carry_import(&mut self, list: &List, item: &Item) -> Result<()> {
        let resolved = self.specifiers.resolve(&self.home.path, &item.source);
        let whole = self.specifiers.whole_module(&self.home.path, item);
        ensure!(
            whole.as_ref() != Some(&self.target.path),
            "it uses that file as the module `{}`",
            item.given
        );
        let is_defined_there = self.target.definitions(&item.given).next().is_some();
        let is_from_there = resolved.as_ref() == Some(&self.target.path) && whole.is_none();
        let origin = self.origin(&self.home.path, &item.given);
        if is_defined_there && origin.is_some() && origin == self.origin(&self.target.path, &item.given) {
            return Ok(());
        }
        if is_from_there
            && self.target.bindings().any(|(_, known)| known.given == item.given && !item.is_aliased)
        {
            return Ok(());
        }
        ensure!(
            !is_from_there || !item.is_aliased,
            "it knows a definition of that file by another name, `{}`",
            item.given
        );
        let mut import =
            Import::like(list, item, self.specifiers.carry(&self.home, &self.target, &item.source)?);
        if let Condition::Checking(test) = &list.setting {
            import.guard = Some(self.home.text[test.clone()].to_owned());
        }
        self.give_target(import)
    }

    /// A name that is built in, or comes from `import *`.
    fn bring_unlisted(&mut self, name: &str) -> Result<()> {
        let stars = self.home.bindings().filter(|(_, item)| item.taken == Taken::All);
        let stars = Vec::from_iter(stars.map(|(list, item)| (list.clone(), item.clone())));
        let mut is_brought = false;
        for (list, star) in &stars {
            let module = self.specifiers.resolve(&self.home.path, &star.source);
            let has_it = |path: &String| self.exports(path, name);
            if module.as_ref().is_some_and(|module| *module == self.target.path && has_it(module)) {
                return Ok(());
            }
            let source = self.specifiers.carry(&self.home, &self.target, &star.source)?;
            match module {
                Some(module) if has_it(&module) => {
                    return self.give_target(Import::named(name, source, Form::Import, false));
                }
                Some(_) => {}
                // What a library's `*` brings is not known.
                None if self
                    .target
                    .bindings()
                    .any(|(_, item)| item.taken == Taken::All && item.source == source) => {}
                None => {
                    self.target.add_import(None, Import::like(list, star, source));
                    is_brought = true;
                }
            }
        }
        let is_bound = self.target.definitions(name).next().is_some()
            || self.target.bindings().any(|(_, item)| item.given == name);
        let is_implied = name == "React" && self.inner_uses().all(|found| found.name != name);
        ensure!(
            !is_bound || is_implied || is_brought,
            "it uses the global `{name}`, which that file gives another meaning"
        );
        Ok(())
    }

    /// Adds an import, unless the target has the same already.
    fn give_target(&mut self, import: Import) -> Result<()> {
        let (target, name) = (&self.target, import.given.as_str());
        let resolve =
            |source: &str| self.specifiers.resolve(&target.path, source).unwrap_or_else(|| source.to_owned());
        let origin = self.origin(&self.home.path, name);
        let is_same = |item: &Item| {
            (item.taken == import.taken && resolve(&item.source) == resolve(&import.source))
                || (item.taken != Taken::Module
                    && origin.is_some()
                    && origin == self.origin(&target.path, name))
        };
        // `import a.b` and `import a.c` both give `a`.
        let is_package =
            |taken: &Taken, is_aliased: bool| self.is_python && *taken == Taken::Module && !is_aliased;
        let mut weaker = Vec::new();
        let mut is_bound = false;
        for (list, item) in target.bindings().filter(|(_, item)| item.given == name) {
            is_bound = true;
            if !is_same(item) {
                ensure!(
                    is_package(&item.taken, item.is_aliased) && is_package(&import.taken, import.is_aliased),
                    "it needs `{name}`, and that file imports another `{name}`"
                );
            } else if (item.is_type || matches!(list.setting, Condition::Checking(_)))
                && !import.is_type
                && import.guard.is_none()
            {
                weaker.push(item.clone());
            } else {
                return Ok(());
            }
        }
        ensure!(
            target.definitions(name).next().is_none(),
            "it needs `{name}`, and that file defines another `{name}`"
        );
        let is_global =
            !is_bound && target.anatomy.uses.iter().any(|found| found.name == name && !found.is_quoted);
        if is_global && (origin.is_none() || origin != self.origin(&target.path, name)) {
            bail!("it needs `{}`, which that file uses for something else", shown(name));
        }
        weaker.iter().for_each(|item| self.target.drop_item(item));
        self.target.add_import(None, import);
        Ok(())
    }

    /// Takes out the imports that only the definition used, unless other modules take them from here.
    pub(super) fn drop_spent_imports(&mut self) {
        let is_passed_on = |name: &str| {
            let others =
                self.graph.index.files_mentioning(name).into_iter().filter(|file| *file != self.id.file);
            let mut importers =
                others.filter(|file| self.graph.imported_files(*file).contains(&self.id.file));
            name_of(&self.home.path) == "__init__.py"
                || importers.any(|file| self.takes_from_home(file, name))
        };
        let needed = self.needed_names();
        let is_spent = |(list, item): &(&List, &Item)| {
            let is_marked_as_export = item.is_aliased && item.taken == Taken::Name(item.given.clone());
            needed.contains(&item.given)
                && list.setting != Condition::Sometimes
                && !self.extent.contains(&list.bytes.start)
                && !is_marked_as_export
                && item.given != "React"
                && self.outer_uses().all(|found| found.name != item.given || self.home.is_gone(found.offset))
                && !(self.is_python && is_passed_on(&item.given))
        };
        let spent = Vec::from_iter(self.home.bindings().filter(is_spent).map(|(_, item)| item.clone()));
        spent.iter().for_each(|item| self.home.drop_item(item));
    }

    /// The repository's definition that a name has in a file.
    pub(super) fn origin(&self, path: &str, name: &str) -> Option<SymbolId> {
        let file = self.graph.index.find(path)?;
        match self.graph.free_name(file, 0, self.graph.spelling(file, name)?, Space::Value)? {
            Value::Symbol(id) => Some(id),
            _ => None,
        }
    }

    fn exports(&self, path: &str, name: &str) -> bool {
        let known = self.graph.index.find(path).zip(self.graph.spelling(self.id.file, name));
        known.is_some_and(|(file, name)| self.graph.exported(file, 0, name, Space::Value).is_some())
    }
}
