//! What one source file says about itself. Nothing here depends on any other file.

use serde::{Deserialize, Serialize};

/// An index into [`Outline::symbols`].
pub type SymbolIndex = u32;
/// An index into [`Outline::names`].
pub type NameIndex = u32;
/// An index into [`Outline::terms`].
pub type TermIndex = u32;
/// One more than an index into [`Outline::modules`]. Zero is the file itself.
pub type ModuleIndex = u32;

/// The definitions of a file, and the names that it uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// In source order, so a parent comes before its children.
    pub symbols: Vec<Symbol>,
    /// In source order. Uses of local variables are left out.
    pub references: Vec<Reference>,
    pub imports: Vec<Import>,
    pub fields: Vec<Field>,
    pub bases: Vec<Base>,
    pub modules: Vec<Module>,
    pub fixtures: Vec<Fixture>,
    /// Every name that the file mentions, once.
    pub names: Vec<String>,
    pub terms: Vec<Term>,
    /// The source has syntax errors or ran out of time, so parts may be missing.
    pub partial: bool,
}

impl Outline {
    pub fn name(&self, index: NameIndex) -> &str {
        &self.names[index as usize]
    }

    pub fn term(&self, index: TermIndex) -> Term {
        self.terms[index as usize]
    }

    /// The innermost symbol whose lines include `line`.
    pub fn symbol_at(&self, line: u32) -> Option<SymbolIndex> {
        let covers = |symbol: &Symbol| (symbol.start_line..=symbol.end_line).contains(&line);
        self.symbols.iter().rposition(covers).map(|index| index as SymbolIndex)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SymbolKind {
    /// A function, method or macro.
    Function,
    /// A class, struct or record.
    Class,
    /// An enum or an alias.
    Type,
    /// An interface, trait or protocol.
    Interface,
    Variable,
    Constant,
}

impl std::str::FromStr for SymbolKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all = [Self::Function, Self::Class, Self::Type, Self::Interface, Self::Variable, Self::Constant];
        let named = all.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text));
        named.ok_or_else(|| format!("the kinds are {}", all.map(Self::name).join(", ")))
    }
}

impl SymbolKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Class => "class",
            Self::Type => "type",
            Self::Interface => "interface",
            Self::Variable => "variable",
            Self::Constant => "constant",
        }
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Type | Self::Interface)
    }
}

/// A definition. Lines count from 1; columns are bytes and count from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// Where the name stands.
    pub line: u32,
    pub column: u32,
    /// The first line, with the doc comment and attributes.
    pub start_line: u32,
    pub end_line: u32,
    /// The head of the definition, on one line.
    pub signature: String,
    /// The first paragraph of the doc comment, on one line.
    pub documentation: Option<String>,
    /// The symbol that this one is written inside.
    pub parent: Option<SymbolIndex>,
    /// The name of the type that this is a member of, also when it is written outside that type.
    pub container: Option<String>,
    /// The type that this is a member of.
    pub owner: Option<TermIndex>,
    /// The trait that this member is written for, in Rust.
    pub contract: Option<TermIndex>,
    /// What a function returns, a variable holds or an alias stands for.
    pub value: TermIndex,
    pub module: ModuleIndex,
    /// Defined in a function or block, so other files cannot name it.
    pub local: bool,
    /// Marked as a test, or inside something that is.
    pub test: bool,
}

impl Symbol {
    /// `Type.member` for a member, else the name.
    pub fn qualified_name(&self) -> String {
        match &self.container {
            Some(container) => format!("{container}.{}", self.name),
            None => self.name.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReferenceKind {
    Calls,
    Imports,
    Extends,
    Implements,
    Uses,
}

impl ReferenceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::Imports => "imports",
            Self::Extends => "extends",
            Self::Implements => "implements",
            Self::Uses => "uses",
        }
    }
}

/// One use of a name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub name: NameIndex,
    pub kind: ReferenceKind,
    pub line: u32,
    pub column: u32,
    /// The symbol that it is written inside.
    pub from: Option<SymbolIndex>,
    /// The expression that ends in this name.
    pub term: TermIndex,
    /// It stands where only a type or a module can.
    pub is_type: bool,
    /// It is the name in a Rust `name!(…)`.
    pub is_macro: bool,
    /// The `b` of a call `a.b.name()`, which hints at a type when none is written.
    pub receiver: Option<NameIndex>,
}

impl Reference {
    pub(crate) fn plain(
        name: NameIndex,
        kind: ReferenceKind,
        (line, column): (u32, u32),
        from: Option<SymbolIndex>,
        term: TermIndex,
    ) -> Self {
        Self { name, kind, line, column, from, term, is_type: false, is_macro: false, receiver: None }
    }
}

/// A function whose result pytest hands to the tests that ask for `name`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixture {
    pub symbol: SymbolIndex,
    pub name: NameIndex,
    /// Every test that can see it runs it.
    pub autouse: bool,
}

/// A name that stands for something defined elsewhere: an import, a re-export or a default export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// The name that it gives: `*` for all of the target's names, empty when the source does not say.
    pub name: String,
    /// The module or file as written, such as `./util` or `os.path`. Empty in Rust, where paths are terms.
    pub source: String,
    pub target: TermIndex,
    pub line: u32,
    pub module: ModuleIndex,
    /// Written in a function or block.
    pub local: bool,
}

/// A data member of a type.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub owner: SymbolIndex,
    pub name: NameIndex,
    pub value: TermIndex,
}

/// `child` extends, embeds or implements `parent`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub child: TermIndex,
    pub parent: TermIndex,
}

/// A Rust `mod` item, or the package clause of a Go file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub name: String,
    pub parent: ModuleIndex,
    /// Its body is in this file.
    pub inline: bool,
}

/// An expression or a type, cut down to what decides which definition a name means.
///
/// Local variables are already replaced by what they hold: after `let a = Store::open()`, the term of `a.get` is
/// `Member(Call(Path(Name(Store), open)), get)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Term {
    /// Always at index 0.
    Unknown,
    /// A literal or a primitive type.
    Builtin,
    /// A name that no enclosing function or block defines.
    Name(ModuleIndex, NameIndex),
    /// The same inside a symbol, in a language where that may mean a member of a type around it. In Python, the
    /// fixture that the symbol asks for.
    Within(SymbolIndex, NameIndex),
    Symbol(SymbolIndex),
    /// The module that an import names.
    Source(NameIndex),
    /// `object.name`
    Member(TermIndex, NameIndex),
    /// `path::name`
    Path(TermIndex, NameIndex),
    Call(TermIndex),
    /// A value of a type.
    Instance(TermIndex),
    /// What a type inherits from.
    Super(TermIndex),
    /// A type and one more of its arguments.
    Generic(TermIndex, TermIndex),
    /// A built-in collection type, with the type of its elements.
    List(TermIndex),
    /// What indexing a value or looping over it gives.
    Element(TermIndex),
    /// What an optional value or a result holds.
    Unwrap(TermIndex),
    /// The first two types of a tuple or a list of results.
    Pair(TermIndex, TermIndex),
    /// One of the two values of a pair.
    Nth(TermIndex, u8),
}
