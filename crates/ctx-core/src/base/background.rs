//! Starts the one background process, `ctx catch-up`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::Workspace;
use crate::base::files;

/// Starts `ctx catch-up` and leaves it running, unless the settings forbid it or one is at work.
pub fn start_catch_up(workspace: &Workspace) -> Result<()> {
    if !workspace.config.catch_up || !matches!(lock(workspace), Ok(Some(_))) {
        return Ok(());
    }
    let env = &workspace.env;
    let mut command = Command::new(env.bin_dir.join("ctx"));
    command.arg("catch-up").current_dir(&env.cwd).env("CTX_HOME", &env.store).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot start `ctx catch-up`")?;
    // A long-lived caller must reap it. A hook just exits.
    std::thread::spawn(move || child.wait());
    Ok(())
}

pub fn lock(workspace: &Workspace) -> Result<Option<files::Lock>> {
    files::try_lock(&workspace.env.cache().join("catch-up"))
}
