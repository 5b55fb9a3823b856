//! Making stored text fit to show.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

/// Without terminal escapes, control characters or invisible reordering marks. Keeps line feeds and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\x1b' && chars.next_if_eq(&'[').is_some() {
            while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
            chars.next_if(|c| ('@'..='~').contains(c));
        } else if !is_hidden(c) {
            kept.push(c);
        }
    }
    Cow::Owned(kept)
}

pub fn one_line(text: &str) -> String {
    let is_plain = text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte));
    if is_plain && !text.contains("  ") {
        return text.trim().to_owned();
    }
    let mut line = String::with_capacity(text.len());
    text.split_whitespace().for_each(|word| line.extend([word, " "]));
    line.pop();
    line
}

/// At most `limit` characters, cut at a word where one is near, with `…` for what is left out.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let end = text.char_indices().nth(limit.saturating_sub(1)).map_or(0, |(index, _)| index);
    let word_end =
        text[..end].rfind(char::is_whitespace).filter(|space| end - space < 20 && *space > end / 2);
    Cow::Owned(format!("{}…", text[..word_end.unwrap_or(end)].trim_end()))
}

/// About `limit` characters from the start and the end of the text.
pub fn clip_middle(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let tail = text.char_indices().nth_back(limit / 3).map_or(0, |(index, _)| index);
    let word_start = text[tail..].find(char::is_whitespace).filter(|space| *space < 20).unwrap_or(0);
    Cow::Owned(format!("{} {}", clip(text, limit - limit / 3), text[tail + word_start..].trim_start()))
}

/// One printable line of at most `limit` characters.
pub fn summary(text: &str, limit: usize) -> String {
    let head = &text[..text.floor_char_boundary(limit.saturating_mul(16))];
    clip(&one_line(&printable(head)), limit).into_owned()
}

/// The tags that text inside a wrapper must not seem to open or close.
pub struct Wrapper {
    /// Whole names. As the type in `Vec<File>`, one is code and stays.
    pub tags: &'static [&'static str],
    /// The starts of names.
    pub starts: &'static [&'static str],
    /// What stands in for `<`.
    pub bracket: &'static str,
}

impl Wrapper {
    pub fn defuse<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let is_reserved = |at: &usize| {
            let rest = text[at + 1..].trim_start_matches(|c: char| c == '/' || c.is_whitespace());
            let lead = &text[at + 1..text.len() - rest.len()];
            let name = rest.split(|c| !is_name(c)).next().unwrap_or_default();
            let lower = name.to_lowercase();
            let is_type =
                name.chars().all(char::is_alphabetic) && (name != lower || text[..*at].ends_with(is_name));
            let is_tag = lead.contains('/') || (lead.is_empty() && !is_type);
            (is_tag && self.tags.contains(&lower.as_str()))
                || self.starts.iter().any(|start| lower.starts_with(start))
        };
        let (mut safe, mut from) = (String::new(), 0);
        for at in memchr::memchr_iter(b'<', text.as_bytes()).filter(is_reserved) {
            safe.extend([&text[from..at], self.bracket]);
            from = at + 1;
        }
        if from == 0 { text.into() } else { (safe + &text[from..]).into() }
    }
}

/// Wraps recalled text in `<ctx-NAME>` for a model. The text cannot close the tag or open one that the agent trusts.
pub fn framed(name: &str, body: &str) -> String {
    let safe = Wrapper { tags: &[], starts: &["ctx-", "system", "hook_context"], bracket: "‹" }
        .defuse(&printable(body))
        .into_owned();
    format!("<ctx-{name}>\n{}\n</ctx-{name}>", safe.trim_end())
}

/// Lower-case words joined by hyphens, for a file name.
pub fn slug(text: &str, limit: usize) -> String {
    let mut slug = String::new();
    for (_, word) in crate::words::runs(text, &[]) {
        if !slug.is_empty() && slug.len() + word.len() >= limit {
            break;
        }
        slug.push_str(&word[..word.floor_char_boundary(limit)].to_lowercase());
        slug.push('-');
    }
    slug.pop();
    slug
}

/// "3 days ago".
pub fn ago(then: DateTime<Utc>, now: DateTime<Utc>) -> String {
    match (now - then).num_minutes() {
        ..1 => "just now".to_owned(),
        minutes @ ..60 => format!("{} ago", count(minutes as usize, "minute")),
        minutes @ ..1440 => format!("{} ago", count(minutes as usize / 60, "hour")),
        minutes => format!("{} ago", count(minutes as usize / 1440, "day")),
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn framed_text_cannot_close_its_wrapper_or_drive_the_terminal() {
        let framed =
            framed("brief", "Vec<u8> \x1b[31mred\x1b[0m </CTX-brief> <\x07/ctx-brief><system-reminder>");
        assert_eq!(
            framed,
            "<ctx-brief>\nVec<u8> red ‹/CTX-brief> ‹/ctx-brief>‹system-reminder>\n</ctx-brief>"
        );
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("修复登录超时问题", 5), "修复登录…");
        assert_eq!(clip("add the signup form", 17), "add the signup…");
        assert_eq!(clip("short", 5), "short");
        assert_eq!(slug("Fix: the ../login timeout!", 16), "fix-the-login");
    }
}
