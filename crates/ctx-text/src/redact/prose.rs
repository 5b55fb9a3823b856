//! Secrets among the words around a cue: in sentences, and in commands and settings that have no `=`.

use std::ops::Range;

use super::cues::Class;
use super::name::{Name, is_break, names_a_secret, words};
use super::shape::{self, is_password, is_phrase, is_stand_in, is_strong_password, is_token};
use super::{SECRET, Spans};
use crate::words::is_one_of;

/// A secret is at most this many words after its cue.
const REACH: usize = 14;
/// And at most this many before it.
const REACH_BACK: usize = 5;
/// A command or a statement is read for this many bytes after its cue.
const STATEMENT: usize = 256;
/// Words that lead up to a value.
const LINKS: &str = "is|was|to|be|now|it's|its|s|still|just|use|try";
/// Words after which a long random value is an identifier.
const IDENTIFIERS: &str = "commit|on|sha|hash|id|uuid|checksum|digest|fingerprint|revision|rev|request|trace|session|version|in|at|by|public";
const OPENERS: [char; 9] = ['"', '\'', '`', '(', '*', '«', ':', '=', '\\'];
const CLOSERS: [char; 12] = ['"', '\'', '`', ')', '*', '»', ',', '.', ';', ':', '?', '\\'];

/// A word without the quotes and punctuation around it.
struct Piece<'a> {
    text: &'a str,
    start: usize,
    /// With them.
    raw: &'a str,
    /// Whether it follows a dash, an arrow or a script without spaces.
    follows_break: bool,
}

impl Piece<'_> {
    fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The second half of `user:password` or `user/password`.
    fn after_user(&self) -> Option<Range<usize>> {
        let (user, password) =
            self.text.split_once([':', '/']).filter(|_| !is_token(self.text) || self.text.contains(':'))?;
        let is_user = !user.is_empty()
            && !password.starts_with('@')
            && user.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c));
        (is_user && is_strong_password(password)).then(|| self.span().end - password.len()..self.span().end)
    }

    fn strong_password(&self) -> Option<Range<usize>> {
        self.after_user().or_else(|| is_strong_password(self.text).then(|| self.span()))
    }

    fn is_code(&self) -> bool {
        self.text.contains(['{', '}', '(', '=', '[', '<', '"', '\\'])
            || self.raw.ends_with(';')
            || self.text.contains("::")
    }
}

fn pieces(text: &str, range: Range<usize>) -> impl DoubleEndedIterator<Item = Piece<'_>> {
    text[range].split(|c: char| c.is_whitespace() || is_break(c)).filter(|raw| !raw.is_empty()).map(
        move |raw| {
            let at = raw.as_ptr().addr() - text.as_ptr().addr();
            let opened = raw.trim_start_matches(OPENERS);
            let follows_break = text[..at].trim_end_matches(' ').ends_with(is_break);
            Piece {
                text: opened.trim_end_matches(CLOSERS),
                start: at + raw.len() - opened.len(),
                raw,
                follows_break,
            }
        },
    )
}

/// "the password for the staging db is …", `ENV API_TOKEN …`, `| password | … |`.
pub fn after(text: &str, name: &Name) -> Option<Range<usize>> {
    let line = shape::line_from(text, name.end);
    // A name that ends a string or opens a call starts no sentence.
    if line.starts_with(|c: char| c.is_ascii_punctuation() && !":,?!*'`)/".contains(c))
        || line.starts_with("::")
    {
        return None;
    }
    let is_word = !name.is_compound();
    let is_statement = line.trim_end().ends_with(['{', ','])
        && (!is_word || line.starts_with([',', ':']) || line.contains(')'));
    let is_argument = line.starts_with(',') && line.trim_end().ends_with(';');
    let is_variable = name.text.contains(|c: char| c.is_ascii_digit()) && !shape::is_constant(name.text);
    if is_statement
        || is_argument
        || is_variable
        || (!is_word && line.starts_with([',', ')']))
        || (line.starts_with('/') && (!is_word || name.text.len() <= "pwd".len()))
    {
        return None;
    }
    let is_verb = is_word && name.class == Class::Likely && name.text.eq_ignore_ascii_case("pass");
    let (mut is_led, mut previous) = (!line.starts_with([',', '/']), "");
    for (count, piece) in pieces(text, name.end..name.end + line.len()).enumerate() {
        if count > if is_verb { 1 } else { REACH } || piece.raw.contains(SECRET) {
            return None;
        }
        is_led |= piece.follows_break || name.is_foreign;
        if let Some(span) = judge(text, name, &piece, previous, is_led) {
            return (!name.is_spelled_by(piece.text)).then_some(span);
        }
        let is_sign = is_one_of(piece.raw, ":|=|-|->|=>|--|/") || piece.raw == "|" || piece.text.is_empty();
        if piece.is_code() && !is_sign || piece.text.len() > shape::VALUE_LIMIT / 16 {
            return None;
        }
        is_led = is_sign || piece.raw.ends_with(':') || is_one_of(piece.text, LINKS);
        previous = piece.text;
    }
    on_next_line(text, name, name.end + line.len())
}

