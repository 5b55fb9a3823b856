use anyhow::Result;
use ctx_core::Env;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _env: &Env) -> Result<()> {
    match command {}
}
