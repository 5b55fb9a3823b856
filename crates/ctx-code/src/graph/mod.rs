//! Edges between symbols.
//!
//! The index holds one outline a file and no edges. A [`Graph`] works out the few that a question needs by following
//! the outlines' terms across files, so an edit never makes another file's entry stale.

pub mod change;
mod edges;
mod evaluate;
mod fixtures;
mod foreign;
mod guess;
pub mod impact;
mod meaning;
mod members;
mod modules;
mod names;
mod paths;
mod relatives;
pub mod relocate;
pub mod rename;
pub mod search;
mod select;

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use ctx_syntax::{Language, ModuleIndex, Outline, SymbolIndex, TermIndex};
use ctx_text::{redact, text};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::index::{CodeIndex, FileId};
use evaluate::{Space, Value};

pub use ctx_syntax::{ReferenceKind as EdgeKind, Symbol, SymbolKind};
pub use edges::{Edge, Link, Located};
pub use select::Selection;

/// A symbol in one [`CodeIndex`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId {
    pub file: FileId,
    pub index: SymbolIndex,
}

/// Remembers what it has resolved, so keep one for all the questions about an index.
pub struct Graph<'a> {
    index: &'a CodeIndex,
    values: Memo<(FileId, TermIndex, Space), Value<'a>>,
    names: Memo<(FileId, ModuleIndex, &'a str, Space), Option<Value<'a>>>,
    members: Memo<(SymbolId, &'a str, Space), Option<Value<'a>>>,
    bases: Memo<SymbolId, Vec<Value<'a>>>,
    guesses: Memo<(FileId, &'a str, guess::Receiver<'a>), Vec<SymbolId>>,
    imported: Memo<FileId, Vec<FileId>>,
    layout: modules::Layout<'a>,
    /// How many terms are being worked out inside one another.
    depth: Cell<u32>,
    /// How often a file has been searched for a name. It measures work where time would make answers vary.
    searches: Cell<usize>,
}

/// A symbol as it is shown to a user or an agent, with secrets removed.
#[derive(Clone, Debug, Serialize)]
pub struct Definition {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    pub kind: SymbolKind,
    pub file_path: String,
    pub line: u32,
    pub end_line: u32,
    pub signature: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub documentation: Option<String>,
}

impl<'a> Graph<'a> {
    pub fn new(index: &'a CodeIndex) -> Self {
        Self {
            index,
            values: Memo::default(),
            names: Memo::default(),
            members: Memo::default(),
            bases: Memo::default(),
            guesses: Memo::default(),
            imported: Memo::default(),
            layout: modules::Layout::default(),
            depth: Cell::new(0),
            searches: Cell::new(0),
        }
    }

    /// The symbol as it is in the source. Its signature and documentation may hold secrets.
    pub fn symbol(&self, id: SymbolId) -> &'a Symbol {
        &self.outline(id.file).symbols[id.index as usize]
    }

    pub fn describe(&self, id: SymbolId) -> Definition {
        let symbol = self.symbol(id);
        Definition {
            name: shown(if self.is_private(id) { redact::PRIVATE } else { &symbol.name }),
            container: symbol.container.as_deref().filter(|_| !self.is_private(id)).map(shown),
            kind: symbol.kind,
            file_path: shown(self.path(id.file)),
            line: symbol.line,
            end_line: symbol.end_line,
            signature: shown(&symbol.signature),
            documentation: symbol.documentation.as_deref().map(shown),
        }
    }

    pub fn symbols_in(
        &self,
        file: FileId,
    ) -> impl DoubleEndedIterator<Item = (SymbolId, &'a Symbol)> + use<'a> {
        let symbols = self.outline(file).symbols.iter().enumerate();
        symbols.map(move |(index, symbol)| (SymbolId { file, index: index as SymbolIndex }, symbol))
    }

    /// The innermost symbol around a line.
    pub fn symbol_at(&self, file: FileId, line: u32) -> Option<SymbolId> {
        self.outline(file).symbol_at(line).map(|index| SymbolId { file, index })
    }

    /// The symbols called `name`, `Type.name` or `Type::name`. Those outside tests come first.
    pub fn definitions(&self, name: &str) -> Vec<SymbolId> {
        let mut parts = name.trim_end_matches("()").rsplit(['.', ':']).filter(|part| !part.is_empty());
        let (name, qualifier) = (parts.next().unwrap_or_default(), parts.next());
        let files = self.index.files_defining(name);
        self.index.expect_outlines(files.iter().copied());
        let mut found = self.named(name, files);
        if let Some(qualifier) = qualifier {
            found.retain(|id| match &self.symbol(*id).container {
                Some(container) => container == qualifier,
                None => self.path(id.file).split(['/', '.']).any(|part| part == qualifier),
            });
        }
        found.sort_by_cached_key(|id| (self.is_test(*id), self.symbol(*id).local));
        found
    }

    /// Whether the definition is inside a `<private>` span, so that not even its name may be shown.
    pub fn is_private(&self, id: SymbolId) -> bool {
        self.symbol(id).signature == redact::PRIVATE
    }

    fn shown_name(&self, id: SymbolId) -> String {
        if self.is_private(id) {
            redact::PRIVATE.to_owned()
        } else {
            shown(&self.symbol(id).qualified_name())
        }
    }

    /// Whether the symbol is a test or supports one.
    pub fn is_test(&self, id: SymbolId) -> bool {
        self.symbol(id).test || self.index.file(id.file).is_test()
    }

    fn named(&self, name: &str, files: impl IntoIterator<Item = FileId>) -> Vec<SymbolId> {
        let symbols = files.into_iter().flat_map(|file| self.symbols_in(file));
        symbols.filter(|(_, symbol)| symbol.name == name).map(|(id, _)| id).collect()
    }

    /// The files that define `name` in a language that `from` can refer to.
    fn definers(&self, name: &str, from: FileId) -> Vec<FileId> {
        let mut files = self.index.files_defining(name);
        files.retain(|file| self.family(*file) == self.family(from));
        files
    }

    /// The same name, borrowed from the index, if the file mentions it.
    fn spelling(&self, file: FileId, name: &str) -> Option<&'a str> {
        let outline = self.outline(file);
        let names = outline.names.iter().chain(outline.symbols.iter().map(|symbol| &symbol.name));
        names.map(String::as_str).find(|known| *known == name)
    }

    fn outline(&self, file: FileId) -> &'a Outline {
        self.index.outline(file)
    }

    fn path(&self, file: FileId) -> &'a str {
        &self.index.file(file).path
    }

    fn family(&self, file: FileId) -> Family {
        match self.index.file(file).language.map(Language::family) {
            Some(Language::Rust) => Family::Rust,
            Some(Language::Python) => Family::Python,
            Some(Language::TypeScript) => Family::Script,
            Some(Language::Go) => Family::Go,
            other => Family::ByName(other),
        }
    }
}

impl Definition {
    pub fn qualified_name(&self) -> String {
        self.container
            .as_ref()
            .map_or_else(|| self.name.clone(), |container| format!("{container}.{}", self.name))
    }
}

/// Whose rules decide what a name means.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Rust,
    Python,
    /// JavaScript and TypeScript.
    Script,
    Go,
    ByName(Option<Language>),
}

/// Text from the repository, made fit to print.
pub fn shown(source: &str) -> String {
    text::printable(&redact::redact(source)).into_owned()
}

/// A cache for recursive questions. One that is asked again while it is being answered gets the default, which is what
/// ends a cycle of imports or base classes.
struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Copy + Eq + Hash, V: Clone + Default> Memo<K, V> {
    fn get(&self, key: K, answer: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key, V::default());
        let value = answer();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}
