use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::index::cache::{Filter, Index};
use ctx_core::index::search::{self, Listing};
use ctx_core::ops::handoff::{self, NewHandoff};
use ctx_core::state::standing::Standing;
use ctx_core::state::unfinished;
use ctx_core::store::note::{self, Kind, Outcome};
use ctx_core::store::thread::{Thread, recent};
use ctx_text::text;
use serde_json::json;

use super::lines::{Lines, named_thread};
use crate::out::{self, DIM, ID};
use crate::waiting::reading;

/// Write a thread's state down for whoever carries on, and record how it turned out
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctx handoff create --next \"Backfill the old rows\"")]
pub enum HandoffCommand {
    Create(Box<CreateArgs>),
    /// List handoffs, the latest first
    #[command(after_help = "Example:\n  ctx handoff list --outcome unknown")]
    List {
        /// Only with this outcome
        #[arg(long)]
        outcome: Option<Outcome>,
        /// Show at most this many
        #[arg(long, short = 'n', default_value_t = 30, value_name = "N")]
        limit: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Record how the work turned out
    #[command(after_help = "Example:\n  ctx handoff mark 3f9a1c partial_plus")]
    Mark {
        /// The handoff's id or path
        id: String,
        /// SUCCEEDED, PARTIAL_PLUS, PARTIAL_MINUS, FAILED or UNKNOWN
        outcome: Outcome,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

/// Write a handoff from the current thread, in the repository's .ctx/handoffs
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx handoff create\n  ctx handoff create --failed \"Polling: too slow\" --outcome partial_plus"
)]
pub struct CreateArgs {
    /// Its title; the goal by default
    #[arg(long)]
    title: Option<String>,
    /// The topic that it belongs to
    #[arg(long)]
    topic: Option<String>,
    /// SUCCEEDED, PARTIAL_PLUS, PARTIAL_MINUS, FAILED or UNKNOWN
    #[arg(long)]
    outcome: Option<Outcome>,
    /// Keep it in the private store
    #[arg(long)]
    private: bool,
    /// Add a Markdown or YAML note; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The thread's id or name; the current thread by default
    #[arg(long)]
    thread: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    lines: Lines,
}

pub fn run(command: HandoffCommand, workspace: &Workspace) -> Result<()> {
    match command {
        HandoffCommand::Create(args) => create(*args, workspace),
        HandoffCommand::List { outcome, limit, json } => list(workspace, outcome, limit, json),
        HandoffCommand::Mark { id, outcome, json } => {
            let note = reading(|| search::find(workspace, &id, false))?.0.note;
            handoff::mark(workspace, &note, outcome)?;
            match json {
                true => out::json(&json!({ "id": note.id, "outcome": outcome })),
                false => out::line(format_args!(
                    "Marked {ID}{}{ID:#} {outcome}: {}",
                    note.id,
                    text::summary(&note.title, 80)
                )),
            }
        }
    }
}

fn create(args: CreateArgs, workspace: &Workspace) -> Result<()> {
    let CreateArgs { title, topic, outcome, private, from, thread, json, lines } = args;
    let mut draft = NewHandoff {
        title,
        topic,
        outcome,
        private,
        quotes: false,
        lines: lines.into_vec(),
        document: from.map(|path| note::read_given(workspace, &path, std::io::stdin())).transpose()?,
    };
    let thread = match named_thread(workspace, thread.as_deref())? {
        Some(named) => Some(named),
        None => unfinished::current(workspace)?,
    };
    if let Some(thread) = thread.as_ref().filter(|_| !private && !json && workspace.project.is_some()) {
        draft.quotes = agrees_to_quote(workspace, thread)?;
    }
    let created = handoff::create(workspace, thread.as_ref(), draft)?;
    match json {
        true => out::json(&created),
        false => {
            out::line(format_args!("Wrote {ID}{}{ID:#} {}", created.id, workspace.relative(&created.path)))
        }
    }
}

/// What the user typed goes into the repository only once they have seen it and said so.
fn agrees_to_quote(workspace: &Workspace, thread: &Thread) -> Result<bool> {
    if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal())
        || recent::caller(workspace).is_some()
    {
        return Ok(false);
    }
    let said = handoff::said(workspace, &Standing::of(workspace, thread)?);
    if said.is_empty() {
        return Ok(false);
    }
    out::note(said.join("\n"));
    let question = "Quote this conversation in the handoff, where everyone with the repository can read it?";
    Ok(dialoguer::Confirm::new().with_prompt(question).default(false).interact()?)
}

fn list(workspace: &Workspace, outcome: Option<Outcome>, limit: usize, json: bool) -> Result<()> {
    let notes = reading(|| Index::current(workspace))?
        .notes(&Filter { kinds: vec![Kind::Handoff], outcome, ..Filter::default() }, limit)?;
    if json {
        return out::json(
            &notes.iter().map(|note| Listing::new(note, workspace.name(), 0.0, "")).collect::<Vec<_>>(),
        );
    }
    if notes.is_empty() {
        out::note("No handoffs yet. `ctx handoff create` writes one from the current thread.");
    }
    notes.iter().try_for_each(|note| {
        let date = note.date.map(|date| date.format("%Y-%m-%d").to_string()).unwrap_or_default();
        out::line(format_args!(
            "{ID}{}{ID:#}  {DIM}{date:<10}{DIM:#}  {:<13}  {}",
            note.id,
            note.outcome,
            text::summary(&note.title, 80)
        ))
    })
}
