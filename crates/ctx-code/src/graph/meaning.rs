//! Which symbol one reference means, and how surely.

use ctx_syntax::{Language, Reference, Term, TermIndex};

use super::evaluate::{Space, Value};
use super::foreign::is_standard_macro;
use super::guess::{MAX_CANDIDATES, Receiver};
use super::names::is_macro;
use super::{EdgeKind, Family, Graph, SymbolId};
use crate::index::FileId;

/// What a reference means.
pub(super) enum Meaning {
    Sure(SymbolId),
    /// It may be any symbol of its name, and these are the likeliest.
    Unsure(Vec<SymbolId>),
    /// A module, a field or something outside the repository.
    Other,
}

impl<'a> Graph<'a> {
    pub(super) fn meaning(&self, file: FileId, reference: &Reference) -> Meaning {
        let (outline, family) = (self.outline(file), self.family(file));
        let space = match reference.kind {
            _ if reference.is_type => Space::Type,
            EdgeKind::Extends | EdgeKind::Implements => Space::Type,
            EdgeKind::Calls => Space::Callee,
            EdgeKind::Imports | EdgeKind::Uses => Space::Value,
        };
        let is_member =
            matches!(outline.term(reference.term), Term::Member(..)) && reference.kind != EdgeKind::Imports;
        // A member that is only read is far more often a field than a method, and in Rust it always is.
        let is_read = is_member && space == Space::Value;
        let is_module = || matches!(self.evaluate(file, reference.term, Space::Type), Value::Module(..));
        let receiver = match reference.receiver {
            _ if !is_member => Receiver::None,
            Some(receiver) => Receiver::Named(outline.name(receiver)),
            None => Receiver::Expression,
        };
        match self.named_by(file, reference, space) {
            Value::Symbol(id)
                if matches!(family, Family::ByName(_)) && id.file != file && self.is_ambiguous(id) =>
            {
                Meaning::Unsure(vec![id])
            }
            Value::Symbol(id) => Meaning::Sure(id),
            Value::Among(ids) if self.are_body_and_prototype(&ids) => Meaning::Sure(ids[0]),
            Value::Among(ids) => Meaning::Unsure(ids.iter().copied().take(MAX_CANDIDATES).collect()),
            Value::Module(module, _) if reference.kind == EdgeKind::Calls => {
                match self.default_export(module) {
                    Some(Value::Symbol(id)) => Meaning::Sure(id),
                    _ => Meaning::Other,
                }
            }
            Value::Unknown | Value::Unlikely if family == Family::Rust && (is_read || is_module()) => {
                Meaning::Other
            }
            Value::Unknown if !is_read => {
                Meaning::Unsure(self.guess(file, outline.name(reference.name), receiver))
            }
            Value::Unknown | Value::Unlikely => Meaning::Unsure(Vec::new()),
            _ => Meaning::Other,
        }
    }

    fn named_by(&self, file: FileId, reference: &Reference, space: Space) -> Value<'a> {
        let (outline, family) = (self.outline(file), self.family(file));
        let name = outline.name(reference.name);
        match outline.term(reference.term) {
            Term::Symbol(index) if reference.is_macro != is_macro(&outline.symbols[index as usize]) => {
                Value::Opaque
            }
            Term::Name(..) if reference.is_macro => self.rust_macro(file, name).unwrap_or_else(|| {
                let mut imports = outline.imports.iter().filter(|import| import.name == name);
                let imported = imports.find_map(|import| self.macro_at(file, import.target, name));
                imported.unwrap_or(if is_standard_macro(name) { Value::Opaque } else { Value::Unlikely })
            }),
            Term::Path(..) if reference.is_macro => {
                self.macro_at(file, reference.term, name).unwrap_or(Value::Opaque)
            }
            bare @ (Term::Name(..) | Term::Within(..)) => {
                self.bare_name(file, bare, space).unwrap_or(match family {
                    // Scripts without imports share their globals.
                    Family::Script if outline.imports.is_empty() && self.path(file).ends_with(".js") => {
                        Value::Unknown
                    }
                    Family::ByName(_) => Value::Unknown,
                    _ => Value::Unlikely,
                })
            }
            Term::Member(..)
                if reference.kind == EdgeKind::Imports && matches!(family, Family::ByName(_)) =>
            {
                self.anywhere(file, name, Space::Type).unwrap_or(Value::Unlikely)
            }
            _ => self.evaluate(file, reference.term, space),
        }
    }

    fn are_body_and_prototype(&self, ids: &[SymbolId]) -> bool {
        let &[body, prototype] = ids else { return false };
        let is_header = |id: SymbolId| {
            self.path(id.file).rsplit('.').next().is_some_and(|ending| ending.starts_with('h'))
        };
        self.family(body.file) == Family::ByName(Some(Language::C))
            && self.are_twins(body, prototype)
            && (is_header(body) != is_header(prototype)
                || self.symbol(body).signature == self.symbol(prototype).signature)
    }

    /// Whether other files define both the symbol's name and the name of its type.
    fn is_ambiguous(&self, id: SymbolId) -> bool {
        let symbol = self.symbol(id);
        std::iter::once(&symbol.name)
            .chain(&symbol.container)
            .all(|name| self.definers(name, id.file).len() > 1)
    }

    /// The macro at the end of a path, which is in the crate that the path leads into.
    fn macro_at(&self, file: FileId, path: TermIndex, name: &str) -> Option<Value<'a>> {
        let Term::Path(module, _) = self.outline(file).term(path) else { return None };
        let Value::Module(home, _) = self.type_of(file, module) else { return None };
        self.rust_macro(home, name)
    }
}
