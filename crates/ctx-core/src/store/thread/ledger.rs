//! A thread's ledger: sections that the agent or the user writes, and one block that ctx regenerates.
//!
//! The file is edited as bytes, so lines that ctx does not mean to change stay exactly as they were saved.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use ctx_text::redact::redact;
use ctx_text::text;
use memchr::memmem;

use super::Thread;
use crate::Workspace;
use crate::base::files;
use crate::store::note::{self, Item, Kind, Role};

const BEGIN: &str = "<!-- ctx:begin -->";
const END: &str = "<!-- ctx:end -->";
const SECTIONS: [&str; 5] = ["Goal", "Constraints", "Key Decisions", "State", "Open Questions"];

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.store().join("ledgers")
}

pub fn path(workspace: &Workspace, thread: &Thread) -> PathBuf {
    folder(workspace).join(format!("CONTINUITY-{}.md", thread.name))
}

/// The authored items, in the file's order.
pub fn items(workspace: &Workspace, thread: &Thread) -> Result<Vec<Item>> {
    let path = path(workspace, thread);
    let Some(bytes) = files::read_within(&path, note::SIZE_LIMIT)? else { return Ok(Vec::new()) };
    Ok(note::parse(&thread.id, Kind::Ledger, &path, &files::decode(&bytes)).items)
}

/// Adds each line to the end of its section, unless it is the section's last line already.
pub fn add(workspace: &Workspace, thread: &Thread, lines: &[(Role, String)]) -> Result<()> {
    edit(workspace, thread, |file| {
        for (role, words) in lines {
            let (heading, label) = place(*role);
            let words = text::one_line(&redact(&text::printable(words))).replace("<!--", "<!‐‐");
            let line = format!("- {label}{words}{}", line_end(file));
            let section = section(file, heading);
            // A goal or a current step that comes back must be the last again; anything else is said once.
            let last_lines = if matches!(role, Role::Goal | Role::Now) {
                section.end.saturating_sub(line.len())
            } else {
                section.start
            };
            if !words.is_empty() && memmem::find(&file[last_lines..section.end], line.as_bytes()).is_none() {
                file.splice(section.end..section.end, line.into_bytes());
            }
        }
    })
}

/// Replaces the generated block.
pub fn write_block(workspace: &Workspace, thread: &Thread, record: &str) -> Result<()> {
    let record = record.replace("<!--", "<!‐‐");
    edit(workspace, thread, |file| {
        let newline = line_end(file);
        let block = block(file).unwrap_or(file.len()..file.len());
        // Generated lines are quoted, so a line typed into the block is told apart and moved above it.
        let is_typed = |line: &&[u8]| {
            !line.trim_ascii().is_empty() && !line.starts_with(b">") && !line.starts_with(b"<!-- ctx:")
        };
        let mut new: Vec<u8> = file[block.clone()]
            .split_inclusive(|byte| *byte == b'\n')
            .filter(is_typed)
            .flatten()
            .copied()
            .collect();
        new.extend(format!("{BEGIN}{newline}").bytes());
        new.extend(record.lines().flat_map(|line| format!("> {line}{newline}").into_bytes()));
        new.extend(format!("{END}{newline}").bytes());
        file.splice(block, new);
    })
}

/// Renames a thread with its ledger. At each step, the name that the thread has is that of a whole ledger.
pub fn rename(workspace: &Workspace, thread: &Thread, name: &str) -> Result<Thread> {
    let _lock = files::lock(&folder(workspace))?;
    let renamed = Thread { name: name.to_owned(), ..thread.clone() };
    if let Some(mut file) = files::read(&path(workspace, thread))? {
        let title = format!("# {}", thread.name);
        if let Some(at) = memmem::find(&file, title.as_bytes()) {
            file.splice(at..at + title.len(), format!("# {name}").into_bytes());
        }
        files::replace(&path(workspace, &renamed), file)?;
    }
    let stored = Thread::update(workspace, &thread.id, |thread| thread.name = name.to_owned())?;
    files::remove(&path(workspace, thread))?;
    Ok(stored.unwrap_or(renamed))
}