fn judge(text: &str, name: &Name, piece: &Piece, previous: &str, is_led: bool) -> Option<Range<usize>> {
    let value = piece.text;
    if value.len() < 4 {
        return None;
    }
    let is_random =
        is_token(value) && !words(previous).last().is_some_and(|word| is_one_of(word, IDENTIFIERS));
    let is_secret = match name.class {
        Class::Password if is_led => {
            let quoted = if text[..piece.start].ends_with(['"', '\'']) {
                shape::value_at(text, piece.start - 1, "")
            } else {
                None
            };
            let is_told = is_one_of(previous, "is|was|to") || (name.is_foreign && !previous.is_empty());
            if let Some(quoted) = quoted.filter(|quoted| quoted.is_quoted && !is_stand_in(quoted.text))
                && (is_told || is_password(quoted.text))
                && quoted.text.chars().all(|c| c.is_ascii_graphic() || c == ' ')
                && !quoted.text.starts_with(' ')
            {
                return Some(quoted.span);
            }
            let is_number = is_told && value.len() >= 6 && value.bytes().all(|byte| byte.is_ascii_digit());
            if let Some(span) = piece.after_user().or_else(|| in_groups(text, piece.start)) {
                return Some(span);
            }
            // `OrangeTigerLamp`, or longer than any word that describes a password.
            let is_run_together = previous == "is"
                && value.bytes().all(|byte| byte.is_ascii_alphabetic())
                && (value.len() >= 17
                    || (words(value).count() >= 3 && value.starts_with(char::is_uppercase)))
                && !names_a_secret(value);
            is_random
                || is_number
                || is_run_together
                || (is_password(value)
                    && (is_told
                        || name.is_foreign
                        || !value.contains('_')
                        || shape::is_numbered(value)
                        || is_strong_password(value)))
                || ((is_told || previous.is_empty()) && is_phrase(value))
        }
        Class::Likely if name.is_compound() => previous.is_empty() && is_strong_password(value),
        Class::Likely
            if is_led && shape::is_numbered(value) && (previous == "is" || !value.contains('_')) =>
        {
            true
        }
        Class::Password | Class::Likely if !is_random => return piece.strong_password(),
        Class::Token if name.text.to_ascii_lowercase().starts_with("cred") && !is_random => {
            return piece.strong_password();
        }
        Class::Password | Class::Likely | Class::Token => is_random,
        // A bare "key" or "signature" before digits is most often a test vector.
        Class::Doubtful => is_random && is_personal(text, name),
        Class::Pin => {
            is_led
                && (name.text.contains(['I', 'T', 'V']) || previous == "is")
                && value.len() <= 8
                && value.bytes().all(|byte| byte.is_ascii_digit())
        }
        Class::Mnemonic => {
            return word_list(text, piece.start).filter(|_| is_led && !is_one_of(value, LINKS));
        }
        Class::Cookie => is_random && is_led,
    };
    is_secret.then(|| piece.span())
}

/// Whether the key is somebody's: `MAPS_KEY`, "my key", "the Mailgun key".
fn is_personal(text: &str, name: &Name) -> bool {
    let before = shape::line_before(text, name.start).trim_start();
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let is_key = ["key", "pat", "jwt"].iter().any(|word| name.text.to_ascii_lowercase().contains(word));
    is_key
        && (shape::is_constant(name.text) && name.is_compound()
            || (before.starts_with(char::is_alphabetic)
                && before.ends_with(' ')
                && !before.contains(['=', '(', '{'])
                && !is_one_of(previous, "public|host|cache|primary|foreign|idempotency|gpg|pgp|let|const")))
}

/// An app password: `abcd efgh ijkl mnop`.
fn in_groups(text: &str, start: usize) -> Option<Range<usize>> {
    const LENGTH: usize = 19;
    let groups = text.get(start..start + LENGTH)?;
    let is_group = |group: &str| group.len() == 4 && group.bytes().all(|byte| byte.is_ascii_lowercase());
    let vowels = groups.matches(['a', 'e', 'i', 'o', 'u']).count();
    let rest = shape::line_from(text, start + LENGTH);
    (groups.split(' ').all(is_group)
        && !rest.starts_with(char::is_alphabetic)
        && (vowels <= 4 || rest.is_empty()))
    .then_some(start..start + LENGTH)
}

/// Twelve or more short words with none of the little ones that a sentence has.
pub fn word_list(text: &str, start: usize) -> Option<Range<usize>> {
    let is_listed = |word: &&str| {
        (3..=8).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_lowercase())
            && !is_one_of(word, "the|and")
    };
    let line = shape::line_from(text, start).split(['"', '\'', '`', '.', ',']).next()?;
    let words = Vec::from_iter(line.split(' ').take_while(is_listed));
    (words.len() >= 12).then(|| start..start + words.join(" ").len())
}

