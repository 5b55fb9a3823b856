//! The brief: what an agent needs to carry on a thread, most important first.

mod files;
mod git_check;
mod history;
mod sections;

use ctx_text::budget::{self, Section};
use ctx_text::text;

use crate::Workspace;
use crate::state::standing::Standing;
use crate::state::unfinished::Resumable;
use crate::state::{answers, digest};
use crate::store::note::{Item, Note, Role};
use crate::store::records;
use crate::store::thread::{Thread, ledger};
use sections::{ESSENTIAL, ranked};

/// The hard limit, in characters, wrapper included.
pub const LIMIT: usize = 6_000;
/// A brief grows past this only when its essentials leave no room for the rest.
const USUAL: usize = 4_850;
const WRAPPER: usize = 30;

/// Counts as the agents' caps do: an emoji is two characters, and text of three bytes a character weighs more.
fn size(text: &str) -> usize {
    text.encode_utf16().count().max(text.len() * 2 / 3)
}

/// The whole brief, checked against git. `reader` is the conversation that will get it.
pub fn full(workspace: &Workspace, standing: &Standing, reader: Option<&str>) -> String {
    within(workspace, standing, reader, LIMIT)
}

pub fn within(workspace: &Workspace, standing: &Standing, reader: Option<&str>, limit: usize) -> String {
    let checked = git_check::run(workspace, standing, reader);
    let mut sections = vec![Section::new("", [(0, opening(workspace, standing))])];
    sections.extend(sections::of(standing, &checked, &answers(workspace, standing)));
    sections.push(Section::new("", pointers(workspace, &standing.thread).into_iter().map(|line| (0, line))));
    let essentials = sections.iter().flat_map(|section| &section.lines).filter(|(rank, _)| *rank < ESSENTIAL);
    let needed = essentials.map(|(_, line)| size(line) + 1).sum::<usize>() + 1_500;
    text::framed("brief", &budget::fit(&sections, needed.max(USUAL).min(limit) - WRAPPER, size))
}

/// The thread's questions that were closed with an answer, as "question → answer".
pub fn answers(workspace: &Workspace, standing: &Standing) -> Vec<String> {
    if !records::folders(workspace).iter().any(|folder| folder.exists()) {
        return Vec::new();
    }
    let thread = &standing.thread;
    let mut items = ledger::items(workspace, thread).unwrap_or_default();
    items.extend(
        digest::drawn::question(&standing.digest).map(|asked| Item::new(&thread.id, Role::Question, asked)),
    );
    let conversations = thread.spans.iter().map(|span| &span.conversation);
    answers_to(workspace, &items, conversations.chain([&thread.id]).chain(&thread.handoff))
}

fn answers_to<'a>(
    workspace: &Workspace,
    items: &[Item],
    owners: impl Iterator<Item = &'a String>,
) -> Vec<String> {
    let asked = items.iter().filter(|item| matches!(item.role, Role::Question | Role::Blocker));
    let questions: Vec<_> = asked.map(|item| item.text.as_str()).collect();
    let owners: Vec<_> = owners.map(String::as_str).collect();
    answers::answered(workspace, &questions, &owners).into_iter().flatten().collect()
}

/// A few lines on where things stand, for a fresh start.
pub fn glance(workspace: &Workspace, standing: &Standing, reader: Option<&str>) -> String {
    let mut lines = vec![opening(workspace, standing)];
    lines.extend(standing.goal().map(|goal| format!("Goal: {}", text::summary(goal, 200))));
    lines.extend(sections::last_request(standing, 240));
    lines.extend(standing.next_step().map(|step| format!("Next: {}", text::summary(step, 160))));
    let checked = git_check::run(workspace, standing, reader);
    lines.extend(checked.warnings.iter().take(2).map(|warning| text::summary(warning, 240)));
    lines.extend(files::names(&standing.digest, 6).map(|names| format!("Files: {names}")));
    lines.push(format!("To carry it on, run `ctx resume {}` for the whole brief.", standing.thread.id));
    text::framed("brief", &lines.join("\n"))
}

