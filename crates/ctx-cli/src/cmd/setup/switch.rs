use std::path::PathBuf;

use anyhow::Result;
use ctx_core::base::config::Config;
use ctx_core::base::git::Repo;
use ctx_core::setup::settings;
use ctx_core::store::off;
use ctx_core::{Env, Workspace};

use crate::out;

#[derive(clap::Args)]
pub struct SwitchArgs {
    /// Only in this repository or folder
    #[arg(long, visible_alias = "project")]
    here: bool,
}

pub fn run(args: &SwitchArgs, env: &Env, on: bool) -> Result<()> {
    // A settings file that is broken can still be switched.
    let _ = off::note_settings(env);
    let place = match args.here {
        true => format!(" in {}", switch_here(env, on)?.display()),
        false => settings::switch(env, on).map(|()| String::new())?,
    };
    off::note_settings(env)?;
    if !on {
        let flag = if args.here { " --here" } else { "" };
        return out::line(format!("ctx is off{place}. `ctx on{flag}` turns it back on."));
    }
    let config = Config::load(env)?;
    let workspace = if config.off_in.is_empty() { None } else { Some(Workspace::open(env)?) };
    out::line(match workspace.as_ref().and_then(Workspace::off_folder) {
        _ if !config.enabled => "ctx is still off everywhere; run `ctx on`.".to_owned(),
        Some(folder) => {
            format!("ctx is on, but still off in {}; run `ctx on --here` there.", folder.display())
        }
        None => format!("ctx is on{place}."),
    })
}

/// A repository is named by its main worktree, which outlasts the others.
fn switch_here(env: &Env, on: bool) -> Result<PathBuf> {
    let repo = Repo::discover(&env.cwd.canonicalize()?);
    let main = repo
        .as_ref()
        .filter(|repo| repo.common_dir.ends_with(".git"))
        .and_then(|repo| repo.common_dir.parent());
    if on {
        settings::switch_here(env, on)?;
    }
    settings::switch_here(&env.at(main.unwrap_or(&env.cwd)), on)
}
