//! Erases a string wherever ctx stores it, in every project and scope.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::needle::Needle;
use super::{bytes, erase};
use crate::Workspace;
use crate::base::{files, scope};
use crate::capture::thread::{record, recover};
use crate::index::cache::Index;
use crate::index::search;
use crate::ops::threads;
use crate::store::note::{self, Note};
use crate::store::records::{self, Records};
use crate::store::thread::{self, Conversation, Thread, ledger};
use crate::store::tombstone::{self, ErasedStrings};
use crate::store::{faults, journal, queries};

#[derive(Debug, Default, Serialize)]
pub struct Whereabouts {
    /// Files of the private store, with the string in them or in their names.
    pub stored: BTreeSet<PathBuf>,
    /// Files in repositories, which ctx does not change.
    pub in_repositories: BTreeSet<PathBuf>,
}

pub fn find(workspace: &Workspace, text: &str) -> Result<Whereabouts> {
    let (needle, env) = (Needle::new(text)?, &workspace.env);
    let mut found = Whereabouts::default();
    let cache = env.cache();
    let stored = files_under(&env.store)
        .filter(|path| !path.starts_with(&cache) && !path.starts_with(tombstone::folder(env)));
    for path in stored.chain(files_under(&cache.join("projects"))).chain(files_under(&cache.join("personal")))
    {
        if needle.is_in_name(&name_of(&path)) || needle.is_in_file(&path)? {
            found.stored.insert(path);
        }
    }
    found.in_repositories.extend(in_worktree(workspace, &needle));
    found.in_repositories.extend(in_notes(workspace, &needle));
    for other in search::others(workspace, |_| true)? {
        // The name of another project's file may say what it is about.
        if !scope::is_agent(env) {
            found.in_repositories.extend(in_notes(&other, &needle));
        } else if found.stored.extract_if(.., |path| path.starts_with(other.store())).count() > 0 {
            found.stored.insert(other.store());
        }
    }
    Ok(found)
}

/// Gives where the string still is.
pub fn erase(workspace: &Workspace, text: &str) -> Result<Whereabouts> {
    let (needle, env) = (Needle::new(text)?, &workspace.env);
    super::ensure_writable(&Index::open(workspace)?)?;
    // First, so that no hook stores it again meanwhile.
    ErasedStrings::add(env, &needle.text)?;
    files::sweep(&env.store, usize::MAX)?;
    for one in search::others(workspace, |_| true)?.iter().chain([workspace]) {
        threads::drain(one)?;
        let was_stored = erase_from_project(one, &needle)?;
        if was_stored || holds(&one.cache(), &needle)? || in_notes(one, &needle).next().is_some() {
            purge(&Index::open(one)?, &one.cache(), &needle)?;
        }
    }
    for store in [env.user_store(), env.shared_store()] {
        files_under(&store).try_for_each(|path| erase_from_file(workspace, &path, &needle).map(drop))?;
    }
    if let Some(index) = Index::open_personal(workspace)? {
        purge(&index, &env.cache().join("personal"), &needle)?;
    }
    let has_it = |state: &Conversation| serde_json::to_string(state).is_ok_and(|json| needle.is_in(&json));
    thread::change_conversations(env, has_it, |state| {
        state.clear_words();
        state.left_by_others.retain(|path, _| !needle.is_in(path));
    })?;
    if faults::path(env).exists() {
        erase_from_json(&faults::path(env), &needle)?;
    }
    find(workspace, text)
}

/// Returns whether it was there.
fn erase_from_project(workspace: &Workspace, needle: &Needle) -> Result<bool> {
    let (store, mut changed) = (workspace.store(), Vec::new());
    queries::retain(workspace, |asked| !needle.is_in(&asked.text))?;
    // Records come first, since a line that changes takes its own along.
    let mut paths: Vec<_> = files_under(&store).collect();
    paths.sort_by_key(|path| !path.starts_with(store.join("records")));
    for path in paths.into_iter().filter(|path| !path.starts_with(store.join("threads"))) {
        if erase_from_file(workspace, &path, needle)? {
            changed.push(path);
        }
    }
    let is_named = |thread: &Thread| {
        needle.is_in_name(&thread.name) || needle.is_in_name(&name_of(&ledger::path(workspace, thread)))
    };
    let is_touched = |thread: &Thread| {
        let journals = thread.spans.iter().map(|span| journal::path(workspace, &span.conversation));
        is_named(thread)
            || journals.chain([ledger::path(workspace, thread)]).any(|path| changed.contains(&path))
    };
    let touched: Vec<_> = thread::stored(workspace).filter(is_touched).collect();
    let was_stored = !changed.is_empty() || !touched.is_empty();
    if was_stored {
        erase::drawn_from(workspace, &touched)?;
    }
    for thread in &touched {
        let rename = is_named(thread) || erase::names(&thread.name, &needle.text);
        erase::redraw(workspace, thread, rename)?;
    }
    Ok(was_stored)
}

