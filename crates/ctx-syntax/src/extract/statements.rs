//! A module's statements, and the module's names that they use.

use std::ops::Range;

use super::Extractor;
use super::scopes::Meaning;
use crate::anatomy::{Anatomy, Form, Role, Statement, Use};
use crate::query::Mark;
use crate::tree::{NodeId, ROOT};
use crate::{Language, is_identifier, is_word_character};

#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "function_definition", "lambda", "function_declaration", "function_expression", "arrow_function", "method_definition",
    "generator_function", "generator_function_declaration",
];
#[rustfmt::skip]
const DEFINITIONS: &[&str] = &[
    "function_definition", "class_definition", "decorated_definition", "type_alias_statement", "assignment",
    "function_declaration", "generator_function_declaration", "function_signature", "class_declaration",
    "abstract_class_declaration", "enum_declaration", "lexical_declaration", "variable_declaration",
];

impl Extractor<'_> {
    pub fn anatomy(&self) -> Anatomy {
        let nodes = || 0..self.tree.nodes.len() as NodeId;
        let mut anatomy = Anatomy {
            lists: nodes().filter_map(|node| self.list(node)).collect(),
            partial: self.outline.partial,
            ..Anatomy::default()
        };
        let imports =
            anatomy.lists.iter().filter(|list| !matches!(list.form, Form::Exports | Form::Collection));
        let imports = Vec::from_iter(imports.map(|list| list.bytes.clone()));
        let is_import =
            |node: NodeId| imports.iter().any(|bytes| bytes.contains(&self.tree.bytes(node).start));
        let decorates =
            self.language != Language::Python && nodes().any(|node| self.has(node, Mark::Attribute));
        for node in nodes().filter(|node| self.notes[*node as usize].marks != 0 && !is_import(*node)) {
            if self.is_module_name(node) {
                anatomy.uses.push(self.use_at(node, decorates));
            } else if self.tree.kind(node) == "string" && self.language == Language::Python {
                anatomy.uses.extend(self.quoted_uses(node));
            } else if self.tree.kind(node) == "string" {
                anatomy.paths.extend(self.path(node));
            }
        }
        anatomy.uses.sort_by_key(|found| found.offset);
        let names = self.bound_names();
        for node in self.tree.named_children(ROOT).filter(|node| !self.is_remark(*node)) {
            let mut statement = self.statement(node, &names);
            if is_import(node) {
                (statement.role, statement.binds) = (Role::Import, Vec::new());
            }
            match anatomy.statements.last_mut() {
                // In Python, a string under a definition describes it.
                Some(last) if statement.role == Role::Prologue && last.role == Role::Definition => {
                    last.bytes.end = statement.bytes.end;
                }
                _ => anatomy.statements.push(statement),
            }
        }
        anatomy
    }

    fn is_remark(&self, node: NodeId) -> bool {
        self.has(node, Mark::Comment) || self.tree.kind(node) == "hash_bang_line"
    }

    fn statement(&self, node: NodeId, names: &[(usize, &str)]) -> Statement {
        let tree = &self.tree;
        let inner = match tree.kind(node) {
            "expression_statement" | "ambient_declaration" => tree.named_children(node).next(),
            _ => tree.field(node, "declaration"),
        };
        let (inner, code) = (inner.unwrap_or(node), tree.bytes(node));
        let role = match tree.kind(inner) {
            _ if tree.children_of_kind(node, "default").next().is_some() => Role::DefaultExport,
            "string" => Role::Prologue,
            "interface_declaration" | "type_alias_declaration" => Role::TypeDefinition,
            kind if DEFINITIONS.contains(&kind) => Role::Definition,
            _ => Role::Other,
        };
        let within = &names[names.partition_point(|(offset, _)| *offset < code.start)..];
        let within = within.iter().take_while(|(offset, _)| *offset < code.end).map(|(_, name)| *name);
        let mut binds: Vec<String> = match tree.kind(inner) {
            // The outline has a namespace's members as the module's own.
            "internal_module" | "module" => {
                tree.field_text(inner, "name").into_iter().map(Into::into).collect()
            }
            _ if role == Role::Other && self.language != Language::Python => Vec::new(),
            _ => within.map(Into::into).collect(),
        };
        binds.dedup();
        let is_exported = tree.kind(node) == "export_statement";
        Statement { bytes: self.with_comments(node), code: code.start, role, binds, is_exported }
    }

    /// Those right above, unless they open the file and are no doc comment, and one at the end of its last line.
    fn with_comments(&self, node: NodeId) -> Range<usize> {
        let tree = &self.tree;
        let mut top = node;
        while let Some(above) = tree.ancestors_and_self(top - 1).find(|above| tree[*above].parent == ROOT)
            && above != ROOT
            && self.has(above, Mark::Comment)
            && tree.last_line(above) + 1 >= tree.first_line(top)
            && tree.source[..tree.bytes(above).start].rsplit('\n').next().is_some_and(|s| s.trim().is_empty())
        {
            top = above;
        }
        if top == ROOT + 1 && top != node {
            let above = tree.children(ROOT).take_while(|child| *child < node).last();
            top = above.filter(|above| tree.text(*above).starts_with("/**")).unwrap_or(node);
        }
        let next = tree.siblings_from(tree[node].after, ROOT).next();
        let remark =
            next.filter(|next| self.is_remark(*next) && tree.first_line(*next) == tree.last_line(node));
        let (start, end) = (tree.bytes(top).start, tree.bytes(remark.unwrap_or(node)).end);
        start..start + tree.source[start..end].trim_end().len()
    }

    /// Each name that the module defines, after its offset, in order.
    fn bound_names(&self) -> Vec<(usize, &str)> {
        let is_bound = |node: &NodeId| {
            let definition = self.tree[*node].parent;
            let scope = self.scope_of(if self.has(definition, Mark::Scope) { definition } else { *node });
            let is_variable = self.has(*node, Mark::Local) && self.has(*node, Mark::Claimed);
            (self.has(*node, Mark::Defined)
                && scope == ROOT
                && self.tree.kind(*node) != "property_identifier")
                || (is_variable && self.scope_of(*node) == ROOT && !self.has(*node, Mark::Imports))
        };
        let nodes = (0..self.tree.nodes.len() as NodeId).filter(is_bound);
        nodes.map(|node| (self.tree.bytes(node).start, self.tree.text(node))).collect()
    }

    fn is_module_name(&self, node: NodeId) -> bool {
        self.is_free_identifier(node)
            && match self.look_up(node) {
                None => true,
                // A Python function's annotations and defaults do not see its variables.
                Some(Meaning::Variable { name, .. }) => {
                    let scope = self.scope_of(name);
                    scope == ROOT
                        || (self.tree.kind(scope) == "function_definition" && !self.is_in_body(node, scope))
                }
                Some(_) => false,
            }
    }

    fn is_in_body(&self, node: NodeId, function: NodeId) -> bool {
        self.tree.field(function, "body").is_some_and(|body| node >= body)
    }

    pub(super) fn is_eager(&self, node: NodeId) -> bool {
        let mut functions = self.tree.ancestors(node).filter(|up| FUNCTIONS.contains(&self.tree.kind(*up)));
        !functions.any(|function| self.language != Language::Python || self.is_in_body(node, function))
    }

    /// Where a file `decorates`, the compiler may turn a type into a value for the decorator to read.
    fn use_at(&self, node: NodeId, decorates: bool) -> Use {
        let tree = &self.tree;
        let parent = tree[node].parent;
        let is_type = self.has(node, Mark::TypeName)
            || tree
                .ancestors(node)
                .take(4)
                .any(|up| matches!(tree.kind(up), "type_query" | "nested_type_identifier"));
        let is_assigned = match tree.kind(parent) {
            "global_statement" | "delete_statement" | "update_expression" => true,
            kind => kind.contains("assignment") && tree.field(parent, "left") == Some(node),
        };
        Use {
            name: tree.text(node).to_owned(),
            offset: tree.bytes(node).start,
            is_type: is_type && !decorates,
            is_eager: !is_type && self.is_eager(node),
            is_assigned,
            is_quoted: false,
        }
    }

    fn quoted_uses(&self, string: NodeId) -> Vec<Use> {
        let tree = &self.tree;
        let is_annotation = tree.ancestors(string).any(|up| tree.kind(up) == "type");
        let is_docstring = tree.kind(tree[string].parent) == "expression_statement";
        let contents = tree.children_of_kind(string, "string_content").filter(|_| !is_docstring);
        let mut uses = Vec::new();
        for content in contents {
            let (text, mut at) = (tree.text(content), 0);
            for piece in text.split_inclusive(|character| !is_word_character(character)) {
                let name = piece.trim_end_matches(|character| !is_word_character(character));
                if is_identifier(name) && !text[..at].ends_with('.') {
                    uses.push(Use {
                        name: name.to_owned(),
                        offset: tree.bytes(content).start + at,
                        is_type: true,
                        is_eager: false,
                        is_assigned: false,
                        is_quoted: !is_annotation,
                    });
                }
                at += piece.len();
            }
        }
        uses
    }

    fn path(&self, string: NodeId) -> Option<Range<usize>> {
        let arguments = self.tree[string].parent;
        let is_first = self.tree.kind(arguments) == "arguments" && string == arguments + 2;
        is_first.then(|| self.contents(string))
    }

    /// A string without its quotes.
    pub(super) fn contents(&self, string: NodeId) -> Range<usize> {
        let (text, start) = (self.tree.text(string), self.tree.bytes(string).start);
        let start = start + text.len() - text.trim_start_matches(['"', '\'']).len();
        start..start + text.trim_matches(['"', '\'']).len()
    }
}
