//! Commands that failed until something specific fixed them: a setting, a flag, another program, or a step before.

use ctx_text::{command, text};
use serde::{Deserialize, Serialize};

use super::is_among;
use super::shell::{self, Call};
use crate::Time;
use crate::state::digest::commands::Run;

/// A success that comes after more commands than this is no longer an answer to the failure.
const PATIENCE: usize = 5;
/// Flags that only choose what to run or how much to print.
const INCIDENTAL: &str = "-v -vv -vvv --verbose -q --quiet -run -k -x -s -count -m -n -h --help --json --jq -f -F -o -c --short -short";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fix {
    pub at: Time,
    pub text: String,
    /// The same wherever the same thing fixed the same command.
    pub key: String,
    /// The command that is bound to fail again, if there is one.
    pub culprit: Option<String>,
    /// The setting or flag that makes it pass, if that is all it takes.
    pub cure: Option<String>,
}

/// Follows one conversation's commands.
#[derive(Default)]
pub struct Watcher {
    /// The commands since the last edit, from the first recent failure on.
    runs: Vec<Run>,
    pub fixes: Vec<Fix>,
}

impl Watcher {
    /// After an edit, it is the edit that may have fixed things.
    pub fn edited(&mut self) {
        self.runs.clear();
    }

    pub fn ran(&mut self, run: Run) {
        if run.ok == Some(true) {
            let failures =
                self.runs.iter().enumerate().rev().filter(|(_, earlier)| earlier.ok == Some(false));
            if let Some(fix) =
                failures.into_iter().find_map(|(at, failed)| explain(failed, &self.runs[at + 1..], &run))
            {
                self.runs.clear();
                self.fixes.retain(|known| known.key != fix.key);
                self.fixes.push(fix);
            }
        }
        if run.ok == Some(false) || !self.runs.is_empty() {
            self.runs.push(run);
        }
        if self.runs.len() > PATIENCE {
            self.runs.remove(0);
        }
    }
}

/// The calls that do something.
fn acts(run: &Run) -> Vec<Call> {
    let mut calls = shell::calls(&run.command);
    calls.retain(|call| {
        let looks = call
            .words
            .iter()
            .take(3)
            .any(|word| is_among(word, "--help --version version doc view list branch remote"));
        !call.is_piped
            && !looks
            && !command::only_looks(&call.words.join(" ").replace(['<', '>', '|', ';', '&'], ""))
    });
    calls
}

fn explain(failed: &Run, between: &[Run], passed: &Run) -> Option<Fix> {
    let (before, after) = (acts(failed), acts(passed));
    let error = text::summary(failed.verdict(), 90);
    let error = if error.is_empty() { error } else { format!(" ({error})") };
    let fix = |key: String, text: String, culprit, cure| {
        Some(Fix { at: passed.at, text: format!("{text}{error}."), key, culprit, cure })
    };
    let old = before.last()?;
    let name = old.name();
    let operands =
        |call: &Call| call.words.iter().filter(|word| !shell::is_flag(word)).cloned().collect::<Vec<_>>();
    // A pipe hides the exit code, so the same error in the output means that nothing was fixed.
    if passed.output.contains(failed.verdict()) && !failed.verdict().is_empty() {
        return None;
    }

    let Some(retry) = after.iter().rposition(|call| call.name() == name) else {
        let new = after.last().filter(|_| before.len() == 1)?;
        let wrapper = new.words.strip_suffix(&old.words[..]).map(|wrapper| wrapper.join(" "));
        let is_rival =
            old.words.len() > 1 && new.words[1..] == old.words[1..] && !shell::is_flag(&old.words[1]);
        let better = wrapper.map(|wrapper| format!("{wrapper} {name}")).or(is_rival.then(|| new.name()))?;
        return fix(
            format!("{name} > {better}"),
            format!("Run `{better}` instead of `{name}`, which fails here"),
            Some(name),
            None,
        );
    };
    let new = &after[retry];
    let refused = old
        .flags()
        .find(|flag| flag.starts_with("--") && !new.words.contains(flag) && failed.verdict().contains(*flag));
    if let Some(flag) = refused {
        let culprit = format!("{name} {flag}");
        return fix(
            format!("{name} - {flag}"),
            format!("Do not run `{culprit}`: it fails"),
            Some(culprit),
            None,
        );
    }
    let settings = new.settings.iter().filter(|setting| !old.settings.contains(setting));
    let is_cause = |flag: &&String| {
        !old.words.contains(flag)
            && !is_among(flag.split('=').next().unwrap_or_default(), INCIDENTAL)
            && operands(old) == operands(new)
    };
    let added: Vec<_> = settings.chain(new.flags().filter(is_cause)).map(String::as_str).collect();
    if let Some(first) = added.first() {
        let cure = first.split('=').next().unwrap_or(first).to_owned();
        let text = format!("Run `{name}` with `{}`, or it fails", added.join(" "));
        return fix(format!("{name} + {cure}"), text, Some(name), Some(cure));
    }
    let helpers = between
        .iter()
        .filter(|run| run.ok == Some(true))
        .flat_map(acts)
        .chain(after[..retry].iter().cloned());
    let mut helpers: Vec<_> =
        helpers.filter(|call| before.iter().all(|old| old.name() != call.name())).collect();
    helpers.dedup_by_key(|call| call.name());
    let [helper] = &helpers[..] else { return None };
    // These edit files or put work aside, which fixes one case and teaches nothing.
    if is_among(helper.program(), "sed perl cat python python3 for echo printf")
        || ["git stash", "git checkout", "git add"].contains(&&*helper.name())
    {
        return None;
    }
    let step = [helper.name()].into_iter().chain(helper.flags().cloned()).collect::<Vec<_>>().join(" ");
    let step = if helper.name().contains(' ') { step } else { text::summary(&helper.words.join(" "), 80) };
    fix(format!("{name} < {}", helper.name()), format!("Run `{step}` first when `{name}` fails"), None, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A command that starts with `!` fails, and `edit` is an edit.
    fn lessons(commands: &[&str]) -> String {
        let mut watcher = Watcher::default();
        for command in commands {
            let (ok, output) =
                if command.starts_with('!') { (false, "error: no --stat") } else { (true, "") };
            let run = Run {
                at: Time::default(),
                command: command.trim_start_matches('!').into(),
                ok: Some(ok),
                output: output.into(),
            };
            if *command == "edit" { watcher.edited() } else { watcher.ran(run) }
        }
        watcher.fixes.iter().map(|fix| fix.key.as_str()).collect()
    }

    #[test]
    fn names_what_made_the_difference() {
        assert_eq!(lessons(&["!npm install", "pnpm install"]), "npm install > pnpm install");
        assert_eq!(lessons(&["!pytest -q", "uv run pytest -q"]), "pytest > uv run pytest");
        assert_eq!(lessons(&["!go test ./...", "TZ=UTC go test ./... | tail"]), "go test + TZ");
        assert_eq!(lessons(&["!make report --stat", "make report"]), "make report - --stat");
        assert_eq!(lessons(&["!git push", "git pull --rebase", "git push"]), "git push < git pull");
    }

    #[test]
    fn an_edit_or_a_plain_retry_teaches_nothing() {
        assert_eq!(lessons(&["!cargo test", "edit", "CI=1 cargo test"]), "");
        assert_eq!(lessons(&["!cargo test", "cargo test -v"]), "");
        assert_eq!(lessons(&["!cargo test", "cargo build"]), "");
    }
}
