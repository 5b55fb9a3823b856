//! How a test run ended. It passed only on the runner's own exit status or its own words.

use crate::command::runs_tests;
use crate::shell::{self, Call, Join};

/// A verdict stands at the start of its line, well within what a journal keeps of one.
const LINE_BYTES: usize = 200;

/// What a line says of a run, the gravest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Said {
    Passed,
    /// An error, which tests that pass may print too.
    Broke,
    Failed,
}

/// How a test run ended, from its line, its exit status and its output. `None` where nothing shows it.
pub fn test_result(command: &str, ok: Option<bool>, output: &str) -> Option<bool> {
    judge(command, ok, output).0
}

/// The line of output on which the result rests. With that line alone, the result is the same.
pub fn test_evidence<'a>(command: &str, ok: Option<bool>, output: &'a str) -> Option<&'a str> {
    judge(command, ok, output).1
}

fn judge<'a>(command: &str, ok: Option<bool>, output: &'a str) -> (Option<bool>, Option<&'a str>) {
    let calls = shell::calls(command);
    let mut runners: Vec<_> = (0..calls.len()).filter(|index| runs_tests(&calls[*index])).collect();
    if runners.is_empty() {
        runners.extend(calls.len().checked_sub(1));
    }
    let lines = output.lines().map(str::trim).map(|line| &line[..line.floor_char_boundary(LINE_BYTES)]);
    // What the command itself spells out is an echo, and no runner's word.
    let said = lines
        .clone()
        .filter_map(|line| Some((says(line)?, line)))
        .filter(|(said, line)| *said != Said::Passed || !command.contains(line));
    let (said, line) = said.max_by_key(|(said, _)| *said).unzip();
    let has_word = |wanted: &str| command.split([' ', '\n', ';', '(']).any(|word| word == wanted);
    let is_own = |runner: &usize| decides_status(&calls, *runner, has_word("pipefail")) && !has_word("!");
    let is_last = runners
        .last()
        .is_some_and(|runner| is_own(runner) && calls[runner + 1..].iter().all(|call| call.is_piped));
    let echoed = match runners[..] {
        [only] => echoed_status(&calls[only..], lines),
        _ => None,
    };
    match (ok, said, echoed) {
        (_, Some(Said::Failed), _) => (Some(false), line),
        (Some(true), ..) if runners.iter().all(is_own) => {
            (Some(true), line.filter(|_| said == Some(Said::Passed)))
        }
        (.., Some((passed, line))) => (Some(passed), Some(line)),
        (_, Some(Said::Broke), _) => (Some(false), line),
        (Some(false), ..) if is_last => (Some(false), None),
        // A run that was cut short may have printed the verdict on its first part.
        (Some(true), Some(Said::Passed), _)
            if runners.len() == 1 && shows_its_end(&calls[runners[0]..]) && !has_word("timeout") =>
        {
            (Some(true), line)
        }
        _ => (None, None),
    }
}

/// Whether the line can succeed only if this call did.
fn decides_status(calls: &[Call], index: usize, pipefail: bool) -> bool {
    let may_be_skipped = calls[..index]
        .iter()
        .rev()
        .take_while(|call| call.join != Join::Then)
        .any(|call| call.join == Join::Or);
    let is_inside = index > 0 && calls[index - 1].join == Join::Into;
    let passes_on = |(at, call): (usize, &Call)| match call.join {
        Join::And => true,
        Join::Pipe => pipefail || at > index,
        Join::Then => at + 1 == calls.len(),
        _ => false,
    };
    !may_be_skipped && !is_inside && calls.iter().enumerate().skip(index).all(passes_on)
}

