//! The parts of a query that are meant letter for letter: identifiers, paths, quotations and error texts.

use ctx_text::terms::{self, Term};
use ctx_text::{text, words};

const MOST_LITERALS: usize = 8;
/// A longer text would not fit in one passage.
const LONGEST: usize = 400;

pub struct Literal {
    /// As [`folded`] gives it.
    pub text: String,
    /// The terms that a passage with this text is sure to have.
    pub terms: Vec<Term>,
    pub is_whole_query: bool,
}

pub fn literals(query: &str) -> Vec<Literal> {
    let query = query.trim();
    let unquoted = ['"', '`', '\''].iter().find_map(|mark| query.strip_prefix(*mark)?.strip_suffix(*mark));
    let unquoted = unquoted.filter(|inner| !inner.trim().is_empty() && !inner.contains(['"', '`']));
    let whole = unquoted.unwrap_or(query);
    let count = whole.split_whitespace().count();
    // Two plain words side by side may be chance.
    let is_literal = unquoted.is_some()
        || count >= 3
        || whole.split_whitespace().any(is_identifier)
        || terms::in_order(whole).is_empty();

    let quotations = ['"', '`'].into_iter().flat_map(|mark| query.split(mark).skip(1).step_by(2));
    let tokens = query.split_whitespace().map(|token| {
        token
            .trim_start_matches(['(', '"', '`', '\''])
            .trim_end_matches([',', '.', ';', ':', '?', '!', ')', '(', '"', '`', '\''])
    });
    // In a sentence, an apostrophe or a hyphen between letters is only spelling.
    let is_spelling = |token: &str| {
        token
            .split(['\'', '’', '-'])
            .all(|part| !part.is_empty() && !is_identifier(part) && part.contains(char::is_alphabetic))
    };
    let parts = quotations.chain(tokens.filter(|token| is_identifier(token) && !is_spelling(token)));

    let mut literals: Vec<Literal> = Vec::new();
    for (text, is_whole_query) in
        is_literal.then_some((whole, true)).into_iter().chain(parts.map(|part| (part, false)))
    {
        let literal = Literal { text: folded(text), terms: sure_terms(text), is_whole_query };
        let is_new = literals.iter().all(|known| known.text != literal.text);
        if is_new
            && (1..=LONGEST).contains(&literal.text.len())
            && (is_whole_query || !literal.terms.is_empty())
        {
            literals.push(literal);
        }
        if literals.len() == MOST_LITERALS {
            break;
        }
    }
    literals
}

impl Literal {
    /// Whether the folded text holds it, and not as part of a longer word or number.
    pub fn is_in(&self, text: &str) -> bool {
        let is_word = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && !words::is_unspaced(c));
        text.match_indices(&self.text).any(|(at, found)| {
            let joins_before = is_word(found.chars().next()) && is_word(text[..at].chars().next_back());
            let joins_after =
                is_word(found.chars().next_back()) && is_word(text[at + found.len()..].chars().next());
            !joins_before && !joins_after
        })
    }
}

/// On one line, in lower case, with plain apostrophes.
pub fn folded(text: &str) -> String {
    text::one_line(text).to_lowercase().replace('’', "'")
}

fn is_identifier(token: &str) -> bool {
    let has = |test: fn(char) -> bool| token.contains(test);
    has(|c| !c.is_alphanumeric() || words::is_unspaced(c))
        || (has(char::is_numeric) && has(char::is_alphabetic))
        || (has(char::is_lowercase) && token.chars().skip(1).any(char::is_uppercase))
}

/// A lone character of an unspaced script is a term only where it stands alone, and letter case decides how a word is
/// split.
fn sure_terms(text: &str) -> Vec<Term> {
    let mut terms = terms::in_order(&text.to_lowercase());
    words::split(text, |word| {
        if word.chars().count() == 1 && word.starts_with(words::is_unspaced) {
            terms.retain(|term| *term != terms::of_stem(word));
        }
    });
    terms.sort_unstable();
    terms.dedup();
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(query: &str) -> Vec<String> {
        literals(query).into_iter().map(|literal| literal.text).collect()
    }

    #[test]
    fn identifiers_and_quotations_are_literal_and_spelling_is_not() {
        assert_eq!(texts("login timeout"), [""; 0]);
        assert_eq!(texts("\"login timeout\""), ["login timeout"]);
        assert_eq!(texts("\""), ["\""]);
        assert_eq!(texts("why doesn't sign-in call parseUrl() in ENG-358?")[1..], ["parseurl", "eng-358"]);
        let literal = &literals("ENG-358")[0];
        assert!(literal.is_in("see (eng-358).") && !literal.is_in("see eng-3581"));
    }

    #[test]
    fn any_text_is_a_query() {
        let mut random = fastrand::Rng::with_seed(5);
        let parts = ["\"", "'", "`", " ", "a", "İ", "登", "::", "(", "\0", "’", "-", "9"];
        for _ in 0..2000 {
            let query: String = (0..random.usize(0..9)).map(|_| parts[random.usize(..parts.len())]).collect();
            assert!(
                literals(&query).iter().all(|literal| folded(&query).contains(&literal.text)),
                "{query:?}"
            );
        }
    }
}
