//! A thread's ledger: sections that the agent or the user writes, and one block that ctx regenerates.
//!
//! The file is edited as bytes, so lines that ctx does not mean to change stay exactly as they were saved.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use ctx_text::markdown::{self, Block};
use ctx_text::redact::redact;
use ctx_text::text;
use memchr::memmem;

use super::Thread;
use crate::Workspace;
use crate::base::files;
use crate::base::stamp::{OpenFolder, Stamp};
use crate::store::note::{self, Item, Kind, Note, Role, dateline};

const BEGIN: &str = "<!-- ctx:begin -->";
const END: &str = "<!-- ctx:end -->";
const MOST_ASIDE: usize = 200;
const SECTIONS: [&str; 5] = ["Goal", "Constraints", "Key Decisions", "State", "Open Questions"];

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.store().join("ledgers")
}

/// Where the ledger is, also if someone has renamed it, or where it is to be.
pub fn path(workspace: &Workspace, thread: &Thread) -> PathBuf {
    let named = named_path(workspace, thread);
    if !thread.has_ledger || named.exists() { named } else { renamed(workspace, thread).unwrap_or(named) }
}

pub fn stamp(workspace: &Workspace, ledgers: &OpenFolder, thread: &Thread) -> Stamp {
    let named = ledgers.stamp(&file_name(thread));
    if named.exists() || !thread.has_ledger { named } else { Stamp::of(&path(workspace, thread)) }
}

pub fn is_renamed(workspace: &Workspace, thread: &Thread) -> bool {
    path(workspace, thread) != named_path(workspace, thread)
}

fn named_path(workspace: &Workspace, thread: &Thread) -> PathBuf {
    folder(workspace).join(file_name(thread))
}

fn file_name(thread: &Thread) -> String {
    format!("CONTINUITY-{}.md", thread.name)
}

fn renamed(workspace: &Workspace, thread: &Thread) -> Option<PathBuf> {
    let field = format!("thread: \"{}\"", thread.id);
    let is_own = |path: &PathBuf| {
        let text =
            files::read_within(path, note::SIZE_LIMIT).ok().flatten().map(|bytes| files::decode(&bytes));
        text.is_some_and(|text| text.lines().take(10).any(|line| line == field))
    };
    files::list(&folder(workspace), "md").into_iter().find(is_own)
}

/// The ledger with its items in the file's order, not yet settled.
pub fn read(workspace: &Workspace, thread: &Thread) -> Result<Note> {
    let path = path(workspace, thread);
    let text =
        files::read_within(&path, note::SIZE_LIMIT)?.map(|bytes| files::decode(&bytes)).unwrap_or_default();
    let mut ledger = note::parse(&thread.id, Kind::Ledger, &path, &text);
    // It is ctx's own, whatever has become of its front matter.
    ledger.fields.insert("ctx".to_owned(), "1".to_owned());
    Ok(ledger)
}

/// Whether nobody has written in it.
pub fn is_blank(workspace: &Workspace, thread: &Thread) -> Result<bool> {
    let ledger = read(workspace, thread)?;
    Ok(ledger.items.is_empty() && aside(&ledger).is_empty())
}

/// The lines that stand under no heading that ctx knows, each with its own.
pub fn aside(ledger: &Note) -> Vec<(String, String)> {
    let body = markdown::without_comments(note::body(&ledger.text));
    let (mut heading, mut aside) = ("", Vec::new());
    for line in markdown::lines(&body) {
        if let Block::Heading(..=2) = line.block {
            heading = line.text;
        } else if !SECTIONS.iter().any(|known| known.eq_ignore_ascii_case(heading))
            && line.text.contains(char::is_alphanumeric)
            && aside.len() < MOST_ASIDE
            && !ledger.items.iter().rev().take(MOST_ASIDE).any(|item| line.text.ends_with(&item.text))
        {
            aside.push((heading.to_owned(), line.text.to_owned()));
        }
    }
    aside
}

/// Adds each item to the end of its section, with its date and source. A line that was there already moves.
/// The scribe's items take the place of its earlier lines.
pub fn add(workspace: &Workspace, thread: &Thread, items: &[Item]) -> Result<()> {
    edit(workspace, thread, |file| {
        if items.iter().any(Item::is_scribed) {
            *file = without_scribed(file);
        }
        for item in items {
            let (heading, label) = place(item.role);
            let words = as_line(&item.text);
            if words.is_empty() {
                continue;
            }
            let (line, mut section) = (format!("- {label}{words}"), section(file, heading));
            let is_same = |known: &[u8]| {
                let known = String::from_utf8_lossy(known);
                dateline::split(&known).map_or(known.trim_end(), |(words, ..)| words) == line
            };
            let starts: Vec<_> =
                memmem::find_iter(&file[section.clone()], &line).map(|at| section.start + at).collect();
            for start in starts.into_iter().rev() {
                let end =
                    start + memchr::memchr(b'\n', &file[start..]).map_or(file.len() - start, |end| end + 1);
                // A line that someone has added to, under it, stays.
                if file[start - 1] == b'\n'
                    && is_same(&file[start..end])
                    && !matches!(file.get(end), Some(b' ' | b'\t'))
                {
                    file.drain(start..end);
                    section.end -= end - start;
                }
            }
            let dateline =
                item.date.map(|date| dateline::render(date, item.source.as_deref())).unwrap_or_default();
            file.splice(section.end..section.end, format!("{line}{dateline}{}", line_end(file)).into_bytes());
        }
    })
}

/// A line that someone has added to, under it, stays.
fn without_scribed(file: &[u8]) -> Vec<u8> {
    let (mut lines, mut kept) = (file.split_inclusive(|byte| *byte == b'\n').peekable(), Vec::new());
    while let Some(line) = lines.next() {
        let is_scribed = dateline::split(&String::from_utf8_lossy(line))
            .is_some_and(|(.., source)| source == Some(Item::SCRIBE));
        if !is_scribed || matches!(lines.peek(), Some([b' ' | b'\t', ..])) {
            kept.extend(line);
        }
    }
    kept
}

/// The words as a ledger holds them.
pub fn as_line(words: &str) -> String {
    text::one_line(&redact(&text::printable(words))).replace("<!--", "<!‐‐")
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
    let old = path(workspace, thread);
    if let Some(mut file) = files::read(&old)? {
        let title = format!("# {}", thread.name);
        if let Some(at) = memmem::find(&file, title.as_bytes()) {
            file.splice(at..at + title.len(), format!("# {name}").into_bytes());
        }
        let new = named_path(workspace, &renamed);
        if let Some(target) = std::fs::read_link(&old).ok().filter(|_| new != old) {
            files::remove(&new)?;
            std::os::unix::fs::symlink(target, &new)?;
        }
        files::replace(&new, file)?;
    }
    let stored = Thread::update(workspace, &thread.id, |thread| thread.name = name.to_owned())?;
    if old != named_path(workspace, &renamed) {
        files::remove(&old)?;
    }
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
    if before.as_ref() != Some(&file) {
        files::replace(&path, file)?;
    }
    if !thread.has_ledger {
        Thread::update(workspace, &thread.id, |thread| thread.has_ledger = true)?;
    }
    Ok(())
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
