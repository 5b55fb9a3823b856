use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::ops::forget;
use ctx_text::text;

use crate::out;

/// Erase a note, a conversation or an item for good
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx show 3f9a --items\n  ctx forget 7c01d2")]
pub struct ForgetArgs {
    /// An id, the start of one, or a note's path
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: ForgetArgs, workspace: &Workspace) -> Result<()> {
    let forgotten = forget::forget(workspace, &args.id)?;
    if args.json {
        return out::json(&forgotten);
    }
    let mut lines = vec![format!("Forgot {} {}.", forgotten.what, forgotten.id)];
    lines.extend(forgotten.hidden_in.map(|path| {
        format!("It is only hidden: {} and git's history still have the text.", workspace.relative(&path))
    }));
    if !forgotten.also_in.is_empty() {
        lines.push(format!(
            "The same words are in {}; see `ctx show ID --items`.",
            forgotten.also_in.join(", ")
        ));
    }
    if !forgotten.copies.is_empty() {
        lines.push(format!("Also erased what was shared of it: {}.", forgotten.copies.join(", ")));
    }
    if forgotten.stops_recording {
        lines.push(
            "Its conversation is still open, and no more of it is recorded. Recording starts again with /clear or a new one."
                .to_owned(),
        );
    }
    out::line(text::printable(&lines.join("\n")))
}
