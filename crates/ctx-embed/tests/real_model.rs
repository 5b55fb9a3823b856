//! Runs the published model, if `CTX_MODEL_DIR` names its folder.

use std::io::Write;
use std::{array, env, io};

use ctx_embed::{Embedder, MAX_TOKENS, cosine, is_downloaded};

/// Each line is a text, its ids from the `tokenizers` package, and its vector in thousandths from
/// onnxruntime on the unquantised Xenova/all-MiniLM-L6-v2 (Apache-2.0).
const REFERENCE: &str = include_str!("reference.jsonl");

#[test]
fn tokens_and_vectors_match_the_reference() {
    let Some(model_dir) = env::var_os("CTX_MODEL_DIR") else {
        // The test harness would swallow `eprintln!`.
        return io::stderr().write_all(b"skipped: set CTX_MODEL_DIR to test the real model\n").unwrap();
    };
    assert!(is_downloaded(model_dir.as_ref()));
    let cache_dir = tempfile::tempdir().unwrap();
    let embedder = Embedder::open(model_dir.as_ref(), cache_dir.path()).unwrap();
    for line in REFERENCE.lines() {
        let (text, tokens, vector): (String, Vec<u32>, Vec<f32>) = serde_json::from_str(line).unwrap();
        assert_eq!(embedder.tokens(&text, MAX_TOKENS), tokens, "{text:?}");
        let closeness = cosine(&embedder.embed(&text), &array::from_fn(|at| vector[at] / 1000.0));
        assert!((0.985..1.005).contains(&closeness), "{closeness} for {text:?}");
    }
}
