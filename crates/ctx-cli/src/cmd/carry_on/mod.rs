//! Saving and restoring working state.

mod handoff;
pub mod import;
mod ledger;
mod lines;
mod resume;
mod shim;
pub mod statusline;

use anyhow::Result;
use ctx_core::{Env, Workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(subcommand)]
    Ledger(Box<ledger::LedgerCommand>),
    Resume(resume::ResumeArgs),
    #[command(subcommand)]
    Handoff(handoff::HandoffCommand),
    Import(import::ImportArgs),
    /// Print the window's usage and the current task, for Claude Code's status line
    #[command(after_help = "Example:\n  echo '{\"session_id\": \"demo\"}' | ctx statusline")]
    Statusline,
    #[command(hide = true)]
    Shim(shim::ShimArgs),
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    match command {
        Command::Ledger(command) => ledger::run(*command, &Workspace::open(env)?),
        Command::Resume(args) => resume::run(args, &Workspace::open(env)?),
        Command::Handoff(command) => handoff::run(command, &Workspace::open(env)?),
        Command::Import(args) => import::run(args, env),
        Command::Shim(args) => shim::run(&args, env),
        Command::Statusline => statusline::run(env),
    }
}
