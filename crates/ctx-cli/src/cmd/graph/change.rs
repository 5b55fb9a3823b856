//! What `rename` and `move` share: their options, and showing or applying their patch.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use ctx_code::graph::change::{Change, Site, recover};
use ctx_core::Workspace;
use ctx_text::text::count;
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::out::{self, DIM, ID, WARN};

const MENTIONS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct ChangeArgs {
    /// Change the files, all or none; refused while any site is doubtful
    #[arg(long)]
    apply: bool,
    /// Change these doubtful sites too: PATH, PATH:LINE, PATH:LINE:COLUMN or `all`; may be repeated
    #[arg(long, value_name = "SITE")]
    pub include: Vec<String>,
    /// Leave these doubtful sites as they are; may be repeated
    #[arg(long, value_name = "SITE")]
    pub skip: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a, T> {
    applied: bool,
    #[serde(flatten)]
    plan: &'a T,
}

impl ChangeArgs {
    /// Before the files are read: puts back what a rename or move that was killed has changed.
    pub fn prepare(&self, workspace: &Workspace) -> Result<()> {
        let restored = recover(&workspace.worktree(), self.apply)?;
        if restored > 0 {
            out::note(format_args!(
                "Put back {} that an unfinished rename or move had changed.",
                count(restored, "file")
            ));
        }
        Ok(())
    }

    /// `plan` is what `--json` prints, and `done` starts the line that tells of success.
    pub fn carry_out(
        &self,
        plan: &impl Serialize,
        change: &Change,
        done: &str,
        workspace: &Workspace,
    ) -> Result<()> {
        let outcome = if self.apply { apply(change, workspace) } else { Ok(()) };
        let applied = self.apply && outcome.is_ok();
        if self.json {
            out::json(&Report { applied, plan })?;
            return outcome;
        }
        let extent =
            format!("{} in {}", count(change.sites.len(), "site"), count(change.file_count(), "file"));
        if applied {
            out::line(format_args!("{done} at {extent}."))?;
        } else if !self.apply {
            // Standard output holds the patch alone, so that it can be piped to `git apply`.
            if let Some(patch) = change.patch.strip_suffix('\n') {
                out::line(patch)?;
            }
            out::note(format_args!("The patch changes {extent}. Add --apply to make the change."));
            if change.patch_is_redacted {
                out::note(
                    "A secret, a control character or an excluded file is hidden in it, so only --apply can apply it.",
                );
            }
        }
        if !change.mentions.is_empty() {
            out::note(format_args!(
                "\n{} in comments and strings, left alone:",
                count(change.mentions.len(), "mention")
            ));
            change.mentions.iter().take(MENTIONS_SHOWN).for_each(list);
            if change.mentions.len() > MENTIONS_SHOWN {
                out::note("  … --json lists them all");
            }
        }
        if !change.doubtful.is_empty() {
            let doubts = count(change.doubtful.len(), "doubtful site");
            out::note(format_args!("\n{WARN}{doubts}{WARN:#}, to be settled with --include or --skip:"));
            change.doubtful.iter().for_each(list);
        }
        outcome
    }
}

fn apply(change: &Change, workspace: &Workspace) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    change.apply(&workspace.worktree(), &stop)
}

fn list(site: &Site) {
    let reason = site.reason.map(|reason| format!("  {DIM}({reason}){DIM:#}")).unwrap_or_default();
    out::note(format_args!(
        "  {ID}{}:{}:{}{ID:#}  {}{reason}",
        site.file_path, site.line, site.column, site.text
    ));
}
