use anyhow::Result;
use ctx_core::Env;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _env: &Env) -> Result<()> {
    match command {}
}

/// What a bare `ctx` shows.
pub fn overview(_env: &Env) -> Result<()> {
    crate::out::line(<super::Cli as clap::CommandFactory>::command().render_help())
}
