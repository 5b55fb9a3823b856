mod project;
mod remember;
mod share;
mod work;

use anyhow::Result;
use ctx_core::Env;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Keep a fact or preference for every conversation
    Remember(remember::Args),
    /// Offer a note or an item to your other projects, or put it in the repository
    Share(share::Args),
    /// Keep track of work to do, in a project or outside any
    #[command(subcommand, after_help = "Example:\n  ctx work add \"Renew the certificate\" --due friday")]
    Work(work::Command),
    /// List, name, link and forget projects
    #[command(subcommand, after_help = "Example:\n  ctx project link api")]
    Project(project::Command),
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    match command {
        Command::Remember(args) => remember::run(args, env),
        Command::Share(args) => share::run(args, env),
        Command::Work(command) => work::run(command, env),
        Command::Project(command) => project::run(command, env),
    }
}

/// Stored text as one line for the terminal.
fn shown(text: &str) -> String {
    ctx_text::text::summary(text, 200)
}
