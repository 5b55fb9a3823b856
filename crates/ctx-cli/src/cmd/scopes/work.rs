use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use ctx_core::base::scope;
use ctx_core::ops::projects;
use ctx_core::ops::work_item::{self, Change, ProjectMatch};
use ctx_core::store::note;
use ctx_core::store::work::{self, Work, WorkStatus};
use ctx_core::{Env, Workspace};
use ctx_text::text;
use serde_json::json;

use super::shown;
use crate::out::{self, BAD, BOLD, DIM, ID, WARN};
use crate::waiting::reading;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add an item to this project or, outside any, to the ambient scope
    Add(AddArgs),
    /// List the unfinished work of this project and of the ambient scope
    List(ListArgs),
    /// Show an item or a bead, with the items under it
    #[command(after_help = "Example:\n  ctx work show 3fa9c1")]
    Show(Target),
    /// Change an item, tick its criteria or add to its log
    Update(UpdateArgs),
    /// Finish an item; one that recurs gets its next due date
    #[command(after_help = "Example:\n  ctx work done 3fa9c1 --note \"Shipped in 2.1\"")]
    Done {
        #[command(flatten)]
        target: Target,
        /// Add a line to its log
        #[arg(long)]
        note: Option<String>,
    },
    /// Move an item, and those under it, to a project or to the ambient scope
    Move(MoveArgs),
}

#[derive(clap::Args)]
pub struct Target {
    /// The item, by id or path
    id: String,
    /// The project that it is in, or ambient; an agent needs it to change an item outside its own
    #[arg(long = "project", value_name = "PROJECT")]
    within: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Details {
    /// Add an acceptance criterion (repeatable)
    #[arg(long, visible_alias = "acceptance", value_name = "TEXT")]
    accept: Vec<String>,
    /// The item or bead that this is part of, or none
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// A date, tomorrow, friday, 2w, or none
    #[arg(long, value_name = "DAY")]
    due: Option<String>,
    /// Recur every day, weekday, week, monday, month, year, 2w, or none
    #[arg(long, value_name = "SPAN")]
    every: Option<String>,
    /// open, in_progress, blocked, done or dropped
    #[arg(long)]
    status: Option<WorkStatus>,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx work add \"Export to CSV\" --accept \"Opens in Excel\" --due friday\n  ctx work add \"Review dependencies\" --every month --ambient"
)]
pub struct AddArgs {
    /// What is to be done
    #[arg(required = true)]
    title: Vec<String>,
    /// More about it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    #[command(flatten)]
    details: Details,
    /// Bind it to another project
    #[arg(long, group = "place")]
    project: Option<String>,
    /// Keep it outside any project
    #[arg(long, group = "place")]
    ambient: bool,
    /// Keep it outside for now, and suggest a project [default outside a project]
    #[arg(long, group = "place")]
    route: bool,
    /// Keep it out of the repository
    #[arg(long)]
    private: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx work list --due")]
pub struct ListArgs {
    /// Also list finished work
    #[arg(long)]
    all: bool,
    /// Only work with this status
    #[arg(long)]
    status: Option<WorkStatus>,
    /// Only work that is due today or overdue
    #[arg(long)]
    due: bool,
    /// List the work of every project
    #[arg(long)]
    all_projects: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx work update 3fa9c1 --status in_progress --check 1 --note \"Quoting is done\""
)]
pub struct UpdateArgs {
    #[command(flatten)]
    target: Target,
    /// A new title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    details: Details,
    /// Tick a criterion, by number or by some of its words (repeatable)
    #[arg(long, value_name = "CRITERION")]
    check: Vec<String>,
    /// Untick a criterion (repeatable)
    #[arg(long, value_name = "CRITERION")]
    uncheck: Vec<String>,
    /// Add a line to its log (repeatable)
    #[arg(long, value_name = "TEXT")]
    note: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx work move 3fa9c1 api\n  ctx work move 3fa9c1 --new ~/code/exporter")]
pub struct MoveArgs {
    #[command(flatten)]
    target: Target,
    /// A project's name, id or folder, or ambient [default: this project]
    project: Option<String>,
    /// Make this folder, created if need be, a new project and move it there
    #[arg(long, value_name = "FOLDER", conflicts_with = "project")]
    new: Option<PathBuf>,
    /// Keep it out of the repository
    #[arg(long)]
    private: bool,
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    let here = &Workspace::open(env)?;
    match command {
        Command::Add(args) => add(args, here),
        Command::List(args) => list(args, here),
        Command::Show(target) => show(&target.find(here)?, target.json),
        Command::Update(UpdateArgs { target, title, details, check, uncheck, note }) => {
            let change = Change { title, check, uncheck, notes: note, ..details.into() };
            ensure!(change != Change::default(), "say what to change; see `ctx work update --help`");
            target.report("Updated", &work_item::update(&target.find_to_change(here)?, &change)?)
        }
        Command::Done { target, note } => done(&target, note.as_deref(), here),
        Command::Move(args) => move_to(args, here),
    }
}

impl Target {
    fn find(&self, here: &Workspace) -> Result<Work> {
        let Some(project) = &self.within else {
            return work::locate(here, &self.id, !scope::is_agent(&here.env));
        };
        let home = home(here, project)?;
        let work = work::locate(&home, &self.id, false)?;
        ensure!(work.home.id() == home.id(), "{} is in {}, not in {project}", work.note.id, work.home.name());
        Ok(work)
    }

