//! Tells by its shape whether a value is a secret, a placeholder or code.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::words::is_one_of;

/// No value is followed further than this, so that one endless line costs no more than many short ones.
pub const VALUE_LIMIT: usize = 4096;

const STAND_INS: &str = "password|passwd|pass|pwd|pw|secret|token|key|true|false|null|none|nil|undefined|empty|string|str|text|bytes|any\
    |bool|boolean|int|number|required|optional|test|value|yes|no|off|include|omit|same-origin|inherit|read|write|hidden|unset|todo|foo|bar|option|options|flag|flags";
/// Names of standards, which take a number.
const TERMS: &str = "sha|md|aes|rsa|des|base|utf|pkcs|pbkdf|argon|bcrypt|rfc|iso|tls|tlsv|ssl|http|oauth|ipv|x|v|ed|curve|secp|chacha|poly|blake|hmac|hs|rs|es|wpa|win|int|uint|python|cve";
const STAND_IN_SIGNS: &[&str] =
    &["xxx", "...", "…", "***", "•••", "${", "{{", "#{", "redacted", super::PRIVATE];
const STAND_IN_WORDS: &str =
    "your|example|placeholder|changeme|change_me|change-me|dummy|_here|-here|replace";

/// Whether digits and letter cases alternate as they do by chance, and not as they do in words.
pub fn looks_random(value: &str) -> bool {
    let bytes = value.as_bytes();
    let changes = bytes.windows(2).filter(|pair| {
        let (one, other) = (pair[0], pair[1]);
        let is_mixed = one.is_ascii_digit() != other.is_ascii_digit()
            || (one.is_ascii_lowercase() && other.is_ascii_uppercase());
        one.is_ascii_alphanumeric() && other.is_ascii_alphanumeric() && is_mixed
    });
    bytes.len() >= 16 && bytes.iter().all(u8::is_ascii_graphic) && changes.count() * 4 >= bytes.len()
}

/// Whether the value is long and was drawn from all printable characters, as WordPress's keys and salts are.
pub fn is_scramble(value: &str) -> bool {
    let kinds = |test: fn(&u8) -> bool| value.bytes().filter(test).collect::<FxHashSet<_>>().len();
    (48..=128).contains(&value.len())
        && kinds(u8::is_ascii_punctuation) >= 8
        && kinds(u8::is_ascii_uppercase) >= 7
        && kinds(u8::is_ascii_lowercase) >= 7
        && kinds(u8::is_ascii_graphic) >= 38
        && !value.as_bytes().windows(7).any(|run| run.iter().all(u8::is_ascii_lowercase))
}

/// Whether the value only stands for a secret: a variable, a template, a path or an obvious sample.
pub fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| {
        is_constant(name) || name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_:.".contains(&byte))
    };
    let is_wrapped = |(open, close): (char, char)| value.starts_with(open) && value.contains(close);
    if ["$(", "%(", "${", "{{", super::SECRET].iter().any(|start| value.starts_with(start)) {
        return true;
    }
    let lower = value.to_lowercase();
    !looks_random(value)
        && !is_scramble(value)
        && (is_one_of(&lower, STAND_INS)
            || STAND_IN_SIGNS.iter().any(|sign| lower.contains(sign))
            || (!is_mixed(value) && STAND_IN_WORDS.split('|').any(|word| lower.contains(word)))
            || value
                .strip_prefix(['$', '%', '@', ':', '&', '*'])
                .is_some_and(|name| is_variable(name.split(['%', '/']).next().unwrap_or(name)))
            || [('<', '>'), ('{', '}'), ('[', ']')].into_iter().any(is_wrapped)
            || ["/", "./", "../", "~/", "http://", "https://", "op://", "arn:", "$env:"]
                .iter()
                .any(|start| lower.starts_with(start))
            || (is_constant(value) && value.contains('_'))
            || !value.contains(char::is_alphanumeric))
}

/// `LIKE_THIS`.
pub fn is_constant(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// Letters with a digit or a sign among them, as people make passwords.
pub fn is_mixed(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_alphabetic())
        && value.contains(|c: char| c.is_ascii_digit() || "!@#$%^+".contains(c))
}

