//! The commands and files at which a past failure is worth a word.
//!
//! The hook before each tool call reads one small file of hashes. Only on a match does it look up the words, so a
//! forgotten lesson is never told, and the file holds nothing to erase.

use std::path::PathBuf;

use anyhow::Result;
use ctx_text::{shell, text};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::guard::{self, Guard};
use super::lesson::{Lesson, LessonKind};
use super::observed;
use crate::Workspace;
use crate::base::{files, ids};
use crate::capture::host::Use;
use crate::index::cache::Index;
use crate::store::note::{Kind, State};

const KEPT: usize = 1_000;
const TOLD_AT_ONCE: usize = 2;

#[derive(Serialize, Deserialize)]
struct DeadEnd {
    lesson: String,
    note: String,
    /// A command's program and words, or a file's path or name. All must be there.
    needs: Vec<u64>,
    /// What shows that the known fix is being applied.
    unless: Option<u64>,
}

fn path(workspace: &Workspace) -> PathBuf {
    workspace.cache().join(format!("dead-ends-{}", ids::hash(&[&workspace.root.to_string_lossy()])))
}

fn mark(kind: u64, word: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(word.as_bytes(), kind)
}

const PROGRAM: u64 = 0;
const ARGUMENT: u64 = 1;
const FILE: u64 = 2;

fn marks(call: &shell::Call) -> Vec<u64> {
    let words =
        call.words[1..].iter().chain(&call.settings).map(|word| word.split('=').next().unwrap_or(word));
    words.map(|word| mark(ARGUMENT, word)).chain([mark(PROGRAM, call.program())]).collect()
}

/// Only a cache: a read-only store must not stop a reader.
pub(super) fn save(workspace: &Workspace, lessons: &[Lesson]) {
    let is_failure =
        |lesson: &&Lesson| matches!(lesson.kind, LessonKind::Failed | LessonKind::Fix | LessonKind::Revert);
    let mut dead_ends: Vec<_> =
        lessons.iter().rev().filter(is_failure).flat_map(of_lesson).take(KEPT).collect();
    // These may be only the latest lessons. One that is gone is not found when it is looked up.
    let known: FxHashSet<_> = lessons.iter().map(|lesson| &lesson.id).collect();
    let bytes = files::read(&path(workspace)).ok().flatten().unwrap_or_default();
    let earlier: Vec<DeadEnd> = postcard::from_bytes(&bytes).unwrap_or_default();
    dead_ends.extend(earlier.into_iter().filter(|end| !known.contains(&end.lesson)));
    dead_ends.truncate(KEPT);
    let _ = files::replace_unsynced(&path(workspace), postcard::to_stdvec(&dead_ends).unwrap_or_default());
}

fn of_lesson(lesson: &Lesson) -> Vec<DeadEnd> {
    let command = match (&lesson.remedy, lesson.guard()) {
        (Some(fix), _) => fix.culprit.clone(),
        (None, Some(Guard::Command(command))) => Some(command),
        _ => None,
    };
    let mut triggers: Vec<_> =
        command.iter().flat_map(|command| shell::calls(command)).map(|call| marks(&call)).collect();
    if lesson.remedy.is_none() {
        let mut files: Vec<_> = guard::paths_in(&lesson.text).collect();
        if lesson.kind == LessonKind::Revert {
            files = lesson.files.iter().map(String::as_str).collect();
        } else if files.is_empty() && triggers.is_empty() && lesson.files.len() <= 2 {
            // Work that changed only a file or two failed at those.
            files.extend(lesson.files.iter().map(String::as_str));
        }
        triggers
            .extend(files.into_iter().take(4).map(|file| vec![mark(FILE, file.trim_start_matches("./"))]));
    }
    let unless = lesson.remedy.as_ref().and_then(|fix| Some(mark(ARGUMENT, fix.cure.as_ref()?)));
    triggers
        .into_iter()
        .map(|needs| DeadEnd { lesson: lesson.id.clone(), note: lesson.note.clone(), needs, unless })
        .collect()
}

/// A line on each dead end that this tool call heads for, unless it is in `told`, where it is then added. An edit's
/// paths start at the project's root.
pub fn ahead(
    workspace: &Workspace,
    intent: &Use,
    conversation: &str,
    told: &mut Vec<String>,
) -> Result<Vec<String>> {
    let Some(bytes) = files::read(&path(workspace))? else { return Ok(Vec::new()) };
    let present: Vec<Vec<u64>> = match intent {
        Use::Run(command) => shell::calls(command).iter().map(marks).collect(),
        Use::Edit(paths) => {
            let ends = |path: &String| {
                let starts = path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
                starts.map(|start| mark(FILE, &path[start..])).collect()
            };
            paths.iter().map(ends).collect()
        }
        _ => Vec::new(),
    };
    let mut dead_ends: Vec<DeadEnd> = postcard::from_bytes(&bytes).unwrap_or_default();
    dead_ends.retain(|end| {
        let fits = |marks: &Vec<u64>| {
            end.needs.iter().all(|need| marks.contains(need))
                && end.unless.is_none_or(|cure| !marks.contains(&cure))
        };
        present.iter().any(fits) && end.note != conversation && !told.contains(&end.lesson)
    });
    told.extend(dead_ends.iter().map(|end| end.lesson.clone()));
    let mut lines = Vec::new();
    for end in dead_ends.iter().take(4 * TOLD_AT_ONCE) {
        let Some((date, words)) = look_up(workspace, end)? else { continue };
        if lines.len() < TOLD_AT_ONCE && !lines.iter().any(|line: &String| line.contains(&words)) {
            lines.push(format!("- {words} ({date}{})", end.note));
        }
    }
    Ok(lines)
}

fn look_up(workspace: &Workspace, end: &DeadEnd) -> Result<Option<(String, String)>> {
    let index = Index::open(workspace)?;
    let Some(found) = index.find(&end.note)? else { return Ok(None) };
    let note = found.note;
    let item = note
        .items
        .iter()
        .find(|item| item.id == end.lesson && item.state == State::Open)
        .map(|item| item.text.clone());
    let seen = || {
        let lessons = (note.kind == Kind::Session).then(|| observed::current(workspace, &note.id))?.lessons;
        lessons.iter().find(|seen| seen.id(&note.id) == end.lesson).map(|seen| seen.line())
    };
    let date = note.date.map_or(String::new(), |date| date.format("%Y-%m-%d, ").to_string());
    Ok(item.or_else(seen).map(|words| (date, text::summary(&words, 500))))
}
