use anyhow::Result;
use ctx_core::ops::share;
use ctx_core::{Env, Workspace};
use ctx_text::text;
use serde_json::json;

use super::shown;
use crate::out::{self, ID};
use crate::waiting::reading;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx share 3fa9c1\n  ctx share 3fa9c1 --repo")]
pub struct Args {
    /// A note or an item, by id or path
    id: String,
    /// Instead, move a private handoff into the repository, with your grades and closed questions
    #[arg(long)]
    repo: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, env: &Env) -> Result<()> {
    let workspace = Workspace::open(env)?;
    if args.repo {
        return publish(&workspace, &args);
    }
    let share::Shared { note, can_publish } = reading(|| share::share(&workspace, &args.id))?;
    let origin = &note.fields["origin"];
    if args.json {
        return out::json(
            &json!({"id": note.id, "path": note.path, "origin": origin, "source": note.fields["source"]}),
        );
    }
    out::line(format_args!(
        "Shared \"{}\" from {} with all your projects as {ID}{}{ID:#}.",
        shown(&note.title),
        shown(origin),
        note.id
    ))?;
    if can_publish {
        out::note(format_args!(
            "To put it in the repository too, run `ctx share {} --repo`.",
            note.fields["source"]
        ));
    }
    Ok(())
}

fn publish(workspace: &Workspace, args: &Args) -> Result<()> {
    let share::Published { id, path, records } = reading(|| share::publish(workspace, &args.id))?;
    if args.json {
        return out::json(&json!({"id": id, "path": path, "records": records}));
    }
    if let Some(path) = path {
        out::line(format_args!("Moved {ID}{id}{ID:#} to {}.", shown(&workspace.relative(&path))))?;
    }
    if records > 0 {
        out::line(format_args!("Copied {} to .ctx/records.", text::count(records, "verdict")))?;
    }
    out::note("Commit .ctx to pass it on.");
    Ok(())
}
