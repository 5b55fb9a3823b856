//! Claude Code's own memory files for a project, read in place, so that what it has learnt reaches other agents.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ctx_text::markdown::{self, Block};
use ctx_text::text;

use super::{Item, Kind, Note, Role, Source, body};
use crate::Workspace;
use crate::base::files;
use crate::base::host::Host;
use crate::base::project::Registry;
use crate::base::scope::Scope;

/// Claude Code cuts a longer name, and adds a hash of the path.
const NAME_LIMIT: usize = 200;
const ITEM_LIMIT: usize = 600;

/// All worktrees of a repository share the folder of the main one.
pub fn folder(workspace: &Workspace) -> Option<PathBuf> {
    workspace.project.as_ref()?;
    let common =
        workspace.repo.as_ref().map(|repo| &repo.common_dir).filter(|common| common.ends_with(".git"));
    let root = common.and_then(|common| common.parent()).unwrap_or(&workspace.root);
    Some(workspace.env.home_of(Host::Claude).join("projects").join(name(root)).join("memory"))
}

/// As JavaScript makes it: by UTF-16 units, and with Java's hash of a string.
fn name(root: &Path) -> String {
    let units: Vec<_> = root.to_string_lossy().encode_utf16().collect();
    let plain =
        |unit: &u16| char::from_u32(u32::from(*unit)).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let name: String = units.iter().take(NAME_LIMIT).map(plain).collect();
    if units.len() <= NAME_LIMIT {
        return name;
    }
    let hash = units.iter().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(i32::from(*unit)));
    let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| (*rest >= 36).then_some(rest / 36));
    let digits: Vec<_> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", digits.iter().rev().collect::<String>())
}

pub fn classify(workspace: &Workspace, path: &Path) -> Option<Source> {
    let is_memory = path.starts_with(workspace.env.home_of(Host::Claude))
        && path.extension().is_some_and(|extension| extension == "md")
        && path.parent() == folder(workspace).as_deref();
    is_memory.then(|| Source { path: path.to_owned(), kind: Kind::Learning, scope: Scope::Project })
}

/// The plain files of the folder. A link may lead to anything.
pub fn sources(workspace: &Workspace, folder: &Path) -> Vec<Source> {
    let paths = files::list(folder, "md").into_iter().filter(|path| !path.is_symlink());
    paths.filter_map(|path| classify(workspace, &path)).collect()
}

/// Whether the file may be about another project: one that was in this folder when it was written, or one whose path
/// Claude Code gives the same name, as it does to `a/b` and `a-b`.
pub fn may_be_anothers(workspace: &Workspace, path: &Path) -> Result<bool> {
    let own = folder(workspace).and_then(|folder| Some(folder.parent()?.file_name()?.to_str()?.to_owned()));
    let is_namesake = Registry::load(&workspace.env)?.projects.iter().any(|other| {
        other.id != workspace.id() && other.root != workspace.root && Some(name(&other.root)) == own
    });
    Ok(is_namesake || path.is_symlink() || workspace.was_anothers_at(path.metadata()?.modified()?.into())?)
}

/// A file with front matter is one fact, which its first paragraph states. Any other is a list of facts, or of links
/// to such files.
pub fn add_facts(note: &mut Note) {
    let (text, is_one) = (body(&note.text), note.fields.contains_key("description"));
    let lines = markdown::lines(text);
    let facts: Vec<_> = if is_one {
        let lines = lines.iter().skip_while(|line| line.is_heading() || line.text.trim().is_empty());
        vec![
            lines
                .map(|line| line.raw)
                .take_while(|line| !line.trim().is_empty())
                .collect::<Vec<_>>()
                .join(" "),
        ]
    } else {
        let entries = lines.iter().filter(|line| line.block == Block::Item && !line.text.contains(".md)"));
        entries.map(|line| line.text.to_owned()).collect()
    };
    for fact in facts.iter().map(|fact| text::summary(&markdown::plain(fact), ITEM_LIMIT)) {
        if !fact.is_empty() && note.items.iter().all(|item| !item.text.contains(&fact)) {
            note.items.push(Item::new(&note.id, Role::Learning, fact));
        }
    }
    if let Some(description) = note.fields.get("description") {
        note.title = text::summary(description, 120);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_named_as_claude_code_names_it() {
        assert_eq!(name(Path::new("/home/zoë/my_app.v2/😀")), "-home-zo--my-app-v2---");
        assert_eq!(name(Path::new(&"/a".repeat(101))), "-a".repeat(100) + "-qlz1ly");
    }
}
