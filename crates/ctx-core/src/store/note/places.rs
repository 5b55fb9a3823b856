//! Where notes live, and the bounded walk that finds them.

use std::cell::LazyCell;
use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Component, Path, PathBuf};

use ctx_text::text;
use ctx_text::words::is_one_of;

use super::{Kind, Note, agent_memory};
use crate::base::scope::{self, Scope};
use crate::{Env, Workspace};

/// Folders of notes, from the project's root, in any letter case. `|` separates names and `*` is any folder.
/// Subfolders count too. The first match wins.
const FOLDERS: &[(&[&str], Kind)] = &[
    (&[".ctx", "handoffs"], Kind::Handoff),
    (&[".ctx", "plans"], Kind::Plan),
    (&[".ctx", "work"], Kind::Work),
    (&[".ctx", "rules"], Kind::Rule),
    (&["thoughts", "shared", "handoffs"], Kind::Handoff),
    (&["thoughts|docs|.ring|.claude", "handoffs"], Kind::Handoff),
    (&["thoughts|.ring", "ledgers"], Kind::Ledger),
    (&["thoughts", "shared", "ledgers"], Kind::Ledger),
    (&["memory-bank"], Kind::Ledger),
    (&["thoughts|docs", "plans"], Kind::Plan),
    (&["thoughts", "shared", "plans"], Kind::Plan),
    (&["docs", "solutions"], Kind::Learning),
    (&[".ring|.claude", "cache", "learnings"], Kind::Learning),
    (&["docs", "*", "plans"], Kind::Plan),
    (&[DECISIONS], Kind::Decision),
    (&["*", DECISIONS], Kind::Decision),
    (&["*", DOCS, DECISIONS], Kind::Decision),
    (&[DOCS, "*", DECISIONS], Kind::Decision),
    (&[DOCS, "*", "*", DECISIONS], Kind::Decision),
    (&["packages|apps|services|crates", "*", DOCS, DECISIONS], Kind::Decision),
];
const DECISIONS: &str = "adr|adrs|decisions";
const DOCS: &str = "docs|doc|documentation|thoughts";

/// Single notes in the project's root or in `docs`, by the start of their name.
const FILES: &[(&str, Kind)] = &[("handoff", Kind::Handoff), ("continuity", Kind::Ledger)];
pub(super) const BEADS: &str = ".beads/issues.jsonl";

/// The folders of a private store.
const PRIVATE: &[(&str, Kind)] = &[
    ("handoffs", Kind::Handoff),
    ("ledgers", Kind::Ledger),
    ("learnings", Kind::Learning),
    ("work", Kind::Work),
    ("memories", Kind::Memory),
    ("rules", Kind::Rule),
    ("plans", Kind::Plan),
    ("decisions", Kind::Decision),
];

/// What `*` never stands for, besides hidden folders.
const NOT_OURS: &str = "node_modules|target|vendor|third_party|dist|build|out|venv|tmp";
/// Files that describe a folder of notes and are none themselves.
const NOT_NOTES: &str = "readme|template|_template|adr-template|0000-template";
/// How many folders are listed only to look for folders of notes.
const SEARCH_LIMIT: usize = 400;

/// A file that holds a note, or several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub path: PathBuf,
    pub kind: Kind,
    pub scope: Scope,
}

/// A folder of notes, subfolders included, or a single file.
pub type Root = Source;

/// What a walk found.
#[derive(Debug, Default)]
pub struct Survey {
    pub sources: Vec<Source>,
    pub roots: Vec<Root>,
    /// Every folder that was listed. No source can come or go without changing the time of one of them. Only a private
    /// store's own folder and that of the agent's memory may be missing.
    pub folders: Vec<PathBuf>,
    /// The one kind of note that is wanted, so that the files in other kinds' folders can be passed over.
    only: Option<Kind>,
}

/// The notes of the project, or of the ambient scope, and the folders to watch for more.
pub fn survey(workspace: &Workspace) -> Survey {
    survey_for(workspace, None)
}

fn survey_for(workspace: &Workspace, only: Option<Kind>) -> Survey {
    let mut survey = Survey { only, ..Survey::default() };
    if workspace.project.is_some() {
        survey.walk(&workspace.root, Scope::Project, |parts| in_project(workspace, parts), project_file);
        let is_open = open_to_agents(workspace);
        survey.sources.retain(&is_open);
        survey.roots.retain(&is_open);
    }
    if let Some(folder) = agent_memory::folder(workspace) {
        // The settings may name a folder that holds notes already.
        survey.sources.retain(|source| {
            source.path.parent() != Some(&folder) || source.path.extension().is_none_or(|end| end != "md")
        });
        survey.folders.retain(|known| *known != folder);
        survey.sources.extend(agent_memory::sources(&folder).into_iter().filter(open_to_agents(workspace)));
        survey.folders.push(folder);
    }
    survey.walk(&workspace.store(), scope_of(workspace), in_store, |_| None);
    survey
}

