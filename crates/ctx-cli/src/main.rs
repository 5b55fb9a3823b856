//! The `ctx` command.

mod cmd;
mod out;
mod waiting;

use std::process::ExitCode;

use anyhow::Result;
use clap::FromArgMatches;
use ctx_core::setup::limits;

/// The system's allocator makes a call to the kernel whenever a thread's heap grows.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => out::report(&error),
    }
}

fn run() -> Result<()> {
    let env = ctx_cli::environment()?;
    // Agents redraw the status line many times a turn, and building the parser would take longer than the answer.
    if std::env::args_os().skip(1).eq(["statusline"]) {
        return cmd::statusline(&env);
    }
    let cli = cmd::Cli::from_arg_matches(&cmd::parser().get_matches()).unwrap_or_else(|error| error.exit());
    let args: Vec<_> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    limits::check(&env, &args)?;
    cmd::run(cli, &env)
}
