use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::view::learn::{self, Mark, RuleReport};
use ctx_text::text;

use super::{evidence, indented};
use crate::out::{self, BAD, BOLD, DIM, GOOD, ID, WARN};
use crate::waiting::reading;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the accepted rules with their evidence, and whether the failure has come back
    #[command(after_help = "Example:\n  ctx rules list")]
    List {
        /// Include retired rules
        #[arg(long)]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Note that a rule helped or did harm
    #[command(after_help = "Example:\n  ctx rules mark 3fa9 harmful")]
    Mark {
        /// The rule's id or file
        id: String,
        /// helpful or harmful
        mark: Mark,
    },
    /// Take a rule out of the agent's files and disarm its guard
    #[command(after_help = "Example:\n  ctx rules retire 3fa9")]
    Retire {
        /// The rule's id or file
        id: String,
    },
}

pub fn run(command: Command, workspace: &Workspace) -> Result<()> {
    match command {
        Command::List { all, json } => {
            let mut reports = reading(|| learn::rules(workspace))?;
            let has_any = !reports.is_empty();
            reports.retain(|report| all || report.rule.retired.is_none());
            if json {
                return out::json(&reports);
            }
            if reports.is_empty() && has_any {
                out::note("Every rule is retired. `ctx rules list --all` shows them.");
            } else if reports.is_empty() {
                out::note(
                    "No rules yet. `ctx learnings compound` proposes some once a lesson has come up three times.",
                );
            }
            reports.iter().try_for_each(|report| show(workspace, report))
        }
        Command::Mark { id, mark } => {
            let rule = learn::mark(workspace, &id, mark)?;
            out::line(format_args!("Marked {ID}{}{ID:#} {mark}.", rule.id))
        }
        Command::Retire { id } => {
            let (rule, kept) = learn::retire(workspace, &id)?;
            for path in kept {
                out::note(format_args!(
                    "{WARN}Left {}{WARN:#}, which you have edited; the agent loads it until you delete it.",
                    workspace.relative(&path)
                ));
            }
            out::line(format_args!("Retired {ID}{}{ID:#}.", rule.id))
        }
    }
}

fn show(workspace: &Workspace, report: &RuleReport) -> Result<()> {
    let rule = &report.rule;
    let mut facts = vec![format!("accepted {}", rule.accepted.format("%Y-%m-%d"))];
    facts.extend(rule.retired.map(|retired| format!("retired {}", retired.format("%Y-%m-%d"))));
    facts.extend(
        rule.guard.iter().filter(|_| rule.retired.is_none()).map(|guard| format!("asks before {guard}")),
    );
    facts.extend(rule.files.iter().map(|file| file.path.display().to_string()));
    let marks = [(report.helpful, Mark::Helpful), (report.harmful, Mark::Harmful)];
    facts.extend(marks.iter().filter(|(count, _)| *count > 0).map(|(count, mark)| format!("{mark} {count}")));
    let since = match report.recurrences.len() {
        0 => format!("{GOOD}It has not come back since.{GOOD:#}"),
        count => format!(
            "{BAD}It has come back {} since:{BAD:#}{}",
            text::count(count, "time"),
            evidence(workspace, &report.recurrences)
        ),
    };
    let advice = report.retire_because.as_ref().map(|reason| {
        format!(
            "\n  {WARN}Retire it? Because {}:{WARN:#} `ctx rules retire {}`",
            text::printable(reason),
            rule.id
        )
    });
    out::line(format_args!(
        "{ID}{}{ID:#}  {}  {DIM}{}{DIM:#}\n  {BOLD}{}{BOLD:#}{}\n  {since}{}\n",
        rule.id,
        rule.kind,
        text::summary(&facts.join(" · "), 400),
        indented(&rule.text),
        evidence(workspace, &report.evidence),
        advice.unwrap_or_default()
    ))
}
