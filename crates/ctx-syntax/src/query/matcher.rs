//! Finds the matches of a query by backtracking.

use super::{Capture, Pattern, Query, Test};
use crate::tree::{NodeId, Tree};

/// Ordinary source takes under ten steps a node. The limit stops patterns that go quadratic on a huge list.
const STEPS_PER_NODE: usize = 100;

impl Query {
    /// Reports the captures of every match, outer nodes first. Returns false if it gave up.
    pub fn run(&self, tree: &Tree, mut report: impl FnMut(&[(Capture, NodeId)])) -> bool {
        let steps = (tree.nodes.len() + 1000) * STEPS_PER_NODE;
        let mut matcher = Matcher { query: self, tree, captures: Vec::new(), steps };
        for (id, node) in tree.nodes.iter().enumerate() {
            for pattern in self.by_kind.get(usize::from(node.kind)).into_iter().flatten() {
                matcher.node(&self.patterns[usize::from(*pattern)], id as NodeId, &mut |matcher| {
                    report(&matcher.captures);
                    true
                });
            }
        }
        matcher.steps > 0
    }
}

struct Matcher<'a> {
    query: &'a Query,
    tree: &'a Tree<'a>,
    captures: Vec<(Capture, NodeId)>,
    steps: usize,
}

/// The rest of the match. Returns whether it succeeded at least once.
type Rest<'a, 'b> = &'b mut dyn FnMut(&mut Matcher<'a>) -> bool;

impl<'a> Matcher<'a> {
    fn node(&mut self, pattern: &Pattern, id: NodeId, rest: Rest<'a, '_>) -> bool {
        let tree = self.tree;
        let fits = match pattern.test {
            Test::Any | Test::OneOf(_) => true,
            Test::Named => self.counts(id),
            Test::Kind(kind) => tree[id].kind == kind,
        };
        if !fits
            || !(pattern.texts.is_empty() || pattern.texts.contains(&tree.text(id)))
            || pattern
                .absent_fields
                .iter()
                .any(|field| tree.children(id).any(|child| tree[child].field == *field))
        {
            return false;
        }
        let height = self.captures.len();
        self.captures.extend(pattern.captures.iter().map(|capture| (*capture, id)));
        let matched = match &pattern.test {
            Test::OneOf(choices) => choices.iter().any(|choice| self.node(choice, id, rest)),
            _ => self.children(&pattern.children, id + 1, id, rest),
        };
        self.captures.truncate(height);
        matched
    }

    fn children(&mut self, patterns: &[Pattern], first: NodeId, parent: NodeId, rest: Rest<'a, '_>) -> bool {
        let Some((pattern, later)) = patterns.split_first() else { return rest(self) };
        let tree = self.tree;
        let mut matched = false;
        for child in tree.siblings_from(first, parent) {
            let Some(steps) = self.steps.checked_sub(1) else { return false };
            self.steps = steps;
            let next = tree[child].after;
            if (pattern.field == 0 || tree[child].field == pattern.field)
                && !(pattern.last && tree.siblings_from(next, parent).any(|sibling| self.counts(sibling)))
            {
                matched |=
                    self.node(pattern, child, &mut |matcher| matcher.children(later, next, parent, rest));
            }
            if pattern.anchored && self.counts(child) {
                break;
            }
        }
        matched || (pattern.optional && self.children(later, first, parent, rest))
    }

    fn counts(&self, node: NodeId) -> bool {
        self.tree[node].named && !self.query.comment_kinds.contains(&self.tree[node].kind)
    }
}
