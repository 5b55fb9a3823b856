use std::io::Read;

use anyhow::{Context, Result, ensure};
use ctx_core::Env;
use ctx_core::ops::{compaction, scribe, shim};
use ctx_core::store::faults;
use serde::de::DeserializeOwned;

use crate::out;

const REQUEST_LIMIT: u64 = 32 << 20;

/// Answer an agent's plug-in, in JSON on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx shim loaded")]
pub struct ShimArgs {
    action: Action,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    Loaded,
    Compact,
    Summarise,
    Ask,
    Answer,
}

/// Nobody reads the errors of a plug-in, so they are logged as a hook's are.
pub fn run(args: &ShimArgs, env: &Env) -> Result<()> {
    answer(args.action, env).inspect_err(|error| drop(faults::log(env, "ctx shim", error)))
}

fn answer(action: Action, env: &Env) -> Result<()> {
    // `doctor` wants to know whether the mod loads, and a summary is asked for by another agent's plug-in.
    if !matches!(action, Action::Summarise) {
        shim::note_seen(env)?;
    }
    match action {
        Action::Loaded => out::json(&true),
        Action::Compact => out::json(&compaction::compact(env, request()?)?),
        Action::Summarise => out::json(&compaction::summarise(env, request()?)?),
        Action::Ask => out::json(&scribe::ask(env, &request()?)?),
        Action::Answer => out::json(&scribe::take_answer(env, request()?)?),
    }
}

fn request<T: DeserializeOwned>() -> Result<T> {
    let mut bytes = Vec::new();
    std::io::stdin().take(REQUEST_LIMIT + 1).read_to_end(&mut bytes).context("cannot read the request")?;
    ensure!(bytes.len() as u64 <= REQUEST_LIMIT, "the request is over the limit of 32 MB");
    serde_json::from_slice(&bytes).context("cannot understand the request")
}
