use ctx_syntax::ModuleIndex;

use crate::graph::evaluate::Value;
use crate::graph::paths::{folder_of, folders_above, join, stem_of};
use crate::graph::{Family, Graph};
use crate::index::FileId;

impl<'a> Graph<'a> {
    /// The module that `name` means inside another: a child, `self`, `super` or `crate`.
    pub(in crate::graph) fn rust_module(
        &self,
        file: FileId,
        module: ModuleIndex,
        name: &str,
    ) -> Option<Value<'a>> {
        let modules = &self.outline(file).modules;
        let found = match name {
            "self" => Some((file, module)),
            "crate" => Some((self.rust_root(file), 0)),
            "super" if module == 0 => self.rust_parent(file),
            "super" => Some((file, modules[module as usize - 1].parent)),
            _ => {
                let child = modules.iter().position(|child| child.name == name && child.parent == module)?;
                self.rust_body(file, child as ModuleIndex + 1)
            }
        };
        Some(found.map_or(Value::Unknown, |(file, module)| Value::Module(file, module)))
    }

    /// Where the items of a `mod` are.
    fn rust_body(&self, file: FileId, module: ModuleIndex) -> Option<(FileId, ModuleIndex)> {
        let modules = &self.outline(file).modules;
        let declaration = |index: ModuleIndex| index.checked_sub(1).map(|index| &modules[index as usize]);
        if declaration(module)?.inline {
            return Some((file, module));
        }
        let mut names: Vec<_> = std::iter::successors(declaration(module), |inner| declaration(inner.parent))
            .map(|module| module.name.trim_start_matches("r#"))
            .collect();
        names.reverse();
        let (path, relative) = (self.path(file), names.join("/"));
        // The children of `a.rs` are in `a/`; those of `mod.rs` and of a crate's root are beside it.
        let places = [join(path.trim_end_matches(".rs"), &relative), join(folder_of(path), &relative)];
        let candidates = places.iter().flat_map(|place| [format!("{place}.rs"), format!("{place}/mod.rs")]);
        candidates
            .filter_map(|candidate| self.index.find(&candidate))
            .find(|body| *body != file)
            .map(|body| (body, 0))
    }

    fn rust_parent(&self, file: FileId) -> Option<(FileId, ModuleIndex)> {
        self.layout.rust_parents.get(file, || {
            let path = self.path(file);
            let place = if stem_of(path) == "mod" { folder_of(path) } else { path.trim_end_matches(".rs") };
            let declares = |parent: FileId| {
                let mut modules = self.outline(parent).modules.iter().zip(1..);
                let (child, _) = modules.find(|(child, index)| {
                    child.name.trim_start_matches("r#") == stem_of(place)
                        && self.rust_body(parent, *index) == Some((file, 0))
                })?;
                Some((parent, child.parent))
            };
            let folder = folder_of(place);
            let usual = [
                join(folder, "mod.rs"),
                format!("{folder}.rs"),
                join(folder, "lib.rs"),
                join(folder, "main.rs"),
            ];
            usual.iter().filter_map(|parent| self.index.find(parent)).find_map(declares).or_else(|| {
                let is_above =
                    |other: &FileId| folders_above(path).any(|above| above == folder_of(self.path(*other)));
                let others = self.index.files_mentioning(stem_of(place)).into_iter();
                others.filter(|other| self.family(*other) == Family::Rust).filter(is_above).find_map(declares)
            })
        })
    }

    pub(in crate::graph) fn rust_root(&self, file: FileId) -> FileId {
        // Two files can declare each other.
        let parents = std::iter::successors(Some(file), |file| Some(self.rust_parent(*file)?.0));
        parents.take(64).last().unwrap_or(file)
    }

    /// A library crate of this repository, by the name that code uses for it.
    pub(in crate::graph) fn rust_crate(&self, name: &str) -> Option<Value<'a>> {
        let crates = self.layout.crates.get_or_init(|| {
            let library = |(folder, manifest): (&str, String)| {
                let manifest: toml::Table = manifest.parse().ok()?;
                let setting = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
                let name = setting("lib", "name").or(setting("package", "name"))?.replace('-', "_");
                Some((name, self.index.find(&join(folder, setting("lib", "path").unwrap_or("src/lib.rs")))?))
            };
            self.manifests("Cargo.toml").filter_map(library).collect()
        });
        crates.iter().find(|(known, _)| known == name).map(|(_, root)| Value::Module(*root, 0))
    }
}
