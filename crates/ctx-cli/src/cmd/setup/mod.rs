//! Set-up and health.

mod completions;
mod config;
mod doctor;
mod init;
mod plans;
mod switch;
mod uninstall;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ctx_core::Env;
use ctx_core::base::host::Host;

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::InitArgs),
    Uninstall(uninstall::UninstallArgs),
    Doctor(doctor::DoctorArgs),
    /// Turn the hooks back on
    #[command(after_help = "Example:\n  ctx on --here")]
    On(switch::SwitchArgs),
    /// Stop the hooks from recording or saying anything
    #[command(after_help = "Example:\n  ctx off --here")]
    Off(switch::SwitchArgs),
    Config(config::ConfigArgs),
    Completions(completions::CompletionsArgs),
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    match command {
        Command::Init(args) => init::run(&args, env),
        Command::Uninstall(args) => uninstall::run(&args, env),
        Command::Doctor(args) => doctor::run(&args, env),
        Command::On(args) => switch::run(&args, env, true),
        Command::Off(args) => switch::run(&args, env, false),
        Command::Config(args) => config::run(args, env),
        Command::Completions(args) => completions::run(&args),
    }
}

pub fn search_path() -> Vec<PathBuf> {
    std::env::var_os("PATH").map(|path| std::env::split_paths(&path).collect()).unwrap_or_default()
}

/// Parses an agent's name, and lists the names in the help.
fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.iter().map(|host| host.as_str())).try_map(|name| name.parse::<Host>())
}