/// Returns whether it was there.
fn erase_from_file(workspace: &Workspace, path: &Path, needle: &Needle) -> Result<bool> {
    let (store, is_named) = (workspace.store(), needle.is_in_name(&name_of(path)));
    let is_derived = ["packs", "ungraded"].iter().any(|folder| path.starts_with(store.join(folder)));
    let is_quoted = || anyhow::Ok(needle.is_in_name(&files::read_text(path)?.unwrap_or_default()));
    if !(is_named || needle.is_in_file(path)? || (is_derived && is_quoted()?)) {
        return Ok(false);
    }
    let extension = path.extension().unwrap_or_default();
    if is_derived || (is_named && path.starts_with(store.join("topics"))) {
        files::remove(path)?;
    } else if path.starts_with(journal::folder(workspace)) && extension == "jsonl" {
        erase_from_journal(workspace, path, needle)?;
    } else if extension == "json" || extension == "jsonl" {
        erase_from_json(path, needle)?;
    } else if let Some(source) = note::classify(workspace, path) {
        erase_from_note(workspace, &source, needle)?;
    } else if path.starts_with(store.join("templates")) {
        bytes::edit(path, |text| Ok(needle.erase(text)))?;
    }
    Ok(true)
}

/// Events keep their ids, so that no import adds them again.
fn erase_from_journal(workspace: &Workspace, path: &Path, needle: &Needle) -> Result<()> {
    let mut conversation = erase::hold(workspace, &name_of(path))?;
    recover::run(workspace, &mut conversation)?;
    conversation.clear_words();
    conversation.transcript.reset_journal();
    conversation.save()?;
    journal::rewrite(path, |_, event| {
        event.what.texts_mut().into_iter().for_each(|text| *text = needle.erase(text));
    })?;
    conversation.transcript.noticed = record::length(path);
    conversation.save()
}

fn erase_from_json(path: &Path, needle: &Needle) -> Result<()> {
    let _lock = files::lock(path.parent().unwrap_or(path))?;
    let erased = |text: &str| {
        let Ok(mut value) = serde_json::from_str(text) else { return needle.erase(text) };
        needle.erase_from_json(&mut value);
        format!("{value}\n")
    };
    let has_lines = path.extension().is_some_and(|extension| extension == "jsonl");
    bytes::edit(path, |text| {
        Ok(if has_lines { text.split_inclusive('\n').map(erased).collect() } else { erased(text) })
    })?;
    Ok(())
}

fn erase_from_note(workspace: &Workspace, source: &note::Source, needle: &Needle) -> Result<()> {
    let path = &source.path;
    let _lock = files::lock(path.parent().unwrap_or(path))?;
    let read = || anyhow::Ok(note::read(workspace, source)?.pop().unwrap_or_default());
    let before: Note = read()?;
    let is_cut_short = before.title.ends_with('…') && erase::names(&before.title, &needle.text);
    bytes::edit(path, |text| {
        let text = needle.erase_from_note(text);
        Ok(if is_cut_short { note::remove_field(&text, "title") } else { text })
    })?;
    // An item's id comes from its words, so what was closed would be open again.
    let (after, known) = (read()?, Records::load_for(workspace, before.items.iter().map(|item| &item.id)));
    for old in &before.items {
        let words = needle.erase(&old.text);
        let Some(new) = after.items.iter().find(|new| new.text == words && new.id != old.id) else {
            continue;
        };
        for record in known.0.get(&old.id).into_iter().flatten() {
            records::save_at(workspace, &new.id, record.verdict.clone(), false, record.at)?;
        }
    }
    let name = name_of(path);
    let is_named = needle.is_in_name(&name) || erase::names(&name, &needle.text);
    // A thread's ledger is renamed with it.
    let is_threads =
        path.starts_with(ledger::folder(workspace)) && Thread::load(workspace, &after.id)?.is_some();
    if is_named && !is_threads { erase::rename_to_id(workspace, &after) } else { Ok(()) }
}

/// Reads an index's files again, and drops the other caches in its folder that have the string.
fn purge(index: &Index, cache: &Path, needle: &Needle) -> Result<()> {
    index.read_all_again()?;
    index.scrub()?;
    for path in files_under(cache).filter(|path| !index.owns_file(path)) {
        if path.exists() && needle.is_in_file(&path)? {
            // A code index is several files that belong together.
            match path.parent().filter(|folder| folder.starts_with(cache.join("code"))) {
                Some(folder) => fs::remove_dir_all(folder)?,
                None => files::remove(&path)?,
            }
        }
    }
    Ok(())
}

fn holds(folder: &Path, needle: &Needle) -> Result<bool> {
    files_under(folder).try_fold(false, |found, path| Ok(found || needle.is_in_file(&path)?))
}

fn in_notes<'a>(workspace: &'a Workspace, needle: &'a Needle) -> impl Iterator<Item = PathBuf> + 'a {
    let paths = note::discover(workspace).into_iter().map(|source| source.path);
    paths.filter(|path| !path.starts_with(&workspace.env.store) && needle.is_in_file(path).unwrap_or(false))
}

fn in_worktree(workspace: &Workspace, needle: &Needle) -> Vec<PathBuf> {
    let search = ["grep", "-lizF", "--untracked", "-e", &needle.text];
    // Git fails when it finds nothing.
    let listed = workspace.repo.as_ref().and_then(|repo| repo.run(search).ok()).unwrap_or_default();
    let worktree = workspace.worktree();
    let paths = listed.split_terminator('\0').map(|path| workspace.root.join(path));
    paths.filter(|path| worktree.problem.is_none() && worktree.denied.source(path).is_none()).collect()
}

fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    Vec::from_iter(entries.map(|entry| entry.into_path()).filter(|path| path.is_file())).into_iter()
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
