//! Reads YAML as agents write it.
//!
//! A conforming parser refuses a good part of it and cuts the rest short at ` #21`. This one goes by indentation alone,
//! never fails, and keeps every scalar as text.

use serde_json::Value;

const DEPTH_LIMIT: usize = 64;

/// The top-level keys of all documents in the text, in order.
pub fn entries(text: &str) -> Vec<(String, Value)> {
    if let Ok(Value::Object(object)) = serde_json::from_str(text) {
        return object.into_iter().collect();
    }
    let is_divider = |line: &&str| matches!(line.trim_end(), "---" | "...");
    let lines: Vec<_> = text.lines().filter(|line| !is_divider(line)).map(Line::new).collect();
    map(&lines, 0)
}

/// The key that starts the line, and what follows its colon.
pub fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = match line.strip_prefix(['"', '\'']) {
        Some(quoted) => {
            quoted.split_once(&line[..1]).and_then(|(key, rest)| Some((key, rest.strip_prefix(':')?)))?
        }
        None => line.split_once(':').filter(|(key, _)| {
            key.len() <= 80
                && key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                && !key.contains(['`', '"'])
        })?,
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| (key.trim_end(), rest.trim()))
}

/// Any value as one piece of text.
pub fn flatten(value: &Value) -> String {
    let join = |parts: Vec<String>, glue| {
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(glue)
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(values) => join(values.iter().map(flatten).collect(), ", "),
        Value::Object(object) => join(object.iter().map(|(key, value)| labelled(key, value)).collect(), "; "),
        other => other.to_string(),
    }
}

pub fn labelled(key: &str, value: &Value) -> String {
    match flatten(value) {
        text if text.is_empty() => text,
        text => format!("{key}: {text}"),
    }
}

/// A scalar that every YAML parser reads back as this text.
pub fn quote(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || " ._-/()+".contains(c);
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !text.ends_with(' ')
        && text.chars().all(is_safe);
    let is_time = chrono::DateTime::parse_from_rfc3339(text).is_ok();
    if (is_plain && text != "null") || is_time { text.to_owned() } else { literal(text) }
}

/// A JSON string that holds nothing that reading a note would alter.
pub fn literal(text: &str) -> String {
    let survives = unicode_normalization::is_nfc(text) && ctx_text::text::printable(text) == text;
    let mut literal = String::new();
    for c in Value::from(text).to_string().replace("<!--", "\\u003c!--").chars() {
        if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') || !(survives || c.is_ascii()) {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| literal += &format!("\\u{unit:04x}"));
        } else {
            literal.push(c);
        }
    }
    literal
}

#[derive(Clone, Copy)]
struct Line<'a> {
    indent: usize,
    text: &'a str,
}

impl<'a> Line<'a> {
    fn new(line: &'a str) -> Self {
        Self { indent: ctx_text::markdown::indent(line), text: line.trim() }
    }

    fn is_blank(&self) -> bool {
        self.text.is_empty()
            || (self.text.starts_with('#') && !self.text[1..].starts_with(|c: char| c.is_ascii_digit()))
    }

    fn list_item(&self) -> Option<&'a str> {
        let rest = self.text.strip_prefix('-')?;
        (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim_start())
    }
}

/// Splits the lines before each that `starts` a part at the outermost indentation so far.
fn parts<'a, 'b>(lines: &'b [Line<'a>], starts: impl Fn(&Line) -> bool) -> Vec<&'b [Line<'a>]> {
    let mut outermost = usize::MAX;
    let mut bounds = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if line.indent <= outermost && starts(line) {
            outermost = line.indent;
            bounds.push(index);
        }
    }
    bounds.push(lines.len());
    bounds.windows(2).map(|pair| &lines[pair[0]..pair[1]]).collect()
}

fn map(lines: &[Line], depth: usize) -> Vec<(String, Value)> {
    let entry = |part: &[Line]| {
        let (key, rest) = split_key(part[0].text)?;
        Some((key.to_owned(), value(rest, &part[1..], part[0].indent, depth)))
    };
    parts(lines, |line| split_key(line.text).is_some()).into_iter().filter_map(entry).collect()
}

