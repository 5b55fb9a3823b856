//! What a shell command is for, and which failures were later fixed.

use serde::{Deserialize, Serialize};

use crate::journal::is_failure_line;
use crate::shell::{self, Call};
use crate::{Time, text};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub at: Time,
    pub command: String,
    pub ok: Option<bool>,
    pub output: String,
}

/// A command that failed, and what came between that and its passing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub run: Run,
    pub attempts: u32,
    pub edited: Vec<String>,
    /// The command that then passed.
    pub fixed_by: Option<String>,
}

impl Failure {
    /// What made it pass, in a few words.
    pub fn fix(&self) -> Option<String> {
        let command = self.fixed_by.as_ref()?;
        let names: Vec<_> = self.edited.iter().map(|path| path.rsplit('/').next().unwrap_or(path)).collect();
        Some(match (*command == self.run.command || is_test(command), names.is_empty()) {
            (true, false) => format!("editing {}", names.join(", ")),
            _ if *command == self.run.command => "running it again".to_owned(),
            _ => format!("`{}`", text::summary(command, 100)),
        })
    }
}

impl Run {
    /// The line of output that best says how it ended.
    pub fn verdict(&self) -> &str {
        let failure = self.output.lines().find(|line| self.ok == Some(false) && is_failure_line(line));
        let tally = self.output.lines().rfind(|line| line.contains("pass") || line.contains("ok"));
        failure.or(tally.filter(|_| self.ok == Some(true))).or(self.output.lines().last()).unwrap_or_default()
    }

    /// The command without the plumbing that only trims its output.
    pub fn shown(&self, limit: usize) -> String {
        let trimmed = self.command.rsplit_once(" | ").filter(|(_, last)| {
            (last.starts_with("tail") || last.starts_with("head")) && !last.contains(['&', ';'])
        });
        text::summary(&trimmed.map_or(&*self.command, |(command, _)| command).replace(" 2>&1", ""), limit)
    }

    /// The subject of the commit that it made.
    pub fn commit(&self) -> Option<String> {
        let is_commit = self.ok != Some(false)
            && steps(&shell::calls(&self.command))
                .any(|words| words[0] == "git" && words.contains(&"commit"));
        // Git prints "[main 1a2b3c4] Subject"; its hooks may print other brackets.
        let reported = self.output.lines().find_map(|line| {
            let (head, subject) = line.strip_prefix('[')?.split_once("] ")?;
            head.rsplit_once(' ')?.1.chars().all(|c| c.is_ascii_hexdigit()).then_some(subject)
        });
        let given = || {
            let rest = self.command.split_once(" commit")?.1;
            let flag =
                rest.lines().next()?.split(' ').find(|word| word.starts_with('-') && word.ends_with('m'))?;
            let message = rest.split_once(flag)?.1.trim_start();
            let line = message.lines().nth(usize::from(message.starts_with("\"$(")))?;
            line.trim_start_matches(['"', '\'']).split('"').next()
        };
        is_commit.then(|| reported.or_else(given)).flatten().map(|subject| text::summary(subject, 100))
    }
}

/// The words of each step of a command line, from its program on.
fn steps(calls: &[Call]) -> impl Iterator<Item = Vec<&str>> {
    let steps = calls.iter().map(|call| {
        call.words.iter().map(String::as_str).skip_while(|word| *word == "sudo").collect::<Vec<_>>()
    });
    steps.filter(|words| !words.is_empty())
}

