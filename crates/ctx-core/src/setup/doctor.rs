//! Checks that ctx works, and says how to mend what does not.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctx_text::text;

use super::{Plan, Target, find_program, probe, registration, switches};
use crate::base::config::Config;
use crate::base::files;
use crate::base::host::Host;
use crate::capture::host::install::fallback;
pub use crate::capture::host::install::{Check, Grade};
use crate::index::cache::Index;
use crate::index::model::{self, Availability};
use crate::store::faults::{self, Fault};
use crate::view::learn;
use crate::{Env, Workspace};

pub fn run(env: &Env, search_path: &[PathBuf]) -> Vec<Check> {
    let mut checks = vec![program(env, search_path), store(env)];
    let workspace = Workspace::open(env);
    checks.push(settings(&workspace));
    checks.extend(agents(env, search_path).unwrap_or_else(|error| {
        vec![Check::fail("agents", format!("{error:#}"), "Delete that file, then run `ctx init`.")]
    }));
    if let Ok(workspace) = &workspace {
        checks.extend(Host::ALL.iter().flat_map(|host| host.installer().checks(workspace)));
        checks.extend(rules(workspace));
    }
    checks.push(logged_faults(env));
    if let Ok(workspace) = &workspace {
        checks.extend([model(workspace), index(workspace)]);
    }
    checks
}

fn program(env: &Env, search_path: &[PathBuf]) -> Check {
    let (name, folder) = ("executables", env.bin_dir.display());
    match find_program(search_path, "ctx") {
        Some(found) if leads_to(&found, &env.bin_dir) => {
            Check::ok(name, format!("ctx {} in {folder}", env!("CARGO_PKG_VERSION")))
        }
        Some(other) => Check::warn(
            name,
            format!("an agent that types `ctx` gets {}", other.display()),
            format!("Put {folder} first on PATH."),
        ),
        None => Check::warn(name, "an agent cannot run `ctx` by name", format!("Add {folder} to PATH.")),
    }
}

/// Whether the command is the `ctx` in `bin_dir`, or its launcher in the npm package.
fn leads_to(command: &Path, bin_dir: &Path) -> bool {
    let (Ok(command), Ok(ctx)) = (command.canonicalize(), bin_dir.join("ctx").canonicalize()) else {
        return false;
    };
    let shares_packages = command.ancestors().nth(3).is_some_and(|packages| ctx.starts_with(packages));
    command == ctx || (command.ends_with("node_modules/ctx-continuity/bin/ctx") && shares_packages)
}

fn store(env: &Env) -> Check {
    let written = files::create_folder(&env.store).and_then(|()| tempfile::tempfile_in(&env.store));
    let folder = env.store.display().to_string();
    let result = written.map(|_| folder.clone()).with_context(|| format!("cannot write in {folder}"));
    Check::of(
        "store",
        result,
        "Make it writable or set CTX_HOME. Inside an agent's sandbox this is expected.",
    )
}

fn settings(workspace: &Result<Workspace>) -> Check {
    let name = "settings";
    match workspace {
        Err(error) => Check::fail(name, format!("{error:#}"), "Correct that file."),
        Ok(Workspace { config: Config { repo_problem: Some(problem), .. }, .. }) => {
            Check::fail(name, problem, "Correct that file; until then it has no effect.")
        }
        Ok(workspace) if workspace.env.off => Check::warn(name, "CTX_OFF turns ctx off", "Unset CTX_OFF."),
        Ok(workspace) if !workspace.config.enabled => Check::warn(name, "ctx is off", "Run `ctx on`."),
        Ok(workspace) if !workspace.config.enabled || workspace.off_folder().is_some() => {
            Check::warn(name, "ctx is off in this folder", "Run `ctx on --here`.")
        }
        Ok(workspace) => Check::ok(name, format!("on in {}", workspace.name())),
    }
}

fn agents(env: &Env, search_path: &[PathBuf]) -> Result<Vec<Check>> {
    let (installed, present) = (Target::installed(env)?, Target::agents(env, search_path));
    let (mut checks, mut missing) = (Vec::new(), Vec::new());
    for &host in Host::ALL {
        let user = Target::user(host);
        let name = user.agent_name();
        let targets: Vec<_> =
            installed.iter().filter(|target| target.host == host && target.applies_here(env)).collect();
        checks.extend(targets.iter().map(|target| registered(env, target, search_path)));
        if targets.is_empty() && host.installer().has_plugin(env) {
            checks.push(match switches::find(env, host, true) {
                Some(obstacle) => Check::fail(name, obstacle.what, obstacle.fix),
                None => Check::warn(name, "runs the plugin", "Run `ctx init` to add the permissions."),
            });
        } else if targets.is_empty() {
            if present.contains(&host) {
                missing.push(Check::warn(
                    name,
                    "does not use ctx",
                    format!("Run `{}`.", user.init_command()),
                ));
            }
            continue;
        }
        let ran = probe::run(env, &user).map(|count| format!("{count} ran, and the brief followed a clear"));
        checks.push(Check::of(&format!("{name} hooks"), ran, "Install ctx again, then run `ctx init`."));
    }
    if checks.is_empty() {
        return Ok(vec![Check::fail("agents", "no agent runs ctx's hooks", "Run `ctx init`.")]);
    }
    checks.extend(missing);
    Ok(checks)
}

