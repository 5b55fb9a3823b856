//! What a run of journal events comes to. A digest has a bounded size, however long the journals grow.

mod cache;
pub mod commands;
pub mod drawn;
mod exchange;
mod instructions;
pub mod outline;
pub mod prose;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use cache::{folder as cache_folder, of_spans};
use commands::{Failure, Run};
use prose::Wording;

use crate::journal::{Event, Todo, TodoStatus, What};
use crate::{Time, text};

const KEPT: usize = 40;
const KEPT_FILES: usize = 2_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Digest {
    pub started: Option<Time>,
    pub active: Option<Time>,
    /// The first few and the latest, oldest first.
    pub turns: Vec<Turn>,
    pub instructions: Vec<Said>,
    /// Choices that the user made or agreed to.
    pub choices: Vec<Said>,
    /// Choices that the agent reported.
    pub decisions: Vec<Said>,
    pub dead_ends: Vec<Said>,
    /// Causes and facts that the agent found out.
    pub findings: Vec<Said>,
    pub commits: Vec<Said>,
    /// What the agent has said since its last closing reply.
    pub remarks: Vec<Said>,
    pub reply: Option<Said>,
    pub plan: Option<Said>,
    pub summary: Option<Said>,
    pub todos: Vec<Todo>,
    pub files: BTreeMap<String, Edited>,
    pub last_test: Option<Run>,
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Said {
    pub at: Time,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub at: Time,
    pub request: String,
    /// For a request that leans on the agent's words before it: their end.
    pub answering: Option<String>,
    /// The opening of the closing reply.
    pub outcome: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edited {
    pub first: Time,
    pub last: Time,
}

impl Digest {
    /// Events come nearly in order: what only the transcript knows arrives after what the hooks saw.
    pub fn absorb(&mut self, Event { at, what, .. }: Event) {
        self.started = Some(self.started.map_or(at, |started| started.min(at)));
        self.active = self.active.max(Some(at));
        match what {
            What::Request { text } => self.request(at, &text),
            What::Answer { question, answer } => {
                keep(&mut self.choices, at, &format!("{} → {answer}", text::summary(&question, 160)))
            }
            What::Reply { text } => self.reply(at, text),
            What::Remark { text } => {
                self.mine(at, &text);
                if self.reply.as_ref().is_none_or(|reply| reply.at <= at) {
                    keep(&mut self.remarks, at, &text);
                }
            }
            What::Edit { path } => self.edit(at, path),
            What::Command { command, ok, output } => self.command(Run { at, command, ok, output }),
            What::Plan { text } => replace_if_later(&mut self.plan, at, text),
            What::Summary { text } if text.is_empty() => {}
            What::Summary { text } => replace_if_later(&mut self.summary, at, text),
            What::Todos { todos } => self.todos = todos,
            What::Todo { todo } => self.todo(todo),
        }
    }

    fn request(&mut self, at: Time, request: &str) {
        instructions::absorb(&mut self.instructions, request, at);
        trim(&mut self.instructions);
        let index = self.turns.partition_point(|turn| turn.at <= at);
        let unanswered = index.checked_sub(1).filter(|previous| self.turns[*previous].outcome.is_none());
        let retyped =
            unanswered.filter(|previous| exchange::is_retyped(&self.turns[*previous].request, request));
        let before = self
            .reply
            .as_ref()
            .filter(|reply| reply.at <= at && unanswered == retyped)
            .map(|reply| reply.text.as_str());
        let answering = before.filter(|_| prose::is_bare(request)).map(exchange::proposal);
        let choices = exchange::choices(request, before);
        let turn =
            Turn { at, request: text::clip_middle(request, 1_800).into_owned(), answering, outcome: None };
        match retyped {
            Some(previous) => {
                let replaced = std::mem::replace(&mut self.turns[previous], turn);
                self.choices.retain(|choice| choice.at != replaced.at);
            }
            None => self.turns.insert(index, turn),
        }
        trim(&mut self.turns);
        choices.iter().for_each(|choice| keep(&mut self.choices, at, choice));
    }

    fn reply(&mut self, at: Time, reply: String) {
        self.mine(at, &reply);
        for turn in self.turns.iter_mut().rev().filter(|turn| turn.at <= at).take(1) {
            turn.outcome = Some(exchange::outcome(&reply));
        }
        self.remarks.retain(|remark| remark.at > at);
        replace_if_later(&mut self.reply, at, reply);
    }

    /// Keeps the agent's sentences that report a dead end, a finding or a decision.
    fn mine(&mut self, at: Time, words: &str) {
        const UNSURE: &[&str] =
            &["could", "would", "might", "may", "consider", "if", "whether", "let me", "should"];
        let is_statement = |sentence: &&str| {
            (25..500).contains(&sentence.len()) && !sentence.trim_end_matches('*').ends_with(['?', ':'])
        };
        for sentence in prose::sentences(words).into_iter().filter(is_statement) {
            let wording = Wording::of(sentence);
            let list = if wording.has(UNSURE) {
                continue;
            } else if wording.has(prose::DEAD_END)
                || wording.opens_with(&["reverted", "tried", "rolled back"])
            {
                &mut self.dead_ends
            } else if wording.has(prose::FINDING) {
                &mut self.findings
            } else if wording.has(prose::DECISION)
                && !wording.has(&["failing", "fails", "returning", "showing", "currently"])
            {
                &mut self.decisions
            } else {
                continue;
            };
            keep(list, at, sentence);
        }
    }

    fn edit(&mut self, at: Time, path: String) {
        for failure in
            self.failures.iter_mut().filter(|failure| failure.fixed_by.is_none() && failure.run.at <= at)
        {
            if failure.edited.len() < 5 && !failure.edited.contains(&path) {
                failure.edited.push(path.clone());
            }
        }
        let edited = self.files.entry(path).or_insert(Edited { first: at, last: at });
        *edited = Edited { first: edited.first.min(at), last: edited.last.max(at) };
        if self.files.len() > KEPT_FILES {
            let oldest =
                self.files.iter().min_by_key(|(_, edited)| edited.last).map(|(path, _)| path.clone());
            self.files.remove(&oldest.unwrap_or_default());
        }
    }

    fn command(&mut self, run: Run) {
        if let Some(subject) = run.commit() {
            keep(&mut self.commits, run.at, &subject);
        }
        let purpose = commands::purpose(&run.command);
        let is_retried = |failure: &&mut Failure| {
            failure.fixed_by.is_none() && commands::purpose(&failure.run.command) == purpose
        };
        match (self.failures.iter_mut().find(is_retried), run.ok) {
            (Some(failure), Some(true)) => failure.fixed_by = Some(run.command.clone()),
            (Some(failure), Some(false)) => {
                (failure.run, failure.attempts) = (run.clone(), failure.attempts + 1)
            }
            (None, Some(false)) => self.failures.push(Failure {
                run: run.clone(),
                attempts: 1,
                edited: Vec::new(),
                fixed_by: None,
            }),
            _ => {}
        }
        trim(&mut self.failures);
        if commands::is_test(&run.command) && self.last_test.as_ref().is_none_or(|last| last.at <= run.at) {
            self.last_test = Some(run);
        }
    }

    fn todo(&mut self, todo: Todo) {
        // Each conversation numbers its to-dos from one, so a key names the latest that has it.
        let known = self.todos.iter_mut().rev().find(|known| known.key == todo.key);
        match known {
            Some(known) if todo.text.is_empty() || todo.text == known.text => known.status = todo.status,
            Some(known) if todo.status != TodoStatus::Pending => *known = todo,
            _ if !todo.text.is_empty() => self.todos.push(todo),
            _ => {}
        }
        if self.todos.len() > 5 * KEPT {
            self.todos
                .remove(self.todos.iter().position(|todo| todo.status == TodoStatus::Completed).unwrap_or(0));
        }
    }
}

fn keep(list: &mut Vec<Said>, at: Time, words: &str) {
    let text = text::summary(&words.replace("**", ""), 500);
    list.retain(|said| said.text != text);
    list.insert(list.partition_point(|said| said.at <= at), Said { at, text });
    trim(list);
}

/// Drops from the middle: the first entries set the work up, and the last say where it stands.
fn trim<T>(list: &mut Vec<T>) {
    while list.len() > KEPT {
        list.remove(KEPT / 4);
    }
}

fn replace_if_later(slot: &mut Option<Said>, at: Time, text: String) {
    if slot.as_ref().is_none_or(|said| said.at <= at) {
        *slot = Some(Said { at, text });
    }
}
