//! How one file names another in an import, when one of them may not exist yet.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use ctx_syntax::anatomy::{Item, Taken};
use ctx_syntax::is_identifier;
use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::graph::evaluate::Value;
use crate::graph::paths::{folder_of, folders_above, join, name_of, way};
use crate::graph::{Graph, shown};

/// Each extension of a script, and the one that it has once it is compiled.
#[rustfmt::skip]
const EXTENSIONS: [(&str, &str); 8] = [
    (".ts", ".js"), (".tsx", ".js"), (".mts", ".mjs"), (".cts", ".cjs"), (".js", ".js"), (".jsx", ".jsx"), (".mjs", ".mjs"),
    (".cjs", ".cjs"),
];

pub(super) struct Specifiers<'g, 'a> {
    graph: &'g Graph<'a>,
    is_python: bool,
    /// An import that shows how the project writes them, where nothing closer does.
    usual: Option<String>,
    /// The path that each importer's new specifier stands for.
    spelt: RefCell<FxHashMap<(String, String), String>>,
}

impl<'g, 'a> Specifiers<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>, home: &Draft, target: &Draft) -> Self {
        let is_python = home.style.is_python;
        let mut files =
            Vec::from_iter([home, target].iter().filter_map(|draft| graph.index.find(&draft.path)));
        let neighbours = graph
            .files_under(folder_of(&home.path))
            .iter()
            .filter(|file| file.language == Some(home.language));
        files.extend(neighbours.map(|file| file.id));
        let usual = files.into_iter().find_map(|file| {
            let mut sources = graph.outline(file).imports.iter().map(|import| &import.source);
            let path = graph.path(file);
            let is_own = |source: &&String| match is_python {
                true => graph.python_source(path, source).is_some(),
                false => {
                    source.starts_with('.')
                        && graph
                            .script_source(path, source)
                            .is_some_and(|file| split(graph.path(file)).1.is_some())
                }
            };
            sources.find(is_own).cloned()
        });
        Self { graph, is_python, usual, spelt: RefCell::default() }
    }

    /// The file that an import written in `from` names.
    pub fn resolve(&self, from: &str, source: &str) -> Option<String> {
        if source.is_empty() {
            return None;
        }
        if let Some(path) = self.spelt.borrow().get(&(from.to_owned(), source.to_owned())) {
            return Some(path.clone());
        }
        let file = match self.is_python {
            true => match self.graph.python_source(from, source)? {
                Value::Module(file, _) => file,
                _ => return None,
            },
            false => self.graph.script_source(from, source)?,
        };
        Some(self.graph.path(file).to_owned())
    }

    /// The module that an item gives whole: also the `b` of Python's `from a import b`.
    pub fn whole_module(&self, from: &str, item: &Item) -> Option<String> {
        match &item.taken {
            Taken::Module => self.resolve(from, &item.source),
            Taken::Name(name) if self.is_python && !item.source.is_empty() => {
                let dot = if item.source.ends_with('.') { "" } else { "." };
                self.resolve(from, &format!("{}{dot}{name}", item.source))
            }
            _ => None,
        }
    }

    /// How `from` should name `to`. `model` is how it names another file, if it does.
    pub fn spell(&self, from: &Draft, to: &str, model: Option<&str>) -> Result<String> {
        let source = match self.is_python {
            true => self.dotted(&from.path, to, model),
            false => self.slashed(from, to, model),
        };
        let (importer, imported) = (shown(&from.path), shown(to));
        let source = source.with_context(|| format!("{importer} has no way to import {imported}"))?;
        if let Some(other) = self.resolve(&from.path, &source) {
            ensure!(other == to, "in {importer}, `{}` would mean {}", shown(&source), shown(&other));
        }
        self.spelt.borrow_mut().insert((from.path.clone(), source.clone()), to.to_owned());
        Ok(source)
    }

    /// What `to` must write to import what `from` imports as `source`.
    pub fn carry(&self, from: &Draft, to: &Draft, source: &str) -> Result<String> {
        let resolved = self.resolve(&from.path, source);
        if !source.starts_with('.') {
            return match resolved {
                Some(path) if self.resolve(&to.path, source).as_ref() != Some(&path) => {
                    self.spell(to, &path, None)
                }
                _ => Ok(source.to_owned()),
            };
        }
        if folder_of(&from.path) == folder_of(&to.path) {
            return Ok(source.to_owned());
        }
        if !self.is_python {
            return Ok(relative(&to.path, &join(folder_of(&from.path), source)));
        }
        let dotted = source.trim_start_matches('.');
        let package = folders_above(&from.path).nth(source.len() - dotted.len() - 1).unwrap_or_default();
        let unindexed = || join(&join(package, &dotted.replace('.', "/")), "__init__.py");
        self.spell(to, &resolved.unwrap_or_else(unindexed), None)
    }

    /// The absolute name of a Python module.
    pub fn absolute(&self, path: &str) -> String {
        way(self.python_root(path), module_path(path)).1.replace('/', ".")
    }

    /// The folder above a module's outermost package, or else its own.
    fn python_root<'p>(&self, path: &'p str) -> &'p str {
        let is_package =
            |folder: &&str| self.graph.is_python_package(folder) || join(folder, "__init__.py") == path;
        folder_of(folders_above(path).filter(is_package).last().unwrap_or(path))
    }

    fn dotted(&self, from: &str, to: &str, model: Option<&str>) -> Option<String> {
        let is_under = |folder: &str, path| way(folder, path).0 == 0;
        let shared = folders_above(from).find(|folder| is_under(folder, to)).unwrap_or_default();
        let is_in_package =
            folders_above(&join(shared, "_")).any(|folder| self.graph.is_python_package(folder));
        let is_relative = model.or(self.usual.as_deref()).is_some_and(|model| model.starts_with('.'));
        let (dots, rest) = if is_relative && (is_in_package || (shared == folder_of(from) && model.is_some()))
        {
            let (ups, rest) = way(folder_of(from), to);
            (ups + 1, module_path(rest))
        } else {
            // An import that works shows where the search path starts, also in a package with no `__init__.py`.
            let shown_root = model.and_then(|model| {
                let known = self.resolve(from, model)?;
                Some(
                    module_path(&known)
                        .strip_suffix(&model.replace('.', "/"))?
                        .trim_end_matches('/')
                        .to_owned(),
                )
            });
            let own = self.python_root(to);
            let is_searched =
                own == "src" || folders_above(to).any(|folder| self.graph.is_python_package(folder));
            let root = shown_root
                .filter(|root| is_under(root, to) && (!is_searched || !root.is_empty() || own != "src"));
            let root = root.unwrap_or_else(|| match (is_searched, shared) {
                (true, _) => own.to_owned(),
                (false, "") if to.starts_with("src/") => "src".to_owned(),
                (false, _) => shared.to_owned(),
            });
            (0, module_path(way(&root, to).1))
        };
        let is_importable = rest.split('/').all(is_identifier) || (dots > 0 && rest.is_empty());
        is_importable.then(|| ".".repeat(dots) + &rest.replace('/', "."))
    }

    fn slashed(&self, from: &Draft, to: &str, model: Option<&str>) -> Option<String> {
        let (stem, extensions) = split(to);
        let (own, compiled) = extensions.unwrap_or_default();
        let ending = match model.or(self.usual.as_deref()).map(|model| split(model).1) {
            Some(Some((written, compiles_to))) if written != compiles_to => own,
            Some(Some(_)) => compiled,
            _ if own.starts_with(".m") || own.starts_with(".c") => compiled,
            // Node finds no ES module without its extension.
            None if own == compiled && !from.style.is_common => own,
            _ => "",
        };
        let file = match stem.strip_suffix("/index") {
            Some(folder) if ending.is_empty() => folder.to_owned(),
            _ => format!("{stem}{ending}"),
        };
        let package = |path| {
            folders_above(path).find(|folder| self.graph.index.find(&join(folder, "package.json")).is_some())
        };
        let Some(alias) = model.filter(|model| !model.starts_with('.')) else {
            return Some(relative(&from.path, &file));
        };
        let aliased = self.through_alias(&from.path, alias, &file);
        aliased.or_else(|| (package(&from.path) == package(to)).then(|| relative(&from.path, &file)))
    }

    /// If `@/a/b` means `src/a/b.ts`, then `src/c` is `@/c`.
    fn through_alias(&self, from: &str, model: &str, file: &str) -> Option<String> {
        let known = self.resolve(from, model)?;
        let (mut alias, mut folder) = (split(model).0, split(&known).0);
        if name_of(alias) != "index" {
            folder = folder.trim_end_matches("/index");
        }
        while !alias.is_empty() && name_of(alias) == name_of(folder) {
            (alias, folder) = (folder_of(alias), folder_of(folder));
            let is_scope = alias.len() > 1 && alias.starts_with('@') && !alias.contains('/');
            match way(folder, file) {
                (0, rest)
                    if !is_scope
                        || self.resolve(from, &format!("{alias}/{}", way(folder, &known).1)).is_some() =>
                {
                    return Some(if alias.is_empty() { rest.to_owned() } else { format!("{alias}/{rest}") });
                }
                _ => {}
            }
        }
        None
    }
}

/// A Python module's path without `.py` or `/__init__.py`.
fn module_path(path: &str) -> &str {
    if name_of(path) == "__init__.py" { folder_of(path) } else { path.trim_end_matches(".py") }
}

fn split(path: &str) -> (&str, Option<(&'static str, &'static str)>) {
    let known = EXTENSIONS.into_iter().find_map(|pair| Some((path.strip_suffix(pair.0)?, Some(pair))));
    known.unwrap_or((path, None))
}

fn relative(from: &str, path: &str) -> String {
    match way(folder_of(from), path) {
        (0, rest) => format!("./{rest}"),
        (ups, rest) => "../".repeat(ups) + rest,
    }
}
