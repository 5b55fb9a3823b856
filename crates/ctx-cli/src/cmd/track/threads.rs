use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::view::topic;
use ctx_text::text;

use crate::out;
use crate::waiting::reading;

/// List the unfinished lines of work, the latest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx threads\n  ctx threads --dormant 14")]
pub struct Args {
    /// Only those idle for at least this many days
    #[arg(long, value_name = "DAYS", num_args = 0..=1, default_missing_value = "7")]
    dormant: Option<u32>,
    /// Show at most this many; 20 by default, and all as JSON
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let threads = reading(|| topic::threads(workspace, args.dormant.unwrap_or(0).into()))?;
    let shown = &threads[..threads.len().min(args.limit.unwrap_or(if args.json { usize::MAX } else { 20 }))];
    if args.json {
        return out::json(&shown);
    }
    shown.iter().try_for_each(|thread| out::line(super::thread_lines(thread, workspace.env.now())))?;
    match (threads.len(), args.dormant) {
        (0, Some(days)) => {
            out::note(format_args!("No thread has been idle for {}.", text::count(days as usize, "day")))
        }
        (0, None) => out::note("No thread is unfinished. `ctx ledger list` shows those that have ended."),
        (all, _) if all > shown.len() => {
            out::note(format_args!("{} of {all}; raise --limit for more.", shown.len()))
        }
        _ => {}
    }
    Ok(())
}