fn edit(workspace: &Workspace, thread: &Thread, change: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
    let _lock = files::lock(&folder(workspace))?;
    // While this process waited, `forget` may have renamed the thread or removed it.
    let Some(thread) = &Thread::load(workspace, &thread.id)? else { return Ok(()) };
    let path = path(workspace, thread);
    let before = files::read_within(&path, note::SIZE_LIMIT)?;
    let mut file = before.clone().unwrap_or_else(|| template(thread).into_bytes());
    if encoding_rs::Encoding::for_bom(&file).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        file = files::decode(&file).into_bytes();
    }
    if !file.ends_with(b"\n") {
        file.extend(line_end(&file).bytes());
    }
    change(&mut file);
    anyhow::ensure!(
        file.len() as u64 <= note::SIZE_LIMIT,
        "{} would be over the limit of 8 MB for a note; shorten it, or run `ctx ledger new`",
        path.display()
    );
    if before.as_ref() != Some(&file) { files::replace(&path, file) } else { Ok(()) }
}

fn template(thread: &Thread) -> String {
    let Thread { id, name, created, .. } = thread;
    let date = created.to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    let sections = SECTIONS.map(|heading| format!("## {heading}\n\n")).concat();
    format!(
        "---\nctx: 1\nid: \"{id}\"\nkind: ledger\nthread: \"{id}\"\ndate: {date}\n---\n# {name}\n\n{sections}{BEGIN}\n{END}\n"
    )
}

fn place(role: Role) -> (&'static str, &'static str) {
    let [goal, constraints, decisions, state, questions] = SECTIONS;
    match role {
        Role::Goal => (goal, ""),
        Role::Constraint => (constraints, ""),
        Role::Decision => (decisions, ""),
        Role::Question => (questions, ""),
        Role::Done => (state, "Done: "),
        Role::Now => (state, "Now: "),
        Role::Next => (state, "Next: "),
        Role::Blocker => (state, "Blocker: "),
        Role::Worked => (state, "Worked: "),
        Role::Failed => (state, "Failed: "),
        Role::Learning => (state, "Learning: "),
    }
}

fn line_end(file: &[u8]) -> &'static str {
    if memmem::find(file, b"\r\n").is_some() { "\r\n" } else { "\n" }
}

/// The generated block with its marker lines. With a marker missing there is none, and nothing is overwritten.
fn block(file: &[u8]) -> Option<Range<usize>> {
    let start = memmem::rfind(file, format!("\n{BEGIN}").as_bytes())? + 1;
    let end = start + memmem::find(&file[start..], format!("\n{END}").as_bytes())? + 1;
    Some(start..end + memchr::memchr(b'\n', &file[end..])? + 1)
}

/// From a section's heading to the end of its last line of text. The section is created if it was deleted.
fn section(file: &mut Vec<u8>, heading: &str) -> Range<usize> {
    let limit = block(file).map_or(file.len(), |block| block.start);
    let (mut position, mut found) = (0, None::<Range<usize>>);
    for line in file[..limit].split_inclusive(|byte| *byte == b'\n') {
        position += line.len();
        match (line.strip_prefix(b"## "), &mut found) {
            (Some(_), Some(_)) => break,
            (Some(title), None) if title.trim_ascii().eq_ignore_ascii_case(heading.as_bytes()) => {
                found = Some(position..position)
            }
            (None, Some(found)) if !line.trim_ascii().is_empty() => found.end = position,
            _ => {}
        }
    }
    found.unwrap_or_else(|| {
        let newline = line_end(file);
        let end = limit + format!("## {heading}{newline}").len();
        file.splice(limit..limit, format!("## {heading}{newline}{newline}").into_bytes());
        end..end
    })
}
