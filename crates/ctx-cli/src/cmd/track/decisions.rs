use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::state::point::Point;
use ctx_core::store::note::State;
use ctx_core::view::topic::thought;
use ctx_text::text;

use super::{point_line, section};
use crate::out::{self, BOLD, WARN};

/// Show what was decided on a matter, and the rules and preferences that bear on it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx decisions session storage")]
pub struct Args {
    /// The matter, in any words
    #[arg(required = true)]
    text: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let matter = args.text.join(" ");
    let found = thought::decisions(workspace, &matter)?;
    if args.json {
        return out::json(&found);
    }
    if found.decisions.is_empty() && found.rules.is_empty() {
        out::note("No decision on that is recorded. `ctx query` searches everything else.");
        return Ok(());
    }
    out::line(format_args!("{BOLD}On {}{BOLD:#}", text::summary(&matter, 100)))?;
    let (standing, superseded): (Vec<_>, Vec<_>) =
        found.decisions.iter().partition(|point| point.state == State::Open);
    section("Decided, the latest first", 15, standing.iter().map(|point| point_line(point, "")))?;
    let mark = |point: &Point| format!("{WARN}{}:{WARN:#} ", point.status.unwrap_or("superseded"));
    section("Not in force", 10, superseded.iter().map(|point| point_line(point, &mark(point))))?;
    section("Rules and preferences", 10, found.rules.iter().map(|point| point_line(point, "")))
}
