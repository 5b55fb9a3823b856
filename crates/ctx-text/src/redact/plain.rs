//! A password that is one plain word. Its shape tells nothing, so the sentence must leave it no other part.

use super::name::{Name, words};
use super::pieces::Piece;
use super::shape;
use crate::stop_words::StopWords;
use crate::words::is_one_of;

/// What is said of a password, besides participles. A word that is not here is taken for the password.
const STATES: &str = "wrong|incorrect|correct|right|invalid|valid|good|bad|fine|okay|weak|strong|short|long|shorter|longer|blank|missing\
    |present|absent|unknown|known|same|different|identical|equal|null|stale|current|temporary|permanent|mandatory|necessary|unnecessary\
    |safe|unsafe|secure|insecure|sensitive|private|public|plain|plaintext|cleartext|random|unique|simple|complex|common|static|default\
    |reset|sent|kept|lost|gone|given|taken|shown|written|stolen|broken|chosen|forgotten|working|failing|expiring|ready|done|enough\
    |below|above|elsewhere|somewhere|inside|outside|nothing|something|anything|whatever|mine|yours|ours|theirs|again|still|only|always\
    |never|also|just|either|both|legit|ascii|unicode|numeric|alphanumeric|lowercase|uppercase|case|part|irrelevant|redundant";
/// Words that start another clause or say where the password holds.
const SEQUELS: &str = "and|but|so|then|for|on|if|btw|please|now";

/// Whether the word is the value in "the password is …", "set the password to …" or "log in with password: …".
pub fn is_told(text: &str, name: &Name, piece: &Piece, previous: &str) -> bool {
    let before = shape::line_before(text, name.start);
    let has = |list: &str| before.split_whitespace().rev().take(5).any(|word| is_one_of(word, list));
    // "user ann and password …", and not "the user and password fields".
    let names_a_user = || {
        let mut earlier = before.split_whitespace().rev().skip_while(|word| is_one_of(word, "and|with"));
        earlier.next().is_some_and(|word| !StopWords::Grammar.has(word) && !is_one_of(word, "name|id|or"))
            && earlier.next().is_some_and(|word| is_one_of(word, "user|username"))
    };
    let is_labelled = || {
        let is_prose = before.chars().all(|c| c.is_alphanumeric() || " ,.'@/-".contains(c));
        let between = &text[name.end..piece.start];
        is_prose
            && !name.is_compound()
            && before.starts_with(char::is_alphabetic)
            && (between == ": " || (between == " " && names_a_user()))
            && has("user|username|login|with|use|the|my|our")
    };
    let is_led = match previous {
        "is" | "was" => true,
        "to" => has("set|reset|change|changed|update|updated"),
        _ => is_labelled(),
    };
    let rest = shape::line_from(text, piece.span().end);
    let ends_its_clause = rest.trim_end().is_empty()
        || rest.strip_prefix(['.', ',', ';']).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        || (!previous.is_empty() && rest.split(' ').nth(1).is_some_and(|next| is_one_of(next, SEQUELS)));
    let is_same_sentence = !text[name.end..piece.start].contains(". ");
    is_led && is_same_sentence && ends_its_clause && could_be_one(name, piece.text)
}

/// "use … as the password".
pub fn is_offered(text: &str, name: &Name, piece: &Piece) -> bool {
    let verb = shape::line_before(text, piece.start).split_whitespace().next_back().unwrap_or_default();
    is_one_of(verb, "use|try|enter|type")
        && text[piece.span().end..].trim_start_matches(['"', '\'']).starts_with(" as ")
        && could_be_one(name, piece.text)
}

fn could_be_one(name: &Name, word: &str) -> bool {
    // "The secret is patience."
    let is_password = !name.is_foreign && words(name.text).all(|part| !is_one_of(part, "secret"));
    let lower = word.to_lowercase();
    is_password
        && word.len() >= 4
        && word.chars().all(char::is_alphabetic)
        && !["ed", "able", "ible", "less"].iter().any(|ending| lower.ends_with(ending))
        && !is_one_of(word, STATES)
        && !StopWords::Grammar.has(&lower)
        && !shape::is_stand_in(word)
}