/// The status of the first call, if the next one prints `$?`.
fn echoed_status<'a>(
    calls: &[Call],
    lines: impl DoubleEndedIterator<Item = &'a str>,
) -> Option<(bool, &'a str)> {
    let [runner, echo, ..] = calls else { return None };
    if runner.join != Join::Then || echo.program() != "echo" {
        return None;
    }
    let form = echo.words[1..].join(" ");
    let (before, after) = form.trim().split_once("$?")?;
    // A bare number is known for the status only as the last line.
    let is_last = calls.len() == 2;
    let reach = if before.is_empty() && after.is_empty() { usize::from(is_last) } else { usize::MAX };
    let status = |line: &'a str| {
        Some((line.strip_prefix(before)?.strip_suffix(after)?.parse::<u8>().ok()? == 0, line))
    };
    lines.rev().filter(|line| !line.is_empty()).take(reach).find_map(status)
}

/// Whether a failure at the end of the first call's output would have been seen.
fn shows_its_end(calls: &[Call]) -> bool {
    let keeps_failures = |call: &Call| match call.program() {
        "grep" | "egrep" | "rg" => {
            let names_failures = call.words.iter().any(|word| word.to_lowercase().contains("fail"));
            names_failures != call.flags().any(|flag| flag.contains('v'))
        }
        "head" | "sed" | "awk" => false,
        _ => true,
    };
    calls.iter().all(|call| call.join != Join::Background && keeps_failures(call))
}

/// Reads the forms in which runners sum up: a tally, or a verdict at the start of a line.
fn says(line: &str) -> Option<Said> {
    let starts = |marks: &[&str]| marks.iter().any(|mark| line.starts_with(mark));
    let failures = tally(line, &["failed", "failing", "fail", "failure", "failures"]);
    let errors = tally(line, &["error", "errors"]);
    let has_passes = tally(line, &["passed", "passing", "pass"]).is_some_and(|count| count > 0);
    let has_tests =
        tally(line, &["example", "examples", "test", "tests", "run", "runs"]).is_some_and(|count| count > 0);
    if failures.is_some_and(|count| count > 0)
        || starts(&[
            "FAIL",
            "--- FAIL",
            "test result: FAILED",
            "error: could not compile",
            "error: test failed",
            "not ok ",
        ])
    {
        Some(Said::Failed)
    } else if errors.is_some_and(|count| count > 0)
        || starts(&["error:", "ERROR:", "panic:", "npm ERR!", "npm error", "make: ***", "BUILD FAILED"])
        || line.contains("command not found")
        || line.ends_with(": not found")
    {
        Some(Said::Broke)
    } else {
        let passed = has_passes
            || (has_tests && failures == Some(0))
            || line == "OK"
            || starts(&["test result: ok.", "OK (", "ok  \t", "100% tests passed"])
            || line.strip_prefix("ok ").is_some_and(|rest| rest.ends_with("(cached)") || is_timed(rest));
        passed.then_some(Said::Passed)
    }
}

/// Go ends a package's line with its seconds.
fn is_timed(line: &str) -> bool {
    line.split_whitespace()
        .nth(1)
        .and_then(|time| time.strip_suffix('s'))
        .is_some_and(|time| time.parse::<f32>().is_ok())
}

