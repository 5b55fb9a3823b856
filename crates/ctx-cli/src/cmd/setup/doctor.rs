use anyhow::{Result, bail};
use ctx_core::Env;
use ctx_core::setup::doctor::{self, Check, Grade};
use ctx_text::text;

use crate::out::{self, BAD, CheckFailed, DIM, GOOD, WARN};
use crate::waiting::spinning;

/// Check the set-up, and run each hook against a scratch store
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx doctor --json")]
pub struct DoctorArgs {
    /// Empty the log of hook faults first
    #[arg(long)]
    clear: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &DoctorArgs, env: &Env) -> Result<()> {
    if args.clear {
        ctx_core::store::faults::clear(env)?;
    }
    let checks = spinning("Checking", || doctor::run(env, &super::search_path()));
    if args.json { out::json(&checks) } else { print(&checks) }?;
    if checks.iter().any(|check| check.status == Grade::Fail) {
        bail!(CheckFailed);
    }
    Ok(())
}

fn print(checks: &[Check]) -> Result<()> {
    let width = checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
    let indent = " ".repeat(width + 8);
    for Check { name, status, detail, fix } in checks {
        let style = match status {
            Grade::Ok => GOOD,
            Grade::Warn => WARN,
            Grade::Fail => BAD,
        };
        let detail = text::printable(detail.trim_end()).replace('\n', &format!("\n{indent}"));
        out::line(format!("{style}{status:4}{style:#}  {name:width$}  {detail}"))?;
        fix.iter().try_for_each(|fix| out::line(format!("{indent}{DIM}{fix}{DIM:#}")))?;
    }
    Ok(())
}