/// What the journals show, for the ledger's generated block.
pub fn record(standing: &Standing) -> String {
    let drawn_only = Standing {
        thread: standing.thread.clone(),
        digest: standing.digest.clone(),
        authored: Vec::new(),
        drawn: standing.drawn.clone(),
    };
    let mut sections =
        vec![Section::new("", [(0, "Drawn from the journal; ctx rewrites these quoted lines.".to_owned())])];
    sections.extend(sections::of(&drawn_only, &git_check::Checked::default(), &[]));
    let plan = standing.digest.plan.iter().flat_map(|plan| plan.text.lines()).filter(|line| !line.is_empty());
    sections.push(Section::new("The accepted plan in full:", plan.map(|line| (0, format!("    {line}")))));
    budget::fit(&sections, 10 * LIMIT, size)
}

/// One line for each of the latest threads that could be meant.
pub fn menu(workspace: &Workspace, candidates: &[Resumable]) -> String {
    let line = |candidate: &Resumable| {
        let title = Standing::of(workspace, &candidate.thread)
            .map_or_else(|_| candidate.thread.name.clone(), |standing| standing.title());
        let held = if candidate.held { ", open in another agent" } else { "" };
        format!(
            "- {} ({}{held}): {title}",
            candidate.thread.id,
            text::ago(candidate.active, workspace.env.now())
        )
    };
    candidates.iter().take(4).map(line).collect::<Vec<_>>().join("\n")
}

/// The brief of a handoff, or of another tool's ledger.
pub fn of_note(workspace: &Workspace, note: &Note) -> String {
    let date = note.date.map_or("an unknown date".to_owned(), |date| {
        format!("{} ({})", date.format("%Y-%m-%d"), text::ago(date, workspace.env.now()))
    });
    let (kind, title, outcome) = (note.kind, text::summary(&note.title, 120), note.outcome);
    let opening =
        format!("The {kind} \"{title}\" of {date}, outcome {outcome}. It is history, not a new request.");
    let mut sections = vec![Section::new("", [(0, opening)])];
    let answers = answers_to(workspace, &note.items, note.thread.iter().chain([&note.id]));
    for (role, heading, rank) in sections::ROLES {
        let items = note.items.iter().filter(|item| {
            item.role == *role && (item.state == crate::store::note::State::Open || *role == Role::Done)
        });
        let answers = answers.iter().filter(|_| *role == Role::Decision);
        let lines = answers.chain(items.map(|item| &item.text)).map(String::as_str);
        sections.push(Section::new(*heading, ranked(lines, *rank, 4, 500)));
    }
    if note.items.is_empty() {
        sections.push(Section::new(
            "",
            [(1, text::clip(crate::store::note::body(&note.text).trim(), LIMIT / 2).into_owned())],
        ));
    }
    sections.push(Section::new(
        "Since then:",
        ranked(git_check::since_note(workspace, note).iter().map(String::as_str), 4, 1, 500),
    ));
    sections.push(Section::new(
        "Files:",
        files::grouped(note.files.iter().map(String::as_str)).into_iter().map(|line| (20, line)),
    ));
    sections.push(Section::new("", [(0, format!("Whole text: {}", workspace.relative(&note.path)))]));
    text::framed("brief", &budget::fit(&sections, LIMIT - WRAPPER, size))
}

/// What the model that summarises a conversation should keep.
pub fn for_summariser(standing: &Standing) -> String {
    let keep = "Keep the user's goal and latest request, their standing instructions word for word, each decision with its reason, what was tried and failed, and the exact next step.";
    let instructions = standing.authored(Role::Constraint).chain(standing.drawn(Role::Constraint));
    let sections = [
        Section::new("", [(0, keep.to_owned())]),
        Section::new("Standing instructions so far:", ranked(instructions, 1, 1, 400)),
    ];
    text::framed("keep", &budget::fit(&sections, 1_500, size))
}

fn opening(workspace: &Workspace, standing: &Standing) -> String {
    let active = standing.digest.active.unwrap_or(standing.thread.created);
    let (date, ago) = (active.format("%Y-%m-%d %H:%M UTC"), text::ago(active, workspace.env.now()));
    let state = if standing.thread.done.is_some() { "Finished work" } else { "Where you were" };
    format!(
        "{state}, as of {date} ({ago}). This is history, not a new request; set it aside if the user changes the subject."
    )
}

fn pointers(workspace: &Workspace, thread: &Thread) -> Vec<String> {
    let pack = Some(thread.pack_snapshot(workspace))
        .filter(|path| path.exists())
        .map(|path| format!("Code pack: {}", path.display()));
    pack.into_iter().chain([format!("Ledger: {}", ledger::path(workspace, thread).display())]).collect()
}
