//! A finished pack. Its JSON is described by `schema/pack.schema.json`.

use ctx_code::graph::{EdgeKind, SymbolKind};
use ctx_code::index::Skipped;
use serde::Serialize;

use super::request::Method;
use crate::Time;
use crate::store::note::Role;

/// Every text in it is free of secrets.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Pack {
    pub id: String,
    pub created_at: Time,
    pub project_id: String,
    /// The bead or work item that it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bead_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    pub generation_method: Method,
    pub budget: usize,
    /// Those of the text, markup included.
    pub total_tokens: usize,
    /// Whether the budget kept out anything that would have been packed.
    pub truncated: bool,
    /// Set on each page of a pack that takes several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
    /// Pinned files, then the others from the likeliest down. A file's excerpts follow each other in order.
    pub files: Vec<Excerpt>,
    pub symbols: Vec<PackSymbol>,
    pub dependencies: Vec<Dependency>,
    pub config: Vec<Snippet>,
    pub docs: Vec<Snippet>,
    pub notes: Vec<PackNote>,
    /// Files that were asked for and are not there or not whole, and those with unshown lines that have a rare name.
    pub left_out: Vec<LeftOut>,
    /// The likeliest files of which nothing is shown.
    pub suggested: Vec<Suggestion>,
    /// What the text says of the bead or work item.
    #[serde(skip)]
    pub(super) task: Option<String>,
    /// The lines in which the text says what was left out.
    #[serde(skip)]
    pub(super) omissions: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Page {
    /// From 1.
    pub number: usize,
    pub count: usize,
    /// How to get the next, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Excerpt {
    pub path: String,
    pub content: String,
    pub language: String,
    /// From 0 to 1.
    pub relevance_score: f64,
    pub excerpt_only: bool,
    pub line_start: u32,
    pub line_end: u32,
    /// With its markup.
    pub tokens: usize,
    pub pinned: bool,
}

/// Part of a settings file or a document that goes with the code.
#[derive(Clone, Debug, Serialize)]
pub struct Snippet {
    pub path: String,
    pub content: String,
    pub line_start: u32,
    pub line_end: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct PackSymbol {
    pub name: String,
    pub kind: SymbolKind,
    pub file_path: String,
    pub line: u32,
    pub signature: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub documentation: Option<String>,
    /// Whether the text lists it. One that is only in the JSON can be seen in an excerpt.
    #[serde(skip)]
    pub(super) listed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dependency {
    pub from_symbol: String,
    pub to_symbol: String,
    #[serde(rename = "type")]
    pub kind: EdgeKind,
    /// Matched by name only.
    pub guess: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct PackNote {
    pub id: String,
    pub role: Role,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LeftOut {
    pub path: String,
    /// Completes "the file …".
    pub reason: String,
    /// The unshown lines that have a rare name, if that is the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<u32>,
}

impl LeftOut {
    pub(super) fn skipped(file: &Skipped) -> Self {
        Self::new(&file.path, file.reason.explain())
    }

    pub(super) fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: ctx_text::text::summary(path, 300), reason: reason.into(), lines: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Suggestion {
    pub path: String,
    pub relevance_score: f64,
    /// An estimate for the whole file. [`super::Packer::count`] is exact.
    pub tokens: usize,
}