/// Signs that people put in passwords, and that names do not have.
pub const SIGNS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];

/// Whether a word that is said to be a password can be one: it has digits or signs, and is no term, address or code.
pub fn is_password(word: &str) -> bool {
    // Signs at the edges alone make `&Block` or "wrong!".
    let has_sign = word.trim_matches(SIGNS).contains(SIGNS)
        || (word.ends_with(SIGNS) && word.chars().skip(1).any(char::is_uppercase));
    (6..=128).contains(&word.len())
        && word.chars().filter(|c| c.is_alphabetic()).count() >= 3
        && (has_sign || word.contains(|c: char| c.is_ascii_digit()))
        && !is_expression(word)
        && !is_address(word)
        && !is_term(word)
        && !is_stand_in(word)
}

fn is_expression(word: &str) -> bool {
    let is_bundled = word.split_once('$').is_some_and(|(name, number)| {
        number.len() == 1 && number.parse::<u8>().is_ok() && name.chars().all(|c| c.is_alphabetic())
    });
    is_bundled
        || word.starts_with(['-', '.', '&'])
        || word.contains([' ', '`', '"', '\'', '\\'])
        || ["::", "()", "->", "//", "](", "={", "</", "%s"].iter().any(|sign| word.contains(sign))
        || word.matches('%').count() >= 3
        || (word.contains(['(', '[', '<', '{', '/', '=', ':', ';', '>', ',', '|'])
            && (!is_jumbled(word) || word.ends_with(['>', ')', ']'])))
}

/// A file, a host, a version or a path of fields.
fn is_address(word: &str) -> bool {
    let Some((_, end)) = word.rsplit_once('.') else { return false };
    let is_extension = !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_lowercase());
    match word.contains(char::is_uppercase) {
        true => is_extension && end.len() <= 4,
        false => is_extension || word.matches('.').count() >= 2,
    }
}

/// `32-byte`, `SHA-256`, `base64-encoded`.
fn is_term(word: &str) -> bool {
    let is_measure = word.split_once('-').is_some_and(|(number, _)| number.parse::<u16>().is_ok());
    let start = word.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    (is_measure || word.starts_with("0x") || is_one_of(start, TERMS)) && !word.contains(SIGNS)
}

/// Whether capitals, small letters, digits and signs take turns at every other character.
fn is_jumbled(word: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_uppercase(), byte.is_ascii_lowercase(), byte.is_ascii_digit());
    let runs = word.as_bytes().chunk_by(|one, other| kind(one) == kind(other)).count();
    runs * 5 >= word.len() * 3 && has_both_cases(word) && word.contains(|c: char| c.is_ascii_digit())
}

pub fn has_both_cases(word: &str) -> bool {
    word.contains(char::is_lowercase) && word.contains(char::is_uppercase)
}

/// `winter2019` or `velvet_otter_42`, and not `pass2`.
pub fn is_numbered(word: &str) -> bool {
    word.bytes().rev().take_while(u8::is_ascii_digit).count() >= 2 && is_password(word)
}

/// Whether a word is a password even when nothing leads up to it.
pub fn is_strong_password(word: &str) -> bool {
    let numbers = word.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).count();
    let is_signed = word.contains(SIGNS) && (numbers > 0 || word.ends_with('!'));
    // `Summer2024` or `s3cr3tPw`, and not `Utf8Error`.
    let is_varied = || {
        has_both_cases(word)
            && (is_jumbled(word) || (!word.contains('_') && (numbers >= 2 || is_numbered(word))))
    };
    word.len() >= 8 && (is_signed || is_varied()) && is_password(word)
}

/// `Maple.Falcon.Tiger` or `correct-horse-battery`, and not a path of fields.
pub fn is_phrase(value: &str) -> bool {
    let is_word = |word: &str| {
        word.len() >= 3
            && word.chars().skip(1).all(char::is_lowercase)
            && word.starts_with(char::is_alphabetic)
    };
    let is_joined = |joint: char| {
        value.split(joint).count() >= 3
            && value
                .split(joint)
                .all(|word| is_word(word) && (joint == '-' || word.starts_with(char::is_uppercase)))
    };
    ['-', '.', '_'].into_iter().any(is_joined) && !super::name::names_a_secret(value) && !is_stand_in(value)
}

