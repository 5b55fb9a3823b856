//! Values that are secret by their name: in env files, JSON, YAML, code, headers and URLs.

use std::ops::Range;

use super::Spans;
use super::shape::{self, Value, is_constant, is_mixed, is_stand_in, looks_random};
use crate::words::is_one_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Chosen by a person, so it may look like anything.
    Password,
    /// Made by a machine.
    Token,
    /// A name that is as often harmless, so the value has to look the part.
    Doubtful,
    Cookie,
}

/// How names end, without their separators. The first match wins.
#[rustfmt::skip]
const ENDINGS: &[(&[&str], Class)] = &[
    (&["password", "passwd", "passphrase", "secret", "secretkey", "secretkeybase"], Class::Password),
    (&["token", "apikey", "accesskey", "privatekey", "authkey", "accountkey", "signingkey", "encryptionkey", "masterkey",
       "licensekey", "subscriptionkey", "clientkeydata", "presharedkey", "credential", "credentials", "authorization"], Class::Token),
    (&["cookie"], Class::Cookie),
];
/// The last two letters of every name that may be a secret's.
const TAILS: &[u8] = b"rd wd se et ey en ta al ls on ie ss pw th ig re at lt";
const SCHEMES: &str = "bearer|basic|token|bot|apikey|key|digest|negotiate";

pub fn find(text: &str, spans: &mut Spans) {
    let mut covered = 0;
    for at in memchr::memchr2_iter(b':', b'=', text.as_bytes()) {
        if at >= covered
            && let Some(span) =
                if text[at..].starts_with("://") { in_url(text, at + 3) } else { assigned(text, at) }
        {
            covered = span.end;
            spans.push(span);
        }
    }
    let bytes = text.as_bytes();
    for at in memchr::memchr2_iter(b'(', b'>', bytes) {
        match (bytes[at], bytes.get(at + 1)) {
            (b'(', Some(b'"' | b'\'' | b' ')) => spans.extend(in_call(text, at + 1)),
            (b'>', Some(next)) if next.is_ascii_alphanumeric() => spans.extend(in_element(text, at)),
            _ => {}
        }
    }
}

/// `define('DB_PASSWORD', '…')`, `set("X-Api-Key", "…")`.
fn in_call(text: &str, start: usize) -> Option<Range<usize>> {
    let opened = text[start..].strip_prefix(' ').unwrap_or(&text[start..]).strip_prefix(['"', '\''])?;
    let (name, rest) = opened.split_at(opened.bytes().take(64).take_while(is_in_name).count());
    let class = class_of(name).filter(|_| is_constant(name) || name.starts_with("X-"))?;
    let rest = rest.strip_prefix(['"', '\''])?.strip_prefix(',')?;
    let value = shape::value_at(text, text.len() - rest.len(), ",)")?;
    (value.is_quoted && is_secret(class, &value, true)).then_some(value.span)
}

