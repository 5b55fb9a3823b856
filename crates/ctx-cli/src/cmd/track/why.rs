use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::view::recall::why::{self, Explained, Hearing};
use ctx_text::text;

use super::section;
use crate::out::{self, BOLD, DIM, ID};
use crate::waiting::reading;

/// Explain why the last prompt brought something up, or why it did not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx why")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let explained = reading(|| why::explain(workspace))?;
    let Some(explained) = explained.as_ref().filter(|_| !args.json) else {
        if args.json {
            return out::json(&explained);
        }
        out::note(
            "No prompt has been seen here since the last clear or compaction. `ctx status` checks the hooks.",
        );
        return Ok(());
    };
    print(workspace, explained, "The last prompt", &explained.last)?;
    if let Some(spoken) = &explained.last_spoken {
        out::line("")?;
        print(workspace, explained, "An earlier prompt", spoken)?;
    }
    let (spent, limit) = (explained.spent, explained.limit);
    out::line(format_args!(
        "\n{DIM}{spent} of {limit} tokens spent since the last clear or compaction.{DIM:#}"
    ))
}

fn print(workspace: &Workspace, explained: &Explained, which: &str, verdict: &Hearing) -> Result<()> {
    let ago = text::ago(verdict.at, workspace.env.now());
    let result = if verdict.tokens > 0 {
        format!("recalled {}", text::count(verdict.tokens, "token"))
    } else {
        "nothing recalled".to_owned()
    };
    out::line(format_args!("{BOLD}{which}, {ago}: {result}.{BOLD:#} {}", verdict.reason.explanation()))?;
    let title = |id: &str| explained.titles.get(id).map_or(String::new(), |title| text::summary(title, 90));
    let shown = verdict.ids.iter().filter(|id| explained.titles.contains_key(*id));
    section("Brought up", 12, shown.map(|id| format!("{ID}{}{ID:#}  {}", text::printable(id), title(id))))?;
    let weighed = verdict.weighed.iter().map(|note| {
        let meaning = note.cosine.map(|cosine| format!("meaning {cosine:.2}, ")).unwrap_or_default();
        let evidence = format!("{DIM}({meaning}words {:.2}){DIM:#}", note.share);
        format!(
            "{ID}{}{ID:#}  {:.2} {evidence}  {}",
            text::printable(&note.id),
            note.strength,
            title(&note.id)
        )
    });
    section(
        &format!("The chance that each bears on it; the first three need {:.2} together", verdict.needed),
        5,
        weighed,
    )
}
