//! Learning from outcomes.

mod compound;
mod learnings;
mod plan;
mod rules;

use anyhow::Result;
use ctx_core::view::learn::Lesson;
use ctx_core::{Env, Workspace};
use ctx_text::text;

use crate::out::{DIM, ID};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find precedent for a plan, or check one against what failed before
    #[command(
        subcommand,
        after_help = "Example:\n  ctx plan precedent \"rate limiting\"\n  ctx plan check docs/plans/limits.md"
    )]
    Plan(plan::Command),
    /// List lessons, and turn those that keep coming back into rules
    #[command(subcommand, after_help = "Example:\n  ctx learnings list\n  ctx learnings compound")]
    Learnings(learnings::Command),
    /// See how accepted rules have fared, and retire them
    #[command(subcommand, after_help = "Example:\n  ctx rules list\n  ctx rules mark 3fa9 helpful")]
    Rules(rules::Command),
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    let workspace = Workspace::open(env)?;
    match command {
        Command::Plan(command) => plan::run(command, &workspace),
        Command::Learnings(command) => learnings::run(command, &workspace),
        Command::Rules(command) => rules::run(command, &workspace),
    }
}

fn lesson_line(workspace: &Workspace, lesson: &Lesson) -> String {
    let date = lesson.date.map_or(" ".repeat(10), |date| date.format("%Y-%m-%d").to_string());
    let place =
        if lesson.project == workspace.name() { String::new() } else { format!("(in {}) ", lesson.project) };
    // Some lessons are drawn from the events of a conversation and are no item that `ctx show` could find.
    let id = if lesson.is_item() { &lesson.id } else { &lesson.note };
    format!(
        "{ID}{id}{ID:#}  {DIM}{date}  {:10}{DIM:#}  {}",
        lesson.kind,
        text::summary(&(place + &lesson.line()), if lesson.is_item() { 300 } else { 600 })
    )
}

/// The latest few lessons, one to a line and indented.
fn evidence(workspace: &Workspace, lessons: &[Lesson]) -> String {
    const SHOWN: usize = 5;
    let hidden = lessons.len().saturating_sub(SHOWN);
    let lines = lessons[hidden..].iter().map(|lesson| format!("\n    {}", lesson_line(workspace, lesson)));
    lines.chain((hidden > 0).then(|| format!("\n    {DIM}and {hidden} more{DIM:#}"))).collect()
}

fn indented(words: &str) -> String {
    text::printable(words).replace('\n', "\n  ")
}
