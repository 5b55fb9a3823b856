//! A syntax tree as one array in source order, where parents, siblings and subtrees cost nothing to reach.

mod blank;
mod build;

use std::ops::{Index, Range};

use crate::Language;
pub(crate) use blank::tag_length;
use build::Builder;

pub(crate) type NodeId = u32;
pub(crate) const ROOT: NodeId = 0;
const ERROR_KIND: u16 = u16::MAX;

#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    pub kind: u16,
    /// The field of its parent that it fills, or 0.
    pub field: u16,
    pub named: bool,
    pub start: u32,
    pub end: u32,
    pub parent: NodeId,
    /// The first node past this one's subtree.
    pub after: NodeId,
}

impl Node {
    pub fn is_error(&self) -> bool {
        self.kind == ERROR_KIND
    }
}

pub(crate) struct Tree<'a> {
    pub source: &'a str,
    pub nodes: Vec<Node>,
    pub partial: bool,
    grammar: Option<tree_sitter::Language>,
    line_starts: Vec<u32>,
}

impl<'a> Tree<'a> {
    pub fn parse(language: Language, source: &'a str, named_kinds: &[bool]) -> Self {
        let code = blank::parsable(language, source);
        let mut tree = Self::unparsed(source);
        tree.grammar = Some((language.row().grammar)());
        let builder = Builder::new(language, &code, named_kinds);
        tree.partial = !builder.build(&mut tree.nodes);
        tree
    }

    /// One error node over all the text.
    pub fn unparsed(source: &'a str) -> Self {
        let newlines = memchr::memchr_iter(b'\n', source.as_bytes()).map(|offset| offset as u32 + 1);
        Self {
            source,
            nodes: vec![Node { kind: ERROR_KIND, end: source.len() as u32, after: 1, ..Node::default() }],
            partial: true,
            grammar: None,
            line_starts: std::iter::once(0).chain(newlines).collect(),
        }
    }

    pub fn text(&self, node: NodeId) -> &'a str {
        self.slice(self[node].start..self[node].end)
    }

    pub fn bytes(&self, node: NodeId) -> Range<usize> {
        self[node].start as usize..self[node].end as usize
    }

    /// The grammar's name for the node.
    pub fn kind(&self, node: NodeId) -> &str {
        self.grammar
            .as_ref()
            .and_then(|grammar| grammar.node_kind_for_id(self[node].kind))
            .unwrap_or_default()
    }

    /// The first child that fills the field.
    pub fn field(&self, node: NodeId, name: &str) -> Option<NodeId> {
        let grammar = self.grammar.as_ref()?;
        self.children(node).find(|child| grammar.field_name_for_id(self[*child].field) == Some(name))
    }

    pub fn field_text(&self, node: NodeId, name: &str) -> Option<&'a str> {
        self.field(node, name).map(|child| self.text(child))
    }

    pub fn slice(&self, bytes: Range<u32>) -> &'a str {
        self.source.get(bytes.start as usize..bytes.end as usize).unwrap_or_default()
    }

    /// The line, from 1, and the byte column, from 0.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        (line as u32, offset - self.line_starts[line - 1])
    }

    pub fn first_line(&self, node: NodeId) -> u32 {
        self.position(self[node].start).0
    }

    pub fn last_line(&self, node: NodeId) -> u32 {
        self.position(self[node].end.saturating_sub(1).max(self[node].start)).0
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.siblings_from(node + 1, node)
    }

    pub fn named_children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.children(node).filter(|child| self[*child].named)
    }

    pub fn children_of_kind(&self, node: NodeId, kind: &'static str) -> impl Iterator<Item = NodeId> + '_ {
        self.children(node).filter(move |child| self.kind(*child) == kind)
    }

    /// `first` and the children of `parent` that follow it.
    pub fn siblings_from(&self, first: NodeId, parent: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let within = move |node: NodeId| (node < self[parent].after).then_some(node);
        std::iter::successors(within(first), move |node| within(self[*node].after))
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.ancestors_and_self(node).skip(1)
    }

    pub fn ancestors_and_self(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(node), |node| (*node != ROOT).then(|| self[*node].parent))
    }

    /// The smallest node that covers a byte.
    pub fn node_at(&self, offset: u32) -> NodeId {
        let last = self.nodes.partition_point(|node| node.start <= offset).saturating_sub(1) as NodeId;
        self.ancestors_and_self(last).find(|node| offset < self[*node].end).unwrap_or(ROOT)
    }
}

impl Index<NodeId> for Tree<'_> {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }
}
