//! Starts `ctx` from a hook: mostly as the one background process, `ctx catch-up`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::Workspace;
use crate::base::files;

/// Starts `ctx catch-up` and leaves it running, unless the settings forbid it or one is at work.
pub fn start_catch_up(workspace: &Workspace) -> Result<()> {
    start(workspace, &["catch-up"])
}

/// The same, only to ask git about the turns that have ended.
pub fn start_after_turn(workspace: &Workspace) -> Result<()> {
    start(workspace, &["catch-up", "--turns"])
}

fn start(workspace: &Workspace, args: &[&str]) -> Result<()> {
    if !workspace.config.catch_up || !matches!(lock(workspace), Ok(Some(_))) {
        return Ok(());
    }
    let mut command = ctx(workspace, args);
    command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot start `ctx catch-up`")?;
    // A long-lived caller must reap it. A hook just exits.
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// What `ctx` prints, for work whose code a hook does not carry.
pub fn ask_ctx(workspace: &Workspace, args: &[&str]) -> Result<String> {
    let output = ctx(workspace, args).output().context("cannot start `ctx`")?;
    ensure!(output.status.success(), "{}", files::decode(&output.stderr).trim());
    Ok(files::decode(&output.stdout).trim_end().to_owned())
}

fn ctx(Workspace { env, .. }: &Workspace, args: &[&str]) -> Command {
    let mut command = Command::new(env.bin_dir.join("ctx"));
    command.args(args).current_dir(&env.cwd).env("CTX_HOME", &env.store).stdin(Stdio::null());
    command
}

pub fn lock(workspace: &Workspace) -> Result<Option<files::Lock>> {
    files::try_lock(&workspace.env.cache().join("catch-up"))
}
