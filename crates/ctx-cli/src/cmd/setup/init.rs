use anyhow::Result;
use ctx_core::base::background;
use ctx_core::base::host::Host;
use ctx_core::capture::import;
use ctx_core::index::cache::Index;
use ctx_core::index::model::Availability;
use ctx_core::setup::{self, Plan, Target, settings};
use ctx_core::{Env, Workspace};
use ctx_text::text;
use indicatif::HumanBytes;

use super::plans::{self, Consent};
use crate::cmd::carry_on;
use crate::out::{self, BOLD};
use crate::waiting;

/// Set ctx up in your coding agents
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx init\n  ctx init --project --host claude --dry-run")]
pub struct InitArgs {
    /// Write this project's settings, to be committed, instead of yours
    #[arg(long)]
    project: bool,
    /// Only this agent [default: those installed]
    #[arg(long, value_delimiter = ',', value_parser = super::host_parser(), ignore_case = true)]
    host: Vec<Host>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(args: &InitArgs, env: &Env) -> Result<()> {
    let search_path = super::search_path();
    let mut hosts = if args.host.is_empty() { Target::agents(env, &search_path) } else { args.host.clone() };
    if hosts.is_empty() {
        let title = Host::default().profile().title;
        out::note(format_args!("No agent was found, so this sets up {title}. Name another with --host."));
        hosts.push(Host::default());
    }
    hosts.sort();
    hosts.dedup();
    let target = |host| if args.project { Target::project(env, host) } else { Target::user(host) };
    let targets: Vec<_> = hosts.into_iter().map(target).collect();
    let outcome = plans::carry_out(env, &targets, &args.consent, Plan::install)?;
    if outcome.applied.is_empty() {
        return outcome.finish();
    }

    let mut steps: Vec<_> = outcome.applied.iter().flat_map(|plan| plan.next_steps(env)).collect();
    for plan in outcome.applied.iter().filter(|plan| plan.target.project.is_none()) {
        let mut more = offer_settings(env, plan.target.host, &args.consent)?;
        more.retain(|step| !steps.contains(step));
        steps.extend(more);
    }
    // The agents are set up whatever happens here, and `ctx index` can do the rest later.
    if let Err(error) = Workspace::open(env).and_then(|workspace| prepare_search(&workspace)) {
        steps.push(format!(
            "Run `ctx index`. Search is not ready: {}",
            text::printable(&format!("{error:#}"))
        ));
    }
    if !offer_import(env, &args.consent)? {
        steps.push("Run `ctx import` to make your past conversations searchable.".to_owned());
    }
    if setup::find_program(&search_path, "ctx").is_none() {
        steps.push(format!("Add {} to PATH, so that agents can run `ctx`.", env.bin_dir.display()));
    }
    out::line(format!(
        "\n{BOLD}ctx is set up.{BOLD:#} `ctx doctor` checks it, and `ctx uninstall` takes it back."
    ))?;
    steps.iter().try_for_each(|step| out::line(format!("- {step}")))?;
    outcome.finish()
}

/// Offers each setting that needs the agent's help, once. Returns the steps that are left to the user.
fn offer_settings(env: &Env, host: Host, consent: &Consent) -> Result<Vec<String>> {
    let mut is_wanted = false;
    for (name, question) in host.installer().offers() {
        if !settings::is_chosen(env, name)?
            && let Some(answer) = consent.offer(question)?
        {
            settings::set(env, name, &[answer.to_string()])?;
            is_wanted |= answer;
        }
    }
    if !is_wanted {
        return Ok(Vec::new());
    }
    let plan = Plan::install(env, &Target::user(host))?;
    plan.apply(env)?;
    Ok(plan.next_steps(env))
}

/// Words are searchable on return. Embedding goes on in the background.
fn prepare_search(workspace: &Workspace) -> Result<()> {
    let (model, stats) = waiting::metered(waiting::READING, |meter| {
        let progress = &mut |done, total| meter.set(waiting::DOWNLOADING, done, total);
        anyhow::Ok((ctx_core::index::model::fetch(workspace, progress), Index::current(workspace)?.stats()?))
    })?;
    if stats.notes > 0 {
        out::line(format!("Indexed {} in {}.", text::count(stats.notes, "note"), workspace.name()))?;
    }
    match model {
        Ok(_) if stats.unembedded > 0 => background::start_catch_up(workspace)?,
        Err(Availability::Missing(reason)) => out::note(format_args!("Search goes by words only: {reason}.")),
        _ => {}
    }
    Ok(())
}

/// Whether nothing is left to import.
fn offer_import(env: &Env, consent: &Consent) -> Result<bool> {
    let transcripts = import::find(env, &[])?;
    if transcripts.is_empty() {
        return Ok(true);
    }
    let size = HumanBytes(transcripts.iter().map(|transcript| transcript.bytes).sum());
    let question =
        format!("Import your past conversations ({}, {size})?", text::count(transcripts.len(), "file"));
    Ok(consent.ask(&question)? == Some(true)
        && carry_on::import::run(Default::default(), env).map_err(|error| out::report(&error)).is_ok())
}
