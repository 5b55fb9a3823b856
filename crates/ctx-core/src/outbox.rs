//! Writes that wait for the next hook.

use std::path::Path;

use anyhow::Result;

use crate::{Workspace, files};

/// Writes a file of the private store. Inside an agent's sandbox, the write waits for the next hook.
pub fn save(_workspace: &Workspace, path: &Path, text: &str) -> Result<()> {
    files::replace(path, text)
}
