use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cmd::Cli;
use crate::out;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx completions fish > ~/.config/fish/completions/ctx.fish")]
pub struct CompletionsArgs {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: &CompletionsArgs) -> Result<()> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ctx", &mut script);
    out::line(String::from_utf8(script)?.trim_end())
}
