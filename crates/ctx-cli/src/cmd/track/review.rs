use anyhow::{Result, ensure};
use ctx_core::base::scope;
use ctx_core::view::review::{self, ABANDONED_DAYS, Review, Shipped, Trend, Weekly};
use ctx_core::view::topic::{DYING_DAYS, OpenThread};
use ctx_core::{Time, Workspace};
use ctx_text::text;

use super::{section, thread_lines};
use crate::out::{self, BOLD, DIM, ID};
use crate::waiting::reading;

const SHOWN: usize = 10;

/// Review open threads, work that is due, and what has lain dormant for a week
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx review\n  ctx review --weekly --all-projects")]
pub struct Args {
    /// Also what shipped, threads idle for two weeks, and patterns in topics, outcomes and queries
    #[arg(long)]
    weekly: bool,
    /// Review every project and the ambient scope, as from cron
    #[arg(long)]
    all_projects: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    ensure!(
        !args.all_projects || !scope::is_agent(&workspace.env),
        "an agent may review only its own project; run `ctx review --all-projects` in your own terminal"
    );
    let mut reviews = match args.all_projects {
        true => reading(|| review::everywhere(workspace, args.weekly))?,
        false => vec![reading(|| review::review(workspace, args.weekly))?],
    };
    if args.json {
        return if args.all_projects { out::json(&reviews) } else { out::json(&reviews[0]) };
    }
    reviews.retain(|review| !review.is_empty());
    if reviews.is_empty() {
        return out::line("Nothing to review: no thread is open and no work is due.");
    }
    for (place, review) in reviews.iter().enumerate() {
        let gap = if place > 0 { "\n" } else { "" };
        out::line(format_args!("{gap}{BOLD}Review of {}{BOLD:#}", text::summary(&review.project, 80)))?;
        print(review, workspace.env.now(), SHOWN)?;
    }
    Ok(())
}

/// `most` lines of each list.
pub fn print(review: &Review, now: Time, most: usize) -> Result<()> {
    let due = review.due.iter().map(|work| {
        let day = work.due.map(|day| day.to_string()).unwrap_or_default();
        format!(
            "{ID}{}{ID:#}  {DIM}{day:14}{DIM:#}  {}",
            text::printable(&work.id),
            text::summary(&work.title, 100)
        )
    });
    let line = |thread: &OpenThread| thread_lines(thread, now);
    section("Due", usize::MAX, due)?;
    section("Open threads", most, review.open.iter().map(line))?;
    let is_listed_later = |thread: &&OpenThread| review.weekly.is_some() && thread.idle_days >= DYING_DAYS;
    section("Dormant", most, review.dormant.iter().filter(|thread| !is_listed_later(thread)).map(line))?;
    match &review.weekly {
        Some(weekly) => {
            section(
                "Dying; resume each, or end it with `ctx ledger done`",
                SHOWN,
                weekly.dying.iter().map(line),
            )?;
            patterns(weekly)
        }
        None if review.abandoned > 0 => out::line(format_args!(
            "\n{} idle for over {ABANDONED_DAYS} days; see `ctx threads --dormant {ABANDONED_DAYS}`.",
            text::count(review.abandoned, "thread")
        )),
        None => Ok(()),
    }
}

fn patterns(weekly: &Weekly) -> Result<()> {
    let shipped = |commit: &Shipped| {
        format!("{ID}{}{ID:#}  {DIM}{}{DIM:#}  {}", commit.hash, commit.date.format("%a"), commit.subject)
    };
    section("Shipped", 2 * SHOWN, weekly.shipped.iter().map(shipped))?;
    let trend = |trend: &Trend| {
        let setbacks = (trend.setbacks > 0).then(|| format!(", {}", text::count(trend.setbacks, "setback")));
        let (name, notes) = (text::summary(&trend.name, 60), text::count(trend.this_week, "note"));
        format!(
            "{name}: {notes} this week, {} the week before{}",
            trend.last_week,
            setbacks.unwrap_or_default()
        )
    };
    section("Topics", SHOWN, weekly.topics.iter().map(trend))?;
    section(
        "Outcomes this week",
        SHOWN,
        weekly.outcomes.iter().map(|(outcome, count)| format!("{outcome}: {count}")),
    )?;
    let repeated = weekly.repeated_queries.iter().map(|query| {
        let result = if query.found { "" } else { ", and nothing was found" };
        format!("\"{}\", {} times{result}", text::summary(&query.text, 100), query.times)
    });
    section("Asked again and again", SHOWN, repeated)
}
