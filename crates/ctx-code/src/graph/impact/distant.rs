//! The tests that may run changed code, however many steps away.
//!
//! Beside the edges, this follows what a language or a library calls unseen. That is too loose to draw, and right for
//! choosing tests.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Item, Options, dependants};
use crate::graph::evaluate::Value;
use crate::graph::{EdgeKind, Family, Graph, SymbolId, SymbolKind};
use crate::index::FileId;

/// In a large repository, code that reaches further than this reaches nearly every test.
const MAX_SEARCHES: usize = 20_000;

/// The files of the tests, and whether the search had to stop.
pub(super) fn tests(graph: &Graph, mut items: Vec<Item>, options: Options) -> (BTreeSet<FileId>, bool) {
    let mut seen = FxHashSet::from_iter(items.iter().cloned());
    let mut files = BTreeSet::new();
    let limit = graph.searches.get() + MAX_SEARCHES;
    let is_spent = || graph.searches.get() > limit;
    let mut next = 0;
    while let Some(item) = items.get(next).cloned() {
        next += 1;
        let is_test = match item {
            Item::Symbol(id) => graph.is_test(id),
            _ => item.file().is_some_and(|file| graph.index.file(file).is_test()),
        };
        files.extend(item.file().filter(|_| is_test));
        // Nothing but the runner calls a test.
        let is_case = is_test && matches!(item, Item::Symbol(id) if is_case(graph, id));
        if is_case || is_spent() {
            continue;
        }
        let steps = dependants(graph, &item).into_iter().filter(|step| options.follow_guesses || !step.guess);
        let mut found = Vec::from_iter(steps.map(|step| step.item));
        if let Item::Symbol(id) = item
            && options.follow_guesses
        {
            found.extend(unseen_callers(graph, id, found.is_empty()));
        }
        items.extend(found.into_iter().filter(|item| seen.insert(item.clone())));
    }
    (files, is_spent())
}

fn is_case(graph: &Graph, id: SymbolId) -> bool {
    let symbol = graph.symbol(id);
    let name = symbol.name.as_str();
    symbol.kind == SymbolKind::Function
        && (name.starts_with("test_") || name.starts_with("Test"))
        && symbol.owner.is_none()
        && graph.fixture(id).is_none()
}

/// Whoever has an object may run its operators, the methods that a library's base class calls, and any other that is
/// not called by name.
fn unseen_callers(graph: &Graph, method: SymbolId, is_uncalled: bool) -> Option<Item> {
    let class = graph.owner(method)?;
    let name = &graph.symbol(method).name;
    let is_operator =
        graph.family(method.file) == Family::Python && name.starts_with("__") && name.ends_with("__");
    let has_foreign_base = || {
        let mut bases = graph.lineage(class).into_iter().flat_map(|class| graph.bases(class));
        bases.any(|base| matches!(base, Value::Foreign(_)))
    };
    let is_called_by_name = || graph.edges_to(method).iter().any(|edge| edge.kind == EdgeKind::Calls);
    (is_operator || is_uncalled || (has_foreign_base() && !is_called_by_name()))
        .then_some(Item::Symbol(class))
}
