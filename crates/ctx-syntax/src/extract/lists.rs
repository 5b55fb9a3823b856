//! The statements that list names to import or export, item by item.

use super::Extractor;
use crate::Language;
use crate::anatomy::{Condition, Form, Item, List, Taken};
use crate::query::Mark;
use crate::tree::{NodeId, ROOT};

impl Extractor<'_> {
    pub(super) fn list(&self, node: NodeId) -> Option<List> {
        let tree = &self.tree;
        let (form, source, items) = match tree.kind(node) {
            "import_statement" if self.language == Language::Python => {
                (Form::Import, None, self.parts(node).map(|module| self.python_module(module)).collect())
            }
            "import_from_statement" | "future_import_statement" => {
                let source =
                    tree.field(node, "module_name").or(tree.children_of_kind(node, "__future__").next());
                let names = self.parts(node).filter(|part| Some(*part) != source);
                (Form::Import, source, names.map(|name| self.named_item(name)).collect())
            }
            "import_statement" => (Form::Import, Some(tree.field(node, "source")?), self.clause_items(node)),
            "export_statement" => match tree.field(node, "source") {
                Some(source) => (Form::Reexport, Some(source), self.clause_items(node)),
                None => {
                    tree.children_of_kind(node, "export_clause").next()?;
                    (Form::Exports, None, self.clause_items(node))
                }
            },
            "lexical_declaration" | "variable_declaration" => self.requirement(node)?,
            "expression_statement" if tree[node].parent == ROOT => self.collection(node)?,
            _ => return None,
        };
        let source = source.map_or(0..0, |source| self.contents(source));
        let written = &tree.source[source.clone()];
        let is_type = self.says_type(node);
        let complete = |item: Item| Item {
            source: if written.is_empty() { item.source } else { written.to_owned() },
            is_type: is_type || item.is_type,
            ..item
        };
        let items = Vec::into_iter(items).map(complete).collect();
        Some(List { bytes: tree.bytes(node), form, source, items, setting: self.condition(node) })
    }

    fn parts(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let is_filler =
            |part: NodeId| self.has(part, Mark::Comment) || self.tree.kind(part) == "line_continuation";
        self.tree.named_children(node).filter(move |part| !is_filler(*part))
    }

    fn says_type(&self, node: NodeId) -> bool {
        self.tree.children_of_kind(node, "type").next().is_some()
    }

    fn condition(&self, statement: NodeId) -> Condition {
        let tree = &self.tree;
        let (block, outer) = (tree[statement].parent, tree[tree[statement].parent].parent);
        let test = tree.field(outer, "condition").filter(|test| {
            let text = tree.text(*test);
            text.ends_with("TYPE_CHECKING") && !text.contains(' ')
        });
        match test {
            _ if block == ROOT => Condition::Always,
            _ if !self.is_eager(statement) => Condition::Called,
            Some(test) if tree.field(outer, "consequence") == Some(block) => {
                Condition::Checking(tree.bytes(test))
            }
            _ => Condition::Sometimes,
        }
    }

    fn item(&self, node: NodeId, taken: Taken, given: &str, is_aliased: bool) -> Item {
        let (bytes, given) = (self.tree.bytes(node), given.to_owned());
        Item { bytes, source: String::new(), taken, given, is_aliased, is_type: self.says_type(node) }
    }

    /// `a`, `a as b`, `a: b` or `*`.
    fn named_item(&self, node: NodeId) -> Item {
        let field = |names: [&str; 2]| names.iter().find_map(|name| self.tree.field_text(node, name));
        let (name, alias) =
            (field(["name", "key"]).unwrap_or(self.unquoted(node)), field(["alias", "value"]));
        let taken = if name == "*" { Taken::All } else { Taken::Name(name.to_owned()) };
        self.item(node, taken, alias.unwrap_or(name), alias.is_some())
    }

    fn python_module(&self, node: NodeId) -> Item {
        let source = self.tree.field_text(node, "name").unwrap_or(self.tree.text(node));
        let alias = self.tree.field_text(node, "alias");
        let given = alias.or(source.split('.').next()).unwrap_or_default();
        Item { source: source.to_owned(), ..self.item(node, Taken::Module, given, alias.is_some()) }
    }

    fn clause_items(&self, statement: NodeId) -> Vec<Item> {
        let tree = &self.tree;
        let item = |node: NodeId| match (tree.kind(tree[node].parent), tree.kind(node)) {
            (_, "import_specifier" | "export_specifier") | ("export_statement", "*") => {
                Some(self.named_item(node))
            }
            ("import_clause", "identifier") => Some(self.item(node, Taken::Default, tree.text(node), false)),
            (_, "namespace_import" | "namespace_export") => {
                Some(self.item(node, Taken::Module, tree.text(self.parts(node).next()?), true))
            }
            _ => None,
        };
        (statement..tree[statement].after).filter_map(item).collect()
    }

    fn requirement(&self, declaration: NodeId) -> Option<(Form, Option<NodeId>, Vec<Item>)> {
        let tree = &self.tree;
        let [declarator] = Vec::from_iter(self.parts(declaration))[..] else { return None };
        let (pattern, call) = (tree.field(declarator, "name")?, tree.field(declarator, "value")?);
        let source = self.parts(tree.field(call, "arguments")?).next()?;
        let is_exported = tree.kind(tree[declaration].parent) == "export_statement";
        if tree.field_text(call, "function")? != "require" || tree.kind(source) != "string" || is_exported {
            return None;
        }
        let items = match tree.kind(pattern) {
            "identifier" => vec![self.item(pattern, Taken::Module, tree.text(pattern), true)],
            "object_pattern" => self.parts(pattern).map(|part| self.named_item(part)).collect(),
            _ => return None,
        };
        let is_plain = items.iter().all(|item| crate::is_identifier(&item.given));
        is_plain.then_some((Form::Require, Some(source), items))
    }

    fn collection(&self, statement: NodeId) -> Option<(Form, Option<NodeId>, Vec<Item>)> {
        let assignment = self.parts(statement).next()?;
        let member = match self.tree.field_text(assignment, "left")? {
            "__all__" => "string",
            "module.exports" => "shorthand_property_identifier",
            _ => return None,
        };
        let members = self.tree.children_of_kind(self.tree.field(assignment, "right")?, member);
        Some((Form::Collection, None, members.map(|member| self.named_item(member)).collect()))
    }
}
