//! What `object.name` and `path::name` mean.

use ctx_syntax::SymbolKind;

use super::evaluate::{Space, Value};
use super::foreign::{Foreign, is_common_method};
use super::paths::{folder_of, stem_of};
use super::{Family, Graph, SymbolId};
use crate::index::FileId;

impl<'a> Graph<'a> {
    /// The member of a settled value, as code in `from` sees it.
    pub(super) fn member(&self, from: FileId, object: &Value<'a>, name: &'a str, space: Space) -> Value<'a> {
        let family = self.family(from);
        let found = match object {
            Value::Module(file, module) => {
                self.exported(*file, *module, name, space).or_else(|| match family {
                    Family::Python if stem_of(self.path(*file)) == "__init__" => {
                        self.python_module(folder_of(self.path(*file)), name)
                    }
                    Family::Rust if space == Space::Type => Some(Value::Unlikely),
                    Family::Rust => self.rust_macro(*file, name),
                    // CommonJS: the module is its default export, and has no `default` of its own.
                    Family::Script if name == "default" => Some(Value::Opaque),
                    Family::Script => {
                        let export = self.settle(self.default_export(*file)?);
                        Some(self.deeper(|| self.member(from, &export, name, space)))
                    }
                    _ => None,
                })
            }
            Value::Folder(folder) if family == Family::Go => self.in_package(folder, name, None),
            Value::Folder(folder) => self.python_module(folder, name),
            Value::Object(class) => self
                .type_member(*class, name, space)
                .or_else(|| Some(self.missing(from, *class, name, space))),
            Value::Super(class) => Some(self.inherited(*class, name, space).unwrap_or(Value::Unlikely)),
            Value::Foreign(foreign) if foreign.is_any() => None,
            Value::Foreign(foreign) => Some(self.foreign_member(from, foreign, name, space)),
            _ => None,
        };
        found.unwrap_or_default()
    }

    /// A member that a known type does not have in any file that was read.
    fn missing(&self, from: FileId, class: SymbolId, name: &'a str, space: Space) -> Value<'a> {
        match self.expand(Value::Object(class)) {
            Value::Foreign(foreign) if !foreign.is_any() => self.foreign_member(from, &foreign, name, space),
            _ if self.family(from) == Family::Rust => self.blanket_member(from, None, name),
            _ if self.bases(class).iter().any(|base| matches!(base, Value::Foreign(_))) => {
                if self.family(from) == Family::Go { Foreign::named(name) } else { Value::Unlikely }
            }
            _ => Value::Unknown,
        }
    }

    fn foreign_member(&self, from: FileId, foreign: &Foreign<'a>, name: &'a str, space: Space) -> Value<'a> {
        // A library's wrapper may pass calls on to what it holds.
        if let Some(Value::Object(held)) = foreign.wrapped()
            && let Some(Value::Symbol(member)) = self.type_member(held, name, space)
        {
            return Value::Among([member].into());
        }
        match self.family(from) {
            Family::Rust if space == Space::Value => Value::Opaque,
            Family::Rust if space == Space::Callee => {
                match self.blanket_member(from, Some(foreign.name), name) {
                    Value::Unlikely => Foreign::named(name),
                    found => found,
                }
            }
            // The name before the dot may be a namespace of the repository.
            Family::ByName(_) if foreign.name.starts_with(char::is_alphabetic) => {
                self.anywhere(from, name, space).unwrap_or(Value::Unlikely)
            }
            _ => Foreign::named(name),
        }
    }

    /// A method that a Rust trait of the repository gives to a library's type, or to all types.
    fn blanket_member(&self, from: FileId, foreign: Option<&str>, name: &str) -> Value<'a> {
        let mut candidates = Vec::new();
        for id in self.named(name, self.definers(name, from)) {
            let (symbol, Some(owner)) = (self.symbol(id), self.symbol(id).owner) else { continue };
            let is_ours = |term| matches!(self.type_of(id.file, term), Value::Object(_));
            match self.type_of(id.file, owner) {
                Value::Foreign(owner) if !owner.name.is_empty() && Some(owner.name) == foreign => {
                    candidates.insert(0, id)
                }
                Value::Object(owner)
                    if self.symbol(owner).kind == SymbolKind::Interface && symbol.contract.is_none() =>
                {
                    let mut bases = self.outline(id.file).bases.iter();
                    let reaches_out = bases.any(|base| {
                        self.type_of(id.file, base.parent) == Value::Object(owner) && !is_ours(base.child)
                    });
                    candidates.extend((reaches_out && !is_common_method(name)).then_some(id));
                }
                _ => {}
            }
        }
        candidates.truncate(1);
        if candidates.is_empty() { Value::Unlikely } else { Value::Among(candidates.into()) }
    }

    /// A type's own member, or else one that it inherits.
    pub(super) fn type_member(&self, class: SymbolId, name: &'a str, space: Space) -> Option<Value<'a>> {
        self.members.get((class, name, space), || {
            let is_rust = self.family(class.file) == Family::Rust;
            let methods = || self.choose(self.own_members(class, name), space);
            let own = match space {
                Space::Value if is_rust => self.field(class, name),
                // A variant is a field that is named by a path.
                _ if is_rust => methods().or_else(|| {
                    name.starts_with(char::is_uppercase).then(|| self.field(class, name)).flatten()
                }),
                _ => methods().or_else(|| self.field(class, name)),
            };
            own.or_else(|| self.deeper(|| self.inherited(class, name, space)))
        })
    }

    pub(super) fn own_members(&self, class: SymbolId, name: &str) -> Vec<SymbolId> {
        let family = self.family(class.file);
        let mut files = vec![class.file];
        if !matches!(family, Family::Python | Family::Script) {
            let mut others = self.definers(name, class.file);
            others.retain(|file| *file != class.file);
            if family == Family::Go {
                others.retain(|file| folder_of(self.path(*file)) == folder_of(self.path(class.file)));
            } else if others.len() > 2 {
                let mentioning = self.index.files_mentioning(&self.symbol(class).name);
                others.retain(|file| mentioning.binary_search(file).is_ok());
            }
            files.extend(others);
        }
        let mut found = self.named(name, files);
        found.retain(|id| self.owner(*id).is_some_and(|owner| self.are_twins(owner, class)));
        // In Rust, a type's own method hides those of its traits.
        if found.iter().any(|id| self.symbol(*id).contract.is_none()) {
            found.retain(|id| self.symbol(*id).contract.is_none());
        }
        found
    }

    /// The type that a symbol is a member of.
    pub(super) fn owner(&self, member: SymbolId) -> Option<SymbolId> {
        let symbol = self.symbol(member);
        match self.type_of(member.file, symbol.owner?) {
            // In `impl<T: Bound> Trait for T`, the method is not one of `Bound`.
            Value::Object(owner)
                if symbol.contract.is_some()
                    && self.symbol(owner).kind == SymbolKind::Interface
                    && self.family(member.file) == Family::Rust =>
            {
                None
            }
            Value::Object(owner) => Some(owner),
            _ => None,
        }
    }

    fn field(&self, class: SymbolId, name: &str) -> Option<Value<'a>> {
        let outline = self.outline(class.file);
        let fields = outline
            .fields
            .iter()
            .filter(|field| field.owner == class.index && outline.name(field.name) == name);
        let mut contents =
            fields.map(|field| self.settle(self.evaluate(class.file, field.value, Space::Value))).peekable();
        contents.peek()?;
        Some(contents.find(|content| *content != Value::Opaque).unwrap_or(Value::Opaque))
    }

    fn inherited(&self, class: SymbolId, name: &'a str, space: Space) -> Option<Value<'a>> {
        let family = self.family(class.file);
        let within = |parent: &Value<'a>| match parent {
            Value::Object(parent) if *parent != class => self.type_member(*parent, name, space),
            _ => None,
        };
        // Finding a Rust type's traits reads every file that mentions it, so look only where there is hope.
        let may_inherit =
            family != Family::Rust || (space != Space::Value && !self.definers(name, class.file).is_empty());
        let bases = if may_inherit { self.bases(class) } else { Vec::new() };
        let embedded = || {
            let is_it = |base: &&Value<'a>| match base {
                Value::Object(base) => self.symbol(*base).name == name,
                Value::Foreign(base) => base.name == name,
                _ => false,
            };
            bases.iter().find(is_it).cloned().filter(|_| family == Family::Go)
        };
        let dereferenced = || {
            let target = self.own_members(class, "Target").pop().filter(|_| family == Family::Rust)?;
            within(&self.expand(Value::Object(target)))
        };
        embedded()
            .or_else(|| self.most_derived(bases.iter().filter_map(within).collect()))
            .or_else(|| within(&self.expand(Value::Object(class))))
            .or_else(dereferenced)
    }

    /// Of the members that several bases offer, the first that no other overrides.
    fn most_derived(&self, offered: Vec<Value<'a>>) -> Option<Value<'a>> {
        let owner = |member: &Value<'a>| match member {
            Value::Symbol(id) => self.owner(*id),
            _ => None,
        };
        let is_overridden = |member: &Value<'a>| {
            owner(member).is_some_and(|base| {
                offered.iter().filter_map(owner).any(|other| other != base && self.inherits(other, base))
            })
        };
        offered.iter().find(|member| !is_overridden(member)).or(offered.first()).cloned()
    }

    /// What a type directly extends, embeds or implements.
    pub(super) fn bases(&self, class: SymbolId) -> Vec<Value<'a>> {
        self.bases.get(class, || {
            let files = match self.family(class.file) {
                Family::Rust => self.index.files_mentioning(&self.symbol(class).name),
                _ => vec![class.file],
            };
            let mut parents = Vec::new();
            for file in files.into_iter().filter(|file| self.family(*file) == self.family(class.file)) {
                let bases = self.outline(file).bases.iter();
                let own = bases.filter(|base| self.type_of(file, base.child) == Value::Object(class));
                parents.extend(own.map(|base| self.type_of(file, base.parent)));
            }
            parents
        })
    }
}
