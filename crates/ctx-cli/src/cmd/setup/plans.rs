//! What `init` and `uninstall` share: show the plans, ask, and apply them.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Result, bail};
use ctx_core::Env;
use ctx_core::setup::{FileAction, FileChange, Plan, Target};
use ctx_text::text;

use crate::out::{self, BOLD, CheckFailed, DIM};

#[derive(clap::Args)]
pub struct Consent {
    /// Make the changes without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Consent {
    /// `None` if there is nobody to ask.
    pub fn ask(&self, question: &str) -> Result<Option<bool>> {
        if self.yes {
            return Ok(Some(true));
        }
        confirm(question, true)
    }

    /// For what must stay off until the user has read the question, so `--yes` does not answer it.
    pub fn offer(&self, question: &str) -> Result<Option<bool>> {
        if self.yes { Ok(None) } else { confirm(question, false) }
    }
}

fn confirm(question: &str, default: bool) -> Result<Option<bool>> {
    let at_terminal = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    let prompt = dialoguer::Confirm::new().with_prompt(question).default(default);
    Ok(at_terminal.then(|| prompt.interact()).transpose()?)
}

/// One agent's broken settings do not hold up the others.
#[derive(Default)]
pub struct Outcome {
    pub applied: Vec<Plan>,
    failed: bool,
}

impl Outcome {
    pub fn finish(&self) -> Result<()> {
        if self.failed { bail!(CheckFailed) } else { Ok(()) }
    }

    fn keep<T>(&mut self, result: Result<T>, context: String) -> Option<T> {
        self.failed |= result.is_err();
        result.map_err(|error| out::report(&error.context(context))).ok()
    }
}

pub fn carry_out(
    env: &Env,
    targets: &[Target],
    consent: &Consent,
    make: fn(&Env, &Target) -> Result<Plan>,
) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    let plans: Vec<_> = targets
        .iter()
        .filter_map(|target| outcome.keep(make(env, target), format!("{target} is left as it was")))
        .collect();
    plans.iter().try_for_each(|plan| print(env, plan))?;
    let has_changes = plans.iter().any(|plan| !plan.changes.is_empty());
    if consent.dry_run || (has_changes && consent.ask("Make these changes?")? == Some(false)) {
        out::line("Nothing was changed.")?;
        return Ok(outcome);
    }
    for Plan { target, .. } in plans {
        // A running agent may have rewritten its files while the user was reading.
        let applied = make(env, &target).and_then(|plan| plan.apply(env).map(|()| plan));
        let applied = outcome.keep(applied, format!("{target} is not finished"));
        outcome.applied.extend(applied);
    }
    Ok(outcome)
}

fn print(env: &Env, plan: &Plan) -> Result<()> {
    let short = |path: &Path| match (&plan.target.project, path.strip_prefix(&env.user_home)) {
        (Some(root), _) => path.strip_prefix(root).unwrap_or(path).display().to_string(),
        (None, Ok(inside)) => format!("~/{}", inside.display()),
        (None, Err(_)) => path.display().to_string(),
    };
    out::line(format!(
        "{BOLD}{}{BOLD:#}{}",
        plan.target,
        if plan.changes.is_empty() { ": nothing to change" } else { "" }
    ))?;
    let together = |a: &FileChange, b: &FileChange| {
        a.action() == b.action() && asset_folder(a).is_some() && asset_folder(a) == asset_folder(b)
    };
    for group in plan.changes.chunk_by(together) {
        let verb = match group[0].action() {
            FileAction::Create => "create",
            FileAction::Edit => "edit",
            FileAction::Remove => "remove",
        };
        let (path, detail) = match asset_folder(&group[0]).filter(|_| group.len() > 1) {
            Some(folder) => (short(folder) + "/", text::count(group.len(), "file")),
            None => (short(&group[0].path), group[0].summary.clone()),
        };
        let detail = if detail.is_empty() { detail } else { format!("  {DIM}{detail}{DIM:#}") };
        out::line(format!("  {verb:6}  {path}{detail}"))?;
    }
    plan.kept
        .iter()
        .try_for_each(|(path, why)| out::line(format!("  keep    {}  {DIM}{why}{DIM:#}", short(path))))
}

/// Skills and commands are many, so each folder of them gets one line.
fn asset_folder(change: &FileChange) -> Option<&Path> {
    change.path.ancestors().take(4).find(|folder| folder.ends_with("skills") || folder.ends_with("commands"))
}
