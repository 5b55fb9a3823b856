//! The user's short replies to work that the agent had just done.

use std::collections::BTreeSet;

use ctx_text::lexicon::{Cue, Wording};
use ctx_text::{request, shell, text};

use super::{LessonKind, Observation, named, reverts, run_of};
use crate::store::journal::{Event, Origin, What};

/// In characters. A longer request is a task of its own.
const SHORT: usize = 200;

#[derive(Default)]
pub struct ReplyWatcher {
    before: TurnWork,
}

#[derive(Default)]
struct TurnWork {
    files: BTreeSet<String>,
    /// The subject of the last commit.
    commit: Option<String>,
    /// The command by which earlier work was rewritten or thrown away.
    undoing: Option<String>,
}

impl ReplyWatcher {
    pub fn watch(&mut self, turn: &[Event]) -> Option<Observation> {
        let before = std::mem::replace(&mut self.before, TurnWork::of(turn));
        let (at, typed) = turn.iter().find_map(|event| match &event.what {
            What::Request { text, origin: Origin::Typed } => Some((event.at, typed(text))),
            _ => None,
        })?;
        if typed.is_empty() || typed.chars().count() > SHORT || typed.starts_with('/') {
            return None;
        }
        let files: Vec<_> = before.files.iter().cloned().collect();
        let again: Vec<_> = self.before.files.intersection(&before.files).cloned().collect();
        let done = match &before.commit {
            Some(subject) => format!("after the commit \"{subject}\""),
            None if files.is_empty() => return None,
            None => format!("after edits to {}", named(&files)),
        };
        let redone = match &self.before.undoing {
            Some(command) => Some(format!("; then `{command}`")),
            None => (!again.is_empty()).then(|| format!("; then {} edited again", named(&again))),
        };
        // The cue only lets a reply in where nothing was seen to be redone.
        let wording = Wording::of(&typed);
        let is_cued = wording.has(Cue::Lasting) || wording.has(Cue::Negation);
        if request::is_bare(&typed) || (!is_cued && (redone.is_none() || request::is_chore(&typed))) {
            return None;
        }
        // With no file touched, it was about the commit itself, in whatever words.
        let is_on_commit = before.commit.is_some() && self.before.files.is_empty();
        Some(Observation {
            at,
            kind: if redone.is_some() { LessonKind::Redone } else { LessonKind::Reply },
            key: (is_on_commit && self.before.undoing.is_some()).then(|| "commit".to_owned()),
            seen: done + &redone.unwrap_or_default(),
            quote: Some(typed),
            files: if is_on_commit { Vec::new() } else { again },
            remedy: None,
        })
    }
}

fn typed(request: &str) -> String {
    let parts = request::parts(request).into_iter().filter(|(_, is_pasted)| !is_pasted);
    text::summary(&parts.map(|(words, _)| words).collect::<Vec<_>>().join(" "), 2 * SHORT)
}

impl TurnWork {
    fn of(turn: &[Event]) -> Self {
        let mut work = Self::default();
        for event in turn {
            if let What::Edit { path } = &event.what
                && !path.starts_with('/')
            {
                work.files.insert(path.clone());
            }
            let Some(run) = run_of(event).filter(|run| run.command.contains("git")) else { continue };
            let undoing = shell::calls(&run.command).into_iter().find_map(|call| {
                let amends = call.name() == "git commit" && call.flags().any(|flag| flag == "--amend");
                let steps_back =
                    call.name() == "git reset" && call.words.iter().any(|word| word.contains(['~', '^']));
                let undoes = steps_back || reverts::restored(&call).is_some();
                amends.then(|| "git commit --amend".to_owned()).or(undoes.then(|| call.name()))
            });
            // Once the turn has a commit of its own, that is the one that it rewrites.
            if work.commit.is_none() {
                work.undoing = work.undoing.or(undoing);
            }
            work.commit = run.commit().map(|commit| commit.subject).or(work.commit);
        }
        work
    }
}
