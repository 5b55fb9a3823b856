//! Symbols and errors that a prompt names.

use anyhow::Result;
use ctx_code::graph::Graph;
use ctx_code::index::CodeIndex;
use ctx_text::terms::Terms;
use ctx_text::text;

use super::Told;
use super::answer::Recollection;
use super::why::Reason;
use crate::Workspace;
use crate::base::{files, ids};
use crate::index::related::Sources;
use crate::state::digest::Digest;
use crate::state::point::Point;
use crate::store::note::{Kind, Role};
use crate::view::topic::TopicNote;

/// A prompt with more names than this is quoting code, and a name with more definitions points nowhere.
const MOST_NAMES: usize = 3;
const MOST_DEFINITIONS: usize = 2;
const FILES_READ: usize = 12;
/// The share of an error's terms that another must have to be the same error.
const SAME_ERROR: f32 = 0.75;

/// Where each name is defined and who calls it, by the code index as it was last left.
pub fn symbols(workspace: &Workspace, names: &[&str], told: &Told) -> Result<Option<Recollection>> {
    let key = |name: &str| ids::hash(&["symbol", name]);
    let news: Vec<_> = names.iter().filter(|name| !told.has_said(&key(name))).collect();
    if news.is_empty() || names.len() > MOST_NAMES {
        return Ok(None);
    }
    let Some(index) = CodeIndex::open_as_is(&workspace.worktree())? else { return Ok(None) };
    let graph = Graph::new(&index);
    let mut answer = None;
    for name in news.into_iter().filter(|name| graph.definitions(name).len() <= MOST_DEFINITIONS) {
        for located in graph.locate(name, MOST_DEFINITIONS, FILES_READ) {
            let definition = &located.definition;
            let Some(line) = line_now(workspace, &definition.file_path, definition.line, &definition.name)
            else {
                continue;
            };
            let answer =
                answer.get_or_insert_with(|| Recollection::new(Reason::Symbol, format!("located {name}")));
            let signature = text::summary(&definition.signature, 110);
            answer.add(
                1,
                format!("`{name}` is defined at {}:{line}: {signature}", definition.file_path),
                [key(name)],
            );
            let callers = located.callers.iter().filter(|edge| !edge.guess).map(|edge| graph.link(edge));
            let callers: Vec<_> = callers
                .map(|link| {
                    format!(
                        "{} ({}:{})",
                        link.from_symbol.as_deref().unwrap_or("top level"),
                        link.file_path,
                        link.line
                    )
                })
                .collect();
            if !callers.is_empty() {
                let more =
                    if callers.len() > 3 { format!(" and more: `ctx impact {name}`") } else { String::new() };
                answer.add(4, format!("  Used by {}{more}", callers[..callers.len().min(3)].join(", ")), []);
            }
        }
    }
    Ok(answer)
}

/// The index may be behind the file: the nearest line that still has the name, if any has.
fn line_now(workspace: &Workspace, path: &str, line: u32, name: &str) -> Option<u32> {
    let source = files::read_text(&files::inside(&workspace.root, path).ok()?).ok()??;
    (1u32..)
        .zip(source.lines())
        .filter(|(_, text)| text.contains(name))
        .map(|(at, _)| at)
        .min_by_key(|at| at.abs_diff(line))
}

/// How this error was fixed before: by what a conversation did about it, or by a note that quotes it.
pub fn fix(sources: &Sources, line: &str, told: &Told) -> Result<Option<Recollection>> {
    // What the user says before the error is no part of it.
    let error = match line.split_once(": ") {
        Some((before, after))
            if !ctx_text::output::is_failure_line(&format!("{before}:")) && Terms::of(after).len() >= 2 =>
        {
            after
        }
        _ => line,
    };
    let (error, workspace) = (text::summary(error, 240), sources.workspace);
    let (terms, key) = (Terms::of(&error), ids::hash(&["error", &error]));
    if told.has_said(&key) {
        return Ok(None);
    }
    let is_same = |text: &str| {
        terms.len() >= 2 && text.lines().any(|line| terms.share_in(&Terms::of(line)) >= SAME_ERROR)
    };
    for found in sources.related(&error, None, 5)? {
        let (hit, note) = (&found.hit, &found.hit.note);
        let lines = match note.kind {
            _ if !is_same(&hit.passage) => continue,
            Kind::Session if hit.origin == workspace.name() => {
                fix_in(&crate::state::digest::of_conversation(workspace, &note.id)?, is_same)
            }
            Kind::Session | Kind::Plan | Kind::Work => continue,
            _ if terms.len() < 3 => continue,
            _ => {
                let lessons = [Role::Worked, Role::Learning, Role::Failed]
                    .into_iter()
                    .flat_map(|role| note.open_items(role).take(1));
                let lessons = lessons.map(|item| Point::of(note, item));
                let lessons = lessons.map(|point| {
                    format!("{}: {}", crate::view::topic::thought::verb(&point), point.line(160))
                });
                [format!("\"{}\"", text::summary(&hit.snippet, 240))].into_iter().chain(lessons).collect()
            }
        };
        if !lines.is_empty() {
            let origin =
                if hit.origin == workspace.name() { String::new() } else { format!(" in {}", hit.origin) };
            let mut answer = Recollection::new(Reason::Error, format!("this error was met before{origin}"));
            answer.add(
                0,
                format!("This error was met before{origin}: {}", TopicNote::of(note).line()),
                [key, note.id.clone()],
            );
            (1..).zip(lines).for_each(|(rank, line)| answer.add(rank, format!("  {line}"), []));
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

fn fix_in(digest: &Digest, is_same: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines = Vec::new();
    let failure =
        digest.failures.iter().rfind(|failure| failure.fixed_by.is_some() && is_same(&failure.run.output));
    if let Some((failure, passed)) = failure.and_then(|failure| Some((failure, failure.fixed_by.as_ref()?))) {
        let passed = text::summary(passed, 100);
        lines.push(match failure.edited.is_empty() {
            true => format!(
                "`{}` failed so, and then `{passed}` passed.",
                text::summary(&failure.run.command, 100)
            ),
            false => format!("Fixed by editing {}; then `{passed}` passed.", failure.edited.join(", ")),
        });
    }
    let turn = match failure {
        Some(failure) => digest.turns().iter().rfind(|turn| turn.at <= failure.run.at),
        None => digest.turns().iter().rfind(|turn| is_same(&turn.words.cut(usize::MAX))),
    };
    lines.extend(
        turn.and_then(|turn| turn.reply()).map(|reply| format!("That turn ended: \"{}\"", reply.cut(320))),
    );
    lines
}
