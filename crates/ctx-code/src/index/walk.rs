//! Lists the files of a worktree that no ignore file or setting leaves out. Git's own do not hide what it tracks.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use ctx_fs::stamp::Stamp;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::tracked;
use crate::Worktree;

pub const MAX_FILES: usize = 200_000;
pub const IGNORE_LIMIT: u64 = 2 << 20;

/// Never the project's own code, whether or not an ignore file says so. Notes have their own index.
pub const FOREIGN: &[&str] =
    &[".git", ".hg", ".svn", ".jj", ".ctx", ".beads", ".venv", ".worktrees", "node_modules", "__pycache__"];

pub struct Entry {
    pub path: String,
    /// Changes when the file does. Zero if the file is so fresh that it could change again within the same clock tick.
    pub stamp: u64,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    pub is_link: bool,
}

impl Entry {
    /// `None` unless it is a file or a link.
    fn new(path: String, metadata: &Metadata, now: SystemTime) -> Option<Self> {
        (metadata.is_file() || metadata.is_symlink()).then(|| Self {
            path,
            stamp: Stamp::from_metadata(metadata).settled(now) as u64,
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            is_link: metadata.is_symlink(),
        })
    }
}

pub fn entries(worktree: &Worktree) -> Result<Vec<Entry>> {
    let root = &worktree.root;
    // Without the repository's own exclusions, a pack could hold what it means to keep out.
    if let Some(problem) = &worktree.problem {
        bail!("{problem}");
    }
    let excluded = globs(&worktree.excluded).context("cannot use the setting pack_exclude")?;
    let in_repo = worktree.repo.is_some();
    let store = worktree.private.canonicalize().ok();
    let now = SystemTime::now();
    let found = Mutex::new(Vec::new());
    let visit = |entry: DirEntry| {
        let path = worktree.relative(entry.path());
        let name = entry.file_name().to_str().unwrap_or_default();
        let is_left_out = FOREIGN.contains(&name) || excluded.is_match(&path);
        if entry.file_type().is_some_and(|kind| kind.is_dir()) {
            // Outside a repository, hidden folders are other programs' private state.
            let is_private = Some(entry.path()) == store.as_deref() || (!in_repo && name.starts_with('.'));
            let skip = entry.depth() > 0 && (is_left_out || is_private || path == ".claude/worktrees");
            return if skip { WalkState::Skip } else { WalkState::Continue };
        }
        if is_left_out {
            return WalkState::Continue;
        }
        let entry = entry.metadata().ok().and_then(|metadata| Entry::new(path, &metadata, now));
        let mut found = found.lock().expect("no walker panics");
        found.extend(entry);
        if found.len() > MAX_FILES { WalkState::Quit } else { WalkState::Continue }
    };
    let refused = Arc::new(OnceLock::new());
    let may_enter = {
        let refused = Arc::clone(&refused);
        move |folder: &Path| unreadable_ignore_file(folder).map(|path| refused.set(path)).is_none()
    };
    let listing = std::thread::scope(|scope| {
        let listing = scope.spawn(|| tracked::listing(worktree));
        if may_enter(root) {
            WalkBuilder::new(root)
                .hidden(false)
                .parents(false)
                .require_git(in_repo)
                .filter_entry(move |entry| {
                    !entry.file_type().is_some_and(|kind| kind.is_dir()) || may_enter(entry.path())
                })
                .build_parallel()
                .run(|| Box::new(|entry| entry.map_or(WalkState::Continue, visit)));
        }
        listing.join().unwrap_or_default()
    });
    if let Some(path) = refused.get() {
        bail!("{} is not a plain file of at most 2 MB, so ctx cannot tell what to ignore", path.display());
    }
    let mut found = found.into_inner().expect("no walker panics");
    for path in tracked::unwalked(root, &listing, &found) {
        let whole = root.join(path);
        let is_left_out = path.split('/').any(|name| FOREIGN.contains(&name)) || excluded.is_match(path);
        if !is_left_out && !store.as_ref().is_some_and(|store| whole.starts_with(store)) {
            found.extend(
                whole.symlink_metadata().ok().and_then(|about| Entry::new(path.to_owned(), &about, now)),
            );
        }
    }
    ensure!(
        found.len() <= MAX_FILES,
        "{} has more than {MAX_FILES} files; run ctx in a project, or leave folders out with pack_exclude",
        root.display()
    );
    Ok(found)
}

/// The walker would read a linked device or a pipe without end.
fn unreadable_ignore_file(folder: &Path) -> Option<PathBuf> {
    let is_unreadable = |path: &PathBuf| {
        path.metadata().is_ok_and(|found| !found.is_dir() && (!found.is_file() || found.len() > IGNORE_LIMIT))
    };
    [".gitignore", ".ignore"].into_iter().map(|name| folder.join(name)).find(is_unreadable)
}

/// Globs as in `.gitignore`: one with no slash matches at any depth, and a folder takes all that is in it.
pub fn globs(patterns: &[String]) -> Result<Globs> {
    let mut globs = Vec::new();
    for pattern in patterns {
        fast_glob::validate(pattern).with_context(|| format!("`{pattern}` is not a glob"))?;
        let trimmed = pattern.trim_end_matches('/');
        let anywhere = if trimmed.contains('/') { "" } else { "**/" };
        let trimmed = trimmed.trim_start_matches("./").trim_start_matches('/');
        // The matcher would take a leading `!` for a negation.
        let escape = if trimmed.starts_with('!') { "\\" } else { "" };
        globs.extend(["", "/**"].map(|below| format!("{anywhere}{escape}{trimmed}{below}")));
    }
    Ok(Globs(globs))
}

/// The glob that matches only this text.
pub fn literal_glob(text: &str) -> String {
    text.chars().flat_map(|c| "\\*?[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

#[derive(Clone)]
pub struct Globs(Vec<String>);

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_match(&self, path: impl AsRef<Path>) -> bool {
        self.0.iter().any(|glob| fast_glob::glob_match(glob, path.as_ref().as_os_str().as_encoded_bytes()))
    }
}
