//! Reads the text of a query into patterns.

use super::{Capture, Pattern, Test};

pub(super) fn read(grammar: &tree_sitter::Language, text: &'static str) -> Result<Vec<Pattern>, String> {
    let mut reader = Reader { grammar, rest: text, predicates: Vec::new() };
    let mut patterns = Vec::new();
    while !reader.skip_blanks().is_empty() {
        let mut pattern = reader.pattern()?;
        for (capture, texts) in reader.predicates.drain(..) {
            restrict(&mut pattern, capture, &texts);
        }
        patterns.push(pattern);
    }
    Ok(patterns)
}

/// Moves a predicate onto the nodes that it is about, where it ends a match at the earliest moment.
fn restrict(pattern: &mut Pattern, capture: Capture, texts: &[&'static str]) {
    if pattern.captures.contains(&capture) {
        pattern.texts = texts.to_vec();
    }
    if let Test::OneOf(choices) = &mut pattern.test {
        choices.iter_mut().for_each(|choice| restrict(choice, capture, texts));
    }
    pattern.children.iter_mut().for_each(|child| restrict(child, capture, texts));
}

struct Reader<'a> {
    grammar: &'a tree_sitter::Language,
    rest: &'static str,
    predicates: Vec<(Capture, Vec<&'static str>)>,
}

impl Reader<'_> {
    fn pattern(&mut self) -> Result<Pattern, String> {
        let mut pattern = if self.eat("[") {
            let mut choices = Vec::new();
            while !self.eat("]") {
                choices.push(self.pattern()?);
            }
            Pattern { test: Test::OneOf(choices), ..Pattern::default() }
        } else if self.eat("(") {
            self.parenthesised()?
        } else if self.eat("\"") {
            let token = self.quoted()?;
            Pattern { test: self.kind(token, false)?, ..Pattern::default() }
        } else {
            match self.word()? {
                "_" => Pattern::default(),
                field if self.eat(":") => {
                    return Ok(Pattern { field: self.field(field)?, ..self.pattern()? });
                }
                other => return Err(format!("unexpected `{other}`")),
            }
        };
        pattern.optional = self.eat("?");
        while self.eat("@") {
            pattern.captures.push(self.capture()?);
        }
        Ok(pattern)
    }

    fn parenthesised(&mut self) -> Result<Pattern, String> {
        // A group holds one pattern and its predicates.
        let mut pattern = if self.skip_blanks().starts_with(['(', '[']) {
            self.pattern()?
        } else {
            let kind = self.word()?;
            Pattern {
                test: if kind == "_" { Test::Named } else { self.kind(kind, true)? },
                ..Pattern::default()
            }
        };
        let mut anchored = false;
        while !self.eat(")") {
            if self.eat(".") {
                anchored = true;
            } else if self.eat("!") {
                let field = self.word()?;
                pattern.absent_fields.push(self.field(field)?);
            } else if self.eat("(#any-of? @") {
                self.predicate()?;
            } else {
                pattern.children.push(Pattern { anchored: std::mem::take(&mut anchored), ..self.pattern()? });
            }
        }
        if let Some(child) = pattern.children.last_mut() {
            child.last = anchored;
        }
        Ok(pattern)
    }

    fn predicate(&mut self) -> Result<(), String> {
        let capture = self.capture()?;
        let mut texts = Vec::new();
        while self.eat("\"") {
            texts.push(self.quoted()?);
        }
        self.predicates.push((capture, texts));
        if self.eat(")") { Ok(()) } else { Err("a predicate is not closed".into()) }
    }

    fn capture(&mut self) -> Result<Capture, String> {
        let name = self.word()?;
        Capture::named(name).ok_or_else(|| format!("unknown capture @{name}"))
    }

    fn kind(&self, name: &str, named: bool) -> Result<Test, String> {
        match self.grammar.id_for_node_kind(name, named) {
            0 => Err(format!("unknown node `{name}`")),
            kind if self.grammar.node_kind_is_supertype(kind) => Err(format!("`{name}` is a supertype")),
            kind => Ok(Test::Kind(kind)),
        }
    }

    fn field(&self, name: &str) -> Result<u16, String> {
        self.grammar.field_id_for_name(name).map(u16::from).ok_or_else(|| format!("unknown field `{name}`"))
    }

    fn word(&mut self) -> Result<&'static str, String> {
        let rest = self.skip_blanks();
        let length =
            rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)).count();
        if length == 0 {
            return Err(format!("unexpected `{}`", rest.lines().next().unwrap_or("end")));
        }
        self.rest = &rest[length..];
        Ok(&rest[..length])
    }

    fn quoted(&mut self) -> Result<&'static str, String> {
        let (text, rest) = self.rest.split_once('"').ok_or("a string is not closed")?;
        self.rest = rest;
        Ok(text)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) -> &'static str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with(';') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
        }
        self.rest
    }
}
