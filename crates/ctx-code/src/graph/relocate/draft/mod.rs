//! One module, and the edits that are planned for it.

mod lists;

use std::ops::Range;

use anyhow::{Result, ensure};
use ctx_fs::files;
use ctx_syntax::anatomy::{Anatomy, Condition, Form, Item, List, Role, Statement};
use ctx_syntax::{Language, Occurrence, Setting};

use super::imports::{Import, Style};
use crate::graph::change::FileEdit;
use crate::graph::{Graph, shown};
use crate::index::FileId;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct Draft {
    pub path: String,
    pub language: Language,
    pub text: String,
    pub anatomy: Anatomy,
    pub style: Style,
    before: Option<Vec<u8>>,
    /// What replaces each range. Those at one place stay in order.
    splices: Vec<(Range<usize>, String)>,
    /// Where the items to take out of lists start.
    dropped: Vec<usize>,
    /// Each with the start of the list that it follows; with none, it joins the imports at the top.
    added: Vec<(Option<usize>, Import)>,
}

impl Draft {
    pub fn open(graph: &Graph, file: FileId) -> Result<Self> {
        let indexed = graph.index.file(file);
        let bytes = files::read(&files::inside(graph.index.root(), &indexed.path)?)?.unwrap_or_default();
        let text = files::decode(&bytes);
        ensure!(
            indexed.is_indexed_as(&text),
            "{} has just changed; run the command again",
            shown(&indexed.path)
        );
        let language = indexed.language.unwrap_or(Language::JavaScript);
        Ok(Self { before: Some(bytes), ..Self::of(indexed.path.clone(), language, text) })
    }

    /// A new file, in the style of another.
    pub fn new_beside(model: &Self, path: String, language: Language) -> Self {
        let mut draft = Self::of(path, language, String::new());
        draft.style = Style {
            is_common: Style::demands_common(&draft.path).unwrap_or(model.style.is_common),
            ..model.style
        };
        draft
    }

    pub fn of(path: String, language: Language, text: String) -> Self {
        let anatomy = ctx_syntax::anatomy(language, &text);
        let style = Style::of(&path, language, &text, &anatomy);
        let (splices, dropped, added) = Default::default();
        Self { path, language, text, anatomy, style, before: None, splices, dropped, added }
    }

    /// The items that give the module a name.
    pub fn bindings(&self) -> impl Iterator<Item = (&List, &Item)> {
        let lists = self.anatomy.lists.iter();
        let lists = lists.filter(|list| {
            matches!(list.form, Form::Import | Form::Require) && list.setting != Condition::Called
        });
        lists.flat_map(|list| list.items.iter().map(move |item| (list, item)))
    }

    pub fn definitions<'d>(&'d self, name: &'d str) -> impl DoubleEndedIterator<Item = &'d Statement> {
        self.anatomy
            .statements
            .iter()
            .filter(move |statement| statement.binds.iter().any(|bound| bound == name))
    }

