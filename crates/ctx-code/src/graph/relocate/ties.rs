//! Doubts about the definition itself: what it owes to the module that it is in.

use ctx_syntax::Setting;
use ctx_syntax::anatomy::Role;

use super::Mover;
use super::doubts::Doubt;
use super::draft::place;
use crate::graph::paths::folder_of;

/// Each module has its own.
const PLACE_NAMES: [&str; 7] =
    ["__name__", "__file__", "__package__", "__spec__", "globals", "__dirname", "__filename"];

impl Mover<'_, '_> {
    pub(super) fn at_home(&self, is_kept: bool) -> Vec<Doubt> {
        let text = &self.home.text;
        let mut doubts = Vec::new();
        let placed =
            self.inner_uses().filter(|found| !found.is_quoted && PLACE_NAMES.contains(&found.name.as_str()));
        let meta = text[self.extent.clone()]
            .match_indices("import.meta.")
            .filter(|(at, _)| !text[self.extent.start + at..].starts_with("import.meta.env"));
        let paths = self.home.anatomy.paths.iter().filter(|path| {
            let is_import =
                ["import(", "require("].iter().any(|call| text[..path.start - 1].trim_end().ends_with(call));
            let is_relative = ["./", "../"].iter().any(|start| text[(*path).clone()].starts_with(start));
            self.extent.contains(&path.start)
                && is_relative
                && !is_import
                && folder_of(&self.home.path) != folder_of(&self.target.path)
        });
        let offsets = placed
            .map(|found| found.offset)
            .chain(meta.map(|(at, _)| self.extent.start + at))
            .chain(paths.map(|path| path.start));
        doubts.extend(offsets.map(|offset| (place(text, offset), "depends on the file that it is in")));

        let code =
            self.home.definitions(self.name).next().map_or(self.extent.start, |statement| statement.code);
        let is_own = |name: &str| self.origin(&self.home.path, name).is_some();
        let mut decorators = self.inner_uses().filter(|found| {
            text[..found.offset].ends_with("\n@") || found.offset == code + 1 && text[code..].starts_with('@')
        });
        let is_collected =
            self.graph.fixture(self.id).is_some() || (self.is_python && self.name.starts_with("pytest_"));
        if !is_kept && (is_collected || decorators.any(|found| is_own(&found.name))) {
            doubts.push((
                place(text, code),
                "may be registered by being loaded, and nothing may load its new module",
            ));
        }
        let changing = self.home.anatomy.statements.iter().filter(|statement| {
            statement.role == Role::Other || statement.binds.is_empty() && statement.role == Role::Definition
        });
        let changing = changing.filter(|statement| {
            text[statement.code..].strip_prefix(self.name).is_some_and(|rest| rest.starts_with(['.', '[']))
        });
        doubts.extend(changing.map(|statement| {
            (place(text, statement.code), "changes it, but only once the old module is loaded")
        }));
        let sites = ctx_syntax::occurrences(self.home.language, text, self.name).into_iter();
        let named = sites.filter(|site| {
            site.setting == Setting::String && !is_kept && self.is_python && !self.home.is_edited(site.offset)
        });
        let named = named.filter(|site| {
            text[..site.offset].ends_with(['"', '\''])
                && text[site.offset + self.name.len()..].starts_with(['"', '\''])
        });
        doubts.extend(named.map(|site| (site, "a string that may name it in the old module")));
        doubts
    }
}
