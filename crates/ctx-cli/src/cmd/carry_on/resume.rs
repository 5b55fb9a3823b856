use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::ops::resume::{self, Resumed};

use crate::out;
use crate::waiting::reading;

/// Print the brief of a thread, a handoff or a topic; an agent that runs this carries it on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx resume\n  ctx resume .ctx/handoffs/2027-01-02-signup-form-3f9a1c.md")]
pub struct ResumeArgs {
    /// An id, a path or a topic; by default the current thread, else the latest handoff
    #[arg(value_name = "THREAD|HANDOFF|TOPIC")]
    reference: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: ResumeArgs, workspace: &Workspace) -> Result<()> {
    let reference = args.reference.join(" ");
    let reference = Some(reference.trim()).filter(|reference| !reference.is_empty());
    match reading(|| resume::resume(workspace, reference))? {
        resumed if args.json => out::json(&resumed),
        Resumed::Brief { text, .. } => out::line(text),
        Resumed::Menu { text } => {
            out::line(format_args!("Unfinished threads here; choose one with `ctx resume ID`:\n{text}"))
        }
        Resumed::Nothing => {
            out::note(
                "Nothing to resume here yet. `ctx ledger list` shows older threads; `ctx import` reads past conversations.",
            );
            Ok(())
        }
    }
}
