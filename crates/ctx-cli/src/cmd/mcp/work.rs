//! The tool for work items.

use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::ops::work_item::{self, Change};
use ctx_core::store::note;
use ctx_core::store::work::{self, Work, WorkStatus};
use ctx_text::text;

use super::tool::Shape::{OneOf, Text, Texts};
use super::tool::{Arguments, Parameter, Tool, names};

const LISTED: usize = 30;
const BODY_CHARACTERS: usize = 4000;

pub const WORK: Tool = Tool {
    name: "work",
    description: "Work items. No arguments lists the unfinished, `status` filters, `title` adds one, `id` shows or changes one.",
    parameters: &[
        Parameter("id", Text, ""),
        Parameter("title", Text, ""),
        Parameter("status", OneOf(|| names(WorkStatus::ALL)), ""),
        Parameter("due", Text, "Date, friday, 2w"),
        Parameter("accept", Texts, "New acceptance criteria"),
        Parameter("check", Texts, "Criteria now met"),
        Parameter("note", Text, ""),
    ],
    writes: true,
    run,
};

fn run(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    let change = Change {
        title: arguments.owned("title"),
        status: arguments.parsed("status")?,
        due: arguments.owned("due"),
        accept: arguments.texts("accept").to_vec(),
        check: arguments.texts("check").to_vec(),
        notes: arguments.texts("note").to_vec(),
        ..Change::default()
    };
    let item = arguments.text("id").map(|id| work::locate(workspace, id, false)).transpose()?;
    if let Some(item) = &item
        && change != Change::default()
    {
        work_item::check_change(workspace, item)?;
    }
    let answer = match item {
        None if change == (Change { status: change.status, ..Change::default() }) => {
            return list(workspace, change.status);
        }
        None => {
            anyhow::ensure!(change.title.is_some(), "give `id` to change an item, or `title` to add one");
            work_item::check_new(workspace, workspace)?;
            format!("Added {}", row(&work_item::add(workspace, false, "", &change)?))
        }
        Some(item) if change == Change::default() => {
            let body = text::clip_middle(note::body(&item.note.text).trim(), BODY_CHARACTERS);
            let children: String =
                item.children().iter().map(|child| format!("\nUnder it: {}", row(child))).collect();
            format!("{}\n{body}{children}", row(&item))
        }
        // Finishing is more than a status: an item that recurs gets its next due date.
        Some(item) if change.status == Some(WorkStatus::Done) => {
            let item = work_item::update(&item, &Change { status: None, ..change })?;
            format!("Finished {}", row(&work_item::finish(&item, None)?))
        }
        Some(item) => format!("Updated {}", row(&work_item::update(&item, &change)?)),
    };
    Ok(text::framed("work", &answer))
}

fn list(workspace: &Workspace, status: Option<WorkStatus>) -> Result<String> {
    let (mut items, faults) = work::list(workspace, false)?;
    items.retain(|item| status.map_or(!item.status().is_finished(), |status| item.status() == status));
    if items.is_empty() && faults.0.is_empty() {
        return Ok("No such work. Give a `title` to add an item.".to_owned());
    }
    let mut lines: Vec<_> = items.iter().take(LISTED).map(row).collect();
    lines.extend(
        (items.len() > LISTED).then(|| format!("and {} more; `search` finds them", items.len() - LISTED)),
    );
    Ok(text::framed("work", format!("{}{faults}", lines.join("\n")).trim_start()))
}

fn row(item: &Work) -> String {
    let mut facts = vec![item.status().to_string()];
    facts.extend(item.progress());
    facts.extend(item.due().map(|day| format!("due {day}")));
    format!("{} ({}) {}", item.note.id, facts.join(", "), text::summary(&item.note.title, 120))
}
