use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ctx_core::base::project::Project;
use ctx_core::ops::projects;
use ctx_core::store::transfer::unsorted;
use ctx_core::store::{note, thread};
use ctx_core::{Env, Time, Workspace};
use ctx_text::text::count;
use serde_json::json;

use super::shown;
use crate::out::{self, BOLD, DIM, ID};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the projects that ctx knows
    #[command(after_help = "Example:\n  ctx project list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Make a folder a project; a git repository is one already
    #[command(after_help = "Example:\n  ctx project add ~/thesis --name thesis")]
    Add {
        /// The folder [default: this one]
        path: Option<PathBuf>,
        /// Its name [default: the folder's]
        #[arg(long)]
        name: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Give a project whose folder was moved or renamed its new folder
    #[command(after_help = "Example:\n  ctx project attach old-app")]
    Attach {
        /// Its name, id or former folder
        project: String,
        /// Where it is now [default: here]
        path: Option<PathBuf>,
    },
    /// Make a checkout or a folder a project of its own, with its own history
    #[command(
        after_help = "Example:\n  ctx project split ~/clients/b\n  ctx project split --since 2026-03-01"
    )]
    Split {
        /// The checkout or folder that leaves [default: here]
        path: Option<PathBuf>,
        /// Leave behind what began before this day or time, in UTC unless it names a zone
        #[arg(long, value_name = "DATE", value_parser = date)]
        since: Option<Time>,
        /// Take this thread along, wherever it happened; may be repeated
        #[arg(long)]
        thread: Vec<String>,
    },
    /// Give this project, or another, a new name
    #[command(
        override_usage = "ctx project rename [PROJECT] <NAME>",
        after_help = "Example:\n  ctx project rename storefront"
    )]
    Rename {
        /// The new name, after the project's own if it is not this one
        #[arg(required = true, num_args = 1..=2, value_name = "NAME")]
        words: Vec<String>,
    },
    /// Let two projects recall each other's notes
    #[command(after_help = "Example:\n  ctx project link api")]
    Link {
        #[command(flatten)]
        pair: Pair,
        /// Let only this project, or the first named, recall the other's notes
        #[arg(long)]
        one_way: bool,
    },
    /// Keep two linked projects apart again
    #[command(after_help = "Example:\n  ctx project unlink api")]
    Unlink(Pair),
    /// Erase all that ctx keeps privately about a project
    #[command(after_help = "Example:\n  ctx project forget old-app")]
    Forget {
        /// Its name, id or folder
        project: String,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct Pair {
    /// The other project, or both, by name, id or folder
    #[arg(required = true, num_args = 1..=2, value_name = "PROJECT")]
    projects: Vec<String>,
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    match command {
        Command::List { json } => list(env, json),
        Command::Add { path, name, json } => {
            let project = projects::add(env, &or_here(env, path)?, name.as_deref())?;
            match json {
                true => out::json(&json!({"id": project.id, "name": project.name, "root": project.root})),
                false => out::line(format_args!(
                    "{} is the project {BOLD}{}{BOLD:#}.",
                    shown(&project.root.to_string_lossy()),
                    shown(&project.name)
                )),
            }
        }
        Command::Attach { project, path } => {
            let project = projects::find(env, &project)?;
            let root = projects::attach(env, &project, &or_here(env, path)?)?.root;
            let (name, root) = (shown(&project.name), shown(&root.to_string_lossy()));
            out::line(format_args!("{BOLD}{name}{BOLD:#} is now in {root}."))
        }
        Command::Split { path, since, thread } => {
            let (old, new) = projects::split(env, &or_here(env, path)?, since, &thread)?;
            let workspace = Workspace::of_project(env, &new)?;
            unsorted::announce(&workspace).into_iter().for_each(out::note);
            let threads = count(thread::stored(&workspace).count(), "thread");
            out::line(format_args!(
                "{BOLD}{}{BOLD:#} is now a project of its own, with {threads}. The rest stays with {ID}{}{ID:#} ({}).",
                shown(&new.name),
                old.id,
                shown(&old.name)
            ))
        }
        Command::Rename { words } => {
            let (project, name) = subject(env, &words)?;
            let renamed = projects::rename(env, &project, name)?;
            out::line(format_args!("Renamed {} to {BOLD}{}{BOLD:#}.", shown(&project.name), renamed.name))
        }
        Command::Link { pair, one_way } => {
            let (project, other) = pair.find(env)?;
            projects::link(env, &project, &other, !one_way)?;
            let (name, other) = (shown(&project.name), shown(&other.name));
            out::line(if one_way {
                format!("{name} now recalls the notes of {other}.")
            } else {
                format!("{name} and {other} now recall each other's notes.")
            })
        }
        Command::Unlink(pair) => {
            let (project, other) = pair.find(env)?;
            let state = if projects::unlink(env, &project, &other)? { "are no longer" } else { "were not" };
            out::line(format_args!("{} and {} {state} linked.", shown(&project.name), shown(&other.name)))
        }
        Command::Forget { project, yes } => forget(env, &projects::find(env, &project)?, yes),
    }
}

fn date(text: &str) -> Result<Time> {
    note::parse_date(text).context("give a day such as 2026-03-01")
}

fn or_here(env: &Env, path: Option<PathBuf>) -> Result<PathBuf> {
    path.map_or_else(|| Ok(Workspace::open(env)?.repo.map_or(env.cwd.clone(), |repo| repo.worktree)), Ok)
}

impl Pair {
    fn find(&self, env: &Env) -> Result<(Project, Project)> {
        let (project, other) = subject(env, &self.projects)?;
        Ok((project, projects::find(env, other)?))
    }
}

/// The project that the first of two arguments names, or else this one; and the last argument.
fn subject<'a>(env: &Env, words: &'a [String]) -> Result<(Project, &'a str)> {
    let here = Workspace::open(env)?.project;
    match words {
        [project, last] => Ok((projects::find(env, project)?, last)),
        _ => Ok((
            here.context("this folder is in no project; name the project first, or run `ctx project add`")?,
            &words[0],
        )),
    }
}

