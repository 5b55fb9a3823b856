//! What a query can say about a node.

use crate::SymbolKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Capture {
    Mark(Mark),
    Shape(Shape),
    Declaration(Declaration),
    Part(Part),
}

/// A property of one node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    /// A name. Unless it declares something or is a local variable, it is a reference.
    Identifier,
    /// A name that can only mean a type or a module.
    TypeName,
    /// `{ name }`, which is a key and a value at once.
    Shorthand,
    /// Looks like an identifier and is none: a label, a key, a keyword argument.
    Ignore,
    /// A JSX tag, which names a component only if it has a capital letter.
    Tag,
    /// `self` or `this`.
    This,
    /// `Self`.
    ThisType,
    Super,
    /// A keyword that begins a path, such as `crate`.
    Root,
    /// A value or type that is built into the language.
    Literal,
    /// Local variables end here. Functions and types are scopes already.
    Scope,
    /// Not a scope, although another pattern says so.
    Open,
    /// Belongs to the definition inside it, as `export` does.
    Wrapper,
    Attribute,
    /// An attribute that marks a test.
    Test,
    Comment,
    String,
    /// A part of a binding pattern that binds nothing.
    Expression,
    Extends,
    Implements,
    /// An import statement.
    Imports,
    /// The unparsed arguments of a macro.
    Tokens,
    /// Set by the extractor: the name of a declaration or a member, which is not looked up in scope.
    Claimed,
    /// Set by the extractor: a name that is called.
    Called,
    /// Set by the extractor: the name in a definition.
    Defined,
    /// Set by the extractor: the name of a local variable.
    Local,
    /// Set by the extractor: listed among the references.
    Referenced,
}

/// How an expression or type is made of its parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    /// `@object . @name`
    Member,
    /// `@object :: @name`
    Path,
    /// Calls `@inner`; or, with `@name` and perhaps `@object`, a function or method of that name.
    Call,
    /// A value of `@type`, by a call of its constructor.
    New,
    /// A value of `@type`, with no call.
    Instance,
    /// As good as `@inner`: parentheses, a pointer, `await`.
    Same,
    /// The type `@inner` with one `@argument` or a list of `@arguments`.
    Generic,
    /// A built-in collection type of `@inner`.
    List,
    /// An element of `@inner`.
    Element,
    /// What the optional `@inner` holds. As a pattern, may open the variant `@object`.
    Unwrap,
    /// The types `@inner` and `@argument` together. As a pattern, takes such a value apart.
    Pair,
    /// Paths in here continue `@object`.
    Prefixed,
}

/// Something that gives a name its meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Declaration {
    /// Defines `@name`. It may have an `@owner`, a `@type` or `@value`, a `@body` and a `@documentation` string.
    /// A variable becomes a field inside a type and a local inside a function.
    Definition(SymbolKind),
    /// A function that is a member of something, so never in scope by its bare name.
    Method,
    /// A block that adds members to `@type`, perhaps for a `@contract`.
    Extension,
    /// A Rust module `@name`, with its `@body` if that is in the same file.
    Module,
    /// The enclosing type has the field `@name`; with no name, the first of a tuple.
    Field,
    /// Binds the names in this pattern from here on, to a `@type`, a `@value` or `@each` element of a value.
    Local,
    /// As `Local`, in the whole scope.
    Hoisted,
    /// A type parameter, with its bound in `@type`.
    TypeParameter,
    /// In this scope, assignments to the name go to the outer variable.
    Global,
    /// Binds `@alias`, or else `@name`, to `@name` of `@source`, to all of `@source`, or to the path `@value`.
    Import,
    ImportAll,
    ImportDefault,
    ExportDefault,
}

/// A part of the shape or declaration that the same pattern captures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Name,
    Alias,
    Source,
    Object,
    Inner,
    Argument,
    Arguments,
    Type,
    Value,
    Each,
    Body,
    Owner,
    Contract,
    Documentation,
    /// A local variable is not visible before the end of this.
    After,
    /// For predicates only.
    Text,
}

