//! Secrets that follow a flag or a word, with no `=` or `:` between.

use std::ops::Range;

use super::assigned::{cookies, is_secret};
use super::cues::Class;
use super::name::Name;
use super::shape::{self, is_constant, is_mixed, is_stand_in, is_strong_password, is_token, value_at};
use crate::words::is_one_of;

/// Flags that take any value as a password, but only in these programs.
#[rustfmt::skip]
const PASSWORD_FLAGS: &[(&str, &[&str])] = &[
    ("-p ", &["sshpass", " login", "mongo"]),
    ("-P ", &["sqlcmd", "mosquitto", "zip ", "ipmitool"]),
    ("-a ", &["redis-cli"]),
    ("-k ", &["openssl "]),
    ("-w ", &["ldap", "security add-"]),
    ("-p", &["mysql", "mariadb", "7z ", "rar "]),
];
/// Words that set the variable named after them.
const SETTERS: &str = "ENV|set|setx|setenv|-x|-gx|-Ux|define";

/// The value of the short flag, or of `--user`, that ends at `end`.
pub fn after_short_flag(text: &str, end: usize) -> Option<Range<usize>> {
    let start = text[..end - 1].rfind(' ')? + 1;
    let (flag, rest) = (&text[start..end], &text[start..]);
    let command = || shape::line_before(text, start).rsplit(['|', ';', '&']).next().unwrap_or_default();
    let value = value_at(text, end, ";").filter(|value| !value.text.starts_with('-'))?;
    let is_apart = text[end..].starts_with([' ', '\'', '"']) || flag.len() > 2;
    if flag.len() > 2 || flag.eq_ignore_ascii_case("-u") || (flag == "-a" && value.text.contains(':')) {
        let (user, password) = value.text.split_once([':', '%', ','])?;
        let is_web = ["curl", "http", "wget"].iter().any(|program| command().contains(program));
        if user.starts_with('+') {
            return None;
        }
        if password.is_empty() && is_token(user) {
            return Some(value.span.start..value.span.end - 1);
        }
        return ((is_apart && (is_web || is_mixed(password)) || is_strong_password(password))
            && !is_stand_in(password)
            && !password.starts_with("//"))
        .then(|| value.span.end - password.len()..value.span.end);
    }
    if flag == "-b" && is_apart && value.text.contains('=') {
        return cookies(text, end).map(|span| span.start..span.end.min(value.span.end));
    }
    let takes_password = PASSWORD_FLAGS.iter().any(|(known, programs)| {
        rest.starts_with(known)
            && !rest[known.len()..].starts_with(' ')
            && programs.iter().any(|program| command().contains(program))
    });
    let is_port = is_apart && value.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b':');
    let is_secret = match takes_password {
        true => !is_port && is_secret(Class::Password, &value, true),
        false => {
            is_apart
                && is_one_of(flag, "-p|-w|-k|-a")
                && is_strong_password(value.text)
                && value.text.contains(shape::SIGNS)
        }
    };
    is_secret.then_some(value.span)
}

/// `--password …`, `ENV API_TOKEN …`, `requirepass …`, `PASSWORD '…'`, and a line of `.netrc`.
pub fn after_name(text: &str, name: &Name) -> Option<Range<usize>> {
    if !text[name.end..].starts_with([' ', '\t']) || name.text.starts_with("--no-") {
        return None;
    }
    let value = value_at(text, name.end, ";").filter(|value| !value.text.starts_with(['-', '=', ':']))?;
    let before = shape::line_before(text, name.start);
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    // In prose, a flag is followed by words such as "flag" or "to".
    let is_last = value.after.trim_matches([' ', '"', '\'']).is_empty() || value.after.starts_with(" -");
    if name.class == Class::Cookie {
        let span = cookies(text, name.end)?;
        return name.text.starts_with('-').then(|| span.start..span.end.min(value.span.end));
    }
    let is_secret = if name.text.starts_with('-') {
        is_secret(name.class, &value, is_last && value.text.len() >= 6)
    } else {
        let is_set =
            is_last && is_one_of(previous, SETTERS) && (name.is_compound() || is_constant(name.text));
        let is_directive = is_last
            && previous.is_empty()
            && name.text.len() > "pass".len()
            && name.text.ends_with("pass")
            && !name.is_compound();
        let is_sql = name.text == "PASSWORD" && value.is_quoted;
        let is_netrc = name.text == "password" && before.contains("machine ") && before.contains(" login ");
        (is_set || is_directive || is_sql || is_netrc) && is_secret(name.class, &value, true)
    };
    (is_secret && !name.is_spelled_by(value.text)).then_some(value.span)
}

/// `IDENTIFIED BY '…'`.
pub fn in_sql(text: &str, end: usize) -> Option<Range<usize>> {
    let value = value_at(text, end, ";")?;
    let is_literal = text[end..].starts_with(['\'', '"']);
    (is_literal && is_secret(Class::Password, &value, true) || is_strong_password(value.text))
        .then_some(value.span)
}