    /// The items of `export { … }` and its like that have this name.
    pub fn listings<'d>(&'d self, name: &'d str) -> impl Iterator<Item = (&'d List, &'d Item)> {
        let lists =
            self.anatomy.lists.iter().filter(|list| matches!(list.form, Form::Exports | Form::Collection));
        let items = lists.flat_map(|list| list.items.iter().map(move |item| (list, item)));
        items.filter(move |(_, item)| item.given == name && !item.is_aliased)
    }

    pub fn replace(&mut self, bytes: Range<usize>, text: &str) {
        self.splices.push((bytes, self.style.with_line_ends(text)));
    }

    pub fn drop_item(&mut self, item: &Item) {
        self.dropped.push(item.bytes.start);
    }

    pub fn is_dropped(&self, item: &Item) -> bool {
        self.dropped.contains(&item.bytes.start)
    }

    pub fn add_import(&mut self, after: Option<&List>, import: Import) {
        let added = (after.map(|list| list.bytes.start), import);
        if !self.added.contains(&added) {
            self.added.push(added);
        }
    }

    /// Whether the text at this place is replaced or taken out.
    pub fn is_edited(&self, offset: usize) -> bool {
        let mut items = self.anatomy.lists.iter().flat_map(|list| &list.items);
        self.splices.iter().any(|(bytes, _)| bytes.contains(&offset))
            || items.any(|item| self.is_dropped(item) && item.bytes.contains(&offset))
    }

    /// As [`Self::is_edited`], with what goes because the imports in it do.
    pub fn is_gone(&self, offset: usize) -> bool {
        self.all_splices().iter().any(|(bytes, _)| bytes.contains(&offset))
    }

    pub fn sites(&self) -> impl Iterator<Item = Occurrence> {
        let mut offsets = Vec::from_iter(self.all_splices().into_iter().map(|(bytes, _)| bytes.start));
        offsets.dedup();
        offsets.into_iter().map(|offset| place(&self.text, offset))
    }

    pub fn new_text(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for (bytes, new) in self.all_splices() {
            text += &self.text[copied..bytes.start.max(copied)];
            text += &new;
            copied = copied.max(bytes.end);
        }
        text += &self.text[copied..];
        // What is taken from either end, or put there, leaves no blank lines.
        let rim = |text: &str| text.len() - text.trim_start_matches(['\r', '\n']).len();
        let text = text[rim(&text).saturating_sub(rim(&self.text))..].to_owned();
        match copied == self.text.len() && !text.trim().is_empty() {
            true => text.trim_end().to_owned() + self.style.newline,
            false => text,
        }
    }

    /// `None` if nothing changes.
    pub fn edit(&self) -> Result<Option<FileEdit>> {
        if self.all_splices().is_empty() {
            return Ok(None);
        }
        let (text, name) = (self.new_text(), shown(&self.path));
        let before = self.before.as_deref().unwrap_or_default();
        ensure!(
            str::from_utf8(before).is_ok(),
            "cannot edit {name} safely in its encoding; save it as UTF-8"
        );
        ensure!(
            self.anatomy.partial || !ctx_syntax::parse(self.language, &text).partial,
            "the move would leave a syntax error in {name}; make it by hand"
        );
        let mark = if before.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
        let after = format!("{mark}{text}").into_bytes();
        Ok(Some(FileEdit { path: self.path.clone(), before: self.before.clone(), after }))
    }

    /// Where the imports that open the file end, or else its docstring or first comment.
    pub fn head_end(&self) -> usize {
        let statements = &self.anatomy.statements;
        let head =
            statements.iter().take_while(|statement| matches!(statement.role, Role::Prologue | Role::Import));
        let first = statements.first().map_or(self.text.len(), |statement| statement.bytes.start);
        head.last().map_or_else(|| self.text[..first].trim_end().len(), |last| last.bytes.end)
    }

    fn all_splices(&self) -> Vec<(Range<usize>, String)> {
        let mut splices = self.import_splices();
        splices.extend(self.splices.iter().cloned());
        splices.sort_by_key(|(bytes, _)| (bytes.start, !bytes.is_empty()));
        splices
    }

    /// Whether its lines hold nothing else but a comment.
    pub fn stands_alone(&self, bytes: Range<usize>) -> bool {
        let lines = self.lines_around(bytes.clone());
        let after = self.text[bytes.end..lines.end].trim();
        self.text[lines.start..bytes.start].trim().is_empty()
            && (after.is_empty() || after.starts_with('#') || after.starts_with("//"))
    }

    pub fn lines_around(&self, bytes: Range<usize>) -> Range<usize> {
        let start = self.text[..bytes.start].rfind('\n').map_or(0, |newline| newline + 1);
        start..self.text[bytes.end..].find('\n').map_or(self.text.len(), |length| bytes.end + length + 1)
    }
}

pub(super) fn place(text: &str, offset: usize) -> Occurrence {
    let before = &text[..offset];
    let column = before.rsplit('\n').next().unwrap_or_default().len() as u32;
    Occurrence { offset, line: before.matches('\n').count() as u32 + 1, column, setting: Setting::Other }
}
