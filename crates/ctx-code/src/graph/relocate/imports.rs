//! Writing import statements in a file's own style.

use ctx_syntax::Language;
use ctx_syntax::anatomy::{Anatomy, Form, Item, List, Role, Taken};

#[derive(Clone, PartialEq)]
pub(super) struct Import {
    /// As it is to be written.
    pub source: String,
    pub taken: Taken,
    pub given: String,
    pub is_aliased: bool,
    pub is_type: bool,
    pub form: Form,
    /// The test of `TYPE_CHECKING` that it goes under.
    pub guard: Option<String>,
}

impl Import {
    pub fn named(name: &str, source: String, form: Form, is_type: bool) -> Self {
        let (taken, given) = (Taken::Name(name.to_owned()), name.to_owned());
        Self { source, taken, given, is_aliased: false, is_type, form, guard: None }
    }

    pub fn like(list: &List, item: &Item, source: String) -> Self {
        let Item { taken, given, is_aliased, is_type, .. } = item.clone();
        Self { source, taken, given, is_aliased, is_type, form: list.form, guard: None }
    }

    pub fn is_future(&self) -> bool {
        self.source == "__future__"
    }

    /// As it stands in a list of names.
    pub fn item(&self) -> String {
        let link = if self.form == Form::Require { ": " } else { " as " };
        match &self.taken {
            Taken::Name(name) if self.is_aliased => format!("{name}{link}{}", self.given),
            _ => self.given.clone(),
        }
    }

    fn shares_statement(&self, other: &Self) -> bool {
        [self, other].iter().all(|import| matches!(import.taken, Taken::Name(_)))
            && (&self.source, self.is_type, self.form, &self.guard)
                == (&other.source, other.is_type, other.form, &other.guard)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub is_python: bool,
    /// It has `require` and `module.exports`.
    pub is_common: bool,
    pub newline: &'static str,
    pub quote: char,
    pub semicolon: &'static str,
}

impl Style {
    pub fn of(path: &str, language: Language, text: &str, anatomy: &Anatomy) -> Self {
        let is_python = language == Language::Python;
        let has_keywords = anatomy.statements.iter().any(|statement| statement.is_exported)
            || anatomy.lists.iter().any(|list| list.form == Form::Import);
        let is_common = language == Language::JavaScript
            && !has_keywords
            && anatomy
                .uses
                .iter()
                .any(|found| matches!(found.name.as_str(), "require" | "module" | "exports"));
        let model = anatomy.lists.iter().find(|list| !list.source.is_empty());
        let mut ends = anatomy.statements.iter().filter(|statement| statement.role != Role::Prologue);
        let has_semicolons = model.map_or_else(
            || ends.next().is_none() || text.lines().any(|line| line.ends_with(';')),
            |list| text[list.bytes.clone()].ends_with(';'),
        );
        let quote = model.and_then(|list| text[..list.source.start].chars().next_back());
        Self {
            is_python,
            is_common: Self::demands_common(path).unwrap_or(is_common),
            newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
            quote: quote.filter(|quote| *quote == '\'').unwrap_or('"'),
            semicolon: if has_semicolons && !is_python { ";" } else { "" },
        }
    }

    /// `None` if the extension leaves it open.
    pub fn demands_common(path: &str) -> Option<bool> {
        [".cjs", ".mjs"].iter().position(|ending| path.ends_with(ending)).map(|place| place == 0)
    }

    pub fn import_form(&self) -> Form {
        if self.is_common { Form::Require } else { Form::Import }
    }

    /// The blank lines between definitions.
    pub fn gap(&self) -> &'static str {
        if self.is_python { "\n\n" } else { "\n" }
    }

    pub fn with_line_ends(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', self.newline)
    }

    /// Names from one module share a statement. Those under a guard come last, in its block.
    pub fn statements(&self, imports: &[&Import]) -> Vec<String> {
        let mut groups: Vec<Vec<&Import>> = Vec::new();
        for import in imports {
            match groups.iter_mut().find(|group| group[0].shares_statement(import)) {
                Some(group) => group.push(import),
                None => groups.push(vec![import]),
            }
        }
        groups.sort_by_key(|group| &group[0].guard);
        let mut statements = Vec::new();
        for block in groups.chunk_by(|one, other| one[0].guard == other[0].guard) {
            let guard = block[0][0].guard.as_ref();
            statements.extend(guard.map(|guard| format!("\nif {guard}:")));
            let indent = if guard.is_some() { "    " } else { "" };
            statements.extend(block.iter().map(|group| format!("{indent}{}", self.statement(group))));
        }
        statements
    }

    fn statement(&self, group: &[&Import]) -> String {
        let Import { source, taken, given, is_aliased, is_type, form, .. } = group[0];
        let names = Vec::from_iter(group.iter().map(|import| import.item())).join(", ");
        let Self { quote, semicolon, .. } = self;
        let clause = match taken {
            Taken::Module if self.is_python && *is_aliased => return format!("import {source} as {given}"),
            Taken::Module if self.is_python => return format!("import {source}"),
            _ if self.is_python => return format!("from {source} import {names}"),
            Taken::Name(_) => format!("{{ {names} }}"),
            Taken::Module if *form != Form::Require => format!("* as {given}"),
            _ => names,
        };
        let (source, marker) = (format!("{quote}{source}{quote}"), if *is_type { "type " } else { "" });
        match form {
            Form::Require => format!("const {clause} = require({source}){semicolon}"),
            Form::Import => format!("import {marker}{clause} from {source}{semicolon}"),
            _ => format!("export {marker}{clause} from {source}{semicolon}"),
        }
    }
}
