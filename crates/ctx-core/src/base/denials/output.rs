//! What a command's output may show of files that are kept from agents, or that hold secrets.

use std::path::{Path, PathBuf};

use ctx_code::Denied;
use ctx_text::redact::is_secret_file;
use ctx_text::shell;

const LONGEST_PATH: usize = 300;

/// Every word of the line as a path, also those that it reads with `<`.
pub fn named_paths(command: &str, home: &Path) -> Vec<PathBuf> {
    let words = shell::calls(&command.replace('<', " ")).into_iter().flat_map(|call| call.words);
    words.map(|word| word.strip_prefix("~/").map_or(word.clone().into(), |rest| home.join(rest))).collect()
}

/// A search of a folder quotes lines of files that its call does not name, each after its path. So does a compiler.
pub fn without_guarded_lines(output: &str, root: &Path, denied: &Denied) -> String {
    let is_guarded = |path: &str| {
        let whole = root.join(path);
        (is_secret_file(&whole) || denied.source(&whole).is_some()) && whole.is_file()
    };
    let is_quoted = |line: &str| {
        let ends = line.match_indices([':', '-']).map(|(end, _)| end);
        ends.take_while(|end| *end < LONGEST_PATH).any(|end| is_guarded(line[..end].trim_start_matches("./")))
    };
    let lines = output
        .lines()
        .map(|line| if is_quoted(line) { "[a line of a file that is kept from agents]" } else { line });
    lines.collect::<Vec<_>>().join("\n")
}
