use anyhow::{Context, Result, ensure};
use ctx_core::Workspace;
use ctx_core::base::files;
use ctx_core::index::titles::Titles;
use ctx_core::ops::threads::{self, Acted};
use ctx_core::state::standing::Standing;
use ctx_core::state::unfinished::{self, Resumable};
use ctx_core::store::thread::{Action, Thread, ledger};
use ctx_core::view::brief;
use ctx_text::redact::redact;
use ctx_text::text;
use serde_json::{Value, json};

use super::lines::{Lines, named_thread};
use crate::out::{self, DIM, ID};
use crate::waiting::reading;

/// Read and add to the record of a thread of work
#[derive(clap::Subcommand)]
#[command(
    after_help = "Example:\n  ctx ledger update --decision \"Keep sessions in Redis: they must survive a deploy\""
)]
pub enum LedgerCommand {
    /// Print a thread's ledger
    #[command(after_help = "Example:\n  ctx ledger show")]
    Show {
        /// Its id or name; the current thread by default
        thread: Option<String>,
        /// The same, as an option
        #[arg(long = "thread", value_name = "THREAD", conflicts_with = "thread")]
        named: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List this project's threads, the latest first
    #[command(after_help = "Example:\n  ctx ledger list --limit 5")]
    List {
        /// Show at most this many
        #[arg(long, short = 'n', default_value_t = 30, value_name = "N")]
        limit: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write down what the hooks cannot see: reasons, dead ends, the next step
    #[command(
        after_help = "Example:\n  ctx ledger update --failed \"A longer timeout: the lock is never released\" --next \"Add a retry\""
    )]
    Update {
        /// The thread's id or name; the current thread by default
        #[arg(long)]
        thread: Option<String>,
        /// Drop the standing line with this id, as the brief shows it; may be repeated
        #[arg(long, value_name = "ID")]
        replace: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        lines: Lines,
    },
    /// Start a new thread; the old lines do not follow it
    #[command(after_help = "Example:\n  ctx ledger new \"Move billing to the new API\"")]
    New {
        /// Its goal
        #[arg(id = "aim", value_name = "GOAL")]
        goal: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        lines: Lines,
    },
    /// Finish threads, so that they are no longer offered
    #[command(after_help = "Example:\n  ctx ledger done")]
    Done {
        /// Their ids or names; the current thread by default
        #[arg(value_name = "THREAD")]
        threads: Vec<String>,
        /// The same, as an option
        #[arg(long = "thread", value_name = "THREAD")]
        named: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(command: LedgerCommand, workspace: &Workspace) -> Result<()> {
    let (named, action, verb, json) = match command {
        LedgerCommand::Show { thread, named, json } => {
            return show(workspace, named_thread(workspace, thread.or(named).as_deref())?, json);
        }
        LedgerCommand::List { limit, json } => return list(workspace, limit, json),
        LedgerCommand::Update { thread, replace, json, lines } => {
            let lines = lines.into_vec();
            ensure!(
                !lines.is_empty() || !replace.is_empty(),
                "nothing to add; give --decision, --next or another line (see --help)"
            );
            (Vec::from_iter(thread), Action::Update { lines, replaced: replace }, "Updated", json)
        }
        LedgerCommand::New { goal, json, lines } => {
            let lines = goal
                .map(|goal| (ctx_core::store::note::Role::Goal, goal))
                .into_iter()
                .chain(lines.into_vec())
                .collect();
            (Vec::new(), Action::New { lines, handoff: None, source: None }, "Started", json)
        }
        LedgerCommand::Done { threads, named, json } => {
            ([threads, named].concat(), Action::Done, "Finished", json)
        }
    };
    // Every name is looked up before anything is changed.
    let mut named =
        named.iter().map(|name| named_thread(workspace, Some(name))).collect::<Result<Vec<_>>>()?;
    if named.is_empty() {
        named.push(None);
    }
    let mut results = Vec::new();
    for thread in named {
        results.push(match threads::act(workspace, thread.as_ref(), action.clone())? {
            Acted::Applied(thread) => {
                let path = ledger::path(workspace, &thread);
                if !json {
                    out::line(format_args!("{verb} {ID}{}{ID:#} {}", thread.id, path.display()))?;
                }
                json!({ "id": thread.id, "path": path })
            }
            Acted::Queued => {
                if !json {
                    out::line("Saved; the next hook adds it to the ledger.")?;
                }
                json!({ "queued": true })
            }
        });
    }
    match &results[..] {
        _ if !json => Ok(()),
        [only] => out::json(only),
        several => out::json(&several),
    }
}

fn show(workspace: &Workspace, named: Option<Thread>, json: bool) -> Result<()> {
    let Some(thread) = named.map_or_else(|| unfinished::current(workspace), |named| Ok(Some(named)))? else {
        let menu = brief::menu(workspace, &unfinished::here(workspace));
        out::note(match menu.is_empty() {
            true => "No thread is under way here. One starts with an agent's first request, or with `ctx ledger new GOAL`.".to_owned(),
            false => format!("Several threads are unfinished here; name one:\n{menu}"),
        });
        return if json { out::json(&Value::Null) } else { Ok(()) };
    };
    let standing = Standing::of(workspace, &thread)?;
    if json {
        let checked =
            unfinished::check(workspace, [thread], None).pop().context("the thread cannot be read")?;
        let mut row = row(workspace, &checked);
        row["items"] = json!(standing.written);
        row["files"] = json!(standing.digest.files.keys().collect::<Vec<_>>());
        return out::json(&row);
    }
    // In a sandbox the file is as the last hook left it.
    threads::regenerate(workspace, &standing)
        .or_else(|error| if files::is_read_only(&error) { Ok(()) } else { Err(error) })?;
    let content =
        files::read_text(&ledger::path(workspace, &thread))?.unwrap_or_else(|| brief::record(&standing));
    out::line(text::printable(&redact(&content)).trim_end())
}

fn list(workspace: &Workspace, limit: usize, json: bool) -> Result<()> {
    let mut threads = reading(|| unfinished::check_all(workspace, |_| true, None));
    threads.truncate(limit);
    let titles = Titles::new(workspace);
    threads.iter_mut().for_each(|one| one.glimpse.title = titles.own(&one.thread, &one.glimpse.title));
    if json {
        return out::json(&threads.iter().map(|one| row(workspace, one)).collect::<Vec<_>>());
    }
    if threads.is_empty() {
        out::note(
            "No threads yet. One starts with an agent's first request; `ctx import` reads past conversations.",
        );
    }
    threads.iter().try_for_each(|one| {
        let state = if one.is_unfinished() { "open" } else { "done" };
        let ago = text::ago(one.glimpse.active, workspace.env.now());
        out::line(format_args!(
            "{ID}{}{ID:#}  {state}  {DIM}{ago:<14}{DIM:#}  {}",
            one.thread.id, one.glimpse.title
        ))
    })
}

fn row(workspace: &Workspace, one: &Resumable) -> Value {
    let Resumable { thread, glimpse, .. } = one;
    json!({
        "id": thread.id, "name": thread.name, "title": glimpse.title, "path": ledger::path(workspace, thread),
        "branch": thread.branch, "active": glimpse.active, "done": thread.done, "unfinished": one.is_unfinished(),
        "parent": thread.parent, "conversations": thread.spans.iter().map(|span| &span.conversation).collect::<Vec<_>>(),
    })
}
