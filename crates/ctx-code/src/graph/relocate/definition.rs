//! Taking the definition out of one module and putting it in the other.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use ctx_syntax::Language;
use ctx_syntax::anatomy::{Form, Role, Statement, Taken, Use};

use super::Mover;
use super::draft::{Draft, place};
use super::imports::Import;
use crate::graph::paths::name_of;
use crate::graph::shown;

/// Python itself looks for these in the module that has them.
const MODULE_HOOKS: [&str; 5] = ["__all__", "__getattr__", "__dir__", "__path__", "__doc__"];

/// The statements that define the name, which must do nothing else.
pub(super) fn extent(home: &Draft, name: &str) -> Result<Range<usize>> {
    let statements = Vec::from_iter(home.definitions(name));
    let extent =
        statements.first().zip(statements.last()).map(|(first, last)| first.bytes.start..last.bytes.end);
    let is_within = |statement: &&Statement| extent.as_ref().is_some_and(|all| all.contains(&statement.code));
    let is_module = home.style.is_python
        || home.style.is_common
        || home
            .anatomy
            .statements
            .iter()
            .any(|statement| statement.is_exported || statement.role == Role::Import);
    let is_definition =
        |statement: &&Statement| matches!(statement.role, Role::Definition | Role::TypeDefinition);
    let problem = match extent.clone() {
        _ if home.anatomy.partial => "its file has syntax errors",
        _ if !is_module => "its file is a script with no imports or exports, whose names are global",
        _ if MODULE_HOOKS.contains(&name) => "it describes its module",
        _ if statements.iter().any(|statement| statement.role == Role::DefaultExport) => {
            "it is the default export; give it a named export first, or move the file"
        }
        None => "it has no statement of its own at the top level",
        _ if !statements.iter().all(is_definition) => "it is defined under a condition or in a block",
        _ if statements.iter().any(|statement| statement.binds.len() > 1) => {
            "its statement defines other names too"
        }
        _ if home.anatomy.statements.iter().filter(is_within).count() > statements.len()
            || home.bindings().any(|(_, item)| item.given == name) =>
        {
            "its file defines it in more than one place"
        }
        Some(extent) if !home.stands_alone(extent.clone()) => "it shares a line with other code",
        Some(extent) => return Ok(extent),
    };
    bail!("cannot move `{}`: {problem}", shown(name))
}

impl Mover<'_, '_> {
    pub(super) fn inner_uses(&self) -> impl Iterator<Item = &Use> {
        self.home.anatomy.uses.iter().filter(|found| self.extent.contains(&found.offset))
    }

    pub(super) fn outer_uses(&self) -> impl Iterator<Item = &Use> {
        self.home.anatomy.uses.iter().filter(|found| !self.extent.contains(&found.offset))
    }

    /// Whether it is an interface or an alias, and nothing else.
    pub(super) fn is_type(&self) -> bool {
        self.home.definitions(self.name).all(|statement| statement.role == Role::TypeDefinition)
    }

    pub(super) fn is_exported(&self) -> bool {
        self.is_python
            || self.home.definitions(self.name).any(|statement| statement.is_exported)
            || self.home.listings(self.name).next().is_some()
    }

    pub(super) fn check_target(&self) -> Result<()> {
        let (target, name) = (&self.target, self.name);
        ensure!(!target.anatomy.partial, "that file has syntax errors");
        let is_blank = target.anatomy.statements.is_empty();
        ensure!(
            target.style.is_common == self.home.style.is_common || is_blank,
            "one of the two files is CommonJS, and the other is not"
        );
        let imports = Vec::from_iter(target.bindings().filter(|(_, item)| item.given == name));
        let is_ours = imports.iter().all(|(_, item)| self.leads_to_definition(&target.path, item));
        ensure!(target.definitions(name).next().is_none() && is_ours, "that file has another `{name}`");
        let is_used = target.anatomy.uses.iter().any(|found| found.name == name && !found.is_quoted);
        let has_star = target.bindings().any(|(_, item)| item.taken == Taken::All);
        ensure!(
            !is_used || has_star || !imports.is_empty(),
            "that file uses the name `{name}` for something else"
        );
        let assigned = self.outer_uses().find(|found| found.name == name && found.is_assigned);
        if let Some(found) = assigned {
            bail!(
                "line {} assigns to it, which an importer cannot",
                place(&self.home.text, found.offset).line
            );
        }
        Ok(())
    }

