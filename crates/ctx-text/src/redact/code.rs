//! Values that code or markup ties to a name without assigning them: arguments, fallbacks, elements and fields.

use std::ops::Range;

use super::assigned::is_secret;
use super::cues::Class;
use super::name::{Name, words};
use super::shape::{self, is_constant, is_password, is_phrase, is_strong_password, is_token};
use crate::words::is_one_of;

/// The last words of calls that only wrap a string.
const CONVERSIONS: &str = "byte|bytes|str|string|from|new|some|secret|encode";

pub fn find(text: &str, name: &Name) -> Option<Range<usize>> {
    let at = name.next_sign(text);
    let found = match text.as_bytes().get(at) {
        Some(b'(') if at == name.end => in_setter(text, name, at + 1),
        Some(b',') if text[name.end..].starts_with(['"', '\'']) => in_call(text, name, at + 1),
        _ => in_conversion(text, name, at),
    };
    found
        .or_else(|| as_fallback(text, name, at))
        .or_else(|| in_element(text, name))
        .or_else(|| in_value_field(text, name))
}

/// A string that has to look the part, since code passes names and labels in the same place.
fn telling_string(text: &str, name: &Name, start: usize) -> Option<Range<usize>> {
    let value = shape::value_at(text, start, "").filter(|value| value.is_quoted)?;
    let is_secret = match name.class {
        Class::Password => is_password(value.text) || is_token(value.text),
        Class::Likely => is_strong_password(value.text),
        Class::Token => is_token(value.text),
        Class::Doubtful => is_token(value.text) && is_constant(name.text),
        _ => false,
    };
    is_secret.then_some(value.span)
}

/// `setPassword("…")`, `.api_key("…")`.
fn in_setter(text: &str, name: &Name, start: usize) -> Option<Range<usize>> {
    let sets =
        ["set", "with"].iter().any(|verb| words(name.text).any(|word| word.eq_ignore_ascii_case(verb)));
    let value = shape::value_at(text, start, "").filter(|value| value.is_quoted)?;
    match sets
        && !name.is_spelled_by(value.text)
        && !value.text.contains(' ')
        && is_secret(name.class, &value, true)
    {
        true => (name.class != Class::Doubtful).then_some(value.span),
        false => telling_string(text, name, start),
    }
}

/// `define('DB_PASSWORD', '…')`, `put("password", "…")`.
fn in_call(text: &str, name: &Name, start: usize) -> Option<Range<usize>> {
    let opening = text[..name.start].strip_suffix(['"', '\'', '#'])?.trim_end_matches([' ', '"', '\'']);
    if !opening.ends_with('(') {
        return None;
    }
    if !is_constant(name.text) && !name.text.starts_with("X-") {
        return telling_string(text, name, start);
    }
    let value = shape::value_at(text, start, ",)")?;
    (value.is_quoted && !name.is_spelled_by(value.text) && is_secret(name.class, &value, true))
        .then_some(value.span)
}

/// `jwtKey = []byte("…")`, `password = SecretStr("…")`.
fn in_conversion(text: &str, name: &Name, at: usize) -> Option<Range<usize>> {
    let value = shape::line_from(text, at).strip_prefix([':', '='])?.trim_start_matches(['=', ' ']);
    let (callee, _) = value.split_once('(')?;
    let converts =
        words(callee).last().is_some_and(|word| is_one_of(word, CONVERSIONS)) && !callee.contains(' ');
    if !converts || name.class == Class::Doubtful {
        return None;
    }
    let start = at + shape::line_from(text, at).len() - value.len() + callee.len() + 1;
    let string = shape::value_at(text, start, "").filter(|string| string.is_quoted)?;
    telling_string(text, name, start)
        .or_else(|| is_phrase(&string.text.replace('_', "-")).then_some(string.span))
}

/// `env.DB_PASSWORD || "…"`, `password == "…"`.
fn as_fallback(text: &str, name: &Name, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix(") ").unwrap_or(&text[at..]);
    let rest = ["||", "??", "?:", "or \"", "or '", "===", "==", "!==", "!=", "<-"]
        .iter()
        .find(|sign| rest.starts_with(*sign))
        .map(|sign| &rest[sign.trim_end_matches(['"', '\'']).len()..])?;
    telling_string(text, name, text.len() - rest.len())
}

/// `<Password type="plain">…</Password>`, `<string name="api_key">…</string>`, `<key>Token</key><string>…</string>`.
fn in_element(text: &str, name: &Name) -> Option<Range<usize>> {
    let (before, after) = (&text[..name.start], &text[name.end..]);
    let inner = match after.strip_prefix("</key>") {
        Some(rest) => rest.trim_start().strip_prefix("<string>")?,
        None if before.ends_with(['<', ':']) && name.class != Class::Doubtful || before.ends_with("=\"") => {
            &after[shape::line_from(text, name.end).find('>')? + 1..]
        }
        None => return None,
    };
    let value = shape::value_at(text, text.len() - inner.trim_start_matches("<![CDATA[").len(), "<]")?;
    let is_closed = value.after.starts_with("</") || value.after.starts_with("]]>");
    let is_label = before.ends_with('"') && !is_password(value.text) && !is_token(value.text);
    (is_closed && !is_label && is_secret(name.class, &value, true)).then_some(value.span)
}

/// The name in one field and the value in the next: `name: DB_PASSWORD` then `value: …`, `key="Password" value="…"`, and a
/// Terraform variable's `default`.
fn in_value_field(text: &str, name: &Name) -> Option<Range<usize>> {
    const BLOCK: usize = 200;
    let after = &text[name.end..text.floor_char_boundary(name.end + BLOCK)];
    let field = match after.strip_prefix("\" {") {
        Some(block) => &block[block.split('}').next()?.find("default")?..],
        None => after.trim_start_matches([' ', '\n', '\r', '\t', '"', '\'', ',', ':']),
    };
    let rest = ["value", "Value", "default", "Default", "ParameterValue"]
        .iter()
        .find_map(|word| field.strip_prefix(word))?;
    let rest = rest.trim_start_matches([' ', '"']).strip_prefix([':', '='])?;
    let value = shape::value_at(text, name.end + after.len() - rest.len(), ",")?;
    let is_secret = match is_constant(name.text) {
        true => is_secret(name.class, &value, true),
        false => {
            name.class != Class::Doubtful
                && is_secret(name.class, &value, true)
                && (is_password(value.text) || is_token(value.text))
        }
    };
    (is_secret && !name.is_spelled_by(value.text)).then_some(value.span)
}
