//! Guards: patterns for a command or an edit that the user wants to be asked about. They are data, never shell.

use std::fmt::Display;

use anyhow::{Context, Result, ensure};
use ctx_text::markdown::code_spans;
use ctx_text::shell::{self, Call, is_flag};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    /// A program and words that must all be among its arguments: `git push --force`.
    Command(String),
    /// A file, a folder or a glob, from the project's root; a bare name matches in any folder.
    Path(String),
}

impl Guard {
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Command(pattern) => ensure!(
                shell::calls(pattern).len() == 1,
                "a guard's command is one program with its words, such as `git push --force`"
            ),
            Self::Path(glob) => {
                ensure!(glob.contains(char::is_alphanumeric), "a guard's path must name a file or a folder");
                fast_glob::validate(glob).with_context(|| format!("`{glob}` is not a glob"))?;
            }
        }
        Ok(())
    }

    pub(super) fn stops_command(&self, calls: &[Call]) -> bool {
        let Self::Command(pattern) = self else { return false };
        let Some(pattern) = shell::calls(pattern).pop() else { return false };
        calls.iter().any(|call| {
            let starts = 0..if call.program() == "sudo" { call.words.len().min(4) } else { 1 };
            pattern.settings.iter().all(|setting| call.settings.contains(setting))
                && starts.into_iter().any(|start| runs(&pattern, &call.words[start..]))
        })
    }

    /// `path` starts at the project's root.
    pub(super) fn stops_edit(&self, path: &str) -> bool {
        let Self::Path(glob) = self else { return false };
        let glob = glob.trim_start_matches("./").trim_end_matches('/');
        if !glob.contains(['*', '?', '[', '{']) {
            return format!("/{path}/").contains(&format!("/{glob}/"));
        }
        // In a guard a star also matches a slash.
        let flat = |text: &str| text.replace('/', "\0");
        fast_glob::glob_match(flat(&glob.replace("**/", "{,*/}")), flat(path))
    }

    /// The command or the file that some words name.
    pub(super) fn named_in(words: &str) -> Option<Self> {
        Self::command_in(words).or_else(|| paths_in(words).next().map(|path| Self::Path(path.to_owned())))
    }

    /// The first command between backticks, up to its first placeholder.
    pub(super) fn command_in(words: &str) -> Option<Self> {
        let call = shell::calls(code_spans(words).find(|span| is_command(span))?).into_iter().next()?;
        let is_fixed = |word: &&String| !word.contains(['<', ' ', '…', '$']) && *word != "...";
        Some(Self::Command(call.words.iter().take_while(is_fixed).cloned().collect::<Vec<_>>().join(" ")))
    }

    /// Whether it names more than a whole program.
    pub(super) fn is_narrow(&self) -> bool {
        !matches!(self, Self::Command(pattern) if !pattern.contains(' '))
    }
}

impl Display for Guard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Command(pattern) => write!(f, "running `{pattern}`"),
            Self::Path(glob) => write!(f, "editing `{glob}`"),
        }
    }
}

/// Whether the words are a run of the pattern's program with its subcommand and all its other words.
fn runs(pattern: &Call, words: &[String]) -> bool {
    let arguments = &words[1..];
    let letters = |word: &str| {
        word.strip_prefix('-').filter(|rest| !rest.starts_with('-') && rest.len() <= 4).map(str::to_owned)
    };
    let has = |wanted: &String| {
        let is_short_form = |word: &str| {
            matches!((wanted.as_str(), word), ("--force", "-f") | ("-f", "--force") | ("install", "i"))
        };
        let given: String = arguments.iter().filter_map(|word| letters(word)).collect();
        arguments
            .iter()
            .any(|word| word == wanted || word.split('=').next() == Some(wanted) || is_short_form(word))
            || letters(wanted)
                .is_some_and(|wanted| !wanted.is_empty() && wanted.chars().all(|c| given.contains(c)))
    };
    // `git stash push` is no push: git's subcommand comes first, apart from flags and their values.
    let leads = |verb: &String| {
        let before = arguments.iter().position(|word| word == verb).unwrap_or(0);
        (0..before).all(|at| is_flag(&arguments[at]) || (at > 0 && is_flag(&arguments[at - 1])))
    };
    words[0].rsplit('/').next() == Some(pattern.program())
        && pattern.words[1..].iter().all(has)
        && pattern.words.get(1).filter(|verb| pattern.program() == "git" && !is_flag(verb)).is_none_or(leads)
}

/// Whether a span of code has the shape of a program with arguments.
pub(super) fn is_command(span: &str) -> bool {
    let Some((program, rest)) = span.trim().split_once(' ') else { return false };
    let is_name = program.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_./".contains(c));
    is_name && !is_flag(program) && !span.contains(['(', '{']) && !rest.starts_with('=')
}

/// The words of a text that have the shape of a file or a folder of the project.
pub(super) fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text
        .split(|c: char| c.is_whitespace() || "`'\"(),:;".contains(c))
        .map(|word| word.trim_end_matches(['.', '!']));
    words.filter(|word| {
        let is_file = word.rsplit_once('.').is_some_and(|(stem, extension)| {
            stem.len() > 1
                && (1..=6).contains(&extension.len())
                && extension.bytes().all(|c| c.is_ascii_lowercase())
        });
        (is_file || word.ends_with('/')) && !word.starts_with(['/', '~', '$', '-']) && !word.contains("..")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_guard_stops_that_command_however_it_is_written() {
        let stops =
            |pattern: &str, line| Guard::Command(pattern.to_owned()).stops_command(&shell::calls(line));
        for line in [
            "git push --force",
            "cd a && git -C b push origin main -f",
            "sudo /usr/bin/git push --force 2>&1",
        ] {
            assert!(stops("git push --force", line), "{line}");
        }
        for line in
            ["git push", "git push --force-with-lease", "echo git push --force", "git stash push --force"]
        {
            assert!(!stops("git push --force", line), "{line}");
        }
        assert!(stops("rm -rf", "rm -f -r build") && !stops("rm -rf", "rm -f a"));
        assert!(stops("npm install", "npm i left-pad") && !stops("npm", "pnpm install"));
    }

    #[test]
    fn a_path_guard_takes_files_folders_and_globs() {
        let stops = |glob: &str, path| Guard::Path(glob.to_owned()).stops_edit(path);
        assert!(stops("schema.sql", "db/schema.sql") && !stops("schema.sql", "db/old_schema.sql"));
        assert!(stops("*.sql", "db/a.sql") && stops("src/**/*.go", "src/a.go") && stops("gen/**", "gen/a/b"));
        assert!(stops("gen/", "gen/api/a.go") && !stops("gen/", "general/a.go"));
        assert!(stops("src/**/*.pb.go", "src/a/b.pb.go") && !stops("src/**/*.pb.go", "src/a/b.go"));
    }
}
