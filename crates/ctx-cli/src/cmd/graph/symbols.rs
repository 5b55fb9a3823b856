use anyhow::Result;
use ctx_code::graph::search::{Query, search};
use ctx_code::graph::{Graph, SymbolKind};
use ctx_core::Workspace;
use ctx_core::index::model;
use ctx_text::text;

use crate::out::{self, BOLD, DIM, ID};
use crate::waiting::spinning;

/// Find definitions by name or by what they do
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx symbols validateEmail\n  ctx symbols \"where do we validate user input\""
)]
pub struct SymbolsArgs {
    /// A name, TYPE.NAME, a part of a name, or a description
    #[arg(required = true)]
    text: Vec<String>,
    /// Show at most this many
    #[arg(long, short = 'n', default_value_t = 10, value_name = "N")]
    limit: usize,
    /// Only function, class, type, interface, variable or constant; may be repeated
    #[arg(long, value_delimiter = ',')]
    kind: Vec<SymbolKind>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: SymbolsArgs, graph: &Graph, workspace: &Workspace) -> Result<()> {
    let query = Query { text: &args.text.join(" "), limit: args.limit, kinds: &args.kind };
    let hits = spinning("Searching", || search(graph, &query, || model::open(workspace).ok()))?;
    if args.json {
        return out::json(&hits);
    }
    if hits.is_empty() {
        out::note("No definition matches. Try other words, or a part of the name.");
    }
    for definition in hits.iter().map(|hit| &hit.definition) {
        let (name, kind, line) = (definition.qualified_name(), definition.kind.name(), definition.line);
        let path = text::one_line(&definition.file_path);
        out::line(format_args!(
            "{ID}{path}:{line}{ID:#}  {kind} {BOLD}{name}{BOLD:#}\n  {}",
            definition.signature
        ))?;
        if let Some(documentation) = &definition.documentation {
            out::line(format_args!("  {DIM}{}{DIM:#}", text::clip(documentation, 160)))?;
        }
    }
    Ok(())
}