    pub(super) fn place_definition(&mut self) -> Result<()> {
        let (code, at) = (self.carried_text()?, self.position()?);
        let Self { target, name, .. } = self;
        let gap = target.style.gap();
        match at {
            Some(start) => target.replace(start..start, &format!("{code}\n{gap}")),
            None => {
                let end = target.text.len();
                let missing = gap.len() + 1
                    - target.text[target.text.trim_end().len()..].matches('\n').count().min(gap.len() + 1);
                let missing = if target.text.is_empty() { gap.len() } else { missing };
                target.replace(end..end, &format!("{}{code}\n", "\n".repeat(missing)));
            }
        }
        if self.home.style.is_common {
            export(target, name);
        }
        Ok(())
    }

    /// The definition as it must read in its new place.
    fn carried_text(&self) -> Result<String> {
        let home = &self.home;
        let mut splices = Vec::new();
        let sources = home.anatomy.lists.iter().map(|list| &list.source).filter(|source| !source.is_empty());
        let is_loaded = |path: &&Range<usize>| {
            ["import(", "require("].iter().any(|call| home.text[..path.start - 1].trim_end().ends_with(call))
        };
        for source in sources
            .chain(home.anatomy.paths.iter().filter(is_loaded))
            .filter(|source| self.extent.contains(&source.start))
        {
            splices.push((
                source.clone(),
                self.specifiers.carry(home, &self.target, &home.text[source.clone()])?,
            ));
        }
        let is_wanted = self.is_exported() || self.outer_uses().any(|found| found.name == self.name);
        // With no export at all, a new file would be no module.
        if !self.is_python
            && !home.style.is_common
            && (is_wanted || self.target.text.trim().is_empty())
            && self.target.listings(self.name).next().is_none()
        {
            let unexported = home.definitions(self.name).filter(|statement| !statement.is_exported);
            splices
                .extend(unexported.map(|statement| (statement.code..statement.code, "export ".to_owned())));
        } else if !self.is_python && self.target.listings(self.name).next().is_some() {
            let exported = home.definitions(self.name).filter(|statement| statement.is_exported);
            let keyword = |start: usize| {
                start..start + if home.text[start..].starts_with("export ") { "export ".len() } else { 0 }
            };
            splices.extend(exported.map(|statement| (keyword(statement.code), String::new())));
        }
        splices.sort_by_key(|(bytes, _)| bytes.start);
        let mut code = home.text[self.extent.clone()].to_owned();
        for (bytes, text) in splices.into_iter().rev() {
            code.replace_range(bytes.start - self.extent.start..bytes.end - self.extent.start, &text);
        }
        let has_markup = self.has_markup();
        ensure!(
            !ctx_syntax::parse(self.target.language, &code).partial || self.target.language == home.language,
            "{}",
            if has_markup {
                "it has JSX, so it needs a .tsx file"
            } else {
                "it has syntax that a file of that extension cannot hold"
            }
        );
        Ok(code)
    }

    pub(super) fn has_markup(&self) -> bool {
        let code = &self.home.text[self.extent.clone()];
        matches!(self.home.language, Language::Tsx | Language::JavaScript)
            && (code.contains("</") || code.contains("/>"))
    }

    /// The start of the target's statement that it goes before; `None` for the end. It comes before its users there, and
    /// after what it needs while the module loads.
    fn position(&self) -> Result<Option<usize>> {
        let (target, statements) = (&self.target, &self.target.anatomy.statements);
        let needed = self.inner_uses().filter(|found| found.is_eager && found.name != self.name);
        let defined = needed.flat_map(|found| {
            let imports = target
                .bindings()
                .filter(|(_, item)| item.given == found.name)
                .map(|(list, _)| list.bytes.end);
            target.definitions(&found.name).map(|statement| statement.bytes.end).chain(imports)
        });
        let earliest = defined.max().unwrap_or_default().max(target.head_end());
        let is_listed =
            |found: &&Use| target.listings(self.name).any(|(_, item)| item.bytes.contains(&found.offset));
        let mut uses = target
            .anatomy
            .uses
            .iter()
            .filter(|found| found.name == self.name && !found.is_quoted && !is_listed(found));
        let main =
            statements.iter().find(|statement| target.text[statement.code..].starts_with("if __name__"));
        let exports =
            target.anatomy.lists.iter().find(|list| list.form == Form::Collection && !self.is_python);
        let first = [
            uses.clone().next().map(|found| found.offset),
            main.map(|main| main.code),
            exports.map(|list| list.bytes.start),
        ];
        ensure!(
            !uses.any(|found| found.is_eager && found.offset < earliest),
            "that file uses it while loading, before the definitions that it needs"
        );
        let Some(first) = first.into_iter().flatten().min() else { return Ok(None) };
        let next = statements
            .iter()
            .find(|statement| statement.bytes.end > first && statement.bytes.start >= earliest);
        Ok(next.map(|statement| target.lines_around(statement.bytes.clone()).start))
    }

