use anyhow::Result;
use ctx_code::graph::Graph;
use ctx_code::graph::rename::{Request, plan};
use ctx_core::Workspace;

use super::change::ChangeArgs;
use crate::waiting::spinning;

/// Print a patch that renames a definition, its imports and its uses
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx rename validateEmail checkEmail\n  ctx rename Cart.total sum --skip src/report.py:12 --apply"
)]
pub struct RenameArgs {
    /// A name, TYPE.NAME, PATH:NAME or PATH:LINE
    old: String,
    /// The new name alone
    new: String,
    #[command(flatten)]
    pub change: ChangeArgs,
}

pub fn run(args: RenameArgs, graph: &Graph, workspace: &Workspace) -> Result<()> {
    let ChangeArgs { include, skip, .. } = &args.change;
    let request = Request { old: &args.old, new: &args.new, include, skip };
    let rename = spinning("Planning the rename", || plan(graph, &workspace.worktree(), &request))?;
    let done = format!("Renamed {} to {}", rename.old, rename.new);
    args.change.carry_out(&rename, &rename.change, &done, workspace)
}