fn registered(env: &Env, target: &Target, search_path: &[PathBuf]) -> Check {
    let name =
        &format!("{}{}", target.agent_name(), if target.project.is_some() { " (project)" } else { "" });
    let run_init = format!("Run `{}`.", target.init_command());
    let plan = match Plan::install(env, target) {
        Ok(plan) => plan,
        Err(error) => return Check::fail(name, format!("{error:#}"), format!("Correct that. {run_init}")),
    };
    let (file, found) = (target.hooks_file(env), registration::registered(env, target));
    let events = registration::hooks(target.host).into_iter().map(|hook| hook.event);
    let absent: Vec<_> = events.filter(|event| found.iter().all(|hook| hook.event != *event)).collect();
    let is_on_path = find_program(search_path, "ctx-session-start").is_some();
    let gone = found.iter().find_map(|hook| {
        let path = registration::executable(&hook.handler).filter(|path| !path.exists())?;
        let line = hook.handler["command"].as_str()?;
        let falls_back = fallback::strip(line, path.file_name()?.to_str()?) != line;
        Some((format!("{} runs {}, which is gone", file.display(), path.display()), falls_back && is_on_path))
    });
    if !absent.is_empty() {
        Check::fail(name, format!("{} has no ctx hook for {}", file.display(), absent.join(", ")), run_init)
    } else if let Some((gone, false)) = gone {
        Check::fail(name, gone, run_init)
    } else if let Some(obstacle) = switches::find(env, target.host, false).or_else(|| target.obstacle(env)) {
        Check::fail(name, obstacle.what, obstacle.fix)
    } else if target.project.is_some() && !is_on_path {
        Check::fail(name, "its hooks are not on PATH", format!("Add {} to PATH.", env.bin_dir.display()))
    } else if let Some((gone, true)) = gone {
        let fix =
            format!("That suits settings that are shared with another machine. If ctx has moved: {run_init}");
        Check::warn(name, format!("{gone}, so it goes by PATH"), fix)
    } else if let Some(change) = plan.changes.first() {
        Check::warn(name, format!("{} is out of date", change.path.display()), run_init)
    } else {
        Check::ok(name, format!("registered in {}", file.display()))
    }
}

fn rules(workspace: &Workspace) -> Option<Check> {
    let fix = "Put the rule's marked block where the agent reads it.";
    match learn::unloaded_rules(workspace) {
        Ok(causes) if causes.is_empty() => None,
        Ok(causes) => Some(Check::warn("rules", causes.join("\n"), fix)),
        Err(error) => Some(Check::fail("rules", format!("{error:#}"), "Correct that file.")),
    }
}

fn logged_faults(env: &Env) -> Check {
    let (name, logged) = ("faults", faults::pending(env));
    if logged.is_empty() {
        return Check::ok(name, "none logged");
    }
    let describe =
        |fault: &Fault| format!("\n{}, {}: {}", fault.hook, text::ago(fault.at, env.now()), fault.message);
    let latest: String = logged.iter().rev().take(3).map(describe).collect();
    let detail = format!("{} in {}{latest}", text::count(logged.len(), "fault"), faults::path(env).display());
    Check::fail(name, detail, "Once the cause is mended, run `ctx doctor --clear`.")
}

fn model(workspace: &Workspace) -> Check {
    let (name, env) = ("model", &workspace.env);
    let folder = env.model_dir();
    if !workspace.config.meaning {
        return Check::ok(name, "not needed: search goes by words only");
    }
    if env.given_model_dir.is_none() && !ctx_embed::is_downloaded(&folder) {
        return Check::warn(
            name,
            "not downloaded, so search goes by words only",
            "Run `ctx index` while online.",
        );
    }
    let opened = match model::open(workspace) {
        Err(Availability::Missing(reason)) => Err(anyhow::anyhow!(reason)),
        _ => Ok(folder.display().to_string()),
    };
    Check::of(
        name,
        opened,
        "Correct CTX_MODEL_DIR if it is set; else delete that folder and run `ctx index`.",
    )
}

fn index(workspace: &Workspace) -> Check {
    let name = "index";
    match Index::current(workspace).and_then(|index| index.stats()) {
        Err(error) => Check::fail(name, format!("{error:#}"), "Run `ctx index --rebuild`."),
        Ok(stats) if !stats.problems.is_empty() => Check::warn(
            name,
            stats.problems.join("\n"),
            "These files are not searched until they are mended.",
        ),
        Ok(stats) if stats.unembedded > 0 && model::open(workspace).is_ok() => {
            let (notes, waiting) =
                (text::count(stats.notes, "note"), text::count(stats.unembedded, "passage"));
            Check::ok(name, format!("{notes}; {waiting} not yet searched by meaning"))
        }
        Ok(stats) => Check::ok(name, text::count(stats.notes, "note")),
    }
}
