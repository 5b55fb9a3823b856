//! Which file an import names, by each language's rules.

mod go;
mod python;
mod rust;
mod script;

use std::cell::OnceCell;
use std::rc::Rc;

use ctx_syntax::{Language, ModuleIndex, Term};
use rustc_hash::FxHashMap;

use super::evaluate::{Space, Value};
use super::foreign::Foreign;
use super::paths::{folder_of, join, name_of};
use super::{Family, Graph, Memo};
use crate::index::FileId;

type Importers = FxHashMap<FileId, Rc<[FileId]>>;

/// What manifests and folders say about the repository, each part read when it is first needed.
#[derive(Default)]
pub(super) struct Layout<'a> {
    /// The name and root file of each library crate.
    crates: OnceCell<Vec<(String, FileId)>>,
    rust_parents: Memo<FileId, Option<(FileId, ModuleIndex)>>,
    /// The import path and folder of each Go module.
    go_modules: OnceCell<Vec<(String, &'a str)>>,
    /// The name and folder of each Python package that is inside no other.
    python_packages: OnceCell<Vec<(&'a str, &'a str)>>,
    script_packages: OnceCell<Vec<script::Package<'a>>>,
    importers: Memo<Option<Language>, Rc<Importers>>,
    script_aliases: Memo<FileId, Rc<[script::Alias]>>,
}

impl<'a> Graph<'a> {
    pub(super) fn source(&self, file: FileId, source: &'a str) -> Value<'a> {
        let module = |file| Value::Module(file, 0);
        let found = match self.family(file) {
            Family::Python => self.python_source(self.path(file), source),
            Family::Script => self.script_source(self.path(file), source).map(module),
            Family::Go => self.go_source(source).map(Value::Folder),
            Family::Rust | Family::ByName(_) => {
                return self.included(file, source).map_or(Value::Unknown, module);
            }
        };
        found.unwrap_or_else(|| if source.starts_with('.') { Value::Unknown } else { Foreign::named(source) })
    }

    /// The files of the repository that a file imports, or imports something from.
    pub fn imported_files(&self, file: FileId) -> Vec<FileId> {
        self.imported.get(file, || {
            let outline = self.outline(file);
            let mut files = Vec::new();
            for import in &outline.imports {
                let holder = match outline.term(import.target) {
                    Term::Member(holder, _) | Term::Path(holder, _) => holder,
                    _ => 0,
                };
                for term in [import.target, holder] {
                    match self.evaluate(file, term, Space::Type) {
                        Value::Module(module, _) => files.push(module),
                        Value::Symbol(id) => files.push(id.file),
                        Value::Folder(folder) if self.family(file) == Family::Go => {
                            files.extend(self.go_files(folder))
                        }
                        _ => {}
                    }
                }
            }
            files.retain(|imported| *imported != file);
            files.sort_unstable();
            files.dedup();
            files
        })
    }

    /// The files that have this one among their [imported files](Self::imported_files), in order.
    pub(super) fn importers(&self, file: FileId) -> Rc<[FileId]> {
        let family = self.index.file(file).language.map(Language::family);
        let all = self.layout.importers.get(family, || {
            let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
            let files = self.index.files().iter();
            for other in
                files.filter(|other| family.is_some() && other.language.map(Language::family) == family)
            {
                self.imported_files(other.id)
                    .into_iter()
                    .for_each(|file| all.entry(file).or_default().push(other.id));
            }
            Rc::new(all.into_iter().map(|(file, importers)| (file, importers.into())).collect())
        });
        all.get(&file).cloned().unwrap_or_default()
    }

    /// `#include "a/b.h"` or `require "a/b"`: beside the file, or else the nearest whose path ends that way.
    fn included(&self, file: FileId, source: &str) -> Option<FileId> {
        let source = match self.path(file).ends_with(".rb") {
            true => format!("{}.rb", source.trim_end_matches(".rb")),
            false => source.to_owned(),
        };
        self.index.find(&join(folder_of(self.path(file)), &source)).or_else(|| {
            let ending = format!("/{source}");
            let files = self.index.files().iter().filter(|other| other.path.ends_with(&ending));
            self.nearest(file, files.map(|other| other.id).collect()).first().copied()
        })
    }

    /// The folder and text of every file with this name.
    fn manifests(&self, name: &str) -> impl Iterator<Item = (&'a str, String)> {
        let files = self.index.files().iter().filter(move |file| name_of(&file.path) == name);
        files.filter_map(|file| Some((folder_of(&file.path), self.index.text(file.id).ok()?)))
    }

    /// The files under a folder, at any depth.
    pub(super) fn files_under(&self, folder: &str) -> &'a [crate::index::File] {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let files = self.index.files();
        let rest = &files[files.partition_point(|file| file.path < prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }

    /// The same text, borrowed from the index, if the folder has any file.
    fn folder(&self, folder: &str) -> Option<&'a str> {
        self.files_under(folder).first().map(|file| &file.path[..folder.len()])
    }
}
