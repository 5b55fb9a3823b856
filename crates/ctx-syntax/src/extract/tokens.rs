//! Names among the unparsed arguments of a Rust macro.

use super::Extractor;
use super::terms::UNKNOWN;
use crate::query::Mark;
use crate::tree::NodeId;
use crate::{Term, is_identifier};

impl Extractor<'_> {
    /// Macro arguments are not parsed, but most read like expressions: follows `a.b(…)?.c` and `a::b` through them.
    pub(super) fn read_tokens(&mut self, list: NodeId) {
        let tokens = self.without_turbofish(list);
        let mut chain = UNKNOWN;
        for (index, &token) in tokens.iter().enumerate() {
            let text = self.tree.text(token);
            let before = index.checked_sub(1).map_or("", |index| self.tree.text(tokens[index]));
            let after = tokens.get(index + 1).map_or("", |next| self.tree.text(*next));
            let is_member = matches!(before, "." | "::");
            if after.starts_with('(') || after == "!" {
                self.mark(token, Mark::Called);
            } else if after == "::" && self.tree[token].named {
                self.mark(token, if self.is_identifier(token) { Mark::TypeName } else { Mark::Root });
            }
            chain = match text {
                "." | "::" => chain,
                "?" => self.wrap(Term::Unwrap, chain),
                _ if text.starts_with('(') => self.wrap(Term::Call, chain),
                _ if text.starts_with('[') => self.wrap(Term::Element, chain),
                _ if is_member && is_identifier(text) => {
                    let name = self.name(text);
                    let term = self.intern(if before == "." {
                        Term::Member(chain, name)
                    } else {
                        Term::Path(chain, name)
                    });
                    self.notes[token as usize].term = Some(term);
                    self.mark(token, Mark::Claimed);
                    self.mark(token, Mark::Referenced);
                    term
                }
                // A field, a named argument or a declaration that the macro makes.
                _ if matches!(after, ":" | "=") || matches!(before, "fn" | "let" | "|") => {
                    self.mark(token, Mark::Ignore);
                    UNKNOWN
                }
                _ => self.term(token),
            };
        }
    }

    /// The tokens of a list, less each `::<…>`, which would break the chain that it stands in.
    fn without_turbofish(&self, list: NodeId) -> Vec<NodeId> {
        let mut tokens: Vec<NodeId> = Vec::new();
        let mut depth = 0_usize;
        for token in self.tree.children(list) {
            match self.tree.text(token) {
                "<" if depth > 0 || tokens.pop_if(|last| self.tree.text(*last) == "::").is_some() => {
                    depth += 1
                }
                closing @ (">" | ">>") if depth > 0 => depth = depth.saturating_sub(closing.len()),
                _ if depth > 0 => {}
                _ => tokens.push(token),
            }
        }
        tokens
    }
}
