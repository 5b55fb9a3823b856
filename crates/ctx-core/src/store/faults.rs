//! The log of what went wrong in hooks. The user hears of it once, at the next start, and `doctor` shows it.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use ctx_text::redact::redact;
use ctx_text::text;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::{Env, Time};

const LOG_LIMIT: u64 = 256 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    pub at: Time,
    pub hook: String,
    pub message: String,
}

pub fn path(env: &Env) -> PathBuf {
    env.store.join("faults.jsonl")
}

/// Exists while the log holds a fault of which the user has not been told.
fn untold(env: &Env) -> PathBuf {
    env.store.join("faults.untold")
}

pub fn log(env: &Env, hook: impl ToString, error: &anyhow::Error) -> Result<()> {
    let message = text::summary(&redact(&format!("{error:#}")), 400);
    let is_repeat = pending(env)
        .iter()
        .rev()
        .take(20)
        .any(|fault| fault.message == message && env.now() - fault.at < chrono::TimeDelta::days(1));
    files::create_folder(&env.store)?;
    let mut log = std::fs::File::options().create(true).append(true).open(path(env))?;
    if log.metadata()?.len() > LOG_LIMIT {
        log.set_len(0)?;
    }
    log.write_all(
        (serde_json::to_string(&Fault { at: env.now(), hook: hook.to_string(), message })? + "\n").as_bytes(),
    )?;
    if !is_repeat {
        std::fs::write(untold(env), "")?;
    }
    Ok(())
}

/// The logged faults, oldest first.
pub fn pending(env: &Env) -> Vec<Fault> {
    let log = files::read_text(&path(env)).ok().flatten().unwrap_or_default();
    log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

pub fn clear(env: &Env) -> Result<()> {
    files::remove(&untold(env))?;
    files::remove(&path(env))
}

/// A notice of the latest fault, the first time that it is asked for.
pub fn announce(env: &Env) -> Option<String> {
    std::fs::remove_file(untold(env)).ok()?;
    let fault = pending(env).pop()?;
    Some(format!("{} failed ({}); run `ctx doctor`", fault.hook, text::clip(&fault.message, 200)))
}