/// The value that starts with `head` on a line at `indent` and goes on in `tail`.
fn value(head: &str, tail: &[Line], indent: usize, depth: usize) -> Value {
    if head.starts_with(['|', '>']) && head[1..].chars().all(|c| "+-0123456789".contains(c)) {
        let inner = tail.iter().filter(|line| line.indent > indent || line.text.is_empty());
        let margin =
            inner.clone().filter(|line| !line.text.is_empty()).map(|line| line.indent).min().unwrap_or(0);
        let lines: Vec<_> =
            inner.map(|line| " ".repeat(line.indent.saturating_sub(margin)) + line.text).collect();
        return lines.join(if head.starts_with('|') { "\n" } else { " " }).trim().into();
    }
    let first = tail.iter().find(|line| !line.is_blank());
    let head = if head.starts_with("# ") { "" } else { head };
    match first.filter(|_| head.is_empty() && depth < DEPTH_LIMIT) {
        Some(first) if first.list_item().is_some() => parts(tail, |line| line.list_item().is_some())
            .into_iter()
            .map(|part| list_item(part, depth + 1))
            .collect(),
        Some(first) if split_key(first.text).is_some() => map(tail, depth + 1).into_iter().collect(),
        _ => {
            let rest = tail.iter().filter(|line| !line.is_blank()).map(|line| line.text);
            scalar([head].into_iter().chain(rest).collect::<Vec<_>>().join(" ").trim(), depth)
        }
    }
}

fn list_item(part: &[Line], depth: usize) -> Value {
    let head = part[0].list_item().unwrap_or_default();
    // A sentence with a colon in it is a sentence, unless more lines hang from it.
    match split_key(head) {
        Some((key, rest)) if !key.contains(' ') || (rest.is_empty() && part.len() > 1) => {
            let first = Line { indent: part[0].indent + part[0].text.len() - head.len(), text: head };
            map(&[&[first], &part[1..]].concat(), depth).into_iter().collect()
        }
        _ => value(head, &part[1..], part[0].indent, depth),
    }
}

fn scalar(text: &str, depth: usize) -> Value {
    if let Some(text) = unquote(text) {
        return text.into();
    }
    // Two spaces set a comment apart from text such as `closes #21`.
    let text = text.split_once("  # ").map_or(text, |(text, _)| text.trim_end());
    let inner = |open, close| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|_| depth < DEPTH_LIMIT).and_then(split_flow)
    };
    if let Some(values) = inner('[', ']') {
        return values.into_iter().map(|value| scalar(value, depth + 1)).collect();
    }
    let entry = |entry| split_key(entry).map(|(key, value)| (key, scalar(value, depth + 1)));
    let object = inner('{', '}').and_then(|entries| entries.into_iter().map(entry).collect());
    object.unwrap_or_else(|| if matches!(text, "" | "~" | "null") { Value::Null } else { text.into() })
}

/// `None` unless the quotes enclose all of the text.
fn unquote(text: &str) -> Option<String> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let uncommented = text.rsplit_once(" # ").map(|(text, _)| text.trim_end());
    let quoted =
        [text].into_iter().chain(uncommented).find(|text| text.len() > 1 && text.ends_with(quote))?;
    let inner = &quoted[1..quoted.len() - 1];
    match quote {
        '"' => serde_json::from_str(quoted).ok().or_else(|| (!inner.contains('"')).then(|| inner.to_owned())),
        _ => (!inner.replace("''", "").contains('\'')).then(|| inner.replace("''", "'")),
    }
}

/// Splits at commas outside quotes and brackets. `None` if a bracket closes early, as in `[a] or [b]`.
fn split_flow(text: &str) -> Option<Vec<&str>> {
    let (mut values, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    let (mut quote, mut previous) = (None, ',');
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some('"'), '\\') => _ = chars.next(),
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '"' | '\'') if matches!(previous, ',' | ':' | '[' | '{') => quote = Some(c),
            (None, '[' | '{' | '(') => depth += 1,
            (None, ')') => depth = depth.saturating_sub(1),
            (None, ']' | '}') => depth = depth.checked_sub(1)?,
            (None, ',') if depth == 0 => {
                values.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        if c != ' ' {
            previous = c;
        }
    }
    values.push(text[start..].trim());
    values.retain(|value| !value.is_empty());
    Some(values)
}
