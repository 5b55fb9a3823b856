use anyhow::Result;
use ctx_core::Env;
use ctx_core::base::config::Config;
use ctx_core::base::host::Host;
use ctx_core::setup::settings;
use ctx_core::store::off;

use crate::out;

/// Show or change your settings
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, after_help = "Example:\n  ctx config set recall false")]
pub struct ConfigArgs {
    #[command(subcommand)]
    action: Option<FileAction>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum FileAction {
    /// Show every setting
    #[command(after_help = "Example:\n  ctx config list --json")]
    List(Format),
    /// Show one setting
    #[command(after_help = "Example:\n  ctx config get warnings")]
    Get {
        name: String,
        #[command(flatten)]
        format: Format,
    },
    /// Change one setting
    #[command(
        after_help = "Example:\n  ctx config set compact_at.default 167000\n  ctx config set note_folders notes wiki"
    )]
    Set {
        name: String,
        /// A list takes several
        #[arg(required = true, allow_negative_numbers = true)]
        value: Vec<String>,
    },
    /// Return one setting to its default
    #[command(after_help = "Example:\n  ctx config unset recall")]
    Unset { name: String },
}

pub fn run(args: ConfigArgs, env: &Env) -> Result<()> {
    match args.action.unwrap_or(FileAction::List(args.format)) {
        FileAction::List(Format { json: true }) => out::json(&settings::list(env)?),
        FileAction::List(_) => {
            out::note(format_args!("{0}# {1}{0:#}", out::DIM, Config::path(env).display()));
            let all = settings::list(env)?;
            all.as_object()
                .into_iter()
                .flatten()
                .try_for_each(|(name, value)| out::line(format!("{name} = {value}")))
        }
        FileAction::Get { name, format } => match settings::get(env, &name)? {
            serde_json::Value::Null if !format.json => Ok(()),
            value => out::line(value),
        },
        FileAction::Set { name, value } => change(env, &name, || settings::set(env, &name, &value)),
        FileAction::Unset { name } => change(env, &name, || settings::unset(env, &name)),
    }
}

/// A setting may switch ctx off or on, and that is dated. Settings that cannot be read may still be mended.
fn change(env: &Env, name: &str, write: impl FnOnce() -> Result<()>) -> Result<()> {
    let _ = off::note_settings(env);
    write()?;
    let _ = off::note_settings(env);
    if Config::load(env).is_ok_and(|config| config.needs_mod()) {
        Host::ALL.iter().filter_map(|host| host.installer().step_for_offers(env)).for_each(out::note);
    }
    match settings::get(env, name) {
        Ok(value) if !value.is_null() => out::line(format!("{name} = {value}")),
        _ => out::line(format!("Updated {}", Config::path(env).display())),
    }
}
