//! The subcommands, in groups by job.

mod carry_on;
mod find;
mod graph;
mod help;
mod learn;
#[cfg(test)]
mod manual;
mod mcp;
mod pack;
mod scopes;
mod setup;
mod track;
mod ui;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use ctx_core::Env;

pub use carry_on::statusline::run as statusline;

/// Keep a coding agent's working state across clears, compactions and days
#[derive(Parser)]
#[command(name = "ctx", version, after_help = "Example:\n  ctx init\n  ctx query \"login timeout\"")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    CarryOn(carry_on::Command),
    #[command(flatten)]
    Find(find::Command),
    #[command(flatten)]
    Track(track::Command),
    #[command(flatten)]
    Scopes(scopes::Command),
    #[command(flatten)]
    Learn(learn::Command),
    #[command(flatten)]
    Pack(pack::Command),
    #[command(flatten)]
    Graph(graph::Command),
    #[command(flatten)]
    Mcp(mcp::Command),
    #[command(flatten)]
    Ui(ui::Command),
}

pub fn parser() -> clap::Command {
    help::grouped(Cli::command())
}

pub fn run(cli: Cli, env: &Env) -> Result<()> {
    let shows_threads = match &cli.command {
        Some(Command::CarryOn(carry_on::Command::Shim(_) | carry_on::Command::Statusline)) => false,
        command => matches!(command, None | Some(Command::CarryOn(_) | Command::Track(_))),
    };
    if shows_threads {
        // A thread is shown as far as it is known, also if git fails.
        let _ = ctx_core::ops::after_turn::take_up(env);
    }
    let Some(command) = cli.command else { return track::overview(env) };
    match command {
        Command::Setup(command) => setup::run(command, env),
        Command::CarryOn(command) => carry_on::run(command, env),
        Command::Find(command) => find::run(command, env),
        Command::Track(command) => track::run(command, env),
        Command::Scopes(command) => scopes::run(command, env),
        Command::Learn(command) => learn::run(command, env),
        Command::Pack(command) => pack::run(command, env),
        Command::Graph(command) => graph::run(command, env),
        Command::Mcp(command) => mcp::run(command, env),
        Command::Ui(command) => ui::run(command, env),
    }
}
