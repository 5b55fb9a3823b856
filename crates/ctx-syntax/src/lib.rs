//! Source text in, symbols and references out.
//!
//! ```
//! use ctx_syntax::{Language, parse};
//!
//! let outline = parse(Language::Python, "def greet(name):\n    return shout(name)\n");
//! assert_eq!(outline.symbols[0].signature, "def greet(name)");
//! assert_eq!(outline.name(outline.references[0].name), "shout");
//! ```
//!
//! A grammar turns the text into a tree, the language's query marks what its nodes mean, and one extractor for all
//! languages turns the marks into an [`Outline`]. `query/capture.rs` lists what a query can say.

pub mod anatomy;
mod extract;
mod language;
mod outline;
mod query;
#[cfg(test)]
mod tests;
mod tree;

pub use extract::{Occurrence, Setting};
pub use language::Language;
pub use outline::*;

/// Changes whenever the same source would give another outline. Caches of outlines are keyed by it.
pub const VERSION: u32 = 7;

/// Outlines one file. Broken source gives a [partial](Outline::partial) outline, never an error.
pub fn parse(language: Language, source: &str) -> Outline {
    extract::Extractor::run(language, source).outline
}

/// Every place where `name` stands as a whole word, in code, comments and strings alike.
pub fn occurrences(language: Language, source: &str, name: &str) -> Vec<Occurrence> {
    extract::Extractor::run(language, source).occurrences(name)
}

/// For Python, JavaScript and TypeScript.
pub fn anatomy(language: Language, source: &str) -> anatomy::Anatomy {
    extract::Extractor::run(language, source).anatomy()
}

/// As [`occurrences`], for a file that is not worth parsing.
pub fn unparsed_occurrences(source: &str, name: &str) -> Vec<Occurrence> {
    extract::words(&tree::Tree::unparsed(source), name).collect()
}

/// Whether `text` has the shape of a name in the supported languages.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric()) && text.chars().all(is_word_character)
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}
