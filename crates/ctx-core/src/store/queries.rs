//! The queries that were asked, kept in the private store.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use ctx_text::redact::redact;
use ctx_text::text;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::{Time, Workspace};

/// Past this size the older half is dropped.
const LIMIT: u64 = 512 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Asked {
    pub at: Time,
    pub text: String,
    /// The ids of the first hits.
    pub hits: Vec<String>,
}

/// Inside an agent's sandbox the query is not remembered.
pub fn remember(workspace: &Workspace, query: &str, hits: impl Iterator<Item = String>) -> Result<()> {
    let asked = Asked {
        at: workspace.env.now(),
        text: text::summary(&redact(query), 500),
        hits: hits.take(10).collect(),
    };
    let append = || -> Result<()> {
        let _lock = files::lock(&folder(workspace))?;
        let mut file = std::fs::File::options().create(true).append(true).open(path(workspace))?;
        file.write_all(line(&asked)?.as_bytes())?;
        if file.metadata()?.len() > LIMIT {
            let all = list(workspace)?;
            save(workspace, &all[all.len() / 2..])?;
        }
        Ok(())
    };
    append().or_else(|error| if files::is_read_only(&error) { Ok(()) } else { Err(error) })
}

/// Oldest first.
pub fn list(workspace: &Workspace) -> Result<Vec<Asked>> {
    let text = files::read_text(&path(workspace))?.unwrap_or_default();
    Ok(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

pub fn retain(workspace: &Workspace, keep: impl Fn(&Asked) -> bool) -> Result<()> {
    if !path(workspace).exists() {
        return Ok(());
    }
    let _lock = files::lock(&folder(workspace))?;
    save(workspace, &list(workspace)?.into_iter().filter(keep).collect::<Vec<_>>())
}

fn save(workspace: &Workspace, all: &[Asked]) -> Result<()> {
    files::replace(&path(workspace), all.iter().map(line).collect::<Result<String>>()?)
}

fn line(asked: &Asked) -> Result<String> {
    Ok(serde_json::to_string(asked)? + "\n")
}

fn folder(workspace: &Workspace) -> PathBuf {
    workspace.store().join("queries")
}

fn path(workspace: &Workspace) -> PathBuf {
    folder(workspace).join("history.jsonl")
}
