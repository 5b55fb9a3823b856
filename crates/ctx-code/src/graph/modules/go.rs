use crate::graph::Graph;
use crate::graph::evaluate::{Space, Value};
use crate::graph::paths::{folder_of, join, name_of};
use crate::index::FileId;

impl<'a> Graph<'a> {
    pub(super) fn go_source(&self, source: &str) -> Option<&'a str> {
        let modules = self.layout.go_modules.get_or_init(|| {
            let path = |manifest: &str| {
                let line = manifest.lines().find_map(|line| line.trim().strip_prefix("module"))?;
                Some(line.split_whitespace().next()?.trim_matches('"').to_owned())
            };
            self.manifests("go.mod")
                .filter_map(|(folder, manifest)| Some((path(&manifest)?, folder)))
                .collect()
        });
        let inside = modules.iter().filter_map(|(module, folder)| {
            let rest = source
                .strip_prefix(module.as_str())
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((rest, *folder))
        });
        let (rest, folder) = inside.min_by_key(|(rest, _)| rest.len())?;
        self.folder(&join(folder, rest))
    }

    /// The package that a file knows by this name.
    pub(in crate::graph) fn go_import(&self, file: FileId, name: &str) -> Option<Value<'a>> {
        self.outline(file).imports.iter().find_map(|import| {
            let package = self.evaluate(file, import.target, Space::Type);
            let is_it = match &package {
                _ if !import.name.is_empty() => import.name == name,
                Value::Folder(folder) => self.go_files(folder).any(|file| self.go_package_name(file) == name),
                _ => name_of(&import.source) == name,
            };
            is_it.then_some(package)
        })
    }

    pub(in crate::graph) fn go_package_name(&self, file: FileId) -> &'a str {
        self.outline(file).modules.first().map_or("", |clause| &clause.name)
    }

    /// The files of a package, without its tests.
    pub(super) fn go_files(&self, folder: &'a str) -> impl Iterator<Item = FileId> + use<'a> {
        let belongs = move |path: &str| {
            folder_of(path) == folder && path.ends_with(".go") && !path.ends_with("_test.go")
        };
        self.files_under(folder).iter().filter(move |file| belongs(&file.path)).map(|file| file.id)
    }
}