    fn find_to_change(&self, here: &Workspace) -> Result<Work> {
        let work = self.find(here)?;
        if self.within.is_none() {
            work_item::check_change(here, &work)?;
        }
        Ok(work)
    }

    fn report(&self, verb: &str, work: &Work) -> Result<()> {
        if self.json { out::json(&work.listing()) } else { out::line(format_args!("{verb} {}", row(work))) }
    }
}

impl From<Details> for Change {
    fn from(Details { accept, parent, due, every, status }: Details) -> Self {
        Self { accept, parent, due, every, status, ..Self::default() }
    }
}

fn add(args: AddArgs, here: &Workspace) -> Result<()> {
    let parent =
        args.details.parent.as_ref().and_then(|id| work::locate(here, id, !scope::is_agent(&here.env)).ok());
    let home = match (&args.project, &parent) {
        (Some(project), _) => home(here, project)?,
        _ if args.ambient || args.route => scope::ambient(here),
        (_, Some(parent)) => parent.home.clone(),
        _ => here.clone(),
    };
    if args.project.is_none() && !args.ambient && !args.route {
        work_item::check_new(here, &home)?;
    }
    let private = args.private || parent.as_ref().is_some_and(Work::is_private);
    let description = args.description.unwrap_or_default();
    let work = work_item::add(
        &home,
        private,
        &description,
        &Change { title: Some(args.title.join(" ")), ..args.details.into() },
    )?;

    let is_routed = args.route || (home.project.is_none() && !args.ambient && parent.is_none());
    // The item is saved, so a failure here must not read as if it were not.
    let suggest = || {
        reading(|| work_item::suggest(here, &format!("{} {description}", work.note.title)))
            .inspect_err(|error| out::note(format_args!("No project could be suggested: {error:#}")))
    };
    let suggestion = is_routed.then(suggest).and_then(Result::ok).flatten();
    if args.json {
        let mut listing = serde_json::to_value(work.listing())?;
        listing["suggestion"] = json!(suggestion.map(|ProjectMatch { project, reason }| json!({"id": project.id, "project": project.name, "reason": reason})));
        return out::json(&listing);
    }
    out::line(format_args!("Added {}", row(&work)))?;
    match suggestion {
        Some(ProjectMatch { project, reason }) => {
            let is_plain = project.name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            let reference = if is_plain && projects::find(&here.env, &project.name).is_ok() {
                &project.name
            } else {
                &project.id
            };
            out::line(format_args!(
                "It may belong in {BOLD}{}{BOLD:#}: {reason}. To move it: ctx work move {} {reference}",
                shown(&project.name),
                work.note.id
            ))
        }
        None if args.route => out::line("No project fits it, so it stays in the ambient scope."),
        None => Ok(()),
    }
}

fn list(args: ListArgs, here: &Workspace) -> Result<()> {
    let (mut works, faults) = work::list(here, args.all_projects)?;
    if !faults.0.is_empty() {
        out::note(format_args!("{WARN}{}{WARN:#}", faults.to_string().trim_start()));
    }
    works.retain(|work| {
        args.status.map_or(args.all || !work.status().is_finished(), |status| work.status() == status)
    });
    works.retain(|work| !args.due || work.due().is_some_and(|day| day <= work::today(&here.env)));
    if args.json {
        return out::json(&works.iter().map(Work::listing).collect::<Vec<_>>());
    }
    if works.is_empty() {
        out::note(
            "No such work. Add some with `ctx work add TITLE`, or look further with --all or --all-projects.",
        );
    }
    works.iter().try_for_each(|work| out::line(row(work)))
}

fn show(work: &Work, json: bool) -> Result<()> {
    let (body, children) = (note::body(&work.note.text).trim(), work.children());
    if json {
        let mut listing = serde_json::to_value(work.listing())?;
        listing["text"] = json!(body);
        listing["children"] = json!(children.iter().map(Work::listing).collect::<Vec<_>>());
        return out::json(&listing);
    }
    out::line(format_args!("{}\n{DIM}{}{DIM:#}", row(work), shown(&work.home.relative(&work.note.path))))?;
    let body = body.strip_prefix(&format!("# {}", work.note.title)).unwrap_or(body).trim_start();
    if !body.is_empty() {
        out::line(format_args!("\n{}", text::printable(body)))?;
    }
    if !children.is_empty() {
        out::line(format_args!("\n{BOLD}Under it{BOLD:#}"))?;
    }
    children.iter().try_for_each(|child| out::line(row(child)))
}

fn done(target: &Target, remark: Option<&str>, here: &Workspace) -> Result<()> {
    let before = target.find_to_change(here)?;
    let work = work_item::finish(&before, remark)?;
    let unmet = before.criteria().iter().filter(|criterion| !criterion.met).count();
    let unfinished = before.children().iter().filter(|child| !child.status().is_finished()).count();
    if unmet > 0 {
        out::note(format_args!("Acceptance criteria not ticked: {unmet}."));
    }
    if unfinished > 0 {
        out::note(format_args!("Unfinished items under it: {unfinished}."));
    }
    target.report(if work.status().is_finished() { "Finished" } else { "Finished this turn of" }, &work)
}

fn move_to(args: MoveArgs, here: &Workspace) -> Result<()> {
    let work = args.target.find(here)?;
    let home = match (&args.project, &args.new) {
        (Some(project), _) => home(here, project)?,
        (_, Some(folder)) => {
            std::fs::create_dir_all(here.env.cwd.join(folder))
                .with_context(|| format!("cannot create {}", folder.display()))?;
            projects::workspace(here, &projects::add(&here.env, folder, None)?)?
        }
        _ if here.project.is_some() => here.clone(),
        _ => bail!("say where to move it: a project from `ctx project list`, or --new FOLDER"),
    };
    // What was kept out of one repository stays out of the next.
    let stays_private = work.is_private() && work.home.project.is_some() && work.home.id() != home.id();
    let moved = work_item::move_to(&work, &home, args.private || stays_private)?;
    if moved.len() > 1 {
        out::note(format_args!("{} under it moved too.", text::count(moved.len() - 1, "item")));
    }
    args.target.report("Moved", &moved[0])
}

fn home(here: &Workspace, project: &str) -> Result<Workspace> {
    match project.eq_ignore_ascii_case("ambient") {
        true => Ok(scope::ambient(here)),
        false => projects::workspace(here, &projects::find(&here.env, project)?),
    }
}

fn row(work: &Work) -> String {
    let facts = [
        Some(work.status().as_str().replace('_', " ")),
        Some(work.home.name().to_owned()),
        (work.is_private() && work.home.project.is_some()).then(|| "private".to_owned()),
        work.progress(),
        work.field("every").map(|every| format!("recurs: {every}")),
        work.field("parent").map(|parent| format!("under {parent}")),
    ];
    let facts = shown(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let today = work::today(&work.home.env);
    let due = match work.due().filter(|_| !work.status().is_finished()) {
        Some(day) if day < today => format!("  {BAD}overdue since {day}{BAD:#}"),
        Some(day) if day == today => format!("  {WARN}due today{WARN:#}"),
        Some(day) => format!("  due {day}"),
        None => String::new(),
    };
    format!("{ID}{}{ID:#}  {}  {DIM}({facts}){DIM:#}{due}", work.note.id, shown(&work.note.title))
}
