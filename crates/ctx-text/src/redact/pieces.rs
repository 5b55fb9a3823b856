//! The words of a sentence or a command.

use std::ops::Range;

use super::name::is_break;
use super::shape::{self, is_strong_password, is_token};

const OPENERS: [char; 9] = ['"', '\'', '`', '(', '*', '«', ':', '=', '\\'];
const CLOSERS: [char; 12] = ['"', '\'', '`', ')', '*', '»', ',', '.', ';', ':', '?', '\\'];

/// A word without the quotes and punctuation around it.
pub struct Piece<'a> {
    pub text: &'a str,
    pub start: usize,
    /// With them.
    pub raw: &'a str,
    /// Whether it follows a dash, an arrow or a script without spaces.
    pub follows_break: bool,
}

impl Piece<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The second half of `user:password` or `user/password`.
    pub fn after_user(&self) -> Option<Range<usize>> {
        let (user, password) = self.text.split_once([':', '/'])?;
        if is_token(self.text) && !self.text.contains(':') {
            return None;
        }
        let is_user = !user.is_empty()
            && !password.starts_with('@')
            && user.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c));
        (is_user && is_strong_password(password)).then(|| self.span().end - password.len()..self.span().end)
    }

    pub fn strong_password(&self) -> Option<Range<usize>> {
        self.after_user().or_else(|| is_strong_password(self.text).then(|| self.span()))
    }

    pub fn is_code(&self) -> bool {
        self.text.contains(['{', '}', '(', '=', '[', '<', '"', '\\'])
            || self.raw.ends_with(';')
            || self.text.contains("::")
    }
}

pub fn pieces(text: &str, range: Range<usize>) -> impl DoubleEndedIterator<Item = Piece<'_>> {
    text[range].split(|c: char| c.is_whitespace() || is_break(c)).filter(|raw| !raw.is_empty()).map(
        move |raw| {
            let at = shape::offset(text, raw);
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