pub(crate) const PARTS: usize = Part::Text as usize + 1;

impl Capture {
    pub fn named(name: &str) -> Option<Self> {
        let definition = |kind| Self::Declaration(Declaration::Definition(kind));
        Some(match name {
            "identifier" => Self::Mark(Mark::Identifier),
            "identifier.type" => Self::Mark(Mark::TypeName),
            "shorthand" => Self::Mark(Mark::Shorthand),
            "ignore" => Self::Mark(Mark::Ignore),
            "tag" => Self::Mark(Mark::Tag),
            "this" => Self::Mark(Mark::This),
            "this.type" => Self::Mark(Mark::ThisType),
            "super" => Self::Mark(Mark::Super),
            "root" => Self::Mark(Mark::Root),
            "literal" => Self::Mark(Mark::Literal),
            "scope" => Self::Mark(Mark::Scope),
            "open" => Self::Mark(Mark::Open),
            "wrapper" => Self::Mark(Mark::Wrapper),
            "attribute" => Self::Mark(Mark::Attribute),
            "test" => Self::Mark(Mark::Test),
            "comment" => Self::Mark(Mark::Comment),
            "string" => Self::Mark(Mark::String),
            "expression" => Self::Mark(Mark::Expression),
            "extends" => Self::Mark(Mark::Extends),
            "implements" => Self::Mark(Mark::Implements),
            "imports" => Self::Mark(Mark::Imports),
            "tokens" => Self::Mark(Mark::Tokens),
            "member" => Self::Shape(Shape::Member),
            "path" => Self::Shape(Shape::Path),
            "call" => Self::Shape(Shape::Call),
            "new" => Self::Shape(Shape::New),
            "instance" => Self::Shape(Shape::Instance),
            "same" => Self::Shape(Shape::Same),
            "generic" => Self::Shape(Shape::Generic),
            "list" => Self::Shape(Shape::List),
            "element" => Self::Shape(Shape::Element),
            "unwrap" => Self::Shape(Shape::Unwrap),
            "pair" => Self::Shape(Shape::Pair),
            "prefixed" => Self::Shape(Shape::Prefixed),
            "definition.function" => definition(SymbolKind::Function),
            "definition.class" => definition(SymbolKind::Class),
            "definition.type" => definition(SymbolKind::Type),
            "definition.interface" => definition(SymbolKind::Interface),
            "definition.variable" => definition(SymbolKind::Variable),
            "definition.constant" => definition(SymbolKind::Constant),
            "definition.method" => Self::Declaration(Declaration::Method),
            "extension" => Self::Declaration(Declaration::Extension),
            "module" => Self::Declaration(Declaration::Module),
            "field" => Self::Declaration(Declaration::Field),
            "local" => Self::Declaration(Declaration::Local),
            "local.hoisted" => Self::Declaration(Declaration::Hoisted),
            "local.type" => Self::Declaration(Declaration::TypeParameter),
            "global" => Self::Declaration(Declaration::Global),
            "import" => Self::Declaration(Declaration::Import),
            "import.all" => Self::Declaration(Declaration::ImportAll),
            "import.default" => Self::Declaration(Declaration::ImportDefault),
            "export.default" => Self::Declaration(Declaration::ExportDefault),
            "name" => Self::Part(Part::Name),
            "alias" => Self::Part(Part::Alias),
            "source" => Self::Part(Part::Source),
            "object" => Self::Part(Part::Object),
            "inner" => Self::Part(Part::Inner),
            "argument" => Self::Part(Part::Argument),
            "arguments" => Self::Part(Part::Arguments),
            "type" => Self::Part(Part::Type),
            "value" => Self::Part(Part::Value),
            "each" => Self::Part(Part::Each),
            "body" => Self::Part(Part::Body),
            "owner" => Self::Part(Part::Owner),
            "contract" => Self::Part(Part::Contract),
            "documentation" => Self::Part(Part::Documentation),
            "after" => Self::Part(Part::After),
            "text" => Self::Part(Part::Text),
            _ => return None,
        })
    }
}
