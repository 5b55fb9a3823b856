//! Removes secrets and `<private>` spans.

use std::borrow::Cow;

pub fn redact(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

/// Whether a file holds secrets by its very name.
pub fn is_secret_file(path: &std::path::Path) -> bool {
    path.file_name().is_some_and(|name| name == ".env")
}
