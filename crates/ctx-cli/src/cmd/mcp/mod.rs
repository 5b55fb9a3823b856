//! `ctx mcp`: the core's operations as tools of the Model Context Protocol.
//!
//! Nothing is kept between calls, so no answer is stale after a clear, an edit or a checkout. No tool has a parameter
//! that names a project or a scope: a model sees what its own workspace sees.

mod caller;
mod code;
mod notes;
mod server;
mod tool;
mod work;

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_core::Env;

use crate::out;
use caller::Launch;
use tool::Tool;

const TOOLS: &[Tool] = &[
    notes::SEARCH,
    notes::SHOW,
    notes::RESUME,
    notes::RECORD,
    notes::TOPICS,
    work::WORK,
    notes::PRECEDENT,
    code::PACK,
    code::SYMBOLS,
    code::IMPACT,
    code::MOVE,
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve ctx's tools to an MCP client on standard input and output
    #[command(after_help = "Example:\n  ctx mcp\n  ctx mcp --folder ~/code/app")]
    Mcp {
        /// The project's folder, for a client that starts its servers elsewhere
        #[arg(long)]
        folder: Option<PathBuf>,
    },
}

pub fn run(Command::Mcp { folder }: Command, env: &Env) -> Result<()> {
    let folder = folder.map(|folder| env.cwd.join(folder));
    if let Some(folder) = &folder {
        ensure!(folder.is_dir(), "{} is not a folder; give --folder the project's path", folder.display());
    }
    if std::io::stdin().is_terminal() {
        out::note(
            "Waiting for an MCP client on standard input; Ctrl-D quits. `ctx init` sets agents up to start this.",
        );
    }
    server::serve(Launch { env: env.clone(), folder })
}
