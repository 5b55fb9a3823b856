//! Picks the telling lines out of a command's output.

mod verdict;

use crate::text;

pub use verdict::{test_evidence, test_result};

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
    picked.extend(lines.iter().rposition(|line| line.contains("SKIP")));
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
    }
}
