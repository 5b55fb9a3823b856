//! The uses of names.

use super::Extractor;
use crate::query::{Mark, Part, Shape};
use crate::tree::{NodeId, ROOT};
use crate::{Base, Language, Reference, ReferenceKind, SymbolIndex, Term, is_identifier};

impl Extractor<'_> {
    pub(super) fn find_references(&mut self) {
        self.note_members_and_calls();
        // The symbols around the current node, each with the node at which it ends.
        let mut around: Vec<(SymbolIndex, NodeId)> = Vec::new();
        for node in 0..self.tree.nodes.len() as NodeId {
            if !self.tree[node].named && self.notes[node as usize].marks == 0 {
                continue;
            }
            while around.pop_if(|(_, after)| *after <= node).is_some() {}
            if let Some(symbol) = self.extents.get(&node) {
                around.push((*symbol, self.tree[node].after));
            }
            if self.notes[node as usize].marks == 0 {
                continue;
            }
            if self.has(node, Mark::Tokens) {
                self.read_tokens(node);
            }
            self.note_base(node);
            if self.is_free_identifier(node) {
                self.term(node);
                if !self.has(node, Mark::Local) {
                    self.mark(node, Mark::Referenced);
                }
            }
            if self.has(node, Mark::Referenced) {
                self.add_reference(node, around.last().map(|(symbol, _)| *symbol));
            }
        }
    }

    fn note_members_and_calls(&mut self) {
        for index in 0..self.shapes.len() {
            let shape = self.shapes[index];
            let called = match shape.role {
                Shape::Call => shape.part(Part::Name).or_else(|| self.head(shape.part(Part::Inner)?)),
                Shape::New => shape.part(Part::Type).and_then(|class| self.head(class)),
                _ => None,
            };
            if let Some(name) = called {
                self.mark(name, Mark::Called);
            }
            if let (Some(name), Some(_)) = (shape.part(Part::Name), shape.part(Part::Object))
                && !(self.has(name, Mark::Defined) || self.has(shape.node, Mark::Claimed))
                && is_identifier(self.tree.text(name).trim_end_matches(['?', '!']).trim_start_matches('#'))
            {
                self.notes[name as usize].term = self.named(&shape);
                self.mark(name, Mark::Claimed);
                self.mark(name, Mark::Referenced);
                if self.has(shape.node, Mark::TypeName) {
                    self.mark(name, Mark::TypeName);
                }
            }
        }
    }

    pub(super) fn is_free_identifier(&self, node: NodeId) -> bool {
        const OTHERWISE: [Mark; 7] =
            [Mark::Claimed, Mark::Ignore, Mark::This, Mark::ThisType, Mark::Super, Mark::Root, Mark::Literal];
        self.is_identifier(node)
            && self.shape(node).is_none_or(|shape| shape.part(Part::Name) == Some(node))
            && !OTHERWISE.into_iter().any(|mark| self.has(node, mark))
            && !(self.has(node, Mark::Tag) && self.tree.text(node).starts_with(char::is_lowercase))
            && is_identifier(self.tree.text(node).trim_end_matches(['?', '!']))
    }

    fn note_base(&mut self, node: NodeId) {
        let Some(mark) = [Mark::Extends, Mark::Implements].into_iter().find(|mark| self.has(node, *mark))
        else {
            return;
        };
        // The name of a compound base gets the mark below, and is not a second base.
        let parent = self.tree[node].parent;
        let is_inner =
            self.shape(parent).is_some() && self.tree.ancestors(node).take(4).any(|up| self.has(up, mark));
        let Some(head) = self.head(node).filter(|_| !is_inner) else { return };
        self.mark(head, mark);
        if let super::Scope::Type(symbol) = self.scope(self.scope_of(node)) {
            let base = Base { child: self.intern(Term::Symbol(symbol)), parent: self.term(node) };
            self.outline.bases.push(base);
        }
    }

    fn receiver(&self, name: NodeId) -> Option<NodeId> {
        let shapes = self.tree.ancestors(name).take(2).filter_map(|parent| self.shape(parent));
        let mut naming =
            shapes.filter(|shape| self.has(name, Mark::Called) && shape.part(Part::Name) == Some(name));
        self.head(naming.next()?.part(Part::Object)?)
    }

    fn add_reference(&mut self, node: NodeId, from: Option<SymbolIndex>) {
        const KINDS: [(Mark, ReferenceKind); 4] = [
            (Mark::Imports, ReferenceKind::Imports),
            (Mark::Extends, ReferenceKind::Extends),
            (Mark::Implements, ReferenceKind::Implements),
            (Mark::Called, ReferenceKind::Calls),
        ];
        let kind = KINDS.into_iter().find(|(mark, _)| self.has(node, *mark));
        let (line, column) = self.tree.position(self.tree[node].start);
        let rest = self.tree.slice(self.tree[node].end..self.tree[ROOT].end);
        let receiver = self.receiver(node).map(|receiver| self.name(self.tree.text(receiver)));
        let reference = Reference {
            receiver,
            is_macro: self.language == Language::Rust && rest.starts_with('!') && !rest.starts_with("!="),
            name: self.name(self.tree.text(node)),
            kind: kind.map_or(ReferenceKind::Uses, |(_, kind)| kind),
            line,
            column,
            from,
            term: self.term(node),
            is_type: self.has(node, Mark::TypeName),
        };
        self.outline.references.push(reference);
    }
}
