//! Source text in, symbols and references out.

#[allow(dead_code)]
mod language;
mod outline;

pub use language::Language;
pub use outline::*;

/// Changes whenever the same source would give another outline. Caches of outlines are keyed by it.
pub const VERSION: u32 = 0;

/// Outlines one file. The extractor is not written yet, so the outline is empty.
pub fn parse(_language: Language, _source: &str) -> Outline {
    Outline::default()
}
