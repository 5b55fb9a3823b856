//! The code of a Svelte or Vue component.

/// Blanks everything outside `<script>` elements, so that lines and columns stay as they are in the file.
pub(crate) fn scripts_only(source: &str) -> Vec<u8> {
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
fn tag_length(tag: &str) -> usize {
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
