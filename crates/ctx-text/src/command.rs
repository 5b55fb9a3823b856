//! What a shell command is for.

use std::path::PathBuf;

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
        "file", "stat", "cut", "jq", "diff", "true", "sleep", "test", "du", "tr",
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
    let has = |marks: &[&str]| words[1..].iter().any(|word| marks.iter().any(|mark| word.contains(mark)));
    let has_flag = |letters: &[char], long: &str| {
        words[1..].iter().any(|word| match word.strip_prefix("--") {
            Some(name) => name.starts_with(long),
            None => word.starts_with('-') && word.contains(letters),
        })
    };
    let program = words[0].rsplit('/').next().unwrap_or_default();
    match words {
        // A substitution in quotes may run anything.
        _ if has(&["$(", "`"]) => false,
        ["git", "-C", _, verb, ..] | ["git", "--no-pager", verb, ..] | ["git", verb, ..] => {
            GIT.contains(verb) && !has(&["--output"])
        }
        _ if program == "sed" => !has_flag(&['i', 'I', 'f'], "i") && !has(&["w ", "W ", "--file"]),
        _ if program == "find" => !has(&["-delete", "-exec", "-ok", "-fprint", "-fls"]),
        _ if program == "awk" => !has_flag(&['i', 'f'], "i") && !has(&[">", "|", "system"]),
        _ if program == "sort" || program == "tree" => !has_flag(&['o'], "o"),
        // Its second file is its output.
        _ if program == "uniq" => words[1..].iter().filter(|word| !shell::is_flag(word)).count() < 2,
        ["gh", _, verb, ..] if ["view", "list", "diff", "status"].contains(verb) => true,
        _ => PROGRAMS.contains(&program),
    }
}

/// Whether the command only reads. Those are most of an agent's commands, and say nothing about the work.
pub fn only_looks(command: &str) -> bool {
    let calls = shell::calls(command);
    calls.iter().all(|call| call.outputs.is_empty()) && steps(&calls).all(|words| step_only_looks(&words))
}

/// Whether a step may print a file as it is. One that reads a pipe only filters the step before it.
pub fn shows_files(command: &str) -> bool {
    const SHOW_NONE: &[&str] = &["cd", "ls", "pwd", "which", "echo", "printf", "true", "sleep", "test", "wc"];
    let mut calls = shell::calls(command);
    calls.retain(|call| !call.is_piped && call.outputs.is_empty());
    steps(&calls).any(|words| step_only_looks(&words) && !SHOW_NONE.contains(&words[0]))
}

/// The files that a command says it changes, from the folder in which it starts. What a program does unasked is unknown.
pub fn changed_paths(command: &str) -> Vec<PathBuf> {
    let (mut folder, mut paths) = (PathBuf::new(), Vec::new());
    for call in shell::calls(command) {
        paths.extend(call.outputs.iter().map(|path| folder.join(path)));
        let Some(words) = steps(std::slice::from_ref(&call)).next() else { continue };
        let operands: Vec<_> = words[1..].iter().filter(|word| !shell::is_flag(word)).collect();
        let is_in_place = words.iter().any(|word| {
            word.starts_with("--in-place")
                || (!word.starts_with("--") && word.starts_with('-') && word.contains('i'))
        });
        let changed = match (words[0].rsplit('/').next().unwrap_or_default(), &operands[..]) {
            ("cd", [to]) => {
                folder.push(to);
                continue;
            }
            ("rm" | "mv" | "tee" | "touch" | "truncate" | "unlink", all) => all,
            ("cp" | "ln" | "install" | "rsync", [_, .., last]) => std::slice::from_ref(last),
            ("sed" | "perl", [_script, files @ ..]) if is_in_place => files,
            ("git", [verb, files @ ..]) if ["rm", "mv", "restore"].contains(verb) => files,
            _ => &[],
        };
        paths.extend(changed.iter().map(|path| folder.join(path)));
    }
    paths
}

pub fn is_test(command: &str) -> bool {
    shell::calls(command).iter().any(runs_tests)
}

pub(crate) fn runs_tests(call: &Call) -> bool {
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
    const FILE_TOOLS: &[&str] =
        &["git", "gh", "mkdir", "rm", "cp", "mv", "ctx", "sed", "awk", "find", "sort", "tree", "uniq", "tee"];
    steps(std::slice::from_ref(call))
        .filter(|words| !step_only_looks(&words[..1]) && !FILE_TOOLS.contains(&words[0]))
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
        let unsure = [
            "sed -Ei s/a/b/ x",
            "sed --in-place s/a/b/ x",
            "sed -n 'w out' x",
            "sort -uo x x",
            "sort --output=x x",
            "uniq a b",
            "awk '{print > \"b\"}' a",
            "find . -execdir rm {} +",
            "git diff --output=x",
            "ls &>x",
            "(ls) >x",
            "ls >|x",
            "echo \"$(rm x)\"",
        ];
        for command in unsure {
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
