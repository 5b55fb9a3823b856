//! Finding past work.

mod forget;
pub mod index;
mod query;
mod show;

use anyhow::Result;
use ctx_core::store::note::{Note, Outcome};
use ctx_core::{Env, Workspace};
use ctx_text::text;

use crate::out::{BAD, BOLD, DIM, GOOD, ID, WARN};

#[derive(clap::Subcommand)]
pub enum Command {
    Query(query::QueryArgs),
    Show(show::ShowArgs),
    Index(index::IndexArgs),
    Forget(forget::ForgetArgs),
    /// Index and embed in the background, for a limited time
    #[command(hide = true, after_help = "Example:\n  ctx catch-up")]
    CatchUp {
        /// Only ask git about the turns that have ended
        #[arg(long)]
        turns: bool,
    },
    /// Print the pack that the prompt hook gives for a bead
    #[command(hide = true, after_help = "Example:\n  ctx bead-pack bd-a1b2")]
    BeadPack {
        /// The bead's id
        id: String,
    },
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    let workspace = Workspace::open(env)?;
    match command {
        Command::Query(args) => query::run(args, &workspace),
        Command::Show(args) => show::run(args, &workspace),
        Command::Index(args) => index::run(args, &workspace),
        Command::Forget(args) => forget::run(args, &workspace),
        Command::BeadPack { id } => {
            ctx_core::view::pack::for_prompt(&workspace, &id)?.map_or(Ok(()), crate::out::line)
        }
        Command::CatchUp { turns } => ctx_core::ops::catch_up::run(&workspace, turns),
    }
}

/// Two lines: the note's id and title, then what and where it is.
fn heading(workspace: &Workspace, note: &Note, origin: &str) -> String {
    let mut facts = note.facts();
    facts.extend(
        match note.fields.get("origin").filter(|_| note.path.starts_with(workspace.env.shared_store())) {
            Some(project) => Some(format!("shared from {project}")),
            None => (origin != workspace.name()).then(|| format!("from {origin}")),
        },
    );
    facts.extend((!note.path.starts_with(&workspace.env.store)).then(|| workspace.relative(&note.path)));
    let style = match note.outcome {
        Outcome::Succeeded => GOOD,
        Outcome::Failed => BAD,
        _ => WARN,
    };
    let outcome = match note.outcome {
        Outcome::Unknown => String::new(),
        known => {
            format!("  {style}{known}{style:#}")
        }
    };
    let (id, title) = (text::printable(&note.id), text::summary(&note.title, 100));
    format!(
        "{ID}{id}{ID:#}  {BOLD}{title}{BOLD:#}{outcome}\n  {DIM}{}{DIM:#}",
        text::summary(&facts.join(" · "), 300)
    )
}
