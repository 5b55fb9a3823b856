//! What `ctx` and the hook executables share: the link between the process and the core.

use anyhow::{Context, Result};
use ctx_core::Env;

pub fn environment() -> Result<Env> {
    let cwd = std::env::current_dir().context("cannot find the working folder")?;
    let exe = std::env::current_exe().context("cannot find the ctx executable")?;
    Env::new(cwd, exe, |name| std::env::var_os(name))
}
