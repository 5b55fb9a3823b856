//! What instant compaction has saved and the scribe has spent, over all projects. It holds no words.

use std::path::PathBuf;

use anyhow::Result;
use ctx_text::text;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::{Env, Time};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Savings {
    pub compactions: usize,
    /// An estimate of the tokens that those took out of the window.
    pub tokens_saved: u64,
    pub scribe_questions: usize,
    /// As the model's API reported them.
    pub scribe_tokens: Spent,
    /// When the scribe asked, in the last day.
    pub scribe_asked: Vec<Time>,
    /// When an agent's shim last called.
    pub shim_seen: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spent {
    pub input: u64,
    /// Input that was read from the prompt cache, which costs much less.
    pub cached: u64,
    pub output: u64,
}

fn folder(env: &Env) -> PathBuf {
    env.store.join("savings")
}

impl Savings {
    /// A damaged file counts as empty.
    pub fn load(env: &Env) -> Self {
        files::read_json(&folder(env).join("savings.json")).ok().flatten().unwrap_or_default()
    }

    pub fn update<T>(env: &Env, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _lock = files::lock(&folder(env))?;
        let mut savings = Self::load(env);
        let changed = change(&mut savings);
        files::replace_unsynced(&folder(env).join("savings.json"), serde_json::to_vec(&savings)?)?;
        Ok(changed)
    }

    /// `None` until either has been used.
    pub fn line(&self) -> Option<String> {
        let Spent { input, cached, output } = self.scribe_tokens;
        let saved = (self.compactions > 0).then(|| {
            format!(
                "{} saved about {} tokens",
                text::count(self.compactions, "instant compaction"),
                self.tokens_saved
            )
        });
        let spent = (self.scribe_questions > 0).then(|| {
            let questions = text::count(self.scribe_questions, "question");
            format!("the scribe spent {input} in, {cached} cached and {output} out on {questions}")
        });
        [saved, spent].into_iter().flatten().reduce(|saved, spent| format!("{saved}; {spent}"))
    }
}

impl Spent {
    pub fn add(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.output = self.output.saturating_add(more.output);
    }
}
