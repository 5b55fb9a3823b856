//! Handoffs: a thread's state written down for whoever carries on, and how the work then turned out.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_text::prose::{Wording, sentences};
use ctx_text::redact::redact;
use ctx_text::text;
use serde::Serialize;

use crate::Workspace;
use crate::base::{files, ids};
use crate::ops::threads;
use crate::state::standing::Standing;
use crate::store::note::{self, Item, Kind, Note, Outcome, Role};
use crate::store::thread::{Action, Thread};
use crate::store::{outbox, ungraded};

mod outcome;

pub use outcome::mark;

/// How many drawn items of one role a handoff takes.
const DRAWN: usize = 8;
/// The file name under which a given document is read, and so its title if it states none.
const UNTITLED: &str = "untitled";

/// What the author adds to what the thread already knows.
#[derive(Debug, Default)]
pub struct NewHandoff {
    pub title: Option<String>,
    pub topic: Option<String>,
    pub outcome: Option<Outcome>,
    pub private: bool,
    pub lines: Vec<(Role, String)>,
    /// A note in Markdown or YAML.
    pub document: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Created {
    pub id: String,
    pub path: PathBuf,
}

pub fn create(workspace: &Workspace, thread: Option<&Thread>, draft: NewHandoff) -> Result<Created> {
    let standing = thread.map(|thread| Standing::of(workspace, thread)).transpose()?;
    let (id, now) = (ids::random(), workspace.env.now());
    let document = draft.document.filter(|document| !document.trim().is_empty());
    let given = document
        .as_ref()
        .map(|text| note::parse(&id, Kind::Handoff, UNTITLED.as_ref(), text))
        .unwrap_or_default();

    let mut lines = draft.lines;
    lines.extend(given.items.iter().map(|item| (item.role, item.text.clone())));
    if let Some(standing) = &standing {
        lines.extend(from_thread(standing, &lines));
        lines.extend(
            crate::view::brief::answers(workspace, standing)
                .into_iter()
                .map(|answer| (Role::Decision, answer)),
        );
    }
    let mut items: Vec<Item> = Vec::new();
    for (role, words) in lines.iter().filter(|(_, words)| !words.trim().is_empty()) {
        let item = Item::new(&id, *role, portable(workspace, words.trim()));
        if !items.iter().any(|known| known.id == item.id && known.role == item.role) {
            items.push(item);
        }
    }
    ensure!(
        !items.is_empty() || document.is_some(),
        "there is nothing to hand off yet; give --goal, --done or --next"
    );

    let lead = items.iter().find(|item| item.role == Role::Goal).or(items.first()).map(|item| &*item.text);
    let lead =
        lead.or_else(|| note::body(&given.text).lines().find(|line| line.contains(char::is_alphanumeric)));
    let stated = Some(&*given.title).filter(|title| !["", UNTITLED].contains(title));
    let title = draft.title.unwrap_or_else(|| stated.or(lead).unwrap_or(UNTITLED).to_owned());
    let edited = standing.iter().flat_map(|standing| standing.digest.files.keys()).chain(&given.files);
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
        files: edited
            .map(|path| portable(workspace, path))
            .filter(|path| !path.starts_with(['/', '~']) && !path.starts_with(".ctx/"))
            .collect(),
        id: id.clone(),
        items,
        ..Note::default()
    };
    note.files.sort();
    note.files.dedup();
    let mut content = note::render(&note);
    content.extend(document.and_then(|document| leftover(&portable(workspace, &document), &note)));
    ensure!(content.len() as u64 <= note::SIZE_LIMIT, "the handoff is over the limit of 8 MB for a note");

    let name = format!("handoffs/{}-{}-{}.md", now.format("%Y-%m-%d"), text::slug(&note.title, 48), &id[..6]);
    let is_private = draft.private || workspace.project.is_none();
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
            Action::HandedOff { id: id.clone(), path: path.clone(), graded },
        )?),
        None if !graded => ungraded::await_outcome(workspace, &id, &path)
            .or_else(|error| if files::is_read_only(&error) { Ok(()) } else { Err(error) })?,
        None => {}
    }
    Ok(Created { id, path })
}

/// The thread's state without its history of prompts. A given goal or current step stands in for the thread's.
fn from_thread(standing: &Standing, given: &[(Role, String)]) -> Vec<(Role, String)> {
    let has = |role| given.iter().any(|(given, _)| *given == role);
    let mut lines: Vec<_> = standing
        .goal()
        .filter(|_| !has(Role::Goal))
        .map(|goal| (Role::Goal, goal.to_owned()))
        .into_iter()
        .collect();
    for role in Role::ALL
        .iter()
        .copied()
        .filter(|role| *role != Role::Goal && !(*role == Role::Now && has(Role::Now)))
    {
        let drawn = standing.drawn(role).take(if matches!(role, Role::Next | Role::Constraint) {
            usize::MAX
        } else {
            DRAWN
        });
        lines.extend(standing.authored(role).chain(drawn).map(|words| (role, words.to_owned())));
    }
    let digest = &standing.digest;
    let outcomes = digest
        .turns
        .iter()
        .rev()
        .filter(|turn| turn.edits > 0)
        .filter_map(|turn| turn.outcome.as_deref())
        .filter(|outcome| outcome.len() > 20 && !outcome.ends_with('?'))
        .map(|outcome| {
            sentences(outcome).into_iter().filter(|part| !looks_ahead(part)).collect::<Vec<_>>().join(" ")
        })
        .filter(|outcome| !outcome.is_empty());
    if !has(Role::Done) && standing.authored(Role::Done).next().is_none() {
        lines.extend(outcomes.take(3).map(|outcome| (Role::Done, outcome)));
    }
    if let Some(test) = &digest.last_test {
        let command = text::summary(&test.command, 160);
        let since = match digest.files.values().filter(|edited| edited.last > test.at).count() {
            0 => String::new(),
            edits => format!("; {} edited since", text::count(edits, "file")),
        };
        lines.extend(test.ok.map(|ok| match ok {
            true => (Role::Done, format!("`{command}` passed{since}")),
            false => (Role::Blocker, format!("`{command}` fails: {}{since}", test.verdict())),
        }));
    }
    lines
}

/// Whether a sentence of a reply tells what is left to do, which a later turn may have done.
fn looks_ahead(sentence: &str) -> bool {
    Wording::of(sentence).announces_next() || sentence.trim_end_matches('.').ends_with(" remains")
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
    let fence = ctx_text::markdown::fence_for(document);
    loses.then(|| format!("\n## As written\n\n{fence}\n{}\n{fence}\n", document.trim()))
}