/// Like [`survey`], for the user and shared stores.
pub fn survey_personal(env: &Env) -> Survey {
    let mut survey = Survey::default();
    survey.walk(&env.user_store(), Scope::User, in_store, |_| None);
    survey.walk(&env.shared_store(), Scope::Shared, in_store, |_| None);
    survey
}

pub fn discover(workspace: &Workspace) -> Vec<Source> {
    survey(workspace).sources
}

pub fn discover_kind(workspace: &Workspace, kind: Kind) -> Vec<Source> {
    survey_for(workspace, Some(kind)).sources.into_iter().filter(|source| source.kind == kind).collect()
}

/// The folders and single files that hold notes today.
pub fn roots(workspace: &Workspace) -> Vec<Root> {
    survey(workspace).roots
}

/// Tells the notes that no agent's settings deny. While those cannot be understood, that is none in the repository.
pub fn open_to_agents(workspace: &Workspace) -> impl Fn(&Source) -> bool {
    let denied = LazyCell::new(|| scope::denied(workspace));
    move |source| {
        source.path.starts_with(&workspace.env.store)
            || denied.as_ref().is_ok_and(|denied| {
                denied.is_empty() || scope::refuse_denied(workspace, denied, &source.path).is_ok()
            })
    }
}

/// Whether an absolute path is that of a note that may be read.
pub fn classify(workspace: &Workspace, path: &Path) -> Option<Source> {
    classify_by_name(workspace, path).filter(open_to_agents(workspace))
}

/// Like [`classify`], for a caller that has dealt with denials.
pub fn classify_by_name(workspace: &Workspace, path: &Path) -> Option<Source> {
    let env = &workspace.env;
    let source = |kind, scope| Source { path: path.to_owned(), kind, scope };
    let stores = [
        (workspace.store(), scope_of(workspace)),
        (env.user_store(), Scope::User),
        (env.shared_store(), Scope::Shared),
    ];
    for (store, scope) in stores {
        if let Some(parts) = parts_under(&store, path) {
            let (name, folder) = parts.split_last()?;
            return in_store(folder).kind_of(name).map(|kind| source(kind, scope));
        }
    }
    if let Some(memory) = agent_memory::classify(workspace, path) {
        return Some(memory);
    }
    let parts = parts_under(&workspace.root, path).filter(|_| workspace.project.is_some())?;
    let (name, folder) = parts.split_last()?;
    let kind = in_project(workspace, folder).kind_of(name).or_else(|| project_file(&parts))?;
    Some(source(kind, Scope::Project))
}

/// The private folder for notes of a kind.
pub fn private_folder(store: &Path, kind: Kind) -> PathBuf {
    store.join(PRIVATE.iter().find(|(_, known)| *known == kind).map_or("handoffs", |(name, _)| name))
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Notes(Kind),
    /// A folder of notes may lie below.
    OnTheWay,
    Elsewhere,
}

impl Place {
    fn kind_of(self, name: &str) -> Option<Kind> {
        let Self::Notes(kind) = self else { return None };
        let (stem, extension) = name.rsplit_once('.')?;
        let is_text = is_one_of(extension, "md|markdown|mdx|yaml|yml|txt|rst|adoc");
        (is_text && !name.starts_with('.') && !is_one_of(stem, NOT_NOTES)).then_some(kind)
    }
}

