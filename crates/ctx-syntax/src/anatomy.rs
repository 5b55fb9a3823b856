//! A Python, JavaScript or TypeScript module byte by byte, for tools that edit it.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Anatomy {
    /// Those of the top level, in order.
    pub statements: Vec<Statement>,
    /// The imports and lists of exports at any depth, in order.
    pub lists: Vec<List>,
    /// Of the names that no function or class binds, in order.
    pub uses: Vec<Use>,
    /// The contents of other strings that may name a module, as in `import("./a")` and `mock("./a")`.
    pub paths: Vec<Range<usize>>,
    /// The source has syntax errors.
    pub partial: bool,
}

#[derive(Debug)]
pub struct Statement {
    /// With the comments that belong to it.
    pub bytes: Range<usize>,
    /// Where its code starts.
    pub code: usize,
    pub role: Role,
    /// The module's names that it defines, imports aside.
    pub binds: Vec<String>,
    /// It starts with `export`.
    pub is_exported: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A docstring, or a directive such as `"use strict"`.
    Prologue,
    Import,
    Definition,
    /// An interface or alias, of which nothing is left at run time.
    TypeDefinition,
    DefaultExport,
    Other,
}

/// A statement that lists names to import or export.
#[derive(Clone, Debug)]
pub struct List {
    pub bytes: Range<usize>,
    pub form: Form,
    /// The module as written, without quotes. Empty for [`Form::Exports`] and [`Form::Collection`].
    pub source: Range<usize>,
    pub items: Vec<Item>,
    pub setting: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// `import …`, and Python's `from … import …`.
    Import,
    /// `export … from`
    Reexport,
    /// `const … = require(…)`
    Require,
    /// `export { … }`
    Exports,
    /// `__all__ = […]` or `module.exports = { … }`
    Collection,
}

/// When a list is run.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Always,
    /// Never: it is under this test of `TYPE_CHECKING`.
    Checking(Range<usize>),
    /// Under another `if`, or a `try`.
    Sometimes,
    /// In a function.
    Called,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub bytes: Range<usize>,
    /// The module as written.
    pub source: String,
    pub taken: Taken,
    /// The name that it gives. Of `import a.b`, that is `a`.
    pub given: String,
    pub is_aliased: bool,
    /// Marked with TypeScript's `type`.
    pub is_type: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Taken {
    Name(String),
    Default,
    Module,
    /// `*`
    All,
}

#[derive(Clone, Debug)]
pub struct Use {
    pub name: String,
    pub offset: usize,
    /// Only a type checker looks at it.
    pub is_type: bool,
    /// It is outside any function's body, and so runs when the module is loaded.
    pub is_eager: bool,
    pub is_assigned: bool,
    /// It is a word in a Python string, which may be a type.
    pub is_quoted: bool,
}
