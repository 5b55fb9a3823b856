//! Values that are secret by their name: in env files, JSON, YAML, code, headers and URLs.

use std::ops::Range;

use super::cues::Class;
use super::name::Name;
use super::shape::{
    self, Value, is_constant, is_mixed, is_password, is_phrase, is_stand_in, is_strong_password, is_token,
    looks_random,
};
use crate::words::is_one_of;

const SCHEMES: &str = "bearer|basic|token|bot|apikey|api-key|key|digest|negotiate|ssws|oauth|splunk";

pub fn find(text: &str, name: &Name) -> Option<Range<usize>> {
    let at = name.next_sign(text);
    let found = match text.as_bytes()[at..] {
        [b':' | b'=', ..] => assigned(text, name, at),
        [b'?', b'=', ..] => assigned(text, name, at + 1),
        _ => None,
    };
    found.or_else(|| after_type(text, name, at))
}

/// `API_KEY: &'static str = …`, `var password string = …`.
fn after_type(text: &str, name: &Name, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].trim_start_matches([':', ' ', '&']).trim_start_matches("'static ");
    let rest = ["string", "String", "str", "SecretStr", "[]"]
        .iter()
        .find_map(|kind| rest.strip_prefix(kind))?
        .trim_start_matches(' ');
    rest.starts_with('=').then(|| assigned(text, name, text.len() - rest.len()))?
}

/// The secret after the `:` or `=` at `at`.
fn assigned(text: &str, whole: &Name, at: usize) -> Option<Range<usize>> {
    let (before, name, class) = (&text[..whole.start], whole.text, whole.class);
    // `${DB_PASSWORD:-…}`.
    if before.ends_with("${") && text[at..].starts_with(':') {
        let value = shape::value_at(text, at + 1 + usize::from(text[at + 1..].starts_with(['-', '='])), "}")?;
        return (value.after.starts_with('}')
            && !value.text.starts_with(['?', '+'])
            && is_secret(class, &value, true))
        .then_some(value.span);
    }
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
    if class == Class::Mnemonic {
        return super::prose::word_list(text, shape::value_at(text, start, "")?.span.start);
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
    // A password may hold the signs that end other values.
    if class == Class::Password && !in_query && !before.ends_with(';') && !value.is_quoted {
        value = shape::value_at(text, start, "")
            .filter(|longer| {
                !longer.text.ends_with([',', ';'])
                    && !longer.text.contains('=')
                    && is_strong_password(longer.text)
            })
            .unwrap_or(value);
    }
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
    // `def f(token=tok2):`.
    let is_argument = sign == "="
        && !value.is_quoted
        && !is_setting
        && shape::line_before(text, whole.start).contains('(')
        && before.trim_end_matches(' ').ends_with(['(', ',']);
    if is_argument {
        let argument = value.text.split(')').next()?;
        return (is_strong_password(argument) && class == Class::Password
            || is_token(argument) && class != Class::Doubtful)
            .then(|| value.span.start..value.span.start + argument.len());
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
    let is_plausible = match class {
        Class::Doubtful => {
            is_setting
                || (is_constant(name) && name.contains('_'))
                || (name.to_ascii_lowercase().ends_with("key")
                    && (whole.is_compound() || is_alone || shape::has_both_cases(value.text))
                    && is_token(value.text))
        }
        Class::Pin => is_setting,
        _ => true,
    };
    // `Maple.Falcon.Tiger` could be a path of fields, but not in a setting.
    let is_words = (is_literal || (sign == ":" && is_alone)) && is_phrase(value.text);
    let is_chosen = matches!(class, Class::Password | Class::Likely)
        && (is_words
            || (is_tight
                && whole.is_compound()
                && shape::has_both_cases(value.text)
                && is_password(value.text))
            || (is_alone && (shape::is_numbered(value.text) || is_strong_password(value.text))));
    // Any long word on a line of an env file counts, unless the name only starts with the cue, as `PASSWORD_RESET` does.
    let is_env_word = (class == Class::Password
        || (class == Class::Likely && !name.starts_with("PASS") && !name.starts_with("SECRET")))
        && is_tight
        && is_constant(name)
        && before.trim_end_matches("export ").chars().next_back().is_none_or(|c| c == '\n')
        && value.text.chars().all(|c| c.is_alphabetic() || c == '.')
        && value.text.len() >= 8
        && !is_stand_in(value.text);
    (is_plausible
        && !whole.is_spelled_by(value.text)
        && (is_chosen || is_env_word || is_secret(class, &value, is_literal)))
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
        Class::Pin => text.len() <= 8 && text.bytes().all(|byte| byte.is_ascii_digit()),
        Class::Likely => {
            is_strong_password(text)
                || is_token(text)
                || shape::is_numbered(text)
                || (is_literal && is_password(text) && !text.contains(['_', '-']))
        }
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
            // `refresh-1` is a counter.
            let is_counter = text.split_once('-').is_some_and(|(_, number)| number.parse::<u8>().is_ok());
            !text.contains(' ')
                && !text.contains("::")
                && !is_counter
                && text.is_ascii()
                && is_mixed(text)
                && text.len() >= if is_literal { 8 } else { 12 }
        }
        Class::Doubtful => is_token(text),
        Class::Cookie | Class::Mnemonic => false,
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
    let is_applied = !(is_literal && is_mixed(text) && text.ends_with(char::is_alphanumeric))
        && ["(", "[", "<", "::", "!(", "![", "->", "{"].iter().any(|start| rest.starts_with(start));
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

pub fn cookies(text: &str, start: usize) -> Option<Range<usize>> {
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
