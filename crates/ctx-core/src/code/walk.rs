//! Lists the files of a worktree that no ignore file or setting leaves out.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::Workspace;

pub const MAX_FILES: usize = 200_000;

/// Never the project's own code, whether or not an ignore file says so. Notes have their own index.
const FOREIGN: &[&str] =
    &[".git", ".hg", ".svn", ".jj", ".ctx", ".beads", ".venv", ".worktrees", "node_modules", "__pycache__"];

pub struct Entry {
    pub path: String,
    /// Changes when the file does. Zero if the file is so fresh that it could change again within the same clock tick.
    pub stamp: u64,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    pub is_link: bool,
}

pub fn entries(workspace: &Workspace) -> Result<Vec<Entry>> {
    let root = &workspace.root;
    let excluded = globs(&workspace.config.pack_exclude).context("cannot use the setting pack_exclude")?;
    let in_repo = workspace.repo.is_some();
    let store = workspace.env.store.canonicalize().ok();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let found = Mutex::new(Vec::new());
    let visit = |entry: DirEntry| {
        let path = workspace.relative(entry.path());
        let name = entry.file_name().to_str().unwrap_or_default();
        let is_left_out = FOREIGN.contains(&name) || excluded.is_match(&path);
        if entry.file_type().is_some_and(|kind| kind.is_dir()) {
            // Outside a repository, hidden folders are other programs' private state.
            let is_private = Some(entry.path()) == store.as_deref() || (!in_repo && name.starts_with('.'));
            let skip = entry.depth() > 0 && (is_left_out || is_private || path == ".claude/worktrees");
            return if skip { WalkState::Skip } else { WalkState::Continue };
        }
        let metadata =
            entry.metadata().ok().filter(|found| !is_left_out && (found.is_file() || found.is_symlink()));
        let Some(metadata) = metadata else { return WalkState::Continue };
        let mut found = found.lock().expect("no walker panics");
        found.push(Entry {
            path,
            stamp: stamp(&metadata, now),
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            is_link: metadata.is_symlink(),
        });
        if found.len() > MAX_FILES { WalkState::Quit } else { WalkState::Continue }
    };
    WalkBuilder::new(root)
        .hidden(false)
        .parents(false)
        .require_git(in_repo)
        .build_parallel()
        .run(|| Box::new(|entry| entry.map_or(WalkState::Continue, visit)));
    let found = found.into_inner().expect("no walker panics");
    ensure!(
        found.len() <= MAX_FILES,
        "{} has more than {MAX_FILES} files; run ctx in a project, or leave folders out with pack_exclude",
        root.display()
    );
    Ok(found)
}

fn stamp(metadata: &Metadata, now: Duration) -> u64 {
    let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
    if now.abs_diff(changed) < tick {
        return 0;
    }
    let modified = [metadata.mtime() as u64, metadata.mtime_nsec() as u64];
    let facts = [metadata.len(), metadata.ino(), modified[0], modified[1], changed.as_nanos() as u64];
    xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&facts))
}

/// Patterns as in an ignore file: one without a folder matches at any depth, and a folder's matches all that is in it.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let trimmed = pattern.trim_end_matches('/');
        let anywhere = if trimmed.contains('/') { "" } else { "**/" };
        let trimmed = trimmed.trim_start_matches("./").trim_start_matches('/');
        for below in ["", "/**"] {
            let glob =
                GlobBuilder::new(&format!("{anywhere}{trimmed}{below}")).literal_separator(true).build();
            set.add(glob.with_context(|| format!("`{pattern}` is not a glob"))?);
        }
    }
    Ok(set.build()?)
}
