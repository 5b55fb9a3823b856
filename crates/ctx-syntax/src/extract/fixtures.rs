//! pytest's fixtures, which a test asks for by the names of its parameters.

use super::Extractor;
use super::terms::UNKNOWN;
use crate::query::Mark;
use crate::tree::NodeId;
use crate::{Fixture, Reference, ReferenceKind, SymbolIndex, Term, TermIndex, unparsed_occurrences};

/// These take the names of fixtures as strings.
const REQUESTERS: [&str; 2] = ["usefixtures", "getfixturevalue"];

impl<'a> Extractor<'a> {
    pub(super) fn find_fixtures(&mut self) {
        let mut symbols = Vec::from_iter(self.extents.iter().map(|(node, symbol)| (*node, *symbol)));
        symbols.sort_unstable();
        for (outer, symbol) in symbols {
            let function = self.tree.field(outer, "definition").unwrap_or(outer);
            let Some(parameters) = self.tree.field(function, "parameters") else { continue };
            let decorators = Vec::from_iter(self.tree.children_of_kind(outer, "decorator"));
            let marker = decorators.iter().find_map(|decorator| self.fixture_marker(*decorator));
            let defined = &self.outline.symbols[symbol as usize];
            if !defined.local && (marker.is_some() || defined.name.starts_with("test")) {
                self.request_parameters(symbol, parameters, &decorators);
            }
            if let Some(marker) = marker {
                self.define_fixture(symbol, function, marker);
            }
        }
        if REQUESTERS.iter().any(|name| self.tree.source.contains(name)) {
            (0..self.tree.nodes.len() as NodeId).for_each(|node| _ = self.request_by_strings(node));
        }
    }

    /// The expression of `@fixture`, `@pytest.fixture(…)` and their like.
    fn fixture_marker(&self, decorator: NodeId) -> Option<NodeId> {
        let expression = self.tree.named_children(decorator).next()?;
        (self.called_name(expression)? == "fixture").then_some(expression)
    }

    fn called_name(&self, call: NodeId) -> Option<&'a str> {
        Some(self.tree.text(self.head(self.tree.field(call, "function").unwrap_or(call))?))
    }

    fn keyword_argument(&self, call: NodeId, keyword: &str) -> Option<&'a str> {
        let mut arguments = self.tree.children(self.tree.field(call, "arguments")?);
        let is_it = |argument: &NodeId| self.tree.field_text(*argument, "name") == Some(keyword);
        Some(self.unquoted(self.tree.field(arguments.find(is_it)?, "value")?))
    }

    fn define_fixture(&mut self, symbol: SymbolIndex, function: NodeId, marker: NodeId) {
        let Some(name) = self.keyword_argument(marker, "name").or(self.tree.field_text(function, "name"))
        else {
            return;
        };
        let autouse = self.keyword_argument(marker, "autouse").is_some_and(|value| value != "False");
        let name = self.name(name);
        self.outline.fixtures.push(Fixture { symbol, name, autouse });
        let is_result = |node: &NodeId| {
            matches!(self.tree.kind(*node), "return_statement" | "yield") && self.scope_of(*node) == function
        };
        let results = (function..self.tree[function].after).filter(is_result);
        let result = results.filter_map(|node| self.tree.named_children(node).next()).next_back();
        // The written type of a fixture that yields is the generator's.
        let yields = result.is_some_and(|result| self.tree.kind(self.tree[result].parent) == "yield");
        if yields || self.outline.symbols[symbol as usize].value == UNKNOWN {
            self.outline.symbols[symbol as usize].value = result.map_or(UNKNOWN, |result| self.term(result));
        }
    }

    fn request_parameters(&mut self, symbol: SymbolIndex, parameters: NodeId, decorators: &[NodeId]) {
        let tables = decorators.iter().filter_map(|decorator| self.tree.named_children(*decorator).next());
        let given = Vec::from_iter(tables.filter_map(|call| self.parametrized_names(call)));
        for parameter in Vec::from_iter(self.tree.named_children(parameters)) {
            let node = if self.tree.kind(parameter) == "typed_parameter" { parameter + 1 } else { parameter };
            let name = self.tree.text(node);
            if self.tree.kind(node) == "identifier"
                && !self.has(node, Mark::This)
                && given.iter().all(|names| unparsed_occurrences(names, name).is_empty())
            {
                let fixture = self.request(symbol, node);
                let value = self.wrap(Term::Call, fixture);
                self.injected.insert(node, value);
            }
        }
    }

    /// The text that names the parameters which get their values from a table.
    fn parametrized_names(&self, call: NodeId) -> Option<&'a str> {
        if self.called_name(call)? != "parametrize" || self.keyword_argument(call, "indirect").is_some() {
            return None;
        }
        Some(self.tree.text(self.tree.named_children(self.tree.field(call, "arguments")?).next()?))
    }

    fn request_by_strings(&mut self, call: NodeId) -> Option<()> {
        if self.tree.kind(call) != "call" || !REQUESTERS.contains(&self.called_name(call)?) {
            return None;
        }
        let (symbol, arguments) = (self.enclosing_symbol(call)?, self.tree.field(call, "arguments")?);
        let strings = self.tree.children_of_kind(arguments, "string");
        let names = strings.flat_map(|string| self.tree.children_of_kind(string, "string_content"));
        Vec::from_iter(names).into_iter().for_each(|name| _ = self.request(symbol, name));
        Some(())
    }

    fn request(&mut self, symbol: SymbolIndex, node: NodeId) -> TermIndex {
        let name = self.name(self.tree.text(node));
        let term = self.intern(Term::Within(symbol, name));
        let place = self.tree.position(self.tree[node].start);
        self.outline.references.push(Reference::plain(name, ReferenceKind::Uses, place, Some(symbol), term));
        term
    }
}
