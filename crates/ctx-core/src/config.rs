//! Settings: the user's `config.toml`, and the few that a repository may add.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Env, files};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub enabled: bool,
    /// Folders in which the hooks do nothing.
    pub off_in: Vec<PathBuf>,
    /// Whether to warn as the context window fills.
    pub warnings: bool,
    /// Whether the prompt hook brings up past work.
    pub recall: bool,
    /// Whether search also goes by meaning.
    pub meaning: bool,
    /// Whether hooks may start the catch-up process, which indexes in bulk and gathers learnings.
    pub catch_up: bool,
    /// More folders of notes, from the project's root.
    pub note_folders: Vec<String>,
    /// Globs that never enter a pack.
    pub pack_exclude: Vec<String>,
    /// The tokens at which the agent compacts, by the start of a model's name, or `default`.
    pub compact_at: BTreeMap<String, u64>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: true,
            off_in: Vec::new(),
            warnings: true,
            recall: true,
            meaning: true,
            catch_up: true,
            note_folders: Vec::new(),
            pack_exclude: Vec::new(),
            compact_at: BTreeMap::new(),
        }
    }
}

/// A cloned repository is not trusted, so any other key in its file has no effect.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RepoConfig {
    note_folders: Vec<String>,
    pack_exclude: Vec<String>,
}

impl Config {
    pub fn path(env: &Env) -> PathBuf {
        env.store.join("config.toml")
    }

    pub fn load(env: &Env, project_root: Option<&Path>) -> Result<Self> {
        let mut config: Self = read(&Self::path(env))?;
        if let Some((root, path)) =
            project_root.and_then(|root| Some((root, files::inside(root, ".ctx/config.toml").ok()?)))
        {
            let repo: RepoConfig = read(&path)?;
            config
                .note_folders
                .extend(repo.note_folders.into_iter().filter(|folder| files::inside(root, folder).is_ok()));
            config.pack_exclude.extend(repo.pack_exclude);
        }
        Ok(config)
    }

    pub fn is_on_in(&self, folder: &Path) -> bool {
        self.enabled && !self.off_in.iter().any(|off| folder.starts_with(off))
    }
}

/// Reads settings, with keys in any letter case and hyphens for underscores.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let table: toml::Table = text.parse()?;
    let table: toml::Table =
        table.into_iter().map(|(key, value)| (key.to_lowercase().replace('-', "_"), value)).collect();
    Ok(table.try_into()?)
}

fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let Some(text) = files::read_text(path)? else { return Ok(T::default()) };
    parse(&text).with_context(|| format!("cannot understand {}", path.display()))
}
