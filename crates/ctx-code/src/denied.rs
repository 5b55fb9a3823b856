//! Files that a reader may not be shown, by patterns as in an ignore file.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Denied(Vec<Patterns>);

#[derive(Clone, Debug)]
struct Patterns {
    /// The file that states them.
    source: PathBuf,
    base: PathBuf,
    lines: Vec<Line>,
}

/// The `ignore` crate compiles a regex, whose code and tables would be a quarter of every hook.
#[derive(Clone, Debug)]
struct Line {
    /// In lower case.
    glob: String,
    is_exception: bool,
    needs_folder: bool,
    /// Whether it starts at the base. If not, it is for a name in any folder.
    is_anchored: bool,
}

impl Line {
    fn parse(line: &str) -> Option<Self> {
        let kept = line.trim_end_matches(' ').len();
        let line = &line[..line.len().min(kept + usize::from(line[..kept].ends_with('\\')))];
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let path = pattern.strip_suffix('/').unwrap_or(pattern);
        let mut glob = path.strip_prefix('/').unwrap_or(path).to_ascii_lowercase();
        if glob.is_empty() || line.starts_with('#') {
            return None;
        }
        if fast_glob::validate(&glob).is_err() {
            glob = glob.replace('[', "\\[").replace('{', "\\{");
        }
        if glob.starts_with('!') {
            glob.insert(0, '\\');
        }
        Some(Self {
            glob,
            is_exception: pattern != line,
            needs_folder: path != pattern,
            is_anchored: path.contains('/'),
        })
    }
}

impl Patterns {
    /// The last line that matches decides.
    fn deny(&self, inner: &Path, is_folder: bool) -> bool {
        let path = inner.as_os_str().as_encoded_bytes().to_ascii_lowercase();
        let name = &path[memchr::memrchr(b'/', &path).map_or(0, |slash| slash + 1)..];
        let matches = |line: &&Line| {
            (is_folder || !line.needs_folder)
                && fast_glob::glob_match(&line.glob, if line.is_anchored { &path } else { name })
        };
        self.lines.iter().rfind(matches).is_some_and(|line| !line.is_exception)
    }
}

impl Denied {
    /// The patterns start at `base`, which is canonical. As in Claude Code, letter case does not count.
    pub fn add<'a>(&mut self, source: &Path, base: &Path, lines: impl IntoIterator<Item = &'a str>) {
        let lines: Vec<_> = lines.into_iter().filter_map(Line::parse).collect();
        if !lines.is_empty() {
            self.0.push(Patterns { source: source.to_owned(), base: base.to_owned(), lines });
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
                .is_ok_and(|inner| inner != "" && patterns.deny(inner, is_folder))
        };
        self.0.iter().find(names).map(|patterns| patterns.source.as_path())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_deny_what_an_ignore_file_would() {
        let mut random = fastrand::Rng::with_seed(5);
        let names = ["a", "B", "ab.env", ".env", "é", "a b", "!a", "[x"];
        let globs =
            ["*", "**", "*.env", ".e*", "a?.*", "[a-b]", "[!a]", "*.{env,key}", "{a,b}", "\\!a", "a*b*"];
        for _ in 0..3_000 {
            let mut joined = |from: &[&str]| {
                Vec::from_iter((0..random.usize(1..4)).map(|_| from[random.usize(..from.len())])).join("/")
            };
            let (lines, paths) =
                ([(); 2].map(|()| joined(&[&names[..6], &globs].concat())), [(); 8].map(|()| joined(&names)));
            let lines = lines.map(|line| {
                format!(
                    "{}{line}{}",
                    ["", "", "/", "!"][random.usize(..4)],
                    ["", "", "/", " "][random.usize(..4)]
                )
            });
            let (mut denied, mut judge) = (Denied::default(), ignore::gitignore::GitignoreBuilder::new("."));
            denied.add(Path::new("settings"), Path::new("/r"), lines.iter().map(String::as_str));
            judge.case_insensitive(true).unwrap();
            lines.iter().for_each(|line| _ = judge.add_line(None, line).unwrap());
            let judge = judge.build().unwrap();
            for path in paths.iter().map(Path::new) {
                let mut around = path.ancestors().enumerate().filter(|(_, path)| *path != "");
                let expected = around.any(|(up, path)| judge.matched(path, up > 0).is_ignore());
                assert_eq!(
                    denied.source(&Path::new("/r").join(path)).is_some(),
                    expected,
                    "{lines:?} {path:?}"
                );
            }
        }
    }

    #[test]
    fn a_bracket_that_is_never_closed_stands_for_itself() {
        let mut denied = Denied::default();
        denied.add(Path::new("settings"), Path::new("/r"), ["[x"]);
        assert!(denied.source(Path::new("/r/a/[x")).is_some() && denied.source(Path::new("/r/x")).is_none());
    }
}