fn list(env: &Env, json: bool) -> Result<()> {
    let here = Workspace::open(env)?;
    let mut projects = projects::all(env)?;
    projects.sort_by_cached_key(|project| project.name.to_lowercase());
    let links = |project: &Project| {
        projects
            .iter()
            .filter(|other| project.links.contains(&other.id))
            .map(|other| other.name.clone())
            .collect::<Vec<_>>()
    };
    if json {
        let each = projects.iter().map(|project| {
            json!({
                "id": project.id, "name": project.name, "root": project.root, "current": project.id == here.id(),
                "exists": project.root.exists(), "links": links(project),
            })
        });
        return out::json(&each.collect::<Vec<_>>());
    }
    if projects.is_empty() {
        out::note("No projects yet. Run ctx in a git repository, or name a folder with `ctx project add`.");
    }
    let width = projects.iter().map(|project| project.name.chars().count()).max().unwrap_or(0);
    for project in &projects {
        let mark = if project.id == here.id() { '*' } else { ' ' };
        let gone = if project.root.exists() || project.is_unsorted() { "" } else { " (gone)" };
        let links = Some(links(project).join(", ")).filter(|links| !links.is_empty());
        let links = links.map(|links| format!("  recalls {}", shown(&links))).unwrap_or_default();
        let (name, root) = (shown(&project.name), shown(&project.root.to_string_lossy()));
        out::line(format_args!(
            "{mark} {ID}{}{ID:#}  {name:width$}  {DIM}{root}{gone}{DIM:#}{links}",
            project.id
        ))?;
    }
    if projects.iter().any(|project| !project.root.exists() && !project.is_unsorted()) {
        out::note("If a folder that is gone was moved, run `ctx project attach PROJECT` in its new place.");
    }
    Ok(())
}

fn forget(env: &Env, project: &Project, yes: bool) -> Result<()> {
    let name = shown(&project.name);
    if !yes {
        ensure!(
            std::io::stdin().is_terminal() && std::io::stderr().is_terminal(),
            "this erases the private notes and conversations of {name} for good; add --yes to go ahead"
        );
        let question = format!("Erase the private notes and conversations of {name} for good?");
        if !dialoguer::Confirm::new().with_prompt(question).default(false).interact()? {
            return out::line("Nothing was erased.");
        }
    }
    projects::forget(env, project)?;
    out::line(format_args!("Forgot {name}. Its own folder, and the copies that you shared, are untouched."))
}