    /// Takes the definition out. Returns whether what stays needs it, and so imports it.
    pub(super) fn leave_home(&mut self) -> Result<bool> {
        let Self { home, name, .. } = &*self;
        // What a package exports stays part of it.
        let is_package = name_of(&home.path) == "__init__.py";
        let listed =
            Vec::from_iter(home.listings(name).filter(|_| !is_package).map(|(_, item)| item.clone()));
        let is_listing = |found: &&Use| listed.iter().any(|item| item.bytes.contains(&found.offset));
        let is_spoken = |found: &&Use| !found.is_quoted || is_package || self.is_in_type_string(found);
        let uses = Vec::from_iter(
            self.outer_uses().filter(|found| found.name == *name && !is_listing(found)).filter(is_spoken),
        );
        let is_type = self.is_type() || (!self.is_python && uses.iter().all(|found| found.is_type));
        let import = match uses.is_empty() {
            true => None,
            false => Some(Import::named(
                name,
                self.specifiers.spell(home, &self.target.path, None)?,
                home.style.import_form(),
                is_type,
            )),
        };

        let lines = home.lines_around(self.extent.clone());
        let (above, below) = (&home.text[..lines.start], &home.text[lines.end..]);
        let blank_above =
            home.lines_around(above.trim_end().len()..above.trim_end().len()).end.min(lines.start)
                ..lines.start;
        let next_code = home.text.len() - below.trim_start().len();
        let blank_below = lines.end..home.lines_around(next_code..next_code).start.max(lines.end);
        // Of the gaps on its two sides, the wider stays.
        let cut = match below.trim().is_empty() {
            true => blank_above.start..home.text.len(),
            false if blank_above.len() < blank_below.len() => blank_above.start..lines.end,
            false => lines.start..blank_below.end,
        };
        let is_kept = import.is_some();
        self.home.replace(cut, "");
        import.into_iter().for_each(|import| self.home.add_import(None, import));
        listed.iter().for_each(|item| self.home.drop_item(item));
        self.drop_spent_imports();
        // That may have removed the last test of `TYPE_CHECKING`.
        self.drop_spent_imports();
        self.stay_a_module();
        Ok(is_kept)
    }

    /// A word in a string is taken for a name only in a call or subscript that holds types.
    pub(super) fn is_in_type_string(&self, found: &Use) -> bool {
        let line = &self.home.text[self.home.lines_around(found.offset..found.offset).start..found.offset];
        ["cast(", "bound=", "TypeAlias", "Optional[", "Union[", "Callable["]
            .iter()
            .any(|cue| line.contains(cue))
    }

    /// TypeScript takes a file with no import or export for a script, which cannot be imported.
    fn stay_a_module(&mut self) {
        if !matches!(self.home.language, Language::TypeScript | Language::Tsx) {
            return;
        }
        let left = ctx_syntax::anatomy(self.home.language, &self.home.new_text());
        if !left.statements.iter().any(|statement| statement.is_exported || statement.role == Role::Import) {
            let (end, semicolon) = (self.home.text.len(), self.home.style.semicolon);
            self.home.replace(end..end, &format!("\nexport {{}}{semicolon}\n"));
        }
    }
}

/// Makes one of a module's definitions importable, unless it is.
pub(super) fn export(draft: &mut Draft, name: &str) {
    let statements = Vec::from_iter(
        draft.definitions(name).map(|statement| (statement.code, statement.is_exported, statement.role)),
    );
    let is_exported =
        statements.iter().any(|(_, is_exported, role)| *is_exported && *role != Role::DefaultExport);
    if draft.style.is_python || is_exported || draft.listings(name).next().is_some() {
        return;
    }
    let (end, semicolon) = (draft.text.len(), draft.style.semicolon);
    let collection = draft.anatomy.lists.iter().find(|list| list.form == Form::Collection);
    if let Some(first) = collection.and_then(|list| list.items.iter().find(|item| !draft.is_dropped(item))) {
        let start = first.bytes.start;
        draft.replace(start..start, &format!("{name}, "));
    } else if draft.style.is_common {
        draft.replace(end..end, &format!("\nmodule.exports.{name} = {name}{semicolon}\n"));
    } else if statements.iter().all(|(_, _, role)| matches!(role, Role::Definition | Role::TypeDefinition)) {
        statements.into_iter().for_each(|(code, ..)| draft.replace(code..code, "export "));
    } else {
        draft.replace(end..end, &format!("\nexport {{ {name} }}{semicolon}\n"));
    }
}
