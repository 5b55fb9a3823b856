use std::io::IsTerminal;

use anyhow::{Context, Result};
use ctx_core::Workspace;
use ctx_core::base::scope::{self, Scope};
use ctx_core::view::learn::{self, Compounded, Conflict, Edits, Proposal, ProposalKind, Rule};
use ctx_text::text;

use super::{evidence, indented};
use crate::out::{self, BOLD, DIM, GOOD, ID, WARN};
use crate::waiting::reading;

/// Propose rules, skills and hooks from lessons seen in three or more threads
///
/// In a terminal it asks about each proposal, and then about each group of quotes that may hold a lesson. Elsewhere
/// it only lists the proposals.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx learnings compound\n  ctx learnings compound --json")]
pub struct Args {
    /// Also show other projects' lessons and the proposals that come from them alone
    #[arg(long)]
    all_projects: bool,
    /// Show only the lessons that contradict each other
    #[arg(long)]
    conflicts: bool,
    /// List without asking, even in a terminal
    #[arg(long)]
    plain: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let Compounded { proposals, conflicts, rules, lessons, by_meaning } =
        reading(|| learn::compound(workspace, args.all_projects))?;
    if args.json && args.conflicts {
        return out::json(&conflicts);
    }
    if args.json {
        if !conflicts.is_empty() {
            out::note(format_args!(
                "{} left out; see `ctx learnings compound --conflicts`.",
                text::count(conflicts.len(), "conflict")
            ));
        }
        return out::json(&proposals);
    }
    conflicts.iter().try_for_each(|conflict| show_conflict(workspace, conflict))?;
    if args.conflicts {
        if conflicts.is_empty() {
            out::note("No lessons contradict each other.");
        }
        return Ok(());
    }
    for (report, reason) in rules.iter().filter_map(|report| Some((report, report.retire_because.as_ref()?)))
    {
        let (id, words) = (&report.rule.id, text::summary(&report.rule.text, 100));
        out::line(format_args!(
            "{WARN}Retire?{WARN:#} {words}\n  {}: `ctx rules retire {id}`\n",
            text::printable(reason)
        ))?;
    }
    let in_terminal =
        std::io::stdin().is_terminal() && std::io::stdout().is_terminal() && std::io::stderr().is_terminal();
    let asks = in_terminal && !args.plain && !scope::is_agent(&workspace.env);
    for proposal in &proposals {
        show(workspace, proposal)?;
        if asks && !review(workspace, proposal)? {
            return Ok(());
        }
    }
    if asks || proposals.is_empty() {
        let mut groups = reading(|| learn::candidates(workspace, None))?.groups;
        groups.retain(|group| proposals.iter().all(|proposal| proposal.id != group.id));
        if proposals.is_empty() && groups.is_empty() {
            out::note(format_args!(
                "Nothing to propose from {}: one must come up in three separate threads.",
                text::count(lessons, "lesson")
            ));
        } else if !asks {
            out::note(format_args!(
                "No lesson has come up in three separate threads. `ctx learnings list --candidates` has {} that may hold one.",
                text::count(groups.len(), "group")
            ));
        }
        for group in groups.iter().take_while(|_| asks) {
            show_group(workspace, group)?;
            if !distil(workspace, group)? {
                break;
            }
        }
    } else {
        out::note("Decide with `ctx learnings accept ID [--text WORDING]` or `ctx learnings reject ID`.");
    }
    if !by_meaning && lessons > 0 && workspace.config.meaning {
        out::note(
            "Lessons were compared by their words only; `ctx index` fetches the model that compares meanings.",
        );
    }
    Ok(())
}

fn show(workspace: &Workspace, proposal: &Proposal) -> Result<()> {
    let mut facts = vec![format!("seen in {} threads", proposal.threads)];
    facts.extend((proposal.scope == Scope::User).then(|| "for all your projects".to_owned()));
    facts.extend(proposal.paths.iter().map(|glob| format!("for {glob}")));
    facts.extend(
        proposal
            .guard
            .iter()
            .filter(|_| proposal.kind == ProposalKind::Hook)
            .map(|guard| format!("asks before {guard}")),
    );
    out::line(format_args!(
        "{ID}{}{ID:#}  {}  {DIM}{}{DIM:#}\n  {BOLD}{}{BOLD:#}{}\n",
        proposal.id,
        proposal.kind,
        text::summary(&facts.join(" · "), 300),
        indented(&proposal.text),
        evidence(workspace, &proposal.sources)
    ))
}

pub fn show_group(workspace: &Workspace, group: &Proposal) -> Result<()> {
    let threads = text::count(group.threads, "thread");
    out::line(format_args!(
        "{ID}{}{ID:#}  {DIM}{threads}{DIM:#}{}\n",
        group.id,
        evidence(workspace, &group.sources)
    ))
}

/// Asks the user to put a group of quotes into words. Returns whether to go on.
fn distil(workspace: &Workspace, group: &Proposal) -> Result<bool> {
    let choices = ["Decide later", "Write a rule from this", "No lesson here", "Quit"];
    match dialoguer::Select::new().items(choices).default(0).interact_opt()? {
        Some(0) => {}
        Some(1) => {
            let words: String =
                dialoguer::Input::new().with_prompt("Rule").allow_empty(true).interact_text()?;
            if !words.trim().is_empty() {
                report_accepted(&learn::accept(
                    workspace,
                    group,
                    Edits { text: Some(words), ..Edits::default() },
                )?)?;
            }
        }
        Some(2) => learn::reject(workspace, group)?,
        _ => return Ok(false),
    }
    Ok(true)
}

fn show_conflict(workspace: &Workspace, Conflict { sides: [first, second] }: &Conflict) -> Result<()> {
    out::line(format_args!(
        "{WARN}Conflict{WARN:#}  {DIM}close the side that no longer holds with `ctx resolve ID`{DIM:#}{}\n  against{}\n",
        evidence(workspace, first),
        evidence(workspace, second)
    ))
}

/// Returns whether to go on. Enter alone decides nothing.
fn review(workspace: &Workspace, proposal: &Proposal) -> Result<bool> {
    let choices = ["Decide later", "Accept", "Edit, then accept", "Reject for good", "Quit"];
    loop {
        let text = match dialoguer::Select::new().items(choices).default(0).interact_opt()? {
            Some(0) => return Ok(true),
            Some(1) => None,
            Some(2) => match edit(proposal)? {
                None => continue,
                edited => edited,
            },
            Some(3) => return learn::reject(workspace, proposal).map(|()| true),
            _ => return Ok(false),
        };
        return report_accepted(&learn::accept(workspace, proposal, Edits { text, ..Edits::default() })?)
            .map(|()| true);
    }
}

/// `None` if the user left the editor without saving.
pub fn edit(proposal: &Proposal) -> Result<Option<String>> {
    dialoguer::Editor::default()
        .extension(".md")
        .edit(&proposal.text)
        .context("cannot run your editor; set EDITOR, or use --text")
}

pub fn report_accepted(rule: &Rule) -> Result<()> {
    out::line(format_args!("{GOOD}Accepted{GOOD:#} {} {ID}{}{ID:#}", rule.kind, rule.id))?;
    rule.files.iter().try_for_each(|file| out::line(format_args!("  wrote {}", file.path.display())))?;
    rule.guard.iter().try_for_each(|guard| {
        out::line(format_args!("  you will be asked before {}", text::printable(&guard.to_string())))
    })
}
