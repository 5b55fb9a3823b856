//! Any text is a query: it gives hits or none, and never an error.
#![no_main]

use std::ffi::OsString;

use ctx_core::base::files;
use ctx_core::index::cache::Index;
use ctx_core::index::search::Query;
use ctx_core::{Env, Workspace};
use ctx_text::text;

const NOTES: [&str; 3] = [
    "# Login\n## Decisions\n- Don't retry in `a::b`; see src/a.rs and ENG-358.\n## Next\n- Port parseHTTPHeaders to C++",
    "# 修复登录超时问题\n## 后续\n- İstanbul café, STRASSE, Straße and ΟΔΟΣ",
    "goal: \"Quote\" the 'cache' keys\nfailed:\n  - error[E0502]: cannot borrow `x` as mutable",
];

thread_local! {
    static INDEX: (Index, tempfile::TempDir) = small_index();
}

fn small_index() -> (Index, tempfile::TempDir) {
    let home = tempfile::tempdir().unwrap();
    let lookup = |name: &str| (name == "HOME").then(|| OsString::from(home.path()));
    let workspace = Workspace::open(&Env::new(home.path().into(), "ctx".into(), lookup).unwrap()).unwrap();
    for (number, note) in NOTES.iter().enumerate() {
        files::replace(&workspace.store().join(format!("handoffs/{number}.md")), note).unwrap();
    }
    let index = Index::open(&workspace).unwrap();
    index.refresh().unwrap();
    assert!(!index.search(&Query::new("login"), None).unwrap().is_empty());
    (index, home)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let query = Query { quick: bytes.len() % 2 == 0, ..Query::new(String::from_utf8_lossy(bytes)) };
    for hit in INDEX.with(|(index, _)| index.search(&query, None)).unwrap() {
        assert!((0.0..=1.0).contains(&hit.score), "{}", hit.score);
        assert_eq!(text::printable(&hit.snippet), hit.snippet);
    }
});
