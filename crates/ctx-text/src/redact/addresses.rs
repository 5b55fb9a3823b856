//! Passwords in URLs and connection strings.

use std::ops::Range;

use super::shape::{self, is_stand_in, is_strong_password, looks_random};

/// The password in `scheme://user:password@host`, or a token that stands for the user.
pub fn in_url(text: &str, start: usize) -> Option<Range<usize>> {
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

/// `user:password@tcp(host)/db` or `user/password@host`, with no scheme. `end` is just after the `@`.
pub fn before_host(text: &str, end: usize) -> Option<Range<usize>> {
    let host = &text[end..];
    if !host.starts_with(|c: char| c.is_ascii_alphanumeric() || "(/".contains(c)) {
        return None;
    }
    let word = shape::line_before(text, end - 1).rsplit([' ', '\t', '"', '\'', '`', '(']).next()?;
    let word = word.split_once('=').filter(|(name, _)| !name.contains(':')).map_or(word, |(_, value)| value);
    let word = word.strip_prefix("jdbc:oracle:thin:").unwrap_or(word);
    let (user, password) = word.split_once([':', '/'])?;
    let is_user =
        !user.is_empty() && user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    let is_socket = ["tcp(", "unix(", "("].iter().any(|start| host.starts_with(start));
    let is_secret = match is_socket {
        true => !is_stand_in(password),
        false => {
            (is_strong_password(password)
                || (shape::is_numbered(password) && shape::has_both_cases(password)))
                && user != "mailto"
                && !password.starts_with('@')
        }
    };
    (is_user && is_secret && !password.starts_with("//")).then(|| end - 1 - password.len()..end - 1)
}

/// A line of `.pgpass`: `host:port:database:user:password`. `end` is just after the port.
pub fn in_pgpass(text: &str, end: usize) -> Option<Range<usize>> {
    let line = shape::line_from(text, end).split([' ', '"', '\'']).next()?;
    let password = line.splitn(3, ':').nth(2).filter(|password| !password.contains(':'))?;
    (password.len() >= 5 && !is_stand_in(password))
        .then(|| end + line.len() - password.len()..end + line.len())
}
