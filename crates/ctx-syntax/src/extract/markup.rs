//! The names that a Vue or Svelte component's markup uses. Its expressions are read as words, so that no syntax of a
//! template can spoil the parse of the script.

use std::ops::Range;

use super::Extractor;
use crate::tree::tag_length;
use crate::{
    Language, Reference, ReferenceKind, SymbolIndex, Term, TermIndex, is_identifier, is_word_character,
};

/// In Svelte, the name after these is a function or variable.
const DIRECTIVES: [&str; 7] = ["use:", "transition:", "in:", "out:", "animate:", "bind:", "class:"];

impl<'a> Extractor<'a> {
    pub(super) fn read_markup(&mut self) {
        let source = self.tree.source;
        let mut at = 0;
        while let Some(found) = source[at..].find(['<', '{']) {
            at += found;
            let rest = &source[at..];
            let through = |end: &str| rest.find(end).map_or(source.len(), |length| at + length + end.len());
            at = match rest.split(|c: char| c.is_whitespace() || c == '>').next().unwrap_or_default() {
                comment if comment.starts_with("<!--") => through("-->"),
                "<script" if !rest[..tag_length(rest)].ends_with("/>") => through("</script"),
                "<style" => through("</style"),
                tag if tag.starts_with('<') => self.read_tag(at + 1),
                _ if self.language == Language::Svelte || rest.starts_with("{{") => self.read_braces(at),
                _ => at + 1,
            };
        }
    }

    /// Reads from a tag's name, and returns where the tag ends.
    fn read_tag(&mut self, start: usize) -> usize {
        let source = self.tree.source;
        let word_end = |from: usize| {
            let ends = |c: char| c.is_whitespace() || "<>={\"'/|".contains(c);
            source[from..].find(ends).map_or(source.len(), |length| from + length)
        };
        if !source[start..].starts_with(char::is_alphabetic) {
            return start;
        }
        let mut at = word_end(start);
        if source[start..].starts_with(char::is_uppercase) {
            self.read_words(start..at);
        }
        let (is_svelte, mut attribute) = (self.language == Language::Svelte, "");
        while let Some(next) = source[at..].chars().next().filter(|next| !"<>".contains(*next)) {
            at = match next {
                '{' => self.read_braces(at),
                '"' | '\'' => self.read_value(at, attribute),
                _ if word_end(at) == at => at + next.len_utf8(),
                _ => {
                    let end = word_end(at);
                    attribute = &source[at..end];
                    let named = DIRECTIVES.iter().find_map(|directive| attribute.strip_prefix(directive));
                    let is_label = attribute.starts_with(['b', 'c']) && source[end..].starts_with('=');
                    if let Some(name) = named.filter(|_| is_svelte && !is_label) {
                        self.read_words(end - name.len()..end);
                    }
                    end
                }
            };
        }
        at
    }

    /// Reads an attribute's value from its opening quote, and returns where it ends.
    fn read_value(&mut self, start: usize, attribute: &str) -> usize {
        let source = self.tree.source;
        let (quote, mut at) = (char::from(source.as_bytes()[start]), start + 1);
        let brace = if self.language == Language::Svelte { '{' } else { quote };
        while let Some(found) = source[at..].find([quote, brace]) {
            at += found;
            if source[at..].starts_with(quote) {
                if attribute.starts_with([':', '@']) || attribute.starts_with("v-") {
                    self.read_words(start + 1..at);
                }
                return at + 1;
            }
            at = self.read_braces(at);
        }
        source.len()
    }

    fn read_braces(&mut self, start: usize) -> usize {
        let mut depth = 0;
        let closing = self.tree.source[start..].find(|character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            depth == 0
        });
        let end = closing.map_or(self.tree.source.len(), |length| start + length + 1);
        self.read_words(start..end);
        end
    }

    /// Follows `a.b(…)` through an expression. Strings and keys are passed over.
    fn read_words(&mut self, bytes: Range<usize>) {
        let code = &self.tree.source[bytes.clone()];
        let (mut at, mut chain) = (0, None);
        while let Some(next) = code[at..].chars().next() {
            let (before, rest) = (code[..at].trim_end(), &code[at..]);
            let word = &rest[..rest.len() - rest.trim_start_matches(is_word_character).len()];
            let after = rest[word.len()..].trim_start();
            let is_key = after.starts_with(':') && before.ends_with(['{', ',']);
            let is_block = ["{#", "{:", "{/", "{@"].iter().any(|opening| before.ends_with(opening));
            if is_identifier(word) && !is_key && !is_block {
                let is_member = before.ends_with('.') && !before.ends_with("...");
                let object = is_member.then(|| chain.unwrap_or_default());
                chain = self.add_markup_use(bytes.start + at, word, object, after.starts_with('('));
            } else if !"?!.".contains(next) {
                chain = None;
            }
            at += match next {
                '"' | '\'' => rest[1..].find(next).map_or(1, |length| length + 2),
                _ => word.len().max(next.len_utf8()),
            };
        }
    }

    fn add_markup_use(
        &mut self,
        offset: usize,
        word: &'a str,
        object: Option<TermIndex>,
        is_called: bool,
    ) -> Option<TermIndex> {
        // Svelte reads a store as `$store`.
        let bare =
            word.strip_prefix('$').filter(|bare| self.language == Language::Svelte && !bare.is_empty());
        let (text, outline) = (bare.unwrap_or(word), &self.outline);
        // With Vue's options, a template sees the methods of the exported object.
        let own = outline.symbols.iter().position(|symbol| symbol.name == text && !symbol.local);
        if object.is_none() && own.is_none() && outline.imports.iter().all(|import| import.name != text) {
            return None;
        }
        let name = self.name(text);
        let term = self.intern(match (object, own) {
            (Some(object), _) => Term::Member(object, name),
            (None, Some(symbol)) => Term::Symbol(symbol as SymbolIndex),
            (None, None) => Term::Name(0, name),
        });
        let kind = if is_called { ReferenceKind::Calls } else { ReferenceKind::Uses };
        let place = self.tree.position((offset + word.len() - text.len()) as u32);
        self.outline.references.push(Reference::plain(name, kind, place, None, term));
        Some(term)
    }
}
