use std::path::PathBuf;

use anyhow::Result;
use ctx_core::base::{background, scope};
use ctx_core::capture::import;
use ctx_core::index::cache::Index;
use ctx_core::{Env, Workspace};
use ctx_text::text;

use crate::out::{self, WARN};
use crate::waiting;

/// Read your agents' past conversations; safe to interrupt and to repeat
#[derive(clap::Args, Default)]
#[command(after_help = "Example:\n  ctx import\n  ctx import --here ~/backup/transcripts")]
pub struct ImportArgs {
    /// Transcripts or folders of them; the agents' usual folders by default
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Put them in this project, not the one where each took place: for another machine's transcripts
    #[arg(long, requires = "paths")]
    here: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: ImportArgs, env: &Env) -> Result<()> {
    let here = Workspace::open(env)?;
    let mut transcripts = import::find(env, &args.paths)?;
    if scope::is_agent(env) && !args.paths.is_empty() {
        let denied = scope::denied(&here)?;
        args.paths.iter().try_for_each(|path| scope::refuse_denied(&here, &denied, path))?;
        let found = transcripts.len();
        transcripts.retain(|transcript| scope::refuse_denied(&here, &denied, &transcript.path).is_ok());
        if transcripts.len() < found {
            out::note(format_args!(
                "Skipped {} kept from agents.",
                text::count(found - transcripts.len(), "file")
            ));
        }
    }
    let report = waiting::metered("Indexing", |meter| {
        meter.set("Importing", 0, transcripts.iter().map(|transcript| transcript.bytes).sum());
        let report =
            import::run(env, &transcripts, args.here.then_some(&here), &|bytes| meter.advance(bytes))?;
        report.workspaces.iter().try_for_each(|workspace| Index::current(workspace).map(drop))?;
        anyhow::Ok(report)
    })?;
    if !report.workspaces.is_empty() {
        background::start_catch_up(&here)?;
    }
    report
        .problems
        .iter()
        .for_each(|problem| out::note(format_args!("{WARN}skipped:{WARN:#} {}", text::printable(problem))));
    match report.conversations {
        _ if args.json => out::json(&report)?,
        0 if transcripts.is_empty() => {
            out::line("Found no transcripts. Name a file or a folder: `ctx import PATH`.")?
        }
        0 => out::line(format_args!("Nothing new in {}.", text::count(transcripts.len(), "file")))?,
        count => out::line(format_args!(
            "Imported {} into {}. Search them with `ctx query`.",
            text::count(count, "conversation"),
            report.projects.join(", ")
        ))?,
    }
    anyhow::ensure!(
        report.problems.is_empty() || report.files > report.problems.len() || report.events > 0,
        out::CheckFailed
    );
    Ok(())
}
