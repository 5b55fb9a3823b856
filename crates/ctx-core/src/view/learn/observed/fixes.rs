//! Commands that failed until something specific changed: a setting, a flag, another program, or a step before.

use ctx_text::shell::{self, Call};
use ctx_text::{command, text};
use serde::{Deserialize, Serialize};

use super::{LessonKind, Observation, run_of};
use crate::state::digest::commands::Run;
use crate::store::journal::{Event, What};

/// A success that comes after more commands than this is no longer an answer to the failure.
const PATIENCE: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remedy {
    /// What a rule might say.
    pub advice: String,
    /// The command that is bound to fail again, if there is one.
    pub culprit: Option<String>,
    /// The setting or flag that makes it pass, if that is all it takes.
    pub cure: Option<String>,
}

#[derive(Default)]
pub struct FixWatcher {
    /// The commands since the last edit, from the first recent failure on.
    runs: Vec<Run>,
}

impl FixWatcher {
    pub fn watch(&mut self, turn: &[Event]) -> Vec<Observation> {
        let step = |event: &Event| {
            // After an edit, it is the edit that may have fixed things.
            if matches!(event.what, What::Edit { .. }) {
                self.runs.clear();
            }
            self.ran(run_of(event)?)
        };
        turn.iter().filter_map(step).collect()
    }

    fn ran(&mut self, run: Run) -> Option<Observation> {
        let mut failures =
            self.runs.iter().enumerate().rev().filter(|(_, earlier)| earlier.ok == Some(false));
        if run.ok == Some(true)
            && let Some(fix) = failures.find_map(|(at, failed)| explain(failed, &self.runs[at + 1..], &run))
        {
            self.runs.clear();
            return Some(fix);
        }
        if run.ok == Some(false) || !self.runs.is_empty() {
            self.runs.push(run);
        }
        self.runs.drain(..self.runs.len().saturating_sub(PATIENCE));
        None
    }
}

/// The calls that do something.
fn acts(run: &Run) -> Vec<Call> {
    let mut calls = shell::calls(&run.command);
    calls.retain(|call| {
        !call.is_piped
            && !call.flags().any(|flag| flag == "--help" || flag == "--version")
            && !command::only_looks(&call.words.join(" ").replace(['<', '>', '|', ';', '&'], ""))
    });
    calls
}

