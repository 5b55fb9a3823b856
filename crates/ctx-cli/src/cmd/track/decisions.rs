use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::state::point::Point;
use ctx_core::store::note::State;
use ctx_core::view::topic::thought;
use ctx_text::text;

use super::{day, point_line, section};
use crate::out::{self, BOLD, DIM, ID, WARN};
use crate::waiting::reading;

/// Show what was decided and said on a matter, and the rules that bear on it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx decisions session storage")]
pub struct Args {
    /// The matter, in any words; without any, the latest decisions
    text: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let matter = args.text.join(" ");
    let found = match matter.trim() {
        "" => reading(|| thought::latest(workspace))?,
        matter => reading(|| thought::decisions(workspace, matter))?,
    };
    if args.json {
        return out::json(&found);
    }
    if found.decisions.is_empty() && found.rules.is_empty() && found.turns.is_empty() {
        out::note("No such decision is recorded. `ctx query` searches everything else.");
        return Ok(());
    }
    let named = if matter.trim().is_empty() { "any matter" } else { &matter };
    out::line(format_args!("{BOLD}On {}{BOLD:#}", text::summary(named, 100)))?;
    let (standing, superseded): (Vec<_>, Vec<_>) =
        found.decisions.iter().partition(|point| point.state == State::Open);
    section("Decided, the latest first", 15, standing.iter().map(|point| point_line(point, "")))?;
    let mark = |point: &Point| format!("{WARN}{}:{WARN:#} ", point.status.unwrap_or("superseded"));
    section("Not in force", 10, superseded.iter().map(|point| point_line(point, &mark(point))))?;
    section("Rules and preferences", 10, found.rules.iter().map(|point| point_line(point, "")))?;
    let turns = found.turns.iter().map(|turn| {
        let (id, day) = (text::printable(&turn.conversation), day(Some(turn.date)));
        format!("{ID}{id}{ID:#}  {DIM}{day}{DIM:#}\n  {}", turn.lines().join("\n  "))
    });
    section("Discussed, the latest last", usize::MAX, turns)
}
