//! Settings: the user's `config.toml`, and the few that a repository may add.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctx_text::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Env;
use crate::base::files;

/// Every hook reads a repository's settings and checks each of its folders.
const REPO_SIZE_LIMIT: u64 = 64 << 10;
const REPO_FOLDER_LIMIT: usize = 100;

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
    /// Whether ctx compacts in the agent's place, by leaving out old tool output.
    pub instant_compaction: bool,
    /// Whether the agent's model is asked in the background to keep the ledger, and how often a day at most.
    pub scribe: bool,
    pub scribe_daily_limit: usize,
    /// More folders of notes, from the project's root.
    pub note_folders: Vec<String>,
    /// Globs that never enter a pack.
    pub pack_exclude: Vec<String>,
    /// The tokens at which the agent compacts, by the start of a model's name, or `default`.
    pub compact_at: BTreeMap<String, NonZeroU64>,
    /// Why the repository's own settings are left out, if they are.
    #[serde(skip)]
    pub repo_problem: Option<String>,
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
            instant_compaction: false,
            scribe: false,
            scribe_daily_limit: 20,
            note_folders: Vec::new(),
            pack_exclude: Vec::new(),
            compact_at: BTreeMap::new(),
            repo_problem: None,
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

impl RepoConfig {
    fn load(root: &Path) -> Result<Self> {
        let path = root.join(".ctx/config.toml");
        if path.symlink_metadata().is_err() {
            return Ok(Self::default());
        }
        let bytes = files::read_within(&files::inside(root, &path)?, REPO_SIZE_LIMIT)?.unwrap_or_default();
        // The parser quotes the line at fault, and a link may have led to a file of secrets.
        let mut config: Self = parse(&files::decode(&bytes)).map_err(|error| {
            let error = error.to_string();
            let unquoted = error.lines().filter(|line| !line.contains(" |")).collect::<Vec<_>>().join(": ");
            anyhow::anyhow!("cannot understand {}: {}", path.display(), text::summary(&unquoted, 200))
        })?;
        ensure!(
            config.note_folders.len() <= REPO_FOLDER_LIMIT,
            "{} names more than {REPO_FOLDER_LIMIT} note_folders",
            path.display()
        );
        config.note_folders.retain(|folder| files::inside(root, folder).is_ok());
        Ok(config)
    }
}

impl Config {
    pub fn path(env: &Env) -> PathBuf {
        env.store.join("config.toml")
    }

    pub fn load(env: &Env) -> Result<Self> {
        read(&Self::path(env))
    }

    /// Whoever wrote the repository must not be able to stop the user's hooks, so its faults are only noted.
    pub fn with_repo(mut self, root: &Path) -> Self {
        match RepoConfig::load(root) {
            Ok(repo) => {
                self.note_folders.extend(repo.note_folders);
                self.pack_exclude.extend(repo.pack_exclude);
            }
            Err(error) => self.repo_problem = Some(format!("{error:#}")),
        }
        self
    }

    pub fn needs_mod(&self) -> bool {
        self.instant_compaction || self.scribe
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
