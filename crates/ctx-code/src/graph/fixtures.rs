//! Which pytest fixture a name asks for.

use ctx_syntax::Fixture;

use super::evaluate::{Space, Value};
use super::paths::{folder_of, folders_above, join, name_of};
use super::{Family, Graph, SymbolId};
use crate::index::FileId;

const CONFTEST: &str = "conftest.py";

impl<'a> Graph<'a> {
    /// As pytest looks: in the classes around `asker`, its module, each `conftest.py` above, and plugins. A fixture
    /// that asks for its own name gets the next one out.
    pub(super) fn requested_fixture(&self, asker: SymbolId, name: &'a str) -> Value<'a> {
        let is_other = |id: &SymbolId| *id != asker;
        let classes = std::iter::successors(self.owner(asker), |class| self.owner(*class));
        let in_class = classes.flat_map(|class| self.lineage(class)).find_map(|class| {
            self.fixtures_named(class.file, name).filter(is_other).find(|id| self.owner(*id) == Some(class))
        });
        let conftests =
            folders_above(self.path(asker.file)).filter_map(|up| self.index.find(&join(up, CONFTEST)));
        let in_module = |file: FileId| {
            let own = self.fixtures_named(file, name).filter(|id| self.symbol(*id).owner.is_none()).last();
            let imported = || match self.exported(file, 0, name, Space::Value)? {
                Value::Symbol(id) => self.fixture(id).map(|_| id),
                _ => None,
            };
            own.or_else(imported).filter(is_other)
        };
        match in_class.or_else(|| std::iter::once(asker.file).chain(conftests).find_map(in_module)) {
            Some(id) => Value::Symbol(id),
            None => {
                let plugins =
                    self.definers(name, asker.file).into_iter().filter(|file| self.may_be_plugin(*file));
                let found =
                    Vec::from_iter(plugins.flat_map(|file| self.fixtures_named(file, name)).filter(is_other));
                if found.is_empty() { Value::Opaque } else { Value::Among(found.into()) }
            }
        }
    }

    pub(super) fn fixture(&self, id: SymbolId) -> Option<&'a Fixture> {
        self.outline(id.file).fixtures.iter().find(|fixture| fixture.symbol == id.index)
    }

    /// The other files whose tests run a fixture without asking for it.
    pub(super) fn files_autousing(&self, id: SymbolId) -> Vec<FileId> {
        let path = self.path(id.file);
        let folder = match self.fixture(id) {
            Some(fixture) if fixture.autouse && name_of(path) == CONFTEST => folder_of(path),
            Some(fixture) if fixture.autouse && self.may_be_plugin(id.file) => "",
            _ => return Vec::new(),
        };
        let files = self.files_under(folder).iter().filter(|file| is_test_module(&file.path));
        files.map(|file| file.id).filter(|file| self.family(*file) == Family::Python).collect()
    }

    fn may_be_plugin(&self, file: FileId) -> bool {
        name_of(self.path(file)) != CONFTEST && !is_test_module(self.path(file))
    }

    fn fixtures_named(&self, file: FileId, name: &str) -> impl Iterator<Item = SymbolId> {
        let outline = self.outline(file);
        let named = outline.fixtures.iter().filter(move |fixture| outline.name(fixture.name) == name);
        named.map(move |fixture| SymbolId { file, index: fixture.symbol })
    }
}

/// By pytest's default patterns.
fn is_test_module(path: &str) -> bool {
    name_of(path).starts_with("test_") || path.ends_with("_test.py")
}