impl Survey {
    /// Breadth first, so that the search limit gives up the deepest folders.
    fn walk(
        &mut self,
        base: &Path,
        scope: Scope,
        place_of: impl Fn(&[&str]) -> Place,
        single_file: impl Fn(&[&str]) -> Option<Kind>,
    ) {
        let mut queue = VecDeque::from([(base.to_owned(), Place::OnTheWay)]);
        let mut followed = HashSet::new();
        let mut searched = 0;
        let first = self.sources.len();
        while let Some((folder, place)) = queue.pop_front() {
            let mut entries: Vec<_> = fs::read_dir(&folder).into_iter().flatten().flatten().collect();
            if matches!((place, self.only), (Place::Notes(kind), Some(only)) if kind != only) {
                entries.retain(|entry| !entry.file_type().is_ok_and(|file_type| file_type.is_file()));
            }
            entries.sort_by_cached_key(fs::DirEntry::file_name);
            for entry in entries {
                let path = entry.path();
                let (Some(parts), Ok(mut file_type)) = (parts_under(base, &path), entry.file_type()) else {
                    continue;
                };
                let name = parts[parts.len() - 1];
                let kind = place.kind_of(name).or_else(|| single_file(&parts));
                let inner = if file_type.is_file() { Place::Elsewhere } else { place_of(&parts) };
                if file_type.is_symlink() && (kind.is_some() || inner != Place::Elsewhere) {
                    // A link counts if it stays inside, away from secrets, and leads to something that is not found anyway.
                    let is_news = |target: &PathBuf| {
                        parts_under(base, target).is_some_and(|parts| {
                            !parts.is_empty()
                                && !parts.iter().any(|name| is_one_of(name, ".git"))
                                && !ctx_text::redact::is_secret_file(target)
                                && !matches!(place_of(&parts), Place::Notes(_))
                                && single_file(&parts).is_none()
                                && !path.starts_with(target)
                        })
                    };
                    let Some(target) = path.canonicalize().ok().filter(is_news) else { continue };
                    let Ok(metadata) = target.metadata() else { continue };
                    if followed.insert((target, inner == Place::OnTheWay)) {
                        file_type = metadata.file_type();
                    }
                }
                if let Some(kind) = kind.filter(|_| file_type.is_file()) {
                    let source = Source { path, kind, scope };
                    if place == Place::OnTheWay {
                        self.roots.push(source.clone());
                    }
                    self.sources.push(source);
                } else if file_type.is_dir() {
                    match inner {
                        Place::Notes(kind) if place == Place::OnTheWay => {
                            self.roots.push(Root { path: path.clone(), kind, scope })
                        }
                        Place::Notes(_) if !name.starts_with('.') && name != "node_modules" => {}
                        Place::OnTheWay if searched < SEARCH_LIMIT || parts.len() <= 2 => searched += 1,
                        _ => continue,
                    }
                    queue.push_back((path, inner));
                }
            }
            self.folders.push(folder);
        }
        self.sources[first..].sort_by(|a, b| a.path.cmp(&b.path));
    }
}

fn scope_of(workspace: &Workspace) -> Scope {
    if workspace.project.is_some() { Scope::Project } else { Scope::Ambient }
}

fn in_store(folder: &[&str]) -> Place {
    let known = folder.first().and_then(|first| PRIVATE.iter().find(|(name, _)| name == first));
    known.map_or(Place::Elsewhere, |(_, kind)| Place::Notes(*kind))
}

fn in_project(workspace: &Workspace, folder: &[&str]) -> Place {
    let mut on_the_way = folder == [".beads"];
    let mut holds = |pattern: &[&str]| {
        let matches = |(pattern, name): (&&str, &&str)| match *pattern {
            "*" => !name.starts_with('.') && !is_one_of(name, NOT_OURS),
            names => is_one_of(name, names),
        };
        let agrees = pattern.iter().zip(folder).all(matches);
        on_the_way |= agrees;
        agrees && pattern.len() <= folder.len()
    };
    if let Some((_, kind)) = FOLDERS.iter().find(|(pattern, _)| holds(pattern)) {
        return Place::Notes(*kind);
    }
    for named in &workspace.config.note_folders {
        let pattern: Vec<_> = named.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if !pattern.is_empty() && holds(&pattern) {
            return Place::Notes(kind_by_name(named));
        }
    }
    if on_the_way { Place::OnTheWay } else { Place::Elsewhere }
}

fn project_file(parts: &[&str]) -> Option<Kind> {
    let name = match parts {
        [name] | ["docs", name] => name.to_lowercase(),
        _ => return parts.iter().copied().eq(BEADS.split('/')).then_some(Kind::Work),
    };
    let is_note = |start: &str| name.starts_with(start) && name.ends_with(".md");
    // In `docs`, a longer name is more often a manual page about handoffs.
    let fits = |start: &str| parts.len() == 1 || parts[1].starts_with(&start.to_uppercase());
    FILES.iter().find(|(start, _)| is_note(start) && fits(start)).map(|(_, kind)| *kind)
}

/// The kind of the notes in a folder that the user named.
fn kind_by_name(folder: &str) -> Kind {
    let folder = folder.to_lowercase();
    let hints = [
        ("handoff", Kind::Handoff),
        ("session", Kind::Handoff),
        ("ledger", Kind::Ledger),
        ("plan", Kind::Plan),
        ("decision", Kind::Decision),
        ("adr", Kind::Decision),
        ("rfc", Kind::Decision),
    ];
    hints.into_iter().find(|(hint, _)| folder.contains(hint)).map_or(Kind::Learning, |(_, kind)| kind)
}

fn parts_under<'a>(base: &Path, path: &'a Path) -> Option<Vec<&'a str>> {
    let name = |part: Component<'a>| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    };
    path.strip_prefix(base).ok()?.components().map(name).collect()
}

pub fn file_name(note: &Note) -> String {
    format!("{}-{}.md", text::slug(&note.title, 40), note.id).trim_start_matches('-').to_owned()
}

pub fn private_path(store: &Path, note: &Note) -> PathBuf {
    private_folder(store, note.kind).join(file_name(note))
}

/// The repository's folder for a kind of note, if it has one.
pub fn repo_folder(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Handoff => Some(".ctx/handoffs"),
        Kind::Plan => Some(".ctx/plans"),
        Kind::Work => Some(".ctx/work"),
        _ => None,
    }
}
