//! Blanks out what a grammar cannot read. Spaces take its place, so lines and columns stay as they are in the file.

use std::borrow::Cow;

use crate::Language;

pub(super) fn parsable(language: Language, source: &str) -> Cow<'_, [u8]> {
    match language {
        Language::Cpp => without_export_macros(source).into(),
        _ if language.is_component() => scripts_only(source).into(),
        _ => source.as_bytes().into(),
    }
}

/// `class API_EXPORT Name {` would be read as a function.
fn without_export_macros(source: &str) -> Vec<u8> {
    let mut code = source.as_bytes().to_vec();
    for (offset, keyword) in source.match_indices("class ").chain(source.match_indices("struct ")) {
        let start = offset + keyword.len();
        let length = source[start..]
            .bytes()
            .take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
            .count();
        let Some(rest) = source[start + length..].strip_prefix(' ') else { continue };
        let after_name = rest.trim_start_matches(crate::is_word_character);
        let name = &rest[..rest.len() - after_name.len()];
        let opens_class = ["{", ":", "final"].iter().any(|next| after_name.trim_start().starts_with(next));
        if opens_class && !matches!(name, "" | "final") {
            code[start..start + length].fill(b' ');
        }
    }
    code
}

/// Keeps the `<script>` elements of a Svelte or Vue component.
fn scripts_only(source: &str) -> Vec<u8> {
    let lower = source.to_ascii_lowercase();
    let mut code: Vec<u8> = source.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }).collect();
    let mut position = 0;
    while let Some(found) = lower[position..].find('<') {
        position += found + 1;
        let rest = &lower[position..];
        if rest.starts_with("!--") {
            position += rest.find("-->").unwrap_or(rest.len());
        } else if rest.strip_prefix("script").is_some_and(|tag| tag.starts_with(['>', ' ', '\t', '\r', '\n']))
        {
            let start = position + tag_length(rest);
            if lower[..start].ends_with("/>") {
                position = start;
                continue;
            }
            position = lower[start..].find("</script").map_or(lower.len(), |length| start + length);
            code[start..position].copy_from_slice(&source.as_bytes()[start..position]);
        }
    }
    code
}

/// An attribute such as `generic="T extends List<U>"` may hold a `>`.
pub(crate) fn tag_length(tag: &str) -> usize {
    let mut quote = None;
    for (index, byte) in tag.bytes().enumerate() {
        match (quote, byte) {
            (None, b'>') => return index + 1,
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    tag.len()
}
