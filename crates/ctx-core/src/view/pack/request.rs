//! What to pack.

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use ctx_code::index::Globs;
use ctx_code::index::{CodeIndex, FileId, Skip};
use ctx_text::named_enum;

use super::Packer;
use super::model::LeftOut;
use super::places::last_part;
use crate::Workspace;
use crate::base::files;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The task, in any words. With nothing at all to go on, the pack is of what changed lately.
    pub query: String,
    pub task: Option<Task>,
    pub budget: Size,
    /// A second limit, for a reader who is given only so much.
    pub most_bytes: Option<usize>,
    /// The text that has to fit the budget. JSON holds what the XML would.
    pub format: Format,
    /// `None` chooses by what else is given.
    pub method: Option<Method>,
    /// Packed first and cut last.
    pub files: Vec<Pin>,
    /// If any is given, only the files that match are ranked.
    pub globs: Vec<String>,
    /// Globs to leave out.
    pub exclude: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Task {
    Bead(String),
    Work(String),
}

named_enum!(#[derive(Default)] Format, "format" {
    #[default]
    Xml = "xml",
    Json = "json",
    Markdown = "markdown",
});

named_enum!(#[derive(Default)] Method, "method" {
    #[default]
    Codegraph = "codegraph",
    Heuristic = "heuristic",
    Manual = "manual",
});

/// A budget in tokens. It parses from a number, `quick`, `standard` or `deep`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub usize);

impl Size {
    pub const LEAST: Self = Self(30);
    pub const QUICK: Self = Self(2_000);
    pub const STANDARD: Self = Self(10_000);
    pub const DEEP: Self = Self(25_000);
}

impl Default for Size {
    fn default() -> Self {
        Self::STANDARD
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let size = match text.trim().to_lowercase().as_str() {
            "quick" => Self::QUICK,
            "standard" => Self::STANDARD,
            "deep" => Self::DEEP,
            number => {
                let (digits, unit) = number.strip_suffix('k').map_or((number, 1), |digits| (digits, 1000));
                let count = digits.replace([',', '_'], "").parse::<u32>().ok();
                Self(
                    count.with_context(|| {
                        format!("`{text}` is not a budget; give a number of tokens, quick, standard or deep")
                    })? as usize
                        * unit,
                )
            }
        };
        ensure!(
            size.0 >= Self::LEAST.0,
            "a budget of {} tokens holds nothing; give {} or more",
            size.0,
            Self::LEAST.0
        );
        Ok(size)
    }
}

/// A file or folder, written `PATH`, `PATH:LINE` or `PATH:FIRST-LAST`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    /// From the worktree's root.
    pub path: String,
    pub lines: Option<(u32, u32)>,
}

impl FromStr for Pin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_range =
            |range: &str| !range.is_empty() && range.chars().all(|c| c.is_ascii_digit() || c == '-');
        let Some((path, range)) = text.rsplit_once(':').filter(|(_, range)| is_range(range)) else {
            return Ok(Self { path: text.to_owned(), lines: None });
        };
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let lines =
            first.parse().ok().zip(last.parse().ok()).filter(|(first, last)| (1..=*last).contains(first));
        ensure!(lines.is_some(), "`{range}` is not a range of lines; count from 1, as in {path}:10-40");
        Ok(Self { path: path.to_owned(), lines })
    }
}

impl Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.path)?;
        self.lines.map_or(Ok(()), |(first, last)| write!(f, ":{first}-{last}"))
    }
}

impl Pin {
    /// For a path that a user typed: it starts from the working folder if it is found there.
    pub fn from_working_folder(self, workspace: &Workspace) -> Self {
        let near = workspace.env.cwd.join(&self.path);
        if near.symlink_metadata().is_ok() { Self { path: workspace.relative(&near), ..self } } else { self }
    }

    /// Adds the files that it stands for to `pins`, or to `refused` if the index leaves them out.
    pub(super) fn resolve(
        &self,
        packer: &Packer,
        except: &Globs,
        pins: &mut Vec<(FileId, Option<(u32, u32)>)>,
        refused: &mut Vec<LeftOut>,
    ) -> Result<()> {
        let index = &packer.index;
        let named = files::inside(index.root(), &self.path)?;
        if packer.denied.source(&named).or_else(|| packer.denied.source(&files::resolve(&named))).is_some() {
            refused.push(LeftOut::new(&self.path, "is kept from agents by their settings"));
            return Ok(());
        }
        let real = named.canonicalize();
        let real =
            real.with_context(|| format!("cannot find {} in {}", self.path, index.root().display()))?;
        let inner = real.strip_prefix(index.root())?;
        let path = inner.to_string_lossy();
        if real.is_dir() {
            ensure!(self.lines.is_none(), "{} is a folder, so it has no lines", self.path);
            let within = index.files().iter().filter(|file| Path::new(&file.path).starts_with(inner));
            pins.extend(within.filter(|file| !except.is_match(&file.path)).map(|file| (file.id, None)));
        } else if let Some(file) = index.find(&path) {
            let length = index.file(file).lines;
            if let Some((first, _)) = self.lines {
                ensure!(first <= length, "{path} has {length} lines, so there is no line {first}");
            }
            pins.push((file, self.lines.map(|(first, last)| (first, last.min(length)))));
        } else if let Some(skipped) = index.skipped().iter().find(|skipped| skipped.path == path) {
            refused.push(LeftOut::skipped(skipped));
        } else {
            bail!("{path} is left out by an ignore file or by the setting pack_exclude");
        }
        Ok(())
    }
}

/// The files that the index leaves out although the task names them or a glob matches them.
pub(super) fn skipped_but_wanted(
    index: &CodeIndex,
    text: &str,
    is_globbed: impl Fn(&str) -> bool,
) -> Vec<LeftOut> {
    let words: Vec<_> = text
        .split([' ', '\n', '`', '"', '\'', ',', ':', '(', ')'])
        .map(|word| last_part(word.trim_end_matches('.')))
        .filter(|word| word.contains('.'))
        .collect();
    let is_wanted =
        |path: &str, reason| words.contains(&last_part(path)) || (reason != Skip::Secret && is_globbed(path));
    index.skipped().iter().filter(|file| is_wanted(&file.path, file.reason)).map(LeftOut::skipped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_budgets_and_pins() {
        let sizes = ["Quick", "1,500", "8k"].map(|text| text.parse::<Size>().unwrap().0);
        assert_eq!(sizes, [2000, 1500, 8000]);
        assert!(["0", "-5", "lots", ""].iter().all(|text| text.parse::<Size>().is_err()));
        let pin = |text: &str| text.parse::<Pin>().map(|pin| (pin.path, pin.lines)).ok();
        assert_eq!(pin("a.rs:3-9"), Some(("a.rs".into(), Some((3, 9)))));
        assert_eq!(pin("a.rs:3"), Some(("a.rs".into(), Some((3, 3)))));
        assert_eq!(pin("c:/odd:name"), Some(("c:/odd:name".into(), None)));
        assert_eq!([pin("a.rs:9-3"), pin("a.rs:0-3"), pin("a.rs:3-")], [None, None, None]);
    }
}
