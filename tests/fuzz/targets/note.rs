//! Any bytes read as a note, which can be written again and marked.
#![no_main]

use std::path::Path;

use ctx_core::base::files;
use ctx_core::store::note::{self, Kind};
use ctx_text::text;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = files::decode(bytes);
    let name = ["note.md", "note.yaml"][bytes.len() % 2];
    let kind = Kind::ALL[bytes.len() / 2 % Kind::ALL.len()];
    let note = note::parse("note", kind, Path::new(name), &source);
    for item in &note.items {
        assert!(!item.text.trim().is_empty(), "an item is empty");
    }
    assert_eq!(text::printable(&note.text), note.text);
    note::parse_date(&source);
    note::body(&source);
    note::render(&note);
    let marked = note::set_field(&source, "outcome", "FAILED");
    assert_eq!(
        note::set_field(&marked, "outcome", "FAILED").matches("FAILED").count(),
        marked.matches("FAILED").count()
    );
    note::remove_field(&marked, "outcome");
});
