//! What a term stands for, across files.

use std::rc::Rc;

use ctx_syntax::{ModuleIndex, SymbolKind, Term, TermIndex};

use super::foreign::Foreign;
use super::{Family, Graph, SymbolId};
use crate::index::FileId;

/// Keeps the stack small on endless chains of re-exports or aliases.
const MAX_DEPTH: u32 = 96;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Value<'a> {
    /// Could be anything of that name.
    #[default]
    Unknown,
    /// Probably nothing in this repository, though that is not proven.
    Unlikely,
    /// A field or a result, whose type is not known.
    Opaque,
    /// Defined outside the repository.
    Foreign(Foreign<'a>),
    Module(FileId, ModuleIndex),
    /// A Go package, or a Python package with no `__init__.py`.
    Folder(&'a str),
    /// The definition itself.
    Symbol(SymbolId),
    /// One of these, the likeliest first.
    Among(Rc<[SymbolId]>),
    /// A value of this type.
    Object(SymbolId),
    Pair(Rc<[Value<'a>; 2]>),
    /// What this type inherits.
    Super(SymbolId),
}

/// One name may mean a type, a value and a method at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    /// Types and modules.
    Type,
    Value,
    /// A value that is called, or named by a path.
    Callee,
}

impl<'a> Value<'a> {
    pub fn of(symbols: Vec<SymbolId>) -> Option<Self> {
        match symbols[..] {
            [] => None,
            [only] => Some(Self::Symbol(only)),
            _ => Some(Self::Among(symbols.into())),
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Unlikely)
    }
}

impl<'a> Graph<'a> {
    pub(super) fn evaluate(&self, file: FileId, term: TermIndex, space: Space) -> Value<'a> {
        if term == 0 {
            return Value::Unknown;
        }
        self.deeper(|| self.values.get((file, term, space), || self.work_out(file, term, space)))
    }

    pub(super) fn deeper<T: Default>(&self, answer: impl FnOnce() -> T) -> T {
        if self.depth.get() == MAX_DEPTH {
            return T::default();
        }
        self.depth.update(|depth| depth + 1);
        let value = answer();
        self.depth.update(|depth| depth - 1);
        value
    }

    fn work_out(&self, file: FileId, term: TermIndex, space: Space) -> Value<'a> {
        let outline = self.outline(file);
        let value_of = |term| self.settle(self.evaluate(file, term, Space::Value));
        let type_of = |term| self.type_of(file, term);
        match outline.term(term) {
            Term::Unknown => Value::Unknown,
            Term::Builtin => Foreign::named(""),
            bare @ (Term::Name(_, name) | Term::Within(_, name)) => {
                self.bare_name(file, bare, space).unwrap_or_else(|| {
                    match (self.family(file), outline.name(name)) {
                        // More likely a variable whose declaration was not found than a library's name.
                        (Family::Rust, _) if space != Space::Type => Value::Unknown,
                        (Family::ByName(_), name)
                            if space != Space::Type && !name.starts_with(char::is_uppercase) =>
                        {
                            Value::Unknown
                        }
                        (_, name) => Foreign::named(name),
                    }
                })
            }
            Term::Symbol(index) => Value::Symbol(SymbolId { file, index }),
            Term::Source(source) => self.source(file, outline.name(source)),
            Term::Member(object, name) => self.member(file, &value_of(object), outline.name(name), space),
            Term::Path(path, name) => {
                let space = if space == Space::Value { Space::Callee } else { space };
                self.member(file, &type_of(path), outline.name(name), space)
            }
            Term::Call(callee) => self.call(file, callee),
            Term::Instance(class) => match type_of(class) {
                Value::Module(module, _) => {
                    self.default_export(module).map_or(Value::Opaque, |class| self.settle(class))
                }
                other => other,
            },
            Term::Super(class) => match type_of(class) {
                Value::Object(class) => Value::Super(class),
                _ => Value::Opaque,
            },
            Term::Generic(base, argument) => match self.expand(type_of(base)) {
                Value::Foreign(foreign) => foreign.applied(self.family(file), type_of(argument)),
                _ => type_of(base),
            },
            Term::List(element) => Foreign::holding("", type_of(element)),
            Term::Element(list) => match self.expand(value_of(list)) {
                Value::Foreign(foreign) => foreign.element(),
                _ => Value::Opaque,
            },
            Term::Pair(first, second) => Value::Pair(Rc::new([type_of(first), type_of(second)])),
            Term::Nth(pair, place) => match value_of(pair) {
                Value::Pair(values) => values[usize::from(place)].clone(),
                Value::Foreign(_) if self.family(file) == Family::Go => Foreign::named(""),
                _ => Value::Opaque,
            },
            Term::Unwrap(option) => match self.expand(value_of(option)) {
                Value::Foreign(foreign) => foreign.element(),
                _ => Value::Opaque,
            },
        }
    }

    pub(super) fn type_of(&self, file: FileId, term: TermIndex) -> Value<'a> {
        self.settle(self.evaluate(file, term, Space::Type))
    }

    /// From a definition to what using it gives: a type's object, a variable's content, a getter's result.
    pub(super) fn settle(&self, value: Value<'a>) -> Value<'a> {
        let id = match &value {
            Value::Symbol(id) => *id,
            Value::Among(ids) => ids[0],
            Value::Unknown | Value::Unlikely => return Value::Opaque,
            _ => return value,
        };
        let symbol = self.symbol(id);
        let has_members = || {
            self.outline(id.file)
                .symbols
                .get(id.index as usize + 1)
                .is_some_and(|next| next.parent == Some(id.index))
        };
        match symbol.kind {
            kind if kind.is_type() => Value::Object(id),
            SymbolKind::Function if symbol.owner.is_none() && self.family(id.file) == Family::Script => {
                Value::Object(id)
            }
            SymbolKind::Function if symbol.owner.is_none() => Value::Opaque,
            SymbolKind::Variable | SymbolKind::Constant if symbol.value == 0 && has_members() => {
                Value::Object(id)
            }
            _ => self.content(id),
        }
    }

    fn content(&self, id: SymbolId) -> Value<'a> {
        self.deeper(|| self.settle(self.evaluate(id.file, self.symbol(id).value, Space::Value)))
    }

    /// What an alias stands for. Anything else stays as it is.
    pub(super) fn expand(&self, value: Value<'a>) -> Value<'a> {
        match value {
            Value::Object(id) if self.symbol(id).kind == SymbolKind::Type && self.symbol(id).value != 0 => {
                match self.deeper(|| self.expand(self.type_of(id.file, self.symbol(id).value))) {
                    Value::Foreign(foreign) => foreign.reopened(),
                    other => other,
                }
            }
            other => other,
        }
    }

    fn call(&self, file: FileId, callee: TermIndex) -> Value<'a> {
        let (outline, family) = (self.outline(file), self.family(file));
        let mut function = self.evaluate(file, callee, Space::Callee);
        if let Value::Module(module, _) = function {
            function = self.default_export(module).unwrap_or_default();
        }
        let id = match &function {
            Value::Symbol(id) => Some(*id),
            Value::Among(ids) => Some(ids[0]),
            _ => None,
        };
        if let Some(id) = id {
            return match self.symbol(id).kind {
                SymbolKind::Function => self.content(id),
                // A variable that is called gives an object only if it is another name for a class.
                SymbolKind::Variable | SymbolKind::Constant => {
                    match self.evaluate(id.file, self.symbol(id).value, Space::Value) {
                        Value::Symbol(class) if self.symbol(class).kind.is_type() => Value::Object(class),
                        _ => Value::Opaque,
                    }
                }
                _ => Value::Object(id),
            };
        }
        let library_result = match outline.term(callee) {
            Term::Member(object, name) => {
                let receiver = self.expand(self.settle(self.evaluate(file, object, Space::Value)));
                super::foreign::method_result(family, receiver, outline.name(name))
            }
            Term::Path(class, name) => {
                super::foreign::associated_result(self.type_of(file, class), outline.name(name))
            }
            _ => None,
        };
        library_result.unwrap_or(match function {
            // Python's `cls()`, or a class that is kept in a field.
            Value::Object(_) if family == Family::Python => function,
            Value::Foreign(foreign) => foreign.called(family, matches!(outline.term(callee), Term::Name(..))),
            _ => Value::Opaque,
        })
    }

    pub(super) fn default_export(&self, module: FileId) -> Option<Value<'a>> {
        self.exported(module, 0, "default", Space::Value)
    }
}
