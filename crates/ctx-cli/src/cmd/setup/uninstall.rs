use anyhow::Result;
use ctx_core::Env;
use ctx_core::base::host::Host;
use ctx_core::setup::{Plan, Target, claude_mod, settings};

use super::plans::{self, Consent};
use crate::out;

/// Take back what `ctx init` added; your notes stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx uninstall --host codex")]
pub struct UninstallArgs {
    /// Take it out of this project's settings instead of yours
    #[arg(long)]
    project: bool,
    /// Only from this agent: claude, codex or gemini
    #[arg(long, value_delimiter = ',')]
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
    if outcome.applied.iter().any(|plan| plan.target == Target::user(Host::Claude)) {
        for (name, _) in claude_mod::OFFERS {
            // Settings that do not parse must not keep ctx installed.
            if settings::is_chosen(env, name).unwrap_or(false) {
                settings::unset(env, name)?;
            }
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
