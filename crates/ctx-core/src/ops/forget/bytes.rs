//! Edits a file as text, and keeps every byte that the edit does not touch, whatever the encoding.

use std::path::Path;

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::base::files;

/// A byte that is not UTF-8 is carried as a character from here on, at the end of the last private plane.
const STRAY: u32 = 0x10FF00;

/// Returns whether the file changed.
pub fn edit(path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<bool> {
    let Some(bytes) = files::read(path)? else { return Ok(false) };
    let before = text_of(&bytes);
    let after = change(&before)?;
    if after == before {
        return Ok(false);
    }
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let mut written = bytes[..mark].to_vec();
    if encoding == UTF_8 {
        for c in after.chars() {
            match u32::from(c).checked_sub(STRAY) {
                Some(byte) => written.push(byte as u8),
                None => written.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    } else {
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        written.extend(after.encode_utf16().flat_map(order));
    }
    files::replace(path, written).map(|()| true)
}

pub fn text_of(bytes: &[u8]) -> String {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    if encoding != UTF_8 {
        return files::decode(bytes);
    }
    let mut text = String::new();
    for chunk in bytes[mark..].utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(STRAY + u32::from(*byte))));
    }
    text
}
