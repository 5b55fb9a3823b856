use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use ctx_code::graph::Graph;
use ctx_code::graph::rename::{Rename, Request, Site, plan, recover};
use ctx_core::Workspace;
use ctx_text::text::count;
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::out::{self, DIM, ID, WARN};

const MENTIONS_SHOWN: usize = 5;

/// Print a patch that renames a definition, its imports and its uses
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx rename validateEmail checkEmail\n  ctx rename Cart.total sum --skip src/report.py:12 --apply"
)]
pub struct RenameArgs {
    /// A name, TYPE.NAME, PATH:NAME or PATH:LINE
    old: String,
    /// The new name alone
    new: String,
    /// Change the files, all or none; refused while any site is doubtful
    #[arg(long)]
    apply: bool,
    /// Rename these doubtful sites too: PATH, PATH:LINE, PATH:LINE:COLUMN or `all`; may be repeated
    #[arg(long, value_name = "SITE")]
    include: Vec<String>,
    /// Leave these doubtful sites as they are; may be repeated
    #[arg(long, value_name = "SITE")]
    skip: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    applied: bool,
    #[serde(flatten)]
    rename: &'a Rename,
}

/// Before the files are read: puts back what a rename that was killed has changed.
pub fn prepare(args: &RenameArgs, workspace: &Workspace) -> Result<()> {
    let restored = recover(&workspace.worktree(), args.apply)?;
    if restored > 0 {
        out::note(format_args!(
            "Put back {} that an unfinished rename had changed.",
            count(restored, "file")
        ));
    }
    Ok(())
}

fn apply(rename: &Rename, workspace: &Workspace) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    rename.apply(&workspace.worktree(), &stop)
}

pub fn run(args: RenameArgs, graph: &Graph, workspace: &Workspace) -> Result<()> {
    let request = Request { old: &args.old, new: &args.new, include: &args.include, skip: &args.skip };
    let rename = plan(graph, &workspace.worktree(), &request)?;
    let outcome = if args.apply { apply(&rename, workspace) } else { Ok(()) };
    let applied = args.apply && outcome.is_ok();
    if args.json {
        out::json(&Report { applied, rename: &rename })?;
        return outcome;
    }
    let extent = format!("{} in {}", count(rename.sites.len(), "site"), count(rename.file_count(), "file"));
    if applied {
        out::line(format_args!("Renamed {} to {} at {extent}.", rename.old, rename.new))?;
    } else if !args.apply {
        // Standard output holds the patch alone, so that it can be piped to `git apply`.
        if let Some(patch) = rename.patch.strip_suffix('\n') {
            out::line(patch)?;
        }
        out::note(format_args!("The patch changes {extent}. Add --apply to make the change."));
        if rename.patch_is_redacted {
            out::note(
                "A secret, a control character or an excluded file is hidden in it, so only --apply can apply it.",
            );
        }
    }
    if !rename.mentions.is_empty() {
        out::note(format_args!(
            "\n{} in comments and strings, left alone:",
            count(rename.mentions.len(), "mention")
        ));
        rename.mentions.iter().take(MENTIONS_SHOWN).for_each(list);
        if rename.mentions.len() > MENTIONS_SHOWN {
            out::note("  … --json lists them all");
        }
    }
    if !rename.doubtful.is_empty() {
        let doubts = count(rename.doubtful.len(), "doubtful site");
        out::note(format_args!("\n{WARN}{doubts}{WARN:#}, to be settled with --include or --skip:"));
        rename.doubtful.iter().for_each(list);
    }
    outcome
}

fn list(site: &Site) {
    let reason = site.reason.map(|reason| format!("  {DIM}({reason}){DIM:#}")).unwrap_or_default();
    out::note(format_args!(
        "  {ID}{}:{}:{}{ID:#}  {}{reason}",
        site.file_path, site.line, site.column, site.text
    ));
}