fn step_only_looks(words: &[&str]) -> bool {
    const PROGRAMS: &[&str] = &[
        "cd", "ls", "cat", "head", "tail", "grep", "rg", "wc", "pwd", "which", "echo", "printf", "nl",
        "tree", "file", "stat", "sort", "uniq", "cut", "awk", "jq", "diff", "true", "sleep", "test", "du",
        "tr",
    ];
    const GIT: &[&str] = &[
        "status",
        "log",
        "diff",
        "show",
        "blame",
        "rev-parse",
        "ls-files",
        "ls-tree",
        "grep",
        "cat-file",
        "merge-base",
    ];
    match words {
        ["git", "-C", _, verb, ..] | ["git", "--no-pager", verb, ..] | ["git", verb, ..] => {
            GIT.contains(verb)
        }
        ["sed", rest @ ..] => !rest.iter().any(|word| word.starts_with("-i")),
        ["find", rest @ ..] => !rest.iter().any(|word| ["-delete", "-exec"].contains(word)),
        ["gh", _, verb, ..] if ["view", "list", "diff", "status"].contains(verb) => true,
        _ => PROGRAMS.contains(&words[0].rsplit('/').next().unwrap_or_default()),
    }
}

/// Whether the command only reads. Those are most of an agent's commands, and say nothing about the work.
pub fn only_looks(command: &str) -> bool {
    let calls = shell::calls(command);
    !calls.iter().any(|call| call.writes) && steps(&calls).all(|words| step_only_looks(&words))
}

pub fn is_test(command: &str) -> bool {
    const RUNNERS: &[&str] = &[
        "pytest",
        "jest",
        "vitest",
        "rspec",
        "phpunit",
        "nextest",
        "ctest",
        "tox",
        "unittest",
        "mocha",
        "gotestsum",
        "bats",
    ];
    steps(&shell::calls(command))
        .filter(|words| {
            !step_only_looks(words) && !["git", "gh", "mkdir", "rm", "cp", "mv", "ctx"].contains(&words[0])
        })
        .any(|words| {
            let names = words
                .iter()
                .take_while(|word| !word.contains(' '))
                .take(4)
                .map(|word| word.rsplit('/').next().unwrap_or(word));
            !words.contains(&"install")
                && names.enumerate().any(|(index, name)| {
                    RUNNERS.contains(&name)
                        || name == "test"
                        || name.starts_with("test:")
                        || (index == 0 && name.contains("test"))
                })
        })
}

/// What two runs share if the later one retries the earlier: the program and its first words.
pub fn purpose(command: &str) -> String {
    let calls = shell::calls(command);
    let step = steps(&calls).filter(|words| !step_only_looks(words)).last().unwrap_or_default();
    let names = step.into_iter().filter(|word| !word.starts_with('-')).take_while(|word| !word.contains(' '));
    let names: Vec<_> = names.take(3).collect();
    names[..if names.get(1) == Some(&"run") { names.len() } else { names.len().min(2) }].join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_is_named_by_git_or_by_its_message_flag() {
        let subject = |command: &str, output: &str| {
            Run { at: Time::default(), command: command.into(), ok: Some(true), output: output.into() }
                .commit()
        };
        assert_eq!(subject("git commit", "[hook] Syncing\n[main 1a2b3c4] Trim input").unwrap(), "Trim input");
        assert_eq!(subject("git commit -qm \"Trim input\"", "").unwrap(), "Trim input");
        assert_eq!(subject("git commit -F - <<EOF\nTrim input\nEOF", ""), None);
    }

    #[test]
    fn tells_what_commands_are_for() {
        for command in ["cd app && git diff | head -5", "grep -E 'a|b' x 2>/dev/null", "sed -n 1,5p a 2>&1"] {
            assert!(only_looks(command), "{command}");
        }
        for command in ["echo x > a", "echo x>a", "cat <<EOF >a\nx\nEOF", "sed -i s/a/b/ x", "ls && rm a"] {
            assert!(!only_looks(command), "{command}");
        }
        for command in [
            "cd a && CI=1 npm run test:unit | tail",
            "python -m pytest -q",
            "go test ./...",
            "./run_tests.sh",
        ] {
            assert!(is_test(command), "{command}");
        }
        for command in ["git commit -m 'go test'", "pip install pytest", "grep test a", "mkdir test"] {
            assert!(!is_test(command), "{command}");
        }
        assert_eq!(purpose("cd a && cargo test --lib 2>&1 | tail"), purpose("cargo test login"));
    }
}
