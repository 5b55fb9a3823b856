//! What a run of journal events comes to. A digest has a bounded size, however long the journals grow.

mod cache;
pub mod commands;
pub mod drawn;
pub mod excerpt;
mod exchange;
mod instructions;
pub mod intent;
pub mod outline;
mod reported;
pub mod request;
mod reversal;

use std::collections::BTreeMap;

use ctx_text::{command, markdown, prose, text};
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::store::journal::{Event, Todo, TodoStatus, What};
use commands::{Failure, Run};
use reported::Reported;

pub use cache::{folder as cache_folder, of_conversation, of_thread};
pub use instructions::corrects_manner;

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
    /// The gist of the closing reply.
    pub outcome: Option<String>,
    /// The gist of the last telling remark, for a turn that was interrupted.
    pub progress: Option<String>,
    pub edits: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edited {
    pub first: Time,
    pub last: Time,
}

/// What a request asks for, without the instructions that could ride on any task; all of it, if it has nothing else.
pub fn task_of(request: &str) -> String {
    let mut standing = Vec::new();
    instructions::absorb(&mut standing, request, None, Time::default());
    let task = standing.iter().fold(request.to_owned(), |task, said| task.replace(&said.text, ""));
    if prose::subject_terms(&task).is_empty() { request.to_owned() } else { task }
}

impl Digest {
    /// Events come nearly in order: what only the transcript knows arrives after what the hooks saw.
    pub fn absorb(&mut self, Event { at, what, .. }: Event) {
        self.started = Some(self.started.map_or(at, |started| started.min(at)));
        self.active = self.active.max(Some(at));
        match what {
            What::Request { text, .. } => self.request(at, &text),
            What::Answer { answer, .. } if answer.ends_with('?') => {}
            What::Answer { question, answer } => {
                keep(&mut self.choices, at, &format!("{} → {answer}", text::summary(&question, 160)))
            }
            What::Reply { text } => self.reply(at, text),
            What::Remark { text } => self.remark(at, &text),
            What::Edit { path } => self.edit(at, path),
            What::Command { command, ok, output } => self.command(Run { at, command, ok, output }),
            What::Plan { text } => replace_if_later(&mut self.plan, at, text),
            What::Summary { text } if text.is_empty() => {}
            What::Summary { text } => replace_if_later(&mut self.summary, at, text),
            What::Todos { todos } => self.todos = todos,
            What::Todo { todo } => self.todo(todo),
            What::Job { .. } | What::Title { .. } | What::Rewound { .. } => {}
        }
    }

    fn request(&mut self, at: Time, request: &str) {
        let index = self.turns.partition_point(|turn| turn.at <= at);
        let previous = self.turns[..index].last().map(|turn| turn.request.as_str());
        for ended in instructions::absorb(&mut self.instructions, request, previous, at) {
            self.choices.retain(|choice| choice.text != ended.text);
        }
        trim(&mut self.instructions);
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
        let request = text::clip_middle(&request::without_pastes(request), 1_800).into_owned();
        let turn = Turn { at, request, answering, outcome: None, progress: None, edits: 0 };
        match retyped {
            Some(previous) => {
                let replaced = std::mem::replace(&mut self.turns[previous], turn);
                self.choices.retain(|choice| choice.at != replaced.at);
            }
            None => self.turns.insert(index, turn),
        }
        if self.turns.len() > KEPT {
            let is_slight =
                |turn: &Turn| turn.edits == 0 && request::sort(&turn.request) != request::Sort::Correction;
            let slight = self.turns[2..KEPT * 3 / 4].iter().position(is_slight);
            self.turns.remove(slight.map_or(KEPT / 4, |index| index + 2));
        }
        choices.iter().for_each(|choice| keep(&mut self.choices, at, choice));
    }

    fn reply(&mut self, at: Time, reply: String) {
        self.mine(at, &reply);
        // The first turns set the work up, and a brief of few turns has room.
        let is_early = self.turns.len() <= 3;
        if let Some(turn) = self.turn_at(at) {
            (turn.outcome, turn.progress) =
                (Some(excerpt::gist(&reply, if is_early { 520 } else { 320 })), None);
        }
        self.remarks.retain(|remark| remark.at > at);
        replace_if_later(&mut self.reply, at, reply);
    }

    fn remark(&mut self, at: Time, remark: &str) {
        self.mine(at, remark);
        if self.reply.as_ref().is_some_and(|reply| reply.at > at) {
            return;
        }
        if !excerpt::only_narrates(remark)
            && let Some(turn) = self.turn_at(at).filter(|turn| turn.outcome.is_none())
        {
            turn.progress = Some(excerpt::gist(remark, 320));
        }
        // An announcement matters only while it is the last word.
        self.remarks.pop_if(|last| last.at <= at && excerpt::only_narrates(&last.text));
        let said = Said { at, text: excerpt::lines(remark, 800).join("\n") };
        self.remarks.insert(self.remarks.partition_point(|said| said.at <= at), said);
        self.remarks.drain(..self.remarks.len().saturating_sub(KEPT / 4));
    }

    fn turn_at(&mut self, at: Time) -> Option<&mut Turn> {
        self.turns.iter_mut().rfind(|turn| turn.at <= at)
    }

    fn mine(&mut self, at: Time, words: &str) {
        for (report, sentence) in reported::reports(words) {
            let list = match report {
                Reported::DeadEnd => &mut self.dead_ends,
                Reported::Finding => &mut self.findings,
                Reported::Decision => &mut self.decisions,
            };
            keep(list, at, &sentence);
        }
        if words.contains("ecisions") {
            for point in outline::listed_decisions(words).iter().rev() {
                keep(&mut self.decisions, at, point);
            }
        }
    }

    fn edit(&mut self, at: Time, path: String) {
        if let Some(turn) = self.turn_at(at) {
            turn.edits += 1;
        }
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
        let purpose = command::purpose(&run.command);
        let is_retried = |failure: &&mut Failure| {
            failure.fixed_by.is_none() && command::purpose(&failure.run.command) == purpose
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
        if command::is_test(&run.command) && self.last_test.as_ref().is_none_or(|last| last.at <= run.at) {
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
    let text = text::summary(&markdown::plain(words), 500);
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
