use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::store::note::Role;
use ctx_core::view::topic::{self, Declared, Stage, Topic, switch, thought};
use ctx_text::text;

use super::{point_line, section};
use crate::out::{self, BOLD, DIM, ID};
use crate::waiting::reading;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the topics, the last visited first
    #[command(after_help = "Example:\n  ctx topic list --limit 5")]
    List {
        /// Show at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show where a topic stands: its stage, next step, open questions and decisions
    #[command(after_help = "Example:\n  ctx topic show auth")]
    Show(Named),
    /// Name a topic, or give one more keywords, aliases or a stage
    #[command(after_help = "Example:\n  ctx topic add billing --keyword invoice,refund --alias payments")]
    Add(Add),
    /// Weigh leaving the work in hand for a topic: the cost from 0 to 1, and what would be left open
    #[command(after_help = "Example:\n  ctx topic switch billing\n  ctx topic switch billing --from auth")]
    Switch {
        #[command(flatten)]
        to: Named,
        /// The topic to leave; by default the current thread, else the topic last visited
        #[arg(long, value_name = "TOPIC")]
        from: Option<String>,
    },
    /// Retell the thinking on a topic, oldest first
    #[command(after_help = "Example:\n  ctx topic recap session storage")]
    Recap(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// A topic's name, alias or keyword, or any words for the subject
    #[arg(required = true)]
    topic: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Add {
    /// The topic's name
    #[arg(required = true)]
    name: Vec<String>,
    /// Words that put a note or a prompt in the topic; repeat it, or use commas
    #[arg(long, alias = "keywords", value_delimiter = ',', value_name = "WORDS")]
    keyword: Vec<String>,
    /// Another name for it; a stream, tag or branch of that name joins the topic
    #[arg(long, alias = "aliases", value_delimiter = ',', value_name = "NAME")]
    alias: Vec<String>,
    /// exploring, crystallizing, refining or executing; inferred unless it is set
    #[arg(long)]
    stage: Option<Stage>,
    /// Drop the keywords, aliases and stage that it had
    #[arg(long)]
    replace: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: Command, workspace: &Workspace) -> Result<()> {
    match command {
        Command::List { limit, json } => list(workspace, limit, json),
        Command::Show(named) => match reading(|| topic::show(workspace, &named.topic.join(" ")))? {
            topic if named.json => out::json(&topic),
            topic => show(workspace, &topic),
        },
        Command::Add(args) => add(workspace, args),
        Command::Switch { to, from } => switch(workspace, to, from),
        Command::Recap(named) => recap(workspace, named),
    }
}

fn list(workspace: &Workspace, limit: Option<usize>, json: bool) -> Result<()> {
    let topics = reading(|| topic::list(workspace, limit.unwrap_or(usize::MAX)))?;
    if json {
        return out::json(&topics);
    }
    if topics.is_empty() {
        out::note("No topics yet. They emerge from your work; `ctx topic add NAME` names one now.");
    }
    let width = topics.iter().map(|topic| topic.name.chars().count()).max().unwrap_or(0).min(36);
    topics.iter().try_for_each(|topic| {
        let visited = topic.visited.map_or("never".to_owned(), |at| text::ago(at, workspace.env.now()));
        out::line(format_args!(
            "{BOLD}{:width$}{BOLD:#}  {:13}  {DIM}{visited:14}{DIM:#}  {}, {}, {}",
            text::summary(&topic.name, 36),
            if topic.stage_set { topic.stage.as_str() } else { "" },
            text::count(topic.notes.len(), "note"),
            text::count(topic.open_questions.len(), "open question"),
            text::count(topic.decisions.len(), "decision"),
        ))
    })
}

fn show(workspace: &Workspace, topic: &Topic) -> Result<()> {
    out::line(format_args!("{BOLD}{}{BOLD:#}", topic.headline(workspace.env.now())))?;
    let words = [topic.aliases.as_slice(), &topic.keywords].concat().join(", ");
    if !words.is_empty() {
        out::line(format_args!("{DIM}Also found by: {}{DIM:#}", text::summary(&words, 300)))?;
    }
    let line = |point| point_line(point, "");
    section("Next step", 1, topic.next_step.iter().map(line))?;
    section("Blocked by", 5, topic.with_role(Role::Blocker).map(line))?;
    section("Open questions", 10, topic.open_questions.iter().map(line))?;
    section("Decisions", 10, topic.decisions.iter().map(line))?;
    section(
        "Last insight",
        1,
        topic.last_insight.iter().map(|point| point_line(point, &format!("{}: ", thought::verb(point)))),
    )?;
    section("Notes", 8, topic.notes.iter().map(|note| text::printable(&note.line()).into_owned()))
}

fn add(workspace: &Workspace, args: Add) -> Result<()> {
    let given = Declared {
        name: args.name.join(" "),
        keywords: args.keyword,
        aliases: args.alias,
        stage: args.stage,
    };
    let topic = topic::add(workspace, given, args.replace)?;
    if args.json {
        return out::json(&topic);
    }
    let words = topic.words().collect::<Vec<_>>().join(", ");
    let stage = topic.stage.map(|stage| format!(" Its stage is {stage}.")).unwrap_or_default();
    out::line(format_args!("The topic {BOLD}{}{BOLD:#} is found by: {words}.{stage}", topic.name))
}

fn switch(workspace: &Workspace, to: Named, from: Option<String>) -> Result<()> {
    let switch = reading(|| switch::switch(workspace, &to.topic.join(" "), from.as_deref()))?;
    if to.json {
        return out::json(&switch);
    }
    let switch::Factors { open_work, stage, time_away, distance } = switch.factors;
    let (from, to) = (text::summary(&switch.from, 80), text::summary(&switch.to, 80));
    out::line(format_args!(
        "Switching from \"{from}\" to \"{to}\" costs {BOLD}{:.2}{BOLD:#} ({}).",
        switch.cost,
        switch.level()
    ))?;
    out::line(format_args!(
        "{DIM}Open work {open_work:.2}, stage {stage:.2}, time away {time_away:.2}, distance {distance:.2}{DIM:#}"
    ))?;
    let left = switch.left_open.iter();
    section(
        "Left open",
        12,
        left.map(|item| {
            format!("{ID}{}{ID:#}  {:8}  {}", item.id, item.role, text::summary(&item.text, 200))
        }),
    )?;
    let target = switch.topic.iter().flat_map(|topic| {
        [topic.headline(workspace.env.now())]
            .into_iter()
            .chain(topic.next_step.iter().map(|step| point_line(step, "Next: ")))
    });
    section("Waiting there", 2, target)
}

fn recap(workspace: &Workspace, named: Named) -> Result<()> {
    let recap = reading(|| thought::recap(workspace, &named.topic.join(" ")))?;
    if named.json {
        return out::json(&recap);
    }
    out::line(format_args!("{BOLD}{}{BOLD:#}", recap.topic.headline(workspace.env.now())))?;
    let line = recap.line.iter().chain(&recap.topic.next_step);
    section(
        "Line of thought",
        usize::MAX,
        line.map(|point| point_line(point, &format!("{}: ", thought::verb(point)))),
    )?;
    let notes = recap.topic.notes.iter().rev().filter(|_| recap.line.is_empty());
    section("Notes", 20, notes.map(|note| text::printable(&note.line()).into_owned()))
}
