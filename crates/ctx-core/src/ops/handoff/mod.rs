//! Handoffs: a thread's state written down for whoever carries on, and how the work then turned out.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_text::quote::Quote;
use ctx_text::redact::redact;
use ctx_text::text;
use serde::Serialize;

use crate::Time;
use crate::Workspace;
use crate::base::{files, ids};
use crate::ops::threads;
use crate::state::standing::Standing;
use crate::state::{fold, title};
use crate::store::journal::Echoes;
use crate::store::note::{self, Item, Kind, Note, Outcome, Role, State};
use crate::store::thread::{Action, Thread, ledger, recent};
use crate::store::{outbox, ungraded};
use crate::view::brief;

mod outcome;

pub use outcome::mark;

/// The bytes of the plan and of the conversation that a handoff quotes.
const PLAN: usize = 2_000;
const SAID: usize = 4_000;
/// The file name under which a given document is read, and so its title if it states none.
const UNTITLED: &str = "untitled";

/// What the author adds to what the thread already knows.
#[derive(Debug, Default)]
pub struct NewHandoff {
    pub title: Option<String>,
    pub topic: Option<String>,
    pub outcome: Option<Outcome>,
    pub private: bool,
    /// The user has seen the end of the conversation, and agreed to put it in the repository.
    pub quotes: bool,
    pub lines: Vec<(Role, String)>,
    /// A note in Markdown or YAML.
    pub document: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Created {
    pub id: String,
    pub path: PathBuf,
}

pub fn create(workspace: &Workspace, thread: Option<&Thread>, mut draft: NewHandoff) -> Result<Created> {
    if let Some(caller) = recent::caller(workspace) {
        let echoes = Echoes::load(&workspace.env, &caller.id);
        let lines = draft.lines.iter_mut().map(|(_, words)| words);
        lines.chain(&mut draft.title).chain(&mut draft.document).for_each(|words| echoes.hide_in(words));
    }
    let standing = thread.map(|thread| Standing::of(workspace, thread)).transpose()?;
    let (id, now) = (ids::random(), workspace.env.now());
    let document = draft.document.filter(|document| !document.trim().is_empty());
    let given = document
        .as_ref()
        .map(|text| note::parse(&id, Kind::Handoff, UNTITLED.as_ref(), text))
        .unwrap_or_default();

    let mut lines = draft.lines;
    lines.extend(given.standing_items().into_iter().map(|item| (item.role, item.text)));
    let added = lines.clone();
    lines.extend(standing.iter().flat_map(|standing| from_thread(standing, &added)));
    let is_private = draft.private || workspace.project.is_none();
    let observed = standing.as_ref().map(observed).unwrap_or_default();
    let said = standing
        .as_ref()
        .filter(|_| is_private || draft.quotes)
        .map(|standing| said(workspace, standing))
        .unwrap_or_default();
    let edited: Vec<_> = standing
        .iter()
        .flat_map(|standing| standing.digest.files.keys())
        .chain(&given.files)
        .map(|path| portable(workspace, path))
        .filter(|path| !path.starts_with(['/', '~']) && !path.starts_with(".ctx/"))
        .collect();
    let mut items: Vec<Item> = Vec::new();
    for (role, words) in lines.iter().filter(|(_, words)| !words.trim().is_empty()) {
        let item = Item::new(&id, *role, portable(workspace, words.trim()));
        if !items.iter().any(|known| known.id == item.id && known.role == item.role) {
            items.push(item);
        }
    }
    ensure!(
        !(items.is_empty() && edited.is_empty() && observed.is_empty() && said.is_empty())
            || document.is_some(),
        "there is nothing to hand off: nothing has been written down or changed yet; give --goal, --done or --next"
    );

    // What the user typed names no file, since a name is seen where the file is not.
    let goal = items.iter().find(|item| item.role == Role::Goal).map(|item| item.text.clone());
    let first_line = || {
        note::body(&given.text).lines().find(|line| line.contains(char::is_alphanumeric)).map(str::to_owned)
    };
    let lead = goal
        .or_else(|| standing.as_ref().and_then(|standing| title::observed(&standing.digest)))
        .or_else(|| items.first().map(|item| item.text.clone()))
        .or_else(first_line)
        .or_else(|| edited.first().map(|path| format!("Changes to {path}")));
    let stated = Some(&*given.title).filter(|title| !["", UNTITLED].contains(title));
    let title = draft.title.unwrap_or_else(|| stated.or(lead.as_deref()).unwrap_or(UNTITLED).to_owned());
    let mut note = Note {
        title: text::summary(&portable(workspace, &title), 80),
        kind: Kind::Handoff,
        date: Some(now),
        outcome: draft.outcome.unwrap_or(given.outcome),
        stream: draft.topic.or(given.stream),
        tags: given.tags,
        branch: workspace.branch(),
        thread: thread.map(|thread| thread.id.clone()),
        continues: thread.and_then(|thread| thread.handoff.clone()).or(given.continues),
        files: edited,
        id: id.clone(),
        items,
        ..Note::default()
    };
    if workspace.project.is_none() && thread.is_none() {
        note.fields.insert("folder".to_owned(), workspace.root.to_string_lossy().into_owned());
    }
    note.files.sort();
    note.files.dedup();
    let mut content = note::render(&note);
    content.extend(document.and_then(|document| leftover(&portable(workspace, &document), &note)));
    for (heading, lines) in [(note::OBSERVED, observed), (note::SAID, said)] {
        content.extend((!lines.is_empty()).then(|| fenced(heading, &portable(workspace, &lines.join("\n")))));
    }
    ensure!(content.len() as u64 <= note::SIZE_LIMIT, "the handoff is over the limit of 8 MB for a note");

    let name =
        format!("handoffs/{}-{}-{}.md", now.format("%Y-%m-%d"), text::slug(&note.title, 48), ids::short(&id));
    let path = if is_private {
        workspace.store().join(name)
    } else {
        files::inside(&workspace.root, format!(".ctx/{name}"))?
    };
    if is_private {
        outbox::save(workspace, &path, &content)?
    } else {
        workspace.replace(&path, content)?
    }
    let graded = note.outcome != Outcome::Unknown;
    match thread {
        Some(_) => drop(threads::act(
            workspace,
            thread,
            Action::HandedOff { id: id.clone(), path: path.clone(), graded, lines: added },
        )?),
        None if !graded => ungraded::await_outcome(workspace, &id, &path)
            .or_else(|error| if files::is_read_only(&error) { Ok(()) } else { Err(error) })?,
        None => {}
    }
    Ok(Created { id, path })
}

/// The thread's written lines, but for those that the given ones take the place of.
fn from_thread(standing: &Standing, given: &[(Role, String)]) -> Vec<(Role, String)> {
    let new = given.iter().map(|(role, words)| Item {
        date: Some(Time::MAX_UTC),
        source: Some(String::new()),
        ..Item::new(&standing.thread.id, *role, ledger::as_line(words))
    });
    let mut items: Vec<_> = standing.written.iter().cloned().chain(new).collect();
    fold::settle_in_order(&mut items);
    let own = items.into_iter().take(standing.written.len());
    own.filter(|item| item.state == State::Open).map(|item| (item.role, item.text)).collect()
}

fn observed(standing: &Standing) -> Vec<String> {
    let digest = &standing.digest;
    let mut lines: Vec<_> =
        digest.commits.iter().map(|commit| format!("Committed {}", commit.label(true))).collect();
    lines.extend(digest.open_todos().map(|todo| format!("Open to-do: {}", text::summary(&todo.text, 300))));
    lines.extend(brief::last_test(digest).map(|test| format!("Last test: {test}")));
    if let Some(plan) = &digest.plan {
        lines.push(format!(
            "Plan accepted on {}: {}",
            plan.at.format("%Y-%m-%d"),
            Quote::of(&plan.text).cut(PLAN)
        ));
    }
    lines
}

/// The conversation, as a handoff would quote it.
pub fn said(workspace: &Workspace, standing: &Standing) -> Vec<String> {
    brief::talk(&standing.digest, SAID).iter().map(|line| portable(workspace, line)).collect()
}

fn fenced(heading: &str, text: &str) -> String {
    let fence = ctx_text::markdown::fence_for(text);
    format!("\n## {heading}\n\n{fence}\n{}\n{fence}\n", text.trim_end())
}

/// Redacted, and with no path of this machine.
fn portable(workspace: &Workspace, words: &str) -> String {
    let (root, home) = (workspace.root.to_string_lossy(), workspace.env.user_home.to_string_lossy());
    let mut words = redact(&text::printable(words)).into_owned();
    for (folder, inside, itself) in
        [(root, "", "."), (home, "~/", "~")].into_iter().filter(|(folder, ..)| folder.len() > 1)
    {
        let pieces: Vec<_> =
            words.replace(&format!("{folder}/"), inside).split(&*folder).map(str::to_owned).collect();
        words = pieces
            .into_iter()
            .reduce(|before, after| {
                let is_longer_name = after.starts_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
                format!("{before}{}{after}", if is_longer_name { &folder } else { itself })
            })
            .unwrap_or_default();
    }
    words
}

/// The given document, quoted whole, if it says anything that the items do not.
fn leftover(document: &str, note: &Note) -> Option<String> {
    let kept = ctx_text::words::terms(&note::render(note));
    let is_lost = |line: &str| {
        ctx_text::words::terms(line.split_once(':').map_or(line, |(_, value)| value))
            .iter()
            .any(|term| !kept.contains(term))
    };
    let loses = note.items.is_empty() || document.lines().any(|line| !line.starts_with('#') && is_lost(line));
    loses.then(|| fenced(note::AS_WRITTEN, document.trim()))
}
