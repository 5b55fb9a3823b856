//! The name around a cue, and what it says about its value.

use super::cues::{Class, Cue};
use super::scan;
use super::shape::{self, looks_random};
use crate::words::is_one_of;

const LONGEST: usize = 64;
/// Words after the cue that only say which copy of the secret is meant.
const COPIES: &str = "prod|production|stage|staging|stg|dev|development|test|qa|uat|live|local|old|new|value|plain|raw|b|base|v|key";
/// Words after the cue that make the value a fact about the secret.
const PROPERTIES: &str = "id|ids|name|names|file|path|dir|url|uri|endpoint|arn|ref|type|kind|algorithm|alg|algo|hasher|format|encoding|length|len|size|min|max\
    |regex|pattern|chars|prefix|suffix|header|field|label|version|expiry|expires|ttl|address|hash|fingerprint|sha|digest|oid|pub|public\
    |policy|strength|mode|provider|backend|method|strategy|command";
/// This many random letters and digits before a cue make it part of encoded data.
const ENCODED: usize = 20;
/// Words before `key` that make it a secret.
const SECRET_KEYS: &str =
    "api|access|private|auth|account|signing|encryption|master|license|licence|subscription|shared|jwt|hmac";
/// Words before `key` that make it no secret.
const PLAIN_KEYS: &str = "cache|primary|foreign|partition|sort|row|object|idempotency|dedupe|storage|host|site|session|websocket|project|s3|gpg";

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
    pub class: Class,
    pub is_foreign: bool,
}

impl<'a> Name<'a> {
    /// `None` if the cue that ends at `at` is part of another word, or of a name for something else.
    pub fn around(text: &'a str, cue: Cue, at: usize) -> Option<Self> {
        let (Cue::Word(class) | Cue::Foreign(class)) = cue else { return None };
        let is_foreign = matches!(cue, Cue::Foreign(_));
        let length = |chars: &mut dyn Iterator<Item = char>| -> usize {
            chars.take(LONGEST).take_while(|c| is_in_name(*c)).map(char::len_utf8).sum()
        };
        let was_upper = text[..at].ends_with(char::is_uppercase);
        let goes_on = |c: char| is_in_name(c) && (c.is_lowercase() || (was_upper && c.is_uppercase()));
        if !is_foreign && text[at..].starts_with(goes_on) {
            return None;
        }
        let tail = text[at..at + length(&mut text[at..].chars())].trim_end_matches(['.', '-']);
        let start = at - length(&mut text[..at].chars().rev());
        // `\nPASSWORD`.
        let start =
            start + usize::from(text[..start].ends_with('\\') && text[start..at].starts_with(['n', 't']));
        let head = &text[start..at];
        // Encoded data holds any short word sooner or later.
        let lead = &text[text.ceil_char_boundary(at.saturating_sub(ENCODED))..at];
        if lead.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
            && looks_random(lead)
        {
            return None;
        }
        let class = match class {
            Class::Doubtful => key_class(&text[..at])?,
            Class::Likely if head.ends_with("_PASS") => Class::Password,
            _ => class,
        };
        let is_plain_key = || {
            head.to_ascii_lowercase().contains("pub") || words(head).any(|word| is_one_of(word, PLAIN_KEYS))
        };
        let qualifiers = || words(tail.trim_start_matches(goes_on));
        let class = match class {
            Class::Doubtful if is_plain_key() => return None,
            _ if qualifiers().all(|word| is_one_of(word, COPIES)) => class,
            _ if qualifiers().any(|word| is_one_of(word, PROPERTIES)) => return None,
            Class::Password => Class::Likely,
            Class::Token => Class::Doubtful,
            Class::Doubtful if was_upper => class,
            _ => return None,
        };
        let end = at + tail.len();
        Some(Self { text: &text[start..end], start, end, class, is_foreign })
    }

    /// Where the text goes on after the name and the quotes, brackets and spaces that close it.
    pub fn next_sign(&self, text: &str) -> usize {
        let rest =
            shape::line_from(text, self.end).trim_start_matches([' ', '\t', '"', '\'', '\\', ']', '*', '`']);
        shape::offset(text, rest)
    }

    /// `db_password` or `apiKey`, and not a word of a sentence.
    pub fn is_compound(&self) -> bool {
        words(self.text).nth(1).is_some() && !self.is_foreign
    }

    /// Whether the value only repeats the name, as in `RESET_PASSWORD = "reset-password"`.
    pub fn is_spelled_by(&self, value: &str) -> bool {
        let covers = |all: &str, some: &str| {
            words(some).all(|word| words(all).any(|other| other.eq_ignore_ascii_case(word)))
        };
        value.eq_ignore_ascii_case(self.text)
            || ((value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-./: ".contains(&byte))
                || self.text.ends_with(value))
                && names_a_secret(value)
                && (covers(self.text, value)
                    || (self.is_compound() && value.contains(['/', ':', '.']) && covers(value, self.text))))
    }
}

/// What the word before "key" makes of it. `None` for a word that only ends that way, such as "monkey".
fn key_class(text: &str) -> Option<Class> {
    let tail = text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST / 2))..].to_ascii_lowercase();
    let Some(before) = tail.trim_end_matches('s').strip_suffix("key") else { return Some(Class::Doubtful) };
    let owner = before.strip_suffix([' ', '_', '-', '.']).unwrap_or(before);
    if owner.ends_with("secret") {
        Some(Class::Password)
    } else if SECRET_KEYS.split('|').any(|kind| owner.ends_with(kind)) {
        Some(Class::Token)
    } else {
        let is_word = !before.ends_with(char::is_alphabetic)
            || text.ends_with("Key")
            || text.ends_with("KEY")
            || before.ends_with("app");
        (is_word && !tail.ends_with('s')).then_some(Class::Doubtful)
    }
}

/// Whether a variable of this name holds a secret.
pub fn names_a_secret(variable: &str) -> bool {
    let mut is_telling = false;
    let line = format!("{variable}=");
    scan::each_cue(&line, |cue, at| is_telling |= Name::around(&line, cue, at).is_some());
    is_telling
}

/// Scripts that are written without spaces, and signs such as arrows and dashes.
pub fn is_break(c: char) -> bool {
    c >= '\u{2000}' || ('\u{e00}'..='\u{e7f}').contains(&c)
}

fn is_in_name(c: char) -> bool {
    matches!(c, '_' | '-' | '.') || (c.is_alphanumeric() && !is_break(c))
}

/// The runs of letters, also split where a capital follows a small letter.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphabetic());
        let mut was_lower = false;
        let ends = |c: char| {
            (std::mem::replace(&mut was_lower, c.is_lowercase()) && c.is_uppercase()) || !c.is_alphabetic()
        };
        let word;
        (word, rest) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        (!word.is_empty()).then_some(word)
    })
}
