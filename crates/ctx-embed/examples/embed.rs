//! Drives the crate by hand, for timing it and for comparing it with a reference.
//!
//! - `embed MODEL_DIR CACHE_DIR TEXT` embeds one text, as a hook does, and prints the first value.
//! - `embed MODEL_DIR CACHE_DIR < texts.json` downloads the model if need be, embeds a JSON list of texts,
//!   and prints each one's tokens and vector as a line of JSON.

use std::time::Instant;
use std::{env, io};

use anyhow::{Result, bail};
use ctx_embed::{Embedder, MAX_TOKENS};

fn main() -> Result<()> {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [model_dir, cache_dir, text] => {
            println!("{}", Embedder::open(model_dir.as_ref(), cache_dir.as_ref())?.embed(text)[0]);
        }
        [model_dir, cache_dir] => {
            ctx_embed::download(model_dir.as_ref(), &mut |_, _| {})?;
            let embedder = Embedder::open(model_dir.as_ref(), cache_dir.as_ref())?;
            let texts: Vec<String> = serde_json::from_reader(io::stdin().lock())?;
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            let start = Instant::now();
            let vectors = embedder.embed_all(&texts, ctx_embed::MAX_TOKENS);
            eprintln!("embedded {} texts in {:?}", texts.len(), start.elapsed());
            for (text, vector) in texts.iter().zip(&vectors) {
                println!("{}", serde_json::to_string(&(embedder.tokens(text, MAX_TOKENS), &vector[..]))?);
            }
        }
        _ => bail!("usage: embed MODEL_DIR CACHE_DIR [TEXT]"),
    }
    Ok(())
}
