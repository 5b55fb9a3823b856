//! Which file an import names, by each language's rules.

mod go;
mod python;
mod rust;
mod script;

use std::cell::OnceCell;
use std::rc::Rc;

use ctx_syntax::{ModuleIndex, Term};

use super::evaluate::{Space, Value};
use super::foreign::Foreign;
use super::paths::{folder_of, join, name_of};
use super::{Family, Graph, Memo};
use crate::index::FileId;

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
    script_aliases: Memo<FileId, Rc<[script::Alias]>>,
}

impl<'a> Graph<'a> {
    pub(super) fn source(&self, file: FileId, source: &'a str) -> Value<'a> {
        let module = |file| Value::Module(file, 0);
        let found = match self.family(file) {
            Family::Python => self.python_source(file, source),
            Family::Script => self.script_source(file, source).map(module),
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
