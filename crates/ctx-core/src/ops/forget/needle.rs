//! A string to erase, in each form in which a file may have it.

use std::ops::ControlFlow;
use std::path::Path;

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Result, ensure};
use ctx_text::text;
use serde_json::Value;

use super::bytes;
use crate::base::{files, ids, lines};
use crate::store::note::dateline;
use crate::store::tombstone::{FORGOTTEN, folded};

/// A shorter string is part of too many words.
const SHORTEST: usize = 4;
/// The fields that say what and where something is. To change one would damage its file.
const STRUCTURE: &str =
    "ctx|id|kind|type|thread|continues|date|outcome|status|verdict|host|session|branch|folder|role";

pub struct Needle {
    pub text: String,
    forms: AhoCorasick,
    slug: String,
}

impl Needle {
    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim();
        ensure!(text.chars().count() >= SHORTEST, "give at least {SHORTEST} characters to erase");
        ensure!(!FORGOTTEN.contains(&folded(text)), "{FORGOTTEN} is what ctx leaves in a string's place");
        let json = serde_json::to_string(text)?;
        let (western, _, is_lossy) = encoding_rs::WINDOWS_1252.encode(text);
        let forms = [
            text.to_owned(),
            text::one_line(text),
            json[1..json.len() - 1].to_owned(),
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            if is_lossy { text.to_owned() } else { bytes::text_of(&western) },
        ];
        let forms = forms.map(|form| folded(&form));
        let forms = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(forms)?;
        Ok(Self { text: text.to_owned(), forms, slug: text::slug(text, usize::MAX) })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.forms.is_match(&folded(text))
    }

    /// A name has the words in lower case, with dashes between them.
    pub fn is_in_name(&self, name: &str) -> bool {
        self.is_in(name) || (self.slug.len() >= SHORTEST && name.to_lowercase().contains(&self.slug))
    }

    pub fn is_in_file(&self, path: &Path) -> Result<bool> {
        if path.extension().is_none_or(|extension| extension != "jsonl") {
            return Ok(self.is_in(&bytes::text_of(&files::read(path)?.unwrap_or_default())));
        }
        // A journal has no limit on its size.
        let mut found = false;
        let reached = lines::forward(path, 0, |line| {
            found |= self.is_in(&String::from_utf8_lossy(line.unwrap_or_default()));
            if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let is_torn = !found && reached < path.metadata()?.len();
        let last = |line: &[u8]| Some(self.is_in(&String::from_utf8_lossy(line)));
        Ok(found || (is_torn && lines::backward(path, lines::LINE_LIMIT, last) == Some(true)))
    }

    pub fn erase(&self, text: &str) -> String {
        let (mut kept, mut copied) = (String::new(), 0);
        for found in self.forms.find_iter(&folded(text)) {
            kept.extend([&text[copied..found.start()], FORGOTTEN]);
            copied = found.end();
        }
        kept + &text[copied..]
    }

    /// Passes over a note's ids, dates and markers, of which a short string may be a part by chance.
    pub fn erase_from_note(&self, text: &str) -> String {
        let front = text.len() - crate::store::note::body(text).len();
        let (mut kept, mut copied, mut at) = (String::new(), 0, 0);
        for line in text.split_inclusive('\n') {
            let key = line.split_once(':').map_or("", |(key, _)| key);
            let is_structure = line.starts_with("<!-- ctx:") || (at < front && is_structure(key));
            let words = if is_structure { Some("") } else { dateline::split(line).map(|(words, ..)| words) };
            if let Some(words) = words {
                kept += &self.erase(&text[copied..at + words.len()]);
                kept += &line[words.len()..];
                copied = at + line.len();
            }
            at += line.len();
        }
        let kept = kept + &self.erase(&text[copied..]);
        // Unquoted, the mark would open a list in YAML.
        let front = kept.len() - crate::store::note::body(&kept).len();
        kept[..front].replace(&format!(": {FORGOTTEN}"), ": (forgotten)") + &kept[front..]
    }

    /// Passes over ids, times and the paths of folders.
    pub fn erase_from_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                let is_id = text.len() == 12 && ids::is_own(text);
                let is_folder = text.starts_with('/') && Path::new(text).exists();
                if !is_id && !is_folder && text.parse::<crate::Time>().is_err() {
                    *text = self.erase(text);
                }
            }
            Value::Array(values) => values.iter_mut().for_each(|value| self.erase_from_json(value)),
            Value::Object(fields) => {
                let free = fields.iter_mut().filter(|(key, _)| !is_structure(key));
                free.for_each(|(_, value)| self.erase_from_json(value));
            }
            _ => {}
        }
    }
}

fn is_structure(key: &str) -> bool {
    ctx_text::words::is_one_of(key, STRUCTURE)
}
