//! Secrets among the words around a cue: in sentences, and in commands and settings that have no `=`.

use std::ops::Range;

use super::SECRET;
use super::cues::Class;
use super::name::{Name, names_a_secret, words};
use super::pieces::{Piece, pieces};
use super::plain;
use super::shape::{self, is_password, is_phrase, is_stand_in, is_strong_password, is_token};
use crate::words::is_one_of;

/// A secret is at most this many words after its cue.
const REACH: usize = 14;
/// And at most this many before it.
const REACH_BACK: usize = 5;
/// A longer word is data, and ends the sentence.
const LONGEST_WORD: usize = 256;
/// After one of these, "the password …" is still about the password and not, say, about its label.
const PREPOSITIONS: &str = "for|of|on|in|at|has|should|will";
/// Words that lead up to a value.
const LINKS: &str = "is|was|to|be|now|it's|its|s|still|just|use|try";
/// Words after which a long random value is an identifier.
const IDENTIFIERS: &str = "commit|on|sha|hash|id|uuid|checksum|digest|fingerprint|revision|rev|request|trace|session|version|in|at|by|public";

/// How plainly the words before a value lead up to it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Lead {
    None,
    /// It comes right after the cue, a sign or a link.
    Pointed,
    /// The sentence says that it is the secret.
    Told,
}

/// "the password for the staging db is …", `configure set secret_key …`, `| password | … |`.
pub fn after(text: &str, name: &Name) -> Option<Range<usize>> {
    let line = shape::line_from(text, name.end);
    if !starts_a_sentence(name, line) {
        return None;
    }
    let reach = if name.text.eq_ignore_ascii_case("pass") { 1 } else { REACH };
    let (mut is_pointed, mut is_subject, mut previous) = (!line.starts_with([',', '/']), true, "");
    for (count, piece) in pieces(text, name.end..name.end + line.len()).enumerate() {
        if count > reach || piece.raw.contains(SECRET) {
            return None;
        }
        let lead = if (is_subject && is_one_of(previous, "is|was|to")) || (name.is_foreign && count == 1) {
            Lead::Told
        } else if is_pointed || piece.follows_break || name.is_foreign {
            Lead::Pointed
        } else {
            Lead::None
        };
        if let Some(span) = judge(text, name, &piece, previous, lead) {
            return (!name.is_spelled_by(piece.text)).then_some(span);
        }
        let is_sign = piece.text.is_empty() || matches!(piece.raw, "-" | "->" | "=>" | "--" | "/" | "|");
        if (piece.is_code() && !is_sign) || piece.text.len() > LONGEST_WORD {
            return None;
        }
        is_pointed = is_sign || piece.raw.ends_with(':') || is_one_of(piece.text, LINKS);
        is_subject &= count > 0 || is_pointed || is_one_of(piece.text, PREPOSITIONS);
        previous = piece.text;
    }
    on_next_line(text, name, name.end + line.len())
}

/// Not if the name ends a string, opens a call, or is a parameter, an argument or a folder.
fn starts_a_sentence(name: &Name, line: &str) -> bool {
    let is_compound = name.is_compound();
    let is_applied = line.starts_with(|c: char| c.is_ascii_punctuation() && !":,?!*'`)/".contains(c))
        || line.starts_with("::");
    let is_parameter = line.trim_end().ends_with(['{', ','])
        && (is_compound || line.starts_with([',', ':']) || line.contains(')'));
    let is_argument = (line.starts_with(',') && line.trim_end().ends_with(';'))
        || (is_compound && line.starts_with([',', ')']));
    let is_variable = name.text.contains(|c: char| c.is_ascii_digit()) && !shape::is_constant(name.text);
    let is_folder = line.starts_with('/') && (is_compound || name.text.len() <= "pwd".len());
    !(is_applied || is_parameter || is_argument || is_variable || is_folder)
}

/// A password that the sentence leads up to.
fn led_password(text: &str, name: &Name, piece: &Piece, previous: &str, lead: Lead) -> Option<Range<usize>> {
    /// Longer than any word that describes a password.
    const RUN_TOGETHER: usize = 17;
    let (value, is_told) = (piece.text, lead == Lead::Told);
    if text[..piece.start].ends_with(['"', '\''])
        && let Some(quoted) = shape::value_at(text, piece.start - 1, "")
        && (is_password(quoted.text)
            || (is_told && !is_stand_in(quoted.text) && !quoted.text.contains(char::is_uppercase)))
    {
        return Some(quoted.span);
    }
    let is_number = value.len() >= 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_run_together = previous == "is"
        && value.bytes().all(|byte| byte.is_ascii_alphabetic())
        && (value.len() >= RUN_TOGETHER
            || (words(value).count() >= 3 && value.starts_with(char::is_uppercase)))
        && !names_a_secret(value);
    let could_be_variable =
        !name.is_foreign && value.contains('_') && !shape::is_numbered(value) && !is_strong_password(value);
    let is_secret = (is_told && (is_number || is_run_together))
        || (is_password(value) && (is_told || !could_be_variable))
        || ((is_told || previous.is_empty()) && is_phrase(value))
        || ((is_told || previous.is_empty()) && plain::is_told(text, name, piece, previous));
    piece.after_user().or_else(|| in_groups(text, piece.start)).or_else(|| is_secret.then(|| piece.span()))
}

fn judge(text: &str, name: &Name, piece: &Piece, previous: &str, lead: Lead) -> Option<Range<usize>> {
    let (value, is_led) = (piece.text, lead > Lead::None);
    if value.len() < 4 {
        return None;
    }
    let is_random =
        is_token(value) && !words(previous).last().is_some_and(|word| is_one_of(word, IDENTIFIERS));
    let is_secret = match name.class {
        Class::Likely if name.is_compound() => previous.is_empty() && is_strong_password(value),
        Class::Password | Class::Likely | Class::Token if is_random => true,
        Class::Password if is_led => return led_password(text, name, piece, previous, lead),
        Class::Likely if is_led && shape::is_numbered(value) => lead == Lead::Told || !value.contains('_'),
        Class::Password | Class::Likely => return piece.strong_password(),
        Class::Token if name.text.to_ascii_lowercase().starts_with("cred") => return piece.strong_password(),
        Class::Token => false,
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
    let start = shape::offset(text, line);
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
        Class::Password => piece.strong_password().or_else(|| {
            (is_token(piece.text) || plain::is_offered(text, name, &piece)).then(|| piece.span())
        }),
        Class::Token | Class::Doubtful => (is_token(piece.text)
            && (name.class == Class::Token || is_personal(text, name)))
        .then(|| piece.span()),
        _ => None,
    }
}
