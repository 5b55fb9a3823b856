//! The `ctx` command.

mod cmd;
mod out;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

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
    let cli = cmd::Cli::parse();
    if std::env::var_os("CODEX_SESSION_ID").is_some() {
        let args: Vec<_> =
            std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
        ctx_core::setup::permissions::check_codex_order(&args)?;
    }
    cmd::run(cli, &env)
}