/// Whether a word can only have been made by a machine.
pub fn is_token(word: &str) -> bool {
    let is_path = word.starts_with(['/', '.', '~']) && !word.contains(['+', '=']);
    word.len() >= 16
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~:|".contains(&byte))
        && !is_path
        && !word.trim_end_matches('=').contains('=')
        && !["://", "::", "xxxx"].iter().any(|sign| word.contains(sign))
        && (is_drawn(word) || word.split(['_', '-', ':']).any(|part| part.len() >= 20 && is_drawn(part)))
}

/// Stricter than [`looks_random`] about names such as `parseDateKeyToUtcMs`, and milder about one-case alphabets.
fn is_drawn(part: &str) -> bool {
    let runs =
        || part.as_bytes().chunk_by(|one, other| one.is_ascii_lowercase() == other.is_ascii_lowercase());
    let in_words: usize =
        runs().filter(|run| run.len() >= 3 && run[0].is_ascii_lowercase()).map(<[u8]>::len).sum();
    let numbers = part.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).count();
    let vowels = part.bytes().filter(|byte| b"aeiouAEIOU".contains(byte)).count();
    let is_wordy =
        has_both_cases(part) && in_words * 5 > part.len() * 2 && vowels * 4 > part.len() && numbers < 3;
    let is_unbroken = part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    !is_wordy
        && (looks_random(part)
            || (is_unbroken
                && (numbers >= 2 || (part.len() >= 24 && in_words * 2 < part.len() && has_both_cases(part)))))
}

/// The start of the text, as far as a value may reach on its line.
pub fn line_from(text: &str, start: usize) -> &str {
    let text = &text[start..text.floor_char_boundary(start + VALUE_LIMIT)];
    &text[..memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

/// The end of the line before `end`.
pub fn line_before(text: &str, end: usize) -> &str {
    let text = &text[text.ceil_char_boundary(end.saturating_sub(256))..end];
    &text[memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1)..]
}

/// Where a part of the text starts in it.
pub fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

pub struct Value<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    pub is_quoted: bool,
    /// What follows on the line.
    pub after: &'a str,
}

/// The quoted string or the bare word at `start`, after any spaces. A bare word also ends at one of `stops`.
pub fn value_at<'a>(text: &'a str, start: usize, stops: &str) -> Option<Value<'a>> {
    let line = line_from(text, start);
    let rest = line.trim_start_matches([' ', '\t']);
    // A string may have a prefix, as in `b"…"`, or sit inside another, as in `\"…\"`.
    let opened = rest.strip_prefix(['b', 'r', 'u', '@']).unwrap_or(rest);
    let quote = ["\"", "'", "`", "\\\""].into_iter().find(|quote| opened.starts_with(quote));
    let (inner, length) = match quote {
        Some(quote) => {
            let inner = &opened[quote.len()..];
            let close = inner.match_indices(quote).find(|(at, _)| !inner[..*at].ends_with('\\'));
            (inner, close.map(|(at, _)| at).or_else(|| looks_random(inner).then_some(inner.len()))?)
        }
        None => (
            rest,
            rest.find(|c: char| {
                !c.is_ascii_graphic() && !c.is_alphabetic() || "\"'`\\".contains(c) || stops.contains(c)
            })
            .unwrap_or(rest.len()),
        ),
    };
    let start = start + line.len() - inner.len();
    let after = &inner[length..];
    // Encoded data is judged by its start, and removed to its end.
    let is_cut_short = after.is_empty() && length > VALUE_LIMIT / 2 && looks_random(inner);
    let beyond = text.as_bytes()[start + length..]
        .iter()
        .take_while(|byte| is_cut_short && (byte.is_ascii_alphanumeric() || b"+/=_-".contains(byte)));
    let end = start + length + beyond.count();
    Some(Value { text: &inner[..length], span: start..end, is_quoted: quote.is_some(), after })
}
