//! The places that a change touches or doubts, and what the user says about them.

use anyhow::{Result, bail};
use ctx_syntax::Occurrence;
use ctx_text::{redact, text};
use serde::Serialize;

use crate::Worktree;
use crate::graph::paths::join;
use crate::graph::shown;

#[derive(Debug, Serialize)]
pub struct Site {
    pub file_path: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
}

/// Redacts the file as a whole, because a secret may span lines.
pub fn describer(path: &str, source: &str) -> impl Fn(&Occurrence, Option<&'static str>) -> Site {
    let lines = Vec::from_iter(redact::redact(source).lines().map(str::to_owned));
    move |occurrence, reason| Site {
        file_path: shown(path),
        line: occurrence.line,
        column: occurrence.column + 1,
        text: lines
            .get(occurrence.line as usize - 1)
            .map(|line| text::summary(line, 160))
            .unwrap_or_default(),
        reason,
    }
}

/// What the user said about doubtful sites.
pub struct Choices<'a>(Vec<Said<'a>>);

#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Include,
    Skip,
}

struct Said<'a> {
    written: &'a str,
    /// As the index spells it, if it was written from the working folder.
    from_root: String,
    verdict: Choice,
    used: bool,
}

impl<'a> Choices<'a> {
    pub fn new(worktree: &Worktree, include: &'a [String], skip: &'a [String]) -> Self {
        let choices = |places: &'a [String], verdict| {
            places.iter().map(move |written| {
                let from_root = join("", &worktree.relative(&worktree.cwd.join(written)));
                Said { written, from_root, verdict, used: written == "all" }
            })
        };
        Self(choices(skip, Choice::Skip).chain(choices(include, Choice::Include)).collect())
    }

    pub fn settle(&mut self, path: &str, occurrence: &Occurrence) -> Option<Choice> {
        let line = format!("{path}:{}", occurrence.line);
        let exact = format!("{line}:{}", occurrence.column + 1);
        let mut verdict = None;
        for place in [exact.as_str(), &line, path, "all"] {
            for choice in
                self.0.iter_mut().filter(|choice| choice.written == place || choice.from_root == place)
            {
                choice.used = true;
                verdict = verdict.or(Some(choice.verdict));
            }
        }
        verdict
    }

    pub fn check_all_used(&self) -> Result<()> {
        match self.0.iter().find(|choice| !choice.used) {
            Some(choice) => bail!(
                "there is no doubtful site at {}; run the command without it to list them",
                shown(choice.written)
            ),
            None => Ok(()),
        }
    }
}
