//! Reads a note from its file.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::places::BEADS;
use super::{Kind, Note, Source, agent_memory, beads, conflict, dates, parse};
use crate::Workspace;
use crate::base::{files, ids};

pub const SIZE_LIMIT: u64 = 8 << 20;

/// The id of a note whose front matter names none.
pub fn id_of(workspace: &Workspace, path: &Path) -> String {
    ids::hash(&[&inner_path(workspace, path).to_string_lossy()])
}

/// The notes in a file, redacted.
pub fn read(workspace: &Workspace, source: &Source) -> Result<Vec<Note>> {
    read_with_faults(workspace, source, &mut Vec::new())
}

/// Like [`read`], and adds to `faults` a message for each part of the file that is left out.
pub fn read_with_faults(
    workspace: &Workspace,
    source: &Source,
    faults: &mut Vec<String>,
) -> Result<Vec<Note>> {
    let path = &source.path;
    let is_agents = source.kind == Kind::Learning && agent_memory::classify(workspace, path).is_some();
    if is_agents && agent_memory::may_be_anothers(workspace, path)? {
        return Ok(Vec::new());
    }
    // A path from `classify` has not been checked for links that lead out of the repository.
    if !is_agents && !path.starts_with(&workspace.env.store) {
        files::inside(&workspace.root, path)?;
    }
    if path.ends_with(BEADS) {
        return beads::read(path, faults);
    }
    let size = path.metadata().with_context(|| format!("cannot read {}", path.display()))?.len();
    ensure!(size <= SIZE_LIMIT, "{} is larger than the 8 MB that a note may be", path.display());
    let text = files::read_text(path)?.unwrap_or_default();
    let parse = |text: &str| parse(&id_of(workspace, path), source.kind, path, text);
    let mut note = parse(&text);
    if let Some(line) = conflict::first_line(&text) {
        let name = ctx_text::text::printable(&workspace.relative(path)).into_owned();
        note = conflict::stand_in(parse(&conflict::first_side(&text)), &name, line, &note.text);
    }
    if is_agents {
        agent_memory::add_facts(&mut note);
    }
    // A cloned file must not be able to call itself a rule or a memory.
    note.kind = source.kind;
    note.stream = note.stream.or_else(|| subfolder(inner_path(workspace, path)));
    let stated = note.fields.remove("date").unwrap_or_default();
    let settled = |changed| dates::settle(&stated, changed).unwrap_or(changed);
    note.date = note.date.or_else(|| dates::last_change(workspace, path).map(settled));
    Ok(vec![note])
}

fn inner_path<'a>(workspace: &Workspace, path: &'a Path) -> &'a Path {
    path.strip_prefix(&workspace.env.store).or_else(|_| path.strip_prefix(&workspace.root)).unwrap_or(path)
}

/// The folder under `handoffs`, which other tools name after the line of work.
fn subfolder(path: &Path) -> Option<String> {
    let mut under = path.parent()?.iter().skip_while(|name| !name.eq_ignore_ascii_case("handoffs"));
    Some(under.nth(1)?.to_string_lossy().into_owned())
}
