//! Guards: patterns for a command or an edit that the user wants to be asked about. They are data, never shell.

use std::fmt::Display;

use anyhow::{Context, Result, ensure};
use ctx_text::markdown::code_spans;
use serde::{Deserialize, Serialize};

use super::is_among;
use super::shell::{self, Call, is_flag};
use super::stance::Part;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    /// A program and words that must all be among its arguments: `git push --force`.
    Command(String),
    /// A file, a folder or a glob, from the project's root; a bare name matches in any folder.
    Path(String),
}

const PROGRAMS: &str = "git gh npm npx pnpm yarn bun pip pip3 python python3 uv poetry conda cargo rustup go gofmt docker \
    docker-compose kubectl helm terraform rm cp mv chmod chown kill pkill killall sudo curl wget rsync ssh sed brew apt apt-get \
    mise make mvn gradle bundle rails rake dotnet pytest jest psql mysql prisma alembic node deno tsc eslint";
/// Programs whose names are also everyday words, and so count only as code.
const ALSO_WORDS: &str = "go make kill bundle node rails poetry python python3 docker git helm prisma";
const VERBS: &str = "install i ci add push pull reset rebase stash commit checkout clean merge publish update upgrade apply \
    destroy delete prune test build run migrate audit";
const EDITING: &str =
    "edit editing edited touch touching modify modifying change changing patching hand-editing hand-edit";

impl Guard {
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Command(pattern) => ensure!(
                shell::calls(pattern).len() == 1,
                "a guard's command is one program with its words, such as `git push --force`"
            ),
            Self::Path(glob) => {
                ensure!(glob.contains(char::is_alphanumeric), "a guard's path must name a file or a folder");
                globset::Glob::new(glob).with_context(|| format!("`{glob}` is not a glob"))?;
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
        let literal = glob.split(['*', '?', '[', '{']).next().unwrap_or_default();
        if literal == glob {
            return format!("/{path}/").contains(&format!("/{glob}/"));
        }
        // Compiling a glob costs more than the rest of the hook, so its plain ends are tried first.
        let end = glob.rsplit(['*', '?', ']', '}']).next().unwrap_or_default();
        path.starts_with(literal)
            && path.ends_with(end)
            && globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(path))
    }

    /// The command or the edit that a shunned part names.
    pub(super) fn named_in(part: &Part) -> Option<Self> {
        let is_edit = part.text.split(' ').any(|word| is_among(&word.to_lowercase(), EDITING));
        match paths_in(&part.text).next().filter(|_| is_edit) {
            Some(path) => Some(Self::Path(path.to_owned())),
            None => command_in(&part.text).map(Self::Command),
        }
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
    // The subcommand comes first, unless a flag, perhaps with its value, stands before it.
    let leads = |verb: &String| {
        let before = arguments.iter().position(|word| word == verb).unwrap_or(0);
        (0..before).all(|at| is_flag(&arguments[at]) || (at > 0 && is_flag(&arguments[at - 1])))
    };
    words[0].rsplit('/').next() == Some(pattern.program())
        && pattern.words[1..].iter().all(has)
        && pattern.words.get(1).filter(|verb| is_among(verb, VERBS)).is_none_or(leads)
}

/// Whether a span of code is a command line.
pub(super) fn is_command(span: &str) -> bool {
    let mut words = span.split_whitespace();
    let program = words.next().unwrap_or_default();
    let is_name = program.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_./".contains(c));
    is_among(program, PROGRAMS)
        || (is_name && program.starts_with("./"))
        || (is_name && !span.contains(['(', '{', '=']) && words.clone().any(is_flag))
        || (is_name
            && !is_among(program, "import let var const use")
            && words.next().is_some_and(|verb| is_among(verb, VERBS)))
}

/// The first command in prose, in code marks or not.
fn command_in(text: &str) -> Option<String> {
    if let Some(span) = code_spans(text).find(|span| is_command(span)) {
        let call = shell::calls(span).into_iter().next()?;
        let is_fixed = |word: &&String| !word.contains(['<', ' ', '…', '$']) && *word != "...";
        return Some(call.words.iter().take_while(is_fixed).cloned().collect::<Vec<_>>().join(" "));
    }
    let words: Vec<_> = text.split(' ').map(|word| word.trim_matches([',', '.', '"', '\''])).collect();
    let start = words.iter().position(|word| is_among(word, PROGRAMS))?;
    let more = words[start + 1..]
        .iter()
        .enumerate()
        .take_while(|(at, word)| is_flag(word) || (*at == 0 && is_among(word, VERBS)));
    let count = more.count();
    (count > 0 || !is_among(words[start], ALSO_WORDS)).then(|| words[start..=start + count].join(" "))
}

/// The words of a text that look like a file or a folder of the project.
pub(super) fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    const EXTENSIONS: &str = "rs py js jsx ts tsx mjs go java kt rb php c h cpp cs swift sql sh json yaml yml toml lock md \
        html css scss vue svelte proto xml env mod sum tf ini cfg prisma plist";
    let words = text
        .split(|c: char| c.is_whitespace() || "`'\"(),:;".contains(c))
        .map(|word| word.trim_end_matches(['.', '!']));
    words.filter(|word| {
        let is_file = word.rsplit_once('.').is_some_and(|(_, extension)| is_among(extension, EXTENSIONS));
        (is_file || word.ends_with('/'))
            && !word.starts_with(['/', '~', '$', '-'])
            && !word.contains("..")
            && !is_among(&word.to_lowercase(), "node.js next.js vue.js")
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
        assert!(stops("gen/", "gen/api/a.go") && !stops("gen/", "general/a.go"));
        assert!(stops("src/**/*.pb.go", "src/a/b.pb.go") && !stops("src/**/*.pb.go", "src/a/b.go"));
    }
}
