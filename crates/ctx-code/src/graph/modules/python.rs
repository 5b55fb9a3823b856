use crate::graph::Graph;
use crate::graph::evaluate::Value;
use crate::graph::paths::{folder_of, folders_above, join, name_of};

impl<'a> Graph<'a> {
    pub(in crate::graph) fn python_source(&self, path: &str, source: &str) -> Option<Value<'a>> {
        let dotted = source.trim_start_matches('.');
        let relative = dotted.replace('.', "/");
        if dotted.len() < source.len() {
            let folder = folders_above(path).nth(source.len() - dotted.len() - 1)?;
            return self.python_module(folder, &relative);
        }
        // `sys.path` is not known. Its likely members are the folders above the file that are no packages, and the
        // folders that hold a package of that name.
        let top = dotted.split('.').next()?;
        let above = folders_above(path).filter(|folder| !self.is_python_package(folder));
        let holders = self
            .python_packages()
            .iter()
            .filter(|(name, _)| *name == top)
            .map(|(_, folder)| folder_of(folder));
        let found: Vec<_> = above
            .chain(holders)
            .chain(["src"])
            .filter_map(|root| self.python_module(root, &relative))
            .collect();
        found.iter().find(|module| matches!(module, Value::Module(..))).or(found.first()).cloned()
    }

    pub(in crate::graph) fn python_module(&self, folder: &str, relative: &str) -> Option<Value<'a>> {
        let path = join(folder, relative);
        let candidates = [
            join(&path, "__init__.py"),
            format!("{path}.py"),
            join(&path, "__init__.pyi"),
            format!("{path}.pyi"),
        ];
        let module = candidates.iter().find_map(|candidate| self.index.find(candidate));
        module.map(|file| Value::Module(file, 0)).or_else(|| {
            let has_code = self.files_under(&path).iter().any(|file| file.path.ends_with(".py"));
            self.folder(&path).filter(|_| has_code).map(Value::Folder)
        })
    }

    pub(in crate::graph) fn is_python_package(&self, folder: &str) -> bool {
        !folder.is_empty() && self.index.find(&join(folder, "__init__.py")).is_some()
    }

    fn python_packages(&self) -> &[(&'a str, &'a str)] {
        self.layout.python_packages.get_or_init(|| {
            let folders = self.index.files().iter().filter_map(|file| file.path.strip_suffix("/__init__.py"));
            let outermost = folders.filter(|folder| !self.is_python_package(folder_of(folder)));
            let mut packages: Vec<_> = outermost.map(|folder| (name_of(folder), folder)).collect();
            packages.sort_by_key(|(_, folder)| folder.len());
            packages
        })
    }
}
