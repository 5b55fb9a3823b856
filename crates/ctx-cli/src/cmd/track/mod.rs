//! Keeping track: topics, threads, decisions, reviews and the state of things.

mod decisions;
mod resolve;
mod review;
mod status;
mod threads;
mod topic;
mod why;

use anyhow::Result;
use ctx_core::state::point::Point;
use ctx_core::view::topic::OpenThread;
use ctx_core::{Env, Time, Workspace};
use ctx_text::text;

use crate::out::{self, BOLD, DIM, ID};

pub use status::overview;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Follow subjects across conversations: where each stands, and how the thinking went
    #[command(subcommand, after_help = "Example:\n  ctx topic list\n  ctx topic show auth")]
    Topic(topic::Command),
    Threads(threads::Args),
    Decisions(decisions::Args),
    Resolve(resolve::Args),
    Review(review::Args),
    Status(status::Args),
    Why(why::Args),
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    let workspace = &Workspace::open(env)?;
    match command {
        Command::Topic(command) => topic::run(command, workspace),
        Command::Threads(args) => threads::run(args, workspace),
        Command::Decisions(args) => decisions::run(args, workspace),
        Command::Resolve(args) => resolve::run(args, workspace),
        Command::Review(args) => review::run(args, workspace),
        Command::Status(args) => status::run(args, workspace),
        Command::Why(args) => why::run(args, workspace),
    }
}

/// A heading and its first `limit` lines, or nothing if there are none.
fn section(heading: &str, limit: usize, lines: impl IntoIterator<Item = String>) -> Result<()> {
    let lines: Vec<_> = lines.into_iter().collect();
    if lines.is_empty() {
        return Ok(());
    }
    out::line(format_args!("\n{BOLD}{heading}{BOLD:#}"))?;
    lines
        .iter()
        .take(limit)
        .try_for_each(|line| out::line(format_args!("  {}", line.replace('\n', "\n  "))))?;
    match lines.len().saturating_sub(limit) {
        0 => Ok(()),
        more => out::line(format_args!("  {DIM}and {more} more; --json lists them all{DIM:#}")),
    }
}

fn day(date: Option<Time>) -> String {
    date.map_or("undated   ".to_owned(), |date| date.format("%Y-%m-%d").to_string())
}

/// Its id and date, then `lead` and its text.
fn point_line(point: &Point, lead: &str) -> String {
    let origin =
        point.origin.as_ref().map(|origin| format!(" {DIM}(from {}){DIM:#}", text::summary(origin, 60)));
    let (id, words) = (text::printable(&point.id), text::summary(&point.text, 300));
    format!("{ID}{id}{ID:#}  {DIM}{}{DIM:#}  {lead}{words}{}", day(point.date), origin.unwrap_or_default())
}

fn thread_lines(thread: &OpenThread, now: Time) -> String {
    let (id, ago) = (text::printable(&thread.id), text::ago(thread.active, now));
    let open = (!thread.open.is_empty()).then(|| format!(" {DIM}({} open){DIM:#}", thread.open.len()));
    let next = thread.next_step.as_ref().map(|step| format!("\n{:30}Next: {}", "", text::summary(step, 100)));
    format!(
        "{ID}{id:12}{ID:#}  {DIM}{ago:14}{DIM:#}  {}{}{}",
        thread.title,
        open.unwrap_or_default(),
        next.unwrap_or_default()
    )
}
