//! What a run of journal events comes to. A digest has a bounded size, however long the journals grow.

mod cache;
pub mod commands;
pub mod drawn;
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
        let before = self
            .reply
            .as_ref()
            .filter(|reply| reply.at <= at && self.turns.last().is_none_or(|turn| turn.at <= reply.at));
        let answering = before.filter(|_| prose::is_bare(request)).map(|reply| proposal(&reply.text));
        let index = self.turns.partition_point(|turn| turn.at <= at);
        self.turns.insert(
            index,
            Turn { at, request: text::clip_middle(request, 1_800).into_owned(), answering, outcome: None },
        );
        trim(&mut self.turns);
        for sentence in
            prose::sentences(request).into_iter().take(6).filter(|sentence| !sentence.ends_with('?'))
        {
            let wording = Wording::of(sentence);
            if wording.has(prose::DECISION)
                || wording.opens_with(&["lets use", "lets keep", "lets go", "lets stick"])
            {
                keep(&mut self.choices, at, sentence);
            }
        }
    }

    fn reply(&mut self, at: Time, reply: String) {
        self.mine(at, &reply);
        for turn in self.turns.iter_mut().rev().filter(|turn| turn.at <= at).take(1) {
            turn.outcome = Some(opening(&reply));
        }
        self.remarks.retain(|remark| remark.at > at);
        replace_if_later(&mut self.reply, at, reply);
    }

    /// Keeps the agent's sentences that report a decision or a dead end.
    fn mine(&mut self, at: Time, words: &str) {
        for sentence in prose::sentences(words)
            .into_iter()
            .filter(|sentence| (20..500).contains(&sentence.len()) && !sentence.ends_with(['?', ':']))
        {
            let wording = Wording::of(sentence);
            if wording.has(prose::DEAD_END) {
                keep(&mut self.dead_ends, at, sentence);
            } else if wording.has(prose::DECISION)
                && !wording.has(&["could", "would", "might", "consider", "if you", "should"])
            {
                keep(&mut self.decisions, at, sentence);
            }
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

/// The first sentences of a reply that say something.
fn opening(reply: &str) -> String {
    let mut opening = String::new();
    for sentence in prose::sentences(reply) {
        if opening.len() > 90 {
            break;
        }
        opening = format!("{opening} {sentence}");
    }
    text::summary(&opening.replace("**", ""), 220)
}

/// The end of a reply, where the agent proposes or asks.
fn proposal(reply: &str) -> String {
    let mut lines: Vec<&str> = Vec::new();
    for line in reply.lines().rev().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("```"))
    {
        if !lines.is_empty() && lines.iter().map(|line| line.len()).sum::<usize>() + line.len() > 450 {
            break;
        }
        lines.insert(0, line);
    }
    text::clip_middle(&lines.join(" ").replace("**", ""), 450).into_owned()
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
