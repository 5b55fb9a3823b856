//! Every place where a word stands, for tools that must not miss one.

use super::Extractor;
use crate::query::Mark;
use crate::tree::{NodeId, Tree};
use crate::{is_identifier, is_word_character};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    /// In bytes from the start of the source.
    pub offset: usize,
    pub line: u32,
    pub column: u32,
    pub setting: Setting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The name of one of the outline's symbols.
    Definition,
    /// One of the outline's references.
    Reference,
    /// A reference that is also a key: `{ name }`.
    Shorthand,
    /// A local variable, a parameter or an alias.
    Local,
    /// Other code: a field, a key, a label, a keyword, a part of an import's path.
    Other,
    Comment,
    String,
    /// Code that was not understood: a syntax error, a macro's own syntax, a component's markup.
    Unparsed,
}

/// The places where `name` is not a part of a longer word.
pub(crate) fn words<'a>(tree: &'a Tree, name: &'a str) -> impl Iterator<Item = Occurrence> + 'a {
    // A `$` joins a name in JavaScript and PHP, and interpolates one elsewhere: only a tree tells which.
    let joins = |character| character != '$' && is_word_character(character);
    let source = tree.source;
    let is_whole = move |offset: &usize| {
        !source[..*offset].ends_with(joins) && !source[offset + name.len()..].starts_with(joins)
    };
    source.match_indices(name).map(|(offset, _)| offset).filter(is_whole).map(|offset| {
        let (line, column) = tree.position(offset as u32);
        Occurrence { offset, line, column, setting: Setting::Unparsed }
    })
}

impl Extractor<'_> {
    pub fn occurrences(&self, name: &str) -> Vec<Occurrence> {
        let classify = |word: Occurrence| {
            let node = self.tree.node_at(word.offset as u32);
            let is_longer_name = self.tree.text(node) != name && is_identifier(self.tree.text(node));
            (!is_longer_name).then(|| Occurrence { setting: self.setting(node, name), ..word })
        };
        words(&self.tree, name).filter_map(classify).collect()
    }

    fn setting(&self, node: NodeId, name: &str) -> Setting {
        let is_token = self.tree.text(node) == name;
        let near = |mark| {
            std::iter::once(node).chain(self.tree.ancestors(node)).take(2).any(|up| self.has(up, mark))
        };
        if is_token && self.has(node, Mark::Defined) {
            Setting::Definition
        } else if is_token && self.has(node, Mark::Referenced) {
            if self.has(node, Mark::Shorthand) { Setting::Shorthand } else { Setting::Reference }
        } else if is_token && self.has(node, Mark::Local) && !self.has(node, Mark::Shorthand) {
            Setting::Local
        } else if near(Mark::Comment) {
            Setting::Comment
        } else if near(Mark::String) {
            Setting::String
        } else if !is_token
            || near(Mark::Tokens)
            || self.tree.ancestors(node).take(3).any(|up| self.tree[up].is_error())
        {
            Setting::Unparsed
        } else {
            Setting::Other
        }
    }
}
