//! Claude Code's own memory files for a project, read in place, so that what it has learnt reaches other agents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use ctx_text::markdown::{self, Block};
use ctx_text::text;

use super::{Item, Kind, Note, Role, Source, body};
use crate::Workspace;
use crate::base::git::Repo;
use crate::base::host::Host;
use crate::base::project::Registry;
use crate::base::scope::Scope;
use crate::base::stamp::Stamp;
use crate::base::{denials, files};

/// Claude Code cuts a longer name, and adds a hash of the path.
const NAME_LIMIT: usize = 200;
const ITEM_LIMIT: usize = 600;

/// All worktrees of a repository share the folder of the main one.
pub fn folder(workspace: &Workspace) -> Option<PathBuf> {
    workspace.project.as_ref()?;
    let look = || chosen_folder(workspace).unwrap_or_else(|| usual_folder(workspace));
    Some(workspace.memory_folder.0.get_or_init(look).clone())
}

fn main_root(workspace: &Workspace) -> &Path {
    let common =
        workspace.repo.as_ref().map(|repo| &repo.common_dir).filter(|common| common.ends_with(".git"));
    common.and_then(|common| common.parent()).unwrap_or(&workspace.root)
}

fn usual_folder(workspace: &Workspace) -> PathBuf {
    workspace.env.home_of(Host::Claude).join("projects").join(name(main_root(workspace))).join("memory")
}

/// The folder that the strongest of the settings names. Those that came with a repository cannot point outside it.
fn chosen_folder(workspace: &Workspace) -> Option<PathBuf> {
    let env = &workspace.env;
    let named_in = |path: &Path| {
        let settings = denials::settings(path).ok()?;
        let value = settings[denials::CLAUDE_MEMORY].as_str()?;
        let folder = value.strip_prefix("~/").map_or(value.into(), |rest| env.user_home.join(rest));
        folder.is_absolute().then(|| files::resolve(&folder))
    };
    let of_project = |root: &Path, file: &str| {
        let path = root.join(".claude").join(file);
        let folder = named_in(&path)?;
        (files::inside(root, &folder).is_ok() || is_users_own(&path)).then_some(folder)
    };
    let roots = [&*workspace.root, main_root(workspace)];
    let in_roots = |file| roots.into_iter().find_map(|root| of_project(root, file));
    let managed = denials::claude_managed(env).iter().find_map(|path| named_in(path));
    managed
        .or_else(|| in_roots("settings.local.json"))
        .or_else(|| in_roots("settings.json"))
        .or_else(|| named_in(&env.home_of(Host::Claude).join("settings.json")))
}

/// Whether no clone brought the file. Git is asked once, and not for each note.
fn is_users_own(path: &Path) -> bool {
    static ASKED: Mutex<BTreeMap<(PathBuf, i64), bool>> = Mutex::new(BTreeMap::new());
    let ask = || {
        // Behind a link or in a submodule, it is tracked under another name or by another repository.
        let real = files::resolve(path);
        real.parent().and_then(Repo::discover).is_none_or(|repo| {
            repo.run(["ls-files".as_ref(), "--".as_ref(), real.as_os_str()])
                .is_ok_and(|listed| listed.is_empty())
        })
    };
    let key = (path.to_owned(), Stamp::of(path).hash());
    ASKED.lock().is_ok_and(|mut asked| *asked.entry(key).or_insert_with(ask))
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
    let is_memory = !path.starts_with(&workspace.env.store)
        && path.extension().is_some_and(|extension| extension == "md")
        && path.parent() == folder(workspace).as_deref();
    is_memory.then(|| Source { path: path.to_owned(), kind: Kind::Learning, scope: Scope::Project })
}

/// The plain files of the folder. A link may lead to anything.
pub fn sources(folder: &Path) -> Vec<Source> {
    let paths = files::list(folder, "md").into_iter().filter(|path| !path.is_symlink());
    paths.map(|path| Source { path, kind: Kind::Learning, scope: Scope::Project }).collect()
}

/// Whether the file may be about another project: one that was in this folder when it was written, or one whose path
/// Claude Code gives the same name, as it does to `a/b` and `a-b`.
pub fn may_be_anothers(workspace: &Workspace, path: &Path) -> Result<bool> {
    let own = path.starts_with(usual_folder(workspace)).then(|| name(main_root(workspace)));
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
