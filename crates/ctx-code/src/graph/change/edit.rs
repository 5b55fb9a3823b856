//! One file's bytes before and after a change.

use anyhow::{Result, ensure};
use ctx_fs::files;
use ctx_syntax::Occurrence;
use ctx_text::{redact, text};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

#[derive(Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    /// `None` for a new file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

impl FileEdit {
    /// Changes a name and no other byte. Offsets in the decoded text are not offsets in the file, but the nth match in one is the nth in the other.
    pub fn replacing(
        path: &str,
        before: Vec<u8>,
        old: &str,
        replacements: &[(Occurrence, String)],
    ) -> Result<Self> {
        let encoding = Encoding::for_bom(&before).map_or(UTF_8, |(encoding, _)| encoding);
        let encode = |text: &str| -> Vec<u8> {
            match encoding {
                _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                _ => text.into(),
            }
        };
        let (needle, unit) = (encode(old), encode(" ").len());
        let in_text = Vec::from_iter(files::decode(&before).match_indices(old).map(|(offset, _)| offset));
        let in_bytes =
            Vec::from_iter(memchr::memmem::find_iter(&before, &needle).filter(|offset| offset % unit == 0));
        ensure!(
            in_text.len() == in_bytes.len(),
            "cannot edit {path} safely in its encoding; save it as UTF-8"
        );

        let (mut after, mut copied) = (Vec::with_capacity(before.len()), 0);
        for (site, text) in replacements {
            let start = in_bytes[in_text.partition_point(|offset| *offset < site.offset)];
            after.extend_from_slice(&before[copied..start]);
            after.extend(encode(text));
            copied = start + needle.len();
        }
        after.extend_from_slice(&before[copied..]);
        Ok(Self { path: path.to_owned(), before: Some(before), after })
    }

    pub fn new_text(&self) -> String {
        files::decode(&self.after)
    }

    /// A unified diff that `git apply` takes, and whether a secret had to be removed from it.
    pub fn patch(&self) -> (String, bool) {
        let [before, after] = [self.before.as_deref().unwrap_or_default(), &self.after].map(files::decode);
        let safe = self.diff(&printable(&redact::redact(&before)), &printable(&redact::redact(&after)));
        let is_redacted = safe != self.diff(&before, &after);
        (safe, is_redacted)
    }

    fn diff(&self, before: &str, after: &str) -> String {
        let mark = if self.after.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
        let [before, after] = [before, after].map(|text| format!("{mark}{text}"));
        // Git ends a name that has a space with a tab.
        let name = text::printable(&self.path) + if self.path.contains(' ') { "\t" } else { "" };
        let old_name = if self.before.is_some() { format!("a/{name}") } else { "/dev/null".to_owned() };
        TextDiff::from_lines(&before, &after)
            .unified_diff()
            .header(&old_name, &format!("b/{name}"))
            .to_string()
    }
}

/// Keeps Windows line ends, without which the patch would not apply.
fn printable(source: &str) -> String {
    Vec::from_iter(source.split("\r\n").map(text::printable)).join("\r\n")
}
