use anyhow::Result;
use ctx_core::ops::status::{Health, Status, status};
use ctx_core::store::note::Kind;
use ctx_core::{Env, Workspace};
use ctx_text::text;

use super::review;
use crate::out::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::waiting::reading;

const SHOWN: usize = 5;

/// Show that the safety net holds: what is saved, how recently, and whether capture works
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx status")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let (status, now) = (reading(|| status(workspace, ctx_core::setup::is_installed))?, workspace.env.now());
    if args.json {
        return out::json(&status);
    }
    heading(&status)?;
    let count = |(kind, count): (&Kind, &usize)| match kind {
        Kind::Session => text::count(*count, "conversation"),
        Kind::Work => text::count(*count, "work item"),
        Kind::Memory if *count > 1 => format!("{count} memories"),
        kind => text::count(*count, kind.as_str()),
    };
    let saved = status.notes.iter().rev().map(count).collect::<Vec<_>>().join(", ");
    row(
        "Saved",
        if saved.is_empty() { "nothing yet; `ctx import` reads past conversations" } else { &saved },
    )?;
    status.last_saved.iter().try_for_each(|at| row("Last save", &text::ago(*at, now)))?;
    status.thread.iter().try_for_each(|thread| row("Thread", &thread.line(now)))?;
    status.ledger.iter().try_for_each(|path| row("Ledger", &path.to_string_lossy()))?;

    row("Search", &status.search)?;
    status.savings.line().iter().try_for_each(|line| row("Tokens", line))?;
    row("Store", &status.store.to_string_lossy())?;
    review::print(&status.review, now, SHOWN)
}

/// What a bare `ctx` shows: where things stand.
pub fn overview(env: &Env) -> Result<()> {
    let workspace = &Workspace::open(env)?;
    let status = reading(|| status(workspace, ctx_core::setup::is_installed))?;
    heading(&status)?;
    review::print(&status.review, env.now(), SHOWN)?;
    let next = match status.notes.is_empty() {
        true => "`ctx init` sets up your agents, and `ctx import` reads past conversations.",
        false => "`ctx resume ID` carries a thread on, and `ctx query TEXT` searches.",
    };
    out::line(format_args!("\n{DIM}{next} `ctx --help` lists every command.{DIM:#}"))
}

fn heading(status: &Status) -> Result<()> {
    let branch = status.branch.as_ref().map(|branch| format!(" on {}", text::printable(branch)));
    out::line(format_args!(
        "{BOLD}{}{BOLD:#}{}",
        text::printable(&status.project),
        branch.unwrap_or_default()
    ))?;
    let style = match status.capture.state {
        Health::Working => GOOD,
        Health::Failing => BAD,
        _ => WARN,
    };
    let state = status.capture.state.as_str().replace('_', " ");
    out::line(format_args!(
        "{DIM}{:10}{DIM:#} {style}{state}{style:#}: {}",
        "Capture",
        text::printable(&status.capture.detail)
    ))
}

fn row(label: &str, value: &str) -> Result<()> {
    out::line(format_args!("{DIM}{label:10}{DIM:#} {}", text::printable(value)))
}