/// `<Password type="plain">…</Password>`.
fn in_element(text: &str, at: usize) -> Option<Range<usize>> {
    let tag = shape::line_before(text, at).rsplit_once('<')?.1;
    let name = tag.split(' ').next()?;
    let class = class_of(&name.to_ascii_lowercase()).filter(|class| *class != Class::Doubtful)?;
    let value = shape::value_at(text, at + 1, "<")?;
    (value.after.strip_prefix("</")?.starts_with(name) && is_secret(class, &value, true))
        .then_some(value.span)
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub fn class_of(name: &str) -> Option<Class> {
    // Nearly every name is ruled out by its last two letters.
    let [.., one, other] = name.as_bytes() else { return None };
    let tail = [one.to_ascii_lowercase(), other.to_ascii_lowercase()];
    if !TAILS.chunks(3).any(|known| known[..2] == tail) {
        return None;
    }
    let letters =
        || name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
    let ends_with = |ending: &&str| letters().take(ending.len()).eq(ending.bytes().rev());
    if let Some((_, class)) = ENDINGS.iter().find(|(endings, _)| endings.iter().any(ends_with)) {
        return Some(*class);
    }
    let (head, word) = name.rsplit_once(['_', '-', '.']).unwrap_or(("", name));
    match word.to_ascii_lowercase().as_str() {
        "pwd" | "pw" => Some(Class::Password),
        "pass" if is_constant(name) && !head.is_empty() => Some(Class::Password),
        "pass" if word == "pass" => Some(Class::Token),
        "auth" => Some(Class::Token),
        "key" | "sig" | "signature" | "pat" | "salt" if !head.to_ascii_lowercase().contains("pub") => {
            Some(Class::Doubtful)
        }
        _ => None,
    }
}

/// The secret after the `:` or `=` at `at`.
fn assigned(text: &str, at: usize) -> Option<Range<usize>> {
    let (before, mut name) = name_before(&text[..at]);
    if matches!(name, "str" | "string" | "String") && text[at..].starts_with('=') {
        // `API_KEY: &'static str = …`
        name = name_before(before.trim_end_matches("'static ").trim_end_matches([' ', '&', ':'])).1;
    } else if name == "value" {
        // `name: DB_PASSWORD`, then `value: …`
        name = name_before(before.trim_end_matches([' ', '\n', '\r', '"', ','])).1;
        name = if is_constant(name) { name } else { "" };
    }
    let class = class_of(name)?;
    let sign =
        [":=", "=>", "::", "==", ":**", ":", "="].into_iter().find(|sign| text[at..].starts_with(sign))?;
    let is_match_arm = sign == "=>" && name.starts_with(char::is_uppercase) && !before.ends_with(['"', '\'']);
    if matches!(sign, "::" | "==") || is_match_arm {
        return None;
    }
    let start = at + sign.len();
    if class == Class::Cookie {
        return cookies(text, start);
    }
    let is_tight = sign == "=" && !text[..at].ends_with(' ') && !text[start..].starts_with(' ');
    let in_query = is_tight && before.ends_with(['?', '&']);
    let is_setting = is_tight
        && (is_constant(name)
            || name.starts_with("--")
            || name.contains('.')
            || before.ends_with(';')
            || in_query);
    let stops = match (in_query, is_setting) {
        (true, _) => "&#)<>",
        (_, true) if before.ends_with(';') || !is_constant(name) => ";",
        (_, true) => "",
        _ => ",;",
    };
    let mut value = shape::value_at(text, start, stops)?;
    if let Some(scheme) = value.text.split(' ').next().filter(|word| is_one_of(word, SCHEMES)) {
        value = shape::value_at(text, value.span.start + scheme.len(), ",;")?;
        return (value.text.len() >= 8 && !is_word(value.text) && is_secret(Class::Password, &value, true))
            .then_some(value.span);
    }
    // No placeholder or variable is this long, and judging it afresh at each `=` inside would take quadratic time.
    if !value.is_quoted && value.text.len() > shape::VALUE_LIMIT / 2 {
        return Some(value.span);
    }
    if !value.is_quoted {
        let closers: &[char] = if value.text.contains(['(', '{']) { &[] } else { &[')', '}', '.', ',', ';'] };
        let trimmed = value.text.trim_end_matches(closers);
        let end = value.span.end - (value.text.len() - trimmed.len());
        value =
            Value { text: trimmed, span: value.span.start..end, after: shape::line_from(text, end), ..value };
    }
    let is_alone = value.after.trim().is_empty()
        && shape::line_before(text, before.len()).trim_matches([' ', '\t', '-']).is_empty();
    let is_yaml = sign == ":"
        && is_alone
        && class == Class::Password
        && value.text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let is_literal = is_setting || is_yaml || (is_tight && is_alone);
    // In an env file, a long value is the secret even if it looks like words.
    let class = if class == Class::Token && is_tight && is_constant(name) && value.text.len() >= 10 {
        Class::Password
    } else {
        class
    };
    let is_plausible = class != Class::Doubtful || is_setting || (is_constant(name) && name.contains('_'));
    (is_plausible && !value.text.eq_ignore_ascii_case(name) && is_secret(class, &value, is_literal))
        .then_some(value.span)
}

/// `is_literal` says that a bare word here cannot be a variable.
pub fn is_secret(class: Class, value: &Value, is_literal: bool) -> bool {
    let text = value.text;
    if text.len() < 4 || is_stand_in(text) || (!value.is_quoted && is_code(text, is_literal)) {
        return false;
    }
    let is_literal = is_literal || value.is_quoted;
    match class {
        _ if looks_random(text) || (value.is_quoted && shape::is_scramble(text)) => true,
        Class::Password if text.contains(' ') => {
            let is_prose =
                ["password", "secret", "the ", " is "].iter().any(|word| text.to_lowercase().contains(word));
            text.starts_with(|c: char| c.is_ascii_lowercase())
                && text.split(' ').all(|word| word.chars().all(char::is_alphanumeric))
                && !is_prose
        }
        Class::Password => {
            is_literal
                || (text.len() >= 6 && (is_mixed(text) || text.bytes().all(|byte| byte.is_ascii_digit())))
        }
        Class::Token => {
            !text.contains(' ')
                && text.is_ascii()
                && is_mixed(text)
                && text.len() >= if is_literal { 8 } else { 12 }
        }
        Class::Doubtful | Class::Cookie => false,
    }
}

/// A call, an index, a type, a path of fields, or a variable with a telling name.
fn is_code(text: &str, is_literal: bool) -> bool {
    if !is_literal && text.trim_start_matches('&').starts_with(['[', '*']) {
        return true;
    }
    let text = text.trim_start_matches(['&', '*', '!', '(', '[']);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.$?".contains(c));
    let name = &text[..text.len() - rest.len()];
    let is_applied = ["(", "[", "<", "::", "!(", "![", "->", "{"].iter().any(|start| rest.starts_with(start));
    let is_name = !name.starts_with(|c: char| c.is_ascii_digit()) && !looks_random(name);
    let is_field = name.contains('.') && !name.contains(|c: char| c.is_ascii_digit());
    let names_a_secret =
        || ["pass", "secret", "token", "key"].iter().any(|word| name.to_lowercase().contains(word));
    let is_variable = !is_literal
        && (name.contains(['_', '.']) || (names_a_secret() && !name.ends_with(|c: char| c.is_ascii_digit())));
    is_name && (is_applied || (matches!(rest, "" | "!") && (is_field || is_variable)))
}

fn is_word(text: &str) -> bool {
    text.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || b"-_.)".contains(&byte))
}

