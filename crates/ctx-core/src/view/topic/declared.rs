//! What the user has said of a topic: one small file each.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_text::redact::redact;
use ctx_text::text;
use serde::{Deserialize, Serialize};

use super::Stage;
use crate::Workspace;
use crate::base::files;
use crate::store::outbox;

const NAME_LIMIT: usize = 60;
const KEYWORD_LIMIT: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Declared {
    pub name: String,
    /// Words that put a note or a prompt in the topic.
    pub keywords: Vec<String>,
    /// Other names for it. A stream, tag or branch of such a name is part of it.
    pub aliases: Vec<String>,
    /// `None` leaves it to the evidence.
    pub stage: Option<Stage>,
}

/// Declares a topic, or adds to one. With `replace`, what was declared before is dropped.
pub fn add(workspace: &Workspace, given: Declared, replace: bool) -> Result<Declared> {
    let clean = |words: &String| text::one_line(&redact(&text::printable(words))).to_lowercase();
    let name = clean(&given.name);
    ensure!(name.contains(char::is_alphanumeric), "a topic's name needs a letter or a digit");
    let mut all = given.keywords.iter().chain(&given.aliases).chain([&given.name]);
    ensure!(
        all.all(|words| words.chars().count() <= NAME_LIMIT),
        "a topic's name, alias or keyword may have {NAME_LIMIT} characters"
    );
    let path = folder(workspace).join(format!("{}.json", text::slug(&name, 3 * NAME_LIMIT)));
    let mut topic: Declared = if replace { None } else { files::read_json(&path)? }.unwrap_or_default();
    for (known, new) in [(&mut topic.keywords, &given.keywords), (&mut topic.aliases, &given.aliases)] {
        for words in new.iter().map(clean).filter(|words| words.contains(char::is_alphanumeric)) {
            if !known.contains(&words) {
                known.push(words);
            }
        }
        ensure!(
            known.len() <= KEYWORD_LIMIT,
            "a topic may have {KEYWORD_LIMIT} keywords and as many aliases"
        );
    }
    (topic.name, topic.stage) = (name, given.stage.or(topic.stage));
    outbox::save(workspace, &path, &(serde_json::to_string_pretty(&topic)? + "\n"))?;
    Ok(topic)
}

pub fn all(workspace: &Workspace) -> Vec<Declared> {
    let paths = files::list(&folder(workspace), "json");
    paths.iter().filter_map(|path| files::read_json(path).ok()?).collect()
}

fn folder(workspace: &Workspace) -> PathBuf {
    workspace.store().join("topics")
}

impl Declared {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.names().chain(self.keywords.iter().map(String::as_str))
    }
}
