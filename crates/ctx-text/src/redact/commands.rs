//! Secrets that follow a flag or a word, with no `=` or `:` between.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Spans;
use super::assigned::{Class, class_of, is_secret};
use super::shape::{self, is_mixed, is_stand_in, looks_random, value_at};

/// Flags that take a password only in these programs.
#[rustfmt::skip]
const PASSWORD_FLAGS: &[(&str, &[&str])] = &[
    ("-p ", &["sshpass", " login", "mongo"]),
    ("-P ", &["sqlcmd", "mosquitto"]),
    ("-a ", &["redis-cli"]),
    ("-p", &["mysql", "mariadb"]),
];
const USER_FLAGS: &[&str] = &["-u ", "--user ", "--user=", "--proxy-user "];

type Check = fn(&str, Range<usize>) -> Option<Range<usize>>;

const ANCHORS: [(&str, Check); 8] = [
    (" -", |text, anchor| after_flag(text, anchor.start + 1)),
    (" is ", |text, anchor| after_is(text, anchor.start)),
    ("assword", after_password),
    ("ASSWORD", after_password),
    ("IDENTIFIED BY", after_password),
    ("identified by", after_password),
    ("密码", after_password),
    (":5432:", in_pgpass),
];

pub fn find(text: &str, spans: &mut Spans) {
    static FINDERS: LazyLock<[Finder; ANCHORS.len()]> =
        LazyLock::new(|| ANCHORS.map(|(anchor, _)| Finder::new(anchor)));
    for (finder, (anchor, check)) in FINDERS.iter().zip(ANCHORS) {
        spans.extend(finder.find_iter(text.as_bytes()).filter_map(|at| check(text, at..at + anchor.len())));
    }
}

fn after_flag(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    if let Some(flag) = USER_FLAGS.iter().find(|flag| rest.starts_with(**flag)) {
        let value = value_at(text, start + flag.len(), "")?;
        let (_, password) = value.text.split_once(':')?;
        let is_web =
            ["curl", "http", "wget"].iter().any(|program| shape::line_before(text, start).contains(program));
        return ((is_web || is_mixed(password)) && !is_stand_in(password))
            .then(|| value.span.end - password.len()..value.span.end);
    }
    if rest.starts_with("--") {
        let length = rest
            .bytes()
            .take(64)
            .take_while(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte))
            .count();
        let class = class_of(&rest[..length])
            .filter(|_| rest[length..].starts_with(' ') && !rest.starts_with("--no-"))?;
        let value = value_at(text, start + length, ";")?;
        // In prose, a flag is followed by words such as "flag" or "to".
        let is_argument = value.after.trim().is_empty() || value.after.starts_with(" -");
        return (!value.text.starts_with('-')
            && is_secret(class, &value, is_argument && value.text.len() >= 6))
        .then_some(value.span);
    }
    let takes_password = |(flag, programs): &&(&str, &[&str])| {
        let command = || shape::line_before(text, start).rsplit(['|', ';', '&']).next().unwrap_or_default();
        rest.starts_with(flag) && programs.iter().any(|program| command().contains(program))
    };
    let (flag, _) = PASSWORD_FLAGS.iter().find(takes_password)?;
    let value =
        value_at(text, start + flag.len(), ";").filter(|_| !rest[flag.len()..].starts_with([' ', '-']))?;
    let is_port = value.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b':') && flag.ends_with(' ');
    (!is_port && is_secret(Class::Password, &value, true)).then_some(value.span)
}

/// SQL, `.netrc`, and people's own words.
fn after_password(text: &str, Range { end, .. }: Range<usize>) -> Option<Range<usize>> {
    let rest = &text[end..];
    let glue = [" to ", " ", "是", "为", "：", ":"].into_iter().find(|glue| rest.starts_with(glue))?;
    let value = value_at(text, end + glue.len(), "<,;")?;
    let is_telling = match glue {
        ":" if text[..end].ends_with(|c: char| c.is_ascii()) => false,
        " " if text[..end].ends_with(['Y', 'y']) => rest[1..].starts_with(['\'', '"']),
        " " if value.is_quoted => text[..end].ends_with('D') || is_mixed(value.text),
        " " if rest[1..].starts_with(['*', '[', '&']) => false,
        " " if shape::line_before(text, end).contains("machine ") => {
            shape::line_before(text, end).contains(" login ")
        }
        _ => is_mixed(value.text) && value.text.len() >= 6 && !value.text.contains(['=', '(']),
    };
    (is_telling && is_secret(Class::Password, &value, true)).then_some(value.span)
}

/// A line of `.pgpass`: `host:port:database:user:password`.
fn in_pgpass(text: &str, Range { end, .. }: Range<usize>) -> Option<Range<usize>> {
    let line = shape::line_from(text, end).split([' ', '"', '\'']).next()?;
    let password = line.splitn(3, ':').nth(2).filter(|password| !password.contains(':'))?;
    (password.len() >= 5 && !is_stand_in(password))
        .then(|| end + line.len() - password.len()..end + line.len())
}

/// "the password is …", "my API key is …".
fn after_is(text: &str, at: usize) -> Option<Range<usize>> {
    let length = text.as_bytes()[..at]
        .iter()
        .rev()
        .take(64)
        .take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_')
        .count();
    let name = &text[at - length..at];
    let class = class_of(name)?;
    let value = value_at(text, at + " is ".len(), ",;")?;
    let word = value.text.trim_end_matches(['.', ')']);
    let is_telling = match class {
        Class::Password => word.len() >= 6 && is_mixed(word) && !word.contains(' '),
        Class::Token => looks_random(word),
        _ => looks_random(word) && shape::line_before(text, at - length).to_lowercase().ends_with("api "),
    };
    (is_telling && is_secret(Class::Password, &value, true))
        .then(|| value.span.start..value.span.start + word.len())
}
