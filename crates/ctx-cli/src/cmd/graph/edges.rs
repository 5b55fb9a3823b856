use anyhow::Result;
use ctx_code::graph::{Graph, Selection};
use ctx_core::Workspace;

use crate::out::{self, DIM, ID, WARN};

/// List what a symbol, file or folder calls, imports, extends, implements and uses
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx edges Cart.total\n  ctx edges src --json")]
pub struct EdgesArgs {
    /// A name, TYPE.NAME, PATH:NAME, PATH:LINE, a file or a folder
    #[arg(value_name = "SYMBOL|FILE")]
    subject: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: EdgesArgs, graph: &Graph, workspace: &Workspace) -> Result<()> {
    let edges: Vec<_> = match graph.select(&workspace.worktree(), &args.subject)? {
        Selection::Files(files) => files.into_iter().flat_map(|file| graph.edges_in(file)).collect(),
        Selection::Symbols(symbols) => symbols.into_iter().flat_map(|id| graph.edges_from(id)).collect(),
    };
    let links = Vec::from_iter(edges.iter().map(|edge| graph.link(edge)));
    if args.json {
        return out::json(&links);
    }
    if links.is_empty() {
        out::note("It uses nothing else in the repository. `ctx impact` shows what uses it.");
    }
    for link in links {
        let guess = if link.guess { format!("  {WARN}(guess){WARN:#}") } else { String::new() };
        let (from, to) =
            (format!("{}:{}", link.file_path, link.line), format!("{}:{}", link.to_file_path, link.to_line));
        out::line(format_args!(
            "{ID}{from}{ID:#}  {} {}  {DIM}{to}{DIM:#}{guess}",
            link.kind.name(),
            link.to_symbol
        ))?;
    }
    Ok(())
}
