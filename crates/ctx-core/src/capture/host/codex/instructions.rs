//! Which of its instructions Codex loads.

use std::path::{Path, PathBuf};

use crate::Env;
use crate::base::document::Document;
use crate::base::host::Host;

const OVERRIDE: &str = "AGENTS.override.md";
const DEFAULT_BYTES: u64 = 32 << 10;

pub fn overriding(file: &Path) -> Option<PathBuf> {
    let path = file.with_file_name(OVERRIDE);
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0).then_some(path)
}

/// Of a project's file. The user's own is loaded whole.
pub fn limit(env: &Env, root: &Path) -> u64 {
    let folders = [root.join(Host::Codex.profile().project_folder), env.home_of(Host::Codex).to_owned()];
    let set =
        |folder: &PathBuf| Document::peek(&folder.join("config.toml"))["project_doc_max_bytes"].as_u64();
    folders.iter().find_map(set).unwrap_or(DEFAULT_BYTES)
}
