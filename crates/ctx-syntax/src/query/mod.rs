//! Tree-sitter's query language, matched over the flat tree.
//!
//! Tree-sitter's own engine analyses the whole parse table to compile a query, which costs more than everything else
//! that happens after an edit. This one compiles by looking up names. It knows nodes, fields, `_`, `[choices]`, `?`,
//! `!field`, the `.` anchor and `#any-of?`. A test has tree-sitter check every query, so the files stay standard.

mod capture;
mod matcher;
mod reader;

use std::sync::OnceLock;

pub(crate) use capture::{Capture, Declaration, Mark, PARTS, Part, Shape};

use crate::Language;

pub(crate) struct Query {
    patterns: Vec<Pattern>,
    /// For each kind of node, the patterns that can start at it.
    by_kind: Vec<Vec<u16>>,
    pub named_kinds: Vec<bool>,
    /// Anchors look past these.
    comment_kinds: Vec<u16>,
    pub body_field: Option<u16>,
}

#[derive(Default)]
struct Pattern {
    test: Test,
    /// 0 for any field or none.
    field: u16,
    children: Vec<Pattern>,
    absent_fields: Vec<u16>,
    /// No named node may stand between this and the sibling pattern before it, or the start.
    anchored: bool,
    /// No named node may follow.
    last: bool,
    optional: bool,
    captures: Vec<Capture>,
    /// When not empty, the node's text is one of these.
    texts: Vec<&'static str>,
}

#[derive(Default)]
enum Test {
    #[default]
    Any,
    Named,
    Kind(u16),
    OneOf(Vec<Pattern>),
}

impl Query {
    pub fn of(language: Language) -> &'static Query {
        static QUERIES: [OnceLock<Query>; Language::ALL.len()] = [const { OnceLock::new() }; _];
        QUERIES[language as usize].get_or_init(|| {
            Self::compile(language).unwrap_or_else(|error| panic!("the {} query: {error}", language.name()))
        })
    }

    pub fn compile(language: Language) -> Result<Query, String> {
        let grammar = (language.row().grammar)();
        let mut patterns = Vec::new();
        for text in language.row().queries {
            patterns.extend(reader::read(&grammar, text)?);
        }
        let mut by_kind = vec![Vec::new(); grammar.node_kind_count()];
        let mut comment_kinds = Vec::new();
        for (index, pattern) in patterns.iter().enumerate() {
            let mut kinds = pattern.kinds().ok_or("a pattern must start at a kind of node")?;
            kinds.sort_unstable();
            kinds.dedup();
            kinds.iter().for_each(|kind| by_kind[usize::from(*kind)].push(index as u16));
            if pattern.captures.contains(&Capture::Mark(Mark::Comment)) {
                comment_kinds.extend(kinds);
            }
        }
        Ok(Query {
            named_kinds: (0..by_kind.len() as u16).map(|kind| grammar.node_kind_is_named(kind)).collect(),
            body_field: grammar.field_id_for_name("body").map(u16::from),
            patterns,
            by_kind,
            comment_kinds,
        })
    }
}

impl Pattern {
    fn kinds(&self) -> Option<Vec<u16>> {
        match &self.test {
            Test::Any | Test::Named => None,
            Test::Kind(kind) => Some(vec![*kind]),
            Test::OneOf(choices) => {
                Some(choices.iter().map(Self::kinds).collect::<Option<Vec<_>>>()?.concat())
            }
        }
    }
}