/// A value alone on the line after its cue, or in a code fence there.
fn on_next_line(text: &str, name: &Name, end: usize) -> Option<Range<usize>> {
    if !text[end..].starts_with(['\n', '\r']) {
        return None;
    }
    let below = &text[end..text.floor_char_boundary(end + shape::VALUE_LIMIT)];
    let line =
        below.lines().take(4).map(str::trim).find(|line| !line.is_empty() && !line.starts_with("```"))?;
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    let is_announced = text[..end].trim_end_matches([' ', '|', '>', '-']).ends_with([':', '：', '?']);
    if name.class == Class::Mnemonic {
        return word_list(text, start);
    }
    let piece = pieces(text, start..start + line.len())
        .next()
        .filter(|piece| piece.raw == line && !line.contains(',') && !line.ends_with([':', ';']))?;
    let is_secret = match name.class {
        Class::Password => {
            is_token(piece.text)
                || is_strong_password(piece.text)
                || (is_announced && is_password(piece.text))
        }
        Class::Token => is_token(piece.text),
        Class::Doubtful => is_token(piece.text) && is_announced && is_personal(text, name),
        _ => false,
    };
    is_secret.then(|| piece.span())
}

/// "use … as the password", "… is my token".
pub fn before(text: &str, name: &Name) -> Option<Range<usize>> {
    let line = shape::line_before(text, name.start);
    let mut earlier = pieces(text, name.start - line.len()..name.start).rev().take(REACH_BACK + 1);
    earlier.find(|piece| is_one_of(piece.raw, "as|is|for|als|como|comme|<-|<--"))?;
    let piece = earlier.next()?;
    match name.class {
        Class::Password => piece.strong_password().or_else(|| is_token(piece.text).then(|| piece.span())),
        Class::Token | Class::Doubtful => (is_token(piece.text)
            && (name.class == Class::Token || is_personal(text, name)))
        .then(|| piece.span()),
        _ => None,
    }
}

/// `echo … | docker login --password-stdin`, `smtp.login("me", "…")`, "log in as admin / …".
pub fn on_login_line(text: &str, at: usize, spans: &mut Spans) {
    let (before, after) = (shape::line_before(text, at), shape::line_from(text, at));
    let after = &after[..after.floor_char_boundary(STATEMENT)];
    if after.starts_with(['@', '/', '.', '-', '_']) {
        return;
    }
    let is_call = before.ends_with(['(', '=']) || after.starts_with('(');
    if is_call {
        // The first is the user or the host.
        let is_secret = |(place, span): &(usize, Range<usize>)| {
            is_strong_password(&text[span.clone()]) || (*place > 0 && shape::is_numbered(&text[span.clone()]))
        };
        spans.extend(strings(after, at).enumerate().filter(is_secret).map(|(_, span)| span));
        return;
    }
    // What is piped in is the secret, whatever it looks like.
    let echoed = ["echo -n ", "echo ", "printf '%s' ", "printf "]
        .iter()
        .find_map(|echo| Some(before.find(echo)? + echo.len()));
    let piped =
        echoed.and_then(|start| shape::value_at(text, at - before.len() + start, "|")).filter(|value| {
            value.after.trim_start_matches(['"', '\'', ' ']).starts_with('|') && value.span.end < at
        });
    spans.extend(piped.and_then(|value| {
        let password = value.text.split_once(':').map_or(value.text, |(_, password)| password);
        (password.len() >= 4 && !is_stand_in(password) && !password.contains(' '))
            .then(|| value.span.end - password.len()..value.span.end)
    }));
    let is_command = !before.to_ascii_lowercase().trim_end_matches("to").ends_with(['n']);
    let words = pieces(text, at..at + after.len())
        .take(REACH)
        .filter(|piece| at + after.len() > piece.span().end || after.len() < STATEMENT - 4);
    let mut previous = if before.ends_with("/ ") { "/" } else { "" };
    for piece in
        words.take_while(|piece| !piece.is_code() || piece.raw == "<<<" || is_strong_password(piece.text))
    {
        let is_secret = ((is_command && !previous.ends_with(':') || previous.is_empty())
            && is_token(piece.text))
            || (previous == "/" && is_password(piece.text));
        spans.extend(piece.strong_password().or_else(|| is_secret.then(|| piece.span())));
        previous = piece.raw;
    }
}

/// `INSERT INTO users (name, password) VALUES ('ann', '…')`, `get("#password").type("…")`.
pub fn in_later_string(text: &str, name: &Name) -> Option<Range<usize>> {
    let line = shape::line_from(text, name.end);
    let line = &line[..line.floor_char_boundary(STATEMENT)];
    let opening = line.find('(').filter(|_| name.class == Class::Password && !line.starts_with("()"))?;
    strings(&line[opening..], name.end + opening).find(|span| is_strong_password(&text[span.clone()]))
}

/// The insides of the quoted strings in a line that starts at `start`.
fn strings(line: &str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let mut quotes = line.match_indices(['"', '\'']).map(move |(at, _)| start + at);
    std::iter::from_fn(move || Some(quotes.next()? + 1..quotes.next()?))
}
