//! Commands as they ran, and which failures were later fixed.

use ctx_text::command::{is_test, steps};
use ctx_text::output::is_failure_line;
use ctx_text::{shell, text};
use serde::{Deserialize, Serialize};

use crate::Time;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub at: Time,
    pub command: String,
    pub ok: Option<bool>,
    pub output: String,
}

/// A command that failed, and what came between that and its passing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub run: Run,
    pub attempts: u32,
    pub edited: Vec<String>,
    /// The command that then passed.
    pub fixed_by: Option<String>,
}

/// A commit that the agent was seen to make.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Committed {
    pub at: Time,
    /// Empty if git was told to be quiet.
    pub hash: String,
    pub subject: String,
    /// The agent's edits since the commit before.
    pub edits: u32,
}

impl Committed {
    pub fn label(&self, with_subject: bool) -> String {
        match with_subject || self.hash.is_empty() {
            true => format!("{} \"{}\"", self.hash, text::summary(&self.subject, 70)).trim_start().to_owned(),
            false => self.hash.clone(),
        }
    }
}

impl Failure {
    /// What made it pass, in a few words.
    pub fn fix(&self) -> Option<String> {
        let command = self.fixed_by.as_ref()?;
        let names: Vec<_> = self.edited.iter().map(|path| path.rsplit('/').next().unwrap_or(path)).collect();
        Some(match (*command == self.run.command || is_test(command), names.is_empty()) {
            (true, false) => format!("editing {}", names.join(", ")),
            _ if *command == self.run.command => "running it again".to_owned(),
            _ => format!("`{}`", text::summary(command, 100)),
        })
    }
}

impl Run {
    /// The line of output that best says how it ended.
    pub fn verdict(&self) -> &str {
        let failure = self.output.lines().find(|line| self.ok == Some(false) && is_failure_line(line));
        let tally = self.output.lines().rfind(|line| line.contains("pass") || line.contains("ok"));
        failure.or(tally.filter(|_| self.ok == Some(true))).or(self.output.lines().last()).unwrap_or_default()
    }

    /// The command without the plumbing that only trims its output.
    pub fn shown(&self, limit: usize) -> String {
        let trimmed = self.command.rsplit_once(" | ").filter(|(_, last)| {
            (last.starts_with("tail") || last.starts_with("head")) && !last.contains(['&', ';'])
        });
        text::summary(&trimmed.map_or(&*self.command, |(command, _)| command).replace(" 2>&1", ""), limit)
    }

    /// The commit that it made, by git's own words or its status.
    pub fn commit(&self) -> Option<Committed> {
        // A commit in a repository that the same command has made is a trial, and not the work's.
        let is_trial = || {
            ["mktemp", "git init", "git clone", "worktree add"].iter().any(|mark| self.command.contains(mark))
        };
        if !self.command.contains("commit")
            || is_trial()
            || !steps(&shell::calls(&self.command))
                .any(|words| words[0] == "git" && words.contains(&"commit"))
        {
            return None;
        }
        // Git prints "[main 1a2b3c4] Subject"; its hooks may print other brackets.
        let reported = self.output.lines().find_map(|line| {
            let (head, subject) = line.strip_prefix('[')?.split_once("] ")?;
            let hash = head.rsplit_once(' ')?.1;
            hash.chars().all(|c| c.is_ascii_hexdigit()).then_some((hash, subject))
        });
        let given = || {
            let rest = self.command.split_once(" commit")?.1;
            let flag =
                rest.lines().next()?.split(' ').find(|word| word.starts_with('-') && word.ends_with('m'))?;
            let message = rest.split_once(flag)?.1.trim_start();
            let line = message.lines().nth(usize::from(message.starts_with("\"$(")))?;
            line.trim_start_matches(['"', '\'']).split('"').next()
        };
        let is_own_status = self.ok == Some(true)
            && !self.output.lines().any(|line| is_failure_line(line) || line.starts_with("nothing "));
        let (hash, subject) = reported.or_else(|| Some(("", is_own_status.then(given)??)))?;
        Some(Committed { at: self.at, hash: hash.to_owned(), subject: text::summary(subject, 100), edits: 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_is_named_by_git_or_by_its_message_flag() {
        let subject = |command: &str, output: &str| {
            Run { at: Time::default(), command: command.into(), ok: Some(true), output: output.into() }
                .commit()
                .map(|commit| commit.subject)
        };
        assert_eq!(subject("git commit", "[hook] Syncing\n[main 1a2b3c4] Trim input").unwrap(), "Trim input");
        assert_eq!(subject("git commit -qm \"Trim input\"", "").unwrap(), "Trim input");
        assert_eq!(subject("git commit -m \"Trim input\" | tail", "nothing to commit"), None);
        assert_eq!(subject("git commit -F - <<EOF\nTrim input\nEOF", ""), None);
    }
}
