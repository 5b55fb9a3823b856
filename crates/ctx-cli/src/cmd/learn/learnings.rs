use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::base::host::Host;
use ctx_core::base::scope::Scope;
use ctx_core::view::learn::{self, Edits, Guard, LessonKind, ProposalKind};
use serde_json::json;

use super::{compound, lesson_line};
use crate::out::{self, ID};
use crate::waiting::reading;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what was written down or seen to go wrong, newest first
    #[command(after_help = "Example:\n  ctx learnings list --kind failed\n  ctx learnings list --candidates")]
    List {
        /// Only lessons of this kind: failed, worked, decision, learning, constraint, fix, revert, redone or reply
        #[arg(long, value_parser = kinds)]
        kind: Option<Kinds>,
        /// Print quotes that may hold a lesson, grouped by meaning, the likeliest first
        #[arg(long, conflicts_with = "kind")]
        candidates: bool,
        /// How many to show; by default 50 lessons, or all with --json, or 8,000 characters of candidates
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
        /// The proposal, as `ctx learnings compound` or `list --candidates` gives it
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
    /// The proposal, as `ctx learnings compound` or `list --candidates` gives it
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
    /// Write it for this agent, named as for `init --host`; repeatable; those in use by default
    #[arg(long = "host", value_name = "HOST")]
    hosts: Vec<Host>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone)]
pub struct Kinds(Vec<LessonKind>);

/// Scripts may still ask for `correction`, which covered all that the user had said.
fn kinds(name: &str) -> Result<Kinds> {
    Ok(Kinds(match name.eq_ignore_ascii_case("correction") {
        true => vec![LessonKind::Constraint, LessonKind::Redone, LessonKind::Reply],
        false => vec![name.parse()?],
    }))
}

pub fn run(command: Command, workspace: &Workspace) -> Result<()> {
    match command {
        Command::List { candidates: true, limit, json, .. } => candidates(workspace, limit, json),
        Command::List { kind, limit, json, .. } => list(workspace, kind, limit, json),
        Command::Compound(args) => compound::run(args, workspace),
        Command::Accept(args) => accept(args, workspace),
        Command::Reject { id, json } => {
            let proposal = reading(|| learn::find_proposal(workspace, &id))?;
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

fn list(workspace: &Workspace, kind: Option<Kinds>, limit: Option<usize>, json: bool) -> Result<()> {
    let limit = limit.unwrap_or(if json { usize::MAX } else { 50 });
    let is_wanted =
        |lesson: &learn::Lesson| kind.as_ref().is_none_or(|Kinds(kinds)| kinds.contains(&lesson.kind));
    let mut lessons = reading(|| learn::lessons(workspace, limit.saturating_add(1), is_wanted))?;
    let total = lessons.len();
    lessons.truncate(limit);
    if json {
        return out::json(&lessons);
    }
    lessons.iter().try_for_each(|lesson| out::line(lesson_line(workspace, lesson)))?;
    if total == 0 {
        out::note(
            "No lessons yet. They come from fixed commands, reverted edits, your replies to work and `ctx handoff create --failed TEXT`.",
        );
    } else if total > lessons.len() {
        out::note(format_args!("The latest {limit}; --limit shows more."));
    }
    Ok(())
}

fn candidates(workspace: &Workspace, limit: Option<usize>, json: bool) -> Result<()> {
    let learn::Candidates { groups, has_more } = reading(|| learn::candidates(workspace, limit))?;
    if json {
        out::json(&groups)?;
    } else {
        groups.iter().try_for_each(|group| compound::show_group(workspace, group))?;
    }
    if has_more {
        out::note("There are more; --limit shows them.");
    }
    out::note(match groups.is_empty() {
        true => {
            "No candidates. They come from fixed commands, reverted edits, your replies to work, and what is written twice."
        }
        false => {
            "These are quotes, not lessons. If a group holds one: `ctx learnings accept ID --text WORDING`."
        }
    });
    Ok(())
}

fn accept(args: AcceptArgs, workspace: &Workspace) -> Result<()> {
    let proposal = reading(|| learn::find_proposal(workspace, &args.id))?;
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
