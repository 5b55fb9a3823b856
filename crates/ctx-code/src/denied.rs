//! Files that a reader may not be shown, by patterns as in an ignore file.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone, Debug, Default)]
pub struct Denied(Vec<Patterns>);

#[derive(Clone, Debug)]
struct Patterns {
    /// The file that states them.
    source: PathBuf,
    base: PathBuf,
    matcher: Gitignore,
}

impl Denied {
    /// The patterns start at `base`, which is canonical. As in Claude Code, letter case does not count.
    pub fn add<'a>(&mut self, source: &Path, base: &Path, lines: impl IntoIterator<Item = &'a str>) {
        let mut builder = GitignoreBuilder::new(".");
        let _ = builder.case_insensitive(true);
        for line in lines {
            // The agents pass over a line that is no pattern too.
            let _ = builder.add_line(None, line);
        }
        if let Some(matcher) = builder.build().ok().filter(|matcher| !matcher.is_empty()) {
            self.0.push(Patterns { source: source.to_owned(), base: base.to_owned(), matcher });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The files of settings that deny anything.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|patterns| patterns.source.as_path())
    }

    /// The file of settings that denies this absolute path, or a folder that it is in.
    pub fn source(&self, path: &Path) -> Option<&Path> {
        path.ancestors().enumerate().find_map(|(up, path)| self.naming(path, up > 0))
    }

    /// Keeps the files that are not denied. `path` gives a file's path from `root`.
    pub(crate) fn retain<T>(&self, root: &Path, files: &mut Vec<T>, path: impl Fn(&T) -> &str) {
        if self.is_empty() {
            return;
        }
        let mut folders = rustc_hash::FxHashMap::default();
        files.retain(|file| {
            let path = root.join(path(file));
            let folder = path.parent().unwrap_or(root);
            let is_open = || folder.ancestors().all(|folder| self.naming(folder, true).is_none());
            *folders.entry(folder.to_owned()).or_insert_with(is_open) && self.naming(&path, false).is_none()
        });
    }

    fn naming(&self, path: &Path, is_folder: bool) -> Option<&Path> {
        let names = |patterns: &&Patterns| {
            path.strip_prefix(&patterns.base)
                .is_ok_and(|inner| inner != "" && patterns.matcher.matched(inner, is_folder).is_ignore())
        };
        self.0.iter().find(names).map(|patterns| patterns.source.as_path())
    }
}
