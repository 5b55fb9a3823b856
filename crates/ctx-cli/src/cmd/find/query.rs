use anyhow::{Context, Result};
use chrono::{Local, NaiveDate, NaiveTime, TimeDelta};
use ctx_core::index::model::Availability;
use ctx_core::index::search::{self, Filter, Query};
use ctx_core::store::note::{Kind, Outcome};
use ctx_core::store::queries;
use ctx_core::{Time, Workspace};
use ctx_text::text;

use crate::out::{self, DIM};
use crate::waiting::reading;

/// Search notes and past conversations by words and meaning
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx query \"login timeout\"\n  ctx query redis --outcome failed --since 30d"
)]
pub struct QueryArgs {
    /// What to look for; put `--` before text that starts with a hyphen
    #[arg(required_unless_present = "history")]
    text: Vec<String>,
    /// Show at most this many
    #[arg(long, short = 'n', default_value_t = 10, value_name = "N")]
    limit: usize,
    /// Only handoff, plan, ledger, learning, decision, work, memory, rule or session; may be repeated
    #[arg(long, value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Only SUCCEEDED, PARTIAL_PLUS, PARTIAL_MINUS, FAILED or UNKNOWN
    #[arg(long)]
    outcome: Option<Outcome>,
    /// Only from this day on (2026-03-01), or this recent (12h, 7d, 2w, 6m, 1y)
    #[arg(long, value_name = "DATE", value_parser = since)]
    since: Option<Since>,
    /// Only conversations that took place in this folder, and notes
    #[arg(long)]
    here: bool,
    /// Search every project, not only this one and those linked to it
    #[arg(long)]
    all_projects: bool,
    /// List the latest queries instead
    #[arg(long, conflicts_with = "text")]
    history: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone)]
enum Since {
    Time(Time),
    Ago(TimeDelta),
}

pub fn run(args: QueryArgs, workspace: &Workspace) -> Result<()> {
    if args.history {
        return list_history(&args, workspace);
    }
    let since = args.since.map(|since| match since {
        Since::Time(time) => time,
        Since::Ago(ago) => workspace.env.now().checked_sub_signed(ago).unwrap_or(Time::MIN_UTC),
    });
    let folder = args.here.then(|| workspace.root.clone());
    let filter = Filter { kinds: args.kind, outcome: args.outcome, since, folder, ..Filter::default() };
    let query = Query {
        limit: args.limit,
        filter,
        all_projects: args.all_projects,
        ..Query::new(args.text.join(" "))
    };
    let answer = reading(|| search::answer(workspace, &query))?;
    if let Availability::Missing(reason) = &answer.meaning {
        out::note(format_args!("{DIM}Search by meaning is incomplete: {reason}.{DIM:#}"));
    }
    if let Err(error) =
        queries::remember(workspace, &query.text, answer.hits.iter().map(|hit| hit.note.id.clone()))
    {
        out::note(format_args!("The query was not remembered: {error:#}"));
    }
    if args.json {
        return out::json(&answer.hits);
    }
    if answer.hits.is_empty() {
        let wider = match query.filter != Filter::default() {
            true => "fewer filters",
            false if !query.all_projects => "--all-projects",
            false => "`ctx import` to add past conversations",
        };
        out::note(format_args!("Nothing found. Try other words, or {wider}."));
        return Ok(());
    }
    let entry = |hit: &search::Hit| {
        let mark = if hit.is_superseded { format!("{DIM} · superseded{DIM:#}") } else { String::new() };
        format!("{}{mark}\n  {}", super::heading(workspace, &hit.note, &hit.origin), hit.snippet)
    };
    out::line(answer.hits.iter().map(entry).collect::<Vec<_>>().join("\n\n"))
}

fn list_history(args: &QueryArgs, workspace: &Workspace) -> Result<()> {
    let latest: Vec<_> = queries::list(workspace)?.into_iter().rev().take(args.limit).collect();
    if args.json {
        return out::json(&latest);
    }
    if latest.is_empty() {
        out::note("No queries yet. Try `ctx query \"login timeout\"`.");
    }
    latest.iter().try_for_each(|asked| {
        let ago = text::ago(asked.at, workspace.env.now());
        out::line(format_args!("{DIM}{ago:>14}{DIM:#}  {}", text::printable(&asked.text)))
    })
}

fn since(text: &str) -> Result<Since> {
    let text = text.trim();
    let day = || {
        let midnight = text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN);
        // A note dated by its day alone is stored at midnight UTC, which must count west of Greenwich too.
        Some(midnight.and_local_timezone(Local).earliest()?.to_utc().min(midnight.and_utc()))
    };
    let ago = || {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let hours = match unit.trim().to_lowercase().trim_end_matches('s') {
            "h" | "hour" => 1,
            "" | "d" | "day" => 24,
            "w" | "week" => 24 * 7,
            "m" | "month" => 24 * 30,
            "y" | "year" => 24 * 365,
            _ => return None,
        };
        TimeDelta::try_hours(number.parse::<i64>().ok()?.checked_mul(hours)?)
    };
    let time = text.parse().ok().or_else(day).map(Since::Time);
    time.or_else(|| ago().map(Since::Ago)).context("give a day such as 2026-03-01, or an age such as 7d")
}
