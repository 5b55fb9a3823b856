//! Picks the telling lines out of a command's output.

use crate::text;

const LINE_CHARS: usize = 240;

/// Lines that report failures if there are any, else the first line and the last two.
pub fn telling_part(output: &str, failed: bool) -> String {
    let lines: Vec<_> = output
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("Exit code"))
        .collect();
    let mut picked: Vec<usize> = Vec::new();
    if failed {
        // The cause is often on the line after the verdict.
        let failures = (0..lines.len()).filter(|index| is_failure_line(lines[*index])).take(3);
        picked.extend(failures.flat_map(|index| [index, index + 1]));
    }
    if picked.is_empty() {
        picked.push(0);
    }
    picked.extend(lines.len().saturating_sub(2)..lines.len());
    picked.sort_unstable();
    picked.dedup();
    picked
        .into_iter()
        .filter_map(|index| lines.get(index))
        .map(|line| text::summary(line, LINE_CHARS))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn is_failure_line(line: &str) -> bool {
    const MARKS: &[&str] = &[
        "error:",
        "error[",
        "Error:",
        "ERROR",
        "error TS",
        "FAIL",
        "failed",
        "fatal:",
        "panic",
        "Exception",
        "not found",
        "No such file",
        "denied",
        "undefined",
        "cannot ",
        "npm ERR",
        "✗",
        "✖",
    ];
    let line = &line[..line.floor_char_boundary(LINE_CHARS)];
    MARKS.iter().any(|mark| line.contains(mark)) && !line.contains(" 0 failed")
}

/// How a test run ended, from its line, its exit status and its output. `None` where nothing shows it.
pub fn test_result(command: &str, ok: Option<bool>, output: &str) -> Option<bool> {
    let is_hidden = crate::shell::calls(command).iter().any(|call| call.is_piped);
    if reports_failed_tests(output) { Some(false) } else { ok.filter(|ok| !ok || !is_hidden) }
}

/// Whether test output reports a failure. A pipe into `tail` hides the exit code.
pub fn reports_failed_tests(output: &str) -> bool {
    output.lines().map(str::trim_start).any(|line| {
        let counted = |word| {
            line.split_once(word)
                .and_then(|(before, _)| before.rsplit(' ').next()?.parse::<u32>().ok())
                .is_some_and(|n| n > 0)
        };
        ["FAIL", "--- FAIL", "test result: FAILED", "error: could not compile", "error: test failed"]
            .iter()
            .any(|start| line.starts_with(start))
            || counted(" failed")
            || counted(" failing")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_cause_and_the_verdict() {
        let output = format!(
            "Exit code 1\n{}--- FAIL: TestLogin\n  want 200, got 401\n{}bye\nFAIL",
            "ok\n".repeat(50),
            "ok\n".repeat(50)
        );
        assert_eq!(telling_part(&output, true), "--- FAIL: TestLogin\nwant 200, got 401\nbye\nFAIL");
        assert!(
            reports_failed_tests("=== 2 failed, 8 passed ===")
                && !reports_failed_tests("ok. 8 passed; 0 failed")
        );
    }
}
