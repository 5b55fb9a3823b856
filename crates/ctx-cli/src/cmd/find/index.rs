use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::index::model::Availability;
use ctx_core::ops::catch_up::{self, Progress, Updated};
use ctx_text::text;

use crate::out;
use crate::waiting;

/// Bring the search index up to date, and download the model if it is missing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx index\n  ctx index --rebuild")]
pub struct IndexArgs {
    /// Read every note and journal again
    #[arg(long)]
    rebuild: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: IndexArgs, workspace: &Workspace) -> Result<()> {
    let Updated { stats, meaning } = waiting::metered(waiting::READING, |meter| {
        catch_up::update(workspace, args.rebuild, &mut |progress| match progress {
            Progress::Downloading { done, total } => meter.set(waiting::DOWNLOADING, done, total),
            Progress::Embedding { done, total } => meter.set("Embedding", done, total),
        })
    })?;
    for problem in &stats.problems {
        out::note(format_args!("Skipped: {}", text::printable(problem)));
    }
    if let Availability::Missing(reason) = &meaning {
        out::note(format_args!("Search goes by words only: {reason}."));
    }
    if args.json {
        return out::json(&stats);
    }
    if stats.notes == 0 {
        return out::line(
            "No notes yet. `ctx import` adds past conversations, and `ctx handoff create` writes one.",
        );
    }
    let ways =
        if meaning == Availability::Ready && stats.unembedded == 0 { "words and meaning" } else { "words" };
    let (notes, passages) = (text::count(stats.notes, "note"), text::count(stats.passages, "passage"));
    out::line(format_args!("{notes} ({passages}) can be searched by {ways}."))
}
