use anyhow::Result;
use ctx_code::graph::Graph;
use ctx_code::graph::impact::{Options, Subject, impact};
use ctx_core::Workspace;

use crate::out;
use crate::waiting::spinning;

/// Show the functions, files and tests that a symbol, a file or the current diff affects
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx impact validateEmail\n  ctx impact src/store.ts --format mermaid\n  ctx impact --diff main"
)]
pub struct ImpactArgs {
    /// A name, TYPE.NAME, PATH:NAME, PATH:LINE, a file or a folder; without one, the current diff
    #[arg(value_name = "SYMBOL|FILE")]
    subject: Option<String>,
    /// Start from the uncommitted changes, or from all changes since the branch left REVISION
    #[arg(long, value_name = "REVISION", num_args = 0..=1, default_missing_value = "HEAD", conflicts_with = "subject")]
    diff: Option<String>,
    /// Follow users of users this many steps; without it, 3 steps, and on to every test
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    depth: Option<usize>,
    /// Leave out edges that are matched by name only
    #[arg(long)]
    no_guesses: bool,
    /// Draw at most this many affected symbols; JSON has them all
    #[arg(long, short = 'n', default_value_t = 60, value_name = "N")]
    limit: usize,
    /// How to print it
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Tree)]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Tree,
    Json,
    Mermaid,
}

pub fn run(args: ImpactArgs, graph: &Graph, workspace: &Workspace) -> Result<()> {
    let subject = match &args.subject {
        Some(text) => Subject::Named(text),
        None => Subject::Diff(args.diff.as_deref().unwrap_or("HEAD")),
    };
    let options = Options { depth: args.depth, follow_guesses: !args.no_guesses };
    let impact = spinning("Following the users", || impact(graph, &workspace.worktree(), subject, options))?;
    match if args.json { Format::Json } else { args.format } {
        Format::Json => out::json(&impact),
        Format::Mermaid => out::line(impact.mermaid(args.limit).trim_end()),
        Format::Tree if impact.nodes.is_empty() => {
            out::note(
                "No code has changed. Name a symbol or a file, or compare with a branch: `ctx impact --diff main`.",
            );
            Ok(())
        }
        Format::Tree => out::line(impact.tree(args.limit).trim_end()),
    }
}
