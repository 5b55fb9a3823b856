//! A plain search for the old name in every text file, whether or not the index has it.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ctx_fs::files;
use ctx_fs::git::Repo;
use ctx_syntax::{Occurrence, Setting};
use encoding_rs::Encoding;
use ignore::WalkBuilder;
use rayon::prelude::*;

use super::apply::UNDO;
use crate::Worktree;
use crate::graph::Graph;
use crate::graph::paths::name_of;
use crate::index::{FOREIGN, Purpose, Skip};

/// As git does, a file is taken for binary if so many of its first bytes have a zero.
const SNIFFED_BYTES: u64 = 8000;
/// A linked folder with more files than this is doubtful unread.
const LINKED_FILES: usize = 5000;

/// Stands for the files of which the reader may not even be told the names.
const DENIED: &str = "(denied files)";

pub const WHOLE_FILE: Occurrence = Occurrence { offset: 0, line: 1, column: 0, setting: Setting::Unparsed };

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Shown,
    /// Ignored, excluded or secret: it may be changed, and not quoted.
    Withheld,
    /// Behind a link that leaves the worktree, or denied to the reader: neither.
    Outside,
}

/// A link within the worktree. Both paths start at its root.
pub struct Link {
    pub path: String,
    pub target: PathBuf,
}

pub struct Found {
    /// Those that have the name, sorted.
    pub files: Vec<(String, Reach)>,
    pub links: Vec<Link>,
}

pub fn search(graph: &Graph, worktree: &Worktree, name: &str) -> Result<Found> {
    let root = &worktree.root;
    let mut paths = BTreeSet::from_iter(graph.index.files().iter().map(|file| root.join(&file.path)));
    list(root, worktree.repo.as_ref(), &mut paths)?;
    let store = files::resolve(&worktree.private);
    paths.retain(|path| !path.starts_with(&store) && is_own(&worktree.relative(path)));
    let is_quotable = |reason| matches!(reason, Skip::Generated | Skip::TooLarge | Skip::Minified);
    let skipped = graph.index.skipped().iter().filter(|file| is_quotable(file.reason));
    let quotable: HashSet<_> = skipped.map(|file| file.path.as_str()).collect();

    let (links, plain): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_symlink());
    let holding: Vec<_> = plain.par_iter().filter(|path| holds(path, name)).collect();
    let mut found = Found { files: Vec::new(), links: Vec::new() };
    for path in holding.into_iter().map(|path| worktree.relative(path)) {
        let is_shown = graph.index.find(&path).is_some() || quotable.contains(path.as_str());
        found.files.push((path, if is_shown { Reach::Shown } else { Reach::Withheld }));
    }
    for link in links {
        let (path, Ok(target)) = (worktree.relative(&link), link.canonicalize()) else { continue };
        match target.strip_prefix(root) {
            Ok(target) => found.links.push(Link { path, target: target.to_owned() }),
            Err(_) if may_hold(&target, name) => found.files.push((path, Reach::Outside)),
            Err(_) => {}
        }
    }
    if found.files.extract_if(.., |(path, _)| worktree.withholds(path)).count() > 0 {
        found.files.push((DENIED.to_owned(), Reach::Outside));
    }
    found.files.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(found)
}

/// Every file but those in ignored folders, which are a build's output.
fn list(root: &Path, repo: Option<&Repo>, paths: &mut BTreeSet<PathBuf>) -> Result<()> {
    let Some(repo) = repo else {
        paths.extend(walk(root));
        return Ok(());
    };
    let known = repo.run(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    for path in known.split_terminator('\0').filter(|path| is_own(path)).map(|path| root.join(path)) {
        if path.is_symlink() || !path.is_dir() {
            paths.insert(path);
        } else if let Some(inner) = Repo::discover(&path).filter(|inner| inner.worktree == path) {
            // Another worktree of this repository is on a branch of its own.
            if inner.common_dir != repo.common_dir {
                list(&path, Some(&inner), paths)?;
            }
        }
    }
    let ignored =
        repo.run(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    let ignored = ignored.split_terminator('\0').map(|path| root.join(path));
    paths.extend(ignored.filter(|path| path.symlink_metadata().is_ok_and(|found| found.is_file())));
    Ok(())
}

fn walk(root: &Path) -> impl Iterator<Item = PathBuf> {
    let mut walker = WalkBuilder::new(root);
    walker.standard_filters(false).git_ignore(true).require_git(false);
    // Outside a repository, hidden folders are other programs' private state.
    walker.filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        is_own(&name) && !(name.starts_with('.') && entry.path().is_dir())
    });
    let entries =
        walker.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    entries.map(ignore::DirEntry::into_path)
}

fn is_own(path: &str) -> bool {
    !path.split('/').any(|name| FOREIGN.contains(&name) || name.starts_with(UNDO))
}

fn may_hold(outside: &Path, name: &str) -> bool {
    walk(outside).enumerate().any(|(count, path)| count == LINKED_FILES || holds(&path, name))
}

fn holds(path: &Path, name: &str) -> bool {
    let text = || {
        let (mut file, mut bytes) = (files::open(path).ok()?, Vec::new());
        file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes).ok()?;
        if bytes.contains(&0) && Encoding::for_bom(&bytes).is_none() {
            return None;
        }
        file.read_to_end(&mut bytes).ok()?;
        Some(files::decode(&bytes))
    };
    text().is_some_and(|text| text.contains(name) && !occurrences(&text, name).is_empty())
}

/// The places where the name stands as a word, also right after an escape such as a notebook's `\n`.
pub fn occurrences(source: &str, name: &str) -> Vec<Occurrence> {
    let unescaped = source.replace("\\n", "  ").replace("\\t", "  ");
    let mut found = [source, &unescaped].map(|text| ctx_syntax::unparsed_occurrences(text, name)).concat();
    found.sort_by_key(|occurrence| occurrence.offset);
    found.dedup_by_key(|occurrence| occurrence.offset);
    found
}

pub fn is_prose(path: &str) -> bool {
    Purpose::of(name_of(path)) == Purpose::Doc && !path.ends_with(".mdx")
}