/// The highest count that the line gives for one of these words: `2 failed,` or `Failures: 2` or `# fail 2`.
fn tally(line: &str, names: &[&str]) -> Option<u32> {
    if !line.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let is_name = |word: &str| names.iter().any(|name| word.eq_ignore_ascii_case(name));
    let count = |clause: &str| {
        let words: Vec<_> = clause
            .split([' ', '\t', ':', '='])
            .map(|word| word.trim_end_matches('.'))
            .filter(|word| word.contains(|c: char| c.is_ascii_alphanumeric()))
            .collect();
        // A tally ends its clause, or goes on only with when it was.
        let end = words.iter().position(|word| ["in", "during"].contains(word)).unwrap_or(words.len());
        match words[..end] {
            [.., count, "test" | "tests", name] | [.., count, name]
                if is_name(name) && count.parse::<u32>().is_ok() =>
            {
                count.parse().ok()
            }
            [name, count] | ["Tests", name, count] if is_name(name) => count.parse().ok(),
            _ => None,
        }
    };
    line.split([',', ';', '|', '(', ')']).filter_map(count).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSED: Option<bool> = Some(true);
    const FAILED: Option<bool> = Some(false);

    #[test]
    fn the_status_counts_only_if_it_is_the_runners() {
        for own in [
            "pytest",
            "cd a && pytest -q >log 2>&1",
            "pytest &>log",
            "pytest && git diff | tail",
            "(cd a && pytest)\n",
            "set -o pipefail; pytest | tail",
            "ls | tail; timeout 9 pytest",
            "bash -c 'pytest'",
        ] {
            assert_eq!(test_result(own, PASSED, ""), PASSED, "{own}");
        }
        for hidden in [
            "pytest | tail",
            "pytest |& tail",
            "pytest || true",
            "pytest; echo OK",
            "pytest\necho OK",
            "pytest &",
            "! pytest",
            "(pytest && ls) | cat",
            "sh -c 'pytest && ls' | cat",
            "echo $(pytest)",
            "ls || pytest",
            "pytest && ls; ls",
            "if pytest; then ls; fi",
            "pytest | tail; npm test",
        ] {
            assert_eq!(
                test_result(hidden, PASSED, if hidden.ends_with("OK") { "OK" } else { "" }),
                None,
                "{hidden}"
            );
        }
        assert_eq!(test_result("cd a && pytest", FAILED, ""), FAILED);
        assert_eq!(test_result("pytest | grep FAILED", FAILED, ""), None);
        assert_eq!(test_result("pytest && ruff check", FAILED, "3 passed"), None);
    }

    #[test]
    fn a_hidden_status_leaves_the_runners_words() {
        let result = |output| test_result("make test | tail", PASSED, output);
        for output in [
            "=== 3 passed, 1 warning in 0.1s ===",
            "4 examples, 0 failures",
            "Tests  4 passed (4)",
            " 9 pass\n 0 fail",
            "ok  \tapp/db\t0.2s",
            "ok app/db 0.2s",
            "test result: ok. 0 passed; 0 failed",
            "Ran 2 tests in 0.1s\nOK",
            "Tests run: 4, Failures: 0, Errors: 0",
            "# pass 3\n# fail 0",
            "retry after 2 failed logins\n5 passing (2s)",
        ] {
            assert_eq!(result(output), PASSED, "{output}");
        }
        for output in [
            "!!! Interrupted: 1 error during collection !!!",
            "sh: 1: pytest: not found",
            "bash: pytest: command not found",
            "4 examples, 2 failures",
            "=== 2 failed, 8 passed ===",
            "3 passed, 1 error in 2s",
            "Tests run: 4, Failures: 1",
            "ℹ pass 3\nℹ fail 1",
            "Tests  1 failed | 3 passed (4)",
            "1 test failed",
        ] {
            assert_eq!(result(output), FAILED, "{output}");
        }
        for output in ["no tests ran in 0.01s", "", "0 examples, 0 failures", "collecting ..."] {
            assert_eq!(result(output), None, "{output}");
        }
        for partial in [
            "cargo test | head",
            "timeout 9 cargo test | tail",
            "go test ./... | grep ok",
            "pytest >log & cat log",
        ] {
            assert_eq!(test_result(partial, PASSED, "3 passed"), None, "{partial}");
        }
        assert_eq!(test_result("cargo test", None, "3 passed"), None);
    }

    #[test]
    fn an_echoed_status_is_the_runners() {
        let command = r#"npm test >log; echo "exit=$?""#;
        assert_eq!(["exit=0", "exit=1"].map(|output| test_result(command, PASSED, output)), [PASSED, FAILED]);
        assert_eq!(test_result(r#"npm test | tail; echo "exit=$?""#, PASSED, "exit=0"), None);
    }
}
