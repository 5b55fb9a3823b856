//! What a shell command is for.

use crate::shell::{self, Call};

/// The words of each step of a command line, from its program on.
pub fn steps(calls: &[Call]) -> impl Iterator<Item = Vec<&str>> {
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
