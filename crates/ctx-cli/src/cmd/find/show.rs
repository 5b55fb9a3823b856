use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::index::cache::Found;
use ctx_core::index::search::{self, Listing};
use ctx_core::ops::{dropped, threads};
use ctx_core::store::note::{Item, State};
use ctx_core::view::conversation;
use ctx_text::text;
use serde::Serialize;

use crate::out::{self, DIM, ID};
use crate::waiting::reading;

/// How much of a conversation is shown without `--full`.
const CONVERSATION_CHARACTERS: usize = 24_000;

/// Print a note, a conversation, an item, or an output that compaction left out
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx show 3f9a\n  ctx show docs/plans/login.md --items")]
pub struct ShowArgs {
    /// An id, the start of one, or a note's path
    id: String,
    /// List the note's items with their ids instead of its text
    #[arg(long)]
    items: bool,
    /// Print all of a long conversation
    #[arg(long)]
    full: bool,
    /// Look in every project
    #[arg(long)]
    all_projects: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    listing: Listing<'a>,
    items: &'a [Item],
    text: &'a str,
}

pub fn run(args: ShowArgs, workspace: &Workspace) -> Result<()> {
    if let Some(call) = dropped::find(workspace, &args.id)? {
        return if args.json {
            out::json(&call)
        } else {
            out::line(format_args!("{}\n\n{}", call.heading(), call.text))
        };
    }
    threads::write_if_missing(workspace, &args.id)?;
    let (Found { note, item, origin }, index) =
        reading(|| search::find(workspace, &args.id, args.all_projects))?;
    let items = item.as_ref().map_or(&note.items[..], std::slice::from_ref);
    let mut body = item.as_ref().map_or(&note.text, |item| &item.text).clone();
    let mut is_clipped = false;
    if item.is_none()
        && let Some(whole) = conversation::of_note(index.workspace(), &note)?
    {
        body = text::clip_middle(&whole, if args.full { usize::MAX } else { CONVERSATION_CHARACTERS })
            .into_owned();
        is_clipped = body != whole;
    }
    if args.json {
        let snippet = text::summary(items.first().map_or(&body, |item| &item.text), 240);
        return out::json(&Shown {
            listing: Listing::new(&note, &origin, 1.0, &snippet),
            items,
            text: &body,
        });
    }
    out::line(format_args!("{}\n", super::heading(workspace, &note, &origin)))?;
    if item.is_none() && !args.items {
        out::line(text::printable(body.trim()))?;
        if is_clipped {
            out::note("The middle is left out; --full prints it all.");
        }
        return Ok(());
    }
    if items.is_empty() {
        out::note("This note has no items. Leave out --items to see its text.");
    }
    items.iter().try_for_each(|Item { id, role, text, state, .. }| {
        let state = if *state == State::Open { String::new() } else { format!(" {DIM}({state}){DIM:#}") };
        out::line(format_args!(
            "{ID}{id}{ID:#}  {role:<10}  {}{state}",
            text::one_line(&text::printable(text))
        ))
    })
}
