use anyhow::Result;
use ctx_core::Env;
use ctx_core::base::host::Host;
use ctx_core::setup::{Plan, Target, settings};

use super::plans::{self, Consent};
use crate::out;

/// Take back what `ctx init` added; your notes stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx uninstall --host codex")]
pub struct UninstallArgs {
    /// Take it out of this project's settings instead of yours
    #[arg(long)]
    project: bool,
    /// Only from this agent
    #[arg(long, value_delimiter = ',', value_parser = super::host_parser(), ignore_case = true)]
    host: Vec<Host>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(args: &UninstallArgs, env: &Env) -> Result<()> {
    let mut installed = Target::installed(env)?;
    installed.retain(|target| args.host.is_empty() || args.host.contains(&target.host));
    let is_meant = |target: &Target| target.project.is_some() == args.project && target.applies_here(env);
    let (targets, others): (Vec<_>, Vec<_>) = installed.into_iter().partition(is_meant);
    if targets.is_empty() {
        out::line(format!(
            "{} settings hold nothing of ctx.",
            if args.project { "This project's" } else { "Your" }
        ))?;
    }
    let outcome = plans::carry_out(env, &targets, &args.consent, Plan::uninstall)?;
    let remaining = Target::installed(env)?;
    let offered = |target: &Target| {
        let offers = if target.project.is_none() { target.host.installer().offers() } else { &[] };
        offers.iter().map(|(name, _)| *name)
    };
    for name in outcome.applied.iter().flat_map(|plan| offered(&plan.target)) {
        let is_needed = remaining.iter().flat_map(offered).any(|other| other == name);
        // Settings that do not parse must not keep ctx installed.
        if !is_needed && settings::is_chosen(env, name).unwrap_or(false) {
            settings::unset(env, name)?;
        }
    }
    if !outcome.applied.is_empty() {
        out::line(format!("Done. Your notes are still in {}.", env.store.display()))?;
    }
    for other in others
        .iter()
        .filter(|other| !args.project && other.project.as_ref().is_some_and(|root| root.exists()))
    {
        out::line(format!("Still set up: {other}. Run `ctx uninstall --project` there."))?;
    }
    outcome.finish()
}
