use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::base::host::Host;
use ctx_core::base::scope::Scope;
use ctx_core::view::learn::{self, Edits, Guard, LessonKind, ProposalKind};
use serde_json::json;

use super::{compound, lesson_line};
use crate::out::{self, ID};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what was learnt from handoffs and conversations, newest first
    #[command(after_help = "Example:\n  ctx learnings list --kind failed")]
    List {
        /// Only lessons of this kind: failed, worked, decision, learning, correction or fix
        #[arg(long)]
        kind: Option<LessonKind>,
        /// How many to show; 50 by default, and all with --json
        #[arg(long)]
        limit: Option<usize>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    Compound(compound::Args),
    Accept(AcceptArgs),
    /// Turn a proposal down for good
    #[command(after_help = "Example:\n  ctx learnings reject 3fa9")]
    Reject {
        /// The proposal, as `ctx learnings compound` lists it
        id: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

/// Write a proposal where the agent loads it, and arm its guard if it is a hook
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx learnings accept 3fa9\n  ctx learnings accept 3fa9 --text \"Use pnpm.\" --guard-command \"npm install\""
)]
pub struct AcceptArgs {
    /// The proposal, as `ctx learnings compound` lists it
    id: String,
    /// Your own wording
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Edit the wording in your editor first
    #[arg(long, conflicts_with = "text")]
    edit: bool,
    /// Make it a rule, a skill or a hook
    #[arg(long)]
    kind: Option<ProposalKind>,
    /// Write it for this project, or for the user in every project
    #[arg(long)]
    scope: Option<Scope>,
    /// Load the rule only for files that match; repeatable
    #[arg(long = "path", value_name = "GLOB")]
    paths: Vec<String>,
    /// Load the rule for all files
    #[arg(long, conflicts_with = "paths")]
    everywhere: bool,
    /// Ask before a command that has this program and these words
    #[arg(long, value_name = "WORDS")]
    guard_command: Option<String>,
    /// Ask before an edit of this file, folder or glob
    #[arg(long, value_name = "GLOB", conflicts_with = "guard_command")]
    guard_path: Option<String>,
    /// Write it for this agent: claude, codex or gemini; repeatable; those in use by default
    #[arg(long = "host", value_name = "HOST")]
    hosts: Vec<Host>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: Command, workspace: &Workspace) -> Result<()> {
    match command {
        Command::List { kind, limit, json } => list(workspace, kind, limit, json),
        Command::Compound(args) => compound::run(args, workspace),
        Command::Accept(args) => accept(args, workspace),
        Command::Reject { id, json } => {
            let proposal = learn::find_proposal(workspace, &id)?;
            learn::reject(workspace, &proposal)?;
            match json {
                true => out::json(&json!({ "id": proposal.id })),
                false => out::line(format_args!(
                    "Rejected {ID}{}{ID:#}. It will not be proposed again.",
                    proposal.id
                )),
            }
        }
    }
}

fn list(workspace: &Workspace, kind: Option<LessonKind>, limit: Option<usize>, json: bool) -> Result<()> {
    let mut lessons = learn::lessons(workspace)?;
    lessons.retain(|lesson| kind.is_none_or(|kind| lesson.kind == kind));
    let total = lessons.len();
    lessons.truncate(limit.unwrap_or(if json { total } else { 50 }));
    if json {
        return out::json(&lessons);
    }
    lessons.iter().try_for_each(|lesson| out::line(lesson_line(workspace, lesson)))?;
    if total == 0 {
        out::note(
            "No lessons yet. They come from your corrections, from fixed commands and from `ctx handoff create --failed TEXT`.",
        );
    } else if total > lessons.len() {
        out::note(format_args!("{} of {total}; --limit shows more.", lessons.len()));
    }
    Ok(())
}

fn accept(args: AcceptArgs, workspace: &Workspace) -> Result<()> {
    let proposal = learn::find_proposal(workspace, &args.id)?;
    let text = match args.edit {
        true => Some(
            compound::edit(&proposal)?
                .ok_or_else(|| anyhow::anyhow!("the draft was not saved, so nothing was accepted"))?,
        ),
        false => args.text,
    };
    let edits = Edits {
        text,
        kind: args.kind,
        scope: args.scope,
        paths: (args.everywhere || !args.paths.is_empty()).then_some(args.paths),
        guard: args.guard_command.map(Guard::Command).or(args.guard_path.map(Guard::Path)),
        hosts: args.hosts,
    };
    let rule = learn::accept(workspace, &proposal, edits)?;
    if args.json { out::json(&rule) } else { compound::report_accepted(&rule) }
}
