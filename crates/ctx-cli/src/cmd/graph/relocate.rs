use anyhow::Result;
use ctx_code::graph::Graph;
use ctx_code::graph::relocate::{Request, plan};
use ctx_core::Workspace;

use super::change::ChangeArgs;
use crate::waiting::spinning;

/// Print a patch that moves a Python, TypeScript or JavaScript definition to another module
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx move validateEmail src/validation.ts\n  ctx move shop/cart.py:TAX_RATE shop/tax.py --apply"
)]
pub struct MoveArgs {
    /// A top-level function, class, type or constant: a name, PATH:NAME or PATH:LINE
    symbol: String,
    /// The module to put it in, new or existing
    file: String,
    #[command(flatten)]
    pub change: ChangeArgs,
}

pub fn run(args: MoveArgs, graph: &Graph, workspace: &Workspace) -> Result<()> {
    let ChangeArgs { include, skip, .. } = &args.change;
    let request = Request { symbol: &args.symbol, file: &args.file, include, skip };
    let moved = spinning("Planning the move", || plan(graph, &workspace.worktree(), &request))?;
    let done = format!("Moved {} from {} to {}", moved.symbol, moved.from, moved.to);
    args.change.carry_out(&moved, &moved.change, &done, workspace)
}