/// What comes before the name that ends the text, and the name.
fn name_before(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let padding = bytes
        .iter()
        .rev()
        .take(40)
        .take_while(|byte| matches!(byte, b' ' | b'\t' | b'"' | b'\'' | b'\\' | b']' | b'*' | b'`'))
        .count();
    let end = bytes.len() - padding;
    let length = bytes[..end].iter().rev().take(64).take_while(|byte| is_in_name(byte)).count();
    let start = end - length + usize::from(length > 1 && bytes[..end - length].ends_with(b"\\"));
    (&text[..start], &text[start..end])
}

fn cookies(text: &str, start: usize) -> Option<Range<usize>> {
    let line = shape::line_from(text, start);
    let rest = line.trim_start_matches([' ', '"', '\'']);
    rest.bytes().take(128).find(|byte| matches!(byte, b'=' | b':')).filter(|byte| *byte == b'=')?;
    let cookies = rest.split(['"', '\'', '`', '\\']).next()?.trim_end();
    let is_session = |cookie: &str| {
        cookie.trim().split_once('=').is_some_and(|(name, value)| {
            !name.contains([' ', '(']) && value.len() >= 12 && is_mixed(value) && !is_stand_in(value)
        })
    };
    let start = start + line.len() - rest.len();
    cookies.split(';').any(is_session).then_some(start..start + cookies.len())
}

/// The password in `scheme://user:password@host`, or a token that stands for the user.
fn in_url(text: &str, start: usize) -> Option<Range<usize>> {
    let length = text.as_bytes()[start..]
        .iter()
        .take(512)
        .take_while(|byte| byte.is_ascii_graphic() && !b"\"'`<>\\".contains(byte))
        .count();
    let url = &text[start..start + length];
    let first_at = url.find('@')?;
    // People leave `@` and `/` in passwords unescaped, so a host is only certain once it has a dot or a port.
    let is_host = url[first_at..].split('/').next()?.contains(['.', ':']) || !url[..first_at].contains(':');
    let ends = if is_host { "/?," } else { "?," };
    let host_end = url[first_at..].find(|c| ends.contains(c)).map_or(url.len(), |end| first_at + end);
    let credentials = &url[..url[..host_end].rfind('@')?];
    let (user, password) = credentials.split_once(':').unwrap_or(("", credentials));
    let is_port = password
        .split(['/', '?'])
        .next()
        .is_some_and(|port| port.len() < password.len() && port.bytes().all(|byte| byte.is_ascii_digit()));
    let is_secret = match credentials.contains(':') {
        true => !user.contains(['/', '?', '[']) && !is_port && !is_stand_in(password),
        false => !password.contains('/') && looks_random(password),
    };
    is_secret.then(|| start + credentials.len() - password.len()..start + credentials.len())
}
