use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::index::model::Availability;
use ctx_core::ops::catch_up::{self, Progress, Updated};
use ctx_text::text;
use indicatif::ProgressBar;

use crate::out;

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
    let Updated { stats, meaning } = update_with_progress(workspace, args.rebuild)?;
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

/// Updates the index with progress bars, and tells what was skipped or is missing.
pub fn update_with_progress(workspace: &Workspace, rebuild: bool) -> Result<Updated> {
    let mut bar: Option<ProgressBar> = None;
    let updated = catch_up::update(workspace, rebuild, &mut |progress| {
        let (message, done, total) = match progress {
            Progress::Downloading { done, total } => ("Downloading the model", done, total),
            Progress::Embedding { done, total } => ("Embedding", done, total),
        };
        bar.take_if(|bar| bar.message() != message);
        let bar = bar.get_or_insert_with(|| out::progress(message, total));
        bar.set_length(total);
        bar.set_position(done);
    })?;
    drop(bar);
    for problem in &updated.stats.problems {
        out::note(format_args!("Skipped: {}", text::printable(problem)));
    }
    if let Availability::Missing(reason) = &updated.meaning {
        out::note(format_args!("Search goes by words only: {reason}."));
    }
    Ok(updated)
}
