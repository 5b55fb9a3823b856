use anyhow::Result;
use ctx_core::Env;
use ctx_core::base::config::Config;
use ctx_core::setup::settings;

use crate::out;

#[derive(clap::Args)]
pub struct SwitchArgs {
    /// Only in this repository or folder
    #[arg(long, visible_alias = "project")]
    here: bool,
}

pub fn run(args: &SwitchArgs, env: &Env, on: bool) -> Result<()> {
    let place = match args.here {
        true => format!(" in {}", settings::switch_here(env, on)?.display()),
        false => settings::switch(env, on).map(|()| String::new())?,
    };
    if !on {
        let flag = if args.here { " --here" } else { "" };
        return out::line(format!("ctx is off{place}. `ctx on{flag}` turns it back on."));
    }
    let (config, cwd) = (Config::load(env)?, env.cwd.canonicalize()?);
    out::line(match config.off_in.iter().find(|folder| cwd.starts_with(folder)) {
        _ if !config.enabled => "ctx is still off everywhere; run `ctx on`.".to_owned(),
        Some(folder) => {
            format!("ctx is on, but still off in {}; run `ctx on --here` there.", folder.display())
        }
        None => format!("ctx is on{place}."),
    })
}
