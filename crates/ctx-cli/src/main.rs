//! The `ctx` command.

mod cmd;
mod out;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = cmd::Cli::parse();
    match ctx_cli::environment().and_then(|env| cmd::run(cli, &env)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => out::report(&error),
    }
}
