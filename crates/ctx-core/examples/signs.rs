//! Prints what the measure of closeness sees, for `tests/bench/closeness.py`. Run it in a project.
//!
//! Each line of input is `{"prompt", "conversation"}`, for the signs of the notes that the prompt hook would weigh in that
//! conversation, or `{"prompt", "texts"}`, for those of the prompt beside each text.

use std::time::{Duration, Instant};
use std::{env, io};

use anyhow::Result;
use ctx_core::index::closeness;
use ctx_core::index::related::{Recipient, Sources};
use ctx_core::{Env, Workspace};
use ctx_text::intent;
use ctx_text::terms::Terms;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    prompt: String,
    conversation: String,
    texts: Vec<String>,
}

fn main() -> Result<()> {
    let env = Env::new(env::current_dir()?, env::current_exe()?, |name| env::var_os(name))?;
    let workspace = Workspace::open(&env)?;
    for line in io::stdin().lines() {
        let Case { prompt, conversation, texts } = serde_json::from_str(&line?)?;
        let (reader, deadline) =
            (Recipient { conversation, thread: None }, Instant::now() + Duration::from_secs(60));
        let (sources, vector) = Sources::quick_for(&intent::gist(&prompt), &workspace, reader, deadline)?;
        let of_text = |text: &String| {
            let meaning = vector.zip(sources.embed(text)).map(|(one, other)| ctx_embed::cosine(&one, &other));
            let words = closeness::shared_words(&Terms::of(&prompt), &Terms::of(text), |_| 1.0);
            json!({ "signs": { "base": 1, "meaning": meaning.unwrap_or(0.0), "words": words } })
        };
        let rows: Value = match texts.is_empty() {
            true => (sources.for_prompt(&prompt, vector)?.iter())
                .map(|found| json!({ "id": found.hit.note.id, "kind": found.hit.note.kind, "signs": found.bearing.signs, "files": found.bearing.files }))
                .collect(),
            false => texts.iter().map(of_text).collect(),
        };
        println!("{rows}");
    }
    Ok(())
}
