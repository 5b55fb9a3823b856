use anyhow::Result;
use ctx_core::base::scope::Scope;
use ctx_core::store::memory;
use ctx_core::{Env, Workspace};
use serde_json::json;

use super::shown;
use crate::out::{self, DIM, ID};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx remember \"I use pnpm, never npm\"\n  ctx remember \"Deploys go through staging\" --scope project"
)]
pub struct Args {
    /// The fact or preference; with none, lists what conversations here get
    text: Vec<String>,
    /// Who gets it: user (everywhere), project, ambient (outside projects) or shared (wherever it is relevant)
    #[arg(long, default_value = "user", requires = "text")]
    scope: Scope,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, env: &Env) -> Result<()> {
    let workspace = Workspace::open(env)?;
    if args.text.is_empty() {
        return list(&workspace, args.json);
    }
    let memory::Remembered { note, is_new, was_redacted } =
        memory::remember(&workspace, &args.text.join(" "), args.scope)?;
    if was_redacted {
        out::note("A secret or private part was left out.");
    }
    if args.json {
        return out::json(&json!({"id": note.id, "scope": args.scope, "text": note.text, "path": note.path}));
    }
    let verb = if is_new { "Remembered" } else { "Already remembered" };
    out::line(format_args!(
        "{verb} as {ID}{}{ID:#} in the {} scope: {}",
        note.id,
        args.scope,
        shown(&note.text)
    ))
}

fn list(workspace: &Workspace, json: bool) -> Result<()> {
    let memories = memory::memories(workspace);
    if json {
        let each = memories.iter().map(|note| json!({"id": note.id, "scope": note.fields["scope"], "text": note.text, "path": note.path, "date": note.date}));
        return out::json(&each.collect::<Vec<_>>());
    }
    if memories.is_empty() {
        out::note("Nothing is remembered yet. Try `ctx remember \"I use pnpm, never npm\"`.");
    }
    memories.iter().try_for_each(|note| {
        out::line(format_args!(
            "{ID}{}{ID:#}  {DIM}{:7}{DIM:#}  {}",
            note.id,
            note.fields["scope"],
            shown(&note.text)
        ))
    })
}