fn explain(failed: &Run, between: &[Run], passed: &Run) -> Option<Observation> {
    // A pipe hides the exit code, so the same error in the output means that nothing was fixed.
    if passed.output.contains(failed.verdict()) && !failed.verdict().is_empty() {
        return None;
    }
    let (before, after) = (acts(failed), acts(passed));
    let old = before.last()?;
    let name = old.name();
    let error = format!(" ({})", text::summary(failed.verdict(), 90)).replace(" ()", "");
    let fix = |key: String, change: String, advice: String, culprit, cure| {
        Some(Observation {
            at: passed.at,
            kind: LessonKind::Fix,
            seen: format!("`{name}` failed{error}, and passed {change}"),
            quote: None,
            key: Some(format!("{name} {key}")),
            files: Vec::new(),
            remedy: Some(Remedy { advice, culprit, cure }),
        })
    };

    let Some(retry) = after.iter().rposition(|call| call.name() == name) else {
        let new = after.last().filter(|_| before.len() == 1)?;
        let wrapper = new.words.strip_suffix(&old.words[..]).map(|wrapper| wrapper.join(" "));
        let is_rival =
            old.words.len() > 1 && new.words[1..] == old.words[1..] && !shell::is_flag(&old.words[1]);
        let better = wrapper.map(|wrapper| format!("{wrapper} {name}")).or(is_rival.then(|| new.name()))?;
        let advice = format!("Run `{better}` instead of `{name}`, which fails here.");
        return fix(format!("> {better}"), format!("as `{better}`"), advice, Some(name.clone()), None);
    };
    let new = &after[retry];
    // A short flag mostly chooses what to run or how much to print.
    let long_flags = |call: &Call, other: &Call| {
        call.flags()
            .filter(|flag| flag.starts_with("--") && !other.words.contains(flag))
            .cloned()
            .collect::<Vec<_>>()
    };
    if let Some(flag) = long_flags(old, new).into_iter().find(|flag| failed.verdict().contains(flag)) {
        let culprit = format!("{name} {flag}");
        let advice = format!("Do not run `{culprit}`: it fails.");
        return fix(format!("- {flag}"), format!("without `{flag}`"), advice, Some(culprit), None);
    }
    let operands =
        |call: &Call| call.words.iter().filter(|word| !shell::is_flag(word)).cloned().collect::<Vec<_>>();
    let mut added: Vec<_> =
        new.settings.iter().filter(|setting| !old.settings.contains(setting)).cloned().collect();
    if operands(old) == operands(new) {
        added.extend(long_flags(new, old));
    }
    if let Some(first) = added.first() {
        let (cure, added) = (first.split('=').next().unwrap_or(first).to_owned(), added.join(" "));
        let advice = format!("Run `{name}` with `{added}`, or it fails.");
        return fix(format!("+ {cure}"), format!("with `{added}`"), advice, Some(name.clone()), Some(cure));
    }
    let succeeded = between.iter().filter(|run| run.ok == Some(true));
    let mut helpers: Vec<_> = succeeded.flat_map(acts).chain(after[..retry].iter().cloned()).collect();
    helpers.retain(|call| before.iter().all(|old| old.name() != call.name()));
    helpers.dedup_by_key(|call| call.name());
    // A step with no subcommand is a script or an edit through the shell, which mends one case and teaches nothing.
    let [helper] = &helpers[..] else { return None };
    // Nor does putting the work aside.
    let is_put_aside =
        helper.program() == "git" && old.program() != "git" && helper.name() != "git submodule";
    if !helper.outputs.is_empty()
        || is_put_aside
        || !helper.name().contains(' ')
        || operands(old) != operands(new)
    {
        return None;
    }
    let step = [helper.name()].into_iter().chain(helper.flags().cloned()).collect::<Vec<_>>().join(" ");
    let advice = format!("Run `{step}` first when `{name}` fails.");
    fix(format!("< {}", helper.name()), format!("after `{step}`"), advice, None, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A command that starts with `!` fails, and `edit` is an edit.
    fn lessons(commands: &[&str]) -> String {
        let event = |command: &&str| {
            let (ok, output) =
                if command.starts_with('!') { (false, "error: no --stat") } else { (true, "3 passed") };
            let what = match command.trim_start_matches('!') {
                "edit" => What::Edit { path: String::new() },
                command => What::Command { command: command.into(), ok: Some(ok), output: output.into() },
            };
            Event { id: String::new(), at: crate::Time::default(), what }
        };
        let turn: Vec<_> = commands.iter().map(event).collect();
        FixWatcher::default().watch(&turn).into_iter().filter_map(|fix| fix.key).collect()
    }

    #[test]
    fn names_what_made_the_difference() {
        assert_eq!(lessons(&["!npm install", "pnpm install"]), "npm install > pnpm install");
        assert_eq!(lessons(&["!pytest -q", "uv run pytest -q"]), "pytest > uv run pytest");
        assert_eq!(lessons(&["!go test ./...", "TZ=UTC go test ./..."]), "go test + TZ");
        assert_eq!(lessons(&["!make report --stat", "make report"]), "make report - --stat");
        assert_eq!(lessons(&["!git push", "git pull --rebase", "git push"]), "git push < git pull");
    }

    #[test]
    fn an_edit_or_a_plain_retry_teaches_nothing() {
        assert_eq!(lessons(&["!cargo test", "edit", "CI=1 cargo test"]), "");
        assert_eq!(lessons(&["!cargo test", "sed -i s/a/b/ x.rs", "cargo test"]), "");
        assert_eq!(lessons(&["!cargo test", "cargo test -v"]), "");
        assert_eq!(lessons(&["!cargo test", "cargo build"]), "");
    }
}
