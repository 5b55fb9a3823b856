use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use ctx_core::Workspace;
use ctx_core::index::search;
use ctx_core::store::note;
use ctx_core::view::learn;
use ctx_text::text;

use crate::out::{self, BOLD, CheckFailed, WARN};
use crate::waiting::reading;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the closest past efforts, with what worked and failed, ready to paste in a plan
    #[command(after_help = "Example:\n  ctx plan precedent \"refresh auth tokens\"")]
    Precedent {
        /// The task to be planned
        #[arg(required = true)]
        text: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Quote the failures, decisions and rules that a plan's steps are close to; exit 1 if there are any
    #[command(after_help = "Example:\n  ctx plan check docs/plans/auth.md")]
    Check {
        /// The plan's file or id, or - for standard input
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(command: Command, workspace: &Workspace) -> Result<()> {
    match command {
        Command::Precedent { text, json } => precedent(workspace, &text.join(" "), json),
        Command::Check { file, json } => check(workspace, &file, json),
    }
}

fn precedent(workspace: &Workspace, task: &str, json: bool) -> Result<()> {
    let precedent = reading(|| learn::precedent(workspace, task))?;
    if json {
        return out::json(&precedent);
    }
    if precedent.efforts.is_empty() {
        out::note(
            "No past effort is close to this. `ctx query` looks more widely, and `ctx import` reads past conversations.",
        );
        return Ok(());
    }
    out::line(precedent.markdown())
}

fn check(workspace: &Workspace, file: &Path, json: bool) -> Result<()> {
    let plan = read(workspace, file)?;
    let learn::Checked { findings, nearest } = reading(|| learn::check_plan(workspace, &plan))?;
    if json {
        out::json(&findings)?;
    } else if findings.is_empty() {
        out::note("No step is flagged for a failed approach, a decision or a rule.");
    } else {
        let name = text::summary(&file.to_string_lossy(), 300);
        for finding in &findings {
            let reason = finding.cited.reason(workspace);
            out::line(format_args!(
                "{name}:{}: {BOLD}{}{BOLD:#}\n  {WARN}{reason}{WARN:#}",
                finding.line, finding.step
            ))?;
        }
    }
    if !nearest.is_empty() {
        let lines =
            nearest.iter().map(|near| format!("\n  line {}: {}", near.line, near.cited.quote(workspace)));
        out::note(format_args!(
            "Not flagged, but nearest in meaning; does a step repeat one in other words?{}",
            lines.collect::<String>()
        ));
    }
    if findings.is_empty() { Ok(()) } else { Err(anyhow!(CheckFailed)) }
}

fn read(workspace: &Workspace, file: &Path) -> Result<String> {
    if file != "-" && !file.exists() {
        let found = reading(|| search::find(workspace, &file.to_string_lossy(), false));
        let missing = || format!("cannot read the plan {}: there is no such file or note", file.display());
        return found.map(|(found, _)| found.note.text).ok().with_context(missing);
    }
    note::read_given(workspace, file, std::io::stdin())
}
