use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::ops::resolve;
use ctx_text::text;

use crate::out::{self, ID};
use crate::waiting::reading;

/// Close a question, step or blocker, or mark a decision as superseded
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx resolve 3f9a1c --answer \"Rotate them on every use\"")]
pub struct Args {
    /// The item's id, as `ctx show` and `ctx topic show` give it
    item: String,
    /// The answer; `ctx decisions` then lists it
    #[arg(long, value_name = "TEXT", conflicts_with = "by")]
    answer: Option<String>,
    /// The item or note that takes its place
    #[arg(long, value_name = "ID")]
    by: Option<String>,
    /// Record it in the repository, so that it reaches other clones
    #[arg(long)]
    share: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let resolved = reading(|| {
        resolve::resolve(workspace, &args.item, args.answer.as_deref(), args.by.as_deref(), args.share)
    })?;
    if args.json {
        return out::json(&resolved);
    }
    let (item, when) = (&resolved.item, if resolved.changed { "is now" } else { "was already" });
    out::line(format_args!("{ID}{}{ID:#} {when} {}: {}", item.id, item.state, text::summary(&item.text, 200)))
}
