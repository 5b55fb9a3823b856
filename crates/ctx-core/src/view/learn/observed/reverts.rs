//! Edits that were tried out and then taken back through git.

use std::collections::BTreeMap;

use ctx_text::quote::Quote;
use ctx_text::shell::{self, Call};
use ctx_text::{command, text};

use super::{LessonKind, Observation, named, run_of};
use crate::Time;
use crate::state::digest::commands::Run;
use crate::store::journal::{Event, What};

const QUOTED: usize = 300;
const KEPT_FILES: usize = 500;

#[derive(Default)]
pub struct RevertWatcher {
    /// The files edited since the last commit, each with how it was last tried since.
    edited: BTreeMap<String, Option<Trial>>,
    pub discarded: Option<Time>,
}

#[derive(Clone)]
struct Trial {
    at: Time,
    is_test: bool,
    account: String,
}

impl RevertWatcher {
    pub fn watch(&mut self, turn: &[Event]) -> Vec<Observation> {
        let mut found = Vec::new();
        for (place, event) in turn.iter().enumerate() {
            if let What::Edit { path } = &event.what
                && self.edited.len() < KEPT_FILES
            {
                self.edited.insert(path.clone(), None);
            }
            let Some(run) = run_of(event) else { continue };
            let calls = shell::calls(&run.command);
            // `git checkout a.py && pytest` may fail for its test alone.
            let has_run = run.ok != Some(false) || calls.len() > 1;
            match calls.iter().find_map(|call| Some((call, restored(call)?))) {
                Some((call, paths)) if has_run => {
                    let Some((files, trial)) = self.restore(&paths, run.at) else { continue };
                    let undoing = text::summary(&call.words.join(" "), 80);
                    found.push(Observation {
                        at: run.at,
                        kind: LessonKind::Revert,
                        seen: format!("edited {}; {}; then `{undoing}`", named(&files), trial.account),
                        quote: said_around(turn, place, trial.at),
                        key: None,
                        files,
                        remedy: None,
                    });
                }
                _ if run.commit().is_some() => self.edited.clear(),
                _ => self.tried(&run),
            }
        }
        found
    }

    /// A test or a failure tells more than any other command that ran on the edit.
    fn tried(&mut self, run: &Run) {
        let is_test = run.ok == Some(false) || command::is_test(&run.command);
        if self.edited.is_empty() || command::purpose(&run.command).starts_with("git") {
            return;
        }
        let ending = match run.ok {
            Some(false) => format!("failed ({})", text::summary(run.verdict(), 90)).replace(" ()", ""),
            _ => "ran".to_owned(),
        };
        let trial = Trial { at: run.at, is_test, account: format!("`{}` {ending}", run.shown(60)) };
        for known in self.edited.values_mut() {
            if is_test || known.as_ref().is_none_or(|known| !known.is_test) {
                *known = Some(trial.clone());
            }
        }
    }

    /// The edited files among the paths, and their last trial if they had one.
    fn restore(&mut self, paths: &[&str], at: Time) -> Option<(Vec<String>, Trial)> {
        if paths.contains(&".") {
            self.discarded = Some(at);
        }
        // A file may be named from any folder.
        let is_named = |file: &String| {
            let holds = |path: &&str| {
                let path = path.trim_start_matches("./").trim_end_matches('/');
                file.starts_with(&format!("{path}/"))
                    || format!("/{file}").ends_with(&format!("/{path}"))
                    || path.ends_with(&format!("/{file}"))
            };
            paths.contains(&".") || paths.iter().any(holds)
        };
        let (files, trials): (Vec<_>, Vec<_>) = self.edited.extract_if(.., |file, _| is_named(file)).unzip();
        Some((files, trials.into_iter().flatten().max_by_key(|trial| trial.at)?))
    }
}

/// The paths whose changes the call throws away; `.` for all.
pub fn restored(call: &Call) -> Option<Vec<&str>> {
    let words: Vec<_> = call.words.iter().map(String::as_str).collect();
    let rest = &words[words.iter().position(|word| call.name().ends_with(&format!(" {word}")))? + 1..];
    let has = |flag: &str| rest.contains(&flag);
    let is_from_head = rest.iter().all(|word| word.starts_with('-') || word.starts_with("HEAD"));
    let paths = || rest.iter().copied().filter(|word| !word.starts_with('-')).collect();
    match call.name().as_str() {
        "git reset" if has("--hard") && is_from_head => Some(vec!["."]),
        "git revert" if !has("--abort") => Some(vec!["."]),
        "git restore" if !has("--staged") || has("--worktree") => Some(paths()),
        // A branch may be named like a folder, and a side of a merge is no earlier state.
        "git checkout" if has("--ours") || has("--theirs") || has("-b") => None,
        "git checkout" if has("--") || rest.iter().any(|word| word.contains('.')) => Some(paths()),
        _ => None,
    }
}

/// What the agent said from the trial until its next edit or, if nothing, at the end of the turn.
fn said_around(turn: &[Event], revert: usize, tried: Time) -> Option<String> {
    let is_edit = |event: &Event| matches!(event.what, What::Edit { .. });
    let start = turn[..revert].iter().rposition(|event| is_edit(event) || event.at < tried);
    let end = turn[revert..].iter().position(is_edit).map_or(turn.len(), |next| revert + next);
    let quote = |events: &[Event], with_remarks: bool| {
        let mut said = Quote::default();
        for event in events {
            match &event.what {
                What::Reply { text } => said.append(&Quote::of(text)),
                What::Remark { text } if with_remarks => said.append(&Quote::of(text)),
                _ => {}
            }
        }
        (!said.is_empty()).then(|| said.cut(QUOTED))
    };
    quote(&turn[start.map_or(0, |before| before + 1)..end], true).or_else(|| quote(&turn[end..], false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_throwing_changes_away_is_a_revert() {
        let paths = |line: &str| restored(&shell::calls(line)[0]).map(|paths| paths.join(" "));
        assert_eq!(paths("git checkout a.py").unwrap(), "a.py");
        assert_eq!(paths("git -C web checkout -- src Makefile").unwrap(), "src Makefile");
        assert_eq!(paths("git restore src/").unwrap(), "src/");
        assert_eq!(paths("git reset --hard HEAD~1").unwrap(), ".");
        for line in [
            "git checkout src",
            "git checkout -b v1.2",
            "git restore --staged a.py",
            "git reset a.py",
            "git",
            "ls",
        ] {
            assert_eq!(paths(line), None, "{line}");
        }
    }
}
